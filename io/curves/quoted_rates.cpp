#include "io/curves/quoted_rates.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "io/files/convert.hpp"
#include "models/base/limits.hpp"
#include "models/curves/par_curve.hpp"

namespace ulam::io {
namespace {

/// No rate is this low, and few curves span so much.
constexpr double lowest_bare_rate = -0.03;
constexpr double widest_bare_curve = 0.09;

/// The rate of `kind` that discounts as `rate` does in its own `quotation`.
double restated_rate(double rate, Quotation quotation, double years, RateKind kind) {
    if (quotation == Quotation::plain) return rate;
    const double growth = quotation == Quotation::bank_discount ? 1 / (1 - rate * years * 365 / 360)
                          : quotation == Quotation::overnight_360 ? 1 + rate * years * 365 / 360
                                                                  : 1 + rate * years;
    if (kind == RateKind::zero) return std::log(growth) / years;
    // A par yield is simple up to six months, and semi-annual beyond.
    return years <= 0.5 ? (growth - 1) / years : 2 * (std::pow(growth, 0.5 / years) - 1);
}

}  // namespace

void QuotedRates::add(double years, const Node& cell, Quotation quotation) {
    if (!(years > same_time && years <= limits::years))
        throw NodeError(cell, "tenor", "must be from a day to 200 years");
    if (!by_years.emplace(years, Quote{cell, quotation}).second)
        throw NodeError(cell, "tenor", "is given twice");
}

std::vector<Pillar> QuotedRates::zero_rates(std::string_view file,
                                            std::vector<std::string>& notes) const {
    std::vector<ir::Curve::Node> nodes;
    bool is_large = false;
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (const auto& [years, quote] : by_years) {
        double& rate = nodes.emplace_back(ir::Curve::Node{years, 0}).quote;
        convert(quote.cell, {"rate", notation}, rate);
        if (quote.cell.text.ends_with('%')) continue;
        is_large = is_large || rate > highest_bare_rate || rate < lowest_bare_rate;
        lowest = std::min(lowest, rate);
        highest = std::max(highest, rate);
    }
    // A curve near zero that is written in percent, as 0.10 and 0.20, has no large number.
    if (!is_large && !is_percent && highest - lowest > widest_bare_curve) {
        throw NodeError(by_years.begin()->second.cell, "rate",
                        fmt::format("from {:g} to {:g} would mean {:g}% to {:g}%, or may be in "
                                    "percent already: write the rates with a % sign",
                                    lowest, highest, 100 * lowest, 100 * highest));
    }
    if (is_large && !is_percent)
        notes.push_back(
            fmt::format("{}: its rates are read as percent, judging by their size", file));
    for (auto& [years, rate, on_date] : nodes) {
        const auto& [cell, quotation] = by_years.at(years);
        if ((is_large || is_percent) && !cell.text.ends_with('%')) rate /= 100;
        rate = restated_rate(rate, quotation, years, kind.value());
        if (!(std::abs(rate) <= limits::rate)) throw NodeError(cell, "rate", "is above 300%");
    }
    if (kind == RateKind::par) return zero_rates_of_par_yields(nodes);
    std::vector<Pillar> pillars;
    pillars.reserve(nodes.size());
    for (const ir::Curve::Node& node : nodes) pillars.push_back({node.time, node.quote});
    return pillars;
}

}  // namespace ulam::io
