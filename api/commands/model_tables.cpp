#include "api/commands/model_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "api/commands/book_job.hpp"

namespace ulam::commands {
namespace {

const Price& price_under(const ModelValuation& model, const Line& line) {
    return std::get<Price>(model.valuation.trades[line.place]);
}

/// The highest of `get` over the models, less the lowest.
template <class Get>
double spread_over(const ModelComparison& comparison, const Get& get) {
    const auto [least, most] = std::ranges::minmax_element(comparison.models, {}, get);
    return get(*most) - get(*least);
}

double spread_of_price(const ModelComparison& comparison, const Line& line) {
    return spread_over(comparison,
                       [&](const ModelValuation& one) { return price_under(one, line).value; });
}

/// The size of the position, for each unit of its price.
double units_of(const ModelComparison& comparison, const Line& line) {
    return std::abs(line.trade->quantity) * price_under(comparison.models.front(), line).fx;
}

double spread_of_value(const ModelComparison& comparison, const Line& line) {
    return units_of(comparison, line) * spread_of_price(comparison, line);
}

/// The spread is between some two models, so this is the most that its error can be.
double error_of_spread(const ModelComparison& comparison, const Line& line) {
    double largest = 0;
    double next = 0;
    for (const ModelValuation& one : comparison.models) {
        const double error = price_under(one, line).std_error;
        next = std::max(next, std::min(largest, error));
        largest = std::max(largest, error);
    }
    return largest + next;
}

/// Each trade's warnings. One that only some models give names them.
std::vector<doc::Texts> warnings_by_trade(const ModelComparison& comparison,
                                          std::span<const Line> lines, std::size_t trades) {
    std::vector<doc::Texts> all(trades);
    for (const Line& line : lines) {
        if (!line.trade) continue;
        std::map<std::string, std::vector<std::string_view>> givers;
        for (const ModelValuation& one : comparison.models) {
            for (const std::string& warning : price_under(one, line).warnings)
                givers[warning].push_back(word_of(one.model));
        }
        for (const auto& [warning, models] : givers)
            all[line.place].push_back(
                models.size() == comparison.models.size()
                    ? warning
                    : fmt::format("under {}, {}", fmt::join(models, " and "), warning));
    }
    return all;
}

void add_compared_prices(const ModelComparison& comparison, const TradeRows& trades) {
    const auto like_price = [&comparison, lines = trades.lines()](double amount, std::size_t row) {
        return io::with_commas(
            amount, std::max(doc::decimals_for(error_of_spread(comparison, lines[row])), 4));
    };
    trades.add_type();
    for (const ModelValuation& one : comparison.models) {
        const std::string model(word_of(one.model));
        const auto add = [&](const char* ending, auto get) -> doc::Column& {
            return trades.add(model + ending, [&one, get](const Line& line) {
                return std::invoke(get, price_under(one, line));
            });
        };
        add("", &Price::value).shown(like_price);
        add("_std_error", &Price::std_error).only(doc::programs);
        add("_bias", [](const Price& price) {
            return price.step_bias + price.exercise_bias;
        }).only(doc::programs);
    }
    const auto add = [&](const char* name, auto get) -> doc::Column& {
        return trades.add(name,
                          [&comparison, get](const Line& line) { return get(comparison, line); });
    };
    add("spread", spread_of_price).shown(like_price);
    add("spread_std_error", error_of_spread).shown(like_price);
    trades.add("quantity", [](const Line& line) { return line.trade->quantity; });
    trades
        .add("currency",
             [&comparison](const Line& line) {
                 const std::string& currency =
                     price_under(comparison.models.front(), line).currency;
                 return doc::when(!currency.empty() && currency != line.book->market.currency,
                                  currency);
             })
        .if_any();
    add("value_spread", spread_of_value).decimals(2);
    add("value_spread_std_error", [](const ModelComparison& all, const Line& line) {
        return units_of(all, line) * error_of_spread(all, line);
    }).only(doc::programs);
}

void add_model_totals(const ModelComparison& comparison, doc::Document& document) {
    std::vector<const ModelValuation*> models;
    models.reserve(comparison.models.size());
    for (const ModelValuation& one : comparison.models) models.push_back(&one);
    const doc::Rows rows(document.table("models", doc::all, "The book under each model"), models);
    rows.add("model", [](const ModelValuation* one) { return one->model; }).of_names();
    rows.add("value", [](const ModelValuation* one) { return one->valuation.total; }).decimals(2);
    rows.add("std_error", [](const ModelValuation* one) { return one->valuation.total_error; })
        .decimals(2);
}

void add_model_fits(const ModelComparison& comparison, doc::Document& document) {
    struct Row {
        ModelKind model;
        const calibration::Refit* fit;
    };
    std::vector<Row> all;
    for (const ModelValuation& one : comparison.models) {
        for (const calibration::Refit& fit : one.fits) all.push_back({one.model, &fit});
    }
    const doc::Rows rows(document.table("fits", doc::all, "How each model fits the quotes"), all);
    rows.table.caption =
        "Misses are in volatility points. A model without them takes the surface as it is.";
    rows.add("model", &Row::model).of_names();
    rows.add("underlying", [](const Row& row) { return row.fit->underlying.name; });
    const auto add_miss = [&](const char* name, auto get) {
        rows.add(name,
                 [get](const Row& row) {
                     return row.fit->score ? std::optional(std::invoke(get, *row.fit->score))
                                           : std::nullopt;
                 })
            .decimals(2, 100);
    };
    add_miss("rms_miss", &calibration::Score::root_mean_square);
    add_miss("largest_miss", &calibration::Score::largest);
    rows.add("parameters",
             [](const Row& row) {
                 io::JsonObject object;
                 for (const auto& [name, value] : parameters_of(row.fit->underlying.model))
                     object.add(name, value);
                 return object;
             })
        .only(doc::json);
    rows.add("parameters",
             [](const Row& row) {
                 std::vector<std::string> parts;
                 for (const auto& [name, value] : parameters_of(row.fit->underlying.model))
                     parts.push_back(fmt::format("{} {:.4g}", name, value));
                 return fmt::format("{}", fmt::join(parts, ", "));
             })
        .only(doc::people_and_flat);
}

}  // namespace

std::vector<std::pair<std::string_view, double>> parameters_of(const Model& model) {
    std::vector<std::pair<std::string_view, double>> parameters;
    std::visit(
        [&](const auto& own) {
            const auto add = [&]<class Member>(std::string_view name, const Member& member) {
                if constexpr (std::is_same_v<Member, double>) parameters.emplace_back(name, member);
            };
            std::apply([&](const auto&... field) { (add(field.name, own.*field.member), ...); },
                       own.fields);
        },
        model);
    return parameters;
}

std::vector<std::string> warnings_of_fits(const ModelComparison& comparison) {
    std::vector<std::string> warnings;
    for (const ModelValuation& one : comparison.models) {
        for (const calibration::Refit& fit : one.fits) {
            for (const std::string& warning : fit.warnings)
                warnings.push_back(fmt::format("{} under {}: {}", fit.underlying.name,
                                               word_of(one.model), warning));
        }
    }
    if (!comparison.unfitted.empty())
        warnings.push_back(
            fmt::format("without a surface to fit, these keep their own models throughout: {}",
                        fmt::join(comparison.unfitted, ", ")));
    return warnings;
}

void add_model_comparison(const io::Book& book, const ModelComparison& comparison,
                          doc::Document& document) {
    const TradeRows trades(document, document.table("trades"),
                           lines_of(book, comparison.models.front().valuation, document));
    const std::span<const Line> lines = trades.lines();
    add_compared_prices(comparison, trades);
    const auto warnings_of = [all = warnings_by_trade(comparison, lines, book.trades.size())](
                                 const Line& line) -> const doc::Texts& { return all[line.place]; };
    trades.finish(warnings_of, doc::all);
    trades.rows.table.weight = trades.rows.of([&comparison](const Line& line) {
        return line.trade ? spread_of_value(comparison, line) : -1;
    });
    gather_warnings(lines, warnings_of, document);
    add_model_totals(comparison, document);
    add_model_fits(comparison, document);

    const double net =
        spread_over(comparison, [](const ModelValuation& one) { return one.valuation.total; });
    double gross = 0;
    double error = 0;
    for (const Line& line : lines) {
        if (!line.trade) continue;
        gross += spread_of_value(comparison, line);
        error += units_of(comparison, line) * error_of_spread(comparison, line);
    }
    doc::Table& total = add_total(document);
    total.add("spread", net);
    total.add("sum_of_spreads", gross);
    for (const char* name : {"spread_std_error", "sum_of_spreads_std_error"})
        total.add(name, error);
    document.notes.push_back(
        fmt::format("Spread between the models: {} for the book, and {} trade by trade{}",
                    with_currency(io::with_commas(net, 2), document.currency),
                    io::with_commas(gross, 2), partial_note(document, lines.size())));
    document.command = "models";
    document.main_table = "trades";
    document.title = "Model risk";
    document.draw = [&comparison, &document, lines, net, gross, error](page::Page& page) {
        page.finding(fmt::format("The choice of model moves the book's value by {}.",
                                 page::estimate(net, error, document.currency)));
        std::vector<page::KeyFigure> figures;
        figures.reserve(comparison.models.size() + 1);
        for (const ModelValuation& one : comparison.models)
            figures.push_back({page::in_words(word_of(one.model)),
                               page::estimate(one.valuation.total, one.valuation.total_error),
                               page::with_unit("the book's value", document.currency)});
        figures.push_back({page::with_unit("The trades' spreads", document.currency),
                           page::estimate(gross, error), "added up, with no netting"});
        page.key_figures(figures);
        page::Bars bars = {
            .title = page::with_unit("Spread by trade", document.currency),
            .caption = "Each trade's highest value under the models, less its lowest.",
            .bars = {}};
        for (const Line& line : lines) {
            if (line.trade)
                bars.bars.push_back({line.trade->id, spread_of_value(comparison, line)});
        }
        page.lead_with(bars);
    };
}

}  // namespace ulam::commands
