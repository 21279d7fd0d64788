#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "api/validate.hpp"
#include "models/base/hash.hpp"
#include "models/trade/market_index.hpp"
#include "tools/study/study.hpp"

namespace ulam::study {
namespace {

/// Whatever the slice, so that a trade's verdict does not depend on it.
constexpr std::size_t full_sweep = 10'000;
constexpr double wild_deviation = 6;
constexpr double most_warned = 0.01;

/// Each trade is counted once.
enum Fate : std::uint8_t { right, no_reference, wild, warned, refused, wrong, fates };

struct Judged {
    Fate fate;
    std::string detail = {};
    bool is_wild = false;
};

/// Fewer where steps are many.
std::uint64_t hostile_paths(const Plan& plan) {
    const std::uint64_t affordable = (1U << 23) / std::max(plan.simulation.steps, 1);
    return std::clamp<std::uint64_t>(std::bit_floor(affordable), 1U << 11, 1U << 15);
}

Judged judge_hostile(const io::Book& book, Settings settings, Planner& planner, Engine& engine) {
    if (!book.refused.empty()) return {refused, book.refused.front().message};
    try {
        const Position position = MarketIndex(book.market).resolve(book.trades.front());
        const Plan plan = planner.plan(position, settings);
        settings.paths = settings.paths.value_or(hostile_paths(plan));
        const Price price = prices_of(book.trades, book.market, settings, engine).front();
        const bool is_wild = plan.deviation > wild_deviation;
        if (!price.warnings.empty() && is_wild) return {wild, {}, true};
        if (!price.warnings.empty()) return {warned, price.warnings.front()};
        const cpu_ref::Effort effort = {price.std_error / 2, 0.01, settings.seed};
        const cpu_ref::Check check = check_price(
            price, cpu_ref::reference(position.terms, position.market, effort), full_sweep);
        if (check.verdict != cpu_ref::Verdict::fail)
            return {check.verdict == cpu_ref::Verdict::pass ? right : no_reference, {}, is_wild};
        return {wrong,
                fmt::format("{:.8g} ± {:.2g} against {:.8g} by {}, with {:.2g} allowed",
                            price.value, price.std_error, *check.reference.value,
                            check.reference.method, check.allowed),
                is_wild};
    } catch (const FieldError& error) {
        return {refused, error.what()};
    }
}

std::vector<std::string> row_of_counts(std::string name, std::span<const std::size_t> counts) {
    std::vector<std::string> row = {std::move(name)};
    for (const std::size_t count : counts) row.push_back(std::to_string(count));
    return row;
}

}  // namespace

Findings sweep(const Request& request) {
    const std::uint64_t trades = request.count.value_or(full_sweep);
    Findings findings = {{{"product", io::Align::left},
                          {"right"},
                          {"no_reference"},
                          {"warned_above_6"},
                          {"warned_otherwise"},
                          {"refused"},
                          {"wrong"}}};
    std::map<std::string, std::array<std::size_t, fates>> counts;
    std::array<std::size_t, fates> total{};
    double tame = 0;
    Planner planner;
    for (std::uint64_t i = 0; i < trades; ++i) {
        request.on_progress(static_cast<double>(i) / static_cast<double>(trades));
        const Settings settings = {.paths = request.paths, .seed = request.seed + i};
        const DrawnBook drawn = hostile_book(mix(settings.seed, "sweep"));
        if (!request.wants(drawn.product, drawn.model)) continue;
        const auto [fate, detail, is_wild] =
            judge_hostile(book_from(drawn.json), settings, planner, request.engine);
        ++counts[drawn.product][fate];
        ++total[fate];
        if (!is_wild) ++tame;
        if (detail.empty()) continue;
        findings.notes.push_back(fmt::format("{} at seed {}: {}: {}",
                                             findings.headings[fate + 1].title, settings.seed,
                                             detail, drawn.json));
    }
    if (counts.empty()) throw InputError("--only: no trade of this sweep has that name");
    for (const auto& [product, own] : counts) findings.rows.push_back(row_of_counts(product, own));
    findings.rows.emplace_back();
    findings.rows.push_back(row_of_counts("all", total));

    const auto doubted = static_cast<double>(total[warned] + total[refused]);
    findings.holds = total[wrong] == 0;
    findings.notes.push_back(fmt::format(
        "Where σ√T is not above {}, {:.2f}% are warned of or refused. The aim is {:g}% at most.",
        wild_deviation, 100 * doubted / std::max(tame, 1.0), 100 * most_warned));
    return findings;
}

}  // namespace ulam::study
