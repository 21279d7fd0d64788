#include "api/quantlib/market.hpp"

#include <ql/processes/batesprocess.hpp>
#include <ql/processes/blackscholesprocess.hpp>
#include <ql/processes/stochasticprocessarray.hpp>
#include <ql/settings.hpp>

#include <algorithm>
#include <cmath>
#include <typeinfo>

namespace ulam::quantlib {
namespace {

namespace ql = QuantLib;

/// Between today and a path-dependent trade's last date.
constexpr ql::Date::serial_type most_readings = 366;

struct Curves {
    double spot;
    const ql::YieldTermStructure& rate;
    const ql::YieldTermStructure& yield;
};

Curves curves_of(const ql::StochasticProcess& process) {
    if (const auto* plain = dynamic_cast<const ql::GeneralizedBlackScholesProcess*>(&process))
        return {plain->x0(), **plain->riskFreeRate(), **plain->dividendYield()};
    QL_REQUIRE(
        typeid(process) == typeid(ql::HestonProcess) || typeid(process) == typeid(ql::BatesProcess),
        "Ulam takes a Black-Scholes, Heston or Bates process, or an array of the first");
    const auto& heston = dynamic_cast<const ql::HestonProcess&>(process);
    return {heston.s0()->value(), **heston.riskFreeRate(), **heston.dividendYield()};
}

Model model_of(const ql::HestonProcess& process) {
    const Heston heston = {process.v0(), process.kappa(), process.theta(), process.sigma(),
                           process.rho()};
    const auto* bates = dynamic_cast<const ql::BatesProcess*>(&process);
    return bates ? Model(Bates{heston, bates->lambda(), bates->nu(), bates->delta()}) : heston;
}

/// A curve has nothing to say of the days before its reference date, such as those to settlement.
double own_years(const ql::TermStructure& curve, const ql::Date& date) {
    return date > curve.referenceDate() ? curve.timeFromReference(date) : 0;
}

double integral_of_rate(const ql::YieldTermStructure& curve, const ql::Date& date) {
    return -std::log(curve.discount(own_years(curve, date)));
}

/// Null under Heston.
const ql::BlackVolTermStructure* vols_of(const ql::StochasticProcess& process) {
    const auto* plain = dynamic_cast<const ql::GeneralizedBlackScholesProcess*>(&process);
    return plain ? &**plain->blackVolatility() : nullptr;
}

bool has_smile(const ql::BlackVolTermStructure& vols, const ql::Date& date, double strike) {
    if (own_years(vols, date) == 0) return false;
    const double here = vols.blackVol(date, strike, true);
    return std::abs(vols.blackVol(date, 0.9 * strike, true) - here) +
               std::abs(vols.blackVol(date, 1.1 * strike, true) - here) >
           1e-9;
}

}  // namespace

double ReadCurve::slope(double integral, double years) const {
    return is_variance ? 2 * std::sqrt(integral * years) : years;
}

TermStructure ReadCurve::pillars() const {
    std::vector<Pillar> result;
    for (const Reading& reading : readings) {
        const double mean = reading.integral / reading.time;
        result.push_back({reading.time, is_variance ? std::sqrt(mean) : mean});
    }
    if (result.size() > 1) return result;
    return result.empty() ? 0 : result.front().value;
}

MarketReader::MarketReader(const ql::StochasticProcess& process) : process_(process) {
    const auto* array = dynamic_cast<const ql::StochasticProcessArray*>(&process);
    for (std::size_t i = 0; i < (array ? array->size() : 1); ++i) {
        parts_.push_back(array ? array->process(i).get() : &process);
        names_.push_back("asset " + std::to_string(i + 1));
    }
    today_ = std::make_shared<ql::Date>(ql::Settings::instance().evaluationDate());
    // QuantLib's engines accrue from a curve's own date, even where that has gone by.
    for (const ql::StochasticProcess* part : parts_) {
        const Curves curves = curves_of(*part);
        *today_ = std::min({*today_, curves.rate.referenceDate(), curves.yield.referenceDate()});
        if (const auto* vols = vols_of(*part)) *today_ = std::min(*today_, vols->referenceDate());
    }
}

MarketReader::~MarketReader() = default;

bool MarketReader::is_past(const ql::Date& date) const { return date < *today_; }

bool MarketReader::is_by_settlement(const ql::Date& date) const {
    return date <= ql::Settings::instance().evaluationDate() ||
           date <= curves_of(*parts_.front()).rate.referenceDate();
}

double MarketReader::time_of(const ql::Date& date) const {
    // Heston's parameters are by the process's own years. Black-Scholes has only integrals.
    if (dynamic_cast<const ql::HestonProcess*>(&process_))
        return own_years(curves_of(process_).rate, date);
    return ql::daysBetween(*today_, date) / 365;
}

double MarketReader::years(const ql::Date& date) { return time_of(dates_.emplace_back(date)); }

ReadCurve MarketReader::read(const ql::TermStructure& source, const Integral& integral,
                             bool is_variance, double kept) const {
    ReadCurve curve = {is_variance, {{0, 0, 0}}};
    std::vector<Reading>& readings = curve.readings;
    const auto shift = [&](const Reading& at) { return curve.slope(at.integral, at.own_years); };
    for (const ql::Date& date : dates_) {
        const Reading next = {time_of(date), integral(date), own_years(source, date)};
        if (next.time <= readings.back().time) continue;
        // A reading on a straight line would only cost a step, unless the Greeks' shift bends
        // there.
        if (readings.size() > 1 && readings.back().time != kept) {
            const Reading& before = readings[readings.size() - 2];
            const Reading& middle = readings.back();
            const double share = (middle.time - before.time) / (next.time - before.time);
            const bool is_straight = std::abs(std::lerp(before.integral, next.integral, share) -
                                              middle.integral) < 1e-13;
            if (is_straight &&
                std::abs(std::lerp(shift(before), shift(next), share) - shift(middle)) < 1e-9)
                readings.pop_back();
        }
        readings.push_back(next);
    }
    readings.erase(readings.begin());
    return curve;
}

std::optional<Reading> MarketReader::next_date() const {
    const ql::BlackVolTermStructure* vols = vols_of(*parts_.front());
    for (const ql::Date& date : dates_) {
        if (vols && date > *today_ && own_years(*vols, date) > 0)
            return Reading{time_of(date), 0, own_years(*vols, date)};
    }
    return std::nullopt;
}

Market MarketReader::market(std::optional<double> strike, bool is_path_dependent,
                            std::vector<std::string>& warnings) {
    std::sort(dates_.begin(), dates_.end());
    const std::optional<Reading> next = next_date();
    const double kept = next ? next->time : 0;
    const ql::Date last = std::max(dates_.back(), *today_ + 1);
    const ql::Date::serial_type stride = (last - *today_) / most_readings + 1;
    for (ql::Date date = last; date > *today_; date -= stride) {
        dates_.push_back(date);
        if (!is_path_dependent) break;
    }
    std::sort(dates_.begin(), dates_.end());

    // QuantLib too discounts a basket on its first curve, and lets each asset grow on its own.
    const ql::YieldTermStructure& discounting = curves_of(*parts_.front()).rate;
    const auto interest = [&](const ql::Date& date) { return integral_of_rate(discounting, date); };
    curves_ = {.rate = read(discounting, interest, false, kept), .next_date = next};
    Market market = {.rate = curves_.rate.pillars()};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        const Curves curves = curves_of(*parts_[i]);
        Underlying& underlying =
            market.underlyings.emplace_back(Underlying{names_[i], curves.spot});
        const auto forgone = [&](const ql::Date& date) {
            return interest(date) - integral_of_rate(curves.rate, date) +
                   integral_of_rate(curves.yield, date);
        };
        const ReadCurve yield = read(curves.yield, forgone, false, kept);
        underlying.dividend_yield = yield.pillars();
        if (i == 0) curves_.yield = yield;
        if (const auto* heston = dynamic_cast<const ql::HestonProcess*>(parts_[i])) {
            underlying.model = model_of(*heston);
            continue;
        }
        const ql::BlackVolTermStructure& vols = *vols_of(*parts_[i]);
        const double level = strike.value_or(curves.spot);
        const auto accrued = [&](const ql::Date& date) {
            const double years = own_years(vols, date);
            return years > 0 ? vols.blackVariance(years, level) : 0;
        };
        const ReadCurve variance = read(vols, accrued, true, kept);
        underlying.model = BlackScholes{variance.pillars()};
        if (i == 0) curves_.variance = variance;
        if ((is_path_dependent || !strike) && has_smile(vols, last, level))
            warnings.push_back(names_[i] + " has a smile, which is read at one strike alone");
    }
    if (const auto* array = dynamic_cast<const ql::StochasticProcessArray*>(&process_)) {
        const ql::Matrix given = array->correlation();
        for (std::size_t i = 0; i < parts_.size(); ++i) {
            market.correlation.emplace_back(given.row_begin(i), given.row_end(i));
            // It is rebuilt from a root, with rounding.
            for (double& entry : market.correlation.back()) entry = std::clamp(entry, -1.0, 1.0);
            market.correlation[i][i] = 1;
        }
    }
    return market;
}

}  // namespace ulam::quantlib
