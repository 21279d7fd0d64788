#include "models/base/slips.hpp"

#include <fmt/format.h>

#include <cctype>

namespace ulam {
namespace {

/// Whether `a` is within `slips` of `b`. A slip drops, adds or changes a letter, or swaps two
/// neighbours. Case does not count.
bool within(std::size_t slips, std::string_view a, std::string_view b) {
    const auto lower = [](char letter) { return std::tolower(static_cast<unsigned char>(letter)); };
    while (!a.empty() && !b.empty() && lower(a.front()) == lower(b.front())) {
        a.remove_prefix(1);
        b.remove_prefix(1);
    }
    if (a.empty() || b.empty()) return a.size() + b.size() <= slips;
    if (slips == 0) return false;
    const auto after = [&](std::size_t of_a, std::size_t of_b) {
        return within(slips - 1, a.substr(of_a), b.substr(of_b));
    };
    const bool swapped = a.size() > 1 && b.size() > 1 && a[0] == b[1] && a[1] == b[0];
    return after(1, 0) || after(0, 1) || after(1, 1) || (swapped && after(2, 2));
}

}  // namespace

std::string did_you_mean(std::string_view word, std::span<const std::string_view> names) {
    const std::size_t allowed = word.size() < 3 ? 0 : word.size() < 7 ? 1 : 2;
    for (std::size_t slips = 0; slips <= allowed; ++slips) {
        for (const std::string_view name : names) {
            if (name != word && within(slips, word, name))
                return fmt::format(": did you mean '{}'?", name);
        }
    }
    return {};
}

}  // namespace ulam
