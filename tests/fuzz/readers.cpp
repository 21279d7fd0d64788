// libFuzzer's entry to every reader. ULAM_FUZZ names one; tests/fuzz/run builds and runs them.
// An `InputError` is how a reader refuses a file. Any other exception is a finding.

#include <sys/mman.h>
#include <unistd.h>
#include <zip.h>

#include <cstdlib>
#include <fstream>
#include <map>

#include "io/chain/chain_reader.hpp"
#include "io/exposure/counterparties.hpp"
#include "io/files/json.hpp"
#include "io/markets/fixings_reader.hpp"
#include "io/markets/market_reader.hpp"
#include "io/risk/histories.hpp"
#include "io/scenarios/scenario_reader.hpp"
#include "models/payoff.hpp"
#include "models/script/syntax_tree.hpp"
#include "models/trade/market_index.hpp"

namespace ulam::fuzz {
namespace {

const io::Book& example() {
    static const io::Book book =
        io::read_book({.book = "data/exotics.csv", .market = "data/market.json"});
    return book;
}

/// As far as a trade goes before the engine compiles it.
void record_trades(std::span<const Trade> trades, const Market& market) {
    const MarketIndex index(market);
    ir::TableCache tables;
    for (const Trade& trade : trades.first(std::min<std::size_t>(trades.size(), 4))) {
        try {
            const Position position = index.resolve(trade);
            Payoff payoff(position.market, {.tables = &tables});
            visit_payoff([&](const auto& terms) { record(terms, payoff); }, position.terms);
            std::ignore = std::move(payoff).finish();
        } catch (const FieldError&) {
            continue;
        }
    }
}

/// CSV, JSON, ORE's XML and brokers' lists.
void book(const std::string& path) {
    const io::Book read = io::read_book({.book = path});
    record_trades(read.trades, read.market.underlyings.empty() ? example().market : read.market);
}

/// A changed archive fails its checksums, so the input is its parts, a line each.
void workbook(const std::string& path) {
    std::ifstream input(path);
    std::map<std::string, std::string> parts;
    zip_source_t* source = zip_source_buffer_create(nullptr, 0, 0, nullptr);
    zip_t* archive = zip_open_from_source(source, ZIP_TRUNCATE, nullptr);
    zip_source_keep(source);
    for (const char* name : {"xl/workbook.xml", "xl/_rels/workbook.xml.rels",
                             "xl/sharedStrings.xml", "xl/styles.xml", "xl/sheet.xml"}) {
        std::string& text = parts[name];
        std::getline(input, text);
        const zip_int64_t index =
            zip_file_add(archive, name, zip_source_buffer(archive, text.data(), text.size(), 0), 0);
        zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
    }
    if (zip_close(archive) != 0 || zip_source_open(source) != 0) std::abort();
    std::string bytes(1 << 14, '\0');
    bytes.resize(zip_source_read(source, bytes.data(), bytes.size()));
    zip_source_free(source);
    std::ofstream(path, std::ios::binary) << bytes;
    book(path);
}

void market(const std::string& path) {
    const io::TextFile file = io::read_text(path);
    const io::BookSource source = {.book = "", .repair_correlation = true};
    record_trades(example().trades, io::read_market(io::parse_json(file), path, source).market);
}

void script(const std::string& path) {
    const std::string text = io::read_text(path).text;
    for (const std::vector<std::string>& names :
         {std::vector<std::string>{"ACME"}, {"ACME", "BOLT"}}) {
        Script terms = {names, 1.0};
        try {
            terms.tree = script::parse({{}, text});
        } catch (const FieldError&) {
            return;
        }
        terms.arguments.resize(terms.tree->parameters.size());
        for (Script::Argument& argument : terms.arguments) argument = {{1}, EvenlySpaced{4}};
        const Trade trade = {"", terms};
        record_trades({&trade, 1}, example().market);
    }
}

void fixings(const std::string& path) {
    std::vector<std::string> warnings;
    io::read_fixings(io::read_text(path), {"ACME", "A"}, warnings);
}

void rates(const std::string& path) {
    std::vector<std::string> notes;
    io::read_rates(path, io::RateKind::par, std::nullopt, notes);
}

void chain(const std::string& path) { io::read_chain(io::read_text(path), std::nullopt); }

void history(const std::string& path) {
    const std::vector<io::HistorySource> sources = {{path}};
    const std::vector<Factor> factors = {{Factor::Kind::spot, "ACME"}, {Factor::Kind::vol, "ACME"}};
    io::read_histories(sources, factors, {}, "USD");
}

void mapping(const std::string& path) { io::read_mapping(io::read_text(path)); }

void scenarios(const std::string& path) {
    std::vector<std::string> warnings;
    io::read_scenarios(io::read_text(path), example(), warnings);
}

void credit(const std::string& path) { io::read_counterparties(path, example().market); }

}  // namespace
}  // namespace ulam::fuzz

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
    using namespace ulam::fuzz;
    static const auto read = [] {
        const std::map<std::string, void (*)(const std::string&)> readers = {
            {"book", book},       {"market", market},    {"script", script},
            {"fixings", fixings}, {"rates", rates},      {"chain", chain},
            {"history", history}, {"mapping", mapping},  {"scenarios", scenarios},
            {"credit", credit},   {"workbook", workbook}};
        const char* name = std::getenv("ULAM_FUZZ");
        return readers.at(name ? name : "book");
    }();
    static const int file = memfd_create("input", 0);
    if (ftruncate(file, 0) != 0 || pwrite(file, bytes, size, 0) != static_cast<ssize_t>(size))
        std::abort();
    try {
        read("/proc/self/fd/" + std::to_string(file));
    } catch (const ulam::InputError&) {
        return 0;
    }
    return 0;
}
