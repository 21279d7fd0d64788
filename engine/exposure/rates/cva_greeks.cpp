#include "engine/exposure/rates/cva_greeks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "engine/runtime/parallel.hpp"
#include "models/rates/spot_variance.hpp"

namespace ulam::exposure {
namespace {

using MoveKind = rates::RateMove::Kind;

/// Exercise makes a path's value jump, so the noise of a difference grows as its step shrinks.
constexpr double steps_with_rights = 10;

CvaSensitivity key_of(const RateBump& bump) {
    return {bump.key.name, bump.key.underlying, {}, bump.key.time};
}

/// Whether it moves one volatility of a model, which may have no other.
bool is_vol_pillar(const RateBump& bump, const rates::RateMarket& curves) {
    return bump.move.kind == MoveKind::vol &&
           (bump.key.time > 0 || curves.currencies()[bump.currency].model.vols.size() == 1);
}

std::vector<std::optional<ReplicateMeans>> cva_of(const RateRun& run) {
    std::vector<std::optional<ReplicateMeans>> result(run.sets.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
        const std::optional<Credit>& credit = run.sets[i]->terms->credit;
        try {
            if (credit && !run.fault(i)) result[i] = cva_of(run.means(i), *credit).means;
        } catch (const FieldError&) {
            result[i].reset();
        }
    }
    return result;
}

void add_means(double size, const std::optional<ReplicateMeans>& part,
               std::optional<ReplicateMeans>& sum) {
    if (!part) sum.reset();
    for (unsigned r = 0; r < replicates && sum && part; ++r) (*sum)[r] += size * (*part)[r];
}

/// Appends the sum of the rows from `first` on, under another name.
template <class Row>
void add_total(std::string_view name, std::size_t first, std::vector<Row>& rows) {
    if (rows.size() == first) return;
    Row total = rows[first];
    total.key.name = name;
    total.key.time = 0;
    for (const Row& row : std::span(rows).subspan(first + 1)) {
        for (std::size_t i = 0; i < row.means.size(); ++i)
            add_means(1, row.means[i], total.means[i]);
    }
    rows.push_back(std::move(total));
}

double last_time_of(const RateRun& run) {
    double last = 0;
    for (const DatedSet* dated : run.sets)
        last =
            std::max({last, dated->dates.times.back(), std::ranges::max(dated->set->maturities())});
    return last;
}

}  // namespace

CvaGreeks::CvaGreeks(const RateInputs& inputs, const Settings& settings,
                     const ExecutionContext& context)
    : inputs_(inputs), settings_(settings), context_(context), knots_(inputs.curves) {
    for (RateBump& bump : rate_bumps(inputs.curves, true)) {
        if (bump.move.kind == MoveKind::fx) bump.move.size = 5e-4;
        moved_.push_back({std::move(bump)});
    }
    parallel_for(moved_.size(), context.threads, [&](std::size_t i, unsigned) {
        const RateBump& bump = moved_[i].bump;
        try {
            moved_[i].sides = {bump.applied(inputs.curves, 1), bump.applied(inputs.curves, -1)};
        } catch (const FieldError&) {
            moved_[i].sides.clear();
        }
    });
}

CvaGreeks::Row CvaGreeks::difference(const RateRun& run, CvaSensitivity key, double step,
                                     bool keeps_curves, const Move& move) const {
    const auto cva_after = [&](double steps) {
        const RateInputs inputs = move(steps);
        RateRun moved(run.sets, inputs, settings_, context_, keeps_curves ? &run : nullptr);
        moved.net({});
        return cva_of(moved);
    };
    const bool has_rights = run.sets.front()->set->has_rights();
    const double width = has_rights ? 2 * steps_with_rights * step : step;
    Row row = {std::move(key), {run.sets.size(), ReplicateMeans{}}};
    try {
        const auto above = cva_after(has_rights ? steps_with_rights : 1);
        const auto below = has_rights ? cva_after(-steps_with_rights) : unmoved_;
        for (std::size_t i = 0; i < above.size(); ++i) {
            row.means[i] = above[i];
            add_means(-1, below[i], row.means[i]);
            for (unsigned r = 0; r < replicates && row.means[i]; ++r) (*row.means[i])[r] /= width;
        }
    } catch (const FieldError&) {
        std::ranges::fill(row.means, std::nullopt);
    }
    return row;
}

CvaGreeks::Row CvaGreeks::difference(const RateRun& run, const RateBump& bump) const {
    return difference(run, key_of(bump), bump.move.size, bump.is_of_the_model(), [&](double steps) {
        RateInputs moved = inputs_;
        rates::RateMove move = bump.move;
        move.size *= steps;
        moved.curves = inputs_.curves.moved({&move, 1});
        return moved;
    });
}

void CvaGreeks::add_short_rate(const RateRun& run, std::size_t currency,
                               std::vector<Row>& rows) const {
    const std::size_t first = rows.size();
    const double last = last_time_of(run);
    for (const Moved& moved : moved_) {
        if (moved.bump.currency != currency || !is_vol_pillar(moved.bump, inputs_.curves)) continue;
        if (rows.size() > first && rows.back().key.time >= last) break;
        rows.push_back(difference(run, moved.bump));
    }
    if (rows.size() > first && rows.back().key.time > 0) add_total("normal_vega", first, rows);
    for (const Moved& moved : moved_) {
        if (moved.bump.currency == currency && moved.bump.move.kind == MoveKind::mean_reversion)
            rows.push_back(difference(run, moved.bump));
    }
}

void CvaGreeks::add_exchange_rate(const RateRun& run, std::size_t currency,
                                  std::vector<Row>& rows) const {
    constexpr double step = 2e-4;
    if (!inputs_.fx_vols[currency]) return;
    const std::vector<ir::Curve::Node>& nodes = inputs_.fx_vols[currency]->variance.nodes;
    const std::size_t first = rows.size();
    const double last = last_time_of(run);
    for (std::size_t i = 0; i < nodes.size() && (i == 0 || nodes[i - 1].time < last); ++i) {
        const CvaSensitivity key = {nodes.size() > 1 ? "vega_by_pillar" : "vega",
                                    inputs_.pair_of(currency),
                                    {},
                                    nodes.size() > 1 ? nodes[i].time : 0};
        rows.push_back(difference(run, key, step, true, [&](double steps) {
            RateInputs moved = inputs_;
            moved.fx_vols[currency]->variance.nodes[i].quote += steps * step;
            return moved;
        }));
    }
    if (nodes.size() > 1) add_total("vega", first, rows);
}

void CvaGreeks::add_correlations(const RateRun& run, std::vector<Row>& rows) const {
    std::vector<std::string> drivers;
    for (const std::size_t place : run.sets.front()->set->currencies()) {
        const auto& currency = inputs_.curves.currencies()[place];
        if (!currency.model.vols.empty()) drivers.push_back(currency.name);
        if (inputs_.fx_vols[place]) drivers.push_back(inputs_.pair_of(place));
    }
    for (std::size_t i = 0; i < inputs_.drivers.correlations.size(); ++i) {
        const DriverCorrelation& entry = inputs_.drivers.correlations[i];
        Market alone = inputs_.drivers;
        alone.correlations = {entry};
        const auto is_in_it = [&](const std::string& one) {
            return std::ranges::any_of(drivers, [&](const std::string& other) {
                return one != other && rates::driver_correlation(alone, one, other);
            });
        };
        if (std::ranges::none_of(drivers, is_in_it)) continue;
        const double step = entry.value > 0 ? -2e-3 : 2e-3;
        rows.push_back(difference(run, {"correlation", entry.between[0], entry.between[1]}, step,
                                  true, [&](double steps) {
                                      RateInputs moved = inputs_;
                                      moved.drivers.correlations[i].value += steps * step;
                                      return moved;
                                  }));
    }
}

std::vector<double> CvaGreeks::refit_by(const Moved& moved) const {
    const std::size_t currency = moved.bump.currency;
    const auto slopes_of = [&](const Moved& one) {
        const auto& up = one.sides.at(0).currencies()[currency].model.vols;
        const auto& down = one.sides.at(1).currencies()[currency].model.vols;
        std::vector<double> slopes(up.size());
        for (std::size_t i = 0; i < up.size(); ++i)
            slopes[i] = (up[i].quote - down[i].quote) / (2 * one.bump.move.size);
        return slopes;
    };
    // A swaption moves no σ before its own, so each in turn makes up what the earlier ones leave.
    std::vector<double> rest = slopes_of(moved);
    std::vector<double> moves;
    for (const Moved& pillar : moved_) {
        if (pillar.bump.currency != currency || !is_vol_pillar(pillar.bump, inputs_.curves))
            continue;
        const std::vector<double> slopes = pillar.sides.empty() ? rest : slopes_of(pillar);
        const std::size_t own = moves.size();
        moves.push_back(pillar.sides.empty() || slopes[own] == 0 ? 0 : rest[own] / slopes[own]);
        for (std::size_t i = own; i < rest.size(); ++i) rest[i] -= moves.back() * slopes[i];
    }
    return moves;
}

void CvaGreeks::add_by_adjoint(RateRun& run, std::vector<Row>& rows) {
    run.net({.adjoints = gaussian::Adjoints::derivatives});
    std::vector<std::vector<ReplicateMeans>> adjoints(run.sets.size());
    parallel_for(adjoints.size(), context_.threads, [&](std::size_t i, unsigned) {
        if (unmoved_[i])
            adjoints[i] = knots_.pull_back(run.adjoints(i), run.buckets(i), run.sets[i]->dates);
    });
    const std::vector<std::size_t> currencies = run.sets.front()->set->currencies();
    for (const Moved& moved : moved_) {
        const RateBump& bump = moved.bump;
        if (bump.is_of_the_model() || !std::ranges::binary_search(currencies, bump.currency))
            continue;
        Row row = {key_of(bump), {run.sets.size(), std::nullopt}};
        if (moved.sides.empty()) {
            rows.push_back(std::move(row));
            continue;
        }
        const std::vector<double> up = knots_.values_in(moved.sides[0]);
        const std::vector<double> down = knots_.values_in(moved.sides[1]);
        for (std::size_t i = 0; i < adjoints.size(); ++i) {
            if (unmoved_[i]) row.means[i].emplace();
            for (std::size_t knot = 0; knot < adjoints[i].size(); ++knot) {
                if (up[knot] != down[knot])
                    add_means((up[knot] - down[knot]) / (2 * bump.move.size), adjoints[i][knot],
                              row.means[i]);
            }
        }
        const std::vector<double> refit = refit_by(moved);
        const auto vega = std::ranges::find_if(rows, [&](const Row& one) {
            return one.key.name.starts_with("normal_vega") &&
                   one.key.of == inputs_.curves.currencies()[bump.currency].name;
        });
        for (std::size_t pillar = 0;
             pillar < refit.size() && (pillar == 0 || vega[pillar].key.time > 0); ++pillar) {
            for (std::size_t i = 0; i < adjoints.size() && refit[pillar] != 0; ++i)
                add_means(refit[pillar], vega[pillar].means[i], row.means[i]);
        }
        rows.push_back(std::move(row));
    }
}

void CvaGreeks::add(RateRun& run, std::span<SetExposure> results) {
    unmoved_ = cva_of(run);
    if (std::ranges::none_of(unmoved_, [](const auto& cva) { return cva.has_value(); })) return;
    const std::vector<std::size_t> currencies = run.sets.front()->set->currencies();
    std::vector<Row> rows;
    for (const std::size_t currency : currencies) {
        add_short_rate(run, currency, rows);
        add_exchange_rate(run, currency, rows);
    }
    add_correlations(run, rows);
    if (run.sets.front()->set->has_rights()) {
        for (const Moved& moved : moved_) {
            if (!moved.bump.is_of_the_model() &&
                std::ranges::binary_search(currencies, moved.bump.currency))
                rows.push_back(difference(run, moved.bump));
        }
    } else {
        add_by_adjoint(run, rows);
    }

    for (std::size_t i = 0; i < run.sets.size(); ++i) {
        if (!unmoved_[i]) continue;
        SetExposure& result = results[run.sets[i]->set->place];
        // A pillar that no payment depends on is left with the bootstrap's rounding.
        const double rounding = 1e-5 * mean_of(*unmoved_[i]);
        result.has_all_sensitivities = true;
        for (const Row& row : rows) {
            const auto is_rounding = [&](double mean) { return std::abs(mean) <= rounding; };
            if (!row.means[i]) {
                result.has_all_sensitivities = false;
                result.warnings.push_back(fmt::format(
                    "its {} to {} is left out, since the market cannot be moved that way",
                    row.key.name, row.key.of));
            } else if (row.key.time == 0 || !std::ranges::all_of(*row.means[i], is_rounding)) {
                result.sensitivities.emplace_back(row.key).means = *row.means[i];
            }
        }
    }
}

}  // namespace ulam::exposure
