#include "api/cli/command_line.hpp"
#include "tools/cli/commands.hpp"

int main(int argc, char** argv) {
    using namespace ulam::commands;
    std::vector<Command> all = shared_commands();
    all.insert(all.end(), {live_command(), bench_command(), study_command(), demo_command(),
                           devices_command()});
    return ulam::cli::run({argv + 1, argv + argc}, all);
}
