#include "tools/cli/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <set>

#include "io/text/encoding.hpp"
#include "models/base/letters.hpp"
#include "tools/cli/on_ranks.hpp"
#include "tools/cli/profile.hpp"

namespace ulam::cli {
namespace {

void add_option(CLI::App& app, const std::string& names, const std::string& shape,
                const std::function<void(const std::string&)>& store, const std::string& help) {
    app.add_option_function<std::string>(names, store, help)->type_name(shape)->take_last();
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

/// As a shell would read it back.
std::string shell_word(const std::string& word) {
    const auto is_plain = [](char letter) {
        return is_letter(letter) || is_digit(letter) ||
               std::string_view("%+,-./:=@^_").find(letter) != std::string_view::npos;
    };
    if (!word.empty() && std::ranges::all_of(word, is_plain)) return word;
    std::string quoted = "'";
    for (const char letter : io::valid_utf8(word))
        quoted += letter == '\'' ? std::string(R"('\'')") : std::string(1, letter);
    return quoted + '\'';
}

/// The options that were given, in the order of --help.
std::string written_out(const CLI::App& command, const std::set<std::string>& left_out) {
    std::string text = "ulam " + command.get_name();
    for (const CLI::Option* option : command.get_options()) {
        const std::string name = option->get_name();
        if (left_out.contains(name)) continue;
        const bool is_flag = option->get_expected_max() == 0;
        for (const std::string& value : option->results()) {
            text += ' ';
            if (is_flag && value == "true") {
                text += name;
            } else {
                text += (option->nonpositional() ? name + '=' : "") + shell_word(value);
            }
        }
    }
    return text;
}

}  // namespace

void Command::add(const std::string& names, const std::string& shape, std::string& text,
                  const std::string& help) {
    add_option(
        app_, names, shape, [&text](const std::string& given) { text = given; }, help);
}

void Command::add(const std::string& names, const std::string& shape,
                  std::optional<std::string>& text, const std::string& help) {
    add_option(
        app_, names, shape, [&text](const std::string& given) { text = given; }, help);
}

void Command::add(const std::string& names, const std::string& shape,
                  std::vector<std::string>& texts, const std::string& help) {
    app_.add_option(names, texts, help)->type_name(shape)->allow_extra_args(false);
}

void Command::add_files(const std::string& name, std::vector<std::string>& paths,
                        const std::string& help) {
    app_.add_option(name, paths, help)->type_name("FILE");
}

void Command::add_flag(const std::string& name, bool& is_set, const std::string& help) {
    app_.add_flag(name, is_set, help);
}

void Command::add_input(const std::string& name, std::optional<std::string>& path,
                        const std::string& help) {
    add_option(
        app_, name, "FILE",
        [&path, &inputs = options_.inputs](const std::string& given) {
            path = given;
            inputs.push_back(given);
        },
        help);
}

void Command::add_book_options(bool is_required) {
    app_.add_option("BOOK", options_.book,
                    "Trades as CSV, .xlsx, JSON or ORE's XML; - is standard input")
        ->required(is_required);
    add_input("--market", options_.market, "The market, as JSON");
    add("--date", "YYYY-MM-DD[THH:MM]", options_.date,
        "The valuation date, in place of the market's");
    add_input("--fixings", options_.fixings,
              "Dated closes, from which the past of each trade is worked out");
    add_flag("--repair-correlation", options_.repair_correlation,
             "Replace a slightly indefinite correlation matrix by the nearest valid one");
    add_rates_options("Default: the market's");
    add_import_options();
}

void Command::add_rates_options(const std::string& otherwise) {
    add_input("--rates", options_.rates,
              "A yield curve as CSV, or one rate like 4.3%. " + otherwise);
    add("--rates-kind", "par|zero", options_.rate_kind, "Where that file does not say");
}

void Command::add_table_options() {
    add("--date-order", "dmy|mdy", options_.date_order, "What a date like 03/04/2027 means");
    add("--sheet", "NAME", options_.sheets, "Of each workbook that has it; may be given again");
    add_input("--layout", options_.layout, "Your own names for columns, as CSV: column,field");
}

void Command::add_import_options() {
    add_table_options();
    add("--percent", "FIELD,…", options_.percent,
        "Of vol, rate and dividend_yield: those in which the book's 20 means 20%");
    add("--exercise", "european|american", options_.exercise, "Of options whose rows do not say");
    add("--multiplier", "N", options_.multiplier,
        "Of such options; default 100 for listed symbols");
}

void Command::add_accuracy_options(const std::string& paths_help) {
    add("--paths", "N", options_.paths, paths_help);
    add("--tolerance", "X|X%", options_.tolerance,
        "The standard error to reach; price's default is 0.1%, or 0.001% of the spot if larger");
    add_flag("--plain", options_.plain, "No control variates, conditioning or importance sampling");
}

void Command::add_device_options() {
    add("--device", "auto|cpu|gpu|gpu:N", options_.device,
        "Default: auto. A list like gpu:0,2 shares the work");
    add("--threads", "N", options_.threads, "Default: every core");
}

void Command::add_run_options(const std::string& default_rng) {
    add_device_options();
    add("--steps-per-year", "N", options_.steps_per_year,
        "For models without an exact step, such as Heston");
    add("--seed", "N", options_.seed, "Default: 1");
    add("--rng", "sobol|philox", options_.rng, "Default: " + default_rng);
    add("--precision", "mixed|double", options_.precision, "Default: mixed");
    add_output_options();
    add_input("--config", options_.config, "These options in TOML; the command line wins");
}

void Command::add_output_options() {
    add("--format", "table|csv|json", options_.format, "Default: by the ending of -o, or table");
    add("-o,--output", "FILE", options_.output, "Write the results here, not to standard output");
}

void Command::add_report_option() {
    add("--report", "FILE.html", options_.report, "Write the results as one page too, with charts");
}

void Command::add_checkpoint_option() {
    add("--checkpoint", "FILE", options_.checkpoint,
        "Keep finished work here, so that the same command can resume");
}

void Command::add_greeks_options() {
    app_.add_flag("--greeks{usual}", options_.greeks,
                  "Delta, gamma, vega, rho and theta; =first: every first-order sensitivity; "
                  "=cross: those, gamma and cross-gamma; =all: vanna and volga too")
        ->take_last();
    add("--greeks-method", "adjoint|bump", options_.greeks_method, "Default: adjoint");
    add("--sticky", "strike|moneyness", options_.greeks_sticky,
        "What the Greeks' spot moves hold fixed on a surface; default: strike");
    add("--greeks-tolerance", "X%", options_.greeks_tolerance,
        "Each Greek's standard error, as a share of its scale; gamma's is five times that. "
        "Default: 1%, within a limit on work");
}

CommandLine::CommandLine()
    : app_(std::make_unique<CLI::App>(
          "Monte Carlo pricing on the GPU and on SIMD cores, checked against QuantLib.", "ulam")) {
    app_->set_version_flag("--version", "ulam " ULAM_VERSION);
    app_->require_subcommand(0, 1);
    app_->get_formatter()->column_width(34);
    app_->footer(
        "Exit status: 0 all done; 1 a trade was refused or failed validation; 2 the call or a\n"
        "whole file is wrong; 3 the device or the machine failed.");
}

CommandLine::~CommandLine() = default;

Command CommandLine::add_command(const std::string& name, const std::string& job,
                                 const std::string& example, Action action) {
    CLI::App* command = app_->add_subcommand(name, job)->footer("Example: ulam " + example);
#if CLI11_VERSION_MAJOR * 100 + CLI11_VERSION_MINOR >= 205
    // It would otherwise break the example's line, which could then not be copied.
    command->get_formatter()->footer_paragraph_width(1000);
#endif
    actions_[command] = std::move(action);
    command->add_flag("--profile", options.profile, "Say where the time went")->group("Timing");
    return {*command, options};
}

int CommandLine::run(int argc, char** argv) {
    try {
        app_->parse(argc, argv);
    } catch (const CLI::Success& request) {
        std::ostringstream text;
        app_->exit(request, text);
        io::Sink sink("");
        sink.write(text.view());
        sink.commit();
        return done;
    } catch (const CLI::ParseError& error) {
        throw InputError(fmt::format("{} (see ulam --help)", error.what()));
    }
    if (app_->get_subcommands().empty()) {
        std::fputs(app_->help().c_str(), stderr);
        return bad_input;
    }
    CLI::App* command = app_->get_subcommands().front();
    if (options.config) apply_config(*options.config, *app_, *command);
    options.command = written_out(*command, {"--config"});
    options.work_command =
        written_out(*command, {"--config", "--checkpoint", "--format", "--output", "--profile"});
    const io::InputLog input_log;
    options.input_log = &input_log;
    const auto act = [&] {
        std::optional<Profile> profile;
        if (options.profile) profile.emplace();
        const ExitStatus status = actions_.at(command)(options);
        if (profile) say_profile(*profile);
        // The results are out, and the next job may want the name.
        if (options.checkpoint && options.is_first_rank()) std::remove(options.checkpoint->c_str());
        return status;
    };
    const bool values_a_book = !options.book.empty() && command->get_name() != "bench";
    return values_a_book ? run_on_ranks(options, {argv, argv + argc}, act) : act();
}

}  // namespace ulam::cli
