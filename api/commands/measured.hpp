#pragma once

#include "engine/risk/assessment.hpp"
#include "io/document/document.hpp"
#include "io/risk/groups.hpp"

/// The tables, notes and charts of `risk`.
namespace ulam::commands {

/// The risk of a kind of factor that a history may lack, where a spot is an exchange rate.
inline std::string_view risk_name(Factor::Kind kind) {
    if (kind == Factor::Kind::relative_vol) return "rate vega";
    return kind == Factor::Kind::vol ? "vega" : kind == Factor::Kind::rate ? "rates" : "fx";
}

/// A book's measures of risk. All that it refers to must outlive its tables.
struct Measured {
    struct Contribution {
        /// Its place in its grouping.
        std::size_t group = 0;
        double var = 0;
        double es = 0;
    };

    /// Of the groups that have a measured trade, the largest first.
    [[nodiscard]] std::vector<Contribution> contributions(const io::Grouping& grouping,
                                                          const risk::Measure& measure) const;
    [[nodiscard]] const risk::Measure& first() const { return assessment.methods[0].measures[0]; }
    /// The decimals that suit the measures.
    [[nodiscard]] int decimals() const;
    [[nodiscard]] std::string amount(double value) const;

    const io::Book& book;
    const risk::Request& request;
    const risk::Assessment& assessment;
    /// The first are those of the request's partitions.
    std::span<const io::Grouping> groupings;
};

void add_risk_tables(const Measured& measured, doc::Document& document);
/// Every convention that applies, and all that was done with the history, as sentences.
doc::Texts risk_notes(const Measured& measured, const doc::Texts& on_history);
void draw_risk(const Measured& measured, const doc::Document& document, page::Page& page);

/// 0.975 is "97.5%".
std::string confidence_text(double confidence);
/// "1 day" or "10 days".
std::string days_text(std::size_t days);
/// "99% over 1 day".
std::string measure_text(const risk::Measure& measure);

/// One VaR's forecasts beside what came of them, from `risk --backtest` or from recorded runs.
struct Backtest {
    std::string method;
    const risk::Forecasts* forecasts;
    /// Of recorded runs: their label, and which P&L is tested.
    std::optional<std::string> label = {};
    std::optional<std::string> basis = {};
};

/// Adds the tables `backtest` and `backtest_days`.
void add_backtests(std::vector<Backtest> backtests, doc::Document& document);
std::string backtest_sentence(const Backtest& backtest);
page::KeyFigure backtest_figure(const Backtest& backtest);
page::LineChart backtest_chart(const Backtest& backtest, const std::string& currency);

}  // namespace ulam::commands
