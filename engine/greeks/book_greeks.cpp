#include "engine/greeks/book_greeks.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <set>

#include "engine/cpu/cpu_device.hpp"
#include "engine/exact/exact_price.hpp"
#include "engine/parallel.hpp"

namespace ulam {
namespace {

constexpr std::size_t batch_bytes = std::size_t{256} << 20;
/// Of each replicate, unless the user gave the paths. A price may need far fewer than its Greeks.
constexpr std::uint32_t fewest_paths = 4096;

}  // namespace

void BookGreeks::add(std::span<const Item> items) {
    while (!items.empty()) {
        const std::vector<std::unique_ptr<Study>> studies = plan(items);
        run(items, studies);
        items = items.subspan(studies.size());
    }
}

void BookGreeks::announce(std::span<const std::pair<const Trade*, const Plan*>> trades) {
    if (settings_.greeks_method != GreeksMethod::adjoint) return;
    const std::uint64_t paths = settings_.paths ? *settings_.paths / replicates + 1 : fewest_paths;
    std::mutex mutex;
    parallel_for(trades.size(), workshop_.threads, [&](std::size_t i, unsigned) {
        Plan plan = *trades[i].second;
        // No kernel depends on a rule's numbers.
        if (plan.exercise) {
            plan.simulation.rule = std::make_shared<const ir::Table>(
                ir::Table{std::vector<float>(plan.exercise->rule_size())});
        }
        try {
            const Study study(index_.resolve(*trades[i].first), plan, paths, settings_,
                              workshop_.planner, *make_cpu_device(1));
            const std::lock_guard lock(mutex);
            for (const Job& job : study.adjoint_jobs()) workshop_.device.expect(*job.simulation);
        } catch (const FieldError&) {
            // `add` meets it again, and reports it.
        }
    });
}

std::vector<std::unique_ptr<Study>> BookGreeks::plan(std::span<const Item> items) {
    std::vector<std::unique_ptr<Study>> studies(items.size());
    std::atomic<std::size_t> next = 0;
    std::atomic<std::size_t> bytes = 0;
    const auto threads =
        static_cast<unsigned>(std::min<std::size_t>(workshop_.threads, items.size()));
    parallel_for(threads, threads, [&](std::size_t, unsigned) {
        const std::unique_ptr<Device> cpu = make_cpu_device(1);
        while (bytes < batch_bytes) {
            const std::size_t i = next++;
            if (i >= items.size()) return;
            const Item& item = items[i];
            if (!item.price.exact_method.empty()) continue;
            auto paths = static_cast<std::uint32_t>(item.price.paths / replicates);
            if (!settings_.paths) paths = std::max(paths, fewest_paths);
            try {
                studies[i] = std::make_unique<Study>(index_.resolve(item.trade), item.plan,
                                                     item.price.steps == 0 ? 1 : paths, settings_,
                                                     workshop_.planner, *cpu);
                bytes += studies[i]->bytes();
            } catch (const FieldError& error) {
                item.price.warnings.push_back(
                    fmt::format("it has no Greeks: a bumped market is refused ({})", error.what()));
            }
        }
    });
    studies.resize(std::min<std::size_t>(next, items.size()));
    return studies;
}

void BookGreeks::run(std::span<const Item> items, std::span<const std::unique_ptr<Study>> studies) {
    std::vector<Job> prices;
    std::vector<Job> adjoints;
    std::vector<std::size_t> first_price = {0};
    std::vector<std::size_t> first_adjoint = {0};
    for (const auto& study : studies) {
        if (study) {
            for (Job& job : study->price_jobs()) prices.push_back(std::move(job));
            for (Job& job : study->adjoint_jobs()) adjoints.push_back(std::move(job));
        }
        first_price.push_back(prices.size());
        first_adjoint.push_back(adjoints.size());
    }
    for (const auto* jobs : {&prices, &adjoints}) {
        for (const Job& job : *jobs) path_steps_ += job.path_steps();
    }
    Device& device = workshop_.device;
    const auto tallies =
        prices.empty() ? std::vector<Tally>() : device.run(prices, settings_.seed, nullptr);
    const auto sums = adjoints.empty() ? std::vector<AdjointSums>()
                                       : device.differentiate(adjoints, settings_.seed);

    std::vector<std::vector<Study::Estimate>> estimates(studies.size());
    parallel_for(studies.size(), workshop_.threads, [&](std::size_t i, unsigned) {
        if (!items[i].price.exact_method.empty()) {
            estimates[i] =
                exact_greeks(index_.resolve(items[i].trade), settings_, workshop_.planner);
        }
        if (!studies[i]) return;
        estimates[i] = studies[i]->estimates(
            std::span(tallies).subspan(first_price[i], first_price[i + 1] - first_price[i]),
            std::span(sums).subspan(first_adjoint[i], first_adjoint[i + 1] - first_adjoint[i]));
    });
    for (std::size_t i = 0; i < studies.size(); ++i) {
        Price& price = items[i].price;
        if (studies[i]) {
            const std::uint64_t paths = std::uint64_t{replicates} * studies[i]->paths();
            price.greeks = {{}, {}, studies[i]->method(), price.steps == 0 ? 0 : paths};
        } else if (!price.exact_method.empty()) {
            price.greeks = {{}, {}, GreeksMethod::bump, 0};
        }
        if (price.greeks) report(items[i], estimates[i]);
        complete_ = complete_ && price.greeks;
    }
}

void BookGreeks::report(const Item& item, std::span<const Study::Estimate> estimates) {
    TradeGreeks& greeks = *item.price.greeks;
    std::set<std::string_view> missing;
    std::map<std::string_view, Net> sums;
    for (const Study::Estimate& estimate : estimates) {
        const double spread = standard_error_of(estimate.means);
        if (!std::isfinite(spread)) {
            missing.insert(estimate.key.name);
            continue;
        }
        const double error = std::max(spread, estimate.least_error);
        greeks.list.push_back(
            {estimate.key, mean_of(estimate.means) + 0.0, error, estimate.to_desk});
        sums[estimate.key.name].add(estimate, 1, 1);
        net(estimate, item.trade.quantity, item.price.fx);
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

void BookGreeks::Net::add(const Study::Estimate& estimate, double units, double fx) {
    const double quantity = units * fx;
    // Delta counts units of the underlying, whatever its currency.
    const double plain_quantity = estimate.key.name == "delta" ? units : quantity;
    for (unsigned r = 0; r < replicates; ++r) {
        plain[r] += plain_quantity * estimate.means[r];
        desk[r] += quantity * estimate.to_desk * estimate.means[r];
    }
    const double excess =
        std::pow(estimate.least_error, 2) - std::pow(standard_error_of(estimate.means), 2);
    floored_plain += std::pow(plain_quantity, 2) * std::max(excess, 0.0);
    floored_desk += std::pow(quantity * estimate.to_desk, 2) * std::max(excess, 0.0);
}

NetSensitivity BookGreeks::Net::result(const SensitivityKey& key) const {
    const auto error = [](const ReplicateMeans& means, double floored) {
        return std::sqrt(std::pow(standard_error_of(means), 2) + floored);
    };
    return {key, mean_of(plain) + 0.0, error(plain, floored_plain), mean_of(desk) + 0.0,
            error(desk, floored_desk)};
}

void BookGreeks::finish(Valuation& valuation) const {
    for (const auto& [key, net] : nets_) valuation.greeks.push_back(net.result(key));
    valuation.greeks_complete = complete_;
    valuation.path_steps += path_steps_;
}

}  // namespace ulam
