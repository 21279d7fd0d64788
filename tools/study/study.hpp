#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/engine.hpp"
#include "io/books/book.hpp"
#include "io/output/text_table.hpp"

/// The studies of docs/validation.md.
namespace ulam::study {

struct Request {
    Engine& engine;
    std::uint64_t seed = 1;
    /// Of seeds, or of trades. Each study has its own defaults.
    std::optional<std::uint64_t> count = {};
    std::optional<std::uint64_t> paths = {};
    /// Only the rows whose product and model hold one of these texts.
    std::vector<std::string> only = {};
    OnProgress on_progress = [](double) {};

    [[nodiscard]] bool wants(const std::string& product, const std::string& model) const;
};

struct Findings {
    std::vector<io::Heading> headings;
    std::vector<std::vector<std::string>> rows = {};
    std::vector<std::string> notes = {};
    bool holds = true;
};

/// How often a 95% interval covers the reference.
Findings coverage(const Request& request);
/// Random trades over hostile ranges, beside QuantLib.
Findings sweep(const Request& request);
/// The error of the default time steps, beside the bound that is reported.
Findings steps(const Request& request);
/// Mixed against double precision, on the same random numbers.
Findings precision(const Request& request);
/// The default Greeks of a desk's trades, beside QuantLib's or long bumped runs.
Findings greeks(const Request& request);
/// How often a Greek's 95% interval covers the reference.
Findings greeks_coverage(const Request& request);

/// Whether the commands agree with each other, on a desk's trades and markets.
Findings consistency(const Request& request);

/// Reads a JSON book that has its market, which `date` rolls as `--date` does.
io::Book book_from(const std::string& json, std::optional<Date> date = {});

/// One of each product at ordinary terms, on assets that follow one model.
struct Sample {
    std::string model;
    io::Book book;
};

/// For each model, the products that the request wants. `ids` narrows them. If it is empty, there
/// are also markets with a σ√T of 3 and of 5.
std::vector<Sample> samples(const Request& request, const std::vector<std::string>& ids = {});

struct DrawnBook {
    std::string product;
    std::string model;
    std::string json;
};

/// A book of one trade, which depends on `key` alone.
DrawnBook hostile_book(std::uint64_t key);

/// Every product that is simulated, and every example script.
std::vector<std::string> desk_products();

struct DeskBook {
    DrawnBook drawn;
    /// With the fixings of a trade in mid-life.
    io::Book book;
};

/// A book of one trade such as a desk holds, which depends on `key` alone. Its product is drawn
/// too, unless one is given.
DeskBook desk_book(std::uint64_t key, const std::string& product = {});

/// The text of each script in data/scripts, by name.
const std::map<std::string, std::string>& example_scripts();

/// The parameters of each model, by its name, as fields of an underlying with a spot of 100.
std::vector<std::pair<std::string, std::string>> sample_models();

/// Throws the first refusal.
std::vector<Price> prices_of(std::span<const Trade> trades, const Market& market, Settings settings,
                             Engine& engine);

}  // namespace ulam::study
