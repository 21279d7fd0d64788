#pragma once

#include "io/page/page.hpp"
#include "tools/bench/bench.hpp"

/// The results as people read them, in a terminal or on a page.
namespace ulam::bench {

/// ~ marks a time scaled from a sample, and - one that is absent.
std::string seconds_text(const std::optional<Timing>& time);
std::string ratio_text(const std::optional<Timing>& slow, const std::optional<Timing>& fast);
/// "120 times as fast as", or "3 times as slow as".
std::string speed_text(const Timing& own, const Timing& other);
std::string three_digits(double value);

using Cells = std::vector<std::vector<std::string>>;

/// It keeps its cells.
page::HtmlTable make_table(std::string title, std::vector<io::Heading> headings, Cells cells,
                           std::string caption = {});
void print(const page::HtmlTable& table, io::Sink& sink);
/// With its headings in a page's words.
void add_to_page(page::HtmlTable table, page::Page& page);
/// Today, in UTC.
std::chrono::sys_days day_of_timing();

page::HtmlTable accuracy_table(const std::vector<Row>& rows, double share);
std::vector<page::HtmlTable> tables_of(const Results& results);

/// Gives a page its finding and key figures: how long `job`, the start of a sentence, takes.
void state_speed(const Row& row, const std::string& job, page::Page& page);
/// With charts of the speed-up against the batch's size.
page::Page page_of(const Results& results);

}  // namespace ulam::bench
