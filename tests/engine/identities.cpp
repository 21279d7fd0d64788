// Identities that hold in any market, on seeded random ones. Each market has every model.

#include <boost/test/unit_test.hpp>
#include <random>

#include "tests/engine/black.hpp"
#include "tests/engine/option_types.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

constexpr unsigned markets = 6;

class RandomMarket {
public:
    explicit RandomMarket(unsigned seed) : random_(seed), rate_(between(-0.01, 0.08)) {
        market.rate = rate_;
        const auto heston = [&] {
            return Heston{between(0.01, 0.1), between(0.3, 4), between(0.01, 0.1), between(0, 1),
                          between(-0.9, 0.4)};
        };
        const auto vols = [&] {
            const double early = between(0.1, 0.4);
            return BlackScholes{
                std::vector<Pillar>{{0.4, early}, {1.5, early * between(0.7, 1.4)}}};
        };
        add(vols());
        add(heston());
        add(Merton{vols(), between(0.1, 4), between(-0.2, 0.05), between(0, 0.2)});
        add(Bates{heston(), between(0.1, 2), between(-0.2, 0.05), between(0, 0.2)});
        add(LocalVol{skewed_surface(between(0.15, 0.35), between(-0.7, 0))});
        const double correlation = between(-0.2, 0.9);
        market.correlation.assign(5, std::vector<double>(5, correlation));
        for (std::size_t i = 0; i < 5; ++i) market.correlation[i][i] = 1;
    }

    double between(double low, double high) {
        return low + (high - low) * static_cast<double>(random_()) / 0x1p32;
    }

    [[nodiscard]] double discount(double years) const { return std::exp(-rate_ * years); }

    /// Worked out apart from the engine. No dividend comes near emptying a spot.
    [[nodiscard]] double forward(const Underlying& underlying, double years) const {
        const double growth = rate_ - std::get<double>(underlying.dividend_yield);
        double level = underlying.spot;
        for (const Dividend& dividend : underlying.dividends) {
            const double time = std::get<double>(dividend.time);
            if (time > years) break;
            level = level * (1 - dividend.fraction.value_or(0)) -
                    dividend.amount.value_or(0) * std::exp(-growth * time);
        }
        return level * std::exp(growth * years);
    }

    [[nodiscard]] Price price(const Terms& terms, std::uint64_t paths = 1 << 15) const {
        return price_on_cpu(terms, market, {.paths = paths});
    }

    Market market;

private:
    void add(const Model& model) {
        Underlying& underlying = market.underlyings.emplace_back(
            Underlying{.name = std::to_string(market.underlyings.size()),
                       .spot = between(95, 105),
                       .dividend_yield = between(0, 0.04),
                       .model = model});
        if (random_() % 2 == 0) return;
        underlying.dividends = {{between(0.05, 0.5), between(0, 2)},
                                {between(0.5, 1), std::nullopt, between(0, 0.04)}};
    }

    std::mt19937 random_;
    double rate_;
};

template <class Check>
void for_each_underlying(const Check& check) {
    for (unsigned seed = 0; seed < markets; ++seed) {
        RandomMarket random(seed);
        for (const Underlying& underlying : random.market.underlyings) {
            BOOST_TEST_CONTEXT("market " << seed << ", model " << underlying.name) {
                check(random, underlying, random.between(80, 120), random.between(0.1, 1.5));
            }
        }
    }
}

}  // namespace

BOOST_AUTO_TEST_CASE(discounted_spots_are_martingales) {
    for_each_underlying([](RandomMarket& random, const Underlying& asset, double, double years) {
        const Price price = random.price(Forward{asset.name, 0, years}, 1 << 17);
        const double right = random.discount(years) * random.forward(asset, years);
        BOOST_TEST(std::abs(price.value - right) < 5 * price.std_error);
    });
}

BOOST_AUTO_TEST_CASE(they_stay_so_in_a_basket_of_all_the_models) {
    for (unsigned seed = 0; seed < markets; ++seed) {
        RandomMarket random(seed);
        Basket basket{{}, call, 0, 1.0, {}};
        double right = 0;
        for (const Underlying& asset : random.market.underlyings) {
            basket.underlyings.push_back(asset.name);
            basket.weights.push_back(random.between(0.1, 1));
            right += basket.weights.back() * random.discount(1) * random.forward(asset, 1);
        }
        const Price price = random.price(basket, 1 << 16);
        BOOST_TEST(std::abs(price.value - right) < 5 * price.std_error);
    }
}

BOOST_AUTO_TEST_CASE(put_call_parity) {
    for_each_underlying(
        [](RandomMarket& random, const Underlying& asset, double strike, double years) {
            const Price calls = random.price(European{asset.name, call, strike, years});
            const Price puts = random.price(European{asset.name, put, strike, years});
            const double right = random.discount(years) * (random.forward(asset, years) - strike);
            BOOST_TEST(std::abs(calls.value - puts.value - right) <
                       5 * (calls.std_error + puts.std_error));
        });
}

BOOST_AUTO_TEST_CASE(in_and_out_make_a_vanilla) {
    for_each_underlying(
        [](RandomMarket& random, const Underlying& asset, double strike, double years) {
            const bool up = random.between(0, 1) < 0.5;
            const bool continuous = random.between(0, 1) < 0.5;
            Barrier barrier{asset.name,
                            up ? put : call,
                            strike,
                            years,
                            up ? random.between(108, 130) : random.between(70, 92),
                            up ? BarrierType::up_in : BarrierType::down_in,
                            Continuous{}};
            if (!continuous) barrier.monitoring.emplace<Schedule>(EvenlySpaced{12});
            const Price in = random.price(barrier);
            barrier.barrier_type = up ? BarrierType::up_out : BarrierType::down_out;
            const Price out = random.price(barrier);
            const Price vanilla = random.price(European{asset.name, barrier.option, strike, years});
            BOOST_TEST(std::abs(in.value + out.value - vanilla.value) <
                       5 * std::hypot(in.std_error + out.std_error, vanilla.std_error) +
                           vanilla.step_bias);
        });
}

BOOST_AUTO_TEST_CASE(an_american_is_worth_its_european_and_its_intrinsic_value) {
    for_each_underlying([](RandomMarket& random, const Underlying& asset, double strike,
                           double years) {
        const OptionType option = random.between(0, 1) < 0.5 ? call : put;
        const Price american = random.price(American{asset.name, option, strike, years});
        const Price european = random.price(European{asset.name, option, strike, years});
        const double allowed =
            5 * std::hypot(american.std_error, european.std_error) + american.exercise_bias;
        BOOST_TEST(american.value > european.value - allowed);
        BOOST_TEST(american.value > (option == call ? 1 : -1) * (asset.spot - strike) - allowed);
    });
}

BOOST_AUTO_TEST_CASE(local_volatility_reprices_its_own_surface) {
    for (unsigned seed = 0; seed < 2 * markets; ++seed) {
        RandomMarket random(seed);
        Underlying& asset = random.market.underlyings.back();
        for (Dividend& dividend : asset.dividends) dividend = {dividend.time, std::nullopt, 0.02};
        const Surface& surface = std::get<LocalVol>(asset.model).surface;
        const std::size_t row = seed % surface.times.size();
        const double years = std::get<double>(surface.times[row]);
        for (const std::size_t column : {12, 14, 15}) {
            const double strike = surface.strikes[column];
            const double forward = random.forward(asset, years);
            const double variance = std::pow(surface.vols[row][column], 2) * years;
            // Out of the money, where the volatility is all of the price.
            const OptionType option = strike < forward ? put : call;
            const double right = random.discount(years) * (black_call(forward, strike, variance) -
                                                           std::max(forward - strike, 0.0));
            const Price price = random.price(European{asset.name, option, strike, years}, 1 << 16);
            BOOST_TEST(std::abs(price.value - right) < 5 * price.std_error + price.step_bias,
                       "market " << seed << ", strike " << strike << ": " << price.value << " for "
                                 << right);
        }
    }
}

}  // namespace ulam::test
