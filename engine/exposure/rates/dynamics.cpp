#include "engine/exposure/rates/dynamics.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "models/base/limits.hpp"
#include "models/ir/cholesky.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::exposure {

void Exponent::add(double day, int state, double size) {
    if (state < 0 || day <= 0 || size == 0) return;
    for (Part& part : std::span(parts_.data(), count_)) {
        if (part.day != day || part.state != state) continue;
        if ((part.size += size) == 0) part = parts_[--count_];
        return;
    }
    parts_.at(count_++) = {day, state, size};
}

void Exponent::add(const Exponent& other, double size) {
    for (const Part& part : other.parts()) add(part.day, part.state, size * part.size);
}

Dynamics::Square product(const Dynamics::Square& one, const Dynamics::Square& other,
                         bool transposed) {
    const auto size = static_cast<std::size_t>(std::lround(std::sqrt(one.size())));
    Dynamics::Square result(one.size());
    for (std::size_t i = 0; i < size; ++i) {
        for (std::size_t k = 0; k < size; ++k) {
            for (std::size_t j = 0; j < size && one[i * size + k] != 0; ++j)
                result[i * size + j] +=
                    one[i * size + k] * other[transposed ? j * size + k : k * size + j];
        }
    }
    return result;
}

Dynamics::Dynamics(const RateInputs& inputs, std::span<const std::size_t> currencies,
                   rates::Day last, Covariances covariances)
    : places_(inputs.curves.currencies().size()) {
    if (currencies.size() > limits::exposure_currencies)
        throw FieldError("netting_set",
                         fmt::format("its rate products have more than {} currencies",
                                     limits::exposure_currencies));
    for (const std::size_t place : currencies) {
        const auto& currency = inputs.curves.currencies()[place];
        if (!currency.model.vols.empty()) {
            places_[place].rate = add_driver(Kind::rate, currency.name, currency.model);
        }
        if (place != 0) add_exchange_rate(inputs, place, last);
    }
    for (Places& places : places_) {
        if (places.rate < 0) continue;
        places.integral = drivers_[places.rate].integral = states();
        states_.push_back({Kind::integral, static_cast<std::size_t>(places.rate)});
    }
    for (const Driver& driver : drivers_) driver.vols.append_steps(steps_);
    std::ranges::sort(steps_);
    correlate(inputs.drivers);
    for (const RateInputs::Cross& cross : inputs.odd_crosses) {
        const auto is_driver = [&](const std::string& leg) {
            return std::ranges::count(drivers_, leg, &Driver::name) > 0;
        };
        if (std::ranges::all_of(cross.legs, is_driver)) warnings.push_back(cross.warning);
    }
    if (covariances == Covariances::tabulated) tabulate(last);
}

Dynamics Dynamics::with_unit_noise(rates::Day last) const {
    Dynamics unit;
    unit.states_ = states_;
    unit.places_ = places_;
    for (const Driver& driver : drivers_)
        unit.drivers_.push_back(
            {driver.name, {driver.vols.mean_reversion, {{1, 1}}}, driver.integral});
    unit.correlations_.assign(correlations_.size(), 1);
    unit.tabulate(last);
    return unit;
}

int Dynamics::add_driver(Kind kind, std::string name, rates::ShortRate vols) {
    states_.push_back({kind, drivers_.size()});
    drivers_.push_back({std::move(name), std::move(vols)});
    return states() - 1;
}

void Dynamics::add_exchange_rate(const RateInputs& inputs, std::size_t currency, rates::Day last) {
    const std::string& code = inputs.curves.currencies()[currency].name;
    const std::string pair = inputs.pair_of(currency);
    const std::optional<RateInputs::FxVol>& vol = inputs.fx_vols[currency];
    if (!vol) {
        warnings.push_back(fmt::format(
            "{} is converted at its forward, and adds no exposure: give it an `fx_vol`", code));
        return;
    }
    const rates::SpotUnderRates spot(inputs.drivers, inputs.curves, pair, inputs.drivers.currency,
                                     code);
    rates::ShortRate own = {.vols = rates::forward_vols(vol->variance)};
    if (!vol->is_own && spot.has_random_rates()) {
        std::vector<double> times = {0.25, 0.5};
        for (int year = 1; year < rates::years_to(last) + 1; ++year) times.push_back(year);
        for (const ir::Curve::Node& node : vol->variance.nodes) {
            const auto after = std::ranges::lower_bound(times, node.time - same_time);
            if (after != times.end() && *after > node.time + same_time)
                times.insert(after, node.time);
        }
        own.vols = spot.own_vols(vol->variance, times);
        for (const double time : times) {
            if (spot.implied_variance(own.vols, time) <= 1.02 * vol->variance.at(time)) continue;
            shortfalls.push_back({pair, time});
            break;
        }
    }
    places_[currency].spot = add_driver(Kind::spot, pair, std::move(own));
}

void Dynamics::correlate(const Market& market) {
    for (std::size_t i = 0; i < drivers_.size(); ++i) {
        for (std::size_t j = 0; j < drivers_.size(); ++j) {
            const std::optional<double> given =
                i == j ? 1 : rates::driver_correlation(market, drivers_[i].name, drivers_[j].name);
            correlations_.push_back(given.value_or(0));
            if (!given && i < j && states_[i].kind == Kind::spot && states_[j].kind == Kind::spot)
                warnings.push_back(
                    fmt::format("{} and {} are taken to be independent: the market's "
                                "`correlations` lack them",
                                drivers_[i].name, drivers_[j].name));
        }
    }
    std::vector<double> lower(correlations_.size());
    require(ir::cholesky(correlations_, lower), "correlations",
            "those of its netting set's rates and exchange rates are not positive semi-definite");
}

void Dynamics::tabulate(rates::Day last) {
    for (std::size_t i = 0; i < drivers_.size(); ++i) {
        for (rates::Day day = 0; day <= last && states_[i].kind == Kind::rate; ++day)
            drivers_[i].loadings.push_back(drivers_[i].vols.loading(rates::years_to(day)));
    }
    const std::size_t size = states_.size();
    covariances_.resize((last + 1) * size * size);
    const Square carried = carry(1);
    Square fresh;
    int kind = -1;
    for (rates::Day day = 0; day < last && size > 0; ++day) {
        const int next_kind = kind_of_step(day, day + 1);
        if (std::exchange(kind, next_kind) != next_kind || next_kind < 0)
            fresh = step(day, day + 1);
        const double* before = &covariances_[day * size * size];
        double* after = &covariances_[(day + 1) * size * size];
        // A state carries on from itself and from its driver's x alone.
        const auto share_of_x = [&](std::size_t i) {
            return states_[i].kind == Kind::integral ? carried[i * size + states_[i].driver] : 0;
        };
        for (std::size_t i = 0; i < size; ++i) {
            const auto carried_with = [&](std::size_t j) {
                return carried[i * size + i] * before[i * size + j] +
                       share_of_x(i) * before[states_[i].driver * size + j];
            };
            for (std::size_t j = 0; j <= i; ++j)
                after[i * size + j] = after[j * size + i] =
                    fresh[i * size + j] + carried[j * size + j] * carried_with(j) +
                    share_of_x(j) * carried_with(states_[j].driver);
        }
    }
}

double Dynamics::loading_of(std::size_t driver, double days) const {
    const Driver& own = drivers_[driver];
    const auto whole = static_cast<std::size_t>(std::max(days, 0.0));
    return static_cast<double>(whole) == days && whole < own.loadings.size()
               ? own.loadings[whole]
               : own.vols.loading(days / 365);
}

double Dynamics::loading(std::size_t currency, double days) const {
    return places_[currency].rate < 0 ? 0 : loading_of(places_[currency].rate, days);
}

void Dynamics::add_integral(std::size_t currency, double until, double seen, double size,
                            Exponent& sum) const {
    sum.add(std::min(seen, until), places_[currency].integral, size);
    if (seen < until) sum.add(seen, places_[currency].rate, size * loading(currency, until - seen));
}

void Dynamics::add_payment(std::size_t currency, double until, double seen, double size,
                           Exponent& sum) const {
    sum.add(std::min(seen, until), places_[currency].spot, size);
    add_integral(currency, until, seen, -size, sum);
}

Exponent Dynamics::bond(std::size_t currency, double day, double loading) const {
    Exponent sum;
    add_payment(currency, day, day, 1, sum);
    sum.add(day, places_[currency].rate, -loading);
    return sum;
}

double Dynamics::covariance_on(double day, int one, int other) const {
    const std::size_t square = states_.size() * states_.size();
    const auto whole = static_cast<std::size_t>(day);
    const double* entry = &covariances_[whole * square + one * states_.size() + other];
    const double rest = day - static_cast<double>(whole);
    return rest == 0 ? *entry : *entry + rest * (entry[square] - *entry);
}

double Dynamics::covariance(const Exponent& one, const Exponent& other) const {
    const auto between = [&](const Exponent::Part& early, const Exponent::Part& late) {
        const double at_once = covariance_on(early.day, early.state, late.state);
        const State state = states_[late.state];
        if (early.day == late.day || state.kind == Kind::spot) return at_once;
        const double gained = loading_of(state.driver, late.day - early.day) *
                              covariance_on(early.day, early.state, static_cast<int>(state.driver));
        return at_once +
               gained *
                   (state.kind == Kind::rate ? -drivers_[state.driver].vols.mean_reversion : 1);
    };
    double sum = 0;
    for (const Exponent::Part& first : one.parts()) {
        for (const Exponent::Part& second : other.parts())
            sum += first.size * second.size *
                   (first.day <= second.day ? between(first, second) : between(second, first));
    }
    return sum;
}

Dynamics::Square Dynamics::carry(double days) const {
    const std::size_t size = states_.size();
    Square result(size * size);
    for (std::size_t i = 0; i < size; ++i) {
        const rates::ShortRate& vols = drivers_[states_[i].driver].vols;
        result[i * size + i] =
            states_[i].kind == Kind::rate ? std::exp(-vols.mean_reversion * days / 365) : 1;
        if (states_[i].kind == Kind::integral)
            result[i * size + states_[i].driver] = vols.loading(days / 365);
    }
    return result;
}

Dynamics::Square Dynamics::step(double from, double until) const {
    const std::size_t size = states_.size();
    Square result(size * size);
    std::vector<double> kernels(size);
    const double end = until / 365;
    rates::integrate(from / 365, end, steps_, [&](double time, double weight) {
        for (std::size_t i = 0; i < size; ++i) {
            const rates::ShortRate& vols = drivers_[states_[i].driver].vols;
            kernels[i] = vols.vol_at(time) * (states_[i].kind == Kind::integral
                                                  ? vols.loading(end - time)
                                                  : std::exp(-vols.mean_reversion * (end - time)));
        }
        for (std::size_t i = 0; i < size; ++i) {
            for (std::size_t j = 0; j < size; ++j)
                result[i * size + j] +=
                    weight * kernels[i] * kernels[j] *
                    correlations_[states_[i].driver * drivers_.size() + states_[j].driver];
        }
    });
    return result;
}

int Dynamics::kind_of_step(double from, double until) const {
    const auto next = std::ranges::upper_bound(steps_, from / 365);
    return next != steps_.end() && *next < until / 365 ? -1
                                                       : static_cast<int>(next - steps_.begin());
}

}  // namespace ulam::exposure
