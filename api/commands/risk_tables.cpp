#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "api/commands/book_job.hpp"
#include "api/commands/measured.hpp"
#include "api/commands/trade_rows.hpp"
#include "engine/risk/sampler.hpp"

namespace ulam::commands {
namespace {

using risk::Distribution;
using risk::Measure;
using risk::MethodResult;

/// A measure, or a group's part of it.
struct MeasureRow {
    const MethodResult* result;
    const Measure* measure;
    /// The place of its grouping. Without one, the row is the book's.
    std::optional<std::size_t> grouping = {};
    Measured::Contribution part = {0, measure->var, measure->es};

    [[nodiscard]] std::optional<double> of_group(double risk::GroupVar::*member) const {
        if (!grouping || *grouping >= measure->groups.size() || measure->groups[*grouping].empty())
            return std::nullopt;
        return measure->groups[*grouping][part.group].*member;
    }
};

doc::Rows<MeasureRow> measure_rows(const Measured& measured, bool with_book, bool with_groups,
                                   doc::Table& table) {
    std::vector<MeasureRow> list;
    for (const MethodResult& result : measured.assessment.methods) {
        for (const Measure& measure : result.measures) {
            if (with_book) list.push_back({&result, &measure});
            for (std::size_t i = 0; with_groups && i < measured.groupings.size(); ++i) {
                for (const auto& part : measured.contributions(measured.groupings[i], measure))
                    list.push_back({&result, &measure, i, part});
            }
        }
    }
    doc::Rows rows(table, std::move(list));
    rows.add("method", [](const MeasureRow& row) { return row.result->method; }).of_names();
    rows.add("horizon", [](const MeasureRow& row) { return row.measure->horizon; }).titled("days");
    rows.add("confidence", [](const MeasureRow& row) { return row.measure->confidence; })
        .shown([](double confidence, std::size_t) { return confidence_text(confidence); });
    return rows;
}

/// Adds the table of the risks that are left out, and returns them in brief.
doc::Texts add_left_out(const Measured& measured, doc::Document& document) {
    doc::Texts brief;
    for (const risk::LeftOut& risk : measured.assessment.left_out) {
        const std::string_view shock = risk.kind == Factor::Kind::vol    ? "a point"
                                       : risk.kind == Factor::Kind::rate ? "a basis point"
                                                                         : "for 1%";
        const std::string net =
            page::amount(risk.net, risk.gross) +
            (risk.net_error > 1e-3 * risk.gross ? " ± " + page::amount(risk.net_error, risk.gross)
                                                : "");
        brief.push_back(fmt::format("{} {} {}", risk_name(risk.kind), net, shock));
        document.omissions.push_back(fmt::format(
            "The VaR leaves out {}: {} {}, or {} before trades net.", risk_name(risk.kind),
            with_currency(net, document.currency), shock, page::amount(risk.gross)));
    }
    const doc::Rows rows(document.table("left_out", doc::programs), measured.assessment.left_out);
    rows.add("risk", [](const risk::LeftOut& risk) { return risk_name(risk.kind); });
    rows.add("factors", &risk::LeftOut::names);
    rows.add("shock", &risk::LeftOut::shock);
    rows.add("net", &risk::LeftOut::net);
    rows.add("net_std_error", &risk::LeftOut::net_error);
    rows.add("gross", &risk::LeftOut::gross);
    rows.add("gross_std_error", &risk::LeftOut::gross_error);
    return brief;
}

/// `measures` has the book's rows, `contributions` the groups', and `summary`, for CSV, both.
void add_measures(const Measured& measured, doc::Document& document) {
    const bool is_whole = document.refusals.empty();
    doc::Table& measures = document.table("measures", doc::all,
                                          fmt::format("Value at risk and expected shortfall{}",
                                                      is_whole ? "" : ", of PART of the book"));
    const doc::Texts left_out = add_left_out(measured, document);
    for (doc::Table* table : {&measures, &document.table("contributions", doc::flat),
                              &document.table("summary", doc::nobody)}) {
        const bool with_book = table->name != "contributions";
        const bool with_groups = table != &measures;
        const doc::Rows rows = measure_rows(measured, with_book, with_groups, *table);
        const auto add_of_book = [&](const char* name, auto member) -> doc::Column& {
            return rows
                .add(name,
                     [member](const MeasureRow& row) {
                         return doc::when(!row.grouping, row.measure->*member);
                     })
                .decimals(measured.decimals());
        };
        if (with_groups) {
            rows.add("by", [measured](const MeasureRow& row) {
                return row.grouping ? measured.groupings[*row.grouping].column : "";
            });
            rows.add("name", [measured, is_whole](const MeasureRow& row) {
                return row.grouping ? measured.groupings[*row.grouping].names[row.part.group]
                       : is_whole   ? "total"
                                    : "partial total";
            });
        }
        rows.add("var", [](const MeasureRow& row) { return row.part.var; })
            .titled("VaR")
            .decimals(measured.decimals());
        if (with_book) add_of_book("error", &Measure::var_error).only(doc::people);
        rows.add("es", [](const MeasureRow& row) { return row.part.es; })
            .titled("ES")
            .decimals(measured.decimals());
        if (with_book) {
            add_of_book("var_error", &Measure::var_error).only(doc::programs);
            add_of_book("es_error", &Measure::es_error).titled("error");
            add_of_book("pricing_error", &Measure::pricing_error).only(doc::programs);
            add_of_book("scenarios", &Measure::scenarios);
            rows.add("left_out",
                     [left_out](const MeasureRow& row) {
                         return doc::when(!row.grouping && !left_out.empty(), left_out);
                     })
                .titled("leaves out");
        }
        if (!with_groups) {
            table->add("complete", is_whole).only(doc::flat);
            continue;
        }
        rows.add("standalone_var",
                 [](const MeasureRow& row) { return row.of_group(&risk::GroupVar::standalone); })
            .if_any();
        rows.add("incremental_var",
                 [](const MeasureRow& row) { return row.of_group(&risk::GroupVar::incremental); })
            .if_any();
    }
    document.main_table = "summary";

    const doc::Rows nested = measure_rows(measured, true, false, document.table("", doc::json));
    nested.table.json_name = "contributions";
    nested.add("by", [measured](const MeasureRow& whole) {
        io::JsonObject all;
        for (std::size_t i = 0; i < measured.groupings.size(); ++i) {
            std::vector<io::JsonObject> groups;
            for (const auto& part : measured.contributions(measured.groupings[i], *whole.measure)) {
                const MeasureRow row = {whole.result, whole.measure, i, part};
                groups.emplace_back()
                    .add("name", measured.groupings[i].names[part.group])
                    .add("var", part.var)
                    .add("es", part.es);
                if (const auto alone = row.of_group(&risk::GroupVar::standalone))
                    groups.back()
                        .add("standalone_var", alone)
                        .add("incremental_var", row.of_group(&risk::GroupVar::incremental));
            }
            all.add(measured.groupings[i].column, groups);
        }
        return all;
    });
}

/// For people: each method at the first confidence and horizon, with the lesser groups in one row.
void add_contributions(const Measured& measured, std::size_t place, doc::Document& document) {
    constexpr std::size_t most = 15;
    const io::Grouping& grouping = measured.groupings[place];
    const auto order = measured.contributions(grouping, measured.first());
    const std::size_t shown = order.size() > most + 1 ? most : order.size();
    doc::Table& table = document.table(
        "", doc::people,
        fmt::format("Contributions by {}, {}", grouping.column, measure_text(measured.first())));
    table.rows = shown + (shown < order.size() ? 1 : 0);
    table.has_total = true;
    std::vector<std::size_t> row_of(grouping.names.size(), shown);
    doc::Texts names;
    for (std::size_t i = 0; i < shown; ++i) {
        row_of[order[i].group] = i;
        names.push_back(grouping.names[order[i].group]);
    }
    if (shown < order.size())
        names.push_back(io::with_commas(static_cast<double>(order.size() - shown)) + " others");
    names.emplace_back("total");
    table.add(grouping.column, [names](std::size_t row) { return names[row]; })
        .headed(grouping.column)
        .reworded([column = grouping.column](const std::string& name, std::size_t) {
            return group_in_words(column, name);
        });
    for (const MethodResult& result : measured.assessment.methods) {
        std::vector<std::array<std::optional<double>, 4>> cells(names.size());
        cells.back() = {result.measures[0].var, result.measures[0].es};
        for (const auto& part : measured.contributions(grouping, result.measures[0])) {
            const MeasureRow row = {&result, result.measures.data(),
                                    doc::when(row_of[part.group] < shown, place), part};
            auto& sums = cells[row_of[part.group]];
            sums = {sums[0].value_or(0) + part.var, sums[1].value_or(0) + part.es,
                    row.of_group(&risk::GroupVar::standalone),
                    row.of_group(&risk::GroupVar::incremental)};
        }
        const std::string method =
            measured.assessment.methods.size() > 1 ? std::string(word_of(result.method)) + " " : "";
        for (std::size_t i = 0; const std::string& title : doc::Texts{
                                    method + "VaR", "ES", "stand-alone VaR", "incremental VaR"})
            table.add(title, [cells, column = i++](std::size_t row) { return cells[row][column]; })
                .decimals(measured.decimals());
    }
}

struct ScenarioRow {
    risk::Method method;
    const Distribution* distribution;
    std::size_t scenario;
    const risk::BadScenario* bad = nullptr;
};

void add_scenario_keys(const std::function<ScenarioRow(std::size_t)>& row_at, doc::Table& table) {
    const auto date = [row_at](Date std::pair<Date, Date>::*end) {
        return [=](std::size_t i) {
            const ScenarioRow row = row_at(i);
            return row.distribution->dates.empty()
                       ? std::nullopt
                       : std::optional(row.distribution->dates[row.scenario].*end);
        };
    };
    table.add("method", [row_at](std::size_t i) { return row_at(i).method; }).of_names();
    table.add("horizon", [row_at](std::size_t i) { return row_at(i).distribution->horizon; })
        .titled("days");
    table.add("scenario", [row_at](std::size_t i) { return row_at(i).scenario + 1; });
    table.add("from", date(&std::pair<Date, Date>::first)).only(doc::programs);
    table.add("date", date(&std::pair<Date, Date>::second));
}

void add_scenarios(const Measured& measured, doc::Document& document) {
    std::vector<ScenarioRow> worst;
    // The first scenario of each distribution, by its row in `pnl`.
    std::map<std::size_t, ScenarioRow> starts;
    std::size_t count = 0;
    for (const MethodResult& result : measured.assessment.methods) {
        for (const Distribution& distribution : result.distributions) {
            for (const risk::BadScenario& bad : distribution.worst)
                worst.push_back({result.method, &distribution, bad.scenario, &bad});
            starts.emplace(std::exchange(count, count + distribution.pnl.size()),
                           ScenarioRow{result.method, &distribution, 0});
        }
    }
    const doc::Rows rows(document.table("worst", doc::all, "Worst scenarios"), std::move(worst));
    add_scenario_keys(rows.of([](const ScenarioRow& row) { return row; }), rows.table);
    rows.add("pnl", [](const ScenarioRow& row) { return row.distribution->pnl[row.scenario]; })
        .titled("P&L")
        .decimals(measured.decimals());
    rows.add("worst_trade",
             [measured](const ScenarioRow& row) { return measured.book.trades[row.bad->trade].id; })
        .titled("worst trade");
    rows.add("worst_trade_pnl", [](const ScenarioRow& row) { return row.bad->trade_pnl; })
        .titled("its P&L")
        .headed("That trade's P&L")
        .decimals(measured.decimals());

    const auto scenario_at = [starts](std::size_t i) {
        const auto& [start, first] = *std::prev(starts.upper_bound(i));
        return ScenarioRow{first.method, first.distribution, i - start};
    };
    doc::Table& pnl = document.table("pnl", doc::flat);
    pnl.rows = count;
    add_scenario_keys(scenario_at, pnl);
    pnl.add("pnl", [scenario_at](std::size_t i) {
        return scenario_at(i).distribution->pnl[scenario_at(i).scenario];
    });
    if (!measured.request.by_trade) return;

    std::vector<std::size_t> trades = risk::first_numbers(measured.book.trades.size());
    std::erase_if(trades, [&](std::size_t i) {
        return !std::holds_alternative<Price>(measured.assessment.base.trades[i]);
    });
    doc::Table& by_trade = document.table("trade_pnl", doc::flat);
    by_trade.rows = count * trades.size();
    add_scenario_keys(
        [scenario_at, each = trades.size()](std::size_t i) { return scenario_at(i / each); },
        by_trade);
    by_trade.add("id", [measured, trades](std::size_t i) {
        return measured.book.trades[trades[i % trades.size()]].id;
    });
    by_trade.add("pnl", [scenario_at, trades](std::size_t i) {
        const ScenarioRow row = scenario_at(i / trades.size());
        return row.distribution->by_trade(trades[i % trades.size()], row.scenario);
    });
}

void add_factors(const Measured& measured, doc::Document& document) {
    const risk::Assessment& assessment = measured.assessment;
    doc::Texts labels;
    for (const Factor& factor : assessment.factors) labels.push_back(risk::label_of(factor));
    doc::Table& history = document.record("history");
    history.add("from", assessment.dates.front());
    history.add("to", assessment.dates.back());
    history.add("moves", assessment.dates.size() - 1);
    history.add("factors", labels);
    for (const MethodResult& result : assessment.methods) {
        if (result.method != risk::Method::stressed) continue;
        history.add("stressed_from", result.distributions[0].dates.front().first);
        history.add("stressed_to", result.distributions[0].dates.back().second);
    }
    if (!assessment.shrinkage) return;

    doc::Table& covariance = document.record("covariance");
    covariance.add("estimator", measured.request.covariance.estimator);
    covariance.add("shrinkage", assessment.shrinkage);
    const doc::Rows components(
        document.table("components", doc::all, "Principal components of the moves"),
        assessment.components);
    components.table.add("component", [](std::size_t i) { return i + 1; });
    components.add("share", &risk::Component::share).titled("variance").decimals(1, 100, "%");
    components.add("loadings", &risk::Component::loadings);
    components
        .add("largest_loadings",
             [labels](const risk::Component& component) {
                 std::vector<std::size_t> order = risk::first_numbers(labels.size());
                 std::ranges::stable_sort(
                     order, {}, [&](std::size_t i) { return -std::abs(component.loadings[i]); });
                 doc::Texts largest;
                 for (std::size_t i = 0; i < std::min<std::size_t>(order.size(), 3); ++i)
                     largest.push_back(
                         fmt::format("{} {:+.2f}", labels[order[i]], component.loadings[order[i]]));
                 return largest;
             })
        .only(doc::people_and_flat)
        .titled("largest loadings");
    covariance.nest("components", components.table, [](std::size_t) { return 0; });
    if (!measured.request.wants_covariance_matrix) return;

    doc::Table& matrix = document.table("covariance_matrix", doc::nobody);
    matrix.rows = labels.size();
    matrix.has_stamps = false;
    matrix.add("factor", [labels](std::size_t i) { return labels[i]; });
    for (std::size_t j = 0; j < labels.size(); ++j)
        matrix.add(labels[j],
                   [&assessment, j](std::size_t i) { return assessment.covariance_matrix(j, i); });
}

}  // namespace

std::vector<Measured::Contribution> Measured::contributions(const io::Grouping& grouping,
                                                            const Measure& measure) const {
    std::map<std::size_t, Contribution> groups;
    for (std::size_t i = 0; i < book.trades.size(); ++i) {
        if (!std::holds_alternative<Price>(assessment.base.trades[i])) continue;
        Contribution& group = groups[grouping.of_trade[i]];
        group = {grouping.of_trade[i], group.var + measure.var_by_trade[i],
                 group.es + measure.es_by_trade[i]};
    }
    std::vector<Contribution> result;
    result.reserve(groups.size());
    for (const auto& entry : groups) result.push_back(entry.second);
    std::ranges::stable_sort(result, {},
                             [](const Contribution& group) { return -std::abs(group.es); });
    return result;
}

int Measured::decimals() const {
    const double size = std::abs(first().es);
    return size > page::noise
               ? std::clamp(4 - static_cast<int>(std::floor(std::log10(size))), 0, 10)
               : 2;
}

std::string Measured::amount(double value) const {
    return io::with_commas(std::abs(value) < std::pow(10, -decimals()) / 2 ? 0 : value, decimals());
}

void add_risk_tables(const Measured& measured, doc::Document& document) {
    add_measures(measured, document);
    doc::Table& total = add_total(document);
    total.add("value", measured.assessment.base.total);
    total.add("std_error", measured.assessment.base.total_error);
    for (std::size_t i = 0; i < measured.groupings.size(); ++i)
        add_contributions(measured, i, document);
    add_scenarios(measured, document);
    std::vector<Backtest> backtests;
    for (const MethodResult& result : measured.assessment.methods) {
        for (const risk::Forecasts& forecasts : result.forecasts)
            backtests.push_back({std::string(word_of(result.method)), &forecasts});
    }
    if (!backtests.empty()) add_backtests(std::move(backtests), document);
    add_factors(measured, document);
}

}  // namespace ulam::commands
