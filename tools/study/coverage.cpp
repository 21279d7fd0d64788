#include <fmt/format.h>

#include <array>
#include <cmath>

#include "cpu_ref/reference.hpp"
#include "engine/pricing/estimator.hpp"
#include "engine/random/quantile.hpp"
#include "models/base/hash.hpp"
#include "models/trade/market_index.hpp"
#include "tools/study/study.hpp"

namespace ulam::study {
namespace {

/// An error bar does not depend on the length of the steps, so they are long.
constexpr double coarse_steps_per_year = 16;

struct Truth {
    double value = 0;
    double error = 0;
    bool is_quantlib = false;
};

/// QuantLib's formula where the scheme is exact. Otherwise the mean of far longer runs, on other
/// seeds, so that it holds many exercise rules too.
std::vector<Truth> truths_of(const io::Book& book, Settings settings, const Request& request) {
    settings.paths = 32 * *settings.paths;
    std::vector<ReplicateMeans> runs(book.trades.size());
    std::vector<Price> prices;
    for (unsigned run = 0; run < replicates; ++run) {
        settings.seed = mix(mix(request.seed, "reference"), run);
        prices = prices_of(book.trades, book.market, settings, request.engine);
        for (std::size_t i = 0; i < prices.size(); ++i) runs[i][run] = prices[i].value;
    }
    std::vector<Truth> truths;
    const MarketIndex index(book.market);
    for (std::size_t i = 0; i < prices.size(); ++i) {
        Truth& truth = truths.emplace_back(Truth{mean_of(runs[i]), standard_error_of(runs[i])});
        if (prices[i].step_bias > 0 || prices[i].exercise_bias > 0) continue;
        const Position position = index.resolve(book.trades[i]);
        const cpu_ref::Reference theirs =
            cpu_ref::reference(position.terms, position.market, {.budget = 0.01});
        if (theirs.value && theirs.std_error == 0 && theirs.bias < truth.error)
            truth = {*theirs.value, theirs.bias, true};
    }
    return truths;
}

/// Sobol and Philox at a fixed number of paths, then each stopped by a tolerance.
std::array<Settings, 4> ways_to_run(const Settings& fixed) {
    std::array<Settings, 4> ways = {fixed, fixed, fixed, fixed};
    ways[1].rng = ways[3].rng = Rng::philox;
    ways[2].paths = ways[3].paths = std::nullopt;
    ways[2].tolerance = {0.005};
    ways[3].tolerance = {0.02};
    return ways;
}

}  // namespace

Findings coverage(const Request& request) {
    const std::uint64_t seeds = request.count.value_or(2000);
    if (seeds < 100) throw InputError("--count: coverage cannot be judged on fewer than 100 seeds");
    const Settings fixed = {.paths = request.paths.value_or(4096),
                            .steps_per_year = coarse_steps_per_year};
    const std::array<Settings, 4> ways = ways_to_run(fixed);
    const double multiple = error_multiple(0.05);
    // Two points at 2,000 seeds, which is four deviations of the count.
    const double margin = 2 * std::sqrt(2000 / static_cast<double>(seeds));

    Findings findings = {{{"product", io::Align::left},
                          {"model", io::Align::left},
                          {"sobol"},
                          {"philox"},
                          {"sobol_tolerance"},
                          {"philox_tolerance"},
                          {"reference", io::Align::left},
                          {"verdict", io::Align::left}}};
    const std::vector<Sample> all = samples(request);
    double done = 0;
    for (const auto& [model, book] : all) {
        const std::vector<Truth> truths = truths_of(book, fixed, request);
        std::vector<std::array<double, 4>> covered(truths.size());
        // Philox is plain, so it only warns of a heavy tail.
        const auto is_run = [is_heavy = model.starts_with("deviation")](const Settings& way) {
            return !is_heavy || way.rng == Rng::sobol;
        };
        for (std::uint64_t seed = 0; seed < seeds; ++seed) {
            request.on_progress(++done / static_cast<double>(seeds * all.size()));
            for (std::size_t way = 0; way < ways.size(); ++way) {
                if (!is_run(ways[way])) continue;
                Settings settings = ways[way];
                settings.seed = request.seed + seed;
                const auto prices = prices_of(book.trades, book.market, settings, request.engine);
                for (std::size_t i = 0; i < prices.size(); ++i) {
                    covered[i][way] += std::abs(prices[i].value - truths[i].value) <=
                                       multiple * prices[i].std_error;
                }
            }
        }
        for (std::size_t i = 0; i < truths.size(); ++i) {
            std::vector<std::string> row = {book.trades[i].id, model};
            bool is_narrow = false;
            bool is_wide = false;
            for (std::size_t way = 0; way < ways.size(); ++way) {
                if (!is_run(ways[way])) {
                    row.emplace_back("-");
                    continue;
                }
                const double percent = 100 * covered[i][way] / static_cast<double>(seeds);
                is_narrow |= percent < (ways[way].paths ? 95 : 92) - margin;
                is_wide |= ways[way].paths && percent > 95 + margin;
                row.push_back(fmt::format("{:.1f}", percent));
            }
            row.emplace_back(truths[i].is_quantlib ? "QuantLib" : "longer runs");
            row.emplace_back(is_narrow ? "too narrow" : is_wide ? "cautious" : "right");
            findings.rows.push_back(std::move(row));
            findings.holds &= !is_narrow;
        }
    }
    findings.notes = {fmt::format(
        "The percentage of {} seeds whose 95% interval covers the reference. Right is {:.1f} to "
        "{:.1f} at {} paths, and {:.1f} or more under a tolerance.",
        seeds, 95 - margin, std::min(95 + margin, 100.0), *fixed.paths, 92 - margin)};
    return findings;
}

}  // namespace ulam::study
