#include "models/curves/term_structure.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "models/base/errors.hpp"
#include "models/base/limits.hpp"

namespace ulam {
namespace {

ir::Curve resolve(ir::Curve::Kind kind, const TermStructure& quotes, const Timeline& timeline,
                  std::string_view field) {
    if (const auto* flat = std::get_if<double>(&quotes)) return {kind, {{1, *flat}}};
    ir::Curve curve{kind, {}};
    for (const Pillar& pillar : std::get<std::vector<Pillar>>(quotes)) {
        const double time = timeline.years(pillar.time, field);
        require(time > (curve.nodes.empty() ? 0 : curve.nodes.back().time) + same_time, field,
                "the times of its pillars must be after today and increasing");
        curve.nodes.push_back({time, pillar.value, pillar.was_date});
    }
    require(!curve.nodes.empty(), field, "has no pillars");
    return curve;
}

void require_decimal(double quote, double limit, std::string_view field) {
    require_finite(quote, field);
    if (quote > limit || quote < -limit) {
        throw FieldError(field, fmt::format("{0} means {1:g}% a year; for {0}% write {2:g}", quote,
                                            100 * quote, quote / 100));
    }
}

}  // namespace

ir::Curve rate_curve(const TermStructure& rates, const Timeline& timeline, std::string_view field) {
    ir::Curve curve = resolve(ir::Curve::Kind::rate, rates, timeline, field);
    for (const auto& node : curve.nodes) require_decimal(node.quote, limits::rate, field);
    return curve;
}

ir::Curve variance_curve(const TermStructure& vols, const Timeline& timeline,
                         std::string_view field) {
    ir::Curve curve = resolve(ir::Curve::Kind::variance, vols, timeline, field);
    // Across a span with no variance, quotes rounded to four decimals can fall by about this much.
    constexpr double rounding = 1e-3;
    double previous = 0;
    for (ir::Curve::Node& node : curve.nodes) {
        require_non_negative(node.quote, field);
        require_decimal(node.quote, limits::vol, field);
        const double total = node.quote * node.quote * node.time;
        if (total < previous * (1 - rounding)) {
            throw FieldError(field, fmt::format("total variance falls from {:g} to {:g} at time "
                                                "{:g}, which is a calendar arbitrage",
                                                previous, total, node.time));
        }
        if (total < previous * (1 - 1e-12)) node.quote = std::sqrt(previous / node.time);
        previous = std::max(previous, total);
    }
    return curve;
}

}  // namespace ulam
