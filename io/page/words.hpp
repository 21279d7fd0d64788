#pragma once

#include <string>
#include <string_view>

/// What a page calls the things that CSV, JSON and Python know by a field's name.
namespace ulam::page {

/// For a name of Ulam's own: `std_error` is "Standard error", and `rho_1bp` is "Rho (1 bp)".
std::string in_words(std::string_view name);

/// For a name that may be the user's: it stays as written unless it is one of Ulam's.
std::string in_words_if_known(std::string_view name);

}  // namespace ulam::page
