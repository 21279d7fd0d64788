#include <cmath>

#include "cpu_ref/paths.hpp"
#include "cpu_ref/products/products.hpp"

namespace ulam::cpu_ref {
namespace {

/// The note's dates as rows of one increasing list of times.
class Note {
public:
    Note(const Autocallable& terms, const QuantLibMarket& market)
        : terms_(terms),
          continuous_(terms.monitoring && std::holds_alternative<Continuous>(*terms.monitoring)),
          assets_(market.assets()),
          owed_(market.present_value(terms.owed)) {
        const double expiry = market.years(terms.expiry);
        const std::vector<double> observed = market.years(terms.observations, expiry);
        std::vector<double> watched = {expiry};
        if (terms.monitoring && !continuous_)
            watched = market.years(std::get<Schedule>(*terms.monitoring), expiry);
        std::vector<double> all = observed;
        all.insert(all.end(), watched.begin(), watched.end());
        const double start = std::max(market.start(), 0.0);
        all.push_back(start);
        times = market.time_grid(all, expiry);

        const auto row_of = [&](double time) {
            return static_cast<std::size_t>(
                std::lower_bound(times.begin(), times.end(), time - one_instant) - times.begin());
        };
        for (const double time : observed) observed_.push_back(row_of(time));
        for (const double time : watched) watched_.push_back(row_of(time));
        for (const double time : times) discounts_.push_back(market.discount(time));
        struck_ = row_of(start);
    }

    [[nodiscard]] bool needs_bridge() const { return continuous_ && !terms_.knocked_in; }

    [[nodiscard]] double value(const Path& path) const {
        const Spots spots = path.spots;
        double paid = owed_;
        double missed = terms_.missed_coupons;
        for (std::size_t i = 0; i < observed_.size(); ++i) {
            const double level = worst(spots, observed_[i]);
            const double notional =
                terms_.notional * discounts_[observed_[i]] * path.carry(observed_[i]);
            if (level >= terms_.coupon_level) {
                paid += notional * terms_.coupon * (terms_.memory ? 1 + missed : 1);
                missed = 0;
            } else {
                ++missed;
            }
            const double call_level =
                terms_.autocall_level[terms_.autocall_level.size() == 1 ? 0 : i];
            if (static_cast<double>(i + 1) >= terms_.first_call && level >= call_level)
                return paid + notional;
        }
        const double loss = std::max(1 - worst(spots, times.size() - 1) / terms_.put_strike, 0.0);
        return paid + terms_.notional * discounts_.back() * (1 - chance_knocked_in(path) * loss);
    }

    std::vector<double> times;

private:
    [[nodiscard]] double initial(Spots spots, std::size_t asset) const {
        return terms_.initial.empty() ? spots[struck_ * assets_ + asset] : terms_.initial[asset];
    }

    [[nodiscard]] double worst(Spots spots, std::size_t row) const {
        double result = HUGE_VAL;
        for (std::size_t asset = 0; asset < assets_; ++asset) {
            result = std::min(result, spots[row * assets_ + asset] / initial(spots, asset));
        }
        return result;
    }

    [[nodiscard]] double chance_knocked_in(const Path& path) const {
        const auto is_below = [&](std::size_t row) {
            return worst(path.spots, row) < terms_.knock_in_level;
        };
        if (terms_.knocked_in) return 1;
        if (!continuous_) return std::any_of(watched_.begin(), watched_.end(), is_below) ? 1 : 0;
        if (is_below(0)) return 1;
        if (terms_.knock_in_level == 0) return 0;
        const double level = std::log(terms_.knock_in_level * initial(path.spots, 0));
        double never = 1;
        for (const Bridge& bridge : path.bridges) {
            if (bridge.to < level) return 1;
            if (bridge.variance == 0) continue;
            never *=
                -std::expm1(-2 * (bridge.from - level) * (bridge.to - level) / bridge.variance);
        }
        return 1 - never;
    }

    const Autocallable& terms_;
    bool continuous_;
    std::size_t assets_;
    double owed_;
    std::size_t struck_ = 0;
    std::vector<std::size_t> observed_;
    std::vector<std::size_t> watched_;
    std::vector<double> discounts_;
};

}  // namespace

Reference reference_for(const Autocallable& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const Note note(terms, market);
    const auto value = [&](const Path& path) { return note.value(path); };
    const Method on_paths = [&] {
        return simulate({.times = note.times,
                         .value = value,
                         .size = terms.notional,
                         .bounded = true,
                         .continuous = note.needs_bridge(),
                         .pays_early = true},
                        market, effort);
    };
    return best_reference({on_paths}, terms.notional, effort);
}

}  // namespace ulam::cpu_ref
