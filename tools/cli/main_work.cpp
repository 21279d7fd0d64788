#include "tools/cli/main_work.hpp"

#include <fstream>
#include <sstream>

#include "io/output/escape.hpp"

namespace ulam::cli {
namespace {

/// Another build may round otherwise, or lay its records out otherwise.
std::string this_build() {
    std::ostringstream bytes;
    bytes << std::ifstream("/proc/self/exe", std::ios::binary).rdbuf();
    return "Ulam " ULAM_VERSION ", build " + io::sha256(bytes.view());
}

std::vector<std::string> job_of(const Options& options) {
    std::vector<std::string> lines = {this_build(), options.work_command};
    for (const InputFile& file : options.input_log->files())
        lines.push_back(file.name + " with SHA-256 " + file.sha256);
    for (std::string& line : lines) line = io::printable(line);
    return lines;
}

}  // namespace

Resumable::Resumable(const Options& options, Engine& engine) : engine_(engine) {
    if (!options.checkpoint) return;
    if (options.is_first_rank()) {
        checkpoint_.emplace(options.checked_output(*options.checkpoint, "--checkpoint"),
                            job_of(options));
    } else {
        checkpoint_.emplace();
    }
    if (checkpoint_->was_resumed()) say("note", "resuming from " + *options.checkpoint);
    engine.keep_work_in(&*checkpoint_);
}

}  // namespace ulam::cli
