#include "io/output/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "engine/runtime/layout.hpp"
#include "io/output/run_record.hpp"
#include "io/output/text_table.hpp"

namespace ulam::io {

using cpu_ref::Verdict;

Report::Report(const Book& priced_book, const Settings& used_settings, const Valuation& results,
               const RunInfo& run_info, const cpu_ref::Checks* validation)
    : book(priced_book),
      settings(used_settings),
      valuation(results),
      run(run_info),
      checks(validation),
      refusals(book.refused) {
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        if (const auto* error = std::get_if<FieldError>(&valuation.trades[i])) {
            refusals.push_back(book.refusal(i, *error));
        }
    }
    std::stable_sort(refusals.begin(), refusals.end(),
                     [](const Refusal& a, const Refusal& b) { return a.row.line < b.row.line; });

    lines.reserve(book.trades.size() + book.refused.size());
    auto refusal = refusals.begin();
    const auto add_refusals_before = [&](std::size_t line) {
        for (; refusal != refusals.end() && refusal->row.line < line; ++refusal) {
            lines.push_back({.id = refusal->id, .row = refusal->row, .refusal = &*refusal});
        }
    };
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        const auto* price = std::get_if<Price>(&valuation.trades[i]);
        if (!price) continue;
        add_refusals_before(book.rows[i].line);
        lines.push_back({book.trades[i].id, book.rows[i], &book.trades[i], price,
                         checks ? &checks->trades[i] : nullptr});
        shown.currency |= !price->currency.empty() && price->currency != book.market.currency;
        shown.exercise_bias |= price->exercise_bias > 0;
        shown.upper_bound |= lines.back().bound(true) != nullptr;
        shown.lower_bound |= lines.back().bound(false) != nullptr;
    }
    add_refusals_before(SIZE_MAX);
}

std::size_t Report::count(Verdict verdict) const {
    return std::count_if(lines.begin(), lines.end(), [&](const Line& line) {
        return line.check && line.check->verdict == verdict;
    });
}

std::size_t Report::coarse_passes() const {
    return std::count_if(lines.begin(), lines.end(), [](const Line& line) {
        return line.check && line.check->verdict == Verdict::pass &&
               line.check->allowed > 0.005 * std::abs(*line.check->reference.value);
    });
}

std::string Report::accuracy() const {
    const Tolerance& tolerance = settings.tolerance;
    if (settings.paths) {
        const std::uint64_t paths = (*settings.paths + replicates - 1) / replicates * replicates;
        return fmt::format("{} paths a trade, in {} replicates",
                           with_commas(static_cast<double>(paths)), replicates);
    }
    if (!tolerance.relative)
        return fmt::format("each price's standard error is within {:g}", tolerance.value);
    if (tolerance.is_default())
        return "each price's standard error is within 0.1% of it, unless it is worth under 1% of "
               "its notional";
    return fmt::format(
        "each price's standard error is within {:.2g}% of it, or {:.2g}% of the spot if that is "
        "larger",
        100 * tolerance.value, 100 * tolerance.value * Tolerance::spot_share);
}

std::vector<std::string> Report::summary() const {
    const int decimals = std::max(decimals_for(valuation.total_error), 2);
    const std::string& currency = book.market.currency;
    std::vector<std::string> result = {fmt::format(
        "Total: {} ± {}{}{} (one standard error)", with_commas(valuation.total, decimals),
        with_commas(valuation.total_error, decimals), currency.empty() ? "" : " ", currency)};
    if (!refusals.empty()) {
        result.back() +=
            fmt::format(", partial: {} of {} trades refused", refusals.size(), lines.size());
    }
    const auto warned = std::count_if(lines.begin(), lines.end(), [](const Line& line) {
        return line.price && !line.price->warnings.empty();
    });
    result.push_back("Accuracy: " + accuracy());
    if (warned > 0) result.back() += fmt::format("; but see the warnings on {} of them", warned);
    result.push_back(run_line(run, settings));
    if (settings.greeks != Greeks::none) {
        for (std::string& line : greeks_conventions(true, settings.sticky))
            result.push_back(std::move(line));
        const auto bumped = std::count_if(lines.begin(), lines.end(), [](const Line& line) {
            return line.price && line.price->greeks &&
                   line.price->greeks->method == GreeksMethod::bump;
        });
        result.push_back(fmt::format(
            "Greeks: {} of the trades by bumping, any others by adjoint{}", bumped,
            valuation.greeks_complete && refusals.empty() ? "" : "; the book's are partial"));
    }
    add_provenance(run.provenance, result);
    if (!checks) return result;
    result.push_back(fmt::format(
        "Validation: {} pass, {} fail, {} no_reference; allowed is {:.2f} standard errors of the "
        "difference, plus the bounds on both sides' bias",
        count(Verdict::pass), count(Verdict::fail), count(Verdict::no_reference),
        checks->multiple));
    if (const auto own =
            std::ranges::count_if(checks->trades, &cpu_ref::Check::greeks_by_own_bumps)) {
        result.push_back(
            fmt::format("Scripts ({} here) have no reference price, and their Greeks are checked "
                        "against Ulam's "
                        "own bumps on common random numbers: this is not independent",
                        own));
    }
    if (const std::size_t coarse = coarse_passes(); coarse > 0) {
        result.push_back(
            fmt::format("For {} of the passes, allowed is above 0.5% of the reference", coarse));
    }
    return result;
}

std::vector<std::string> optional_titles(const Report& report) {
    const Report::Shown& shown = report.shown;
    std::vector<std::string> titles;
    if (shown.currency) titles = {"currency", "fx"};
    if (shown.exercise_bias) titles.emplace_back("exercise_bias");
    if (shown.upper_bound) titles.insert(titles.end(), {"upper_bound", "upper_bound_std_error"});
    if (shown.lower_bound) titles.insert(titles.end(), {"lower_bound", "lower_bound_std_error"});
    return titles;
}

std::vector<std::string> optional_cells(const Report& report, const Report::Line& line,
                                        const std::function<std::string(double)>& text) {
    const Report::Shown& shown = report.shown;
    const Price& price = *line.price;
    std::vector<std::string> cells;
    if (shown.currency) cells = {price.currency, fmt::format("{:.15g}", price.fx)};
    if (shown.exercise_bias)
        cells.push_back(price.exercise_bias > 0 ? text(price.exercise_bias) : "");
    for (const bool upper : {true, false}) {
        if (!(upper ? shown.upper_bound : shown.lower_bound)) continue;
        const DualBound* bound = line.bound(upper);
        cells.push_back(bound ? text(bound->value) : "");
        cells.push_back(bound ? text(bound->std_error) : "");
    }
    return cells;
}

int decimals_for(double error) {
    if (error <= 0) return 4;
    return std::clamp(1 - static_cast<int>(std::floor(std::log10(error))), 0, 18);
}

}  // namespace ulam::io
