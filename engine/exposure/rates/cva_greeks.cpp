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
    const bool has_rights = run.sets.front()->set->has_rights();
    for (const Moved& moved : moved_) {
        if (has_rights && is_of_curves(moved.bump, currencies))
            list.push_back(input_of(moved.bump));
    }
    double last = 0;
    for (std::size_t i = 0; i < run.sets.size(); ++i) last = std::max(last, run.last_time(i));
    std::erase_if(list, [&](const Input& one) { return one.starts > last; });
    parallel_for(list.size(), context_.threads, [&](std::size_t i, unsigned) {
        if (list[i].reach == Reach::noises && !has_rights) find_slopes(run, list[i]);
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

std::vector<CvaMeans> CvaGreeks::take_differences(const RateRun& run, const CvaMeans& unmoved,
                                                  std::span<const Input> list) {
    const bool has_rights = run.sets.front()->set->has_rights();
    struct Side {
        std::size_t input;
        double size;
    };
    std::vector<Side> sides;
    for (std::size_t i = 0; i < list.size(); ++i) {
        const double size = list[i].step * (has_rights ? steps_with_rights : 1);
        if (has_rights || list[i].slopes.size() < run.periods().size()) sides.push_back({i, size});
        if (has_rights) sides.push_back({i, -size});
    }
    // A GPU would wait for the parts of a plan that one thread makes, so several are made at once.
    const auto at_once = static_cast<unsigned>(std::clamp<std::size_t>(
        sides.size(), 1, context_.works_beside_device() ? context_.threads : 1));
    const ExecutionContext each = {context_.planner, context_.device, context_.threads / at_once};
    std::vector<CvaMeans> cvas(sides.size(), CvaMeans(run.sets.size()));
    parallel_for(sides.size(), at_once, [&](std::size_t job, unsigned) {
        const Input& input = list[sides[job].input];
        try {
            RateInputs inputs = inputs_;
            input.move(inputs, sides[job].size);
            RateRun moved(run.sets, inputs, settings_, each, SetProgram::Inputs::weights,
                          input.reach == Reach::curves ? nullptr : &run);
            {
                const std::lock_guard lock(device_);
                moved.net({});
            }
            cvas[job] = cva_of(moved, each.threads);
        } catch (const FieldError&) {
            cvas[job].assign(run.sets.size(), std::nullopt);
        }
    });

    std::vector<CvaMeans> result(list.size(), CvaMeans(run.sets.size()));
    for (std::size_t job = 0; job < sides.size(); job += has_rights ? 2 : 1) {
        const double width = (has_rights ? 2 : 1) * sides[job].size;
        for (std::size_t i = 0; i < run.sets.size(); ++i) {
            std::optional<ReplicateMeans>& means = result[sides[job].input][i] = ReplicateMeans{};
            add_means(1 / width, cvas[job][i], means);
            add_means(-1 / width, (has_rights ? cvas[job + 1] : unmoved)[i], means);
        }
    }
    return result;
}

std::vector<CvaMeans> CvaGreeks::noise_derivatives(const RateRun& run, const CvaMeans& unmoved,
                                                   std::span<const Input> list) const {
    std::vector<CvaMeans> result(list.size(), CvaMeans(run.sets.size()));
    parallel_for(run.sets.size(), context_.threads, [&](std::size_t set, unsigned) {
        if (!unmoved[set]) return;
        const std::vector<ReplicateMeans> adjoints = run.noise_adjoints(set);
        for (std::size_t i = 0; i < list.size(); ++i) {
            const auto slopes = list[i].slopes.find(run.sets[set]->call_fraction());
            if (slopes != list[i].slopes.end())
                result[i][set] = derivative_of(slopes->second, adjoints);
        }
    });
    return result;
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

std::vector<CvaMeans> CvaGreeks::curve_derivatives(const RateRun& run,
                                                   const CvaMeans& unmoved) const {
    const std::vector<std::size_t> currencies = run.sets.front()->currencies();
    std::vector<std::vector<double>> slopes(moved_.size());
    for (std::size_t i = 0; i < moved_.size(); ++i) {
        const auto& [bump, sides] = moved_[i];
        if (!is_of_curves(bump, currencies) || sides.value().empty()) continue;
        slopes[i] = knots_.values_in(sides.value()[0]);
        const std::vector<double> down = knots_.values_in(sides.value()[1]);
        for (std::size_t knot = 0; knot < down.size(); ++knot)
            slopes[i][knot] = (slopes[i][knot] - down[knot]) / (2 * bump.move.size);
    }
    std::vector<CvaMeans> result(moved_.size(), CvaMeans(run.sets.size()));
    parallel_for(run.sets.size(), context_.threads, [&](std::size_t set, unsigned) {
        if (!unmoved[set]) return;
        const std::vector<ReplicateMeans> adjoints =
            knots_.pull_back(run.adjoints(set), run.buckets(set), run.sets[set]->dates);
        for (std::size_t i = 0; i < slopes.size(); ++i) {
            if (!slopes[i].empty()) result[i][set] = derivative_of(slopes[i], adjoints);
        }
    });
    return result;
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

void CvaGreeks::add_refit(const Moved& moved, std::span<const Row> rows, CvaMeans& means) const {
    const auto& currency = inputs_.curves.currencies()[moved.bump.currency];
    if (!currency.swaptions || moved.sides.value().empty()) return;
    const std::vector<double> refit = refit_by(moved);
    std::size_t pillar = 0;
    for (const Row& vega : rows) {
        if (!vega.key.name.starts_with("normal_vega") || vega.key.of != currency.name) continue;
        for (std::size_t i = 0; i < means.size() && refit[pillar] != 0; ++i)
            add_means(refit[pillar], vega.means[i], means[i]);
        ++pillar;
    }
}

std::vector<CvaGreeks::Row> CvaGreeks::rows_of(RateRun& run, const CvaMeans& unmoved) {
    const std::vector<std::size_t> currencies = run.sets.front()->currencies();
    const bool has_rights = run.sets.front()->set->has_rights();
    const std::vector<Input> list = inputs_of(run);
    std::vector<CvaMeans> of_noises;
    std::vector<CvaMeans> of_curves;
    std::vector<CvaMeans> differences;
    const auto take_adjoints = [&] {
        {
            const std::lock_guard lock(device_);
            run.net({.adjoints = gaussian::Adjoints::derivatives});
        }
        of_noises = noise_derivatives(run, unmoved, list);
        build_sides(currencies);
        of_curves = curve_derivatives(run, unmoved);
    };
    const auto take_the_rest = [&] { differences = take_differences(run, unmoved, list); };
    has_rights ? take_the_rest()
               : alongside(context_.works_beside_device(), take_adjoints, take_the_rest);

    std::vector<Row> rows;
    for (std::size_t i = 0; i < list.size(); ++i) {
        CvaMeans& means = rows.emplace_back(Row{list[i].key, std::move(differences[i])}).means;
        for (std::size_t set = 0; set < means.size(); ++set) {
            if (!has_rights && of_noises[i][set]) means[set] = of_noises[i][set];
            // Such a pillar only moves the set's paths about.
            if (list[i].starts > run.last_time(set)) means[set] = ReplicateMeans{};
        }
    }
    for (std::size_t i = 0; i < of_curves.size(); ++i) {
        if (!is_of_curves(moved_[i].bump, currencies)) continue;
        add_refit(moved_[i], rows, of_curves[i]);
        rows.push_back({key_of(moved_[i].bump), std::move(of_curves[i])});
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
