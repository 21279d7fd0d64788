#include "api/exposure.hpp"

#include <set>

namespace ulam {
namespace {

void check_credit(const std::optional<exposure::Credit>& credit) {
    if (!credit) return;
    require_between(credit->recovery, 0, 1, "recovery");
    require(credit->hazard.kind == ir::Curve::Kind::rate && !credit->hazard.nodes.empty(), "hazard",
            "must be a curve of rates, with a node");
    require(credit->spreads.empty() || credit->spreads.size() == credit->hazard.nodes.size(),
            "spreads", "must be those that `credit_of_spreads` made the curve from");
    for (const auto& node : credit->hazard.nodes) require_non_negative(node.quote, "hazard");
}

void check_request(const exposure::Request& request, std::size_t trades) {
    require(request.confidence >= 0.5 && request.confidence < 1, "confidence",
            "must be at least 0.5 and below 1");
    require_between(request.correlation.value_or(0), -1, 1, "correlation");
    check_credit(request.own_credit);
    require_between(request.funding_spread.value_or(0), 0, 1, "funding_spread");
    std::vector<bool> taken(trades);
    for (const exposure::NettingSet& set : request.sets) {
        for (const std::size_t trade : set.trades) {
            require(trade < trades && !taken[trade], set.name,
                    "names a trade that the book lacks, or that is in a netting set already");
            taken[trade] = true;
        }
        check_credit(set.credit);
        const exposure::Collateral terms = set.collateral.value_or(exposure::Collateral());
        require(terms.threshold >= 0 && terms.own_threshold >= 0, "threshold", "is negative");
        require_non_negative(terms.minimum_transfer, "minimum_transfer");
        require_non_negative(terms.independent_amount, "independent_amount");
        require_non_negative(terms.margin_period, "margin_period");
    }
}

/// On one core, each path takes about so many nanoseconds for each of a set's underlyings, for a
/// trade that is regressed, and for a rate product.
double guess_core_seconds(std::span<const Trade> trades, const Market& market,
                          const exposure::Request& request, const Settings& settings) {
    constexpr double of_name = 1000;
    constexpr double of_regression = 8000;
    constexpr double of_rate_product = 40;
    double nanoseconds = 0;
    for (const exposure::NettingSet& set : request.sets) {
        std::set<std::string> names;
        double regressed = 0;
        double rate_products = 0;
        for (const std::size_t index : set.trades) {
            const Terms& terms = trades[index].terms;
            if (is_rate_product(terms)) {
                ++rate_products;
                continue;
            }
            for (std::string& name : underlying_names(terms)) names.insert(std::move(name));
            const bool is_plain =
                std::holds_alternative<European>(terms) || std::holds_alternative<Forward>(terms);
            const bool has_formula =
                std::holds_alternative<Stock>(terms) || (is_plain && !market.hull_white);
            regressed += has_formula ? 0 : 1;
        }
        nanoseconds += (request.greeks ? 15 : 1) *
                       (of_name * static_cast<double>(names.size()) + of_regression * regressed);
        if (rate_products > 0)
            nanoseconds += (request.greeks ? 5 : 1) * of_rate_product * (rate_products + 20);
    }
    return 1e-9 * nanoseconds * static_cast<double>(exposure::paths_of(settings));
}

}  // namespace

MeasuredExposure measure_exposure(std::span<const Trade> trades, const Market& market,
                                  const exposure::Request& request, const Settings& settings,
                                  Engine& engine, const OnProgress& on_progress) {
    check(settings);
    try {
        check_request(request, trades.size());
    } catch (const FieldError& error) {
        throw InputError(error.what());
    }
    MeasuredExposure measured;
    measured.run = engine.run(
        [&](Planner&) { return guess_core_seconds(trades, market, request, settings); },
        [&](const ExecutionContext& context) {
            measured.exposure = exposure::measure(trades, market, request, settings, context);
        },
        on_progress);
    return measured;
}

}  // namespace ulam
