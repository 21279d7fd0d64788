#pragma once

#include <span>

#include "io/output/report_table.hpp"
#include "io/page/page.hpp"

/// The pages of `price` and `validate`.
namespace ulam::page {

/// The whole book at one number of paths a trade.
struct Stage {
    double paths = 0;
    double value = 0;
    double std_error = 0;
};

/// `stages` rise in paths, and end with the report's own run. Without simulation there are none.
Page price_page(const io::Report& report, std::span<const Stage> stages);

/// The report must have checks.
Page validation_page(const io::Report& report);

// What the two share.

/// With the book's name and date, the `figures`, and a note on any refusals.
Page begin_book_page(const std::string& title, const io::Report& report,
                     const std::vector<KeyFigure>& figures);
KeyFigure value_figure(const io::Report& report);

/// In the book's order if all fit. Otherwise those of the greatest `weight`, which `order` names.
void add_trades(Page& page, const io::Report& report,
                const std::function<double(const io::Report::Line&)>& weight,
                const std::string& order);
void add_unless_empty(Page& page, const std::string& title, const io::FilledTable& table);

/// Refusals, warnings, and how the figures were made.
void end_book_page(Page& page, const io::Report& report);

}  // namespace ulam::page
