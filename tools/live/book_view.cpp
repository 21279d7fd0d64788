#include <fmt/format.h>

#include "engine/pricing/book_greeks.hpp"
#include "engine/pricing/shared_pricing.hpp"
#include "io/output/json_object.hpp"
#include "models/market/currencies.hpp"
#include "tools/live/moved_book.hpp"
#include "tools/live/views.hpp"

namespace ulam::live {
namespace {

struct BookRound {
    enum Kind : std::uint8_t { value, greeks } kind;
    /// 0 leaves them to the command line's default accuracy.
    std::uint64_t paths;
};

constexpr std::array<BookRound, 9> book_rounds = {{{BookRound::value, Stage::first_paths},
                                                   {BookRound::greeks, Stage::first_paths},
                                                   {BookRound::value, 4096},
                                                   {BookRound::greeks, 4096},
                                                   {BookRound::value, 16'384},
                                                   {BookRound::greeks, 16'384},
                                                   {BookRound::value, 65'536},
                                                   {BookRound::value, 262'144},
                                                   {BookRound::greeks, 0}}};

/// The mean steps of a path of the simulated trades, or nothing if there are none.
std::optional<double> mean_steps(const Valuation& valuation) {
    double steps = 0;
    double simulated = 0;
    for (const Outcome& outcome : valuation.trades) {
        const auto* price = std::get_if<Price>(&outcome);
        if (!price || price->paths == 0 || price->steps == 0) continue;
        steps += price->steps;
        ++simulated;
    }
    return simulated > 0 ? std::optional(steps / simulated) : std::nullopt;
}

std::string value_line(Stage& stage, bool on_gpu, const Sliders& sliders, std::uint64_t paths) {
    const io::Book& book = stage.book();
    const Valuation& today = stage.today(on_gpu, paths);
    const ScenarioSet scenario =
        StressPlan{.days = {}, .named = {sliders.scenario()}}.scenarios(book.market);
    std::vector<float> by_trade(book.trades.size());
    Revaluation moved;
    const RunInfo run = stage.engine(on_gpu).run(nullptr, [&](const ExecutionContext& context) {
        moved = revalue(book.trades, book.market, today, scenario, on_paths(paths), context,
                        [&](std::size_t trade, std::span<const double> pnl) {
                            by_trade[trade] = static_cast<float>(pnl[0]);
                        });
    });
    const Refusals refused = Refusals::among(book.trades, moved.base.trades);
    const std::optional<double> steps = mean_steps(today);
    return io::JsonObject()
        .add("paths", paths)
        .add("value", moved.base.total + moved.pnl[0])
        .add("value_error", moved.base.total_error + moved.pnl_error[0])
        .add("pnl", moved.pnl[0])
        .add("pnl_error", moved.pnl_error[0])
        .add("by_trade", by_trade)
        .add("refused", refused.count())
        .add("refusals", refused.lines())
        .add("seconds", run.seconds)
        .add("paths_a_second",
             steps ? std::optional(moved.path_steps / *steps / run.seconds) : std::nullopt)
        .text();
}

/// Each of the five usual Greeks, summed over underlyings and curves. The sums are taken replicate
/// by replicate, since the noise of one name's Greek is not independent of another's.
std::vector<NetSensitivity> sums_of_greeks(const MovedBook& book, const Valuation& valuation,
                                           std::span<const ShareOfTotals> shares,
                                           const ExecutionContext& context) {
    const auto is_pair = [&](const std::string& name) {
        return pair_in(book.market, name).has_value();
    };
    // As the slider does, delta and gamma leave exchange rates alone beside any other spot.
    const bool has_other_spots = std::ranges::any_of(shares, [&](const ShareOfTotals& share) {
        return std::ranges::any_of(share.greeks, [&](const GreekEstimate& one) {
            return one.key.name == "delta" && !is_pair(one.key.underlying);
        });
    });
    const MarketIndex index(book.market);
    const Settings settings;
    BookGreeks sums(index, settings, context);
    for (std::size_t i = 0; i < shares.size(); ++i) {
        const bool has_curves = std::ranges::any_of(shares[i].greeks, [](const GreekEstimate& one) {
            return one.key.name == "rho_by_curve";
        });
        for (GreekEstimate estimate : shares[i].greeks) {
            std::string_view name = estimate.key.name;
            if (name == "rho" && has_curves) continue;
            if (name == "rho_by_curve") name = "rho";
            const bool is_of_spot = name == "delta" || name == "gamma";
            if (is_of_spot ? has_other_spots && is_pair(estimate.key.underlying)
                           : name != "vega" && name != "rho" && name != "theta")
                continue;
            estimate.key = {name};
            sums.net(estimate, book.trades[i].quantity, std::get<Price>(valuation.trades[i]));
        }
    }
    Valuation result;
    sums.finish(result);
    return result.greeks;
}

std::string greeks_line(Stage& stage, bool on_gpu, const Sliders& sliders, std::uint64_t paths) {
    const MovedBook book(sliders.days > 0 ? stage.struck_trades() : stage.book().trades,
                         stage.book().market, sliders);
    Settings settings = paths > 0 ? on_paths(paths) : Settings();
    settings.greeks = Greeks::usual;
    Valuation valuation;
    io::JsonObject greeks;
    const RunInfo run = stage.engine(on_gpu).run(nullptr, [&](const ExecutionContext& context) {
        std::vector<ShareOfTotals> shares(book.trades.size());
        valuation = price_alone(book.trades, book.market, settings, context, shares);
        for (const NetSensitivity& sum : sums_of_greeks(book, valuation, shares, context)) {
            greeks.add(
                sum.key.name,
                io::JsonObject().add("value", sum.desk_value).add("error", sum.desk_std_error));
        }
    });
    Refusals left_out = book.left_out;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        if (const auto* error = std::get_if<FieldError>(&valuation.trades[i])) {
            const bool lacks_fixings = sliders.days > 0 && is_rate_product(book.trades[i].terms) &&
                                       error->field() == "fixings";
            left_out.add(book.trades[i],
                         lacks_fixings ? "its index would have fixed meanwhile" : error->what());
            continue;
        }
        for (const std::string& warning : std::get<Price>(valuation.trades[i]).warnings) {
            if (!valuation.greeks_complete && warning.starts_with("it has no "))
                left_out.add(book.trades[i], warning);
        }
    }
    return io::JsonObject()
        .add("paths", paths > 0 ? std::optional(paths) : std::nullopt)
        .add("greeks", greeks)
        .add("live_value", valuation.total)
        .add("refused", left_out.count())
        .add("refusals", left_out.lines())
        .add("seconds", run.seconds)
        .text();
}

}  // namespace

Job book_view(Stage& stage, bool on_gpu, Question& question) {
    const Sliders sliders = {question.number("spot", -0.5, 0.5), question.number("vol", -0.1, 0.3),
                             question.number("rate", -0.03, 0.03),
                             question.number("correlation", -0.3, 0.3),
                             question.whole("days", 0, 180)};
    return [&stage, on_gpu, sliders, next = std::size_t{0}](const Reply& reply) mutable {
        const auto [kind, paths] = book_rounds.at(next);
        reply((kind == BookRound::value ? value_line : greeks_line)(stage, on_gpu, sliders, paths));
        return ++next < book_rounds.size();
    };
}

}  // namespace ulam::live
