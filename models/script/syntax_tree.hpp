#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "models/dates/tenor.hpp"
#include "models/dates/time.hpp"
#include "models/script/source.hpp"

/// A script goes from text to a `SyntaxTree`, once; then for each trade to a `Contract`, which is
/// brought up to today, rewritten for speed, and recorded on a `Payoff`.
namespace ulam::script {

/// A position in one of a tree's lists.
using Index = int;
inline constexpr Index absent = -1;

/// The statistic that a script with one trigger gets unasked, as the built-in barriers do.
inline constexpr std::string_view barrier_hit = "barrier_hit";

enum class Type : std::uint8_t { number, truth };

/// A date, a schedule or `continuous`, as written.
struct Dates {
    enum class Kind : std::uint8_t { literal, parameter, start, expiry, both, except, from, until };

    Kind kind = Kind::literal;
    Place place = 0;
    /// The parameter, or two other `Dates`.
    Index a = absent;
    Index b = absent;
    Monitoring literal = {};
};

struct Expression {
    // clang-format off
    enum class Kind : std::uint8_t {
        literal, spot, start_spot, spot_today, time, index, position, underlyings,
        parameter, given, state, local,  // of item `index`
        count, years,                    // of dates `index`
        rate,                            // reading `index`
        add, subtract, multiply, divide, power, min, max, abs, sqrt, exp, log,
        less, less_equal, equal, both, either, negation, choice,
        of_asset, worst, best, sum, mean, nth_worst, nth_best, which_worst, which_best,
        // `a` as it is seen on dates `index`. A trigger may pay `b`.
        fixing, highest, lowest, total, average, trigger,
    };
    // clang-format on

    Kind kind = Kind::literal;
    Place place = 0;
    Type type = Type::number;
    Index a = absent;
    Index b = absent;
    Index c = absent;
    Index index = absent;
    double number = 0;

    int depth = 1;
    /// Whether its value is unknown at the start.
    bool moves = false;
    bool reads_state = false;
    /// Whether it has a value for each underlying.
    bool by_asset = false;
    /// It must be written out for each underlying, and cannot use the asset axis.
    bool unrolls = false;
};

/// A function of the curves, as written.
struct RateReading {
    enum class Kind : std::uint8_t { rate, compounded, accrual, discount, swap_rate, annuity };

    Kind kind = Kind::rate;
    Place place = 0;
    /// Empty for `discount`, which is of the trade's currency.
    std::string index = {};
    /// A swap's length, or the time to a bond's maturity unless it has a date.
    Tenor tenor = {};
    Index maturity = absent;
};

struct Parameter {
    enum class Kind : std::uint8_t { number, amount, percentage, flag, choice, date, schedule };
    struct Choice {
        std::string word;
        double number;
    };

    std::string name;
    Place place = 0;
    Kind kind = Kind::number;
    bool optional = false;
    bool by_underlying = false;
    /// The dates for each of which the parameter has a value.
    Index by_date = absent;
    std::vector<Choice> choices = {};
    /// The default: an expression or, for a date or a schedule, dates.
    Index fallback = absent;

    [[nodiscard]] bool is_dates() const { return kind == Kind::date || kind == Kind::schedule; }
};

struct StateDeclaration {
    Index initial = absent;
    bool by_underlying = false;
};

struct Statement {
    // clang-format off
    enum class Kind : std::uint8_t {
        branch,
        // Statements inside an event.
        assign, let, pay, stop, report, for_each,
        // Statements outside events.
        event, holder_right, issuer_right, trigger, regressor, size, weights, requirement,
    };
    // clang-format on

    Kind kind = Kind::branch;
    Place place = 0;
    Index value = absent;
    Index condition = absent;
    /// The state, the local or the dates that the statement refers to.
    Index index = absent;
    /// The name of the statistic that it reports.
    std::string name = {};
    std::vector<Statement> body = {};
    std::vector<Statement> otherwise = {};
};

/// A parsed script, which all trades that use it share.
struct SyntaxTree {
    Source source;
    std::vector<Parameter> parameters = {};
    std::vector<StateDeclaration> states = {};
    std::vector<Expression> expressions = {};
    std::vector<Dates> dates = {};
    std::vector<Statement> statements = {};
    std::vector<RateReading> rates = {};
    int locals = 0;
};

/// Parses a script, resolving names and checking types. Throws `FieldError`.
std::shared_ptr<const SyntaxTree> parse(Source source);

}  // namespace ulam::script
