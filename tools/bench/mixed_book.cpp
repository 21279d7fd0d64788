#include <algorithm>
#include <cmath>

#include "tools/bench/experiments.hpp"

namespace ulam::bench {

std::vector<Row> time_mixed_book(const Request& request, Sides& sides) {
    const std::size_t trades = std::min<std::size_t>(request.max_trades, 10'000);
    const Case book(mixed_exotics(trades), request.settings, *request.settings.paths);
    std::vector<Row> rows(2, {"the book", trades, *book.settings.paths, book.path_steps()});
    rows[0].name = "at each kind's rate on one large trade";
    const auto time_side = [&](Engine& engine, std::optional<Timing> Row::*side,
                               std::optional<double> most_seconds) {
        Timing& ideal = (rows[0].*side).emplace();
        Timing& whole = (rows[1].*side).emplace();
        for (std::size_t kind = 0; kind < std::min(trades, exotic_kinds); ++kind) {
            Batch one = mixed_exotics(kind + 1);
            one.trades.erase(one.trades.begin(), one.trades.end() - 1);
            const Case large(std::move(one), request.settings, request.max_paths);
            const Timing time = time_engine(
                engine, large, most_seconds ? std::optional(*most_seconds / 6) : std::nullopt);
            const std::size_t count = (trades - kind - 1) / exotic_kinds + 1;
            ideal.seconds += time.seconds * static_cast<double>(count * *book.settings.paths) /
                             static_cast<double>(*large.settings.paths);
            ideal.scaled = ideal.scaled || time.scaled;
        }
        // A sample holds as many of each kind.
        const double affordable = most_seconds.value_or(HUGE_VAL) / ideal.seconds;
        const auto rounds =
            static_cast<std::size_t>(std::min(affordable, 1.0) * trades / exotic_kinds);
        const Case sample(mixed_exotics(std::min(trades, (rounds + 1) * exotic_kinds)),
                          request.settings, *book.settings.paths);
        whole = {time_engine(engine, sample, std::nullopt).seconds * book.path_steps() /
                     sample.path_steps(),
                 sample.steps.size() < trades};
    };
    time_side(sides.all_cores, &Row::all_cores, request.cell_seconds);
    if (sides.gpu) time_side(*sides.gpu, &Row::gpu_warm, std::nullopt);
    return rows;
}

}  // namespace ulam::bench
