#include "api/risk.hpp"

#include <fmt/format.h>

#include "api/commands/book_job.hpp"
#include "api/commands/commands.hpp"
#include "api/commands/measured.hpp"
#include "api/commands/trade_rows.hpp"
#include "engine/risk/assess.hpp"

namespace ulam::commands {
namespace {

double parse_confidence(std::string text) {
    const bool has_sign = text.ends_with('%');
    if (has_sign) text.pop_back();
    const double number = parse_positive(text, "--confidence");
    // Dividing would turn 99.9 into 0.9990000000000001.
    return has_sign || number > 1
               ? parse_positive(fmt::format("{:.14g}", number / 100), "--confidence")
               : number;
}

class RiskJob final : public BookJob {
    void declare(Fields& fields) override {
        reading_.declare(fields);
        history_.declare(fields, "Daily prices, and any volatilities and rates, as CSV").required();
        Option& method = fields.list(
            "method", "NAME", Fields::literal<risk::Method>(), request_.methods,
            "historical (the default), monte-carlo, delta-gamma, or all three; filtered; stressed",
            [](const std::string& text) { return parse_word<risk::Method>(text, "--method"); });
        method.python_type += R"( | Literal["all"])";
        method.set = [set = method.set](const std::string& text) {
            for (const std::string& name : parse_list(text))
                set(name == "all" ? "historical,monte-carlo,delta-gamma" : name);
        };
        fields.list("confidence", "P", "float", request_.confidences,
                    "As 0.975 or 97.5%; default 99%", parse_confidence);
        fields.list(
            "horizon", "DAYS", "int", request_.horizons, "Default: 1",
            [](const std::string& text) { return parse_count(text, "--horizon", 1, 10'000); });
        fields.word("scaling", request_.scaling,
                    "For longer horizons: value moves of that length (overlap, the default), or "
                    "scale one day's");
        fields.word("quantile", request_.quantile, "Which loss is the VaR; default ceiling");
        fields.count("window", request_.window, 2, 1'000'000,
                     "Use only the latest moves; default all");
        fields.add("from", "DATE", "Day", "Use only moves that end on this date or later",
                   [this](const std::string& text) { request_.from = parse_day(text, "--from"); });
        fields.add("to", "DATE", "Day", "Use only moves that end on this date or earlier",
                   [this](const std::string& text) { request_.to = parse_day(text, "--to"); });
        fields.word("gaps", request_.gaps,
                    "Skip dates that some factor lacks (the default), or carry its last level");
        fields.word("sticky", request_.sticky, "What a spot move holds fixed; default strike");
        fields.word("covariance", request_.covariance.estimator, "Default: sample");
        fields.positive("decay", request_.covariance.decay,
                        "Of ewma, and of the volatilities of filtered; default 0.94");
        fields.text("distribution", "normal|t", distribution_, "Of drawn moves; default normal")
            .python_type = R"(Literal["normal", "t"])";
        fields.positive("degrees", request_.degrees, "Of freedom of t; default 5");
        fields.count("scenarios", request_.scenarios, 2, risk::Request::most_scenarios,
                     "To draw; default 100000, or down to 2000 where revaluing is costly");
        fields.flag("tf32", request_.tf32,
                    "On a GPU, multiply scenarios in TF32: faster, with three digits");
        fields.count("components", request_.covariance.components, 0, 1000,
                     "Principal components to show; default 3 where moves are drawn");
        declare_groups(fields, columns_,
                       "Contributions by these, besides underlying and trade, with stand-alone and "
                       "incremental VaRs");
        fields.flag("by-trade", request_.by_trade,
                    "Keep each trade's profit in each scenario, as the table trade_pnl");
        fields.count("worst", request_.worst, 0, 1000, "Scenarios to list; default 10");
        fields.flag("backtest", backtests_,
                    "Test each past loss against the VaR that these options gave before it");
        fields.count("backtest-days", request_.backtest_days, 0, 100'000, "Default: 250");
        outputs_.declare_table_file(fields, "pnl-file", "pnl",
                                    "Write every scenario's profit here, as CSV");
        outputs_.declare_table_file(fields, "trade-pnl-file", "trade_pnl",
                                    "Write each trade's profit in each scenario here, as CSV");
        outputs_.declare_table_file(fields, "covariance-file", "covariance_matrix",
                                    "Write the covariance here, as CSV");
        running_.declare_accuracy(
            fields, "Of each simulated trade in each scenario; by default, what the VaR needs");
        running_.declare_simulation(fields);
        outputs_.declare(fields);
        running_.declare_checkpoint(fields);
    }

    void check(Call& call) override {
        request_.settings = settings_;
        const auto uses = [&](risk::Method method) {
            return std::ranges::count(request_.methods, method) > 0;
        };
        const bool decays_covariance = call.has("decay") && !uses(risk::Method::filtered);
        if (decays_covariance && !call.has("covariance"))
            request_.covariance.estimator = risk::Estimator::ewma;
        if (decays_covariance && request_.covariance.estimator != risk::Estimator::ewma)
            throw InputError("--decay: goes with --covariance ewma, or with --method filtered");
        request_.wants_covariance = call.has("components");
        request_.wants_covariance_matrix =
            call.has("covariance-file") || outputs_.table == "covariance_matrix";
        request_.by_trade =
            request_.by_trade || call.has("trade-pnl-file") || outputs_.table == "trade_pnl";
        if (distribution_ == "t" || distribution_ == "student-t") {
            request_.degrees = request_.degrees.value_or(5);
        } else if (distribution_.value_or("normal") != "normal") {
            throw InputError(
                fmt::format("--distribution: '{}' is not one of normal, t", *distribution_));
        } else if (distribution_ && request_.degrees) {
            throw InputError("--degrees: goes with --distribution t");
        }
        const bool shapes_covariance = (call.has("covariance") || decays_covariance) &&
                                       !request_.wants_covariance &&
                                       !request_.wants_covariance_matrix;
        if (std::ranges::none_of(request_.methods, risk::draws_moves) &&
            (shapes_covariance || distribution_ || request_.degrees || request_.scenarios ||
             request_.tf32))
            call.warn({fmt::format("options for drawn scenarios do nothing under --method {}",
                                   word_of(request_.methods[0]))});
        // The historical one costs little, so a page always has it.
        if (!call.has("backtest-days") &&
            (backtests_ ||
             (outputs_.report && request_.methods == std::vector{risk::Method::historical})))
            request_.backtest_days = 250;
        risk::check(request_);
        reading_.source.defaults.read_columns = columns_;
    }

    void work(Call& call, Engine& engine) override {
        doc::Document& document = call.document;
        for (std::size_t i = 0; i < book_->refused.size() && book_->trades.empty(); ++i)
            call.front.say("refused " + book_->refused[i].id, book_->refused[i].message);
        for (const std::string& column : columns_)
            request_.partitions.push_back(
                groupings_.emplace_back(io::group_by(*book_, column)).of_trade);
        for (const std::string column : {"underlying", "trade"}) {
            if (std::ranges::count(columns_, column) == 0)
                groupings_.push_back(io::group_by(*book_, column));
        }
        const io::Histories histories =
            history_.read(risk::factors_of(book_->trades, book_->market), document.currency, call);
        resumably(call, engine, "revaluing", [&](const OnProgress& on_progress) {
            result_ = assess_risk(engine, book_->trades, book_->market, histories.found, request_,
                                  on_progress);
        });
        const risk::Assessment& assessment = result_.assessment;
        call.warn(assessment.warnings);
        const std::vector<Line> lines = lines_of(*book_, assessment.base, document);
        gather_warnings(
            lines,
            [&](const Line& line) -> const doc::Texts& {
                return std::get<Price>(assessment.base.trades[line.place]).warnings;
            },
            document);
        // No table has a row for each trade to hold these.
        call.warn(std::exchange(document.trade_warnings, {}));

        const Measured measured = {*book_, request_, assessment, groupings_};
        add_risk_tables(measured, document);
        document.notes = document.omissions;
        std::ranges::move(risk_notes(measured, histories.notes),
                          std::back_inserter(document.notes));
        add_record(call);
        const std::size_t refused = document.refusals.size();
        document.notes.push_back(
            fmt::format("{}{} trade{} worth {}.",
                        refused > 0 ? fmt::format("PARTIAL, with {} refused: ", refused) : "",
                        io::with_commas(static_cast<double>(lines.size() - refused)),
                        lines.size() - refused == 1 ? "" : "s",
                        with_currency(measured.amount(assessment.base.total), document.currency)));
        document.title = "Value at risk";
        document.draw = [measured, &document](page::Page& page) {
            draw_risk(measured, document, page);
        };
    }

    void add_record(Call& call) const {
        const risk::Assessment& assessment = result_.assessment;
        const std::optional<RunInfo>& matrices = result_.matrices;
        doc::Table& run = call.document.run;
        run.add("notes", call.document.notes).only(doc::json).of_messages();
        call.document.notes.push_back(
            record_run(call, result_.run, assessment.paths > 0 || matrices) +
            (matrices ? ", with " + matrices->hardware : ""));
        run.add("paths", assessment.paths);
        run.add("fewest_paths", assessment.fewest_paths);
        run.add("quantile", request_.quantile);
        run.add("scaling", request_.scaling);
        if (!matrices) return;
        run.add("matrix_device", matrices->device);
        run.add("matrix_hardware", matrices->hardware);
        run.add("matrix_arithmetic", assessment.arithmetic);
        if (!matrices->reason.empty() && matrices->reason != result_.run.reason &&
            call.front.prints)
            call.front.say("note", "--device auto " + matrices->reason);
    }

    HistoryOptions history_;
    risk::Request request_;
    std::optional<std::string> distribution_;
    std::vector<std::string> columns_;
    bool backtests_ = false;
    std::vector<io::Grouping> groupings_;
    AssessedBook result_;
};

}  // namespace

Command risk_command() {
    return Command::of<RiskJob>(
        "risk", "Measure VaR and expected shortfall from a history of prices",
        "risk data/risk/book.csv --market data/market.json --history data/risk/history.csv");
}

}  // namespace ulam::commands
