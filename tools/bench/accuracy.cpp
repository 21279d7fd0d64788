#include <fmt/format.h>

#include "cpu_ref/reference.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "models/trade/market_index.hpp"
#include "tools/bench/experiments.hpp"

namespace ulam::bench {

namespace {

/// Returns the price too.
std::pair<Row, Price> time_ulam(const Batch& batch, const Settings& settings, Sides& sides) {
    PricedBook priced;
    const auto time_on = [&](Engine& engine) {
        return Timing{median_seconds([&] {
            priced = engine.price({batch.trades.data(), 1}, batch.market, settings);
        })};
    };
    Row row{batch.name, 1};
    if (sides.gpu) {
        time_on(*sides.gpu);
        row.gpu_warm = time_on(*sides.gpu);
    }
    row.one_core = time_on(sides.one_core);
    row.all_cores = time_on(sides.all_cores);
    const Price price = only_price(priced);
    row.paths = price.paths;
    row.path_steps = priced.valuation.path_steps;
    row.remark = fmt::format("Ulam {:.4f} ± {:.4f}", price.value, price.std_error);
    if (const double bias = price.step_bias + price.exercise_bias; bias > 0)
        row.remark += fmt::format(" with a bias of up to {:.4f}", bias);
    return {row, price};
}

}  // namespace

std::vector<Row> time_to_accuracy(const Batch& batch, double share, double budget, Sides& sides) {
    Settings settings = {.tolerance = {share, true}, .simulate = true};
    const auto [simulated, price] = time_ulam(batch, settings, sides);
    std::vector<Row> rows = {simulated};
    settings.simulate = false;
    if (auto [row, best] = time_ulam(batch, settings, sides); !best.exact_method.empty()) {
        row.name += ", on a grid";
        rows.push_back(std::move(row));
    }

    const Position position = MarketIndex(batch.market).resolve(batch.trades.front());
    const double goal = share * price.value;
    cpu_ref::Reference reference;
    const double seconds = median_seconds([&] {
        reference = cpu_ref::reference(position.terms, position.market, {goal, budget});
    });
    if (!reference.value) return rows;
    const double error = reference.std_error + reference.bias;
    for (Row& row : rows) {
        row.quantlib = Timing{seconds};
        row.remark += fmt::format("; QuantLib {:.4f} ± {:.4f}{}, by {}", *reference.value, error,
                                  error > goal ? ", short of the goal" : "", reference.method);
    }
    return rows;
}

}  // namespace ulam::bench
