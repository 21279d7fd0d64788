#include <fmt/format.h>

#include "api/commands/book_job.hpp"
#include "api/commands/commands.hpp"
#include "api/commands/measured.hpp"
#include "api/commands/trade_rows.hpp"
#include "api/scenarios.hpp"
#include "engine/risk/replay.hpp"
#include "engine/runtime/profile.hpp"
#include "io/scenarios/scenario_reader.hpp"

namespace ulam::commands {
namespace {

std::string signed_percent(double share) {
    return share == 0 ? "0%" : fmt::format("{:+g}%", 100 * share);
}

std::string days_later(double days) {
    return days == 0 ? "today" : fmt::format("after {:g} day{}", days, days == 1 ? "" : "s");
}

std::pair<Date, Date> parse_period(const std::string& text) {
    const std::size_t colon = text.find(':');
    if (colon == std::string::npos)
        throw InputError(
            fmt::format("--replay: '{}' is not a period like 2020-02-19:2020-03-23", text));
    const std::pair period = {parse_day(text.substr(0, colon), "--replay"),
                              parse_day(text.substr(colon + 1), "--replay")};
    if (period.first < period.second) return period;
    throw InputError(fmt::format("--replay: '{}' does not end after it starts", text));
}

void add_omissions(const risk::Replay& past, doc::Document& document) {
    for (const Factor::Kind kind :
         {Factor::Kind::vol, Factor::Kind::relative_vol, Factor::Kind::rate, Factor::Kind::spot}) {
        if (std::ranges::count(past.unmoved, kind, &Factor::kind) > 0)
            document.omissions.push_back(
                fmt::format("{} leaves out {}.", past.scenario.name, risk_name(kind)));
    }
}

class StressJob final : public BookJob {
    void declare(Fields& fields) override {
        reading_.declare(fields);
        fields.list("spot", "X%", "float | str", plan_.spots, "Default: -20%,-10%,-5%,0,5%,10%,20%",
                    [](const std::string& text) {
                        return io::read_shock(text, Factor::Kind::spot, "--spot");
                    });
        fields.list("vol", "X%", "float | str", plan_.vols,
                    "Points added to volatilities; default -5%,0,5%,10%",
                    [](const std::string& text) {
                        return io::read_shock(text, Factor::Kind::vol, "--vol");
                    });
        fields.list("days", "N", "float", plan_.days, "Calendar days that pass; default 0,7,30",
                    [](const std::string& text) { return io::read_days(text, "--days"); });
        fields.input("scenarios", "Table", scenarios_,
                     "Named ones, as CSV: scenario,underlying,spot,vol,rate,days");
        fields.list("replay", "FROM:TO", "str | tuple[Day, Day]", periods_,
                    "Scenarios of the history's moves between these closes", parse_period);
        history_.declare(fields, "Daily prices, and any volatilities and rates, for --replay");
        fields.flag("no-ladder", has_no_ladder_, "The named and replayed scenarios alone");
        fields.word("sticky", plan_.sticky,
                    "What keeps its implied volatility when the spot moves; default strike");
        fields.flag("by-trade", by_trade_, "A row for each trade, in a table or CSV");
        running_.declare_accuracy(fields, "For each trade in each scenario");
        running_.declare_simulation(fields);
        outputs_.declare(fields);
        running_.declare_checkpoint(fields);
    }

    void check(Call& call) override {
        constexpr std::size_t most_rungs = 10'000;
        if (plan_.rungs() > most_rungs)
            throw InputError(fmt::format("the ladder has more than {} scenarios", most_rungs));
        if (call.has("replay") != call.has("history") ||
            (call.has("mapping") && !call.has("history")))
            throw InputError(
                "--replay, as in --replay 2020-02-19:2020-03-23, and --history go together");
        if (!has_no_ladder_) return;
        if ((!scenarios_ && periods_.empty()) || call.has("spot") || call.has("vol") ||
            call.has("days"))
            throw InputError(
                "--no-ladder: goes with --scenarios or --replay, and not with --spot, --vol or "
                "--days");
        plan_.days.clear();
    }

    void work(Call& call, Engine& engine) override {
        std::vector<std::string> warnings;
        if (scenarios_) {
            const InPhase reading(Phase::read);
            plan_.named = io::read_scenarios(
                call.sheets.read(*scenarios_, warnings, io::likeness_to_scenarios), *book_,
                warnings);
        }
        if (!scenarios_ && periods_.empty() &&
            std::ranges::any_of(book_->trades, is_on_rates, &Trade::terms))
            plan_.named = usual_rate_scenarios(book_->market);
        doc::Texts on_history;
        if (!periods_.empty()) {
            const io::Histories histories = history_.read(
                risk::factors_of(book_->trades, book_->market), book_->market.currency, call);
            on_history = histories.notes;
            // It only has to show which trades are alive, and in which currencies.
            const Valuation base = engine
                                       .price(book_->trades, book_->market,
                                              {.paths = 1, .reduce_variance = false, .exact = true})
                                       .valuation;
            for (const auto& [from, to] : periods_) {
                risk::Replay past =
                    risk::replay(book_->trades, book_->market, base, histories.found, from, to);
                std::ranges::move(past.notes, std::back_inserter(on_history));
                std::ranges::move(past.warnings, std::back_inserter(warnings));
                add_omissions(past, call.document);
                plan_.named.push_back(std::move(past.scenario));
            }
        }
        call.warn(warnings);
        resumably(call, engine, "stressing", [&](const OnProgress& on_progress) {
            result_ = stress(engine, book_->trades, book_->market, plan_, settings_, on_progress);
        });
        for (const double gain : pnl()) largest_ = std::max(largest_, std::abs(gain));
        worst_ = std::ranges::min_element(pnl()) - pnl().begin();
        lines_ = lines_of(*book_, result_.test.book.base, call.document);
        add_scenarios(call.document);
        add_trades(call.document);
        add_notes(call);
        std::ranges::move(on_history, std::back_inserter(call.document.notes));
        call.document.title = "Stress test";
        call.document.draw = [this](page::Page& page) { draw(page); };
    }

    [[nodiscard]] const std::vector<double>& pnl() const { return result_.test.book.pnl; }
    [[nodiscard]] const Price& price(const Line& line) const {
        return std::get<Price>(result_.test.book.base.trades[line.place]);
    }
    [[nodiscard]] const std::vector<double>& gains(const Line& line) const {
        return result_.test.trades[line.place];
    }
    [[nodiscard]] std::string amount(double value) const { return page::amount(value, largest_); }
    [[nodiscard]] std::string in_currency(const std::string& title) const {
        return page::with_unit(title, book_->market.currency);
    }
    [[nodiscard]] std::string name(std::size_t scenario) const {
        if (scenario >= plan_.rungs()) return plan_.named[scenario - plan_.rungs()].name;
        const auto [spot, vol, days] = plan_.rung(scenario);
        return fmt::format("spot {}, vol {}, {}", signed_percent(spot), signed_percent(vol),
                           days_later(days));
    }

    [[nodiscard]] page::HeatMap ladder(std::size_t day) const {
        const std::size_t size = plan_.spots.size() * plan_.vols.size();
        const double* first = &pnl()[day * size];
        page::HeatMap map = {.title = in_currency("P&L " + days_later(plan_.days[day])),
                             .caption =
                                 "Every spot and volatility moved alike: spots by a share of "
                                 "themselves, and volatilities by points.",
                             .row_title = "Volatility",
                             .rows = {},
                             .column_title = "Spot",
                             .columns = {},
                             .values = {first, first + size}};
        std::ranges::transform(plan_.vols, std::back_inserter(map.rows), signed_percent);
        std::ranges::transform(plan_.spots, std::back_inserter(map.columns), signed_percent);
        for (std::size_t i = 0; i < plan_.rungs(); ++i)
            map.full_scale = std::max(map.full_scale, std::abs(pnl()[i]));
        if (worst_ / size == day) map.marked = worst_ % size;
        return map;
    }

    void add_scenarios(doc::Document& document) const {
        const Revaluation& book = result_.test.book;
        const std::size_t rungs = plan_.rungs();
        doc::Table& total = add_total(document);
        total.add("value", book.base.total);
        total.add("std_error", book.base.total_error);
        doc::Table& all = document.table("scenarios", doc::programs);
        all.rows = pnl().size();
        all.add("scenario", [this](std::size_t i) { return name(i); }).in_json("name");
        all.add("spot", [=, this](std::size_t i) {
            return i < rungs ? std::optional(plan_.rung(i).spot) : std::nullopt;
        });
        all.add("vol", [=, this](std::size_t i) {
            return i < rungs ? std::optional(plan_.rung(i).vol) : std::nullopt;
        });
        all.add("days", [=, this](std::size_t i) {
            return i < rungs ? plan_.rung(i).days : plan_.named[i - rungs].days;
        });
        all.add("pnl", [&book](std::size_t i) { return book.pnl[i]; });
        all.add("std_error", [&book](std::size_t i) { return book.pnl_error[i]; });
        all.add("value", [&book](std::size_t i) { return book.base.total + book.pnl[i]; })
            .only(doc::flat);
        all.add("value_std_error",
                [&book](std::size_t i) { return book.base.total_error + book.pnl_error[i]; })
            .only(doc::flat);

        for (std::size_t day = 0; day < plan_.days.size(); ++day) {
            const auto map = std::make_shared<const page::HeatMap>(ladder(day));
            doc::Table& table = document.table("", doc::people, map->title);
            table.rows = map->rows.size();
            table.is_drawn = true;
            table.add("vol \\ spot", [map](std::size_t i) { return map->rows[i]; }).is_figure =
                true;
            for (std::size_t j = 0; j < map->columns.size(); ++j)
                table
                    .add(map->columns[j],
                         [map, j](std::size_t i) {
                             return map->values[i * map->columns.size() + j];
                         })
                    .amounts(largest_);
        }
        doc::Table& named = document.table("", doc::people, in_currency("Named scenarios"));
        named.rows = plan_.named.size();
        const auto worst_line = [=, this](std::size_t i) {
            const auto gain = [&](const Line& line) {
                return line.trade ? gains(line)[rungs + i] : 0;
            };
            const Line& line = *std::ranges::min_element(lines_, {}, gain);
            return gain(line) < 0 ? &line : nullptr;
        };
        named.add("scenario", [this](std::size_t i) { return plan_.named[i].name; });
        named.add("days", [this](std::size_t i) { return plan_.named[i].days; });
        named.add("pnl", [&book, rungs](std::size_t i) { return book.pnl[rungs + i]; })
            .amounts(largest_);
        named.add("std_error", [&book, rungs](std::size_t i) { return book.pnl_error[rungs + i]; })
            .amounts(largest_);
        named.add("worst trade",
                  [=](std::size_t i) { return worst_line(i) ? worst_line(i)->trade->id : ""; });
        named
            .add("its P&L",
                 [=, this](std::size_t i) {
                     return worst_line(i) ? std::optional(gains(*worst_line(i))[rungs + i])
                                          : std::nullopt;
                 })
            .headed("That trade's P&L")
            .amounts(largest_);
    }

    /// `trades` has each one's worst, `trade_pnl` a row for each trade and scenario, and
    /// `by_trade`, for CSV, a column for each scenario.
    void add_trades(doc::Document& document) const {
        const auto warnings_of = [this](const Line& line) -> const doc::Texts& {
            return price(line).warnings;
        };
        const auto start = [&](doc::Table& table) {
            TradeRows trades(document, table, lines_);
            trades.add_type().only(doc::programs);
            trades.add("method", [this](const Line& line) { return price(line).method(); })
                .of_names();
            trades
                .add("value",
                     [this](const Line& line) {
                         return line.trade->quantity * price(line).fx * price(line).value;
                     })
                .amounts(largest_);
            return trades;
        };
        const auto add_errors = [this](const TradeRows& trades) {
            trades
                .add(
                    "pnl_std_error",
                    [this](const Line& line) { return result_.test.book.trade_errors[line.place]; })
                .only(doc::programs);
            trades
                .add("value_std_error",
                     [this](const Line& line) {
                         return std::abs(line.trade->quantity) * price(line).fx *
                                price(line).std_error;
                     })
                .only(doc::programs);
        };
        const TradeRows trades =
            start(document.table("trades", by_trade_ || outputs_.report ? doc::all : doc::programs,
                                 in_currency("Trades")));
        add_errors(trades);
        trades.add("pnl", [this](const Line& line) { return gains(line); });
        trades.add("pnl_in_worst", [this](const Line& line) { return gains(line)[worst_]; })
            .only(doc::people_and_flat)
            .titled("in the book's worst")
            .headed("P&L in the book's worst scenario")
            .amounts(largest_);
        trades
            .add("own_worst_pnl",
                 [this](const Line& line) { return std::ranges::min(gains(line)); })
            .only(doc::people_and_flat)
            .titled("own worst")
            .headed("Its own worst P&L")
            .amounts(largest_);
        trades
            .add("own_worst_scenario",
                 [this](const Line& line) {
                     return name(std::ranges::min_element(gains(line)) - gains(line).begin());
                 })
            .only(doc::people_and_flat)
            .titled("in")
            .headed("Its own worst scenario");
        trades.finish(warnings_of, doc::programs);
        gather_warnings(lines_, warnings_of, document);

        const TradeRows wide = start(document.table("by_trade", doc::nobody));
        for (std::size_t i = 0; i < pnl().size(); ++i)
            wide.add(name(i), [this, i](const Line& line) { return gains(line)[i]; });
        add_errors(wide);
        wide.finish(warnings_of, doc::flat);
        document.main_table = by_trade_ ? "by_trade" : "scenarios";

        std::vector<Line> valued;
        std::ranges::copy_if(lines_, std::back_inserter(valued), &Line::trade);
        doc::Table& each = document.table("trade_pnl", by_trade_ ? doc::flat : doc::nobody);
        const std::size_t count = valued.size();
        each.rows = count * pnl().size();
        each.add("scenario", [this, count](std::size_t i) { return name(i / count); });
        each.add("id", [valued, count](std::size_t i) { return valued[i % count].trade->id; });
        each.add("pnl", [this, valued, count](std::size_t i) {
            return gains(valued[i % count])[i / count];
        });
        each.add("std_error", [this, valued, count](std::size_t i) {
            return result_.test.book.trade_errors[valued[i % count].place];
        });
    }

    void add_notes(Call& call) const {
        doc::Document& document = call.document;
        const Revaluation& book = result_.test.book;
        const double largest_error = std::ranges::max(book.pnl_error);
        const auto passes_time = [](const auto& days) { return days > 0; };
        doc::Texts conventions = {
            fmt::format("Gains are positive. Spots move by a share of themselves, and volatilities "
                        "by points: +5% takes 20% to 25%{}",
                        MarketTraits(*book_).has_surface
                            ? fmt::format(". Surfaces are sticky-{}", word_of(plan_.sticky))
                            : "")};
        if (std::ranges::any_of(plan_.days, passes_time) ||
            std::ranges::any_of(plan_.named, passes_time, &NamedScenario::days))
            conventions.emplace_back(
                "Shocks strike at once. While calendar days pass the market stands still: fixings "
                "take the shocked spots, dividends come off them, and cash paid is counted, "
                "without interest");
        if (largest_error > 0)
            conventions.push_back(fmt::format(
                "Simulated trades take up to {} paths in each scenario, on common random numbers",
                io::with_commas(static_cast<double>(book.paths))));
        doc::Table& terms = document.record("");
        terms.readers = doc::json;
        terms.add("sticky", plan_.sticky);
        terms.add("conventions", conventions);
        document.notes = {
            "Value today: " + with_currency(amount(book.base.total), document.currency) +
                partial_note(document, lines_.size()),
            fmt::format("Worst: {}, in {}{}",
                        with_currency(amount(pnl()[worst_]), document.currency), name(worst_),
                        largest_error > 0
                            ? "; no standard error of a P&L is above " + page::amount(largest_error)
                            : ""),
            record_run(call, result_.run, largest_error > 0)};
        document.notes.insert(document.notes.end(), conventions.begin(), conventions.end());
        document.run.add("paths", book.paths);
    }

    void draw(page::Page& page) const {
        if (std::ranges::none_of(lines_, &Line::trade))
            return page.finding("No trade could be valued.", page::Tone::bad);
        const std::size_t best = std::ranges::max_element(pnl()) - pnl().begin();
        const Revaluation& book = result_.test.book;
        page.finding(fmt::format(
            "The worst of {} {} {}: {}.", page::count_of(pnl().size(), "scenario"),
            pnl()[worst_] < -page::noise ? "loses" : "gains",
            page::estimate(std::abs(pnl()[worst_]), book.pnl_error[worst_], book_->market.currency),
            name(worst_)));
        page.key_figures(std::vector<page::KeyFigure>{
            {in_currency("Value today"), page::estimate(book.base.total, book.base.total_error)},
            {in_currency("Worst P&L"), amount(pnl()[worst_]), name(worst_), page::Tone::bad},
            {in_currency("Best P&L"), amount(pnl()[best]), name(best), page::Tone::good}});
        page::Bars named = {.title = in_currency("P&L in the named scenarios, the worst first"),
                            .bars = {},
                            .sorted = false,
                            .adds_up = false};
        for (std::size_t i = plan_.rungs(); i < pnl().size(); ++i)
            named.bars.push_back({name(i), pnl()[i]});
        std::ranges::stable_sort(named.bars, {}, &page::Bar::value);
        // The chart that has the worst scenario leads.
        const bool is_named = worst_ >= plan_.rungs();
        const std::size_t worst_day =
            is_named ? SIZE_MAX : worst_ / (plan_.spots.size() * plan_.vols.size());
        if (is_named) {
            page.lead_with(named);
        } else {
            page.lead_with(ladder(worst_day));
        }
        for (std::size_t day = 0; day < plan_.days.size(); ++day) {
            if (day != worst_day) page.add(ladder(day));
        }
        if (!is_named && !named.bars.empty()) page.add(named);
        page::Bars trades = {.title = in_currency("P&L by trade in the worst scenario"),
                             .caption = name(worst_),
                             .bars = {}};
        for (const Line& line : lines_) {
            if (line.trade) trades.bars.push_back({line.trade->id, gains(line)[worst_]});
        }
        page.add(trades);
    }

    StressPlan plan_;
    std::optional<std::string> scenarios_;
    std::vector<std::pair<Date, Date>> periods_;
    HistoryOptions history_;
    bool has_no_ladder_ = false;
    bool by_trade_ = false;

    StressedBook result_;
    std::vector<Line> lines_;
    /// The scenario in which the book gains least, and the largest gain or loss.
    std::size_t worst_ = 0;
    double largest_ = 0;
};

}  // namespace

Command stress_command() {
    return Command::of<StressJob>(
        "stress", "Profit and loss over shock ladders, named scenarios and past periods",
        "stress data/exotics.csv --market data/market.json --scenarios data/scenarios.csv");
}

}  // namespace ulam::commands
