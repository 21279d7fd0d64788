#pragma once

#include "api/commands/book_job.hpp"
#include "api/commands/trade_rows.hpp"
#include "cpu_ref/check.hpp"

/// The tables and charts that `price` and `validate` share.
namespace ulam::commands {

/// A priced book. All that it refers to must outlive its tables.
struct Priced {
    [[nodiscard]] const Price& price(const Line& line) const {
        return std::get<Price>(valuation.trades[line.place]);
    }
    /// What turns an amount for one unit into the position's, in the reporting currency.
    [[nodiscard]] double units(const Line& line) const {
        return line.trade->quantity * price(line).fx;
    }
    [[nodiscard]] double value(const Line& line) const { return units(line) * price(line).value; }

    const io::Book& book;
    const Settings& settings;
    const Valuation& valuation;
    /// Null for `price`.
    const cpu_ref::Checks* checks = nullptr;
};

/// Adds the tables `trades` and `total`, those of any Greeks, and the notes on them. `record_run`
/// gives the line on the run, once it is known whether anything was simulated.
TradeRows add_valuation(const Priced& priced, const std::function<std::string(bool)>& record_run,
                        doc::Document& document);

/// The Greeks' columns of `trades`. JSON has plain derivatives; the others, positions in desk
/// units.
void add_greek_columns(const Priced& priced, const TradeRows& trades);
/// The book's, for people: where the trades' cancel to within rounding, the net is 0.
std::vector<NetSensitivity> net_greeks_shown(const Priced& priced, std::span<const Line> lines);
/// Their own tables, the book's in `total`, and the conventions that apply.
void add_greek_tables(const Priced& priced, const TradeRows& trades, doc::Table& total,
                      doc::Document& document);

/// The whole book at one number of paths a trade.
struct Stage {
    double paths = 0;
    double value = 0;
    double std_error = 0;
};

/// Prices the simulated trades again on fewer paths. The stages rise, and end with the book's own
/// run. Without simulation there are none.
std::vector<Stage> trace_convergence(const Priced& priced, std::span<const Line> lines,
                                     Engine& engine, const FrontEnd& front);

inline page::Tone tone_of(cpu_ref::Verdict verdict) {
    using cpu_ref::Verdict;
    return verdict == Verdict::pass   ? page::Tone::plain
           : verdict == Verdict::fail ? page::Tone::bad
                                      : page::Tone::warning;
}
page::KeyFigure value_figure(const Priced& priced, const doc::Document& document);
/// How many of the book's rows were priced.
page::KeyFigure trade_count_figure(std::span<const Line> lines);
/// "The book is worth 1,234 ± 5 USD", with no full stop.
std::string value_sentence(const Priced& priced, const doc::Document& document);
/// The finding, the key figures and the charts of the book's Greeks.
void draw_greeks(const Priced& priced, std::span<const Line> lines, const doc::Document& document,
                 page::Page& page);
void draw_prices(const Priced& priced, std::span<const Line> lines, std::span<const Stage> stages,
                 const doc::Document& document, page::Page& page);
/// Each gap to QuantLib.
void draw_gaps(const Priced& priced, std::span<const Line> lines, page::Page& page);

}  // namespace ulam::commands
