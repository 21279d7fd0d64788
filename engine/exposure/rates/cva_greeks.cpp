#include "engine/exposure/rates/cva_greeks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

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

bool is_of_curves(const RateBump& bump, std::span<const std::size_t> currencies) {
    return !bump.is_of_the_model() && std::ranges::binary_search(currencies, bump.currency);
}

CvaMeans cva_of(const RateRun& run, unsigned threads) {
    CvaMeans result(run.sets.size());
    parallel_for(result.size(), threads, [&](std::size_t i, unsigned) {
        const std::optional<Credit>& credit = run.sets[i]->terms->credit;
        try {
            if (credit && !run.fault(i)) result[i] = cva_of(run.means(i), *credit).means;
        } catch (const FieldError&) {
            result[i].reset();
        }
    });
    return result;
}

ReplicateMeans derivative_of(std::span<const double> slopes,
                             std::span<const ReplicateMeans> adjoints) {
    ReplicateMeans sum = {};
    for (std::size_t i = 0; i < slopes.size(); ++i) {
        if (slopes[i] != 0) add_times(slopes[i], adjoints[i], sum);
    }
    return sum;
}

void add_means(double size, const std::optional<ReplicateMeans>& part,
               std::optional<ReplicateMeans>& sum) {
    if (!part) sum.reset();
    if (part && sum) add_times(size, *part, *sum);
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

}  // namespace

CvaGreeks::CvaGreeks(const RateInputs& inputs, const Settings& settings,
                     const ExecutionContext& context)
    : inputs_(inputs), settings_(settings), context_(context), knots_(inputs.curves) {
    for (RateBump& bump : rate_bumps(inputs.curves, true)) {
        if (bump.move.kind == MoveKind::fx) bump.move.size = 5e-4;
        moved_.push_back({std::move(bump)});
    }
}

CvaGreeks::Input CvaGreeks::input_of(const RateBump& bump) {
    const Reach other = bump.is_of_the_model() ? Reach::model : Reach::curves;
    return {key_of(bump), bump.move.size, bump.move.kind == MoveKind::vol ? Reach::noises : other,
            [move = bump.move](RateInputs& inputs, double size) {
                rates::RateMove sized = move;
                sized.size = size;
                inputs.curves = inputs.curves.moved({&sized, 1});
            }};
}

void CvaGreeks::list_short_rate(std::size_t currency, std::vector<Input>& list) const {
    double reached = 0;
    for (const Moved& moved : moved_) {
        const RateBump& bump = moved.bump;
        if (bump.currency != currency) continue;
        if (bump.move.kind == MoveKind::mean_reversion) list.push_back(input_of(bump));
        if (is_vol_pillar(bump, inputs_.curves))
            list.emplace_back(input_of(bump)).starts = std::exchange(reached, bump.key.time);
    }
}

void CvaGreeks::list_exchange_rate(std::size_t currency, std::vector<Input>& list) const {
    if (!inputs_.fx_vols[currency]) return;
    const std::vector<ir::Curve::Node>& nodes = inputs_.fx_vols[currency]->variance.nodes;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
        const CvaSensitivity key = {nodes.size() > 1 ? "vega_by_pillar" : "vega",
                                    inputs_.pair_of(currency),
                                    {},
                                    nodes.size() > 1 ? nodes[i].time : 0};
        list.push_back({key, 2e-4, Reach::noises,
                        [=](RateInputs& inputs, double size) {
                            inputs.fx_vols[currency]->variance.nodes[i].quote += size;
                        },
                        i == 0 ? 0 : nodes[i - 1].time});
    }
}

void CvaGreeks::list_correlations(std::span<const std::size_t> currencies,
                                  std::vector<Input>& list) const {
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
                        Reach::noises,
                        [=](RateInputs& inputs, double size) {
                            inputs.drivers.correlations[i].value += size;
                        }});
    }
}

std::vector<CvaGreeks::Input> CvaGreeks::inputs_of(const RateRun& run) const {
    const std::vector<std::size_t> currencies = run.sets.front()->currencies();
    std::vector<Input> list;
    for (const std::size_t currency : currencies) {
        list_short_rate(currency, list);
        list_exchange_rate(currency, list);
    }
    list_correlations(currencies, list);
    for (std::size_t i = 0; i < moved_.size(); ++i) {
        if (is_of_curves(moved_[i].bump, currencies))
            list.emplace_back(input_of(moved_[i].bump)).moved = i;
    }
    double last = 0;
    for (std::size_t i = 0; i < run.sets.size(); ++i) last = std::max(last, run.last_time(i));
    std::erase_if(list, [&](const Input& one) { return one.starts > last; });
    parallel_for(list.size(), context_.threads, [&](std::size_t i, unsigned) {
        if (list[i].reach == Reach::noises && !run.periods().empty()) find_slopes(run, list[i]);
        choose_differences(run, list[i]);
    });
    return list;
}

void CvaGreeks::find_slopes(const RateRun& run, Input& input) const {
    // These are differences in double, with no paths to call for a long step.
    const double step = input.step / 10;
    try {
        RateInputs inputs = inputs_;
        input.move(inputs, step);
        const Dynamics moved(inputs, run.sets.front()->currencies(), run.sets.front()->root(),
                             Dynamics::Covariances::none);
        for (const auto& [fraction, periods] : run.periods()) {
            if (auto slopes = periods.slopes(moved, step))
                input.slopes[fraction] = std::move(*slopes);
        }
    } catch (const FieldError&) {
        input.slopes.clear();
    }
}

void CvaGreeks::choose_differences(const RateRun& run, Input& input) const {
    for (std::size_t i = 0; i < run.sets.size(); ++i) {
        const DatedSet& dated = *run.sets[i];
        const bool has_adjoint = input.reach == Reach::curves
                                     ? !dated.set->has_rights_in(moved_[input.moved].bump.currency)
                                     : input.slopes.contains(dated.call_fraction());
        if (!has_adjoint && dated.terms->credit && !run.fault(i)) input.differenced.push_back(i);
    }
}

void CvaGreeks::take_differences(const RateRun& run, const CvaMeans& unmoved,
                                 std::span<const Input> list, std::span<Row> rows) {
    const bool has_rights = run.sets.front()->set->has_rights();
    struct Side {
        std::size_t input;
        double size;
        CvaMeans cvas;
    };
    std::vector<Side> sides;
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i].differenced.empty()) continue;
        const double size = list[i].step * (has_rights ? steps_with_rights : 1);
        sides.push_back({i, size, CvaMeans(list[i].differenced.size())});
        if (has_rights) sides.push_back({i, -size, sides.back().cvas});
    }
    // A GPU would wait for the parts of a plan that one thread makes, so several are made at once.
    const auto at_once = static_cast<unsigned>(std::clamp<std::size_t>(
        sides.size(), 1, context_.works_beside_device() ? context_.threads : 1));
    const ExecutionContext each = {context_.planner, context_.device, context_.threads / at_once};
    parallel_for(sides.size(), at_once, [&](std::size_t job, unsigned) {
        const Input& input = list[sides[job].input];
        std::vector<const DatedSet*> sets;
        sets.reserve(input.differenced.size());
        for (const std::size_t set : input.differenced) sets.push_back(run.sets[set]);
        try {
            RateInputs inputs = inputs_;
            input.move(inputs, sides[job].size);
            RateRun moved(sets, inputs, settings_, each, SetProgram::Inputs::weights,
                          input.reach == Reach::curves ? nullptr : &run);
            {
                const std::lock_guard lock(device_);
                moved.net({});
            }
            sides[job].cvas = cva_of(moved, each.threads);
        } catch (const FieldError&) {
            // The input is left out, with a warning.
        }
    });

    for (std::size_t job = 0; job < sides.size(); job += has_rights ? 2 : 1) {
        const Side& up = sides[job];
        const double width = (has_rights ? 2 : 1) * up.size;
        for (std::size_t i = 0; i < up.cvas.size(); ++i) {
            const std::size_t set = list[up.input].differenced[i];
            std::optional<ReplicateMeans>& means = rows[up.input].means[set] = ReplicateMeans{};
            add_means(1 / width, up.cvas[i], means);
            add_means(-1 / width, has_rights ? sides[job + 1].cvas[i] : unmoved[set], means);
        }
    }
}

void CvaGreeks::take_noises(const RateRun& run, const CvaMeans& unmoved,
                            std::span<const Input> list, std::span<Row> rows) const {
    parallel_for(run.sets.size(), context_.threads, [&](std::size_t set, unsigned) {
        if (!unmoved[set] || run.periods().empty()) return;
        const std::vector<ReplicateMeans> adjoints = run.noise_adjoints(set);
        for (std::size_t i = 0; i < list.size(); ++i) {
            const auto slopes = list[i].slopes.find(run.sets[set]->call_fraction());
            if (slopes != list[i].slopes.end())
                rows[i].means[set] = derivative_of(slopes->second, adjoints);
        }
    });
}

void CvaGreeks::build_sides(std::span<const std::size_t> currencies) {
    parallel_for(moved_.size(), context_.threads, [&](std::size_t i, unsigned) {
        auto& [bump, sides] = moved_[i];
        const bool is_fitted = is_vol_pillar(bump, inputs_.curves) &&
                               inputs_.curves.currencies()[bump.currency].swaptions &&
                               std::ranges::binary_search(currencies, bump.currency);
        if (sides || !(is_fitted || is_of_curves(bump, currencies))) return;
        try {
            sides = {bump.applied(inputs_.curves, 1), bump.applied(inputs_.curves, -1)};
        } catch (const FieldError&) {
            sides.emplace();
        }
    });
}

void CvaGreeks::take_curves(const RateRun& run, const CvaMeans& unmoved,
                            std::span<const Input> list, std::span<Row> rows) const {
    std::vector<std::vector<double>> slopes(list.size());
    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i].reach != Reach::curves) continue;
        const std::vector<rates::RateMarket>& sides = moved_[list[i].moved].sides.value();
        if (sides.empty()) continue;
        slopes[i] = knots_.values_in(sides[0]);
        const std::vector<double> down = knots_.values_in(sides[1]);
        for (std::size_t knot = 0; knot < down.size(); ++knot)
            slopes[i][knot] = (slopes[i][knot] - down[knot]) / (2 * list[i].step);
    }
    parallel_for(run.sets.size(), context_.threads, [&](std::size_t set, unsigned) {
        if (!unmoved[set]) return;
        const std::vector<ReplicateMeans> adjoints =
            knots_.pull_back(run.adjoints(set), run.buckets(set), run.sets[set]->dates);
        for (std::size_t i = 0; i < list.size(); ++i) {
            if (!slopes[i].empty() && list[i].is_by_adjoint(set))
                rows[i].means[set] = derivative_of(slopes[i], adjoints);
        }
    });
}

std::vector<double> CvaGreeks::refit_by(const Moved& moved) const {
    const std::size_t currency = moved.bump.currency;
    const auto slopes_of = [&](const Moved& one) {
        const auto& up = one.sides.value().at(0).currencies()[currency].model.vols;
        const auto& down = one.sides.value().at(1).currencies()[currency].model.vols;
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
        const bool is_refused = pillar.sides.value().empty();
        const std::vector<double> slopes = is_refused ? rest : slopes_of(pillar);
        const std::size_t own = moves.size();
        moves.push_back(is_refused || slopes[own] == 0 ? 0 : rest[own] / slopes[own]);
        for (std::size_t i = own; i < rest.size(); ++i) rest[i] -= moves.back() * slopes[i];
    }
    return moves;
}

void CvaGreeks::add_refit(const Input& input, std::span<const Row> rows, CvaMeans& means) const {
    const Moved& moved = moved_[input.moved];
    const auto& currency = inputs_.curves.currencies()[moved.bump.currency];
    if (!currency.swaptions || moved.sides.value().empty()) return;
    const std::vector<double> refit = refit_by(moved);
    std::size_t pillar = 0;
    for (const Row& vega : rows) {
        if (!vega.key.name.starts_with("normal_vega") || vega.key.of != currency.name) continue;
        for (std::size_t i = 0; i < means.size() && refit[pillar] != 0; ++i) {
            if (input.is_by_adjoint(i)) add_means(refit[pillar], vega.means[i], means[i]);
        }
        ++pillar;
    }
}

std::vector<CvaGreeks::Row> CvaGreeks::rows_of(RateRun& run, const CvaMeans& unmoved) {
    const std::vector<Input> list = inputs_of(run);
    std::vector<Row> rows;
    rows.reserve(list.size());
    for (const Input& input : list) rows.push_back({input.key, CvaMeans(run.sets.size())});
    const auto take_adjoints = [&] {
        {
            const std::lock_guard lock(device_);
            run.net({.adjoints = gaussian::Adjoints::derivatives});
        }
        take_noises(run, unmoved, list, rows);
        build_sides(run.sets.front()->currencies());
        take_curves(run, unmoved, list, rows);
    };
    // The runs for rights are many, and must stay on the thread that a caller can interrupt.
    alongside(
        context_.works_beside_device(), [&] { take_differences(run, unmoved, list, rows); },
        take_adjoints);

    for (std::size_t i = 0; i < list.size(); ++i) {
        if (list[i].reach == Reach::curves) add_refit(list[i], rows, rows[i].means);
        for (std::size_t set = 0; set < run.sets.size(); ++set) {
            // Such a pillar only moves the set's paths about.
            if (list[i].starts > run.last_time(set)) rows[i].means[set] = ReplicateMeans{};
        }
    }
    return rows;
}

void CvaGreeks::add(RateRun& run, std::span<SetExposure> results) {
    const CvaMeans unmoved = cva_of(run, context_.threads);
    if (std::ranges::none_of(unmoved, [](const auto& cva) { return cva.has_value(); })) return;
    std::vector<Row> rows = rows_of(run, unmoved);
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
