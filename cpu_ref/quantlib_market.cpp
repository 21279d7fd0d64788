#include "cpu_ref/quantlib_market.hpp"

#include <ql/math/matrixutilities/pseudosqrt.hpp>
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
#include <functional>
#include <mutex>
#include <stdexcept>

#include "cpu_ref/quantlib_objects.hpp"
#include "cpu_ref/reference.hpp"
#include "models/trade/diffusions.hpp"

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

class FormulaCurve : public ql::YieldTermStructure {
public:
    FormulaCurve(std::function<double(double)> discount, const DateLabels& dates)
        : YieldTermStructure(DateLabels::today(), ql::NullCalendar(), dates),
          discount_(std::move(discount)) {}

    [[nodiscard]] ql::Date maxDate() const override { return ql::Date::maxDate(); }

protected:
    [[nodiscard]] double discountImpl(double time) const override { return discount_(time); }

private:
    std::function<double(double)> discount_;
};

/// A market's leverage, or else its local volatility, by spot.
class LocalVolBySpot : public ql::LocalVolTermStructure {
public:
    explicit LocalVolBySpot(const QuantLibMarket& market)
        : LocalVolTermStructure(DateLabels::today(), ql::NullCalendar(), ql::Following,
                                market.objects().dates),
          market_(market) {}

    [[nodiscard]] ql::Date maxDate() const override { return ql::Date::maxDate(); }
    [[nodiscard]] double minStrike() const override { return 0; }
    [[nodiscard]] double maxStrike() const override { return QL_MAX_REAL; }

protected:
    double localVolImpl(double time, double spot) const override {
        if (time != time_) forward_ = market_.forward(time);
        time_ = time;
        const double k = std::log(spot / forward_);
        return market_.leverage() ? (*market_.leverage())(time, k)
                                  : (*market_.local_vol())(time, k);
    }

private:
    const QuantLibMarket& market_;
    /// A grid asks at one time for all its spots.
    mutable double time_ = -1;
    mutable double forward_ = 0;
};

/// The model, or its part without jumps, if that is a `Diffusion`.
template <class Diffusion>
const Diffusion* diffusion_of(const Model& model) {
    if (const auto* jumping = std::get_if<WithJumps<Diffusion>>(&model)) return jumping;
    return std::get_if<Diffusion>(&model);
}

/// The variance of stochastic local volatility, if it is random.
std::unique_ptr<Heston> leveraged_variance_of(const Model& model) {
    const auto* slv = std::get_if<StochasticLocalVol>(&model);
    if (!slv || slv->variance().xi == 0) return nullptr;
    const auto [v0, kappa, theta, xi, rho] = slv->variance();
    return std::make_unique<Heston>(Heston{v0, kappa, theta, xi, rho});
}

Jumps jumps_of(const Model& model) {
    return std::visit(
        [](const auto& any) -> Jumps {
            if constexpr (requires { any.jump_intensity; }) {
                const Jumps jumps{any.jump_intensity, any.jump_mean, any.jump_vol};
                if (jumps.risk() > 0) return jumps;
            }
            return {};
        },
        model);
}

/// Dividends of one date are taken in the order in which they are listed.
std::vector<ExDividend> dividends_of(const Underlying& underlying, const QuantLibMarket& market) {
    std::vector<ExDividend> listed;
    for (const Dividend& dividend : underlying.dividends) {
        const ExDividend drop{market.years(dividend.time), 1 - dividend.fraction.value_or(0),
                              dividend.amount.value_or(0)};
        if (drop.time > same_time && drop.happens()) listed.push_back(drop);
    }
    std::ranges::stable_sort(listed, {}, &ExDividend::time);
    std::vector<ExDividend> dividends;
    for (const ExDividend& drop : listed) {
        if (dividends.empty() || drop.time > dividends.back().time + same_time)
            dividends.push_back({drop.time});
        dividends.back().kept *= drop.kept;
        dividends.back().cash = dividends.back().cash * drop.kept + drop.cash;
    }
    return dividends;
}

std::vector<double> pillar_times(const TermStructure& quotes, const QuantLibMarket& market) {
    const auto* pillars = std::get_if<std::vector<Pillar>>(&quotes);
    // One pillar is a constant.
    if (!pillars || pillars->size() < 2) return {};
    std::vector<double> times;
    times.reserve(pillars->size());
    for (const Pillar& pillar : *pillars) times.push_back(market.years(pillar.time));
    return times;
}

/// ∫σ dt, for a volatility that is constant between `pillars`.
double vol_integral(const ql::BlackVolTermStructure& vol, const std::vector<double>& pillars,
                    double time) {
    double total = 0;
    double start = 0;
    for (std::size_t i = 0; start < time; ++i) {
        const double end = i < pillars.size() ? std::min(pillars[i], time) : time;
        const double variance = vol.blackVariance(end, 1) - vol.blackVariance(start, 1);
        total += std::sqrt(std::max(variance, 0.0) * (end - start));
        start = end;
    }
    return total;
}

ql::Handle<ql::Quote> quote(double value) {
    return ql::Handle<ql::Quote>(ql::ext::make_shared<ql::SimpleQuote>(value));
}

template <class Curve>
ql::Handle<Curve> extrapolated(const shared_ptr<Curve>& curve) {
    curve->enableExtrapolation();
    return ql::Handle<Curve>(curve);
}

ql::Handle<ql::YieldTermStructure> formula_curve(std::function<double(double)> discount,
                                                 const QuantLibMarket& market) {
    return extrapolated<ql::YieldTermStructure>(
        ql::ext::make_shared<FormulaCurve>(std::move(discount), market.objects().dates));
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
    if (const auto* heston = diffusion_of<Heston>(model)) {
        return ql::ext::make_shared<MeanHestonVariance>(*heston, labels);
    }
    // A surface's process is only a carrier of its curves.
    if (reprices_surface(model)) return vol_curve(BlackScholes{0.0}, market);
    if (const auto* rough = std::get_if<RoughBergomi>(&model))
        return vol_curve(BlackScholes{rough->vol}, market);
    const auto* black_scholes = diffusion_of<BlackScholes>(model);
    if (!black_scholes) throw std::domain_error("the model has no QuantLib counterpart");
    if (black_scholes->surface) throw std::domain_error("the surface was not read for this trade");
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
std::string quantlib_absence() { return {}; }

struct DateLabels::LabelList : ql::DayCounter::Impl {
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

DateLabels::DateLabels() : DayCounter(ql::ext::make_shared<LabelList>()) {}

ql::Date DateLabels::today() { return ql::Date::minDate(); }

ql::Date DateLabels::label(double time) const {
    if (time == 0) return today();
    std::vector<double>& times = static_cast<LabelList&>(*impl_).times;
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

QuantLibMarket::QuantLibMarket(const Market& market, Unquoted unquoted, double budget)
    : market_(market),
      budget_(budget),
      timeline_(market.timeline()),
      turn_(std::make_unique<Turn>()),
      objects_(std::make_unique<QuantLibObjects>()) {
    if (!market.rate) throw std::invalid_argument("the market has no rate");
    objects_->rate = extrapolated(yield_curve(*market.rate, *this));
    for (const Underlying& underlying : market.underlyings) add_asset(underlying, unquoted);
    objects_->correlation = ql::Matrix(assets(), assets());
    for (std::size_t i = 0; i < assets(); ++i) {
        for (std::size_t j = 0; j < assets(); ++j) objects_->correlation[i][j] = correlation(i, j);
    }
}

void QuantLibMarket::add_asset(const Underlying& underlying, Unquoted unquoted) {
    const std::size_t asset = assets();
    Features& features = assets_.emplace_back(Features{.dividends = dividends_of(underlying, *this),
                                                       .jumps = jumps_of(underlying.model)});
    const auto& rate = objects_->rate;
    const auto vol = extrapolated(vol_curve(underlying.model, *this));
    auto yield =
        underlying.future ? rate : extrapolated(yield_curve(underlying.dividend_yield, *this));

    if (const auto& quanto = underlying.quanto) {
        const auto* known = diffusion_of<BlackScholes>(underlying.model);
        const double drag = quanto->correlation * quanto->fx_vol;
        if (!known) features.quanto_drag = drag;
        const auto earned =
            underlying.future ? rate : extrapolated(yield_curve(quanto->foreign_rate, *this));
        const auto pillars = known ? pillar_times(known->vol, *this) : std::vector<double>();
        // The yield that gives the quanto's drift beside the trade's own rate.
        yield = formula_curve(
            [=](double time) {
                const double lost = known ? drag * vol_integral(**vol, pillars, time) : 0;
                return yield->discount(time) * rate->discount(time) / earned->discount(time) *
                       std::exp(-lost);
            },
            *this);
    }
    objects_->black_scholes.push_back(ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(
        quote(underlying.spot), yield, rate, vol));

    const auto* heston = diffusion_of<Heston>(underlying.model);
    if (heston && heston->xi > 0 && variance(1, asset) > 0) features.heston = heston;
    const auto* rough = std::get_if<RoughBergomi>(&underlying.model);
    if (rough && rough->eta > 0) features.rough_bergomi = rough;
    if (reprices_surface(underlying.model))
        add_surface(*surface_of(underlying.model), underlying.model, unquoted);
}

/// To the last asset.
void QuantLibMarket::add_surface(const Surface& surface, const Model& model, Unquoted unquoted) {
    const std::size_t asset = assets() - 1;
    Features& features = assets_.back();
    std::vector<double> times;
    times.reserve(surface.times.size());
    for (const Time& time : surface.times) times.push_back(years(time));
    std::vector<LocalVolatility::Cash> cash;
    for (const ExDividend& drop : dividends(asset)) {
        const double after = forward(drop.time, asset);
        if (drop.cash > 0) cash.push_back({drop.time, after / (after + drop.cash)});
    }
    features.local_vol = std::make_unique<LocalVolatility>(
        surface, times, [&](double time) { return forward(time, asset); }, cash, unquoted);

    features.leveraged_variance = leveraged_variance_of(model);
    if (!features.leveraged_variance) return;
    std::vector<double> inputs;
    for (std::size_t row = 0; row < times.size(); ++row) {
        const std::vector<double>& strikes = surface.strikes_at(row);
        inputs.insert(inputs.end(), {times[row], forward(times[row], asset)});
        inputs.insert(inputs.end(), strikes.begin(), strikes.end());
        inputs.insert(inputs.end(), surface.vols[row].begin(), surface.vols[row].end());
    }
    features.leverage = std::make_unique<Leverage>(
        *features.leveraged_variance, *features.local_vol, std::move(inputs), std::move(cash),
        years(market_.dates.expiry.value_or(times.back())), unquoted, budget_);
}

QuantLibMarket::~QuantLibMarket() = default;

double QuantLibMarket::years(const Time& time) const {
    return timeline_.signed_years(time, "time");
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
        if (years(time) >= 0) times.push_back(std::min(years(time), expiry));
    }
    return times;
}

double QuantLibMarket::present_value(const std::vector<Payment>& owed) const {
    double total = 0;
    for (const Payment& payment : owed)
        total += payment.amount * objects_->rate->discount(payment.due);
    return total;
}

double QuantLibMarket::discount(double time) const {
    return objects_->rate->discount(timeline_.paid(time));
}

double QuantLibMarket::deferral(double time) const {
    return discount(time) / objects_->rate->discount(time);
}

double QuantLibMarket::mean_discount(double time) const {
    return objects_->rate->discount(time + timeline_.mean_payment_lag());
}

double QuantLibMarket::mean_deferral(double time) const {
    return mean_discount(time) / objects_->rate->discount(time);
}

double QuantLibMarket::spot(std::size_t asset) const { return market_.underlyings.at(asset).spot; }

std::vector<double> QuantLibMarket::spots() const {
    std::vector<double> all(assets());
    for (std::size_t asset = 0; asset < all.size(); ++asset) all[asset] = spot(asset);
    return all;
}

double QuantLibMarket::correlation(std::size_t first, std::size_t second) const {
    return first == second ? 1 : market_.correlation.at(first).at(second);
}

double QuantLibMarket::growth(double time, std::size_t asset) const {
    const auto& yield = objects_->black_scholes.at(asset)->dividendYield();
    return yield->discount(time) / objects_->rate->discount(time);
}

double QuantLibMarket::forward(double time, std::size_t asset) const {
    return spot(asset) * growth(time, asset) * share_left(time, asset);
}

double QuantLibMarket::share_left(double time, std::size_t asset) const {
    double share = 1;
    for (const ExDividend& drop : dividends(asset)) {
        if (drop.time > time + one_instant) break;
        const double whole = spot(asset) * growth(drop.time, asset);
        share = drop(share * whole) / whole;
    }
    return share;
}

const std::vector<ExDividend>& QuantLibMarket::dividends(std::size_t asset) const {
    return assets_.at(asset).dividends;
}

ExDividend QuantLibMarket::dividend_at(double time, std::size_t asset) const {
    const auto next =
        std::ranges::lower_bound(dividends(asset), time - one_instant, {}, &ExDividend::time);
    return next != dividends(asset).end() && next->time <= time + one_instant ? *next
                                                                              : ExDividend{time};
}

double QuantLibMarket::quanto_drag(std::size_t asset) const {
    return assets_.at(asset).quanto_drag;
}

double QuantLibMarket::variance(double time, std::size_t asset) const {
    if (const auto* surface = local_vol(asset)) return surface->forward_variance(time);
    return objects_->black_scholes.at(asset)->blackVolatility()->blackVariance(time, spot(asset));
}

double QuantLibMarket::risk(double time, std::size_t asset) const {
    return variance(time, asset) + time * jumps(asset).risk();
}

const Jumps& QuantLibMarket::jumps(std::size_t asset) const { return assets_.at(asset).jumps; }

const Heston* QuantLibMarket::heston(std::size_t asset) const { return assets_.at(asset).heston; }

const LocalVolatility* QuantLibMarket::local_vol(std::size_t asset) const {
    return assets_.at(asset).local_vol.get();
}

const Leverage* QuantLibMarket::leverage(std::size_t asset) const {
    return assets_.at(asset).leverage.get();
}

const Heston* QuantLibMarket::square_root_variance(std::size_t asset) const {
    return heston(asset) ? heston(asset) : assets_.at(asset).leveraged_variance.get();
}

const RoughBergomi* QuantLibMarket::rough_bergomi(std::size_t asset) const {
    return assets_.at(asset).rough_bergomi;
}

std::optional<double> QuantLibMarket::roughest() const {
    std::optional<double> least;
    for (const Features& asset : assets_) {
        if (asset.rough_bergomi) least = std::min(least.value_or(1), asset.rough_bergomi->hurst);
    }
    return least;
}

bool QuantLibMarket::is_certain(double expiry) const {
    for (std::size_t asset = 0; asset < assets(); ++asset) {
        if (risk(expiry, asset) > 0) return false;
    }
    return true;
}

bool QuantLibMarket::has_dividends(double expiry) const {
    return std::ranges::any_of(assets_, [&](const Features& asset) {
        return !asset.dividends.empty() && asset.dividends.front().time <= expiry + one_instant;
    });
}

bool QuantLibMarket::has_jumps(double expiry) const {
    return std::ranges::any_of(
        assets_, [&](const Features& asset) { return asset.jumps.intensity * expiry > 0; });
}

bool QuantLibMarket::has_known_variance(double expiry) const {
    return expiry == 0 || std::ranges::none_of(assets_, [](const Features& asset) {
               return asset.heston || asset.local_vol || asset.rough_bergomi;
           });
}

bool QuantLibMarket::has_known_forward(double expiry) const {
    const auto can_empty = [&](const ExDividend& drop) {
        return drop.time <= expiry + one_instant && (drop.cash > 0 || drop.kept == 0);
    };
    return is_certain(expiry) || std::ranges::none_of(assets_, [&](const Features& asset) {
               return asset.quanto_drag != 0 || std::ranges::any_of(asset.dividends, can_empty);
           });
}

bool QuantLibMarket::is_lognormal(double expiry) const {
    return has_known_variance(expiry) && !has_jumps(expiry) && has_known_forward(expiry) &&
           !has_random_rates(market_);
}

bool QuantLibMarket::is_flat(double expiry) const {
    return is_lognormal(expiry) && !has_dividends(expiry) &&
           time_grid({}, expiry + timeline_.mean_payment_lag()).size() <= 2;
}

std::vector<double> QuantLibMarket::time_grid(std::vector<double> times, double expiry) const {
    const auto add = [&](const std::vector<double>& more) {
        for (const double time : more) {
            if (time < expiry) times.push_back(time);
        }
    };
    if (market_.rate) add(pillar_times(*market_.rate, *this));
    for (std::size_t asset = 0; asset < assets(); ++asset) {
        const Underlying& underlying = market_.underlyings[asset];
        add(pillar_times(underlying.dividend_yield, *this));
        if (underlying.quanto) add(pillar_times(underlying.quanto->foreign_rate, *this));
        for (const ExDividend& drop : dividends(asset)) add({drop.time});
        if (const auto* surface = local_vol(asset)) add(surface->times());
        if (const TermStructure* vol = vol_field_of(underlying.model))
            add(pillar_times(*vol, *this));
        // Here the volatility changes all the time, and fastest at first.
        const auto* model = diffusion_of<Heston>(underlying.model);
        if (model && model->xi == 0 && model->v0 != model->theta) {
            constexpr double pieces = 128;
            for (int i = 1; i < pieces; ++i) times.push_back(expiry * std::pow(i / pieces, 2));
        }
    }
    times.insert(times.end(), {0, expiry});
    std::ranges::sort(times);
    times.erase(std::unique(times.begin(), times.end(),
                            [](double kept, double next) { return next - kept < one_instant; }),
                times.end());
    return times;
}

ql::Matrix root_of(const ql::Matrix& correlation) {
    return ql::pseudoSqrt(correlation, ql::SalvagingAlgorithm::Spectral);
}

shared_ptr<ql::GeneralizedBlackScholesProcess> diffusion_process(const QuantLibMarket& market) {
    const auto& plain = market.objects().black_scholes[0];
    if (market.local_vol()) {
        return ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(
            plain->stateVariable(), plain->dividendYield(), plain->riskFreeRate(),
            plain->blackVolatility(),
            extrapolated<ql::LocalVolTermStructure>(ql::ext::make_shared<LocalVolBySpot>(market)));
    }
    const double compensation = market.jumps().compensation();
    const auto yield = [compensation, given = plain->dividendYield()](double time) {
        return given->discount(time) * std::exp(-compensation * time);
    };
    return ql::ext::make_shared<ql::GeneralizedBlackScholesProcess>(
        plain->stateVariable(), formula_curve(yield, market), plain->riskFreeRate(),
        plain->blackVolatility());
}

shared_ptr<ql::HestonProcess> driftless_process(const Heston& model, const QuantLibMarket& market) {
    const auto zero = formula_curve([](double /*time*/) { return 1.0; }, market);
    return heston_process(
        model, {quote(1), zero, zero, market.objects().black_scholes[0]->blackVolatility()});
}

shared_ptr<ql::HestonProcess> heston_process(const Heston& model,
                                             const ql::GeneralizedBlackScholesProcess& curves) {
    // QuantLib needs these to be positive.
    return ql::ext::make_shared<ql::HestonProcess>(
        curves.riskFreeRate(), curves.dividendYield(), curves.stateVariable(),
        std::max(model.v0, 1e-14), std::max(model.kappa, 1e-8), std::max(model.theta, 1e-14),
        std::max(model.xi, 1e-8), model.rho, ql::HestonProcess::QuadraticExponentialMartingale);
}

}  // namespace ulam::cpu_ref
