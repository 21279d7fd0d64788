#include "tools/cli/on_ranks.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <fstream>

#include "models/hash.hpp"
#include "tools/cli/console.hpp"

namespace ulam::cli {
namespace {

/// Standard output and error go nowhere while it lives.
class Silence {
public:
    Silence() {
        const int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(nowhere, stream);
        close(nowhere);
    }
    Silence(const Silence&) = delete;
    Silence& operator=(const Silence&) = delete;
    ~Silence() {
        dup2(errors_, STDERR_FILENO);
        close(errors_);
    }

private:
    int errors_ = dup(STDERR_FILENO);
};

/// Of the command and its files. One that is absent is left for its reader to report.
std::uint64_t hash_of_job(const Options& options, std::span<char* const> arguments) {
    std::uint64_t hash = mix(0, ULAM_VERSION);
    for (const char* argument : arguments.subspan(1)) hash = mix(hash, argument);
    std::vector<std::string> inputs = options.inputs;
    inputs.push_back(options.book);
    std::string block(1 << 16, '\0');
    for (const std::string& input : inputs) {
        std::error_code absent;
        if (input == "-" || std::filesystem::is_other(input, absent))
            throw InputError(input + ": every rank reads the inputs, so they must be files");
        for (std::ifstream file(input, std::ios::binary); file;) {
            file.read(block.data(), std::ssize(block));
            hash = mix(hash,
                       std::hash<std::string_view>()({block.data(), std::size_t(file.gcount())}));
        }
    }
    return hash;
}

void require_one_job(const Options& options, std::span<char* const> arguments) {
    const std::vector<std::string> jobs =
        options.ranks->gather(std::to_string(hash_of_job(options, arguments)));
    for (std::size_t rank = 1; rank < jobs.size(); ++rank) {
        if (jobs[rank] == jobs[0]) continue;
        throw InputError(
            fmt::format("rank {} has another command, other files or another version than rank 0. "
                        "For processes that have separate jobs, set ULAM_MPI=0",
                        rank));
    }
}

}  // namespace

ExitStatus run_on_ranks(Options& options, std::span<char* const> arguments,
                        const std::function<ExitStatus()>& command) {
    const std::unique_ptr<Ranks> ranks = join_ranks();
    options.ranks = ranks.get();
    if (!ranks || ranks->size == 1) return command();
    try {
        require_one_job(options, arguments);
        if (ranks->rank == 0) return command();
        const Silence silence;
        command();
        return done;
    } catch (const std::exception&) {
        if (ranks->rank == 0) ranks->abort(say_failure());
        // Most faults are every rank's, and then the first says it once for all.
        std::this_thread::sleep_for(std::chrono::seconds(3));
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        ranks->abort(say_failure(fmt::format("rank {} on {}: ", ranks->rank, host.data())));
    }
    return machine_failed;
}

}  // namespace ulam::cli
