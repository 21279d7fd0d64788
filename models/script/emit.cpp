#include "models/script/emit.hpp"

#include <algorithm>
#include <cmath>

#include "models/knock.hpp"
#include "models/script/rate_formulas.hpp"
#include "models/script/rewriter.hpp"

namespace ulam::script {
namespace {

class Emitter {
public:
    Emitter(Contract& contract, Payoff& payoff)
        : contract_(contract),
          formulas_(contract.formulas),
          payoff_(payoff),
          signs_(contract),
          rewriter_(contract, signs_),
          assets_(contract.underlyings.size()) {}

    void run(const std::map<int, Value>& given, bool regress_on_spots) {
        // Ahead of all other events, since one may need an event of its own.
        for (const Observation& observation : contract_.observations)
            observed_.push_back(
                contract_.events.empty() ? 0 : record_observation(observation, payoff_));
        const auto count = static_cast<int>(contract_.variables.size());
        stores_.resize(count);
        for (int i = 0; i < count; ++i) {
            const auto found = given.find(i);
            stores_[i].value = found != given.end() ? found->second : make_store(i);
        }
        for (const Event& event : contract_.events) record(event);
        if (!suspects_.empty()) payoff_.on_failure(failure());
        if (contract_.regressors.empty()) return;
        std::vector<Value> regressors;
        if (regress_on_spots) regressors = payoff_.spot_regressors();
        regressors.reserve(regressors.size() + contract_.regressors.size());
        for (const Id regressor : contract_.regressors) regressors.push_back(cheaply(regressor));
        payoff_.regress_on(std::move(regressors));
    }

private:
    struct Store {
        std::optional<State> state;
        std::optional<Sum> sum;
        /// The variable's value, as an event finds it.
        Value value;
    };

    /// A group of assets side by side, and the formulas recorded for it.
    struct Lanes {
        const Asset& asset;
        std::map<Id, Value> values = {};
    };

    std::optional<Id> increment(int variable, Id update) {
        return formulas_.increment(update, formulas_.leaf(Op::variable, variable));
    }

    Value make_store(int variable) {
        bool changes = false;
        bool only_adds = true;
        for (const Event& event : contract_.events) {
            const auto update = event.updates.find(variable);
            if (update == event.updates.end()) continue;
            changes = true;
            only_adds = only_adds && increment(variable, update->second);
        }
        const Value initial =
            value(rewriter_.stored(variable, contract_.variables[variable].initial));
        if (!changes) return initial;
        if (only_adds) return initial + stores_[variable].sum.emplace(payoff_.sum());
        return stores_[variable].state.emplace(payoff_.state(initial));
    }

    /// NaN on a path where an operation is not defined, so that the trade is refused.
    std::optional<Value> poison(const Event& event) {
        using Need = Hazard::Need;
        Id any = zero;
        for (const Hazard& hazard : event.hazards) {
            const Sign needed =
                hazard.need == Need::non_negative ? Sign::non_negative : Sign::positive;
            if (signs_(hazard.operand) >= needed) continue;
            any = formulas_.make(Op::select, any, Formulas::one, hazard.happens(formulas_));
            suspects_.emplace(hazard.place, hazard.cause());
        }
        if (any == zero) return std::nullopt;
        return sqrt(select({cheaply(any)}, -1, 0));
    }

    [[nodiscard]] std::string failure() const {
        constexpr std::size_t most_named = 4;
        std::string text = "a path has no value: look for ";
        std::size_t named = 0;
        for (const auto& [place, cause] : suspects_) {
            if (named > 0) text += ", or ";
            if (named++ == most_named) return text + "the like further on";
            text.append(cause).append(" at ").append(contract_.source.locate(place));
        }
        return text;
    }

    void record(const Event& event) {
        const std::optional<Value> broken = poison(event);
        if (event.offer) {
            if (broken) payoff_.at(event.times, [&] { payoff_.pay(*broken); });
            const Value amount = cheaply(event.offer->amount);
            Condition allowed{cheaply(event.offer->allowed)};
            if (event.offer->needs_gain)
                allowed.truth = allowed.truth * less(0, amount, ir::Role::exercise).truth;
            return payoff_.offer(event.times, {event.offer->side, amount, allowed});
        }
        payoff_.at(event.times, [&] {
            for (const auto& [variable, update] : event.updates) {
                Store& store = stores_[variable];
                if (store.sum) {
                    *store.sum += cheaply(*increment(variable, update));
                } else {
                    *store.state = value(rewriter_.stored(variable, update));
                }
            }
            if (event.payment != zero || broken)
                payoff_.pay(cheaply(event.payment) + broken.value_or(0));
            for (const Report& statistic : event.statistics) {
                if (statistic.ends) {
                    payoff_.end(statistic.name, cheaply(statistic.chance));
                } else {
                    payoff_.note(statistic.name, cheaply(statistic.chance));
                }
            }
        });
    }

    Value cheaply(Id id) { return value(rewriter_.cheap(id)); }

    Value value(Id id, Lanes* lanes = nullptr) {
        if (id == none) return 0;
        const Formula formula = formulas_[id];
        std::map<Id, Value>& values = formula.laned ? lanes->values : values_;
        if (const auto found = values.find(id); found != values.end()) return found->second;
        const Value result = formula.known ? number(formula) : work_out(formula, lanes);
        return values[id] = result;
    }

    /// All but the simplest numbers are terms, so that scripts that differ in them share a kernel.
    Value number(const Formula& formula) {
        const double number = formula.number;
        if (formula.op != Op::literal) return payoff_.term(number);
        if (std::isinf(number)) return std::copysign(beyond_all, number);
        const bool plain = std::abs(number) <= 2 && 2 * number == std::floor(2 * number);
        return plain ? number : payoff_.term(number);
    }

    const Asset& asset(const Formula& formula, const Lanes* lanes) {
        if (formula.laned) return lanes->asset;
        std::optional<Asset>& one = assets_[formula.index];
        if (!one) one = payoff_.assets()[formula.index];
        return *one;
    }

    Value by_date(const Formulas::List& list) {
        const auto past =
            std::lower_bound(list.times.begin(), list.times.end(), -same_time) - list.times.begin();
        return payoff_.dated_term(std::span(list.times).subspan(past),
                                  std::span(list.numbers).subspan(past));
    }

    Value reduced(const Formula& formula) {
        const Assets::Formula each = [&](const Asset& group) {
            Lanes lanes{group};
            return value(formula.a, &lanes);
        };
        const Assets& all = payoff_.assets();
        return formula.op == Op::sum_over   ? all.sum(each)
               : formula.op == Op::min_over ? all.min(each)
                                            : all.max(each);
    }

    Value work_out(const Formula& formula, Lanes* lanes) {
        switch (formula.op) {
            case Op::by_underlying:
                return asset(formula, lanes).term(formulas_.list(formula.index).numbers);
            case Op::by_date: return by_date(formulas_.list(formula.index));
            case Op::spot: return asset(formula, lanes).spot();
            case Op::log_return: return asset(formula, lanes).log_return();
            case Op::spot_today: return asset(formula, lanes).spot_today();
            case Op::rate:
            case Op::bond: return observed_[formula.index];
            case Op::time: return payoff_.now();
            case Op::variable: return stores_[formula.index].value;
            case Op::sum_over:
            case Op::min_over:
            case Op::max_over: return reduced(formula);
            default: break;
        }
        const Value a = value(formula.a, lanes);
        const Value b = value(formula.b, lanes);
        switch (formula.op) {
            case Op::add: return a + b;
            case Op::subtract: return a - b;
            case Op::multiply: return a * b;
            case Op::divide: return a / b;
            case Op::min: return min(a, b);
            case Op::max: return max(a, b);
            case Op::abs: return abs(a);
            case Op::sqrt: return sqrt(a);
            case Op::exp: return exp(a);
            case Op::log: return log(a);
            case Op::less: return (a < b).truth;
            case Op::less_equal: return (a <= b).truth;
            default: return select({a}, b, value(formula.c, lanes));
        }
    }

    Contract& contract_;
    Formulas& formulas_;
    Payoff& payoff_;
    Signs signs_;
    Rewriter rewriter_;
    std::vector<std::optional<Asset>> assets_;
    std::vector<Value> observed_;
    std::vector<Store> stores_;
    std::map<Id, Value> values_;
    std::map<Place, std::string_view> suspects_;
};

}  // namespace

void emit(Contract& contract, const std::map<int, Value>& given, bool regress_on_spots,
          Payoff& payoff) {
    Emitter(contract, payoff).run(given, regress_on_spots);
}

}  // namespace ulam::script
