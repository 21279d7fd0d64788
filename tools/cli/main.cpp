#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <csignal>

#include "tools/cli/commands.hpp"
#include "tools/cli/console.hpp"

namespace ulam::cli {
namespace {

/// Options are kept as text, so that `Options` words every error alike.
template <class Text>
void add(CLI::App& command, const std::string& names, const std::string& shape, Text& text,
         const std::string& help) {
    command
        .add_option_function<std::string>(
            names, [&text](const std::string& given) { text = given; }, help)
        ->type_name(shape)
        ->take_last();
}

void add_output_options(CLI::App& command, Options& options) {
    add(command, "--format", "table|csv|json", options.format,
        "Default: by the ending of -o, or table");
    add(command, "-o,--output", "FILE", options.output,
        "Write the results here, not to standard output");
}

void add_pricing_options(CLI::App& command, Options& options, bool is_bench) {
    command.add_option("BOOK", options.book, "Trades as CSV or JSON; - is standard input")
        ->required(!is_bench);
    add(command, "--market", "FILE", options.market, "The market, as JSON");
    add(command, "--date", "YYYY-MM-DD[THH:MM]", options.date,
        "The valuation date, in place of the market's");
    add(command, "--fixings", "FILE", options.fixings,
        "Dated closes, from which the past of each trade is worked out");
    command.add_flag("--repair-correlation", options.repair_correlation,
                     "Replace a slightly indefinite correlation matrix by the nearest valid one");
    add(command, "--device", "auto|cpu|gpu|gpu:N", options.device, "Default: auto");
    if (is_bench) {
        add(command, "--paths", "N", options.paths,
            "Of each trade in the sweep over trades; default 16384");
    } else {
        add(command, "--paths", "N", options.paths,
            "For each trade, rounded up to a multiple of 32; with --tolerance, the most to run");
        add(command, "--tolerance", "X|X%", options.tolerance,
            "The standard error to reach; price's default is 0.1%, or 0.001% of the spot if "
            "larger");
        command.add_flag("--upper-bound", options.upper_bound,
                         "Add the dual bound to trades that can be exercised early");
        command.add_flag("--plain", options.plain, "No control variates or importance sampling");
    }
    add(command, "--steps-per-year", "N", options.steps_per_year,
        "For models without an exact step, such as Heston");
    add(command, "--seed", "N", options.seed, "Default: 1");
    add(command, "--rng", "sobol|philox", options.rng,
        is_bench ? "Default: philox" : "Default: sobol");
    add(command, "--precision", "mixed|double", options.precision, "Default: mixed");
    add(command, "--threads", "N", options.threads, "Default: every core");
    add_output_options(command, options);
    add(command, "--config", "FILE", options.config,
        "These options in TOML; the command line wins");
}

void add_greeks_options(CLI::App& command, Options& options) {
    command
        .add_flag("--greeks{usual}", options.greeks,
                  "Delta, gamma, vega, rho and theta; =first: every first-order sensitivity; "
                  "=all: those and the second-order ones")
        ->take_last();
    add(command, "--greeks-method", "adjoint|bump", options.greeks_method, "Default: adjoint");
}

/// Keys at the top serve every command that has them, and those under [price] that command alone.
void apply_config(const std::string& file, const CLI::App& app, CLI::App& command) {
    std::vector<CLI::ConfigItem> items;
    try {
        items = CLI::ConfigTOML().from_file(file);
    } catch (const CLI::Error& error) {
        throw InputError(std::string("--config: ") + error.what());
    }
    const auto typed = [&](const char* name) {
        return command.get_option_no_throw(name) && command.count(name) > 0;
    };
    // Either one, typed, replaces the file's whole choice of accuracy.
    const bool accuracy_typed = typed("--paths") || typed("--tolerance");
    std::map<CLI::Option*, std::string> values;
    for (CLI::ConfigItem& item : items) {
        if (item.name == "++" || item.name == "--") continue;
        std::replace(item.name.begin(), item.name.end(), '_', '-');
        const std::string name = "--" + item.name;
        const auto owners = app.get_subcommands([&](const CLI::App* other) {
            return (item.parents.empty() || item.parents == std::vector{other->get_name()}) &&
                   other->get_option_no_throw(name) != nullptr;
        });
        if (owners.empty() || name == "--config" || name == "--help") {
            throw InputError(fmt::format("{}: {}: is not an option", file, item.fullname()));
        }
        if (item.inputs.size() != 1)
            throw InputError(fmt::format("{}: {}: takes one value", file, item.fullname()));
        const bool is_ours = std::find(owners.begin(), owners.end(), &command) != owners.end();
        const bool is_accuracy = name == "--paths" || name == "--tolerance";
        if (is_ours && !typed(name.c_str()) && !(is_accuracy && accuracy_typed)) {
            values[command.get_option(name)] = item.inputs.front();
        }
    }
    for (const auto& [option, value] : values) {
        const bool is_flag = option->get_expected_max() == 0;
        if (is_flag && value != "true" && value != "false") {
            throw InputError(
                fmt::format("{}: {}: must be true or false", file, option->get_single_name()));
        }
        option->add_result(value)->run_callback();
    }
}

int run(int argc, char** argv) {
    CLI::App app("Monte Carlo pricing on the GPU and on SIMD cores, checked against QuantLib.",
                 "ulam");
    app.set_version_flag("--version", "ulam " ULAM_VERSION);
    app.require_subcommand(0, 1);
    app.get_formatter()->column_width(34);
    app.footer(
        "Exit status: 0 all done; 1 a trade was refused or failed validation; 2 the call or a\n"
        "whole file is wrong; 3 the device or the machine failed.");

    Options options;
    std::map<CLI::App*, ExitStatus (*)(const Options&)> actions;
    const auto add_command = [&](const char* name, const char* job, const std::string& example,
                                 ExitStatus (*action)(const Options&)) -> CLI::App& {
        CLI::App* command = app.add_subcommand(name, job)->footer("Example: ulam " + example);
        actions[command] = action;
        return *command;
    };
    CLI::App& price = add_command("price", "Value each trade and the book, with standard errors",
                                  "price data/exotics.csv --market data/market.json", run_price);
    add_pricing_options(price, options, false);
    add_greeks_options(price, options);
    add(price, "--solve", "TERM", options.solve,
        "Find the value of this term, such as coupon or vol, that gives the --target");
    add(price, "--target", "X|X%", options.target, "The price of one unit, or a share of notional");
    add(price, "--trade", "ID", options.trade, "Solve this trade alone");
    CLI::App& explain = add_command(
        "explain", "Show each trade's events, method, expected cash flows and probabilities",
        "explain data/scripts/book.json --market data/market.json --trade accumulator",
        run_explain);
    add_pricing_options(explain, options, false);
    add(explain, "--trade", "ID", options.trade, "Explain this trade alone");
    explain.add_flag("--kernel", options.kernel, "Add the generated CUDA source");
    CLI::App& validate =
        add_command("validate", "Put each trade beside QuantLib's value, with a verdict",
                    "validate data/vanillas.csv", run_validate);
    add_pricing_options(validate, options, false);
    add_greeks_options(validate, options);
    CLI::App& bench = add_command("bench", "Time QuantLib, the CPU and the GPU at each batch size",
                                  "bench --workload heston-barrier", run_bench);
    add_pricing_options(bench, options, true);
    add(bench, "--workload", "NAME", options.workload,
        "To generate without a BOOK: asian (the default), heston-barrier, worst-of or bermudan");
    add(bench, "--max-trades", "N", options.max_trades,
        "End of the sweep over trades; default 100000");
    add(bench, "--max-paths", "N", options.max_paths, "End of the sweep over paths; default 2^24");
    add(bench, "--cell-seconds", "S", options.cell_seconds,
        "A CPU time longer than this is scaled from a sample; default 2");
    add_output_options(
        add_command("devices", "List the hardware, and why a GPU cannot be used if it cannot",
                    "devices", run_devices),
        options);

    try {
        app.parse(argc, argv);
    } catch (const CLI::Success& request) {
        return app.exit(request);
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("{} (see ulam --help)", error.what()));
    }
    if (app.get_subcommands().empty()) {
        std::fputs(app.help().c_str(), stderr);
        return bad_input;
    }
    CLI::App* command = app.get_subcommands().front();
    if (options.config) apply_config(*options.config, app, *command);
    return actions.at(command)(options);
}

}  // namespace
}  // namespace ulam::cli

int main(int argc, char** argv) {
    using namespace ulam::cli;
    // So that a closed pipe is reported like any other failed write.
    std::signal(SIGPIPE, SIG_IGN);
    try {
        return run(argc, argv);
    } catch (const ulam::InputError& error) {
        say("error", error.what());
        return bad_input;
    } catch (const std::bad_alloc&) {
        say("error", "out of memory");
    } catch (const std::exception& error) {
        say("error", error.what());
    }
    return machine_failed;
}
