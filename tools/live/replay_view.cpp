#include <fmt/format.h>

#include "engine/risk/scope.hpp"
#include "engine/scenarios/revalue.hpp"
#include "io/output/json_object.hpp"
#include "tools/live/views.hpp"

namespace ulam::live {
namespace {

/// The moves of each VaR, and the days that are replayed against one.
constexpr std::size_t var_window = 250;
constexpr std::size_t replayed_days = 120;
constexpr double var_confidence = 0.99;

risk::Assessment starting_from(const Valuation& today) {
    risk::Assessment assessment;
    assessment.base = today;
    return assessment;
}

/// The book and the days of a backtest, as `ulam risk` chooses them.
class Backtest {
public:
    Backtest(Stage& stage, bool on_gpu)
        : stage_(stage),
          on_gpu_(on_gpu),
          assessment_(starting_from(stage.today(on_gpu, Stage::first_paths))),
          scope_(stage.book().trades, stage.book().market, stage.inputs().histories,
                 {.settings = on_paths(Stage::first_paths),
                  .to = stage.inputs().last_day,
                  .window = var_window,
                  .backtest_days = replayed_days},
                 assessment_) {
        if (scope_.tested == 0) {
            throw InputError(
                fmt::format("a replay needs more than {} daily moves, and the history has {}",
                            var_window, scope_.first + scope_.count));
        }
        for (const std::size_t place : scope_.places)
            base_.trades.push_back(assessment_.base.trades[place]);
    }

    /// The days of the first VaR, and then the replayed ones.
    [[nodiscard]] std::size_t days() const { return var_window + scope_.tested; }
    [[nodiscard]] Date date_of(std::size_t day) const { return panel().dates[move_of(day) + 1]; }

    /// `on_trade` gets places in the book. Throws `InputError` if a trade is refused on one of
    /// these days, since the days before would then be of another book.
    Revaluation revalue_days(std::size_t first, std::size_t count,
                             const OnTradePnl& on_trade = nullptr) const {
        const ScenarioSet moves = {panel().factors, panel().moves(move_of(first), count).values};
        Revaluation result;
        stage_.engine(on_gpu_).run(nullptr, [&](const ExecutionContext& context) {
            result = revalue(scope_.trades, stage_.book().market, base_, moves,
                             on_paths(Stage::first_paths), context,
                             [&](std::size_t trade, std::span<const double> pnl) {
                                 if (on_trade) on_trade(scope_.places[trade], pnl);
                             });
        });
        for (std::size_t i = 0; i < scope_.trades.size(); ++i) {
            if (const auto* error = std::get_if<FieldError>(&result.base.trades[i])) {
                throw InputError(fmt::format("{}, in the days from {}: {}", scope_.trades[i].id,
                                             to_string(date_of(first)), error->what()));
            }
        }
        return result;
    }

    [[nodiscard]] std::string outline() const {
        std::vector<std::string> dates;
        for (std::size_t day = 0; day < days(); ++day) dates.push_back(to_string(date_of(day)));
        const Refusals refused = Refusals::among(stage_.book().trades, assessment_.base.trades);
        std::vector<std::string> unmoved;
        for (const Factor& factor : scope_.unmoved) unmoved.push_back(risk::label_of(factor));
        return io::JsonObject()
            .add("dates", dates)
            .add("window", var_window)
            .add("refused", refused.count())
            .add("refusals", refused.lines())
            .add("unmoved", unmoved)
            .add("warnings", assessment_.warnings)
            .text();
    }

private:
    [[nodiscard]] const risk::Panel& panel() const { return scope_.panel.value(); }
    [[nodiscard]] std::size_t move_of(std::size_t day) const {
        return scope_.first + scope_.count - days() + day;
    }

    Stage& stage_;
    bool on_gpu_;
    risk::Assessment assessment_;
    risk::Scope scope_;
    /// Today's values of the scope's trades.
    Valuation base_;
};

void require_history(const Stage& stage) {
    if (stage.inputs().histories.empty())
        throw InputError("a replay needs daily closes: start ulam live with --history FILE");
}

}  // namespace

Job replay_view(Stage& stage, bool on_gpu, Question& /*question*/) {
    require_history(stage);
    return [&stage, on_gpu, backtest = std::shared_ptr<const Backtest>(),
            pnl = std::vector<double>()](const Reply& reply) mutable {
        if (!backtest) {
            backtest = std::make_shared<const Backtest>(stage, on_gpu);
            return reply(backtest->outline()), true;
        }
        const std::size_t first = pnl.size();
        const std::size_t days_a_round = first < var_window ? 25 : 10;
        const Revaluation some =
            backtest->revalue_days(first, std::min(days_a_round, backtest->days() - first));
        for (std::size_t i = 0; i < some.pnl.size(); ++i) {
            std::optional<double> var;
            if (pnl.size() >= var_window) {
                var = risk::measure_tail(std::span(pnl).last(var_window), var_confidence,
                                         risk::Quantile::ceiling)
                          .var;
            }
            reply(io::JsonObject()
                      .add("day", pnl.size())
                      .add("pnl", some.pnl[i])
                      .add("pnl_error", some.pnl_error[i])
                      .add("var", var)
                      .text());
            pnl.push_back(some.pnl[i]);
        }
        return pnl.size() < backtest->days();
    };
}

Job day_view(Stage& stage, bool on_gpu, Question& question) {
    require_history(stage);
    const std::size_t day = question.whole("day", 0, var_window + replayed_days - 1);
    return [&stage, on_gpu, day](const Reply& reply) {
        const Backtest backtest(stage, on_gpu);
        require(day < backtest.days(), "day", "is past the end of the replay");
        std::vector<std::optional<double>> by_trade(stage.book().trades.size());
        const Revaluation one = backtest.revalue_days(
            day, 1,
            [&](std::size_t trade, std::span<const double> pnl) { by_trade[trade] = pnl[0]; });
        reply(io::JsonObject()
                  .add("date", to_string(backtest.date_of(day)))
                  .add("pnl", one.pnl[0])
                  .add("pnl_error", one.pnl_error[0])
                  .add("by_trade", by_trade)
                  .text());
        return false;
    };
}

}  // namespace ulam::live
