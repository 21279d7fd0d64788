#include "engine/risk/method_run.hpp"

#include <algorithm>
#include <cmath>

#include "engine/risk/assess.hpp"
#include "engine/risk/past_moves.hpp"

namespace ulam::risk {
namespace {

MoveSource past_moves(const Panel& panel, std::size_t first, std::size_t days) {
    return [&panel, first, days](std::span<const std::size_t> scenarios, const OnTile& on_tile) {
        Dense moves(panel.factors.size(), scenarios.size());
        for (std::size_t j = 0; j < scenarios.size(); ++j)
            std::ranges::copy(panel.moves(first + scenarios[j], 1, days).values, &moves(0, j));
        on_tile(0, moves);
    };
}

MoveSource filtered_source(const Workings& workings, MoveRange range, std::size_t days) {
    const auto all = std::make_shared<Dense>(filtered_moves(
        *workings.scope.panel, range.first, range.count, days, workings.request.covariance.decay));
    return [all](std::span<const std::size_t> scenarios, const OnTile& on_tile) {
        Dense moves(all->rows, scenarios.size());
        for (std::size_t j = 0; j < scenarios.size(); ++j)
            std::copy_n(&(*all)(0, scenarios[j]), all->rows, &moves(0, j));
        on_tile(0, moves);
    };
}

MoveSource drawn_moves(Sampler& sampler, double root_days) {
    return [&sampler, root_days](std::span<const std::size_t> scenarios, const OnTile& on_tile) {
        sampler.moves(scenarios, [&](std::size_t first, Dense& moves) {
            for (double& move : moves.values) move *= root_days;
            on_tile(first, moves);
        });
    };
}

/// The trades' losses, by their places in the book. What they miss of `total`, by rounding or by
/// smoothing, is shared out by size.
std::vector<double> shares_of(double total, const Dense& profits, std::size_t column,
                              const Workings& workings) {
    double missing = total;
    double size = 0;
    for (std::size_t i = 0; i < profits.rows; ++i) {
        missing += profits(i, column);
        size += std::abs(profits(i, column));
    }
    std::vector<double> shares(workings.book_size);
    for (std::size_t i = 0; i < profits.rows && size > 0; ++i) {
        const double profit = profits(i, column);
        shares[workings.scope.places[i]] = missing * std::abs(profit) / size - profit + 0.0;
    }
    return shares;
}

/// The measures and the worst scenarios of one distribution.
std::vector<Measure> read_tails(Workings& workings, Method method, const MoveSource& source,
                                const FullValuer::Profits& valued, Distribution& distribution) {
    const Request& request = workings.request;
    const std::span<const double> pnl = valued.pnl;
    const std::span<const double> errors = valued.errors;
    if (!std::ranges::all_of(pnl, [](double profit) { return std::abs(profit) < 1e150; }))
        throw InputError("a profit or loss is too large to hold: check the history and quantities");
    const bool is_past = !draws_moves(method);
    std::vector<Measure> measures;
    std::vector<Weights> means;
    for (const double confidence : request.confidences) {
        const Tail tail =
            measure_tail(pnl, confidence, request.quantile, is_past ? distribution.horizon - 1 : 0);
        Measure& measure =
            measures.emplace_back(Measure{confidence, distribution.horizon, pnl.size(), tail.var,
                                          tail.es, tail.var_error, tail.es_error});
        for (const auto& [scenario, weight] : tail.var_weights)
            measure.pricing_error += errors.empty() ? 0 : weight * errors[scenario];
        measure.groups = workings.groups.measure(pnl, valued.by_group, measure);
        // A past day can be looked up, but one drawn scenario would be only noise.
        means.push_back(is_past ? tail.var_weights : tail.near_var);
        means.push_back(tail.es_weights);
    }
    const std::vector<std::size_t> worst = worst_of(pnl, request.worst);
    for (const std::size_t scenario : worst) means.push_back({{scenario, 1.0}});

    const Dense profits = method == Method::delta_gamma ? workings.greeks->by_trade(source, means)
                                                        : workings.full.by_trade(source, means);
    std::size_t column = 0;
    for (Measure& measure : measures) {
        measure.var_by_trade = shares_of(measure.var, profits, column++, workings);
        measure.es_by_trade = shares_of(measure.es, profits, column++, workings);
    }
    for (const std::size_t scenario : worst) {
        const std::vector<double> trades = profits.part(column++, 1).values;
        const auto lowest = std::ranges::min_element(trades);
        distribution.worst.push_back(
            {scenario, workings.scope.places[lowest - trades.begin()], *lowest});
    }
    return measures;
}

Measure scaled_to(std::size_t horizon, Measure measure) {
    const double scale =
        std::sqrt(static_cast<double>(horizon) / static_cast<double>(measure.horizon));
    measure.horizon = horizon;
    for (double* amount :
         {&measure.var, &measure.es, &measure.var_error, &measure.es_error, &measure.pricing_error})
        *amount *= scale;
    for (double& share : measure.var_by_trade) share *= scale;
    for (double& share : measure.es_by_trade) share *= scale;
    for (std::vector<GroupVar>& groups : measure.groups) {
        for (GroupVar& group : groups)
            group = {scale * group.standalone, scale * group.incremental};
    }
    return measure;
}

DeviceQuadratic book_on_device(const Workings& workings) {
    return {workings.greeks->book(), workings.scope.panel->factors.size(),
            workings.draws.arithmetic, *workings.device};
}

/// The length of the moves that are valued for a horizon.
std::size_t days_valued(const Request& request, std::size_t horizon) {
    return request.scaling == Scaling::overlap ? horizon : 1;
}

/// The daily moves that a method of past moves uses.
MoveRange range_of(Workings& workings, Method method) {
    const Request& request = workings.request;
    const Scope& scope = workings.scope;
    if (method != Method::stressed) return {scope.first, scope.count};
    const std::size_t end = scope.first + scope.count;
    const std::size_t days = days_valued(request, request.horizons.front());
    MoveRange worst = worst_twelve_months(
        std::span(scope.panel->dates).subspan(scope.earliest, end + 1 - scope.earliest),
        workings.past_profits(scope.earliest, end, days).pnl, days, request.confidences.front(),
        request.quantile);
    if (worst.count <= days_valued(request, std::ranges::max(request.horizons)))
        throw InputError("horizon: is too long for the twelve months of a stressed VaR");
    worst.first += scope.earliest;
    return worst;
}

}  // namespace

Covariance Workings::estimate(std::size_t first, std::size_t count) const {
    std::vector<int> kinds;
    for (const Factor& factor : scope.panel->factors)
        kinds.push_back(static_cast<int>(factor.kind));
    return estimate_covariance(scope.panel->moves(first, count), kinds, request.covariance,
                               *device);
}

FullValuer::Profits Workings::past_profits(std::size_t first, std::size_t last, std::size_t days) {
    auto& [pnl, errors, by_group] = valued[days];
    std::size_t first_valued = scope.first + scope.count + 1 - days - pnl.size();
    if (first < first_valued) {
        const auto earlier =
            full.profits(past_moves(*scope.panel, first, days), first_valued - first);
        pnl.insert(pnl.begin(), earlier.pnl.begin(), earlier.pnl.end());
        errors.insert(errors.begin(), earlier.errors.begin(), earlier.errors.end());
        by_group.insert(by_group.begin(), earlier.by_group.begin(), earlier.by_group.end());
        first_valued = first;
    }
    const auto part = [&](const std::vector<double>& all, std::size_t each) {
        const double* start = all.data() + each * (first - first_valued);
        return std::vector(start, start + each * (last + 1 - days - first));
    };
    return {part(pnl, 1), part(errors, 1), part(by_group, groups.rows())};
}

MethodResult run_method(Workings& workings, Method method, std::size_t count) {
    const Request& request = workings.request;
    const Scope& scope = workings.scope;
    std::optional<Sampler> sampler;
    if (draws_moves(method)) sampler.emplace(workings.covariance, workings.draws, *workings.device);
    const MoveRange range = range_of(workings, method);
    const Dense parts =
        method == Method::delta_gamma ? sampler->profits(book_on_device(workings), count) : Dense();

    MethodResult result{method};
    std::vector<Measure> measures;
    for (const std::size_t horizon : request.horizons) {
        const std::size_t days = days_valued(request, horizon);
        if (result.distributions.empty() || result.distributions.back().horizon != days) {
            Distribution& distribution = result.distributions.emplace_back(Distribution{days});
            const double root_days = std::sqrt(static_cast<double>(days));
            const MoveSource source = sampler ? drawn_moves(*sampler, root_days)
                                      : method == Method::filtered
                                          ? filtered_source(workings, range, days)
                                          : past_moves(*scope.panel, range.first, days);
            FullValuer::Profits profits;
            if (method == Method::delta_gamma) {
                profits.pnl = join_parts(parts, root_days);
                profits.by_group = workings.greeks->by_group(source, count, workings.groups);
            } else if (sampler || method == Method::filtered) {
                profits = workings.full.profits(source, sampler ? count : range.count + 1 - days);
            } else {
                profits = workings.past_profits(range.first, range.first + range.count, days);
            }
            if (method != Method::delta_gamma) workings.full.sharpen_tail(source, profits);
            for (std::size_t i = 0; i < profits.pnl.size() && !sampler; ++i) {
                distribution.dates.emplace_back(scope.panel->dates[range.first + i],
                                                scope.panel->dates[range.first + i + days]);
            }
            measures = read_tails(workings, method, source, profits, distribution);
            distribution.pnl = std::move(profits.pnl);
            distribution.by_trade = workings.groups.by_trade(profits.by_group);
        }
        for (const Measure& measure : measures)
            result.measures.push_back(scaled_to(horizon, measure));
    }
    return result;
}

std::vector<Forecasts> backtest(Workings& workings, Method method, std::size_t count) {
    const Request& request = workings.request;
    const Scope& scope = workings.scope;
    std::optional<DeviceQuadratic> book;
    if (method == Method::delta_gamma) book = book_on_device(workings);
    const auto profits_as_of = [&](std::size_t date, std::size_t days) {
        const std::size_t first = scope.first_before(date);
        if (method == Method::historical) return workings.past_profits(first, date, days).pnl;
        if (method == Method::filtered) {
            return workings.full
                .profits(filtered_source(workings, {first, date - first}, days),
                         date + 1 - first - days)
                .pnl;
        }
        Sampler sampler(workings.estimate(first, date - first), workings.draws, *workings.device);
        const double root_days = std::sqrt(static_cast<double>(days));
        return book ? join_parts(sampler.profits(*book, count), root_days)
                    : workings.full.profits(drawn_moves(sampler, root_days), count).pnl;
    };

    std::vector<Forecasts> result;
    const std::size_t end = scope.first + scope.count;
    for (const std::size_t horizon : request.horizons) {
        if (horizon > scope.tested) continue;
        for (const double confidence : request.confidences) result.push_back({confidence, horizon});
        const std::size_t days = days_valued(request, horizon);
        const double scale = std::sqrt(static_cast<double>(horizon) / static_cast<double>(days));
        // Periods that overlapped would share their exceptions, which the tests take as
        // independent.
        for (std::size_t date = end - scope.tested / horizon * horizon; date < end;
             date += horizon) {
            const std::vector<double> pnl = profits_as_of(date, days);
            const double outcome = workings.past_profits(date, date + horizon, horizon).pnl.front();
            for (Forecasts& forecasts : std::span(result).last(request.confidences.size())) {
                const double var =
                    scale * measure_tail(pnl, forecasts.confidence, request.quantile).var;
                forecasts.dates.push_back(scope.panel->dates[date + horizon]);
                forecasts.pnl.push_back(outcome);
                forecasts.var.push_back(var);
                forecasts.exceeded.push_back(-outcome > var);
            }
        }
    }
    for (Forecasts& forecasts : result)
        forecasts.coverage = test_coverage(forecasts.exceeded, forecasts.confidence);
    return result;
}

}  // namespace ulam::risk
