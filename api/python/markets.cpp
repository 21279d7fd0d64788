#include <nanobind/ndarray.h>

#include "api/commands/shared_options.hpp"
#include "api/paths.hpp"
#include "api/python/bindings.hpp"
#include "engine/scenarios/shifted_market.hpp"
#include "io/files/json.hpp"
#include "io/markets/market_reader.hpp"
#include "io/markets/market_writer.hpp"
#include "io/scenarios/scenario_reader.hpp"

namespace ulam::python {
namespace {

/// A market of which no part is wrong.
Market whole_market(const io::TextFile& file, const io::BookSource& source,
                    std::vector<std::string>& warnings) {
    io::MarketReading reading = io::read_market(io::parse_json(file), file.name, source);
    if (!reading.bad_underlyings.empty()) throw InputError(reading.bad_underlyings.front().message);
    if (reading.bad_correlation) throw InputError(*reading.bad_correlation);
    warnings = std::move(reading.warnings);
    return std::move(reading.market);
}

/// `json` is that of a `ulam.Market`, which has said any warnings.
Market market_of(const std::string& json) {
    std::vector<std::string> warnings;
    return whole_market({"market", json}, {}, warnings);
}

struct MarketRequest final : commands::Request {
    void declare(commands::Fields& fields) override {
        reading.declare_market(fields);
        reading.declare_tables(fields);
    }

    void run(commands::Call& call) override {
        reading.prepare(call);
        std::vector<std::string> warnings;
        Market market =
            whole_market(io::read_text(reading.source.market.value()), reading.source, warnings);
        if (reading.source.rates) io::replace_rates(reading.source, call.sheets, market, warnings);
        call.sheets.require_all_read();
        call.warn(warnings);
        call.result->market = io::json_of_market(market);
    }

    commands::BookOptions reading;
};

/// Each shock is a kind of factor, its name or none, and its size as text.
std::string shift_market(
    const std::string& json,
    const std::vector<std::tuple<std::string, std::string, std::string>>& shocks,
    const std::string& sticky) {
    static const std::map<std::string, FactorKind> kinds = {
        {"spot", FactorKind::spot},
        {"vol", FactorKind::vol},
        {"rate", FactorKind::rate},
        {"dividend_yield", FactorKind::dividend_yield},
        {"correlation", FactorKind::correlation}};
    NamedScenario scenario;
    for (const auto& [kind, name, size] : shocks)
        scenario.shocks.emplace_back(Factor{kinds.at(kind), name},
                                     io::read_shock(size, kinds.at(kind), kind));
    return io::json_of_market(
        shifted(market_of(json), scenario, parse_word<Sticky>(sticky, "sticky")));
}

/// The underlyings' names, and an array that exports DLPack.
nb::tuple make_paths(Engine& engine, const std::string& json, double years, std::size_t steps,
                     std::size_t count, std::uint64_t seed, std::optional<double> steps_per_year) {
    const Settings settings = {.steps_per_year = steps_per_year, .seed = seed};
    const Market market = market_of(json);
    SimulatedPaths paths;
    {
        const WithoutGil released;
        paths = simulate_paths(market, years, steps, count, settings, engine);
    }
    const auto& [numbers, card] = paths.spots;
    const nb::capsule owner(new std::shared_ptr(numbers), [](void* kept) noexcept {
        delete static_cast<std::shared_ptr<float>*>(kept);
    });
    const std::vector<std::int64_t> strides(paths.strides.begin(), paths.strides.end());
    const nb::ndarray<nb::array_api, float> spots(
        numbers.get(), paths.shape.size(), paths.shape.data(), owner, strides.data(),
        nb::dtype<float>(), card ? nb::device::cuda::value : nb::device::cpu::value,
        card.value_or(0));
    nb::list names;
    for (const Underlying& underlying : market.underlyings) names.append(underlying.name);
    return nb::make_tuple(names, nb::cast(spots, nb::rv_policy::reference));
}

}  // namespace

commands::Command market_command() {
    return commands::Command::of<MarketRequest>("market", "", "");
}

void bind_markets(nb::module_& module) {
    module.def("shifted", shift_market);
    module.def("paths", make_paths, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
               nb::arg(), nb::arg().none());
}

}  // namespace ulam::python
