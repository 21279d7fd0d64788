// What `Engine` decides for itself, and what it tells of its work.

#include <boost/test/unit_test.hpp>
#include <set>

#include "api/paths.hpp"
#include "engine/cpu/cpu_device.hpp"
#include "engine/runtime/profile.hpp"
#include "tests/support/books.hpp"

namespace ulam::test {
namespace {

/// Books are cut up for it as for a GPU.
class PosingAsGpu final : public Device {
public:
    [[nodiscard]] std::string kind() const override { return "gpu"; }
    [[nodiscard]] std::string description() const override { return cpu_->description(); }
    std::vector<Accumulator> run(std::span<const Job> jobs, std::uint64_t seed,
                                 const OnProgress& on_progress) override {
        return cpu_->run(jobs, seed, on_progress);
    }
    bool expect(const Simulation& simulation) override {
        return expected.insert(simulation.kernel.get()).second;
    }
    std::vector<Rule> train(std::span<const Training> trainings, std::uint64_t seed) override {
        return cpu_->train(trainings, seed);
    }
    std::vector<AdjointSums> differentiate(std::span<const Job> jobs, std::uint64_t seed) override {
        for (const Job& job : jobs) BOOST_TEST(expected.contains(job.simulation->kernel.get()));
        return cpu_->differentiate(jobs, seed);
    }

    std::set<const Kernel*> expected;

private:
    std::unique_ptr<Device> cpu_ = make_cpu_device(2);
};

/// On spots of their own, so that they share no paths.
std::vector<Trade> copies_of(const Terms& terms, std::size_t count) {
    std::vector<Trade> trades(count, trade_of(terms));
    for (std::size_t i = 0; i < count; ++i)
        trades[i].quotes.vol = {0.2 + 1e-5 * static_cast<double>(i)};
    return trades;
}

}  // namespace

BOOST_AUTO_TEST_CASE(planning_ahead_changes_no_result) {
    const Market market = single(0.03, 0, BlackScholes{0.2});
    std::vector<Trade> trades = copies_of(European{"A", OptionType::call, 100, 1.0}, 3500);
    std::get<European>(trades[1024].terms).underlying = "absent";
    const Settings settings = {.paths = 64};
    const Valuation ahead =
        Engine(std::make_unique<PosingAsGpu>(), 2).price(trades, market, settings).valuation;
    const Valuation plain =
        Engine({DeviceChoice::Kind::cpu}, 1).price(trades, market, settings).valuation;
    BOOST_TEST((ahead.total == plain.total && ahead.total_error == plain.total_error));
    BOOST_TEST(std::holds_alternative<FieldError>(ahead.trades[1024]));
    BOOST_TEST(price_of(ahead.trades.back()).value == price_of(plain.trades.back()).value);
}

BOOST_AUTO_TEST_CASE(a_device_hears_of_adjoint_kernels_before_it_needs_them) {
    const Book book = adjoint_book();
    const Valuation valuation =
        Engine(std::make_unique<PosingAsGpu>(), 2)
            .price(book.trades, book.market, {.paths = 256, .greeks = Greeks::usual})
            .valuation;
    BOOST_TEST(valuation.greeks_complete);
}

BOOST_AUTO_TEST_CASE(a_trial_finds_about_the_paths_that_trades_need) {
    const Market market = single(0.03, 0, BlackScholes{0.2});
    const Schedule weekly = EvenlySpaced{52};
    for (const Terms& terms :
         {Terms(Asian{"A", OptionType::call, 100, 1.0, Average::arithmetic, weekly}),
          Terms(Barrier{"A", OptionType::call, 100, 1.0, 130, BarrierType::up_out, weekly})}) {
        const std::vector<Trade> trades = copies_of(terms, 200);
        Planner planner;
        const auto cpu = make_cpu_device(1);
        const Settings known = {.paths = price_on_cpu(terms, market).paths};
        const double right = guess_core_seconds(trades, market, known, planner);
        const double gauged =
            gauge_core_seconds(trades, market, {.simulate = true}, 2 * right, {planner, *cpu});
        BOOST_TEST((gauged > right / 2 && gauged < right * 2), gauged << " for " << right);
    }
}

BOOST_AUTO_TEST_CASE(shared_paths_count_once_in_a_guess) {
    const Market market = single(0.03, 0, BlackScholes{0.2});
    const Asian asian = {"A", OptionType::call, 100, 1.0, Average::arithmetic, EvenlySpaced{252}};
    Planner planner;
    const Settings settings = {.paths = 1 << 16};
    BOOST_TEST(guess_core_seconds(std::vector(1000, trade_of(asian)), market, settings, planner) <
               guess_core_seconds(copies_of(asian, 1000), market, settings, planner) / 100);
}

BOOST_AUTO_TEST_CASE(a_profile_gives_each_moment_to_the_innermost_phase) {
    const Profile profile;
    const auto of = [&](Phase phase) { return profile.seconds()[static_cast<std::size_t>(phase)]; };
    const InPhase reading(Phase::read);
    {
        const InPhase writing(Phase::write);
        const double read = of(Phase::read);
        price_on_cpu(European{"A", OptionType::call, 100, 1.0}, single(0, 0, BlackScholes{0.2}));
        BOOST_TEST(of(Phase::read) == read);
    }
    const double written = of(Phase::write);
    BOOST_TEST((of(Phase::kernel) > 0 && of(Phase::compile) > 0 && written > 0));
    BOOST_TEST((of(Phase::write) == written && of(Phase::wait) == 0 && profile.gpu_seconds == 0));
}

BOOST_AUTO_TEST_CASE(sampled_paths_follow_their_model) {
    constexpr std::size_t paths = 20'000;
    Market market = single(0.05, 0.01, BlackScholes{0.3});
    market.underlyings.push_back({.name = "B", .spot = 7, .model = BlackScholes{0.1}});
    market.correlation = {{1, 0}, {0, 1}};
    Engine engine({DeviceChoice::Kind::cpu});
    const std::vector<double> spots = sample_paths(market, 2, 4, paths, {}, engine);
    BOOST_TEST_REQUIRE(spots.size() == 2 * paths * 5);
    for (const auto& [asset, spot, drift, vol] :
         {std::tuple{0, 100.0, 0.04, 0.3}, {1, 7.0, 0.05, 0.1}}) {
        for (const int step : {0, 1, 4}) {
            double mean = 0;
            double variance = 0;
            const double years = step / 2.0;
            for (std::size_t path = 0; path < paths; ++path) {
                const double excess = std::log(spots[(asset * paths + path) * 5 + step] / spot) -
                                      (drift - vol * vol / 2) * years;
                mean += excess / paths;
                variance += excess * excess / paths;
            }
            // Four standard errors.
            BOOST_TEST(std::abs(mean) <= 4 * vol * std::sqrt(years / paths));
            BOOST_TEST(std::abs(variance - vol * vol * years) <= 0.04 * vol * vol * years);
        }
    }
}

}  // namespace ulam::test
