#include <fmt/format.h>

#include <algorithm>

#include "api/commands/valuation.hpp"

namespace ulam::commands {
namespace {

/// A Greek that has a chart.
struct ChartedGreek {
    std::string_view name;
    /// Its name in a sentence.
    std::string_view noun;
    std::string_view caption;
};

constexpr ChartedGreek charted_delta = {
    "delta", "cash delta", "Delta times the spot: a rise of 1% gains a hundredth of it."};
constexpr ChartedGreek charted_fx_delta = {"fx_delta", "FX delta",
                                           "A rise of 1% in the currency gains a hundredth of it."};
constexpr ChartedGreek charted_rho = {"rho_by_curve", "rho",
                                      "The gain if the curve rises by a basis point."};
constexpr ChartedGreek charted_vega = {"vega", "vega",
                                       "The gain if the volatility rises by a point."};
constexpr ChartedGreek charted_gamma = {"gamma", "gamma",
                                        "The change in cash delta if the spot rises by 1%."};

/// The book's, for each underlying or curve.
std::vector<NetSensitivity> net_parts(std::span<const NetSensitivity> net, std::string_view name) {
    std::vector<NetSensitivity> parts;
    std::ranges::copy_if(net, std::back_inserter(parts),
                         [&](const NetSensitivity& one) { return one.key.name == name; });
    // A market that names no currency has one curve, and a plain rho.
    return parts.empty() && name == charted_rho.name ? net_parts(net, "rho") : parts;
}

/// By underlying or curve, or by trade if the book has only one.
page::Bars greek_bars(const Priced& priced, std::span<const Line> lines,
                      std::span<const NetSensitivity> net, const ChartedGreek& greek) {
    const std::vector<NetSensitivity> parts = net_parts(net, greek.name);
    const char* by = parts.size() == 1                     ? "trade"
                     : greek.name == charted_rho.name      ? "curve"
                     : greek.name == charted_fx_delta.name ? "currency"
                                                           : "underlying";
    page::Bars chart = {
        .title = page::with_unit(fmt::format("{} by {}", page::in_words(greek.noun), by),
                                 priced.book.market.currency),
        .caption = std::string(greek.caption),
        .bars = {}};
    if (parts.size() > 1) {
        for (const NetSensitivity& part : parts)
            chart.bars.push_back({part.key.underlying, part.desk_value});
        return chart;
    }
    for (const Line& line : lines) {
        if (!line.trade || !priced.price(line).greeks) continue;
        for (const Sensitivity& sum : priced.price(line).greeks->sums) {
            if (sum.key.name == parts.front().key.name)
                chart.bars.push_back({line.trade->id, priced.units(line) * sum.value});
        }
    }
    return chart;
}

/// Those that the book has. The first is the one that most of its trades are hedged by.
std::vector<ChartedGreek> greeks_to_chart(std::span<const Line> lines,
                                          std::span<const NetSensitivity> net) {
    std::vector all = {charted_delta, charted_vega, charted_gamma, charted_rho, charted_fx_delta};
    const auto on_rates = std::ranges::count_if(
        lines, [](const Line& line) { return line.trade && is_rate_product(line.trade->terms); });
    // A pair's cash delta holds the rate of conversion fixed, so it is no hedge.
    if (2 * on_rates > std::ssize(lines)) {
        all = {charted_rho, charted_fx_delta, charted_delta, charted_vega, charted_gamma};
    } else if (net_parts(net, pair_deltas[0]).size() == net_parts(net, "delta").size()) {
        std::swap(all.front(), all.back());
    }
    std::erase_if(all, [&](const ChartedGreek& one) { return net_parts(net, one.name).empty(); });
    return all;
}

}  // namespace

void draw_greeks(const Priced& priced, std::span<const Line> lines, const doc::Document& document,
                 page::Page& page) {
    const std::vector<NetSensitivity> net = net_greeks_shown(priced, lines);
    const std::vector<ChartedGreek> greeks = greeks_to_chart(lines, net);
    if (greeks.empty()) return;
    const std::vector<NetSensitivity> parts = net_parts(net, greeks[0].name);
    const NetSensitivity& largest = *std::ranges::max_element(
        parts, {}, [](const NetSensitivity& one) { return std::abs(one.desk_value); });
    const bool is_rho = greeks[0].name == charted_rho.name;
    const std::string& name = largest.key.underlying;
    const std::string where = is_rho ? fmt::format(", on the {} curve", name) : ", on " + name;
    page.finding(
        fmt::format("{}. Its {}{} is {}{}{}.", value_sentence(priced, document),
                    parts.size() > 1 ? "largest " : "", greeks[0].noun,
                    page::estimate(largest.desk_value, largest.desk_std_error, document.currency),
                    is_rho ? " a basis point" : "", name.empty() ? "" : where));
    if (!priced.valuation.greeks_complete)
        page.caveat("The book's Greeks are partial: some trades have none.", page::Tone::bad);

    std::vector<page::KeyFigure> figures;
    for (const auto& [name, detail] : {std::pair{"vega", "a point on every underlying"},
                                       {"theta", "over a calendar day"},
                                       {"rho_by_curve", "a basis point on every curve"}}) {
        const std::vector<NetSensitivity> own = net_parts(net, name);
        double sum = 0;
        // The sum of the errors bounds that of the sum.
        double error = 0;
        for (const NetSensitivity& part : own) {
            sum += part.desk_value;
            error += part.desk_std_error;
        }
        const std::string_view word = name;
        if (!own.empty())
            figures.push_back(
                {page::with_unit(page::in_words(word.substr(0, word.find('_'))), document.currency),
                 page::estimate(sum, error), detail});
    }
    figures.push_back(trade_count_figure(lines));
    page.key_figures(figures);
    page.lead_with(greek_bars(priced, lines, net, greeks[0]));
    if (greeks.size() > 1) page.heading("More Greeks");
    for (const ChartedGreek& greek : std::span(greeks).subspan(1))
        page.add(greek_bars(priced, lines, net, greek));
}

}  // namespace ulam::commands
