#include "api/quantlib/market.hpp"

#include <ql/processes/batesprocess.hpp>
#include <ql/processes/blackscholesprocess.hpp>
#include <ql/processes/stochasticprocessarray.hpp>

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

bool has_smile(const ql::BlackVolTermStructure& vols, const ql::Date& date, double strike) {
    const double here = vols.blackVol(date, strike, true);
    return std::abs(vols.blackVol(date, 0.9 * strike, true) - here) +
               std::abs(vols.blackVol(date, 1.1 * strike, true) - here) >
           1e-9;
}

}  // namespace

MarketReader::MarketReader(const ql::StochasticProcess& process) : process_(process) {
    const auto* array = dynamic_cast<const ql::StochasticProcessArray*>(&process);
    for (std::size_t i = 0; i < (array ? array->size() : 1); ++i) {
        parts_.push_back(array ? array->process(i).get() : &process);
        names_.push_back("asset " + std::to_string(i + 1));
    }
    today_ = std::make_shared<ql::Date>(curves_of(*parts_.front()).rate.referenceDate());
}

MarketReader::~MarketReader() = default;

bool MarketReader::is_past(const ql::Date& date) const { return date < *today_; }

double MarketReader::time_of(const ql::Date& date) const {
    // Heston's parameters are by the process's own years. Black-Scholes has only integrals.
    if (dynamic_cast<const ql::HestonProcess*>(&process_)) return process_.time(date);
    return ql::daysBetween(*today_, date) / 365;
}

double MarketReader::years(const ql::Date& date) { return time_of(dates_.emplace_back(date)); }

TermStructure MarketReader::curve_of(const Integral& integral, bool as_root) const {
    std::vector<Pillar> points = {{0.0, 0}};
    for (const ql::Date& date : dates_) {
        const Pillar next = {time_of(date), integral(date)};
        const auto time = [](const Pillar& point) { return std::get<double>(point.time); };
        if (time(next) <= time(points.back())) continue;
        // A point on a straight line would only cost a step.
        if (points.size() > 1) {
            const Pillar& before = points[points.size() - 2];
            const double share = (time(points.back()) - time(before)) / (time(next) - time(before));
            if (std::abs(std::lerp(before.value, next.value, share) - points.back().value) < 1e-13)
                points.pop_back();
        }
        points.push_back(next);
    }
    points.erase(points.begin());
    for (auto& [time, value] : points) {
        value /= std::get<double>(time);
        if (as_root) value = std::sqrt(value);
    }
    if (points.size() == 1) return points.front().value;
    return points;
}

Market MarketReader::market(std::optional<double> strike, bool is_path_dependent,
                            std::vector<std::string>& warnings) {
    const ql::Date last = std::max(*std::max_element(dates_.begin(), dates_.end()), *today_ + 1);
    const ql::Date::serial_type stride = (last - *today_) / most_readings + 1;
    for (ql::Date date = last; date > *today_; date -= stride) {
        dates_.push_back(date);
        if (!is_path_dependent) break;
    }
    std::sort(dates_.begin(), dates_.end());

    const auto rates = [&](const ql::YieldTermStructure& curve) {
        return curve_of([&](const ql::Date& date) { return -std::log(curve.discount(date)); });
    };
    // QuantLib too discounts a basket on its first curve, and lets each asset grow on its own.
    const ql::YieldTermStructure& discounting = curves_of(*parts_.front()).rate;
    Market market = {.rate = rates(discounting)};
    for (std::size_t i = 0; i < parts_.size(); ++i) {
        const Curves curves = curves_of(*parts_[i]);
        Underlying& underlying =
            market.underlyings.emplace_back(Underlying{names_[i], curves.spot});
        underlying.dividend_yield = curve_of([&](const ql::Date& date) {
            return std::log(curves.rate.discount(date) / discounting.discount(date) /
                            curves.yield.discount(date));
        });
        if (const auto* heston = dynamic_cast<const ql::HestonProcess*>(parts_[i])) {
            underlying.model = model_of(*heston);
            continue;
        }
        const ql::BlackVolTermStructure& vols =
            **dynamic_cast<const ql::GeneralizedBlackScholesProcess&>(*parts_[i]).blackVolatility();
        const double level = strike.value_or(curves.spot);
        underlying.model = BlackScholes{
            curve_of([&](const ql::Date& date) { return vols.blackVariance(date, level); }, true)};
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
