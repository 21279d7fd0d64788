#include "api/commands/shared_options.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "engine/runtime/profile.hpp"

namespace ulam::commands {
namespace {

Tolerance parse_tolerance(const std::string& text, std::string_view option) {
    const bool relative = text.ends_with('%');
    try {
        return {parse_positive(text.substr(0, text.size() - (relative ? 1 : 0)), option) /
                    (relative ? 100 : 1),
                relative};
    } catch (const InputError&) {
        throw InputError(fmt::format("{}: '{}' is not a positive number", option, text));
    }
}

/// Both a name, as EURUSD=X, and a path may hold the sign.
io::HistorySource history_source(const std::string& text) {
    std::error_code absent;
    std::size_t start = 0;
    while (!std::filesystem::exists(text.substr(start), absent) &&
           text.find('=', start) != text.npos)
        start = text.find('=', start) + 1;
    return {text.substr(start), text.substr(0, std::max<std::size_t>(start, 1) - 1)};
}

}  // namespace

void BookOptions::declare(Fields& fields, bool is_required) {
    declare_book(fields, is_required);
    declare_market(fields);
    declare_import(fields);
}

void BookOptions::declare_book(Fields& fields, bool is_required) {
    Option& book = fields
                       .text("book", "FILE", source.book,
                             "Trades as CSV, .xlsx, JSON or ORE's XML; - is standard input")
                       .positional();
    book.role = Option::Role::input;
    book.python_type = "BookLike";
    book.is_required = is_required;
}

void BookOptions::declare_market(Fields& fields) {
    fields.input("market", "MarketLike", source.market, "The market, as JSON");
    declare_date_and_rates(fields, "The valuation date, in place of the market's",
                           "Default: the market's");
    fields.input("fixings", "Table", source.fixings,
                 "Dated closes, from which the past of each trade is worked out");
    declare_repair(fields);
}

void BookOptions::declare_date_and_rates(Fields& fields, const std::string& date_help,
                                         const std::string& otherwise) {
    fields.add("date", "YYYY-MM-DD[THH:MM]", "Day", date_help,
               [this](const std::string& text) { source.set_date(text); });
    fields.input("rates", "Table | float", source.rates,
                 "A yield curve as CSV, or one rate like 4.3%. " + otherwise);
    fields.word("rates-kind", source.rate_kind, "Where that file does not say");
}

void BookOptions::declare_repair(Fields& fields) {
    fields.flag("repair-correlation", source.repair_correlation,
                "Replace a slightly indefinite correlation matrix by the nearest valid one");
}

void BookOptions::declare_tables(Fields& fields) {
    fields.word("date-order", source.defaults.date_order, "What a date like 03/04/2027 means");
    fields
        .add("sheet", "NAME", "str | Sequence[str]",
             "Of each workbook that has it; may be given again",
             [this](const std::string& title) { source.defaults.sheets.push_back(title); })
        .repeated();
    fields.input("layout", "Table", layout, "Your own names for columns, as CSV: column,field");
}

void BookOptions::declare_import(Fields& fields) {
    declare_tables(fields);
    fields.list("percent", "FIELD", R"(Literal["vol", "rate", "dividend_yield"])",
                source.defaults.in_percent,
                "Of vol, rate and dividend_yield: those in which the book's 20 means 20%",
                std::identity());
    fields.word("exercise", source.defaults.exercise, "Of options whose rows do not say");
    fields.positive("multiplier", source.defaults.multiplier,
                    "Of such options; default 100 for listed symbols");
}

void BookOptions::prepare(Call& call) {
    source.set_in_percent(source.defaults.in_percent);
    if (layout) source.defaults.layout = io::read_layout(io::read_text(*layout));
    call.sheets = io::Sheets(source.defaults.sheets);
    call.sheets.date_order = source.defaults.date_order;
}

io::Trades BookOptions::read_trades(Call& call) const {
    io::BookSource own = source;
    if (const auto held = call.front.books.find(source.book); held != call.front.books.end())
        own.add_rows = held->second.add_rows;
    return io::read_trades(own, call.sheets);
}

std::shared_ptr<const io::Book> BookOptions::read(Call& call) const {
    const InPhase reading(Phase::read);
    const auto found = call.front.books.find(source.book);
    const HeldBook held = found == call.front.books.end() ? HeldBook() : found->second;
    for (const InputFile& file : held.inputs) call.log.list(file);
    std::shared_ptr<const io::Book> book = held.book;
    if (!book)
        book = std::make_shared<const io::Book>(
            io::with_market(held.trades ? *held.trades : read_trades(call), source, call.sheets));
    // A book that was read earlier said its warnings then.
    const auto unsaid =
        book->warnings.begin() + (held.book     ? std::ssize(book->warnings)
                                  : held.trades ? std::ssize(held.trades->book.warnings)
                                                : 0);
    call.document.warnings.insert(call.document.warnings.end(), book->warnings.begin(), unsaid);
    call.warn({unsaid, book->warnings.end()});
    return book;
}

void RunOptions::declare_accuracy(Fields& fields, const std::string& paths_help) {
    declare_paths(fields, paths_help);
    fields.add(
        "tolerance", "X|X%", "float | str",
        "The standard error to reach; price's default is 0.1% of a scale that suits the trade",
        [this](const std::string& text) {
            settings.tolerance = parse_tolerance(text, "--tolerance");
        });
    fields.flag("plain", plain, "No control variates, conditioning or importance sampling");
}

void RunOptions::declare_paths(Fields& fields, const std::string& help) {
    fields.count("paths", settings.paths, 1, Settings::most_paths, help);
}

void RunOptions::declare_greeks(Fields& fields) {
    Option& greeks =
        fields.add("greeks", "", "bool | " + Fields::literal<Greeks>(),
                   "Delta, gamma, vega, rho and theta; =first: every first-order sensitivity; "
                   "=cross: those, gamma and cross-gamma; =all: vanna and volga too",
                   [this](const std::string& text) {
                       settings.greeks = text == "true"    ? Greeks::usual
                                         : text == "false" ? Greeks::none
                                                           : parse_word<Greeks>(text, "--greeks");
                   });
    greeks.role = Option::Role::flag;
    greeks.bare = "usual";
    fields.word("greeks-method", settings.greeks_method, "Default: adjoint");
    fields.word("sticky", settings.sticky,
                "What the Greeks' spot moves hold fixed on a surface; default: strike");
    fields.add(
        "greeks-tolerance", "X%", "float | str",
        "Each Greek's standard error, as a share of its scale; gamma's is five times that. "
        "Default: 1%, within a limit on work",
        [this](const std::string& text) {
            settings.greeks_tolerance = parse_tolerance(text, "--greeks-tolerance").value;
            if (*settings.greeks_tolerance < 1) return;
            throw InputError(fmt::format(
                "--greeks-tolerance: '{}' is not a share of each Greek below 100%, such as 1%",
                text));
        });
}

void RunOptions::declare_device(Fields& fields) {
    fields.add("device", "auto|cpu|gpu|gpu:N", "str | Engine",
               "Default: auto. A list like gpu:0,2 shares the work",
               [this](const std::string& text) { device = DeviceChoice::named(text); });
    declare_threads(fields);
}

void RunOptions::declare_threads(Fields& fields) {
    fields.count("threads", threads, 0, 4096, "Default: every core");
}

void RunOptions::declare_simulation(Fields& fields, const std::string& default_rng) {
    declare_device(fields);
    fields.positive("steps-per-year", settings.steps_per_year,
                    "For models without an exact step, such as Heston");
    fields.count("seed", settings.seed, 0, UINT64_MAX, "Default: 1");
    fields.word("rng", settings.rng, "Default: " + default_rng);
    fields.word("precision", settings.precision, "Default: mixed");
}

void RunOptions::declare_checkpoint(Fields& fields) {
    fields
        .text("checkpoint", "FILE", checkpoint,
              "Keep finished work here, so that the same command can resume")
        .of_output()
        .python_type = "FilePath";
}

void RunOptions::settle(const Call& call) {
    if (settings.exact && settings.simulate) throw InputError("--simulate: cannot go with --exact");
    if (settings.paths && call.has("tolerance"))
        settings.max_paths = *std::exchange(settings.paths, std::nullopt);
    settings.simulate = settings.simulate || call.has("paths") || call.has("rng");
    settings.reduce_variance = !plain;
    if ((call.has("greeks-method") || call.has("greeks-tolerance")) &&
        settings.greeks == Greeks::none)
        settings.greeks = Greeks::usual;
}

Engine& RunOptions::engine(Call& call) const {
    return call.front.engine ? *call.front.engine
                             : call.own_engine.emplace(device, threads, call.front.ranks);
}

Option& HistoryOptions::declare(Fields& fields, const std::string& help) {
    fields.input("mapping", "Table", mapping,
                 "CSV that joins names to the history's, and gives proxies");
    Option& history =
        fields.add("history", "[NAME=]FILE", "Histories", help + "; may be repeated",
                   [this](const std::string& text) { sources.push_back(history_source(text)); });
    history.role = Option::Role::input;
    history.file_in = [](const std::string& text) { return history_source(text).path; };
    return history.repeated();
}

io::Histories HistoryOptions::read(std::span<const Factor> factors, const std::string& currency,
                                   Call& call) const {
    const InPhase reading(Phase::read);
    std::vector<std::string> warnings;
    std::vector<io::Mapping> mappings;
    if (mapping) {
        mappings = io::read_mapping(call.sheets.read(
            *mapping, warnings, [](const auto& sheet) { return io::read_mapping(sheet).size(); }));
    }
    io::Histories histories =
        io::read_histories(sources, factors, mappings, currency, &call.sheets);
    call.sheets.require_all_read();
    call.warn(histories.warnings);
    call.warn(warnings);
    return histories;
}

void declare_groups(Fields& fields, std::vector<std::string>& columns, const std::string& help) {
    fields.list("by", "COLUMN", "str", columns, help, std::identity());
}

}  // namespace ulam::commands
