#include "engine/greeks/inputs.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "engine/greeks/prepare_adjoint.hpp"
#include "engine/greeks/table_theta.hpp"
#include "models/base/limits.hpp"
#include "models/dynamics/leverage_table.hpp"

namespace ulam {

MarketInputs::MarketInputs(ir::Inputs inputs, MarketState market,
                           std::vector<SegmentTimes> segments, Shortening shortening)
    : inputs_(std::move(inputs)),
      market_(std::move(market)),
      segments_(std::move(segments)),
      shortening_(std::move(shortening)),
      time_(inputs_.quotes.size()) {
    for (const ir::Curve& curve : inputs_.curves) {
        curves_.push_back(time_);
        if (curve.kind != ir::Curve::Kind::dated) time_ += 2 * curve.nodes.size();
    }
    for (const ir::SharedTable& table : inputs_.tables) {
        tables_.push_back(time_);
        time_ += table->source->surface.vols.size() + 2 * table->source->surface.times.size();
    }
}

double MarketInputs::time_to_spare() const {
    double spare = std::min(limits::years, market_.time_to_first_crossing() / 2);
    for (std::size_t i = 0; i < segments_.size(); ++i) {
        const double loss = shortening_.shares[i] - shortening_.share_at_start(i);
        if (loss > 0)
            spare = std::min({spare, (segments_[i].end - segments_[i].start) / loss / 2,
                              shortening_.first_date / 2});
    }
    return spare;
}

MarketInputs::Moved MarketInputs::moved(const Shift& bump) const {
    Moved result = {market_, inputs_, segments_};
    shift(market_, bump, result.market);
    bind(result.market, inputs_, result.inputs);
    if (bump.years == 0) return result;
    for (std::size_t i = 0; i < segments_.size(); ++i) {
        result.segments[i].end -= shortening_.shares[i] * bump.years;
        if (i > 0) result.segments[i].start = result.segments[i - 1].end;
    }
    if (segments_.front().steps > 0)
        hold_table_rows(inputs_, segments_, result.segments, result.inputs);
    return result;
}

std::vector<double> MarketInputs::apply(const Shift& bump, Simulation& simulation,
                                        ir::TableCache& cache) {
    const Moved market = moved(bump);
    simulation.tables = tables_of(market.market, inputs_, cache);
    for (std::size_t i = 0; i < simulation.tables.size() && bump.years > 0; ++i)
        simulation.tables[i] = TableTheta(*inputs_.tables[i], segments_, shortening_)
                                   .after(bump.years, *simulation.tables[i]);
    const Prepare& prepare = simulation.kernel->prepare;
    const auto last = bump.years == 0 ? prepared_.find(&prepare) : prepared_.end();
    const bool keeps_segments =
        last != prepared_.end() &&
        prepare.inputs_of_segments().are_equal_in(market.inputs, last->second.inputs);
    // The other parameters are read after the last segment, and need no other.
    const std::span<const SegmentTimes> segments = market.segments;
    Parameters parameters =
        prepare.run(market.inputs, keeps_segments ? segments.last(1) : segments);
    simulation.shared = std::move(parameters.shared);
    if (keeps_segments) {
        simulation.segments = last->second.segments;
    } else {
        simulation.segments = parameters.segments;
        if (bump.years == 0) prepared_[&prepare] = {market.inputs, simulation.segments};
    }
    return std::move(parameters.own);
}

std::vector<ReplicateMeans> MarketInputs::gradient(const Simulation& simulation,
                                                   const AdjointSums& sums, const Shift& bump,
                                                   double paths) const {
    std::vector<ReplicateMeans> result(tangent_input(tables_.size(), 0));
    const auto add = [&](std::size_t input, double weight, const double* adjoint) {
        for (unsigned i = 0; i < replicates && weight != 0; ++i)
            result[input][i] += weight / paths * adjoint[i];
    };
    const Moved market = moved(bump);
    prepare_adjoint(
        simulation.kernel->prepare, market.inputs, market.segments, sums.parameters,
        {[&](std::size_t quote, const ReplicateMeans& adjoint) { add(quote, 1, adjoint.data()); },
         [&](std::size_t curve, std::size_t node, double by_quote, double by_time,
             const ReplicateMeans& adjoint) {
             add(curves_[curve] + 2 * node, by_quote, adjoint.data());
             add(curves_[curve] + 2 * node + 1, by_time, adjoint.data());
         },
         [&](std::size_t segments_before, const ReplicateMeans& adjoint) {
             add(time_, -shortening_.share_at_start(segments_before), adjoint.data());
         }});

    const double unit = 1 / inputs_.terms.back();
    for (std::size_t place = 0; place < simulation.tables.size(); ++place) {
        const double* along = &sums.tangents[place * replicates * ir::most_tangents];
        for (std::size_t i = 0; i < std::size_t{replicates} * ir::most_tangents; ++i)
            result[tangent_input(place, i % ir::most_tangents)][i / ir::most_tangents] =
                unit / paths * along[i];
        if (sums.tables[place].empty()) continue;
        const ir::Table& table = *simulation.tables[place];
        const std::span<const ir::SharedTable> on_host = simulation.tangents[place].on_host;
        result.resize(std::max(result.size(), host_tangent_input(0, on_host.size())));
        for (std::size_t first = 0; first < on_host.size(); first += ir::most_tangents) {
            const auto few = on_host.subspan(first).first(
                std::min<std::size_t>(ir::most_tangents, on_host.size() - first));
            for (unsigned r = 0; r < replicates; ++r) {
                const auto sums_along = derivatives_along(
                    few, table, {}, &sums.tables[place][r * AdjointSums::cells(table)]);
                for (std::size_t i = 0; i < few.size(); ++i)
                    result[host_tangent_input(place, first + i)][r] = unit / paths * sums_along[i];
            }
        }
        if (table.leverage) continue;
        const std::vector<double> adjoints =
            table.source->pull_back(table, sums.tables[place], replicates);
        for (std::size_t i = 0; i < adjoints.size() / replicates; ++i)
            add(tables_[place] + i, unit, &adjoints[i * replicates]);
    }
    return result;
}

MarketInputs::Tangents::Tangents(const MarketInputs& inputs, Shift bump, ir::TableCache& cache)
    : owner_(inputs),
      cache_(cache),
      bump_(std::move(bump)),
      market_(inputs.market_),
      inputs_(inputs.inputs_),
      base_(numbers(bump_)),
      bumped_(market_),
      of_tables_(inputs.tables_.size()) {}

std::vector<double> MarketInputs::Tangents::numbers(const Shift& bump) {
    shift(owner_.market_, bump, market_);
    bind(market_, owner_.inputs_, inputs_);
    std::vector<double> all = inputs_.quotes;
    all.reserve(owner_.time_);
    for (const ir::Curve& curve : inputs_.curves) {
        if (curve.kind == ir::Curve::Kind::dated) continue;
        for (const ir::Curve::Node& node : curve.nodes)
            all.insert(all.end(), {node.quote, node.time});
    }
    for (const ir::Label& label : inputs_.table_labels) {
        const QuotedSurface& surface = market_.assets[label.asset].surface.value();
        all.insert(all.end(), surface.vols.begin(), surface.vols.end());
        // A table sees the forwards against the strikes, which may have moved too.
        for (const double forward : surface.forwards)
            all.push_back(std::log(forward / surface.strikes.front()));
        all.insert(all.end(), surface.cash_shares.begin(), surface.cash_shares.end());
    }
    return all;
}

/// A device differentiates a table along the few directions that every trade has. The nodes of a
/// surface are too many for that, so for them the host takes the table's adjoints. A leverage has
/// no adjoint, so it is fitted again for each direction.
void MarketInputs::Tangents::add_table(std::size_t place, const BumpDirection& direction,
                                       double step, std::span<const double> moved,
                                       InputWeights& weights) {
    const std::size_t first = owner_.tables_[place];
    const std::size_t end =
        place + 1 < of_tables_.size() ? owner_.tables_[place + 1] : base_.size();
    const int asset = inputs_.table_labels[place].asset;
    const AssetState& from = bumped_.assets[asset];
    const AssetState& to = market_.assets[asset];
    if (!direction.is_time() && std::equal(&base_[first], base_.data() + end, &moved[first]) &&
        from.parameters == to.parameters)
        return;
    TableTangents& wanted = of_tables_[place];
    if (!direction.is_usual()) {
        wanted.wants_cells = true;
        if (from.has_leverage) {
            weights.emplace_back(owner_.host_tangent_input(place, wanted.on_host.size()), 1);
            wanted.on_host.push_back(tangent_of_leverage(asset, direction, step));
            return;
        }
        for (std::size_t i = first; i < end; ++i) {
            if (moved[i] != base_[i]) weights.emplace_back(i, (moved[i] - base_[i]) / step);
        }
        return;
    }
    if (wanted.tangents.size() == ir::most_tangents || !wanted.thetas.empty())
        throw std::logic_error("a table has too many tangents, or one after time's");
    weights.emplace_back(owner_.tangent_input(place, wanted.tangents.size()), 1);
    wanted.tangents.push_back(
        from.has_leverage ? tangent_of_leverage(asset, direction, step)
                          : dupire_tangent(from.surface.value(), to.surface.value(), step, cache_));
    if (direction.is_time())
        wanted.thetas =
            TableTheta(*inputs_.tables[place], owner_.segments_, owner_.shortening_).by_band();
}

ir::SharedTable MarketInputs::Tangents::tangent_of_leverage(int asset,
                                                            const BumpDirection& direction,
                                                            double tiny_step) const {
    const AssetState& from = bumped_.assets[asset];
    double step = 5e3 * direction.tiny_step;
    // A smile that is a date must not come much nearer.
    if (direction.is_time() && from.surface.value().on_dates.front())
        step = std::min(step, from.surface.value().times.front() / 50);
    Shift further = bump_;
    direction.add_to(further, step);
    MarketState moved = bumped_;
    shift(owner_.market_, further, moved);
    const auto move_to = [&](const MarketState& market, double size) {
        const AssetState& to = market.assets[asset];
        return LeverageMove{to.surface.value(), to.levered_variance(), size};
    };
    return leverage_tangent(*from.table(cache_), move_to(market_, tiny_step), move_to(moved, step),
                            cache_);
}

InputWeights MarketInputs::Tangents::along(const BumpDirection& direction) {
    Shift further = bump_;
    direction.add_to(further, direction.tiny_step);
    const std::vector<double> moved = numbers(further);
    // A spot's step is taken as it was rounded, so that a share's delta is exactly 1.
    const double step = direction.key.name == "delta"
                            ? market_.assets[direction.asset].forward.spot -
                                  bumped_.assets[direction.asset].forward.spot
                            : direction.tiny_step;
    InputWeights weights;
    for (std::size_t i = 0; i < (of_tables_.empty() ? base_.size() : owner_.tables_.front()); ++i) {
        if (moved.at(i) != base_[i]) weights.emplace_back(i, (moved[i] - base_[i]) / step);
    }
    for (std::size_t place = 0; place < of_tables_.size(); ++place)
        add_table(place, direction, step, moved, weights);
    if (direction.is_time()) weights.emplace_back(owner_.time_, 1);
    return weights;
}

}  // namespace ulam
