#include "engine/exposure/formula_trade.hpp"

#include <algorithm>
#include <array>

#include "models/base/black.hpp"

namespace ulam::exposure {
namespace {

/// A function of the log return at even steps, and one more beyond each end, read by cubics.
class ValueTable {
public:
    ValueTable(double lowest, double range, int cells)
        : lowest_(lowest), cell_(range / cells), per_cell_(1 / cell_), values_(cells + 4) {}

    /// Whether the table errs by under 1e-4 of the formula's time value at the money.
    [[nodiscard]] bool suits(const FormulaTrade::Formula& formula) const {
        return cell_ < 0.04 && formula.variance.value_or(1) > 16 * cell_ * cell_;
    }

    template <class Function>
    void add(const Function& function) {
        for (int i = 0; i < std::ssize(values_); ++i)
            values_[i] += function(lowest_ + (i - 1) * cell_);
    }

    double operator()(double log_return) const {
        const double place = (log_return - lowest_) * per_cell_;
        const auto left = static_cast<int>(place);
        const double* y = &values_[left];
        const double t = place - left;
        const double bend = (y[0] + y[2] - 2 * y[1]) / 2;
        const double twist = (y[3] - y[0] + 3 * (y[1] - y[2])) * (1.0 / 6);
        return y[1] + t * (y[2] - y[1] + (t - 1) * (bend + (t + 1) * twist));
    }

private:
    double lowest_;
    double cell_;
    double per_cell_;
    std::vector<double> values_;
};

void add_formula(std::vector<double>& sums, const FormulaTrade::Formula& formula,
                 std::span<const float> log_returns, Scale scale) {
    for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += scale[i] * formula(log_returns[i]);
}

/// Adds the formulas to `sums`. Each goes on the coarsest table that suits it, so that paths read
/// one table for all of them.
void add_formulas(std::vector<double>& sums, std::span<const FormulaTrade::Formula> formulas,
                  std::span<const float> log_returns, Scale scale) {
    const auto [lowest, highest] = std::ranges::minmax(log_returns);
    const double range = std::max(static_cast<double>(highest) - lowest, 1e-9);
    std::array tables = {ValueTable(lowest, range, 128), ValueTable(lowest, range, 512),
                         ValueTable(lowest, range, 2048)};
    for (const FormulaTrade::Formula& formula : formulas) {
        const auto suits = [&](const ValueTable& table) { return table.suits(formula); };
        if (const auto table = std::ranges::find_if(tables, suits); table != tables.end()) {
            table->add(formula);
        } else {
            add_formula(sums, formula, log_returns, scale);
        }
    }
    for (std::size_t i = 1; i < tables.size(); ++i) tables[i].add(tables[i - 1]);
    for (std::size_t i = 0; i < sums.size(); ++i)
        sums[i] += scale[i] * tables.back()(log_returns[i]);
}

}  // namespace

FormulaTrade::FormulaTrade(const Position& position)
    : forward_(forward_of(position.market.underlyings.front(), position.market)),
      rate_(rate_curve(position.market.rate.value(), position.market.timeline(), "rate")) {}

std::optional<FormulaTrade> FormulaTrade::of(const Position& position) {
    if (std::holds_alternative<Stock>(position.terms)) return FormulaTrade(position);
    const Underlying& underlying = position.market.underlyings.front();
    const auto* forward = std::get_if<Forward>(&position.terms);
    const auto* option = std::get_if<European>(&position.terms);
    const auto* model = std::get_if<BlackScholes>(&underlying.model);
    if (underlying.quanto || !(forward || (option && model))) return std::nullopt;

    const Timeline timeline = position.market.timeline();
    FormulaTrade trade(position);
    trade.expiry = timeline.years(option ? option->expiry : forward->expiry, "expiry");
    trade.paid = timeline.paid(trade.expiry);
    trade.strike_ = option ? option->strike : forward->strike;
    if (option) {
        trade.sign_ = sign_of(option->option);
        trade.variance_ = variance_curve(model->vol, timeline, "vol");
    }
    const auto is_awkward = [&](const ForwardCurve::ExDividend& dividend) {
        return dividend.time <= trade.expiry + same_time &&
               (dividend.cash > 0 || dividend.kept < 1e-6);
    };
    if (trade.expiry <= same_time || std::ranges::any_of(trade.forward_.dividends, is_awkward))
        return std::nullopt;
    return trade;
}

double FormulaTrade::Formula::operator()(double log_return) const {
    const double forward = asset * std::exp(log_return);
    if (!variance) return weight * (forward - cash);
    const InTheMoney money = black(sign, forward, cash, *variance);
    return weight * sign * (money.asset - cash * money.cash);
}

FormulaTrade::Formula FormulaTrade::at(double time, double scale) const {
    if (std::isinf(expiry)) return {scale * std::exp(-rate_.at(time)), 1, forward_.spot, 0, {}};
    time = time < expiry - same_time ? time : expiry;
    Formula formula = {scale * std::exp(-rate_.at(paid)),
                       sign_,
                       forward_.spot * forward_.at(expiry) / forward_.at(time),
                       strike_,
                       {}};
    if (variance_) formula.variance = std::max(variance_->at(expiry) - variance_->at(time), 0.0);
    return formula;
}

bool FormulaTrade::needs_expiry(const Dates& dates) const {
    const auto next = std::ranges::lower_bound(dates.times, expiry - same_time);
    return (next != dates.times.end() && *next <= paid + same_time) ||
           std::ranges::any_of(dates.profile, [&](const Dates::Date& date) {
               return dates.times[date.call] <= paid + same_time && paid < dates.times[date.now];
           });
}

std::vector<int> formula_marks(std::span<const FormulaTrade* const> trades, const Dates& dates,
                               std::span<const double> steps) {
    std::vector<int> marks;
    double last = 0;
    for (const FormulaTrade* trade : trades) {
        last = std::max(last, trade->expiry);
        if (trade->needs_expiry(dates)) marks.push_back(step_at(steps, trade->expiry));
    }
    for (const double time : dates.times) {
        if (time <= last + same_time) marks.push_back(step_at(steps, time));
    }
    return marks;
}

void add_formula_values(std::span<const FormulaTrade* const> trades, const Trace& spots, int output,
                        std::span<const double> steps, Scale conversion, NetValues& net,
                        std::size_t time) {
    const double now = net.dates.times[time];
    NetValues::AtTime& sums = net.at[time];
    std::vector<FormulaTrade::Formula> running;
    for (const FormulaTrade* trade : trades) {
        const FormulaTrade::Formula formula = trade->at(now, trade->weight.at(now));
        const auto add_payoff = [&](std::vector<double>& to) {
            if (!to.empty())
                add_formula(to, formula, spots.row(step_at(steps, trade->expiry), output),
                            conversion);
        };
        if (now < trade->expiry - same_time) {
            running.push_back(formula);
        } else if (now <= trade->paid + same_time) {
            add_payoff(sums.value);
            if (now >= trade->paid - same_time) add_payoff(sums.due);
        } else if (net.dates.times[sums.call] <= trade->paid + same_time) {
            add_payoff(sums.paid_since_call);
        }
    }
    if (!running.empty())
        add_formulas(sums.value, running, spots.row(step_at(steps, now), output), conversion);
}

}  // namespace ulam::exposure
