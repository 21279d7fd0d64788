#include "cpu_ref/heston_integrals.hpp"

#include <ql/experimental/asian/analytic_discr_geom_av_price_heston.hpp>
#include <ql/pricingengines/vanilla/analytichestonengine.hpp>
#include <ql/pricingengines/vanilla/batesengine.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "cpu_ref/methods.hpp"
#include "cpu_ref/quantlib_instruments.hpp"

namespace ulam::cpu_ref {
namespace {

using Engine = ql::AnalyticHestonEngine;

/// Values options of one expiry by one quadrature. Its engine has a driftless spot of 1, on a clock
/// of its own that reads `own_expiry` at the expiry.
class Pricer {
public:
    Pricer(const QuantLibMarket& market, double expiry, double own_expiry,
           shared_ptr<Engine> engine)
        : exercise_(market.objects().exercise_at(own_expiry)),
          engine_(std::move(engine)),
          forward_(market.forward(expiry)),
          discount_(market.discount(expiry)) {}

    double operator()(OptionType option, double strike) const {
        ql::VanillaOption vanilla(vanilla_payoff(option, strike / forward_), exercise_);
        vanilla.setPricingEngine(engine_);
        return discount_ * forward_ * vanilla.NPV();
    }

private:
    shared_ptr<ql::Exercise> exercise_;
    shared_ptr<Engine> engine_;
    double forward_;
    double discount_;
};

/// These give a rough engine, and then a fine one.
using Engines = std::array<shared_ptr<Engine>, 2>;

Engines heston_engines(Quadrature quadrature, const shared_ptr<ql::HestonProcess>& process) {
    const auto engine = [&](const Engine::Integration& integration) {
        return ql::ext::make_shared<Engine>(ql::ext::make_shared<ql::HestonModel>(process),
                                            Engine::OptimalCV, integration, 1e-14);
    };
    if (quadrature == Quadrature::adaptive) {
        const auto lobatto = [](double tolerance) {
            return Engine::Integration::gaussLobatto(ql::Null<double>(), tolerance, 1'000'000);
        };
        return {engine(lobatto(1e-10)), engine(lobatto(1e-12))};
    }
    // Finding the nodes takes far longer than using them.
    static const Engine::Integration rough = Engine::Integration::gaussLaguerre(96);
    static const Engine::Integration fine = Engine::Integration::gaussLaguerre(160);
    return {engine(rough), engine(fine)};
}

Engines bates_engines(Quadrature quadrature, const ql::HestonProcess& diffusion,
                      const Jumps& jumps) {
    const auto model = ql::ext::make_shared<ql::BatesModel>(ql::ext::make_shared<ql::BatesProcess>(
        diffusion.riskFreeRate(), diffusion.dividendYield(), diffusion.s0(), diffusion.v0(),
        diffusion.kappa(), diffusion.theta(), diffusion.sigma(), diffusion.rho(), jumps.intensity,
        jumps.mean, std::max(jumps.vol, 1e-10)));
    if (quadrature == Quadrature::adaptive) {
        return {ql::ext::make_shared<ql::BatesEngine>(model, 1e-8, 1'000'000),
                ql::ext::make_shared<ql::BatesEngine>(model, 1e-10, 1'000'000)};
    }
    return {ql::ext::make_shared<ql::BatesEngine>(model, 96),
            ql::ext::make_shared<ql::BatesEngine>(model, 160)};
}

/// `BatesEngine`'s adaptive rule takes its integrand to fall as exp(−c·u), with c up to
/// (v0 + κθT)/5, and ends at u = 36/c. The integrand starts to fall at about 1/(σ√T), which for a
/// short option is beyond that end. A slower clock changes no price, but it lowers c. This is the
/// pace at which c is at most σ√T.
double pace_for_bates(const Heston& model, double expiry, double variance) {
    const double decay = (model.v0 + model.kappa * model.theta * expiry) / 5;
    // Below a ξ of 1e-5, the engine changes to an expansion that needs κ to be far larger.
    return std::min(std::max(std::sqrt(variance) / decay, 2e-5 / model.xi), 1.0);
}

std::array<Pricer, 2> pricers(Quadrature quadrature, double expiry, const QuantLibMarket& market) {
    // Its integrand then has a spike at zero that every quadrature misses, with half the forward.
    QL_REQUIRE(!market.has_jumps(expiry) || excess_variance(*market.heston(), expiry) < 100,
               "the variance explodes on the paths that carry the forward");
    Heston model = *market.heston();
    Jumps jumps = market.jumps();
    const bool has_jumps = market.has_jumps(expiry);
    const double pace = has_jumps ? pace_for_bates(model, expiry, market.variance(expiry)) : 1;
    for (double* rate : {&model.v0, &model.kappa, &model.theta, &model.xi, &jumps.intensity})
        *rate *= pace;
    const auto process = driftless_process(model, market);
    const Engines engines = has_jumps ? bates_engines(quadrature, *process, jumps)
                                      : heston_engines(quadrature, process);
    return {Pricer(market, expiry, expiry / pace, engines[0]),
            Pricer(market, expiry, expiry / pace, engines[1])};
}

std::string engine_name(double expiry, const QuantLibMarket& market) {
    return market.has_jumps(expiry) ? "BatesEngine" : "AnalyticHestonEngine";
}

/// Gauss–Laguerre's nodes end at a few hundred, and the integrand of a narrow law goes on.
bool too_narrow(Quadrature quadrature, double expiry, const QuantLibMarket& market) {
    return quadrature == Quadrature::fixed && market.variance(expiry) < 1e-3;
}

/// The geometric Asian engine takes the principal logarithm of a number whose phase grows with the
/// time between fixings, at high frequencies by up to (ξ + 2κ|ρ|) / (4√(1 − ρ²)) a year.
bool may_cross_branch_cut(const Heston& model, const std::vector<double>& fixings) {
    double longest = fixings.front();
    for (std::size_t i = 1; i < fixings.size(); ++i) {
        longest = std::max(longest, fixings[i] - fixings[i - 1]);
    }
    return longest * (model.xi + 2 * model.kappa * std::abs(model.rho)) >
           8 * std::sqrt(1 - model.rho * model.rho);
}

}  // namespace

Reference heston_option(OptionType option, double strike, double expiry, Quadrature quadrature,
                        const QuantLibMarket& market) {
    if (too_narrow(quadrature, expiry, market)) return no_reference("too little variance");
    const auto [rough, fine] = pricers(quadrature, expiry, market);
    const double value = std::max(fine(option, strike), 0.0);
    return {.value = value,
            .method = engine_name(expiry, market),
            .bias = 2 * std::abs(value - rough(option, strike)) + 1e-9 * (market.spot() + strike)};
}

Reference heston_digital(OptionType option, DigitalPayment pays, double strike, double expiry,
                         Quadrature quadrature, const QuantLibMarket& market) {
    if (too_narrow(quadrature, expiry, market)) return no_reference("too little variance");
    const auto digital = [&](const Pricer& pricer, double relative_shift) {
        const double shift = relative_shift * strike * std::sqrt(market.variance(expiry));
        const double above = pricer(option, strike + shift);
        const double below = pricer(option, strike - shift);
        const double cash = sign(option) * (below - above) / (2 * shift);
        if (pays == DigitalPayment::cash) return cash;
        return strike * cash + sign(option) * (above + below) / 2;
    };
    const auto [rough, fine] = pricers(quadrature, expiry, market);
    const double value = digital(fine, 1e-3);
    const double size = pays == DigitalPayment::cash ? 1 : market.spot();
    return {.value = value,
            .method = engine_name(expiry, market) + ", differenced in the strike",
            .bias = 2 * std::abs(value - digital(rough, 2e-3)) + 1e-8 * size};
}

Reference heston_geometric_asian(OptionType option, double strike,
                                 const std::vector<double>& fixings, double expiry,
                                 const QuantLibMarket& market) {
    const Heston& model = *market.heston();
    if (may_cross_branch_cut(model, fixings)) return no_reference("the fixings are too far apart");

    // The engine takes rates as flat. So it gets a driftless asset, whose average differs from
    // ours by the average of the forwards.
    const auto count = static_cast<double>(fixings.size());
    double log_forward = 0;
    double variance = 0;
    double later = count;
    for (const double time : fixings) {
        log_forward += std::log(market.forward(time)) / count;
        variance += market.variance(time) * (2 * later-- - 1) / (count * count);
    }
    const double forward = std::exp(log_forward);
    const shared_ptr<ql::HestonProcess> driftless = driftless_process(model, market);
    const std::vector<ql::Date> dates = market.objects().dates.labels(fixings);
    ql::DiscreteAveragingAsianOption asian(ql::Average::Geometric, 1, 0, dates,
                                           vanilla_payoff(option, strike / forward),
                                           market.objects().exercise_at(fixings.back()));
    const auto integrated_to = [&](double deviations) {
        asian.setPricingEngine(
            ql::ext::make_shared<ql::AnalyticDiscreteGeometricAveragePriceAsianHestonEngine>(
                driftless, deviations / std::sqrt(variance)));
        return market.discount(expiry) * forward * asian.NPV();
    };
    const double value = integrated_to(40);
    const double truncation = std::abs(value - integrated_to(80));
    // It divides differences by ξ², which costs digits when ξ is tiny.
    const double cancellation = std::numeric_limits<double>::epsilon() * (count + 10) *
                                (1 + model.kappa) * (model.theta + model.v0) /
                                (model.xi * model.xi);
    return {.value = value,
            .method = "AnalyticDiscreteGeometricAveragePriceAsianHestonEngine",
            .bias = 2 * truncation + (1e-7 + cancellation) * (forward + strike)};
}

}  // namespace ulam::cpu_ref
