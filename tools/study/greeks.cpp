#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "cpu_ref/differences.hpp"
#include "engine/exact/exact_price.hpp"
#include "engine/greeks/scale.hpp"
#include "engine/plan/effort.hpp"
#include "engine/random/quantile.hpp"
#include "models/base/hash.hpp"
#include "models/trade/market_index.hpp"
#include "tools/study/study.hpp"

namespace ulam::study {
namespace {

constexpr std::array<std::string_view, 5> usual_greeks = {"delta", "gamma", "vega", "rho", "theta"};

struct GreekTruth {
    double value = 0;
    double error = 0;
    /// A bound on the rest of its error.
    double bias = 0;
    bool is_independent = false;
};

/// One drawn trade, and the ways to find its Greeks.
class GreeksCase {
public:
    GreeksCase(const io::Book& book, const Request& request)
        : book_(book),
          request_(request),
          position_(MarketIndex(book.market).resolve(book.trades.at(0))),
          plan_(Planner().plan(position_, {})) {}

    [[nodiscard]] Price price(Settings settings) const {
        settings.greeks = Greeks::usual;
        return prices_of(book_.trades, book_.market, settings, request_.engine).front();
    }

    [[nodiscard]] Price at_defaults(std::uint64_t seed) const {
        return price({.paths = request_.paths, .seed = seed});
    }

    [[nodiscard]] double scale(const Price& price, const SensitivityKey& key, double greek) const {
        const double spot = position_.market.underlyings.front().spot;
        return GreekScale(price.value, plan_.size, plan_.horizon).of(key.name, spot, greek);
    }

    /// QuantLib's formulas and grids, for the Greeks that they give to within `share` of the scale,
    /// or three times that for gamma.
    [[nodiscard]] std::map<SensitivityKey, GreekTruth> by_quantlib(const Price& price,
                                                                   double share) const {
        const cpu_ref::Effort effort = {.budget = 0.05};
        const auto& [terms, market] = std::tie(position_.terms, position_.market);
        const cpu_ref::Reference base = cpu_ref::reference(terms, market, effort);
        std::map<SensitivityKey, GreekTruth> truths;
        if (!base.value || base.std_error > 0 || base.bias > share * std::abs(*base.value) / 20)
            return truths;
        for (const Sensitivity& greek : price.greeks.value().list) {
            const SensitivityKey& key = greek.key;
            const cpu_ref::Reference theirs =
                cpu_ref::greek_reference(key.name, key.underlying, terms, market, base, effort);
            if (theirs.value && theirs.std_error == 0 &&
                theirs.bias <= leeway(key) * share * scale(price, key, *theirs.value))
                truths[key] = {*theirs.value, 0, theirs.bias, true};
        }
        return truths;
    }

    /// Fills in the Greeks that `truths` lacks with the mean of some runs, on seeds of their own.
    void complete(std::map<SensitivityKey, GreekTruth>& truths, const Price& price,
                  Settings settings, int runs) const {
        if (truths.size() == price.greeks.value().list.size()) return;
        for (int run = 0; run < runs; ++run) {
            settings.seed = mix(mix(request_.seed, "reference"), run);
            const Price longer = this->price(settings);
            for (const Sensitivity& greek : longer.greeks.value().list) {
                GreekTruth& truth = truths[greek.key];
                if (truth.is_independent) continue;
                truth.value += greek.value / runs;
                truth.error = std::hypot(truth.error, greek.std_error / runs);
            }
        }
    }

    /// Gives the Greeks that lack a truth those of Ulam's grid, if it has one and they are
    /// simulated. It has no noise for every seed to share.
    void add_from_grid(std::map<SensitivityKey, GreekTruth>& truths, const Price& simulated) const {
        if (simulated.greeks.value().paths == 0 || !has_exact_method(position_)) return;
        const Price exact = price({.exact = true});
        // A formula reads the surface, where paths and grids read the same local volatility.
        if (exact.exact_method != "finite_differences") return;
        for (const Sensitivity& greek : exact.greeks.value().list)
            truths.emplace(greek.key, GreekTruth{.value = greek.value, .error = greek.std_error});
    }

    static double leeway(const SensitivityKey& key) { return key.name == "gamma" ? 3 : 1; }

private:
    const io::Book& book_;
    const Request& request_;
    Position position_;
    Plan plan_;
};

struct GreekCounts {
    int trades = 0;
    int bumped = 0;
    int greeks = 0;
    int independent = 0;
    int above_tolerance = 0;
    int wrong = 0;
    /// Of the differences, over what is allowed.
    double worst = 0;

    void add(const GreekCounts& other) {
        trades += other.trades;
        bumped += other.bumped;
        greeks += other.greeks;
        independent += other.independent;
        above_tolerance += other.above_tolerance;
        wrong += other.wrong;
        worst = std::max(worst, other.worst);
    }

    [[nodiscard]] std::vector<std::string> row(const std::string& name) const {
        std::vector<std::string> cells = {name};
        for (const int count : {trades, bumped, greeks, independent, above_tolerance, wrong})
            cells.push_back(std::to_string(count));
        cells.push_back(fmt::format("{:.2f}", worst));
        return cells;
    }
};

/// Adds what is wrong to `faults`.
GreekCounts judge_desk_trade(const io::Book& book, std::uint64_t seed, const Request& request,
                             std::vector<std::string>& faults) {
    constexpr double allowed_share = 0.01;
    const GreeksCase trade(book, request);
    const Price price = trade.at_defaults(seed);
    const TradeGreeks& greeks = price.greeks.value();
    GreekCounts counts = {.trades = 1,
                          .bumped = greeks.method == GreeksMethod::bump && greeks.paths > 0};
    auto truths = trade.by_quantlib(price, allowed_share);
    const std::uint64_t limit = 2 * std::max(greeks.paths, request.paths.value_or(1 << 21));
    trade.complete(truths, price,
                   {.paths = limit, .greeks_method = GreeksMethod::bump, .greeks_tolerance = 0.005},
                   1);
    for (const Sensitivity& greek : greeks.list) {
        const GreekTruth& truth = truths.at(greek.key);
        const double scale = trade.scale(price, greek.key, greek.value);
        const double allowed = 4 * std::hypot(greek.std_error, truth.error) + truth.bias +
                               GreeksCase::leeway(greek.key) * allowed_share * scale + 1e-9;
        const double gap = std::abs(greek.value - truth.value) / allowed;
        const double tolerance =
            Settings::usual_greeks_tolerance * (greek.key.name == "gamma" ? gamma_leeway : 1);
        counts.add({.greeks = 1,
                    .independent = truth.is_independent,
                    .above_tolerance = greek.std_error > 1.001 * tolerance * scale,
                    .wrong = !(gap <= 1),
                    .worst = gap});
        if (gap <= 1) continue;
        faults.push_back(fmt::format("{} {} is {:.6g} ± {:.2g}, against {:.6g} ± {:.2g} by {}",
                                     greek.key.name, greek.key.underlying, greek.value,
                                     greek.std_error, truth.value, truth.error + truth.bias,
                                     truth.is_independent ? "QuantLib" : "bumps"));
    }
    return counts;
}

/// The first trade of a product that still has a path to simulate.
DeskBook living_trade(const std::string& product, const Request& request) {
    for (std::uint64_t key = mix(request.seed, product);; ++key) {
        DeskBook desk = desk_book(key, product);
        const Position position = MarketIndex(desk.book.market).resolve(desk.book.trades.at(0));
        if (Planner().plan(position, {}).simulation.steps > 0) return desk;
    }
}

}  // namespace

Findings greeks(const Request& request) {
    const std::uint64_t trades = request.count.value_or(2000);
    Findings findings = {{{"product", io::Align::left},
                          {"trades"},
                          {"bumped"},
                          {"greeks"},
                          {"by_quantlib"},
                          {"above_tolerance"},
                          {"wrong"},
                          {"worst"}}};
    std::map<std::string, GreekCounts> counts;
    for (std::uint64_t i = 0; i < trades; ++i) {
        request.on_progress(static_cast<double>(i) / static_cast<double>(trades));
        const std::uint64_t seed = request.seed + i;
        const auto [drawn, book] = desk_book(mix(seed, "greeks"));
        if (!request.wants(drawn.product, drawn.model)) continue;
        std::vector<std::string> faults;
        try {
            if (!book.refused.empty()) throw FieldError("book", book.refused.front().message);
            counts[drawn.product].add(judge_desk_trade(book, seed, request, faults));
        } catch (const FieldError& error) {
            counts[drawn.product].add({.trades = 1, .wrong = 1});
            faults.emplace_back(error.what());
        }
        for (const std::string& fault : faults)
            findings.notes.push_back(fmt::format("At seed {}, {} under {}: {}", seed, drawn.product,
                                                 drawn.model, fault));
        if (!faults.empty()) findings.notes.push_back(drawn.json);
    }
    if (counts.empty()) throw InputError("--only: no trade of this study has that name");
    GreekCounts total;
    for (const auto& [product, own] : counts) {
        findings.rows.push_back(own.row(product));
        total.add(own);
    }
    findings.rows.emplace_back();
    findings.rows.push_back(total.row("all"));
    findings.holds = total.wrong == 0;
    findings.notes.emplace_back(
        "A Greek is wrong if it is off by more than four errors and 1% of its scale, or 3% for "
        "gamma. Worst is the largest share of that. Where QuantLib has no formula or fine enough "
        "grid, the reference is a long bumped run, which is not independent.");
    return findings;
}

Findings greeks_coverage(const Request& request) {
    constexpr double least_percent = 90;
    const std::uint64_t seeds = request.count.value_or(200);
    if (seeds < 100) throw InputError("--count: coverage cannot be judged on fewer than 100 seeds");
    Findings findings = {{{"product", io::Align::left}, {"model", io::Align::left}}};
    for (const std::string_view name : usual_greeks)
        findings.headings.push_back({std::string(name)});
    findings.headings.insert(findings.headings.end(),
                             {{"by_quantlib"}, {"verdict", io::Align::left}});
    const std::vector<std::string> products = desk_products();
    for (double done = 0; const std::string& product : products) {
        request.on_progress(done++ / static_cast<double>(products.size()));
        const auto [drawn, book] = living_trade(product, request);
        if (!request.wants(product, drawn.model)) continue;
        const GreeksCase trade(book, request);
        const Price first = trade.at_defaults(request.seed);
        auto truths = trade.by_quantlib(first, 0.001);
        const std::size_t independent = truths.size();
        trade.add_from_grid(truths, first);
        // Every seed shares the reference's noise, so it takes as many paths as they all do.
        const std::uint64_t paths = std::max(first.greeks.value().paths, fewest_greeks_paths);
        trade.complete(truths, first, {.paths = 4 * paths, .greeks_tolerance = 0.002},
                       static_cast<int>(seeds / 4));
        std::map<std::string_view, std::pair<double, double>> covered;
        for (std::uint64_t seed = 0; seed < seeds; ++seed) {
            const Price price = trade.at_defaults(request.seed + seed);
            for (const Sensitivity& greek : price.greeks.value().list) {
                const GreekTruth& truth = truths.at(greek.key);
                // A reference's own differences leave this much.
                const double rounding = 1e-5 * trade.scale(price, greek.key, truth.value);
                auto& [hits, tries] = covered[greek.key.name];
                hits += std::abs(greek.value - truth.value) <=
                        error_multiple(0.05) * std::hypot(greek.std_error, truth.error) +
                            truth.bias + rounding;
                ++tries;
            }
        }
        std::vector<std::string> row = {product, drawn.model};
        bool is_narrow = false;
        for (const std::string_view name : usual_greeks) {
            const double percent = 100 * covered[name].first / covered[name].second;
            is_narrow = is_narrow || !(percent >= least_percent);
            row.push_back(fmt::format("{:.1f}", percent));
        }
        row.insert(row.end(), {std::to_string(independent), is_narrow ? "too narrow" : "covers"});
        findings.rows.push_back(std::move(row));
        findings.holds = findings.holds && !is_narrow;
        if (is_narrow) findings.notes.push_back(drawn.json);
    }
    if (findings.rows.empty()) throw InputError("--only: no trade of this study has that name");
    findings.notes.push_back(fmt::format(
        "The percentage of {} seeds whose 95% interval covers the reference, which must be {:g} or "
        "more. Where that is not QuantLib's, it is of Ulam's grid, or else of longer runs with "
        "narrower bumps and bandwidths.",
        seeds, least_percent));
    return findings;
}

}  // namespace ulam::study
