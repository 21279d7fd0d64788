#include <fmt/format.h>

#include <set>

#include "api/commands/commands.hpp"
#include "api/commands/delivery.hpp"
#include "api/commands/measured.hpp"
#include "engine/risk/history_checks.hpp"

namespace ulam::commands {
namespace {

using Record = io::Database::Row;

/// A run in the database, with its row of `runs`.
struct Recorded {
    Record run;
    Record figures;
};

class BacktestJob final : public Request {
    void declare(Fields& fields) override {
        fields
            .input("database", "FilePath", path_,
                   "Runs of risk and pnl, as -o FILE.sqlite adds them")
            .positional()
            .required();
        fields.add("from", "DATE", "Day", "Test only P&L that ends on this date or later",
                   [this](const std::string& text) { from_ = parse_day(text, "--from"); });
        fields.add("to", "DATE", "Day", "Test only P&L that ends on this date or earlier",
                   [this](const std::string& text) { to_ = parse_day(text, "--to"); });
        fields.count("window", window_, 1, 1'000'000,
                     "Test only so many of the latest days; default 250");
        outputs_.declare(fields);
    }

    void run(Call& call) override {
        Delivery delivery(outputs_, call, call.front.prints);
        io::Database database(*path_, io::Database::Use::read);
        for (Record& run : database.rows("runs")) runs_[run["run"]] = run;
        read_pnl(database, call);
        read_forecasts(database, call);

        std::vector<Backtest> backtests;
        std::set<std::string> gaps;
        for (const auto& [series, by_date] : forecasts_) {
            const auto& [label, method, confidence] = series;
            for (const std::string basis : {"hypothetical", "actual"}) {
                const auto has_dealing = [](const auto& day) {
                    return day.second.figures.contains("held_pnl");
                };
                if (basis == "actual" && std::ranges::none_of(pnl_[label], has_dealing)) continue;
                risk::Forecasts tested =
                    pair_up(label, confidence, basis, by_date, gaps, call.document);
                if (!tested.dates.empty())
                    backtests.push_back({method, &tested_.emplace_back(std::move(tested)),
                                         doc::when(!label.empty(), label), basis});
            }
        }
        if (backtests.empty()) {
            throw InputError(
                fmt::format("{}: has no one-day VaR of a date from which a P&L of the same label "
                            "starts: add runs of risk and pnl with -o {}",
                            *path_, *path_));
        }
        call.warn({gaps.begin(), gaps.end()});

        doc::Document& document = call.document;
        add_backtests(backtests, document);
        document.digest.clear();
        document.notes = {
            "Each day's one-day VaR is set against the P&L from that day to the next. Where a day "
            "was run twice, the later run counts.",
            "Hypothetical P&L is that of the book held as it was, and actual P&L has the day's "
            "dealing too. A p-value below 0.05 speaks against the model."};
        document.main_table = "backtest";
        document.subject = *path_;
        document.title = "Backtest";
        document.draw = [backtests, &document](page::Page& page) {
            std::vector<page::KeyFigure> figures;
            std::ranges::transform(backtests, std::back_inserter(figures), backtest_figure);
            page.finding(backtest_sentence(backtests.front()));
            page.key_figures(figures);
            for (const Backtest& backtest : backtests)
                page.lead_with(backtest_chart(backtest, document.currency), "The other tests");
        };
        delivery.deliver(1);
    }

    [[nodiscard]] Date day_in(Record& record, const std::string& column) const {
        return parse_day(record[column], *path_ + ": " + column);
    }

    [[nodiscard]] double number_in(const Record& record, const std::string& column) const {
        const auto found = record.find(column);
        const io::Number number = io::parse_number(found == record.end() ? "" : found->second, {});
        if (number.status == io::Number::Status::valid) return number.value;
        throw InputError(
            fmt::format("{}: run {}: {}: is not a number", *path_, record.at("run"), column));
    }

    /// Keeps the later of two runs for one day, and warns if they may be of different books.
    void keep(Recorded later, Recorded& kept, Call& call) const {
        if (!kept.run.empty() && kept.run["book"] != later.run["book"]) {
            call.warn(
                {fmt::format("{}: run {} of {} takes the place of run {} of {}, on {}: give "
                             "different books each a --label",
                             *path_, later.run["run"], later.run["book"], kept.run["run"],
                             kept.run["book"], later.run["valuation_date"])});
        }
        kept = std::move(later);
    }

    void read_pnl(io::Database& database, Call& call) {
        // A weekend and two holidays.
        constexpr std::chrono::days longest_day(5);
        for (Record& total : database.rows("pnl_total")) {
            if (!runs_.contains(total["run"]) || !total.contains("from_date")) continue;
            const Date start = day_in(total, "from_date");
            const Date end = day_in(total, "valuation_date");
            // One for a week or a month, or within a day, is no test of a day's VaR.
            if (end == start || end > start + longest_day || end < from_.value_or(end) ||
                end > to_.value_or(end))
                continue;
            Record& run = runs_[total["run"]];
            Recorded& kept = pnl_[run["label"]][start];
            if (kept.run.empty() || end <= day_in(kept.figures, "valuation_date"))
                keep({run, total}, kept, call);
        }
    }

    void read_forecasts(io::Database& database, Call& call) {
        std::set<std::string> foresight;
        std::map<std::string, Date> history_ends;
        for (Record& history : database.rows("risk_history"))
            history_ends[history["run"]] = day_in(history, "to");
        for (Record& measure : database.rows("risk_measures")) {
            if (!runs_.contains(measure["run"]) || !measure.contains("valuation_date") ||
                measure["horizon"] != "1")
                continue;
            const Date date = day_in(measure, "valuation_date");
            // A VaR of some past period is no forecast of tomorrow.
            if (measure["method"] == word_of(risk::Method::stressed) ||
                date - history_ends[measure["run"]] > risk::greatest_history_age)
                continue;
            Record& run = runs_[measure["run"]];
            if (history_ends[measure["run"]] > date) {
                foresight.insert(fmt::format(
                    "run {}, of risk on {}, used history after that day, so it is not tested",
                    run["run"], to_string(date)));
                continue;
            }
            keep({run, measure},
                 forecasts_[{run["label"], measure["method"], number_in(measure, "confidence")}]
                           [date],
                 call);
        }
        call.warn({foresight.begin(), foresight.end()});
    }

    /// The latest days that have both a VaR and a P&L. `gaps` get the rest, and what is partial.
    risk::Forecasts pair_up(const std::string& label, double confidence, const std::string& basis,
                            std::map<Date, Recorded> by_date, std::set<std::string>& gaps,
                            doc::Document& document) {
        risk::Forecasts result = {confidence};
        std::map<Date, Recorded>& days = pnl_[label];
        const std::string prefix = label.empty() ? "" : label + ": ";
        std::vector<Date> starts;
        for (const auto& day : days) {
            if (by_date.contains(day.first)) starts.push_back(day.first);
        }
        if (starts.empty()) return result;
        starts.erase(starts.begin(), starts.end() - std::min(std::ssize(starts),
                                                             static_cast<std::ptrdiff_t>(window_)));
        for (auto day = days.find(starts.front()); day->first < starts.back(); ++day) {
            if (!by_date.contains(day->first))
                gaps.insert(fmt::format("{}{} has a P&L and lacks a VaR, so it is not tested",
                                        prefix, to_string(day->first)));
        }
        for (auto day = by_date.find(starts.front()); day->first < starts.back(); ++day) {
            if (!days.contains(day->first))
                gaps.insert(
                    fmt::format("{}{} has a VaR and no P&L to the next day, so it is not tested",
                                prefix, to_string(day->first)));
        }
        for (const Date start : starts) {
            Recorded& var = by_date[start];
            Recorded& pnl = days[start];
            for (Record* run : {&var.run, &pnl.run}) {
                if (document.date && (*run)["reporting_currency"] != document.currency)
                    throw InputError(fmt::format("{}: run {} is in '{}', and others in '{}'",
                                                 *path_, (*run)["run"],
                                                 (*run)["reporting_currency"], document.currency));
                document.currency = (*run)["reporting_currency"];
                document.date =
                    std::max(document.date.value_or(start), day_in(*run, "valuation_date"));
                if ((*run)["refusals"] != "0")
                    gaps.insert(fmt::format(
                        "{}run {}, of {} on {}, refused trades, so it is of part of the book",
                        prefix, (*run)["run"], (*run)["job"], (*run)["valuation_date"]));
            }
            result.dates.push_back(day_in(pnl.figures, "valuation_date"));
            result.pnl.push_back(number_in(
                pnl.figures,
                basis == "hypothetical" && pnl.figures.contains("held_pnl") ? "held_pnl" : "pnl"));
            result.var.push_back(number_in(var.figures, "var"));
            result.exceeded.push_back(-result.pnl.back() > result.var.back());
        }
        result.coverage = risk::test_coverage(result.exceeded, confidence);
        return result;
    }

    std::optional<std::string> path_;
    std::optional<Date> from_;
    std::optional<Date> to_;
    std::size_t window_ = 250;
    OutputOptions outputs_;

    std::map<std::string, Record> runs_;
    /// By label, then the date on which it starts.
    std::map<std::string, std::map<Date, Recorded>> pnl_;
    /// By label, method and confidence, then date.
    std::map<std::tuple<std::string, std::string, double>, std::map<Date, Recorded>> forecasts_;
    std::deque<risk::Forecasts> tested_;
};

}  // namespace

Command backtest_command() {
    return Command::of<BacktestJob>(
        "backtest", "Test the VaRs in a database against the P&L that followed them",
        "backtest desk.sqlite");
}

}  // namespace ulam::commands
