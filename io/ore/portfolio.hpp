#pragma once

#include "io/book_builder.hpp"
#include "io/text.hpp"

/// The portfolio XML of the Open Source Risk Engine.
namespace ulam::io::ore {

/// Whether `text` starts as XML does.
bool looks_like_xml(std::string_view text);

/// Throws `InputError` if it is not a portfolio.
void read_portfolio(const TextFile& file, BookBuilder& builder);

/// ORE watches a barrier from today, even if its StartDate is later. The book has its market.
void watch_from_today(Book& book);

}  // namespace ulam::io::ore
