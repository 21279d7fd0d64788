#include "cpu_ref/quantlib_market.hpp"

#include <ql/quotes/simplequote.hpp>
#include <ql/settings.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/volatility/equityfx/blackvariancecurve.hpp>
#include <ql/termstructures/yield/discountcurve.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/time/calendars/nullcalendar.hpp>
#include <ql/version.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <stdexcept>

#include "cpu_ref/quantlib_objects.hpp"
#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref {
namespace {

std::mutex quantlib_mutex;

/// Heston's mean total variance. QuantLib steps exactly only on a `BlackVarianceCurve`.
class MeanHestonVariance : public ql::BlackVarianceCurve {
public:
    MeanHestonVariance(const Heston& model, const DateLabels& dates)
        : BlackVarianceCurve(DateLabels::today(), {dates.label(1)}, {0.0}, dates), model_(model) {}

protected:
    double blackVarianceImpl(double time, double /*strike*/) const override {
        const double decayed =
            model_.kappa > 0 ? -std::expm1(-model_.kappa * time) / model_.kappa : time;
        return model_.v0 * decayed + model_.theta * std::max(time - decayed, 0.0);
    }

private:
    Heston model_;
};

template <class Curve>
ql::Handle<Curve> extrapolated(const shared_ptr<Curve>& curve) {
    curve->enableExtrapolation();
    return ql::Handle<Curve>(curve);
}

shared_ptr<ql::YieldTermStructure> yield_curve(const TermStructure& rates,
                                               const QuantLibMarket& market) {
    const DateLabels& labels = market.objects().dates;
    if (const auto* flat = std::get_if<double>(&rates)) {
        return ql::ext::make_shared<ql::FlatForward>(DateLabels::today(), *flat, labels);
    }
    std::vector<ql::Date> dates{DateLabels::today()};
    std::vector<double> discounts{1};
    for (const Pillar& pillar : std::get<std::vector<Pillar>>(rates)) {
        const double time = market.years(pillar.time);
        dates.push_back(labels.label(time));
        discounts.push_back(std::exp(-pillar.value * time));
    }
    return ql::ext::make_shared<ql::DiscountCurve>(dates, discounts, labels);
}

shared_ptr<ql::BlackVolTermStructure> vol_curve(const Model& model, const QuantLibMarket& market) {
    const DateLabels& labels = market.objects().dates;
    if (const auto* heston = std::get_if<Heston>(&model)) {
        return ql::ext::make_shared<MeanHestonVariance>(*heston, labels);
    }
    const auto* black_scholes = std::get_if<BlackScholes>(&model);
    if (!black_scholes) throw std::domain_error("the model has no QuantLib counterpart");
    if (const auto* flat = std::get_if<double>(&black_scholes->vol)) {
        return ql::ext::make_shared<ql::BlackConstantVol>(DateLabels::today(), ql::NullCalendar(),
                                                          *flat, labels);
    }
    std::vector<ql::Date> dates;
    std::vector<double> vols;
    double variance = 0;
    for (const Pillar& pillar : std::get<std::vector<Pillar>>(black_scholes->vol)) {
        const double time = market.years(pillar.time);
        dates.push_back(labels.label(time));
        // QuantLib refuses a total variance that falls even by a rounding error.
        vols.push_back(std::max(pillar.value, std::sqrt(variance / time) * (1 + 1e-14)));
        variance = vols.back() * vols.back() * time;
    }
    return ql::ext::make_shared<ql::BlackVarianceCurve>(DateLabels::today(), dates, vols, labels);
}

}  // namespace

std::string quantlib_version() { return QL_VERSION; }

struct DateLabels::Table : ql::DayCounter::Impl {
    std::vector<double> times{0};

    [[nodiscard]] std::string name() const override { return "date labels"; }

    [[nodiscard]] double yearFraction(const ql::Date& from, const ql::Date& to,
                                      const ql::Date& /*period_start*/,
                                      const ql::Date& /*period_end*/) const override {
        // Range checks ask for the time of the last date there is.
        if (to == ql::Date::maxDate()) return QL_MAX_REAL;
        return times.at(to - today()) - times.at(from - today());
    }
};

DateLabels::DateLabels() : DayCounter(ql::ext::make_shared<Table>()) {}

ql::Date DateLabels::today() { return ql::Date::minDate(); }

ql::Date DateLabels::label(double time) const {
    if (time == 0) return today();
    std::vector<double>& times = static_cast<Table&>(*impl_).times;
    if (time != times.back()) times.push_back(time);
    return today() + static_cast<ql::Date::serial_type>(times.size() - 1);
}

std::vector<ql::Date> DateLabels::labels(const std::vector<double>& times) const {
    std::vector<ql::Date> dates;
    dates.reserve(times.size());
    for (const double time : times) dates.push_back(label(time));
    return dates;
}

/// `ql::SavedSettings` would pin an evaluation date that was following the clock.
struct QuantLibMarket::Turn {
    std::lock_guard<std::mutex> lock{quantlib_mutex};
    ql::Date callers_date = ql::Settings::instance().evaluationDate().value();

    Turn() { ql::Settings::instance().evaluationDate() = DateLabels::today(); }
    ~Turn() { ql::Settings::instance().evaluationDate() = callers_date; }
};

QuantLibMarket::QuantLibMarket(const Market& market)
    : market_(market),
      turn_(std::make_unique<Turn>()),
      objects_(std::make_unique<QuantLibObjects>()) {
    if (!market.rate) throw std::invalid_argument("the market has no rate");
    objects_->rate = extrapolated(yield_curve(*market.rate, *this));
    for (const Underlying& underlying : market.underlyings) {
        objects_->black_scholes.push_back(ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(
            ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(underlying.spot)),
            underlying.future ? objects_->rate
                              : extrapolated(yield_curve(underlying.dividend_yield, *this)),
            objects_->rate, extrapolated(vol_curve(underlying.model, *this))));
    }
    objects_->correlation = ql::Matrix(assets(), assets());
    for (std::size_t i = 0; i < assets(); ++i) {
        for (std::size_t j = 0; j < assets(); ++j) objects_->correlation[i][j] = correlation(i, j);
    }
}

QuantLibMarket::~QuantLibMarket() = default;

double QuantLibMarket::years(const Time& time) const {
    if (const auto* fraction = std::get_if<double>(&time)) return *fraction;
    if (!market_.date) throw std::invalid_argument("the market has no valuation date");
    return static_cast<double>((std::get<Date>(time) - *market_.date).count()) / 365;
}

std::vector<double> QuantLibMarket::years(const Schedule& schedule, double expiry) const {
    std::vector<double> times;
    if (const auto* even = std::get_if<EvenlySpaced>(&schedule)) {
        for (std::size_t i = 1; i <= even->count; ++i) {
            times.push_back(static_cast<double>(i) / static_cast<double>(even->count) * expiry);
        }
        return times;
    }
    for (const Time& time : std::get<std::vector<Time>>(schedule)) {
        times.push_back(std::min(years(time), expiry));
    }
    return times;
}

double QuantLibMarket::spot(std::size_t asset) const { return market_.underlyings.at(asset).spot; }

double QuantLibMarket::correlation(std::size_t first, std::size_t second) const {
    return first == second ? 1 : market_.correlation.at(first).at(second);
}

double QuantLibMarket::discount(double time) const { return objects_->rate->discount(time); }

double QuantLibMarket::forward(double time, std::size_t asset) const {
    const auto& yield = objects_->black_scholes.at(asset)->dividendYield();
    return spot(asset) * (yield->discount(time) / discount(time));
}

double QuantLibMarket::variance(double time, std::size_t asset) const {
    return objects_->black_scholes.at(asset)->blackVolatility()->blackVariance(time, spot(asset));
}

bool QuantLibMarket::is_lognormal(double expiry) const {
    for (std::size_t asset = 0; asset < assets(); ++asset) {
        const auto* model = std::get_if<Heston>(&market_.underlyings[asset].model);
        if (model && model->xi > 0 && variance(expiry, asset) > 0) return false;
    }
    return true;
}

const Heston& QuantLibMarket::heston() const {
    if (assets() > 1) {
        throw std::domain_error("QuantLib has no process for several assets under Heston");
    }
    return std::get<Heston>(market_.underlyings.at(0).model);
}

std::vector<double> QuantLibMarket::time_grid(std::vector<double> times, double expiry) const {
    const auto add_pillars = [&](const TermStructure& quotes) {
        const auto* pillars = std::get_if<std::vector<Pillar>>(&quotes);
        if (!pillars || pillars->size() < 2) return;
        for (const Pillar& pillar : *pillars) {
            if (years(pillar.time) < expiry) times.push_back(years(pillar.time));
        }
    };
    if (market_.rate) add_pillars(*market_.rate);
    for (const Underlying& underlying : market_.underlyings) {
        add_pillars(underlying.dividend_yield);
        if (const auto* model = std::get_if<BlackScholes>(&underlying.model)) {
            add_pillars(model->vol);
        }
        // Here the volatility changes all the time, and fastest at first.
        const auto* model = std::get_if<Heston>(&underlying.model);
        if (model && model->xi == 0 && model->v0 != model->theta) {
            constexpr double pieces = 128;
            for (int i = 1; i < pieces; ++i) times.push_back(expiry * std::pow(i / pieces, 2));
        }
    }
    times.insert(times.end(), {0, expiry});
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end(),
                            [](double kept, double next) { return next - kept < 1e-12; }),
                times.end());
    return times;
}

shared_ptr<ql::HestonProcess> heston_process(const QuantLibMarket& market) {
    const Heston& model = market.heston();
    const ql::GeneralizedBlackScholesProcess& curves = *market.objects().black_scholes[0];
    // QuantLib needs these to be positive.
    return ql::ext::make_shared<ql::HestonProcess>(
        curves.riskFreeRate(), curves.dividendYield(), curves.stateVariable(),
        std::max(model.v0, 1e-14), std::max(model.kappa, 1e-8), std::max(model.theta, 1e-14),
        std::max(model.xi, 1e-8), model.rho, ql::HestonProcess::QuadraticExponentialMartingale);
}

}  // namespace ulam::cpu_ref
