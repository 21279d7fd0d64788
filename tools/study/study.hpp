#pragma once

#include <optional>
#include <string>
#include <vector>

#include "api/engine.hpp"
#include "io/book.hpp"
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

/// Of a JSON book that has its market.
io::Book book_from(const std::string& json);

/// One of each product at ordinary terms, on assets that follow one model.
struct Sample {
    std::string model;
    io::Book book;
};

/// For each model, the products that the request wants. `ids` narrows them, unless it is empty.
std::vector<Sample> samples(const Request& request, const std::vector<std::string>& ids = {});

struct HostileBook {
    std::string product;
    std::string model;
    std::string json;
};

/// A book of one trade, which depends on `key` alone.
HostileBook hostile_book(std::uint64_t key);

/// Throws the first refusal.
std::vector<Price> prices_of(std::span<const Trade> trades, const Market& market,
                             const Settings& settings, Engine& engine);

}  // namespace ulam::study
