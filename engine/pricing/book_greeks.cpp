#include "engine/pricing/book_greeks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/exact/exact_greeks.hpp"
#include "engine/exact/exact_price.hpp"
#include "engine/exact/quote_greeks.hpp"
#include "engine/exact/rate_prices.hpp"
#include "engine/greeks/currency_greeks.hpp"
#include "engine/greeks/greeks_estimator.hpp"
#include "engine/greeks/pair_deltas.hpp"
#include "engine/plan/effort.hpp"
#include "engine/runtime/parallel.hpp"
#include "models/base/hash.hpp"
#include "models/market/currencies.hpp"

namespace ulam {
namespace {

/// A GPU waits for the first batch to be planned, so that one is small.
constexpr std::size_t first_greeks_bytes = std::size_t{64} << 20;
constexpr std::size_t most_greeks_bytes = std::size_t{256} << 20;
/// The last rounds of a batch are of few trades, and leave part of a GPU idle.
constexpr std::size_t most_greeks_bytes_on_gpu = std::size_t{768} << 20;

/// A solver's Greeks of an American are better and far cheaper than those of trained rules, so even
/// one whose price is simulated takes them.
bool has_exact_greeks(const Position& position, const Plan& plan, const Settings& settings) {
    return plan.exercise && plan.horizon > 0 && std::holds_alternative<American>(position.terms) &&
           settings.greeks_method == GreeksMethod::adjoint && has_exact_method(position);
}

/// One round of paths, for those of some estimators that want one.
class GreeksRound {
public:
    GreeksRound() = default;
    explicit GreeksRound(std::span<GreeksEstimator* const> estimators) {
        for (GreeksEstimator* estimator : estimators) {
            const std::optional<SensitivityPlan::Round>& wanted = estimator->wanted();
            if (!wanted) continue;
            waiting_.push_back({estimator, prices_.size(), adjoints_.size()});
            std::ranges::copy(wanted->prices, std::back_inserter(prices_));
            std::ranges::copy(wanted->adjoints, std::back_inserter(adjoints_));
        }
    }

    [[nodiscard]] bool empty() const { return waiting_.empty(); }

    /// Lets the device pack the round, unless rules are yet to be trained for it.
    void get_ready(Device& device, std::uint64_t seed) {
        const auto has_rule = [](const Waiting& one) {
            return one.estimator->plan().exercise != nullptr;
        };
        if (!adjoints_.empty() && std::ranges::none_of(waiting_, has_rule))
            ready_ = device.get_ready(adjoints_, seed);
    }

    /// Returns the path-steps that it took.
    double run(Device& device, std::uint64_t seed) {
        if (!prices_.empty()) accumulators_ = device.run(prices_, seed, nullptr);
        if (!adjoints_.empty())
            sums_ =
                ready_ ? std::exchange(ready_, nullptr)() : device.differentiate(adjoints_, seed);
        double path_steps = 0;
        for (const auto* jobs : {&prices_, &adjoints_}) {
            for (const Job& job : *jobs) path_steps += job.path_steps();
        }
        return path_steps;
    }

    void hand_out(unsigned threads) const {
        parallel_for(waiting_.size(), threads, [&](std::size_t i, unsigned) {
            const auto [estimator, first_price, first_adjoint] = waiting_[i];
            const SensitivityPlan::Round& wanted = estimator->wanted().value();
            estimator->add(std::span(accumulators_).subspan(first_price, wanted.prices.size()),
                           std::span(sums_).subspan(first_adjoint, wanted.adjoints.size()));
        });
    }

private:
    struct Waiting {
        GreeksEstimator* estimator;
        std::size_t first_price;
        std::size_t first_adjoint;
    };

    std::vector<Waiting> waiting_;
    std::vector<Job> prices_;
    std::vector<Job> adjoints_;
    Device::ReadyAdjoints ready_;
    std::vector<Accumulator> accumulators_;
    std::vector<AdjointSums> sums_;
};

}  // namespace

void BookGreeks::add(std::span<const Item> items) {
    const bool overlaps = context_.works_beside_device();
    // Each batch takes its tables to the card again, which in a draft is longer than its paths.
    const bool is_draft = is_greeks_draft(settings_);
    std::size_t bytes = overlaps && !is_draft ? first_greeks_bytes : most_greeks_bytes;
    Methods methods = plan(items, bytes);
    while (!items.empty()) {
        const std::span<const Item> rest = items.subspan(methods.size());
        if (overlaps && !is_draft) bytes = std::min(bytes + bytes / 2, most_greeks_bytes_on_gpu);
        Methods next;
        alongside(
            overlaps && !rest.empty(),
            [&] {
                run(methods);
                collect(items, methods);
                parallel_for(methods.size(), context_.threads,
                             [&](std::size_t i, unsigned) { methods[i] = {}; });
            },
            [&] { next = plan(rest, bytes); });
        items = rest;
        methods = std::move(next);
    }
}

void BookGreeks::run(const Methods& methods) {
    std::vector<ExactRequest*> requests;
    for (const Method& method : methods) {
        if (method.exact) requests.push_back(&method.exact->request());
    }
    value_exactly(requests, context_.reporting_to(nullptr));

    // While a GPU runs a round of one half, the host reads the other half's and packs its next. A
    // draft has one round.
    const bool overlaps = context_.works_beside_device() && !is_greeks_draft(settings_);
    std::array<std::vector<GreeksEstimator*>, 2> halves;
    for (std::size_t count = 0; const Method& method : methods) {
        if (method.simulated) halves[overlaps ? count++ % 2 : 0].push_back(method.simulated.get());
    }
    GreeksRound finished;
    GreeksRound round(halves[0]);
    for (std::uint64_t turn = 0; !round.empty() || !finished.empty(); ++turn) {
        GreeksRound next;
        alongside(
            !round.empty() && !halves[1].empty(),
            [&] {
                if (turn >= 2)
                    retrain(halves[turn % 2], mix(mix(settings_.seed, "rule"), turn / 2));
                path_steps_ += round.run(context_.device, settings_.seed);
            },
            [&] {
                finished.hand_out(context_.threads);
                next = GreeksRound(halves[(turn + 1) % 2]);
                if (overlaps) next.get_ready(context_.device, settings_.seed);
            });
        finished = std::exchange(round, std::move(next));
    }
}

void BookGreeks::announce(std::span<const std::pair<const Trade*, const Plan*>> trades) {
    if (settings_.greeks_method != GreeksMethod::adjoint) return;
    std::mutex mutex;
    parallel_for(trades.size(), context_.threads, [&](std::size_t i, unsigned) {
        Plan plan = *trades[i].second;
        // No kernel depends on a rule's numbers.
        if (plan.exercise) {
            plan.simulation.rule =
                std::make_shared<const ir::Table>(std::vector<float>(plan.exercise->rule_size()));
        }
        try {
            const Position position = index_.resolve(*trades[i].first);
            if (has_exact_greeks(position, plan, settings_)) return;
            const GreeksEstimator estimator(position, plan, 0, settings_, context_.planner,
                                            *make_cpu_device(1));
            const std::lock_guard lock(mutex);
            for (const Job& job : estimator.wanted().value().adjoints)
                context_.device.expect(*job.simulation);
        } catch (const FieldError&) {
            // `add` meets it again, and reports it.
        }
    });
}

BookGreeks::Methods BookGreeks::plan(std::span<const Item> items, std::size_t most_bytes) {
    const bool has_host_rows = context_.has_host_rows();
    Methods methods(items.size());
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> bytes = 0;
    const auto threads =
        static_cast<unsigned>(std::min<std::size_t>(context_.threads, items.size()));
    parallel_for(threads, threads, [&](std::size_t, unsigned) {
        const std::unique_ptr<Device> cpu = make_cpu_device(1);
        while (bytes < most_bytes) {
            const std::size_t i = next++;
            if (i >= items.size()) return;
            const Item& item = items[i];
            if (is_rate_product(item.trade.terms)) {
                constexpr std::size_t usual_estimates = 64;
                std::string name = underlying_names(item.trade.terms).front();
                methods[i].on_curves = std::make_unique<RatePosition>(RatePosition{
                    index_.cash_flows(item.trade), pair_in(index_.market(), name) ? name : ""});
                bytes += usual_estimates * sizeof(GreekEstimate);
                continue;
            }
            try {
                const Position position = index_.resolve(item.trade);
                if (!item.price.exact_method.empty() ||
                    has_exact_greeks(position, item.plan, settings_)) {
                    methods[i].exact = std::make_unique<ExactGreeks>(position, settings_,
                                                                     context_.planner.tables());
                    bytes += methods[i].exact->bytes();
                    continue;
                }
                methods[i].simulated = std::make_unique<GreeksEstimator>(
                    position, item.plan, item.price.value, settings_, context_.planner, *cpu);
                bytes += methods[i].simulated->sensitivities().bytes(has_host_rows);
            } catch (const FieldError& error) {
                item.price.warnings.push_back(
                    fmt::format("it has no Greeks: a bumped market is refused ({})", error.what()));
            }
        }
    });
    methods.resize(std::min<std::size_t>(next, items.size()));
    return methods;
}

void BookGreeks::retrain(std::span<GreeksEstimator* const> estimators, std::uint64_t seed) {
    std::vector<GreeksEstimator*> waiting;
    std::vector<Training> trainings;
    for (GreeksEstimator* estimator : estimators) {
        const Plan& plan = estimator->plan();
        if (!estimator->wanted() || !plan.exercise) continue;
        waiting.push_back(estimator);
        trainings.push_back(plan.exercise->training());
        path_steps_ += static_cast<double>(trainings.back().all_paths()) * plan.simulation.steps;
    }
    if (waiting.empty()) return;
    const std::vector<Rule> rules = context_.device.train(trainings, seed);
    for (std::size_t i = 0; i < waiting.size(); ++i)
        waiting[i]->sensitivities().follow(waiting[i]->plan().exercise->by_step(rules[i]));
}

void BookGreeks::collect(std::span<const Item> items, const Methods& methods) {
    const auto is_on_underlyings = [](const Method& one) { return one.simulated || one.exact; };
    if (!to_quotes_ && QuoteGreeks::applies_to(index_.market()) &&
        std::ranges::any_of(methods, is_on_underlyings))
        to_quotes_ = std::make_shared<QuoteGreeks>(index_);
    std::vector<std::vector<GreekEstimate>> estimates(methods.size());
    parallel_for(methods.size(), context_.threads, [&](std::size_t i, unsigned) {
        Price& price = items[i].price;
        if (GreeksEstimator* estimator = methods[i].simulated.get()) {
            estimates[i] = estimator->estimates();
            price.greeks = {{}, {}, estimator->sensitivities().method(), estimator->paths()};
            if (auto warning = estimator->warning()) price.warnings.push_back(std::move(*warning));
        } else if (methods[i].exact) {
            estimates[i] = methods[i].exact->estimates();
            price.greeks = {{}, {}, GreeksMethod::bump, 0};
        }
        if (!price.greeks || index_.market().currency.empty()) return;
        const Market own = index_.market_of(items[i].trade);
        add_currency_greeks(own, index_.market().currency, price, estimates[i]);
        convert_quanto_deltas(own, index_.market(), price, estimates[i]);
        add_pair_deltas(own, index_.market(), price, estimates[i]);
        if (to_quotes_) to_quotes_->add(items[i].trade, own, estimates[i]);
    });
    std::vector<const RatePosition*> on_curves;
    for (const Method& method : methods) {
        if (method.on_curves) on_curves.push_back(method.on_curves.get());
    }
    if (!on_curves.empty()) {
        auto found =
            greeks_on_curves(on_curves, index_.rates(), settings_.greeks, context_.threads);
        for (std::size_t i = 0, next = 0; i < methods.size(); ++i) {
            if (!methods[i].on_curves) continue;
            estimates[i] = std::move(found[next++]);
            const auto& [flows, pair] = *methods[i].on_curves;
            if (!pair.empty())
                add_pair_deltas(pair, rates::years_to(flows.last_day()), index_.market(),
                                items[i].price, estimates[i]);
            items[i].price.greeks = {{}, {}, GreeksMethod::bump, 0};
        }
    }
    for (std::size_t i = 0; i < methods.size(); ++i) {
        if (items[i].price.greeks) report(items[i], estimates[i]);
        complete_ = complete_ && items[i].price.greeks;
    }
}

void BookGreeks::report(const Item& item, std::span<const GreekEstimate> estimates) {
    TradeGreeks& greeks = *item.price.greeks;
    std::set<std::string_view> missing;
    std::map<std::string_view, Net> sums;
    for (const GreekEstimate& estimate : estimates) {
        const double spread = standard_error_of(estimate.means);
        if (!std::isfinite(spread)) {
            missing.insert(estimate.key.name);
            continue;
        }
        const double error = std::hypot(std::max(spread, estimate.least_error), estimate.bias);
        greeks.list.push_back({estimate.key, mean_of(estimate.means) + 0.0, error, estimate.to_desk,
                               estimate.to_units});
        sums[estimate.key.name].add(estimate, 1, 1);
        net(estimate, item.trade.quantity, item.price);
        if (item.netted) item.netted->push_back(estimate);
    }
    for (const auto& [name, sum] : sums) {
        const NetSensitivity total = sum.result({name});
        greeks.sums.push_back({total.key, total.desk_value, total.desk_std_error});
    }
    if (missing.empty()) return;
    complete_ = false;
    item.price.warnings.push_back(fmt::format(
        "it has no {}: the market is at the edge of what is valid, or a derivative overflows",
        fmt::join(missing, ", ")));
}

void BookGreeks::net(const GreekEstimate& estimate, double quantity, const Price& price) {
    SensitivityKey key = estimate.key;
    // Two currencies' pillars do not add up, though they share a date.
    if (key.name == "rho_by_pillar" && !price.currency.empty() &&
        unit_of(price.currency).major != unit_of(index_.market().currency).major) {
        key.name = "rho_by_curve_pillar";
        key.underlying = unit_of(price.currency).major;
    }
    nets_[key].add(estimate, quantity, price.fx);
}

void BookGreeks::Net::add(const GreekEstimate& estimate, double units, double fx) {
    const double quantity = units * fx;
    // Delta counts units of the underlying, whatever its currency.
    const double raw_quantity = estimate.key.name == "delta" || is_pair_delta(estimate.key.name)
                                    ? units * estimate.to_units
                                    : quantity;
    for (unsigned r = 0; r < replicates; ++r) {
        raw[r] += raw_quantity * estimate.means[r];
        desk[r] += quantity * estimate.to_desk * estimate.means[r];
    }
    const double excess =
        std::pow(estimate.least_error, 2) - std::pow(standard_error_of(estimate.means), 2);
    floored_raw += std::pow(raw_quantity, 2) * std::max(excess, 0.0);
    floored_desk += std::pow(quantity * estimate.to_desk, 2) * std::max(excess, 0.0);
    raw_bias += raw_quantity * estimate.bias;
    desk_bias += quantity * estimate.to_desk * estimate.bias;
}

NetSensitivity BookGreeks::Net::result(const SensitivityKey& key) const {
    const auto error = [](const ReplicateMeans& means, double floored, double bias) {
        return std::hypot(standard_error_of(means), std::sqrt(floored), bias);
    };
    return {key, mean_of(raw) + 0.0, error(raw, floored_raw, raw_bias), mean_of(desk) + 0.0,
            error(desk, floored_desk, desk_bias)};
}

void BookGreeks::finish(Valuation& valuation) const {
    for (const auto& [key, net] : nets_) valuation.greeks.push_back(net.result(key));
    valuation.greeks_complete = complete_;
    valuation.path_steps += path_steps_;
}

}  // namespace ulam
