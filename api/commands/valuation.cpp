#include "api/commands/valuation.hpp"

#include <fmt/format.h>

#include "models/base/implied_vol.hpp"
#include "models/market/funding.hpp"
#include "models/trade/market_index.hpp"

namespace ulam::commands {
namespace {

using doc::when;

/// Black's volatility of a European's price, on its forward. A price whose time value is lost in
/// rounding or in its error has none, nor has a quanto, whose forward depends on the volatility.
std::optional<double> implied_vol_of(const Trade& trade, const Price& price,
                                     const MarketIndex& index) {
    if (!std::holds_alternative<European>(trade.terms)) return std::nullopt;
    const Position position = index.resolve(trade);
    const auto* option = std::get_if<European>(&position.terms);
    const Market& market = position.market;
    if (!option || market.underlyings[0].quanto) return std::nullopt;
    const Timeline timeline = market.timeline();
    const double years = timeline.years(option->expiry, "expiry");
    const double forward = forward_of(market.underlyings[0], market).at(years);
    const double discount = std::exp(-payment_curve(market).at(timeline.paid(years)));
    const double time_value =
        price.value -
        discount * std::max(sign_of(option->option) * (forward - option->strike), 0.0);
    if (!(years > 0 && time_value > 1e-9 * price.value + 4 * price.std_error + price.step_bias))
        return std::nullopt;
    const auto deviation =
        implied_deviation(std::log(option->strike / forward), time_value / (discount * forward));
    return deviation ? std::optional(*deviation / std::sqrt(years)) : std::nullopt;
}

std::string accuracy_of(const Settings& settings) {
    const Tolerance& tolerance = settings.tolerance;
    if (settings.paths) {
        const std::uint64_t paths = (*settings.paths + replicates - 1) / replicates * replicates;
        return fmt::format("{} paths a trade, in {} replicates",
                           io::with_commas(static_cast<double>(paths)), replicates);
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

void add_check_columns(const Priced& priced, const TradeRows& trades,
                       const doc::Column::Format& like_price) {
    const auto check = [&checks =
                            priced.checks->trades](const Line& line) -> const cpu_ref::Check& {
        return checks[line.place];
    };
    const auto add = [&](const char* name, auto get) -> doc::Column& {
        return trades
            .add(name,
                 [check, get](const Line& line) {
                     return check(line).reference.value
                                ? std::optional<double>(get(check(line), line))
                                : std::nullopt;
                 })
            .shown(like_price);
    };
    add("reference", [](const auto& one, const Line&) { return *one.reference.value; }).or_null();
    add("difference", [priced](const auto& one, const Line& line) {
        return priced.price(line).value - *one.reference.value;
    }).only(doc::people);
    add("reference_std_error", [](const auto& one, const Line&) {
        return one.reference.std_error;
    }).only(doc::programs);
    add("reference_bias", [](const auto& one, const Line&) {
        return one.reference.bias;
    }).only(doc::programs);
    add("allowed", [](const auto& one, const Line&) { return one.allowed; });
    trades.add("reference_method",
               [check](const Line& line) { return check(line).reference.method; });
    trades.add("verdict", [check](const Line& line) { return check(line).verdict; }).of_names();
}

void add_price_columns(const Priced& priced, const TradeRows& trades) {
    const auto add = [&](const std::string& name, auto get) -> doc::Column& {
        return trades.add(
            name, [priced, get](const Line& line) { return std::invoke(get, priced.price(line)); });
    };
    const auto like_price = [priced, lines = trades.lines()](double amount, std::size_t row) {
        const Price& price = priced.price(lines[row]);
        const bool is_tiny_and_exact = price.std_error == 0 && std::abs(price.value) < 1;
        const int decimals = doc::decimals_for(
            is_tiny_and_exact ? std::max(1e-4 * std::abs(price.value), 1e-8) : price.std_error);
        return io::with_commas(amount, std::max(decimals, price.exact_method.empty() ? 4 : 6));
    };
    // A validator reads the references in place of the positions.
    const doc::Readers of_positions = priced.checks ? doc::programs : doc::all;
    trades.add_type();
    add("price", &Price::value).shown(like_price);
    add("std_error", &Price::std_error).shown(like_price);
    trades.add("quantity", [](const Line& line) { return line.trade->quantity; })
        .only(of_positions);
    trades.add("value", [priced](const Line& line) { return priced.value(line); })
        .decimals(2)
        .only(of_positions);
    add("step_bias", &Price::step_bias).unless_zero().shown(like_price).only(of_positions);
    add("paths", &Price::paths).only(of_positions);
    add("steps", &Price::steps).only(of_positions);
    add("method", &Price::method).of_names().only(of_positions);
    const auto is_foreign = [&](const Line& line) {
        return line.trade && !priced.price(line).currency.empty() &&
               priced.price(line).currency != priced.book.market.currency;
    };
    if (std::ranges::any_of(trades.lines(), is_foreign)) {
        add("currency", &Price::currency);
        add("fx", &Price::fx)
            .shown([](double fx, std::size_t) { return fmt::format("{:.15g}", fx); })
            .headed("Exchange rate");
    }
    add("exercise_bias",
        [](const Price& price) { return when(price.exercise_bias > 0, price.exercise_bias); })
        .if_any()
        .shown(like_price);
    for (const bool upper : {true, false}) {
        for (const auto member : {&DualBound::value, &DualBound::std_error}) {
            add(fmt::format("{}_bound{}", upper ? "upper" : "lower",
                            member == &DualBound::value ? "" : "_std_error"),
                [upper, member](const Price& price) {
                    return price.bound && price.bound->is_upper == upper
                               ? std::optional((*price.bound).*member)
                               : std::nullopt;
                })
                .if_any()
                .shown(like_price);
        }
    }
    add("variance_reduction", [](const Price& price) {
        return when(!price.variance_reduction.empty(), price.variance_reduction);
    }).only(doc::json);
    if (priced.settings.greeks != Greeks::none) add_greek_columns(priced, trades);
    if (priced.checks) return add_check_columns(priced, trades, like_price);
    trades
        .add("implied_vol",
             [priced, index = std::make_shared<MarketIndex>(priced.book.market)](const Line& line) {
                 return implied_vol_of(*line.trade, priced.price(line), *index);
             })
        .if_any()
        .decimals(2, 100, "%");
}

}  // namespace

TradeRows add_valuation(const Priced& priced, const std::function<std::string(bool)>& record_run,
                        doc::Document& document) {
    const Valuation& valuation = priced.valuation;
    TradeRows trades(document, document.table("trades"),
                     lines_of(priced.book, valuation, document));
    const auto warnings_of = [priced](const Line& line) -> const doc::Texts& {
        return priced.price(line).warnings;
    };
    document.main_table = "trades";
    add_price_columns(priced, trades);
    trades.finish(warnings_of, doc::all);
    trades.rows.table.weight = trades.rows.of(
        [priced](const Line& line) { return line.trade ? std::abs(priced.value(line)) : -1; });
    gather_warnings(trades.lines(), warnings_of, document);

    doc::Table& total = add_total(document);
    total.add("value", valuation.total);
    total.add("std_error", valuation.total_error);
    const bool is_simulated = std::ranges::any_of(valuation.trades, [](const Outcome& trade) {
        const auto* price = std::get_if<Price>(&trade);
        return price && price->paths > 0;
    });
    const int decimals = is_simulated ? std::max(doc::decimals_for(valuation.total_error), 2) : 2;
    const std::string error =
        is_simulated ? " ± " + io::with_commas(valuation.total_error, decimals) : "";
    document.notes.push_back(fmt::format(
        "Total: {}{}{}",
        with_currency(io::with_commas(valuation.total, decimals) + error, document.currency),
        is_simulated ? " (one standard error)" : "",
        partial_note(document, trades.lines().size())));
    if (is_simulated) {
        document.notes.push_back("Accuracy: " + accuracy_of(priced.settings) +
                                 (document.trade_warnings.empty() ? "" : "; but see the warnings"));
    }
    document.notes.push_back(record_run(is_simulated));
    document.run.add("accuracy", accuracy_of(priced.settings));
    document.run.add("path_steps", valuation.path_steps);
    if (priced.settings.greeks != Greeks::none) add_greek_tables(priced, trades, total, document);
    return trades;
}

}  // namespace ulam::commands
