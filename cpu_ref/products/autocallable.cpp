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
          initial_(terms.initial) {
        const double expiry = market.years(terms.expiry);
        const std::vector<double> observed = market.years(terms.observations, expiry);
        std::vector<double> watched = {expiry};
        if (terms.monitoring && !continuous_)
            watched = market.years(std::get<Schedule>(*terms.monitoring), expiry);
        std::vector<double> all = observed;
        all.insert(all.end(), watched.begin(), watched.end());
        times = market.time_grid(all, expiry);

        const auto row_of = [&](double time) {
            return static_cast<std::size_t>(
                std::lower_bound(times.begin(), times.end(), time - 1e-12) - times.begin());
        };
        for (const double time : observed) observed_.push_back(row_of(time));
        for (const double time : watched) watched_.push_back(row_of(time));
        for (const double time : times) {
            discounts_.push_back(market.discount(time));
            variances_.push_back(market.variance(time));
        }
        for (std::size_t asset = initial_.size(); asset < market.assets(); ++asset)
            initial_.push_back(market.spot(asset));
    }

    [[nodiscard]] bool needs_bridge() const { return continuous_ && !terms_.knocked_in; }

    [[nodiscard]] double value(Spots spots) const {
        double paid = 0;
        double missed = terms_.missed_coupons;
        for (std::size_t i = 0; i < observed_.size(); ++i) {
            const double level = worst(spots, observed_[i]);
            const double notional = terms_.notional * discounts_[observed_[i]];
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
        return paid + terms_.notional * discounts_.back() * (1 - chance_knocked_in(spots) * loss);
    }

    std::vector<double> times;

private:
    [[nodiscard]] double worst(Spots spots, std::size_t row) const {
        double result = HUGE_VAL;
        for (std::size_t asset = 0; asset < initial_.size(); ++asset) {
            result = std::min(result, spots[row * initial_.size() + asset] / initial_[asset]);
        }
        return result;
    }

    [[nodiscard]] double chance_knocked_in(Spots spots) const {
        const auto is_below = [&](std::size_t row) {
            return worst(spots, row) < terms_.knock_in_level;
        };
        if (terms_.knocked_in) return 1;
        if (!continuous_) return std::any_of(watched_.begin(), watched_.end(), is_below) ? 1 : 0;
        double never = 1;
        for (std::size_t row = 0; row < times.size(); ++row) {
            if (is_below(row)) return 1;
            if (row == 0 || variances_[row] <= variances_[row - 1]) continue;
            never *= -std::expm1(-2 * std::log(worst(spots, row - 1) / terms_.knock_in_level) *
                                 std::log(worst(spots, row) / terms_.knock_in_level) /
                                 (variances_[row] - variances_[row - 1]));
        }
        return 1 - never;
    }

    const Autocallable& terms_;
    bool continuous_;
    std::vector<double> initial_;
    std::vector<std::size_t> observed_;
    std::vector<std::size_t> watched_;
    std::vector<double> discounts_;
    std::vector<double> variances_;
};

}  // namespace

Reference reference_for(const Autocallable& terms, const QuantLibMarket& market,
                        const Effort& effort) {
    const Note note(terms, market);
    if (note.needs_bridge() && !market.is_lognormal(note.times.back())) {
        return no_reference("QuantLib's paths do not show what Heston does between steps");
    }
    const Method on_paths = [&] {
        return simulate(
            {note.times, [&](Spots spots) { return note.value(spots); }, terms.notional, true},
            market, effort);
    };
    return best_reference({on_paths}, terms.notional, effort);
}

}  // namespace ulam::cpu_ref
