#pragma once

#include "io/books/book.hpp"
#include "io/exposure/counterparties.hpp"
#include "io/exposure/netting_terms.hpp"

namespace ulam::io {

/// A book's trades by netting set, with each set's terms.
struct Netting {
    exposure::Request request;
    /// For each set, its rows that were refused on reading.
    std::vector<std::size_t> unread;
    /// The file of credit curves, if there is one.
    std::optional<std::string> credit_file;
    /// With those of the credit and netting files.
    std::vector<std::string> warnings;
};

/// By `column`, or else by `netting_set` or `counterparty`. A book without them is one set, which
/// takes the terms of the only counterparty there is. A set with several counterparties becomes one
/// for each. A set's collateral comes from `counterparties` or from `agreements`, and not from
/// both. Throws `InputError`.
Netting netting_of(const Book& book, const std::optional<std::string>& column,
                   const std::optional<Counterparties>& counterparties,
                   const std::optional<NettingTerms>& agreements = {});

}  // namespace ulam::io
