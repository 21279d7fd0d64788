#include "io/series/adjusted_closes.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace ulam::io {
namespace {

constexpr double one_cent = 0.01;

double rounded_to(double step, double level) { return std::round(level / step) * step; }

/// As far as a float can tell, which is how Yahoo holds prices.
bool is_multiple_of(double step, double level) {
    return static_cast<float>(level) == static_cast<float>(rounded_to(step, level));
}

/// In cents or in 128ths, or of at most six digits.
bool is_round_amount(double level) {
    return is_multiple_of(one_cent, level) || is_multiple_of(1 / 128.0, level) ||
           is_multiple_of(std::pow(10, std::floor(std::log10(level)) - 5), level);
}

bool is_float(double level) { return std::abs(static_cast<float>(level) / level - 1) < 1e-14; }

}  // namespace

std::size_t count_adjusted(std::span<const DatedLevel> closes) {
    std::size_t odd = 0;
    std::size_t count = 0;
    for (std::size_t i = 0; i < closes.size(); ++i) {
        // Coins trade at weekends, and they and exchange rates have many digits of their own.
        if (!Calendar().is_open(closes[i].date)) return 0;
        const double level = closes[i].level;
        if (level < 2 || !is_float(level) || is_round_amount(level)) continue;
        ++odd;
        count = i + 1;
    }
    if (odd < 2 || 3 * odd < count) return 0;
    while (count < closes.size() && !is_multiple_of(one_cent, closes[count].level)) ++count;
    // The last before an ex-date is the true close less the dividend, which may be whole cents.
    return std::min(count + 1, closes.size());
}

bool restore_closes(std::span<DatedLevel> closes, std::span<const DatedLevel> dividends) {
    constexpr std::size_t most_checked = 100;
    std::map<Date, double> by_date;
    for (const DatedLevel& dividend : dividends) by_date[dividend.date] = dividend.level;
    std::vector<double> restored(closes.size());
    std::size_t changed = 0;
    std::size_t round_before = 0;
    std::size_t round_after = 0;
    double factor = 1;
    auto dividend = by_date.rbegin();
    for (std::size_t i = closes.size(); i-- > 0;) {
        double level = closes[i].level / factor;
        for (; dividend != by_date.rend() && dividend->first > closes[i].date; ++dividend) {
            level += dividend->second;
            factor = closes[i].level / level;
        }
        restored[i] = closes[i].level;
        if (factor == 1) continue;
        const bool is_round = std::abs(level - rounded_to(one_cent, level)) <= 1e-6 * level + 5e-5;
        restored[i] = is_round ? std::round(level * 100) / 100 : level;
        // Older closes may be adjusted for splits too.
        if (changed == most_checked) continue;
        ++changed;
        round_before += is_round_amount(closes[i].level) ? 1 : 0;
        round_after += is_round ? 1 : 0;
    }
    if (round_before == changed || 10 * round_after < 9 * changed) return false;
    for (std::size_t i = 0; i < closes.size(); ++i) {
        closes[i].low *= restored[i] / closes[i].level;
        closes[i].high *= restored[i] / closes[i].level;
        closes[i].level = restored[i];
    }
    return true;
}

}  // namespace ulam::io
