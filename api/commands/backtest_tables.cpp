#include <fmt/format.h>

#include <array>

#include "api/commands/measured.hpp"

namespace ulam::commands {
namespace {

/// `of` gives a row's backtest.
template <class Row, class Of>
void add_backtest_keys(const doc::Rows<Row>& rows, const Of& of, doc::Readers readers) {
    rows.add("label", [of](const Row& row) { return of(row).label; }).if_any().only(readers);
    rows.add("basis", [of](const Row& row) { return of(row).basis; }).if_any().only(readers);
    rows.add("method", [of](const Row& row) { return of(row).method; }).of_names().only(readers);
    rows.add("horizon", [of](const Row& row) { return of(row).forecasts->horizon; })
        .titled("days")
        .only(readers);
    rows.add("confidence", [of](const Row& row) { return of(row).forecasts->confidence; })
        .shown([](double confidence, std::size_t) { return confidence_text(confidence); })
        .only(readers);
}

std::string name_of(const Backtest& backtest) {
    return backtest.method + (backtest.basis ? ", " + *backtest.basis : "") +
           (backtest.label ? ", " + *backtest.label : "");
}

/// "250 days", or "25 periods of 10 days".
std::string periods_text(const risk::Forecasts& forecasts) {
    return forecasts.horizon == 1 ? page::count_of(forecasts.var.size(), "day")
                                  : page::count_of(forecasts.var.size(), "period") + " of " +
                                        days_text(forecasts.horizon);
}

}  // namespace

void add_backtests(std::vector<Backtest> backtests, doc::Document& document) {
    using risk::Forecasts;
    const doc::Rows tests(document.table("backtest", doc::all, "Backtest"), std::move(backtests));
    const auto add = [&](const std::string& name, auto get) -> doc::Column& {
        return tests.add(name, [get](const Backtest& test) { return get(*test.forecasts); });
    };
    add_backtest_keys(tests, std::identity(), doc::all);
    add("from", [](const Forecasts& all) { return all.dates.front(); });
    add("to", [](const Forecasts& all) { return all.dates.back(); });
    add("days", [](const Forecasts& all) {
        return all.dates.size() * all.horizon;
    }).only(doc::programs);
    add("periods", [](const Forecasts& all) { return all.dates.size(); });
    add("exceptions", [](const Forecasts& all) { return all.coverage.exceptions; });
    add("expected", [](const Forecasts& all) { return all.coverage.expected; }).decimals(1);
    for (const auto& [name, title, member] :
         {std::tuple{"kupiec", "Kupiec p", &risk::Coverage::kupiec},
          {"independence", "independence p", &risk::Coverage::independence},
          {"christoffersen", "Christoffersen p", &risk::Coverage::conditional}}) {
        add(name + std::string("_statistic"),
            [test = member](const Forecasts& all) { return (all.coverage.*test).statistic; })
            .in_json("statistic", name)
            .only(doc::programs);
        add(name + std::string("_p_value"),
            [test = member](const Forecasts& all) { return (all.coverage.*test).p_value; })
            .in_json("p_value", name)
            .titled(title)
            .decimals(3);
    }
    add("zone", [](const Forecasts& all) { return all.coverage.zone; });
    for (std::size_t row = 0; row < tests.table.rows; ++row) {
        std::string& line = document.digest.emplace_back("Backtest:");
        for (const doc::Column& column : tests.table.columns_for(doc::people))
            line += fmt::format("{} {} {}", line.ends_with(':') ? "" : ",", column.title,
                                column.text(row));
    }

    struct Day {
        std::size_t row;
        const Backtest* test;
        std::size_t place;
    };
    std::vector<Day> list;
    for (std::size_t row = 0; const Backtest& test : *tests.rows) {
        for (std::size_t i = 0; i < test.forecasts->dates.size(); ++i)
            list.push_back({row, &test, i});
        ++row;
    }
    const doc::Rows days(document.table("backtest_days", doc::programs), std::move(list));
    const auto is_exception = [](const Day& day) -> bool {
        return day.test->forecasts->exceeded[day.place];
    };
    add_backtest_keys(
        days, [](const Day& day) -> const Backtest& { return *day.test; }, doc::flat);
    days.add("date", [](const Day& day) { return day.test->forecasts->dates[day.place]; });
    days.add("pnl", [](const Day& day) { return day.test->forecasts->pnl[day.place]; });
    days.add("var", [](const Day& day) { return day.test->forecasts->var[day.place]; });
    days.add("exception", is_exception).only(doc::flat);
    tests.table.nest("exception_days", days.table, days.of([=](const Day& day) {
        return is_exception(day) ? day.row : SIZE_MAX;
    }));
}

std::string backtest_sentence(const Backtest& backtest) {
    const risk::Forecasts& forecasts = *backtest.forecasts;
    return fmt::format(
        "The loss exceeded the {} VaR on {} of {}, where {} would be expected.",
        confidence_text(forecasts.confidence), page::count_text(forecasts.coverage.exceptions),
        periods_text(forecasts),
        io::with_commas(forecasts.coverage.expected, forecasts.coverage.expected < 1 ? 2 : 1));
}

page::KeyFigure backtest_figure(const Backtest& backtest) {
    const risk::Forecasts& forecasts = *backtest.forecasts;
    const risk::Coverage& coverage = forecasts.coverage;
    return {"Backtest at " + confidence_text(forecasts.confidence),
            page::in_words(word_of(coverage.zone)) + " zone",
            fmt::format("{} in {}; {}", page::count_of(coverage.exceptions, "exception"),
                        periods_text(forecasts), name_of(backtest)),
            std::array{page::Tone::good, page::Tone::warning,
                       page::Tone::bad}[static_cast<int>(coverage.zone)]};
}

page::LineChart backtest_chart(const Backtest& backtest, const std::string& currency) {
    using Style = page::Series::Style;
    const risk::Forecasts& forecasts = *backtest.forecasts;
    page::Series days{"Profit and loss", {}, {}, {}, Style::points};
    page::Series limit{"Minus the VaR", {}, {}};
    page::Series exceptions{"Exception", {}, {}, {}, Style::points, page::Tone::bad};
    for (std::size_t i = 0; i < forecasts.var.size(); ++i) {
        page::Series& points = forecasts.exceeded[i] ? exceptions : days;
        points.x.push_back(page::day_number(forecasts.dates[i]));
        points.y.push_back(forecasts.pnl[i]);
        points.labels.push_back(to_string(forecasts.dates[i]));
        limit.x.push_back(points.x.back());
        limit.y.push_back(-forecasts.var[i]);
    }
    return {.title = fmt::format(
                "Each {} against its {} VaR, {}",
                forecasts.horizon == 1 ? "day" : "period of " + days_text(forecasts.horizon),
                confidence_text(forecasts.confidence), name_of(backtest)),
            .x = {"", page::Axis::Kind::date},
            .y = {page::with_unit("Profit and loss", currency)},
            .series = {days, limit, exceptions}};
}

}  // namespace ulam::commands
