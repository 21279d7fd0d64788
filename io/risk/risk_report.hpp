#pragma once

#include "engine/risk/assessment.hpp"
#include "io/output/sink.hpp"
#include "io/output/text_table.hpp"
#include "io/risk/groups.hpp"
#include "io/risk/histories.hpp"

namespace ulam::io {

/// Cells for people, which the terminal and the page both show.
struct RiskTable {
    std::string title;
    std::vector<Heading> headings;
    std::vector<std::vector<std::string>> rows = {};
};

struct Contribution {
    std::string_view name;
    double var = 0;
    double es = 0;
};

/// The results of `risk`. It refers to its arguments.
struct RiskReport {
    /// Of the groups that have a measured trade, the largest first.
    [[nodiscard]] std::vector<Contribution> contributions(const Grouping& grouping,
                                                          const risk::Measure& measure) const;
    /// In the order of the book.
    [[nodiscard]] std::vector<Refusal> refusals() const;
    /// Every convention, and all that was done with the history, as sentences.
    [[nodiscard]] std::vector<std::string> notes() const;
    /// Those, and what JSON has as fields of `run`.
    [[nodiscard]] std::vector<std::string> record() const;
    /// The trades' too.
    [[nodiscard]] std::vector<std::string> warnings() const;
    /// The book's value, and whether the measures are of all of it.
    [[nodiscard]] std::string summary() const;

    /// With the decimals that suit the measures.
    [[nodiscard]] std::string amount(double value) const;
    [[nodiscard]] RiskTable measures_table() const;
    /// At the first confidence and horizon, with the rest of more than `most` in one row.
    [[nodiscard]] RiskTable contributions_table(const Grouping& grouping, std::size_t most) const;
    [[nodiscard]] RiskTable worst_table(const risk::MethodResult& result) const;
    /// These two may have no rows.
    [[nodiscard]] RiskTable backtest_table() const;
    [[nodiscard]] RiskTable components_table() const;

    const Book& book;
    const Histories& histories;
    const risk::Request& request;
    const risk::Assessment& assessment;
    const RunInfo& run;
    /// Of the matrix work.
    const std::optional<RunInfo>& matrices;
    std::span<const Grouping> groupings;
};

/// 0.975 is "97.5%".
std::string confidence_text(double confidence);
/// "99% over 1 day".
std::string measure_text(const risk::Measure& measure);

void write_table(const RiskReport& report, Sink& sink);
/// A row for the book and for each contribution, by method, horizon and confidence.
void write_csv(const RiskReport& report, Sink& sink);
void write_json(const RiskReport& report, Sink& sink);
/// As CSV: every scenario's profit, and the covariance of one day's moves.
void write_pnl(const RiskReport& report, Sink& sink);
void write_covariance(const RiskReport& report, Sink& sink);

}  // namespace ulam::io
