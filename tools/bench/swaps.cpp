#include <fmt/format.h>

#include <algorithm>

#include "api/exposure.hpp"
#include "engine/runtime/stopwatch.hpp"
#include "tools/bench/experiments.hpp"
#include "tools/bench/swap_book.hpp"

namespace ulam::bench {
namespace {

struct SwapJob {
    const char* name;
    bool has_bermudans;
    bool greeks;
};

/// One whole call. `remark` gets the total CVA.
double time_swap_book(Engine& engine, const SwapBook& swaps, const Settings& settings,
                      std::string& remark) {
    const Stopwatch stopwatch;
    const exposure::Exposure result =
        measure_exposure(swaps.book.trades, swaps.book.market, swaps.request, settings, engine)
            .exposure;
    const double seconds = stopwatch.seconds();
    for (const exposure::TradeOutcome& outcome : result.trades) {
        if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
    }
    double cva = 0;
    for (const exposure::SetExposure& set : result.sets) cva += set.cva.value().value;
    remark = fmt::format("CVA {:.0f}", cva);
    if (swaps.request.greeks)
        remark += fmt::format(", {} sensitivities a set", result.sets[0].sensitivities.size());
    return seconds;
}

}  // namespace

std::vector<Row> time_swaps(const Request& request, Sides& sides) {
    const Settings settings = {.paths = request.settings.paths, .seed = request.settings.seed};
    std::vector<Row> rows;
    for (const SwapJob& job :
         {SwapJob{"exposure and CVA", false, false}, SwapJob{"with all sensitivities", false, true},
          SwapJob{"exposure, with 2% Bermudans", true, false}}) {
        for (const std::size_t size : {100, 1000, 10'000}) {
            if (size > 100 && size > request.max_trades) break;
            SwapBook swaps(std::min(size, request.max_trades), job.has_bermudans);
            swaps.request.greeks = job.greeks;
            Row row = {job.name, swaps.book.trades.size(), exposure::paths_of(settings)};
            const auto time_on = [&](Engine& engine) {
                return Timing{
                    median_of([&] { return time_swap_book(engine, swaps, settings, row.remark); })};
            };
            for (const auto time : {&Row::one_core, &Row::all_cores}) {
                // Sets share their paths, so no time can be scaled from that of fewer.
                const auto is_short = [&](const Row& easier, double times) {
                    return easier.*time &&
                           times * (easier.*time)->seconds < 5 * request.cell_seconds;
                };
                if (size > 100 ? is_short(rows.back(), 5) : !job.greeks || is_short(rows[0], 25))
                    row.*time = time_on(time == &Row::one_core ? sides.one_core : sides.all_cores);
            }
            if (sides.gpu) {
                // Kernels are compiled and memory is allocated here, and not while the clock runs.
                time_swap_book(*sides.gpu, swaps, settings, row.remark);
                row.gpu_warm = time_on(*sides.gpu);
            }
            rows.push_back(std::move(row));
        }
    }
    return rows;
}

}  // namespace ulam::bench
