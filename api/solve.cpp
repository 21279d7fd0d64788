#include "api/solve.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <boost/math/tools/toms748_solve.hpp>
#include <cmath>

#include "api/numeric_terms.hpp"
#include "models/base/slips.hpp"

namespace ulam {
namespace {

struct Point {
    double x = 0;
    /// The price less the target.
    double miss = 0;
};

const NumericTerm& find_term(const std::vector<NumericTerm>& terms, std::string_view name,
                             std::string_view option) {
    std::vector<std::string_view> names;
    names.reserve(terms.size());
    for (const NumericTerm& term : terms) {
        names.emplace_back(term.name);
        if (term.name != name) continue;
        if (term.value) return term;
        throw FieldError(name, fmt::format("{} needs one value for it in the book", option));
    }
    const std::string hint = did_you_mean(name, names);
    throw FieldError(
        option,
        fmt::format("the trade has no numeric term '{}'{}", name,
                    hint.empty() ? fmt::format(": it has {}", fmt::join(names, ", ")) : hint));
}

class Solver {
public:
    Solver(const Trade& trade, std::string_view name, Target target, const Market& market,
           const Settings& settings, Engine& engine)
        : trade_(trade),
          terms_(numeric_terms(trade_, market)),
          term_(find_term(terms_, name, "--solve")),
          target_(target.value),
          market_(market),
          asked_(settings),
          engine_(engine) {
        if (!target.of_notional) return;
        require(name != "notional", "--target", "cannot be a share of the term to solve for");
        target_ *= *find_term(terms_, "notional", "--target").value;
    }

    Solution run() {
        Settings plain = asked_;
        plain.upper_bound = false;
        fixed_ = plain;
        double root = *term_.value;
        // A count of paths would ask for a simulation where there is a better method.
        const std::uint64_t paths = plain.paths ? 0 : price(root, plain).paths;
        if (paths > 0) fixed_.paths = std::min(paths, most_search_paths);
        root = search(root);
        Price there = price(root, fixed_);
        if (std::abs(there.value - target_) > 3 * there.std_error + exact()) {
            throw FieldError(term_.name,
                             fmt::format("the price jumps past {:g} at {:g}", target_, root));
        }
        const Slopes slopes = slopes_at({root, there.value - target_}, there);
        if (paths > 0) {
            there = sharpen(root, slopes, plain);
        }
        if (asked_.upper_bound) there.bound = price(root, asked_).bound;
        return {term_.name, root, there.std_error / slopes.flatter, target_, there};
    }

private:
    /// The search takes many prices, so it finds the root only roughly.
    static constexpr std::uint64_t most_search_paths = 1 << 17;

    /// The price's slope in the term: with its sign, and the size of that on the flatter side,
    /// where the root could lie furthest off.
    struct Slopes {
        double mean;
        double flatter;
    };

    /// Moves a rough root by Newton's steps, on prices to the tolerance. Returns the price there.
    Price sharpen(double& root, const Slopes& slopes, Settings settings) {
        Price there = price(root, settings);
        // A note's price moves so little with its coupon that its own default would leave that
        // vague.
        constexpr double of_root = 2e-3;
        const double wanted = of_root * std::abs(root) * slopes.flatter;
        if (settings.tolerance.is_default() && there.std_error > wanted) {
            settings.tolerance = {std::max(wanted, there.std_error / 4), false};
            there = price(root, settings);
        }
        constexpr int most_steps = 4;
        for (int steps = 0; steps < most_steps; ++steps) {
            const double miss = there.value - target_;
            const double next = root - miss / slopes.mean;
            // Many terms end at zero.
            if (next * root <= 0) break;
            root = next;
            there = price(root, settings);
            if (std::abs(there.value - target_) <= std::max(there.std_error, exact())) break;
        }
        return there;
    }

    /// A swap at par is the difference of large legs, whose rounding only other prices show.
    [[nodiscard]] double exact() const {
        return 1e-9 * std::max({std::abs(target_), 1e-3, largest_price_ / 10});
    }
    [[nodiscard]] double unit(double x) const {
        const double size = std::max(std::abs(x), std::abs(*term_.value));
        return size > 0 ? size : 0.1;
    }

    Price price(double x, const Settings& settings) {
        term_.set(x);
        Outcome outcome = engine_.price({&trade_, 1}, market_, settings).valuation.trades[0];
        if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
        Price found = std::get<Price>(std::move(outcome));
        if (is_rate_product(trade_.terms))
            largest_price_ = std::max(largest_price_, std::abs(found.value));
        return found;
    }

    /// Exactly zero where a closer root would be lost in the noise.
    double miss(double x) {
        const Price found = price(x, fixed_);
        const double difference = found.value - target_;
        return std::abs(difference) <= std::max(found.std_error / 100, exact() / 10) ? 0
                                                                                     : difference;
    }

    /// Nothing where the trade is refused.
    std::optional<Point> trial(double x) {
        try {
            return Point{x, miss(x)};
        } catch (const FieldError&) {
            return std::nullopt;
        }
    }

    /// Walks out from `start` on both sides, the more promising first, until the miss changes sign.
    double search(double start) {
        struct Walk {
            Point at;
            double step;
            int trials_left = 24;
            bool has_met_edge = false;
        };
        const Point first{start, miss(start)};
        if (first.miss == 0) return start;
        std::array<Walk, 2> walks = {{{first, unit(start) / 8}, {first, -unit(start) / 8}}};
        double closest = first.miss;
        const auto promise = [](const Walk& walk) {
            return std::tuple(walk.trials_left > 0, -std::abs(walk.at.miss), walk.trials_left);
        };
        while (walks[0].trials_left + walks[1].trials_left > 0) {
            Walk& walk = walks[promise(walks[0]) >= promise(walks[1]) ? 0 : 1];
            --walk.trials_left;
            // Many terms end at zero, so it is not stepped over.
            const double x = walk.at.x + walk.step;
            const std::optional<Point> next = trial(x * walk.at.x < 0 ? 0 : x);
            walk.has_met_edge = walk.has_met_edge || !next;
            walk.step *= walk.has_met_edge ? 0.5 : 2;
            if (!next) continue;
            if (next->miss == 0) return next->x;
            if (next->miss * first.miss < 0) return refine(walk.at, *next);
            if (std::abs(next->miss) < std::abs(closest)) closest = next->miss;
            walk.at = *next;
        }
        require(walks[0].at.miss != first.miss || walks[1].at.miss != first.miss, term_.name,
                fmt::format("does not move the price, which is {:g}", target_ + first.miss));
        throw FieldError(term_.name,
                         fmt::format("no value tried from {:g} to {:g} gives a price of {:g}: the "
                                     "closest was {:g}",
                                     walks[1].at.x, walks[0].at.x, target_, target_ + closest));
    }

    double refine(Point low, Point high) {
        if (low.x > high.x) std::swap(low, high);
        std::uintmax_t most_trials = 80;
        const auto [a, b] = boost::math::tools::toms748_solve(
            [this](double x) { return miss(x); }, low.x, high.x, low.miss, high.miss,
            [this](double x, double y) { return y - x <= 1e-13 * unit(x); }, most_trials);
        return (a + b) / 2;
    }

    /// Over a step wide enough for the price to move clear of its noise.
    Slopes slopes_at(Point root, const Price& there) {
        const double noise = 4 * there.std_error + exact();
        double step = unit(root.x) / 100;
        for (int widenings = 0; widenings < 5; ++widenings, step *= 3) {
            std::optional<double> least;
            double rise = 0;
            double run = 0;
            for (const double x : {root.x - step, root.x + step}) {
                const std::optional<Point> side = trial(x);
                if (!side) continue;
                least = std::min(least.value_or(HUGE_VAL), std::abs(side->miss - root.miss));
                rise += x > root.x ? side->miss - root.miss : root.miss - side->miss;
                run += step;
            }
            if (least > noise) return {rise / run, *least / step};
        }
        throw FieldError(term_.name,
                         fmt::format("the price hardly moves with it near {:g}, so the target does "
                                     "not settle it",
                                     root.x));
    }

    Trade trade_;
    std::vector<NumericTerm> terms_;
    const NumericTerm& term_;
    double target_;
    const Market& market_;
    const Settings& asked_;
    Settings fixed_;
    Engine& engine_;
    /// Of a rate product, among the values of the term that have been tried.
    double largest_price_ = 0;
};

}  // namespace

Solution solve(const Trade& trade, std::string_view term, Target target, const Market& market,
               const Settings& settings, Engine& engine) {
    return Solver(trade, term, target, market, settings, engine).run();
}

}  // namespace ulam
