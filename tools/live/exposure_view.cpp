#include <numeric>

#include "api/exposure.hpp"
#include "io/output/json_object.hpp"
#include "tools/live/views.hpp"

namespace ulam::live {
namespace {

/// The last is the command line's default.
constexpr std::array<std::uint64_t, 2> exposure_paths = {4096, 32'768};
/// Business days, for a set whose terms give none.
constexpr double usual_margin_period = 10;

io::JsonObject json_of(exposure::Figure figure) {
    return io::JsonObject().add("value", figure.value).add("error", figure.std_error);
}

std::string exposure_line(std::span<const Trade> trades, const exposure::Request& request,
                          const MeasuredExposure& measured) {
    const exposure::SetExposure& set = measured.exposure.sets.front();
    const Refusals refused = Refusals::among(trades, measured.exposure.trades);
    std::vector<io::JsonObject> profile;
    for (const exposure::Point& point : set.profile) {
        profile.push_back(io::JsonObject()
                              .add("time", point.time)
                              .add("ee", point.ee.value)
                              .add("ene", point.ene.value)
                              .add("pfe", point.pfe.value)
                              .add("uncollateralised_ee", point.uncollateralised_ee.value));
    }
    io::JsonObject line;
    line.add("paths", measured.exposure.paths)
        .add("profile", profile)
        .add("refused", refused.count())
        .add("refusals", refused.lines())
        .add("warnings", set.warnings)
        .add("seconds", measured.run.seconds);
    if (const auto& terms = request.sets.front().collateral) {
        const auto unless_none = [](double threshold) {
            return std::isinf(threshold) ? std::nullopt : std::optional(threshold);
        };
        line.add("threshold", unless_none(terms->threshold))
            .add("own_threshold", unless_none(terms->own_threshold))
            .add("margin_days", terms->margin_period * business_days_a_year);
    }
    if (set.cva) line.add("cva", json_of(*set.cva));
    if (!set.profile.empty())
        line.add("epe", json_of(set.epe)).add("peak_pfe", json_of(set.profile[set.peak].pfe));
    return line.text();
}

}  // namespace

Job exposure_view(Stage& stage, bool on_gpu, Question& question) {
    const exposure::Request& all = stage.inputs().netting.request;
    exposure::NettingSet set =
        all.sets.at(question.whole("set", 0, static_cast<int>(all.sets.size()) - 1));
    const std::string terms = question.text("terms");
    require(terms.empty() || terms == "agreed", "terms", "is not 'agreed'");
    if (question.has("threshold")) {
        exposure::Collateral moved = set.collateral.value_or(
            exposure::Collateral{.margin_period = usual_margin_period / business_days_a_year});
        const double threshold = question.number("threshold", 0, 1e18);
        // An agreement that treats the two sides differently keeps ours as it is.
        if (moved.own_threshold == moved.threshold) moved.own_threshold = threshold;
        moved.threshold = threshold;
        set.collateral = moved;
    } else if (terms.empty()) {
        set.collateral.reset();
    }
    return [&stage, on_gpu, set, next = std::size_t{0}](const Reply& reply) mutable {
        std::vector<Trade> trades;
        for (const std::size_t place : set.trades) trades.push_back(stage.book().trades[place]);
        exposure::Request request = {.sets = {set}};
        std::iota(request.sets[0].trades.begin(), request.sets[0].trades.end(), 0);
        reply(exposure_line(
            trades, request,
            measure_exposure(trades, stage.book().market, request,
                             {.paths = exposure_paths.at(next)}, stage.engine(on_gpu))));
        return ++next < exposure_paths.size();
    };
}

}  // namespace ulam::live
