#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "api/exposure.hpp"
#include "api/risk.hpp"
#include "api/scenarios.hpp"
#include "cpu_ref/reference.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "tools/bench/desk.hpp"
#include "tools/bench/experiments.hpp"

namespace ulam::bench {
namespace {

constexpr std::size_t var_days = 250;

void require_prices(const Valuation& valuation) {
    for (const Outcome& outcome : valuation.trades) {
        if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
    }
}

/// One job of the day, at the default settings.
struct DeskJob {
    const char* name;
    /// Returns the paths that the least of its scenarios took, or 1 if it has none.
    std::uint64_t (*run)(Engine&, const Desk&);
    /// The values that it takes of a trade on so many underlyings, without an adjoint: to the
    /// price's accuracy, and in scenarios. It is null for a job that QuantLib cannot do.
    double (*prices)(double underlyings);
    std::size_t scenarios;
};

std::uint64_t price_desk(Engine& engine, const Desk& desk, Greeks greeks) {
    require_prices(engine.price(desk.book.trades, desk.book.market, {.greeks = greeks}).valuation);
    return 1;
}

/// The trades that are not listed, in netting sets of 40.
std::uint64_t measure_desk(Engine& engine, const Desk& desk) {
    constexpr std::size_t set_trades = 40;
    const std::vector<Trade>& trades = desk.book.trades;
    exposure::Request request;
    for (std::size_t i = 0, count = 0; i < trades.size(); ++i) {
        const Terms& terms = trades[i].terms;
        if (std::holds_alternative<American>(terms) || std::holds_alternative<European>(terms))
            continue;
        if (count++ % set_trades == 0)
            request.sets.push_back(
                {.name = trades[i].id, .credit = {{{ir::Curve::Kind::rate, {{5, 0.02}}}, 0.4}}});
        request.sets.back().trades.push_back(i);
    }
    const exposure::Exposure result =
        measure_exposure(trades, desk.book.market, request, {}, engine).exposure;
    for (const exposure::NettingSet& set : request.sets) {
        for (const std::size_t trade : set.trades) {
            if (const auto* error = std::get_if<FieldError>(&result.trades[trade]))
                throw FieldError(*error);
        }
    }
    return 1;
}

std::array<DeskJob, 5> desk_jobs() {
    const auto once = [](double /*underlyings*/) { return 1.0; };
    return {
        {{"price",
          [](Engine& engine, const Desk& desk) { return price_desk(engine, desk, Greeks::none); },
          once, 0},
         {"Greeks",
          [](Engine& engine, const Desk& desk) { return price_desk(engine, desk, Greeks::usual); },
          [](double underlyings) { return 3 + 3 * underlyings; }, 0},
         {"VaR",
          [](Engine& engine, const Desk& desk) {
              const risk::Assessment result =
                  assess_risk(engine, desk.book.trades, desk.book.market, desk.histories,
                              {.window = var_days})
                      .assessment;
              require_prices(result.base);
              return std::max<std::uint64_t>(result.fewest_paths, 1);
          },
          once, var_days},
         {"stress",
          [](Engine& engine, const Desk& desk) {
              const Revaluation result =
                  stress(engine, desk.book.trades, desk.book.market, {}, {}).test.book;
              require_prices(result.base);
              return std::max<std::uint64_t>(result.paths, 1);
          },
          once, StressPlan().rungs()},
         {"exposure", measure_desk, nullptr, 0}}};
}

/// QuantLib's seconds for one value of a trade.
struct QuantLibCost {
    double underlyings;
    double price;
    double scenario;
};

/// Of each of the desk's trades that QuantLib can value.
std::vector<QuantLibCost> quantlib_costs(const Desk& desk, Engine& engine, double budget) {
    // Ulam gives a scenario a 32nd of the price's paths.
    const double looser = std::sqrt(32);
    const Valuation ours = engine.price(desk.book.trades, desk.book.market, {}).valuation;
    const MarketIndex index(desk.book.market);
    std::vector<QuantLibCost> costs;
    for (std::size_t i = 0; i < desk.book.trades.size(); ++i) {
        const Position position = index.resolve(desk.book.trades[i]);
        const double goal = Tolerance::usual *
                            std::max(std::abs(std::get<Price>(ours.trades[i]).value),
                                     Tolerance::spot_share * position.market.underlyings[0].spot);
        bool has_value = true;
        const auto seconds_to = [&](double error) {
            const Stopwatch stopwatch;
            has_value = cpu_ref::reference(position.terms, position.market, {error, budget})
                            .value.has_value();
            return stopwatch.seconds();
        };
        const QuantLibCost cost = {static_cast<double>(position.market.underlyings.size()),
                                   seconds_to(goal), seconds_to(looser * goal)};
        if (has_value) costs.push_back(cost);
    }
    return costs;
}

struct DeskRun {
    double seconds;
    std::uint64_t paths;
};

DeskRun time_job(const DeskJob& job, Engine& engine, const Desk& desk) {
    const Stopwatch stopwatch;
    const std::uint64_t paths = job.run(engine, desk);
    return {stopwatch.seconds(), paths};
}

}  // namespace

std::vector<Row> time_desk_day(const Request& request, Sides& sides) {
    std::vector<Desk> desks;
    for (const std::size_t trades : {100, 1000, 10'000}) {
        if (desks.empty() || trades <= request.max_trades)
            desks.emplace_back(std::min(trades, request.max_trades));
    }
    const std::size_t smallest = desks.front().book.trades.size();
    const auto rounds =
        static_cast<std::size_t>(request.cell_seconds * sides.all_cores.threads() / 6);
    const Desk sample(std::min(std::max(rounds * Desk::round, Desk::round / 2), smallest));
    const Desk one_round(std::min(Desk::round, sample.book.trades.size()));
    const std::vector<QuantLibCost> costs =
        quantlib_costs(one_round, sides.all_cores, request.cell_seconds / 2);

    std::vector<Row> rows;
    for (const DeskJob& job : desk_jobs()) {
        const DeskRun on_cpu = time_job(job, sides.all_cores, sample);
        // Kernels are compiled here, and not while the clock runs.
        if (sides.gpu) job.run(*sides.gpu, desks.back());
        double quantlib = 0;
        for (std::size_t i = 0; i < costs.size() && job.prices; ++i)
            quantlib += job.prices(costs[i].underlyings) * costs[i].price +
                        static_cast<double>(job.scenarios) * costs[i].scenario;
        for (const Desk& desk : desks) {
            Row& row = rows.emplace_back(Row{job.name, desk.book.trades.size()});
            const auto times = [&](const Desk& part) {
                return static_cast<double>(row.trades) /
                       static_cast<double>(part.book.trades.size());
            };
            if (quantlib > 0) row.quantlib = Timing{quantlib * times(one_round), true};
            row.all_cores = Timing{on_cpu.seconds * times(sample), times(sample) != 1};
            if (!sides.gpu) continue;
            const DeskRun on_gpu = time_job(job, *sides.gpu, desk);
            row.gpu_warm = Timing{on_gpu.seconds};
            // A larger book's scenarios take fewer paths, which would speed the CPU up too.
            row.all_cores->seconds *= std::min(
                static_cast<double>(on_gpu.paths) / static_cast<double>(on_cpu.paths), 1.0);
        }
    }
    return rows;
}

}  // namespace ulam::bench
