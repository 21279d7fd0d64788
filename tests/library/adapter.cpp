// Each instrument keeps its terms and its process, and swaps QuantLib's engine for Ulam's.

#include <ql/exercise.hpp>
#include <ql/pricingengines/asian/analytic_discr_geom_av_price.hpp>
#include <ql/pricingengines/barrier/analyticbarrierengine.hpp>
#include <ql/pricingengines/basket/stulzengine.hpp>
#include <ql/pricingengines/vanilla/analyticeuropeanengine.hpp>
#include <ql/pricingengines/vanilla/batesengine.hpp>
#include <ql/pricingengines/vanilla/fdblackscholesvanillaengine.hpp>
#include <ql/processes/stochasticprocessarray.hpp>
#include <ql/quotes/simplequote.hpp>
#include <ql/termstructures/volatility/equityfx/blackconstantvol.hpp>
#include <ql/termstructures/volatility/equityfx/blackvariancecurve.hpp>
#include <ql/termstructures/yield/flatforward.hpp>
#include <ql/termstructures/yield/piecewisezerospreadedtermstructure.hpp>
#include <ql/time/calendars/target.hpp>
#include <ql/time/daycounters/actual360.hpp>
#include <ql/time/daycounters/actual365fixed.hpp>
#include <ql/time/daycounters/business252.hpp>

#include <boost/test/unit_test.hpp>

#include "api/quantlib/engines.hpp"

namespace {

using namespace QuantLib;
namespace adapter = ulam::quantlib;

template <class Made, class... Arguments>
ext::shared_ptr<Made> shared(const Arguments&... arguments) {
    return ext::make_shared<Made>(arguments...);
}

struct Desk {
    Desk() { Settings::instance().evaluationDate() = today; }

    [[nodiscard]] Handle<YieldTermStructure> flat(double level) const {
        return Handle<YieldTermStructure>(shared<FlatForward>(today, level, Actual365Fixed()));
    }

    [[nodiscard]] ext::shared_ptr<BlackScholesMertonProcess> lognormal(double yield,
                                                                       double vol) const {
        return shared<BlackScholesMertonProcess>(
            Handle<Quote>(spot), flat(yield), flat(0.05),
            Handle<BlackVolTermStructure>(
                shared<BlackConstantVol>(today, Calendar(), vol, Actual365Fixed())));
    }

    /// Rising rates on Actual/360, and falling volatilities on Actual/365.
    [[nodiscard]] ext::shared_ptr<BlackScholesMertonProcess> on_curves() const {
        const std::vector<Date> dates = {today + 90, today + 500};
        const std::vector spreads = {Handle<Quote>(shared<SimpleQuote>(0)),
                                     Handle<Quote>(shared<SimpleQuote>(0.05))};
        const Handle<YieldTermStructure> base(shared<FlatForward>(today, 0.03, Actual360()));
        return shared<BlackScholesMertonProcess>(
            Handle<Quote>(spot), flat(0.01),
            Handle<YieldTermStructure>(
                shared<PiecewiseZeroSpreadedTermStructure>(base, spreads, dates)),
            Handle<BlackVolTermStructure>(shared<BlackVarianceCurve>(
                today, dates, std::vector{0.35, 0.25}, Actual365Fixed())));
    }

    /// Flat curves. Those of rates start at `settlement`, and that of volatility at `vols_from`.
    [[nodiscard]] ext::shared_ptr<BlackScholesMertonProcess> counted_by(const DayCounter& rates,
                                                                        const DayCounter& yields,
                                                                        const DayCounter& vols,
                                                                        Date settlement,
                                                                        Date vols_from) const {
        return shared<BlackScholesMertonProcess>(
            Handle<Quote>(spot),
            Handle<YieldTermStructure>(shared<FlatForward>(settlement, 0.02, yields)),
            Handle<YieldTermStructure>(shared<FlatForward>(settlement, 0.05, rates)),
            Handle<BlackVolTermStructure>(
                shared<BlackConstantVol>(vols_from, TARGET(), 0.2, vols)));
    }

    static void check_greeks(const OneAssetOption& ours, const OneAssetOption& theirs) {
        for (const auto greek :
             {&OneAssetOption::delta, &OneAssetOption::gamma, &OneAssetOption::vega,
              &OneAssetOption::rho, &OneAssetOption::dividendRho, &OneAssetOption::theta,
              &OneAssetOption::thetaPerDay})
            BOOST_TEST((ours.*greek)() == (theirs.*greek)(), boost::test_tools::tolerance(0.01));
    }

    /// `allowance` is for what a standard error does not see, as a share of the price.
    static void agrees(Instrument& option, const ext::shared_ptr<PricingEngine>& theirs,
                       std::unique_ptr<PricingEngine> ours, double allowance = 1e-6) {
        option.setPricingEngine(theirs);
        const double reference = option.NPV();
        option.setPricingEngine(std::move(ours));
        BOOST_TEST(std::abs(option.NPV() - reference) <=
                       5 * option.errorEstimate() + allowance * reference,
                   option.NPV() << " for " << reference);
        BOOST_TEST(option.errorEstimate() < 0.002 * reference);
    }

    const Date today = Date(4, January, 2027);
    const Date expiry = today + 300;
    const ext::shared_ptr<SimpleQuote> spot = shared<SimpleQuote>(100);
    const ext::shared_ptr<PlainVanillaPayoff> put = shared<PlainVanillaPayoff>(Option::Put, 105);
    const ext::shared_ptr<Exercise> european = shared<EuropeanExercise>(expiry);
};

}  // namespace

BOOST_FIXTURE_TEST_CASE(a_european_follows_curves_of_unlike_day_counts, Desk) {
    const auto process = on_curves();
    const std::vector<ext::shared_ptr<StrikedTypePayoff>> payoffs = {
        put, shared<CashOrNothingPayoff>(Option::Call, 95, 10),
        shared<AssetOrNothingPayoff>(Option::Put, 110)};
    for (const auto& payoff : payoffs) {
        VanillaOption option(payoff, european);
        agrees(option, shared<AnalyticEuropeanEngine>(process),
               adapter::vanilla_engine(process, {{.tolerance = {1e-4}}}));
    }
}

BOOST_FIXTURE_TEST_CASE(greeks_are_quantlibs_and_a_quote_that_moves_reprices, Desk) {
    const auto process = lognormal(0.02, 0.3);
    VanillaOption ours(put, european);
    VanillaOption theirs(put, european);
    ours.setPricingEngine(adapter::vanilla_engine(process, {{.greeks = ulam::Greeks::usual}}));
    theirs.setPricingEngine(shared<AnalyticEuropeanEngine>(process));
    for (const double level : {100.0, 90.0}) {
        spot->setValue(level);
        check_greeks(ours, theirs);
    }
}

BOOST_FIXTURE_TEST_CASE(today_is_the_evaluation_date_on_curves_that_start_at_settlement, Desk) {
    const Actual365Fixed actual;
    const auto process = counted_by(actual, actual, actual, today + 2, today);
    const auto at_the_money = shared<PlainVanillaPayoff>(Option::Call, 100);
    for (const int days : {2, 30}) {
        VanillaOption option(at_the_money, shared<EuropeanExercise>(today + days));
        agrees(option, shared<AnalyticEuropeanEngine>(process),
               adapter::vanilla_engine(process, {{.tolerance = {1e-4}}}));
    }
    // Before its curves start, a call only gathers variance: 100·(2Φ(0.1/√365) − 1).
    VanillaOption tomorrow(at_the_money, shared<EuropeanExercise>(today + 1));
    tomorrow.setPricingEngine(adapter::vanilla_engine(process));
    BOOST_TEST(std::abs(tomorrow.NPV() - 0.417630) < 5 * tomorrow.errorEstimate());

    const auto all_later = counted_by(actual, actual, actual, today + 2, today + 2);
    VanillaOption american(put, shared<AmericanExercise>(today + 2, today + 30));
    agrees(american, shared<FdBlackScholesVanillaEngine>(all_later, 300, 400),
           adapter::vanilla_engine(all_later), 0.002);
}

BOOST_FIXTURE_TEST_CASE(curves_that_started_earlier_accrue_from_then, Desk) {
    const Actual365Fixed actual;
    const auto process = counted_by(actual, actual, actual, today - 90, today - 90);
    VanillaOption american(put, shared<AmericanExercise>(today, today + 30));
    agrees(american, shared<FdBlackScholesVanillaEngine>(process, 300, 400),
           adapter::vanilla_engine(process), 0.002);
    BOOST_TEST(american.result<std::vector<std::string>>("warnings").empty());
}

BOOST_FIXTURE_TEST_CASE(greeks_are_in_the_day_counts_of_the_process, Desk) {
    const DayCounter business = Business252(TARGET());
    for (const auto& process :
         {counted_by(business, business, business, today, today),
          counted_by(Actual360(), Actual365Fixed(), business, today + 2, today)}) {
        // A Friday, a Monday, and a later Monday.
        for (const int days : {4, 7, 301}) {
            const auto call = shared<PlainVanillaPayoff>(Option::Call, 100);
            VanillaOption ours(call, shared<EuropeanExercise>(today + days));
            VanillaOption theirs(call, shared<EuropeanExercise>(today + days));
            ours.setPricingEngine(
                adapter::vanilla_engine(process, {{.greeks = ulam::Greeks::usual}}));
            theirs.setPricingEngine(shared<AnalyticEuropeanEngine>(process));
            check_greeks(ours, theirs);
        }
    }
}

BOOST_FIXTURE_TEST_CASE(so_are_those_of_a_path_whose_weekends_have_no_variance, Desk) {
    // A call with a barrier out of reach, so that the European's formulas hold.
    const DayCounter business = Business252(TARGET());
    const auto process = counted_by(Actual360(), business, business, today, today);
    const auto call = shared<PlainVanillaPayoff>(Option::Call, 100);
    BarrierOption ours(Barrier::DownOut, 50, 0, call, shared<EuropeanExercise>(today + 14));
    VanillaOption theirs(call, shared<EuropeanExercise>(today + 14));
    ours.setPricingEngine(adapter::barrier_engine(process, {{.greeks = ulam::Greeks::usual}}));
    theirs.setPricingEngine(shared<AnalyticEuropeanEngine>(process));
    check_greeks(ours, theirs);
}

BOOST_FIXTURE_TEST_CASE(early_exercise_agrees_with_a_grid, Desk) {
    const auto process = on_curves();
    const std::vector<ext::shared_ptr<Exercise>> exercises = {
        shared<AmericanExercise>(today, expiry),
        shared<BermudanExercise>(std::vector{today + 100, today + 200, expiry})};
    for (const auto& exercise : exercises) {
        const auto on_one_count = shared<BlackScholesMertonProcess>(
            Handle<Quote>(spot), flat(0.01), flat(0.08), process->blackVolatility());
        VanillaOption option(put, exercise);
        agrees(option, shared<FdBlackScholesVanillaEngine>(on_one_count, 300, 400),
               adapter::vanilla_engine(on_one_count), 0.002);
    }
}

BOOST_FIXTURE_TEST_CASE(heston_and_bates_agree_with_their_integrals, Desk) {
    VanillaOption option(put, european);
    const auto heston = shared<HestonProcess>(flat(0.05), flat(0.01), Handle<Quote>(spot), 0.04,
                                              1.5, 0.06, 0.5, -0.7);
    agrees(option, shared<AnalyticHestonEngine>(shared<HestonModel>(heston)),
           adapter::vanilla_engine(heston), 0.001);
    const auto bates = shared<BatesProcess>(flat(0.05), flat(0.01), Handle<Quote>(spot), 0.04, 1.5,
                                            0.06, 0.5, -0.7, 0.8, -0.15, 0.1);
    agrees(option, shared<BatesEngine>(shared<BatesModel>(bates)), adapter::vanilla_engine(bates),
           0.001);
}

BOOST_FIXTURE_TEST_CASE(an_asian_keeps_its_past_fixings, Desk) {
    const auto process = lognormal(0.02, 0.3);
    DiscreteAveragingAsianOption option(Average::Geometric, 90.0 * 96, 2,
                                        {today + 100, today + 200, expiry}, put, european);
    agrees(option, shared<AnalyticDiscreteGeometricAveragePriceAsianEngine>(process),
           adapter::asian_engine(process));
}

BOOST_FIXTURE_TEST_CASE(every_barrier_agrees_with_its_formula, Desk) {
    const auto process = lognormal(0.02, 0.3);
    for (const auto& [type, level] : {std::pair{Barrier::UpIn, 115.0},
                                      {Barrier::UpOut, 115.0},
                                      {Barrier::DownIn, 80.0},
                                      {Barrier::DownOut, 80.0}}) {
        BarrierOption option(type, level, 2, put, european);
        agrees(option, shared<AnalyticBarrierEngine>(process), adapter::barrier_engine(process),
               0.001);
    }
}

BOOST_FIXTURE_TEST_CASE(baskets_keep_their_correlation_and_weights, Desk) {
    const auto first = lognormal(0.02, 0.3);
    const auto second = lognormal(0, 0.2);
    const auto both = shared<StochasticProcessArray>(
        std::vector<ext::shared_ptr<StochasticProcess1D>>{first, second},
        Matrix({{1, 0.4}, {0.4, 1}}));
    const std::vector<ext::shared_ptr<BasketPayoff>> payoffs = {shared<MinBasketPayoff>(put),
                                                                shared<MaxBasketPayoff>(put)};
    for (const auto& payoff : payoffs) {
        BasketOption option(payoff, european);
        agrees(option, shared<StulzEngine>(first, second, 0.4), adapter::basket_engine(both));
    }
    BasketOption second_alone(shared<AverageBasketPayoff>(put, Array({0.0, 1.0})), european);
    second_alone.setPricingEngine(adapter::basket_engine(both));
    VanillaOption vanilla(put, european);
    vanilla.setPricingEngine(shared<AnalyticEuropeanEngine>(second));
    BOOST_TEST(std::abs(second_alone.NPV() - vanilla.NPV()) <=
               5 * second_alone.errorEstimate() + 1e-5);
}

BOOST_FIXTURE_TEST_CASE(what_ulam_cannot_price_is_refused, Desk) {
    const auto process = lognormal(0.02, 0.3);
    VanillaOption gap(shared<GapPayoff>(Option::Call, 100, 110), european);
    VanillaOption late(put, shared<AmericanExercise>(today + 100, expiry));
    VanillaOption deferred(put, shared<AmericanExercise>(today, expiry, true));
    for (VanillaOption* option : {&gap, &late, &deferred}) {
        option->setPricingEngine(adapter::vanilla_engine(process));
        BOOST_CHECK_THROW(option->NPV(), QuantLib::Error);
    }
}
