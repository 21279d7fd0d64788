#include <fmt/format.h>

#include "tools/bench/experiments.hpp"

namespace ulam::bench {

std::vector<Row> time_greeks(const Request& request, Sides& sides) {
    std::vector<Row> rows;
    for (const Batch& batch : greeks_batches()) {
        Case job(batch, request.settings, request.max_paths);
        for (const char* way : {"price", "adjoint", "bump"}) {
            Row& row = rows.emplace_back(
                Row{batch.name + ", " + way, 1, *job.settings.paths, job.path_steps()});
            row.all_cores = time_by_paths(sides.all_cores, job, request.cell_seconds / 6);
            if (sides.gpu) row.gpu_warm = time_by_paths(*sides.gpu, job, request.cell_seconds / 3);
            if (job.settings.greeks == Greeks::first)
                job.settings.greeks_method = GreeksMethod::bump;
            job.settings.greeks = Greeks::first;
        }
    }
    return rows;
}

std::vector<Row> time_stac_shape(const Request& request, Sides& sides) {
    std::vector<Row> rows;
    for (const auto& [assets, paths, steps] : {std::array{5, 25'000, 252}, {10, 100'000, 1260}}) {
        // The CPU would take a minute to train the large one's rule.
        const bool is_small = rows.empty();
        if (!is_small && !sides.gpu) break;
        Settings settings = request.settings;
        settings.greeks = Greeks::cross;
        const Case job(stac_shaped_batch(assets, steps), settings,
                       std::min<std::uint64_t>(paths, request.max_paths));
        Row& row = rows.emplace_back(Row{job.batch.name, 1, *job.settings.paths, job.path_steps()});
        PricedBook priced;
        const auto price_on = [&](Engine& engine) {
            priced = engine.price(job.batch.trades, job.batch.market, job.settings);
            return Timing{priced.run.seconds};
        };
        if (is_small) row.all_cores = price_on(sides.all_cores);
        if (sides.gpu) {
            price_on(*sides.gpu);
            row.gpu_warm = Timing{median_of([&] { return price_on(*sides.gpu).seconds; })};
        }
        const Price price = only_price(priced);
        const TradeGreeks& greeks = price.greeks.value();
        row.remark = fmt::format("{} precision; {:.4f} ± {:.4f} and {} sensitivities by {}",
                                 word_of(settings.precision), price.value, price.std_error,
                                 greeks.list.size(), word_of(greeks.method));
    }
    return rows;
}

}  // namespace ulam::bench
