#include "models/script/translator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "models/script/past.hpp"

namespace ulam::script {
namespace {

using Need = Hazard::Need;

/// Stand for the arms of `and` and `or` that are not written.
constexpr Index always = -2;
constexpr Index never = -3;

}  // namespace

Translator::Translator(const Script& terms, Contract& contract, Dating& dating)
    : terms_(terms),
      tree_(*terms.tree),
      contract_(contract),
      formulas_(contract.formulas),
      dating_(dating),
      locals_(tree_.locals) {}

void Translator::fail(Place place, std::string_view cause) const {
    tree_.source.fail(place, cause);
}

void Translator::count_work(Place place) {
    if (++work_ <= 4 * most::operations && depth_ <= 3 * most::nesting) return;
    fail(place, fmt::format("the script is too large once written out: the limit is {} operations",
                            most::operations));
}

double Translator::number(Index expression, std::optional<int> asset) {
    const Id formula = translate(expression, {.asset = asset});
    const double result = Calculator(contract_)(formula);
    if (!std::isfinite(result)) fail(tree_.expressions[expression].place, "this overflows");
    return result;
}

int Translator::asset_of(const Context& context, Place place, std::string_view name) const {
    if (context.asset) return *context.asset;
    if (assets() == 1) return 0;
    if (assets() == 0)
        fail(place, fmt::format("'{}' needs an underlying, and the trade has none", name));
    fail(place, fmt::format("the trade has {0} underlyings: say which, as in {1}[1] or worst({1})",
                            assets(), name));
}

Id Translator::translate(Index index, const Context& context) {
    if (index == always || index == never) return index == always ? one : zero;
    const Expression& expression = tree_.expressions[index];
    count_work(expression.place);
    if (expression.a == absent) return leaf(expression, context);
    switch (expression.kind) {
        case Kind::both:
            return choice(translate(expression.a, context), expression.b, never, context);
        case Kind::either:
            return choice(translate(expression.a, context), always, expression.b, context);
        case Kind::choice:
            return choice(translate(expression.a, context), expression.b, expression.c, context);
        case Kind::negation: return formulas_.negation(translate(expression.a, context));
        case Kind::of_asset:
        case Kind::worst:
        case Kind::best:
        case Kind::sum:
        case Kind::mean:
        case Kind::nth_worst:
        case Kind::nth_best:
        case Kind::which_worst:
        case Kind::which_best: return across_assets(expression, context);
        case Kind::fixing:
        case Kind::highest:
        case Kind::lowest:
        case Kind::total:
        case Kind::average:
        case Kind::trigger: return watched(expression, context);
        default: return arithmetic(expression, context);
    }
}

Id Translator::leaf(const Expression& expression, const Context& context) {
    const Place place = expression.place;
    const auto one_to = [](std::size_t count) {
        std::vector<double> numbers(count);
        std::iota(numbers.begin(), numbers.end(), 1);
        return numbers;
    };
    switch (expression.kind) {
        case Kind::spot: return formulas_.leaf(Op::spot, asset_of(context, place, "spot"));
        case Kind::start_spot: return start_spot(asset_of(context, place, "start_spot"), place);
        case Kind::spot_today:
            return formulas_.leaf(Op::spot_today, asset_of(context, place, "spot"));
        case Kind::time:
            return formulas_.make(Op::subtract, formulas_.leaf(Op::time),
                                  formulas_.parameter(dating_.start()));
        case Kind::index:
            return formulas_.listed({one_to(context.event->times.size()), context.event->times});
        case Kind::position: {
            const int asset = asset_of(context, place, "position");
            return asset == each_asset ? formulas_.listed({one_to(assets())})
                                       : formulas_.literal(asset + 1);
        }
        case Kind::underlyings: return formulas_.literal(assets());
        case Kind::parameter: return parameter(expression, context);
        case Kind::given: {
            const Script::Argument& given = terms_.arguments[expression.index];
            return given.dates || !given.numbers.empty() ? one : zero;
        }
        case Kind::state:
            return read(variable_of(expression.index, context, place), *context.event);
        case Kind::rate: return rate_reading(tree_.rates[expression.index], *context.event);
        case Kind::local: return locals_[expression.index];
        case Kind::count:
            return formulas_.parameter(
                static_cast<double>(dating_.listed(expression.index).size()));
        case Kind::years:
            return formulas_.parameter(dating_.single(expression.index) - dating_.start());
        default: return formulas_.literal(expression.number);
    }
}

Id Translator::rate_reading(const RateReading& reading, const Event& event) {
    using Of = RateReading::Kind;
    const bool has_periods = reading.kind == Of::compounded || reading.kind == Of::accrual;
    const double anchor = has_periods                  ? dating_.start()
                          : reading.maturity != absent ? dating_.maturity(reading.maturity)
                                                       : 0;
    const Observation observation(reading, tree_.source, contract_.market, event.times, anchor);
    if (reading.kind == Of::accrual) return formulas_.listed({observation.accruals(), event.times});
    std::vector<Observation>& all = contract_.observations;
    const auto place = std::ranges::find(all, observation) - all.begin();
    if (place == std::ssize(all)) all.push_back(observation);
    const bool is_bond = reading.kind == Of::discount || reading.kind == Of::annuity;
    return formulas_.leaf(is_bond ? Op::bond : Op::rate, static_cast<int>(place));
}

Id Translator::start_spot(int asset, Place place) {
    const double start = dating_.start();
    if (start > same_time) fail(place, "the start is still to come: use fixing(spot on start)");
    if (const auto found = start_spots_.find(asset); found != start_spots_.end())
        return found->second;
    const auto close = [&](int which) {
        // Today's is a term too, so that it stays put when the spot moves.
        if (!contract_.timeline.rules().start) return contract_.spots_today[which];
        return contract_.timeline.fixed_level(contract_.underlyings[which], start,
                                              contract_.spots_today[which]);
    };
    if (asset != each_asset) return start_spots_[asset] = formulas_.parameter(close(asset));
    std::vector<double> closes(assets());
    for (int i = 0; i < assets(); ++i) closes[i] = close(i);
    return start_spots_[asset] = formulas_.listed({std::move(closes)});
}

Id Translator::argument(const Parameter& parameter, const std::vector<double>& numbers, int asset) {
    if (parameter.kind == Parameter::Kind::flag) return numbers.front() != 0 ? one : zero;
    if (numbers.size() == 1) return formulas_.parameter(numbers.front());
    if (parameter.by_underlying)
        return asset == each_asset ? formulas_.listed({numbers})
                                   : formulas_.parameter(numbers[asset]);
    const std::vector<double>& times = dating_.listed(parameter.by_date);
    if (numbers.size() != times.size()) {
        throw FieldError(parameter.name,
                         fmt::format("has {} values for {} dates", numbers.size(), times.size()));
    }
    return formulas_.listed({numbers, times});
}

Id Translator::parameter(const Expression& expression, const Context& context) {
    const Parameter& declared = tree_.parameters[expression.index];
    const std::vector<double>& numbers = terms_.arguments[expression.index].numbers;
    const int asset =
        declared.by_underlying ? asset_of(context, expression.place, declared.name) : 0;
    if (declared.by_date != absent) {
        const std::vector<double>& own = dating_.listed(declared.by_date);
        for (const double time : context.event->times) {
            if (find_time(own, time)) continue;
            fail(expression.place, fmt::format("'{}' has no value for {}", declared.name,
                                               contract_.timeline.describe(time)));
        }
    }
    const std::pair key{expression.index, asset};
    if (const auto found = parameters_.find(key); found != parameters_.end()) return found->second;
    if (!numbers.empty()) return parameters_[key] = argument(declared, numbers, asset);
    if (declared.fallback == absent) {
        fail(expression.place,
             fmt::format("'{0}' is not given: test given({0}) first", declared.name));
    }
    ++depth_;
    const Id value = translate(
        declared.fallback, {.asset = declared.by_underlying ? std::optional(asset) : std::nullopt});
    --depth_;
    // A number stays a term, so that rows with and without it share a kernel.
    const bool is_term = formulas_[value].known && declared.kind != Parameter::Kind::flag;
    return parameters_[key] = is_term ? formulas_.parameter(formulas_[value].number) : value;
}

int Translator::variable_of(Index state, const Context& context, Place place) {
    const StateDeclaration& declared = tree_.states[state];
    std::optional<int> asset;
    if (declared.by_underlying) {
        if (!context.asset && assets() > 1)
            fail(place, "this has a value for each underlying: use it in `for each underlying`");
        asset = context.asset.value_or(0);
    }
    const std::pair key{state, asset.value_or(0)};
    if (const auto found = states_.find(key); found != states_.end()) return found->second;
    const bool is_flag = tree_.expressions[declared.initial].type == Type::truth;
    const Id initial = is_flag ? formulas_.literal(number(declared.initial, asset))
                               : translate(declared.initial, {.asset = asset});
    return states_[key] = formulas_[contract_.add_variable({initial, is_flag})].index;
}

Id Translator::read(int variable, const Event& event) {
    const auto found = event.updates.find(variable);
    return found != event.updates.end() ? found->second : formulas_.leaf(Op::variable, variable);
}

Id Translator::checked(Need need, Id operand, Place place, const Context& context) {
    const Hazard hazard{need, operand, context.guard, place};
    if (formulas_[operand].varies) {
        context.event->hazards.push_back(hazard);
        return operand;
    }
    // What is the same on every path is tested here.
    const auto ever = [&](Id condition) {
        if (!formulas_[condition].dated) return Calculator(contract_)(condition) != 0;
        const std::vector<double>& times = context.event->times;
        return std::any_of(times.begin(), times.end(), [&](double time) {
            return Calculator(contract_, time)(condition) != 0;
        });
    };
    const Id undefined = hazard.is_undefined(formulas_);
    if (ever(formulas_.make(Op::max_over, undefined))) {
        if (formulas_[context.guard].varies) {
            context.event->hazards.push_back(hazard);
        } else if (ever(hazard.happens(formulas_))) {
            fail(place, hazard.cause());
        }
    } else if (!formulas_[operand].dated) {
        return operand;
    }
    // The host works it out for every date, whether it is reached or not.
    return formulas_.make(Op::select, undefined, one, operand);
}

Id Translator::power(Id base, Id exponent, Place place, const Context& context) {
    const Formula times = formulas_[exponent];
    constexpr double most_products = 16;
    if (!times.known || std::abs(times.number) > most_products ||
        times.number != std::floor(times.number)) {
        const Id log = formulas_.make(Op::log, checked(Need::positive, base, place, context));
        return formulas_.make(Op::exp, formulas_.make(Op::multiply, exponent, log));
    }
    if (times.number < 0) base = checked(Need::nonzero, base, place, context);
    Id result = one;
    for (int i = 0; i < std::abs(times.number); ++i)
        result = formulas_.make(Op::multiply, result, base);
    return times.number < 0 ? formulas_.make(Op::divide, one, result) : result;
}

Id Translator::arithmetic(const Expression& expression, const Context& context) {
    ++depth_;
    const Id a = translate(expression.a, context);
    const Id b = expression.b == absent ? none : translate(expression.b, context);
    --depth_;
    const auto safe = [&](Need need, Id operand) {
        return checked(need, operand, expression.place, context);
    };
    const Id result = [&] {
        switch (expression.kind) {
            case Kind::add: return formulas_.make(Op::add, a, b);
            case Kind::subtract: return formulas_.make(Op::subtract, a, b);
            case Kind::multiply: return formulas_.make(Op::multiply, a, b);
            case Kind::divide: return formulas_.make(Op::divide, a, safe(Need::nonzero, b));
            case Kind::power: return power(a, b, expression.place, context);
            case Kind::min: return formulas_.make(Op::min, a, b);
            case Kind::max: return formulas_.make(Op::max, a, b);
            case Kind::abs: return formulas_.make(Op::abs, a);
            case Kind::sqrt: return formulas_.make(Op::sqrt, safe(Need::non_negative, a));
            case Kind::exp: return formulas_.make(Op::exp, a);
            case Kind::log: return formulas_.make(Op::log, safe(Need::positive, a));
            case Kind::less: return formulas_.make(Op::less, a, b);
            case Kind::less_equal: return formulas_.make(Op::less_equal, a, b);
            default: {
                const Id at_most = formulas_.make(Op::less_equal, a, b);
                return formulas_.both(at_most, formulas_.make(Op::less_equal, b, a));
            }
        }
    }();
    if (!std::isfinite(formulas_[result].number)) fail(expression.place, "this overflows");
    return result;
}

Id Translator::choice(Id condition, Index yes, Index no, const Context& context) {
    const Formula test = formulas_[condition];
    if (test.known) return translate(test.number != 0 ? yes : no, context);
    const auto arm = [&](Index expression, Id taken) {
        return translate(expression,
                         {context.event, context.asset, formulas_.both(context.guard, taken)});
    };
    const Id first = arm(yes, condition);
    return formulas_.make(Op::select, condition, first, arm(no, formulas_.negation(condition)));
}

int Translator::position(Index expression, const Context& context) {
    const Place place = tree_.expressions[expression].place;
    const Formula which = formulas_[translate(expression, {.asset = context.asset})];
    if (!which.known || which.number != std::floor(which.number) || which.number < 1 ||
        which.number > assets()) {
        fail(place, fmt::format("expected a whole number from 1 to {}, the trade's underlyings",
                                assets()));
    }
    return static_cast<int>(which.number) - 1;
}

Id Translator::ranked(const Expression& expression, const Context& context,
                      const std::vector<Id>& values) {
    const bool best = expression.kind == Kind::nth_best || expression.kind == Kind::which_best;
    const Op leading = best ? Op::max : Op::min;
    if (expression.b == absent) {
        Id leader = values.front();
        Id which = one;
        for (int i = 1; i < assets(); ++i) {
            const Id ahead = best ? formulas_.make(Op::less, leader, values[i])
                                  : formulas_.make(Op::less, values[i], leader);
            which = formulas_.make(Op::select, ahead, formulas_.literal(i + 1), which);
            leader = formulas_.make(leading, leader, values[i]);
        }
        return which;
    }
    // An insertion sort that keeps only the leaders.
    const auto kept = static_cast<std::size_t>(position(expression.b, context)) + 1;
    std::vector<Id> leaders;
    for (Id value : values) {
        for (Id& leader : leaders) {
            const Id behind = formulas_.make(best ? Op::min : Op::max, leader, value);
            leader = formulas_.make(leading, leader, value);
            value = behind;
        }
        if (leaders.size() < kept) leaders.push_back(value);
    }
    return leaders.back();
}

Id Translator::across_assets(const Expression& expression, Context context) {
    if (assets() == 0) fail(expression.place, "this needs underlyings, and the trade has none");
    const Context outside = context;
    const Kind kind = expression.kind;
    context.guard = formulas_.make(Op::max_over, context.guard);
    const auto on = [&](int asset) {
        context.asset = asset;
        return translate(expression.a, context);
    };
    if (kind == Kind::of_asset) return on(position(expression.b, outside));

    const bool adds = kind == Kind::sum || kind == Kind::mean;
    const bool folds = adds || kind == Kind::worst || kind == Kind::best;
    const Id count = formulas_.literal(assets());
    Id result = none;
    if (folds && assets() > 1 && !tree_.expressions[expression.a].unrolls) {
        const Id lanes = on(each_asset);
        result = !adds ? formulas_.make(kind == Kind::worst ? Op::min_over : Op::max_over, lanes)
                 : formulas_[lanes].laned ? formulas_.make(Op::sum_over, lanes)
                                          : formulas_.make(Op::multiply, count, lanes);
    } else {
        std::vector<Id> values(assets());
        for (int i = 0; i < assets(); ++i) values[i] = on(i);
        if (!folds) return ranked(expression, outside, values);
        const Op join = adds ? Op::add : kind == Kind::worst ? Op::min : Op::max;
        result = std::accumulate(values.begin() + 1, values.end(), values.front(),
                                 [&](Id a, Id b) { return formulas_.make(join, a, b); });
    }
    return kind == Kind::mean ? formulas_.make(Op::divide, result, count) : result;
}

}  // namespace ulam::script
