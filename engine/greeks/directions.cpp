#include "engine/greeks/directions.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "models/dupire.hpp"

namespace ulam {
namespace {

constexpr double vol_step = 2e-3;
constexpr double rate_step = 1e-3;

class Collector {
public:
    Collector(const MarketInputs& inputs, const Market& market, bool every)
        : numbering_(inputs), inputs_(inputs.inputs()), market_(market), every_(every) {}

    std::vector<Direction> run() && {
        for (std::size_t i = 0; i < inputs_.quotes.size(); ++i) add_quote(i);
        for (std::size_t i = 0; i < inputs_.curves.size(); ++i) add_curve(i);
        for (std::size_t i = 0; i < inputs_.tables.size(); ++i) add_table(i);
        const double horizon = numbering_.stretches().back().end;
        add({"theta"}, -1, numbering_.time(), 1,
            horizon > 0 ? std::min(horizon / 200, numbering_.time_to_spare()) : 1e-4);
        std::vector<Direction> result;
        result.reserve(directions_.size());
        for (auto& entry : directions_) {
            // A trade that has expired and is still owed has its last closes for spots.
            if (!market_.dates.due || entry.second.asset < 0)
                result.push_back(std::move(entry.second));
        }
        return result;
    }

private:
    [[nodiscard]] const std::string& name_of(int asset) const {
        return market_.underlyings[asset].name;
    }

    void add(const SensitivityKey& key, int asset, std::size_t input, double weight, double step) {
        Direction& direction = directions_.emplace(key, Direction{key, asset}).first->second;
        direction.move.emplace_back(input, weight);
        direction.step = step;
        // Time only goes forwards.
        if (key.name == "theta") direction.stencil = Stencil::forward;
    }

    void add_quote(std::size_t i) {
        const auto [field, asset, other] = inputs_.quote_labels[i];
        const double quote = inputs_.quotes[i];
        if (field == "due") return add({"theta"}, -1, i, -1, 0);
        if (field.empty()) return;
        const std::string& name = name_of(asset);
        if (field == "spot") return add({"delta", name}, asset, i, 1, 0.01 * quote);
        // Variances move as their roots do.
        if (field == "v0" || field == "theta")
            add({"vega", name}, asset, i, 2 * std::sqrt(quote), vol_step);
        if (!every_ || asset == other) return;
        if (other >= 0) {
            const auto [first, second] = std::minmax(name, name_of(other));
            return add({"correlation", first, second}, asset, i, 1, 0.01);
        }
        // No path jumps at an intensity of zero, so none can tell what a jump would do.
        if (field == "jump_intensity" && quote == 0) return;
        // These two would be taken for the Greeks.
        const std::string_view key = field == "theta" ? "model_theta"
                                     : field == "rho" ? "model_rho"
                                                      : field;
        const bool is_signed = field == "rho" || field == "jump_mean" || field == "fx_correlation";
        add({key, name}, asset, i, 1, is_signed ? 0.005 : std::max(0.02 * quote, 1e-5));
    }

    void add_curve(std::size_t curve) {
        const auto [field, asset, other] = inputs_.curve_labels[curve];
        const auto& [kind, nodes] = inputs_.curves[curve];
        if (kind == ir::Curve::Kind::dated) return;
        for (std::size_t i = 0; i < nodes.size() && !field.empty(); ++i) {
            const std::size_t input = numbering_.node(curve, i);
            const bool by_pillar = every_ && nodes.size() > 1;
            if (field == "rate") {
                add({"rho"}, -1, input, 1, rate_step);
                if (by_pillar)
                    add({"rho_by_pillar", "", "", nodes[i].time}, -1, input, 1, rate_step);
            } else if (field == "vol") {
                add({"vega", name_of(asset)}, asset, input, 1, vol_step);
                if (by_pillar)
                    add({"vega_by_pillar", name_of(asset), "", nodes[i].time}, asset, input, 1,
                        vol_step / 4);
                if (every_) add_reading(asset, input);
            } else if (every_) {
                add({field, name_of(asset)}, asset, input, 1, rate_step);
                if (!by_pillar || field != "dividend_yield") continue;
                add({"dividend_yield_by_pillar", name_of(asset), "", nodes[i].time}, asset, input,
                    1, rate_step);
            }
        }
    }

    [[nodiscard]] SensitivityKey node_key(int asset, const QuotedSurface& surface,
                                          std::size_t i) const {
        const std::size_t strikes = surface.strikes.size();
        return {"vega_by_node", name_of(asset), "", surface.times[i / strikes],
                surface.strikes[i % strikes]};
    }

    /// Shares the vega of a volatility that was read from a surface among the nodes around it.
    void add_reading(int asset, std::size_t input) {
        const auto* model = std::get_if<BlackScholes>(&market_.underlyings[asset].model);
        if (!model || !model->reading) return;
        constexpr double bump = 1e-7;
        SurfaceReading reading = *model->reading;
        const std::vector<double>& times = reading.surface.times;
        const std::size_t later =
            std::lower_bound(times.begin(), times.end() - 1, reading.years) - times.begin();
        const std::size_t strikes = reading.surface.strikes.size();
        const double base = reading.vol();
        for (std::size_t i = 0; i < (later + 1) * strikes; ++i) {
            reading.surface.vols[i] += bump;
            const double weight = (reading.vol() - base) / bump;
            reading.surface.vols[i] = model->reading->surface.vols[i];
            if (std::abs(weight) > 1e-6)
                add(node_key(asset, reading.surface, i), asset, input, weight, vol_step);
        }
    }

    void add_table(std::size_t table) {
        const int asset = inputs_.table_labels[table].asset;
        const QuotedSurface& surface = inputs_.tables[table]->source->surface;
        for (std::size_t i = 0; i < surface.vols.size(); ++i) {
            add({"vega", name_of(asset)}, asset, numbering_.vol(table, i), 1, vol_step);
            // Local volatility feels a node through the smile's second derivative.
            if (every_)
                add(node_key(asset, surface, i), asset, numbering_.vol(table, i), 1, vol_step / 10);
        }
    }

    const MarketInputs& numbering_;
    const ir::Inputs& inputs_;
    const Market& market_;
    bool every_;
    std::map<SensitivityKey, Direction> directions_;
};

}  // namespace

std::vector<Direction> directions_of(const MarketInputs& inputs, const Market& market, bool every) {
    return Collector(inputs, market, every).run();
}

}  // namespace ulam
