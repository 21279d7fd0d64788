#include "api/paths.hpp"
#include "api/script.hpp"
#include "io/output/json_object.hpp"
#include "tools/live/views.hpp"

namespace ulam::live {
namespace {

constexpr std::size_t most_script_bytes = 8192;
constexpr std::size_t most_script_underlyings = 3;
constexpr std::uint64_t first_script_paths = 4096;
constexpr std::uint64_t most_script_paths = std::uint64_t{1} << 20;
constexpr std::size_t drawn_paths = 30;
constexpr std::size_t drawn_steps = 100;

/// The market with only these underlyings, which it must have.
Market market_on(const Market& whole, const std::vector<std::string>& names) {
    std::vector<std::size_t> places;
    for (const std::string& name : names) {
        const auto found = std::ranges::find(whole.underlyings, name, &Underlying::name);
        require(found != whole.underlyings.end(), "underlyings",
                io::in_quotes(name) + " is not in the market");
        places.push_back(found - whole.underlyings.begin());
    }
    Market own = whole;
    own.underlyings.clear();
    own.correlation.clear();
    for (const std::size_t row : places) {
        own.underlyings.push_back(whole.underlyings[row]);
        if (whole.correlation.empty()) continue;
        own.correlation.emplace_back();
        for (const std::size_t column : places)
            own.correlation.back().push_back(whole.correlation[row][column]);
    }
    return own;
}

/// Paths as shares of today's spots, by underlying and then path.
std::string paths_line(const Market& market, double years, Engine& engine) {
    const std::vector<double> spots =
        sample_paths(market, years, drawn_steps, drawn_paths, {}, engine);
    std::vector<std::vector<std::vector<float>>> shares(market.underlyings.size());
    for (std::size_t row = 0; row < shares.size() * drawn_paths; ++row) {
        const std::span path = std::span(spots).subspan(row * (drawn_steps + 1), drawn_steps + 1);
        std::vector<float>& drawn = shares[row / drawn_paths].emplace_back();
        for (const double spot : path) drawn.push_back(static_cast<float>(spot / path.front()));
    }
    return io::JsonObject().add("spots", shares).text();
}

}  // namespace

Job script_view(Stage& stage, bool on_gpu, Question& question) {
    const std::string text = question.text("script");
    const std::vector<std::string> names = question.texts("underlyings");
    const double years = question.number("years", 0.25, 5);
    require_at_most(text.size(), most_script_bytes, "script", "bytes");
    require_at_most(names.size(), most_script_underlyings, "underlyings", "names");
    require(!names.empty(), "underlyings", "are missing: a script needs one from the market");
    return [&stage, on_gpu, text, names, years, paths = first_script_paths,
            has_drawn = false](const Reply& reply) mutable {
        Engine& engine = stage.engine_for_script(on_gpu, text);
        if (paths > first_script_paths && !has_drawn) {
            reply(paths_line(market_on(stage.book().market, names), years, engine));
            return has_drawn = true;
        }
        const Price price =
            engine.price_one(scripted(text, names, years), stage.book().market, {.paths = paths});
        reply(io::JsonObject()
                  .add("paths", paths)
                  .add("price", price.value)
                  .add("std_error", price.std_error)
                  .add("currency", price.currency)
                  .add("warnings", price.warnings)
                  .add("seconds", engine.last_run().seconds)
                  .text());
        return (paths *= 4) <= most_script_paths;
    };
}

}  // namespace ulam::live
