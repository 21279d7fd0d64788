#include "tools/bench/revaluation.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "engine/scenarios/revalue.hpp"
#include "tools/bench/workloads.hpp"

namespace ulam::bench {
namespace {

Batch mixed_exotics(std::size_t count) {
    constexpr std::array workloads = {Workload::asian, Workload::heston_barrier,
                                      Workload::worst_of};
    Batch book = {"mixed", {}, {.rate = 0.05}};
    for (std::size_t i = 0; i < count; ++i) {
        const std::size_t kind = i % 6;
        Batch one = make_batch(workloads[kind < 3 ? kind : 0], 1);
        std::vector<std::string> names;
        for (Underlying& underlying : one.market.underlyings) {
            names.push_back(underlying.name = "S" + std::to_string(book.market.underlyings.size()));
            book.market.underlyings.push_back(underlying);
        }
        Trade& trade = book.trades.emplace_back(std::move(one.trades.front()));
        if (auto* asian = std::get_if<Asian>(&trade.terms)) asian->underlying = names[0];
        if (auto* barrier = std::get_if<Barrier>(&trade.terms)) barrier->underlying = names[0];
        if (auto* note = std::get_if<Autocallable>(&trade.terms)) note->underlyings = names;
        if (kind == 3)
            trade.terms = Lookback{names[0], OptionType::call, 100.0, 1.0, EvenlySpaced{52}};
        if (kind == 4) trade.terms = Cliquet{names[0], 1.0, EvenlySpaced{12}, -0.02, 0.02, 0.0};
        if (kind == 5) trade.terms = VarianceSwap{names[0], 0.04, 1.0, EvenlySpaced{252}};
    }
    return book;
}

ScenarioSet daily_moves(const Market& market, std::size_t count) {
    ScenarioSet set = {{{Factor::Kind::rate}}, {}};
    for (const Underlying& underlying : market.underlyings) {
        set.factors.push_back({Factor::Kind::spot, underlying.name});
        set.factors.push_back({Factor::Kind::vol, underlying.name});
    }
    std::mt19937_64 random(count);
    std::normal_distribution<double> move(0, 0.01);
    for (std::size_t i = 0; i < count * set.factors.size(); ++i)
        set.shocks.push_back(move(random) * (i % set.factors.size() == 0 ? 0.05 : 1));
    return set;
}

}  // namespace

RevaluationTimes time_revaluation(Engine& engine, Settings settings, std::size_t trades,
                                  std::size_t scenarios, std::uint64_t paths) {
    const Batch book = mixed_exotics(trades);
    const ScenarioSet moves = daily_moves(book.market, scenarios);
    settings.reduce_variance = false;
    settings.greeks = Greeks::none;
    settings.paths = paths;
    // The kernels are compiled here, and not while the clock runs.
    engine.price(std::span(book.trades).first(std::min<std::size_t>(trades, 6)), book.market,
                 settings);

    RevaluationTimes times;
    const auto revalue_book = [&](const Workshop& workshop) {
        const Revaluation result = revalue(book.trades, book.market, moves, settings, workshop);
        for (const Outcome& outcome : result.base.trades) {
            if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
        }
        times.revaluation_path_steps = result.path_steps + result.base.path_steps;
    };
    Settings at_once = settings;
    at_once.paths = std::min(paths * scenarios, Settings::most_paths);
    std::array<double, 3> revaluing = {};
    std::array<double, 3> pricing = {};
    for (std::size_t round = 0; round < pricing.size(); ++round) {
        revaluing[round] = engine.run([](Planner&) { return HUGE_VAL; }, revalue_book).seconds;
        const PricedBook priced = engine.price(book.trades, book.market, at_once);
        pricing[round] = priced.run.seconds;
        times.pricing_path_steps = priced.valuation.path_steps;
    }
    std::sort(revaluing.begin(), revaluing.end());
    std::sort(pricing.begin(), pricing.end());
    times.revaluation_seconds = revaluing[1];
    times.pricing_seconds = pricing[1];
    return times;
}

}  // namespace ulam::bench
