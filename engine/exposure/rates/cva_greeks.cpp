#include "engine/exposure/rates/cva_greeks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>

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

CvaMeans cva_of(const RateRun& run) {
    CvaMeans result(run.sets.size());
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

/// Appends the sum of the pillars of each volatility.
template <class Row>
void add_vega_totals(std::vector<Row>& rows) {
    std::map<std::pair<std::string_view, std::string>, Row> totals;
    for (const Row& row : rows) {
        if (!row.key.name.ends_with("vega_by_pillar")) continue;
        const CvaSensitivity key = {row.key.name.starts_with("normal") ? "normal_vega" : "vega",
                                    row.key.of};
        const auto [total, is_new] = totals.try_emplace({key.name, key.of}, Row{key, row.means});
        for (std::size_t i = 0; i < row.means.size() && !is_new; ++i)
            add_means(1, row.means[i], total->second.means[i]);
    }
    for (auto& [key, total] : totals) rows.push_back(std::move(total));
}

double last_time_of(const DatedSet* dated) {
    return std::max(dated->dates.times.back(), std::ranges::max(dated->set->maturities()));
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

CvaGreeks::Difference CvaGreeks::difference_of(const RateBump& bump) {
    return {key_of(bump), bump.move.size, bump.is_of_the_model(),
            [move = bump.move](RateInputs& inputs, double size) {
                rates::RateMove sized = move;
                sized.size = size;
                inputs.curves = inputs.curves.moved({&sized, 1});
            }};
}

void CvaGreeks::list_short_rate(std::size_t currency, std::vector<Difference>& list) const {
    double reached = 0;
    for (const Moved& moved : moved_) {
        const RateBump& bump = moved.bump;
        if (bump.currency != currency) continue;
        if (bump.move.kind == MoveKind::mean_reversion) list.push_back(difference_of(bump));
        if (is_vol_pillar(bump, inputs_.curves))
            list.emplace_back(difference_of(bump)).starts = std::exchange(reached, bump.key.time);
    }
}

void CvaGreeks::list_exchange_rate(std::size_t currency, std::vector<Difference>& list) const {
    if (!inputs_.fx_vols[currency]) return;
    const std::vector<ir::Curve::Node>& nodes = inputs_.fx_vols[currency]->variance.nodes;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const CvaSensitivity key = {nodes.size() > 1 ? "vega_by_pillar" : "vega",
                                    inputs_.pair_of(currency),
                                    {},
                                    nodes.size() > 1 ? nodes[i].time : 0};
        list.push_back({key, 2e-4, true,
                        [=](RateInputs& inputs, double size) {
                            inputs.fx_vols[currency]->variance.nodes[i].quote += size;
                        },
                        i == 0 ? 0 : nodes[i - 1].time});
    }
}

void CvaGreeks::list_correlations(std::span<const std::size_t> currencies,
                                  std::vector<Difference>& list) const {
    std::vector<std::string> drivers;
    for (const std::size_t place : currencies)
        std::ranges::move(inputs_.drivers_of(place), std::back_inserter(drivers));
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
        list.push_back({{"correlation", entry.between[0], entry.between[1]},
                        entry.value > 0 ? -2e-3 : 2e-3,
                        true,
                        [=](RateInputs& inputs, double size) {
                            inputs.drivers.correlations[i].value += size;
                        }});
    }
}

std::vector<CvaGreeks::Row> CvaGreeks::take_differences(const RateRun& run, const CvaMeans& unmoved,
                                                        std::vector<Difference> list) const {
    std::vector<double> last_times(run.sets.size());
    std::ranges::transform(run.sets, last_times.begin(), last_time_of);
    const double last = std::ranges::max(last_times);
    std::erase_if(list, [&](const Difference& one) { return one.starts > last; });

    const bool has_rights = run.sets.front()->set->has_rights();
    const std::size_t sides = has_rights ? 2 : 1;
    const auto size_of = [&](std::size_t job) {
        return list[job / sides].step * (has_rights ? steps_with_rights : 1) *
               (job % sides ? -1 : 1);
    };
    // A GPU would wait for the parts of a plan that one thread makes, so each makes a whole plan.
    const unsigned at_once = context_.works_beside_device() ? context_.threads : 1;
    const ExecutionContext each = {context_.planner, context_.device, context_.threads / at_once};
    std::mutex device;
    std::vector<CvaMeans> cvas(list.size() * sides, CvaMeans(run.sets.size()));
    parallel_for(cvas.size(), at_once, [&](std::size_t job, unsigned) {
        const Difference& difference = list[job / sides];
        try {
            RateInputs inputs = inputs_;
            difference.move(inputs, size_of(job));
            RateRun moved(run.sets, inputs, settings_, each,
                          difference.keeps_curves ? &run : nullptr);
            {
                const std::lock_guard lock(device);
                moved.net({});
            }
            cvas[job] = cva_of(moved);
        } catch (const FieldError&) {
            cvas[job].assign(run.sets.size(), std::nullopt);
        }
    });

    std::vector<Row> rows;
    for (std::size_t job = 0; job < cvas.size(); job += sides) {
        const double width = static_cast<double>(sides) * size_of(job);
        Row& row =
            rows.emplace_back(Row{list[job / sides].key, {run.sets.size(), ReplicateMeans{}}});
        for (std::size_t i = 0; i < run.sets.size(); ++i) {
            // Such a pillar only moves the set's paths about.
            if (list[job / sides].starts > last_times[i]) continue;
            add_means(1 / width, cvas[job][i], row.means[i]);
            add_means(-1 / width, (has_rights ? cvas[job + 1] : unmoved)[i], row.means[i]);
        }
    }
    return rows;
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

void CvaGreeks::add_by_adjoint(RateRun& run, const CvaMeans& unmoved,
                               std::vector<Row>& rows) const {
    run.net({.adjoints = gaussian::Adjoints::derivatives});
    std::vector<std::vector<ReplicateMeans>> adjoints(run.sets.size());
    parallel_for(adjoints.size(), context_.threads, [&](std::size_t i, unsigned) {
        if (unmoved[i])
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
            if (unmoved[i]) row.means[i].emplace();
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

void CvaGreeks::add(RateRun& run, std::span<SetExposure> results) const {
    const CvaMeans unmoved = cva_of(run);
    if (std::ranges::none_of(unmoved, [](const auto& cva) { return cva.has_value(); })) return;
    const std::vector<std::size_t> currencies = run.sets.front()->set->currencies();
    const bool has_rights = run.sets.front()->set->has_rights();
    std::vector<Difference> list;
    for (const std::size_t currency : currencies) {
        list_short_rate(currency, list);
        list_exchange_rate(currency, list);
    }
    list_correlations(currencies, list);
    for (const Moved& moved : moved_) {
        if (has_rights && !moved.bump.is_of_the_model() &&
            std::ranges::binary_search(currencies, moved.bump.currency))
            list.push_back(difference_of(moved.bump));
    }
    std::vector<Row> rows = take_differences(run, unmoved, std::move(list));
    if (!has_rights) add_by_adjoint(run, unmoved, rows);
    add_vega_totals(rows);

    for (std::size_t i = 0; i < run.sets.size(); ++i) {
        if (!unmoved[i]) continue;
        SetExposure& result = results[run.sets[i]->set->place];
        // A pillar that no payment depends on is left with the bootstrap's rounding.
        const double rounding = 1e-5 * mean_of(*unmoved[i]);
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
