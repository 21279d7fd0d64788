#include "api/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "api/cli/console.hpp"
#include "api/cli/on_ranks.hpp"

namespace ulam::cli {
namespace {

/// CLI11 only gathers each option's texts, which the call then reads.
void add_subcommand(const commands::Command& command, CLI::App& app,
                    commands::Arguments& arguments) {
    CLI::App* own =
        app.add_subcommand(command.name, command.job)->footer("Example: ulam " + command.example);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 205
    // It would otherwise break the example's line, which could then not be copied.
    own->get_formatter()->footer_paragraph_width(1000);
#endif
    for (const commands::Option& option : commands::fields_of(*command.make()).options) {
        const auto keep = [&arguments, name = option.name](const CLI::results_t& texts) {
            arguments[name] = texts;
            return true;
        };
        const std::string names = (option.name == "output" ? "-o," : "") + option.spelling();
        if (option.role == commands::Option::Role::flag) {
            own->add_flag(
                   option.bare == "true" ? names : fmt::format("{}{{{}}}", names, option.bare),
                   option.help)
                ->each([keep](const std::string& text) { keep({text}); });
            continue;
        }
        CLI::Option* added = own->add_option(names, keep, option.help)->type_name(option.shape);
        if (option.is_positional && option.repeats) added->expected(1, -1)->allow_extra_args();
        if (option.repeats || !option.is_positional)
            added->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
    }
}

int run_or_throw(const std::vector<std::string>& words, std::span<const commands::Command> all,
                 commands::FrontEnd front) {
    CLI::App app("Monte Carlo pricing on the GPU and on SIMD cores, checked against QuantLib.",
                 "ulam");
    app.set_version_flag("--version", "ulam " ULAM_VERSION);
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(34);
    app.footer(
        "Exit status: 0 all done; 1 a trade was refused, or a check did not pass; 2 the call or a\n"
        "whole file is wrong; 3 the device or the machine failed.");
    commands::Arguments arguments;
    for (const commands::Command& command : all) add_subcommand(command, app, arguments);
    try {
        app.parse(std::vector(words.rbegin(), words.rend()));
    } catch (const CLI::Success& request) {
        std::ostringstream text;
        app.exit(request, text);
        io::Sink sink("");
        sink.write(text.view());
        sink.commit();
        return commands::done;
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("{} (see ulam --help)", error.what()));
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return commands::bad_input;
    }
    const commands::Command& command = *std::ranges::find(
        all, app.get_subcommands().front()->get_name(), &commands::Command::name);
    front.say = say;
    front.progress = progress_bar;
    front.prints = true;
    commands::Call call(command, all, std::move(arguments), std::move(front));
    const bool spreads = call.has("book") && command.name != "bench" && command.name != "live";
    return spreads ? run_on_ranks(call, words) : call.run()->status();
}

}  // namespace

int run(const std::vector<std::string>& words, std::span<const commands::Command> all,
        commands::FrontEnd front) {
    // So that a closed pipe or a limit on file size is reported like any other failed write.
    std::signal(SIGPIPE, SIG_IGN);
    std::signal(SIGXFSZ, SIG_IGN);
    try {
        return run_or_throw(words, all, std::move(front));
    } catch (const std::exception&) {
        return say_failure();
    }
}

}  // namespace ulam::cli
