#include "api/cli/on_ranks.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <thread>

#include "api/cli/console.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/base/hash.hpp"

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

/// The first rank that does not have rank 0's `text`, or 0.
std::size_t first_unlike(Ranks& ranks, std::string text) {
    const std::vector<std::string> all = ranks.gather(std::move(text));
    const auto unlike = std::ranges::find_if(all, [&](const auto& one) { return one != all[0]; });
    return unlike == all.end() ? 0 : unlike - all.begin();
}

/// One that is absent is left for its reader to report.
std::uint64_t hash_of(const std::string& input) {
    std::uint64_t hash = 0;
    std::string block(1 << 16, '\0');
    std::error_code absent;
    if (input == "-" || std::filesystem::is_other(input, absent))
        throw InputError(input + ": every rank reads the inputs, so they must be files");
    for (std::ifstream file(input, std::ios::binary); file;) {
        file.read(block.data(), std::ssize(block));
        hash = mix(hash, std::hash<std::string_view>()({block.data(), std::size_t(file.gcount())}));
    }
    return hash;
}

/// The cores that this process could be given, whichever it is bound to now.
unsigned cores_within_reach() {
    unsigned count = 0;
    // The system cuts a thread's wish down to what its container or batch job has.
    std::thread([&] {
        cpu_set_t all;
        std::memset(&all, 0xFF, sizeof all);
        sched_setaffinity(0, sizeof all, &all);
        count = thread_count(0);
    }).join();
    return count;
}

/// Open MPI binds each of one or two ranks to a single core unless it is told otherwise. Ulam does
/// not undo a binding, since it cannot tell that one from a user's who keeps cores for other jobs.
void tell_of_idle_cores(const commands::Call& call, const Ranks& ranks) {
    if (ranks.rank > 0 || !std::getenv("OMPI_COMM_WORLD_SIZE")) return;
    const unsigned own = thread_count(0);
    const unsigned all = cores_within_reach();
    const auto threads = call.has("threads")
                             ? commands::parse_count(call.arguments().at("threads").back(),
                                                     "--threads", 0, UINT64_MAX)
                             : 0;
    if (own * ranks.local_size >= all || (threads > 0 && threads <= own)) return;
    say("note", fmt::format("mpirun bound this rank to {} of the machine's {} cores, and Ulam "
                            "keeps to that: to use them all, give mpirun --bind-to none",
                            own, all));
}

void require_same_inputs(const commands::Call& call) {
    const auto require_same = [&](const std::string& text, const std::string& what) {
        if (const auto rank = first_unlike(*call.front.ranks, text)) {
            throw InputError(
                fmt::format("rank {} has other files or another version than rank 0: "
                            "{}. For processes that have separate jobs, set ULAM_MPI=0",
                            rank, what));
        }
    };
    const auto inputs = call.inputs();
    require_same(fmt::format("{} {}", ULAM_VERSION, inputs.size()),
                 "its version or its list of inputs differs");
    for (const std::string& input : inputs)
        require_same(std::to_string(hash_of(input)), input + " differs, or is absent");
}

}  // namespace

commands::ExitStatus run_on_ranks(commands::Call& call, std::span<const std::string> words) {
    const auto command = [&] { return call.run()->status(); };
    std::unique_ptr<Ranks> ranks = join_ranks();
    std::string line;
    for (const std::string& word : words) line.append(word).push_back('\0');
    // A launcher is also a way to run a job each.
    if (ranks && first_unlike(*ranks, line) > 0) ranks.reset();
    call.front.ranks = ranks.get();
    // The engine refers to the ranks, so it must end first.
    const auto end_engine = [](commands::Call* ended) { ended->own_engine.reset(); };
    const std::unique_ptr<commands::Call, decltype(end_engine)> ending(&call, end_engine);
    if (ranks) tell_of_idle_cores(call, *ranks);
    if (!ranks || ranks->size == 1) return command();
    try {
        require_same_inputs(call);
        if (ranks->rank == 0) return command();
        const Silence silence;
        command();
        return commands::done;
    } catch (const std::exception&) {
        if (ranks->rank == 0) ranks->abort(say_failure());
        // Most faults are every rank's, and then the first says it once for all.
        std::this_thread::sleep_for(std::chrono::seconds(3));
        std::array<char, 256> host{};
        gethostname(host.data(), host.size() - 1);
        ranks->abort(say_failure(fmt::format("rank {} on {}: ", ranks->rank, host.data())));
    }
    return commands::machine_failed;
}

}  // namespace ulam::cli
