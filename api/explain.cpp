#include "api/explain.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>

#include "engine/plan/grid.hpp"
#include "models/rates/valuation.hpp"

namespace ulam {
namespace {

/// Each row costs three pricings.
constexpr std::size_t most_dates = 40;
constexpr std::size_t buckets = 24;
/// The statistic that `survival` notes where a hit pays. It is no chance.
constexpr std::string_view time_of_hit = "time of hit";

const Price& price_of(const Outcome& outcome) {
    if (const auto* error = std::get_if<FieldError>(&outcome)) throw FieldError(*error);
    return std::get<Price>(outcome);
}

/// Empty rows for the times at which the trade can pay or end.
std::vector<CashFlow> windows_of(const Recording& recording, const Grid& grid) {
    EventSet telling = 0;
    for (std::size_t i = 0; i < recording.events.size(); ++i) {
        const EventTimes& event = recording.events[i];
        if (event.role == EventTimes::Role::pays || !event.notes.empty()) telling |= 1U << i;
    }
    std::vector<double> times;
    for (std::size_t i = 0; i < grid.times.size(); ++i) {
        if ((grid.events[i] & telling) != 0) times.push_back(grid.times[i]);
    }
    const std::size_t count = times.size();
    if (count <= most_dates) {
        std::vector<CashFlow> rows(count);
        for (std::size_t i = 0; i < count; ++i) rows[i] = {times[i], times[i]};
        return rows;
    }
    // The last date has a row of its own, since most trades pay most then.
    std::vector<CashFlow> rows(buckets + 1, {times.back(), times.back()});
    for (std::size_t i = 0; i < buckets; ++i)
        rows[i] = {times[i * (count - 1) / buckets], times[(i + 1) * (count - 1) / buckets - 1]};
    return rows;
}

/// Copies of a trade that each ask for one statistic, priced together.
class Survey {
public:
    explicit Survey(const Trade& trade) : trade_(trade) {}

    /// `weight` is its share in the total.
    void ask(Statistic statistic, Estimate& answer, double weight = 0) {
        Trade& copy = copies_.emplace_back(trade_);
        copy.statistic = std::move(statistic);
        copy.quantity = weight;
        answers_.push_back(&answer);
    }

    /// Returns the total, whose error has the covariances in it.
    Estimate run(const Market& market, const Settings& settings, Engine& engine) {
        const Valuation valuation = engine.price(copies_, market, settings).valuation;
        double fx = 1;
        for (std::size_t i = 0; i < answers_.size(); ++i) {
            const Price& price = price_of(valuation.trades[i]);
            *answers_[i] = {price.value + 0.0, price.std_error};
            fx = price.fx;
        }
        return {valuation.total / fx, valuation.total_error / fx};
    }

private:
    const Trade& trade_;
    std::vector<Trade> copies_;
    std::vector<Estimate*> answers_;
};

/// Whether nothing is left of the product once its level is hit.
template <class Product>
bool ends_at_hit(const Product& terms) {
    if constexpr (requires { terms.paid; }) {
        return !is_one_touch(terms) || terms.paid == Paid::at_hit;
    } else if constexpr (requires { terms.knock; }) {
        return terms.knock == KnockType::out;
    } else {
        return !knocks_in(terms.barrier_type);
    }
}

/// For a built-in product that a hit ends: the one-touch on its levels that pays 1 at the hit.
std::optional<Terms> one_touch_of(const Terms& terms) {
    return std::visit(
        [](const auto& product) -> std::optional<Terms> {
            if constexpr (requires { product.monitoring_start; }) {
                if (product.breached || !ends_at_hit(product)) return std::nullopt;
                const auto completed = [&](auto touch) {
                    touch.underlying = product.underlying;
                    touch.expiry = product.expiry;
                    touch.monitoring = product.monitoring;
                    touch.monitoring_start = product.monitoring_start;
                    touch.monitoring_end = product.monitoring_end;
                    touch.barrier_shift = product.barrier_shift;
                    touch.cash = 1;
                    touch.paid = Paid::at_hit;
                    return Terms(std::move(touch));
                };
                if constexpr (requires { product.barrier; }) {
                    Touch touch;
                    touch.barrier = product.barrier;
                    touch.barrier_type =
                        is_up(product.barrier_type) ? BarrierType::up_in : BarrierType::down_in;
                    return completed(touch);
                } else {
                    DoubleTouch touch;
                    touch.lower = product.lower;
                    touch.upper = product.upper;
                    touch.knock = KnockType::in;
                    return completed(touch);
                }
            } else {
                return std::nullopt;
            }
        },
        terms);
}

/// Gives a knock-out its life and its chances of ending. Its own paths know only whether they were
/// hit, and not when, so these come from what its `one_touch` pays.
void end_at_hits(const Trade& one_touch, const Market& market, const Settings& settings,
                 Engine& engine, Explanation& result) {
    const Recording recording = Planner().record(MarketIndex(market).resolve(one_touch), settings);
    std::vector<CashFlow> rows =
        windows_of(recording, make_grid(recording, settings.steps_per_year));
    const double horizon = result.grid.back();
    Survey survey(one_touch);
    double before = Statistic().from;
    for (CashFlow& row : rows) {
        survey.ask({std::string(Statistic::payments), before, row.last}, row.ends);
        before = row.last;
    }
    Estimate hit;
    Estimate hit_time;
    survey.ask({std::string(Statistic::payments)}, hit, -horizon);
    survey.ask({std::string(time_of_hit)}, hit_time, 1);
    const Estimate shortfall = survey.run(market, settings, engine);
    result.life = {horizon + shortfall.mean, hit.mean == 0 ? 0 : shortfall.std_error};

    // A knock-out pays at its expiry, which has a row of its own, or at the hit, in these rows.
    for (const CashFlow& own : result.cash_flows) {
        const auto row = std::ranges::lower_bound(rows, own.last, {}, &CashFlow::last);
        if (row == rows.end()) throw std::logic_error("a knock-out pays after its one-touch");
        row->amount = own.amount;
        row->present_value = own.present_value;
    }
    result.cash_flows = std::move(rows);
}

/// Payments in another currency are converted at its forward. A right has the last row, over its
/// days of exercise, with its value and no amount.
Explanation explain_on_curves(const Trade& trade, const Market& market, const Settings& settings,
                              Engine& engine) {
    Explanation result{price_of(engine.price({&trade, 1}, market, settings).valuation.trades[0]),
                       Timeline(market.date)};
    const MarketIndex index(market);
    const rates::RateMarket& curves = index.rates();
    const rates::CashFlows flows = index.cash_flows(trade);
    std::map<rates::Day, CashFlow> rows;
    EventTimes payments = {.role = EventTimes::Role::pays};
    double of_legs = 0;
    for (const rates::Leg& leg : flows.legs) {
        const double fx =
            curves.currencies()[leg.currency].fx / curves.currencies()[flows.currency].fx;
        for (const rates::Flow& flow : leg.flows) {
            const double value = fx * expected_amount(flow, leg, curves) *
                                 discount_factor(leg.currency, flow.pay, curves);
            rows[flow.pay].present_value.mean += value;
            rows[flow.pay].amount.mean += value / discount_factor(flows.currency, flow.pay, curves);
            of_legs += value;
        }
    }
    for (auto& [day, row] : rows) {
        payments.times.push_back(row.first = row.last = rates::years_to(day));
        result.cash_flows.push_back(row);
    }
    if (!rows.empty()) result.events.push_back(std::move(payments));
    result.life.mean = rates::years_to(flows.last_day());
    if (!flows.right) return result;
    EventTimes& exercises =
        result.events.emplace_back(EventTimes{.role = EventTimes::Role::decides});
    for (const rates::Right::Exercise& exercise : flows.right->exercises)
        exercises.times.push_back(rates::years_to(exercise.day));
    result.cash_flows.push_back(
        {exercises.times.front(), exercises.times.back(), {}, {result.price.value - of_legs}});
    return result;
}

}  // namespace

Explanation explain(const Trade& trade, const Market& market, const Settings& settings,
                    Engine& engine) {
    if (is_rate_product(trade.terms)) return explain_on_curves(trade, market, settings, engine);
    // The cash flows and probabilities are those of the paths, and add up to their price.
    Settings simulating = settings;
    simulating.simulate = true;
    simulating.reduce_variance = false;
    const Position position = MarketIndex(market).resolve(trade);
    Planner planner;
    const Recording recording = planner.record(position, simulating);
    const Grid grid = make_grid(recording, simulating.steps_per_year);
    Explanation result{price_of(engine.price({&trade, 1}, market, simulating).valuation.trades[0]),
                       position.market.timeline()};
    result.grid = grid.times;
    result.kernel = planner.plan(position, simulating).simulation.kernel;
    result.regressors = recording.regressors;
    result.cash_flows = windows_of(recording, grid);

    std::set<std::string> names;
    for (const EventTimes& event : recording.events) {
        if (event.role == EventTimes::Role::internal) continue;
        if (event.kind == EventTimes::Kind::listed && event.times.empty()) continue;
        result.events.push_back(event);
        names.insert(event.notes.begin(), event.notes.end());
    }

    names.erase(std::string(time_of_hit));

    Survey survey(trade);
    double before = Statistic().from;
    for (CashFlow& row : result.cash_flows) {
        survey.ask({std::string(Statistic::payments), before, row.last}, row.amount);
        survey.ask({std::string(Statistic::present_value), before, row.last}, row.present_value);
        if (!names.empty()) survey.ask({std::string(Statistic::ended), before, row.last}, row.ends);
        before = row.last;
    }
    result.probabilities.reserve(names.size());
    for (const std::string& name : names)
        survey.ask({name}, result.probabilities.emplace_back(name, Estimate()).second);
    const double horizon = grid.times.back();
    Estimate ended;
    Estimate end_time;
    if (!names.empty()) {
        survey.ask({std::string(Statistic::ended)}, ended, -horizon);
        survey.ask({std::string(Statistic::end_time)}, end_time, 1);
    }

    Settings same_paths = simulating;
    same_paths.paths = std::max<std::uint64_t>(result.price.paths, 1);
    same_paths.upper_bound = false;
    const Estimate shortfall = survey.run(market, same_paths, engine);
    result.life = {horizon + shortfall.mean, ended.mean == 0 ? 0 : shortfall.std_error};
    // The past may have settled the trade, or made it a european.
    if (const auto terms = one_touch_of(trade.terms); terms && one_touch_of(position.terms)) {
        Trade one_touch = trade;
        one_touch.terms = *terms;
        end_at_hits(one_touch, market, same_paths, engine, result);
    }
    std::erase_if(result.cash_flows, [](const CashFlow& row) {
        return row.amount.mean == 0 && row.present_value.mean == 0 && row.ends.mean == 0;
    });
    return result;
}

}  // namespace ulam
