#include "models/script/expression_parser.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "models/base/errors.hpp"
#include "models/base/limits.hpp"
#include "models/base/slips.hpp"

namespace ulam::script {
namespace {

using Kind = Expression::Kind;
using Named = std::pair<std::string_view, Kind>;

constexpr std::array<std::string_view, 26> reserved = {
    "if",     "then", "else",  "end",    "and",    "or",        "not",      "is",     "on",
    "when",   "for",  "true",  "false",  "pay",    "stop",      "let",      "as",     "by",
    "report", "from", "until", "except", "paying", "parameter", "optional", "default"};

constexpr std::array<Named, 5> observables = {{{"spot", Kind::spot},
                                               {"start_spot", Kind::start_spot},
                                               {"time", Kind::time},
                                               {"index", Kind::index},
                                               {"position", Kind::position}}};

constexpr std::array<Named, 22> functions = {{{"min", Kind::min},
                                              {"max", Kind::max},
                                              {"abs", Kind::abs},
                                              {"sqrt", Kind::sqrt},
                                              {"exp", Kind::exp},
                                              {"log", Kind::log},
                                              {"worst", Kind::worst},
                                              {"best", Kind::best},
                                              {"sum", Kind::sum},
                                              {"mean", Kind::mean},
                                              {"nth_worst", Kind::nth_worst},
                                              {"nth_best", Kind::nth_best},
                                              {"which_worst", Kind::which_worst},
                                              {"which_best", Kind::which_best},
                                              {"fixing", Kind::fixing},
                                              {"highest", Kind::highest},
                                              {"lowest", Kind::lowest},
                                              {"total", Kind::total},
                                              {"average", Kind::average},
                                              {"count", Kind::count},
                                              {"years", Kind::years},
                                              {"given", Kind::given}}};

using OfRates = RateReading::Kind;
constexpr std::array<std::pair<std::string_view, OfRates>, 6> rate_functions = {
    {{"rate", OfRates::rate},
     {"compounded", OfRates::compounded},
     {"accrual", OfRates::accrual},
     {"discount", OfRates::discount},
     {"swap_rate", OfRates::swap_rate},
     {"annuity", OfRates::annuity}}};

bool is_reserved(std::string_view word) {
    return std::find(reserved.begin(), reserved.end(), word) != reserved.end();
}

bool is_watched(Kind kind) {
    return kind == Kind::fixing || kind == Kind::highest || kind == Kind::lowest ||
           kind == Kind::total || kind == Kind::average || kind == Kind::trigger;
}

bool crosses_assets(Kind kind) {
    return kind == Kind::of_asset || kind == Kind::worst || kind == Kind::best ||
           kind == Kind::sum || kind == Kind::mean || kind == Kind::nth_worst ||
           kind == Kind::nth_best || kind == Kind::which_worst || kind == Kind::which_best;
}

std::string too_deep() { return fmt::format("nests more than {} deep", most::nesting); }

}  // namespace

ExpressionParser::Scope::Scope(ExpressionParser& parser)
    : parser_(parser), names_(parser.names_.size()) {
    if (++parser.nesting_ > most::nesting) parser.fail(parser.peek().place, too_deep());
}

ExpressionParser::Scope::~Scope() {
    --parser_.nesting_;
    parser_.names_.resize(names_);
}

ExpressionParser::ExpressionParser(SyntaxTree& tree)
    : tree_(tree), tokens_(tokens_of(tree.source)) {
    names_.reserve(32);
    for (const auto& [word, kind] : observables) {
        const Expression observable{.kind = kind,
                                    .moves = kind != Kind::start_spot && kind != Kind::position,
                                    .by_asset = kind != Kind::time && kind != Kind::index};
        names_.push_back({word, {add(observable)}});
    }
    names_.push_back({"start", {absent, add(Dates{Dates::Kind::start})}});
    names_.push_back({"expiry", {absent, add(Dates{Dates::Kind::expiry})}});
    names_.push_back({"continuous", {absent, add(Dates{})}});
}

const Token& ExpressionParser::peek(std::size_t ahead) const {
    return tokens_[std::min(position_ + ahead, tokens_.size() - 1)];
}

const Token& ExpressionParser::next() {
    const Token& token = peek();
    ++position_;
    return token;
}

bool ExpressionParser::accept(std::string_view text) {
    if (peek().text != text) return false;
    ++position_;
    return true;
}

void ExpressionParser::expect(std::string_view text) {
    if (!accept(text)) expected(fmt::format("'{}'", text));
}

const Token& ExpressionParser::name() {
    if (peek().kind != Token::Kind::word || is_reserved(peek().text)) expected("a name");
    return next();
}

void ExpressionParser::fail(Place place, std::string_view cause) const {
    tree_.source.fail(place, cause);
}

void ExpressionParser::expected(std::string_view what,
                                std::span<const std::string_view> words) const {
    const Token& found = peek();
    if (found.kind == Token::Kind::end)
        fail(found.place, fmt::format("expected {}, but the script ends", what));
    fail(found.place, fmt::format("expected {}, not '{}'{}", what, found.text.substr(0, 40),
                                  did_you_mean(found.text, words)));
}

void ExpressionParser::declare(const Token& name, Meaning meaning) {
    const auto same = [&](const auto& entry) { return entry.first == name.text; };
    if (periodic_named(name.text) || std::any_of(names_.begin(), names_.end(), same))
        fail(name.place, fmt::format("'{}' has a meaning already", name.text));
    names_.emplace_back(name.text, meaning);
}

ExpressionParser::Meaning ExpressionParser::meaning_of(
    const Token& name, std::span<const std::string_view> others) const {
    for (const auto& [word, meaning] : names_) {
        if (word == name.text) return meaning;
    }
    std::vector<std::string_view> known(others.begin(), others.end());
    known.reserve(others.size() + names_.size());
    for (const auto& entry : names_) known.push_back(entry.first);
    fail(name.place, fmt::format("'{}' is not defined{}", name.text.substr(0, 40),
                                 did_you_mean(name.text, known)));
}

Index ExpressionParser::add(Expression expression) {
    for (const Index index : {expression.a, expression.b, expression.c}) {
        if (index == absent) continue;
        const Expression& operand = tree_.expressions[index];
        expression.depth = std::max(expression.depth, operand.depth + 1);
        expression.moves = expression.moves || operand.moves;
        expression.reads_state = expression.reads_state || operand.reads_state;
        if (crosses_assets(expression.kind) && index == expression.a) continue;
        expression.by_asset = expression.by_asset || operand.by_asset;
        expression.unrolls = expression.unrolls || operand.unrolls;
    }
    if (is_watched(expression.kind)) {
        expression.moves = expression.reads_state = true;
        expression.unrolls = expression.by_asset;
    }
    if (expression.depth > most::nesting) fail(expression.place, too_deep());
    tree_.expressions.push_back(expression);
    return static_cast<Index>(tree_.expressions.size() - 1);
}

Index ExpressionParser::add(Dates dates) {
    tree_.dates.push_back(std::move(dates));
    return static_cast<Index>(tree_.dates.size() - 1);
}

Index ExpressionParser::typed(Index expression, Type type) const {
    const Expression& found = tree_.expressions[expression];
    if (found.type == type) return expression;
    fail(found.place, type == Type::truth
                          ? "expected a condition, not a number"
                          : "expected a number, not a condition: write (if … then 1 else 0)");
}

Index ExpressionParser::arithmetic(Kind kind, Place place, Index a, Index b) {
    const bool compares = kind == Kind::less || kind == Kind::less_equal || kind == Kind::equal;
    return add({kind, place, compares ? Type::truth : Type::number, typed(a, Type::number),
                b == absent ? b : typed(b, Type::number)});
}

Index ExpressionParser::logic(Kind kind, Place place, Index a, Index b) {
    return add(
        {kind, place, Type::truth, typed(a, Type::truth), b == absent ? b : typed(b, Type::truth)});
}

Index ExpressionParser::expression(Type type) { return typed(expression(), type); }

Index ExpressionParser::fixed_expression(std::optional<Type> type) {
    const Place place = peek().place;
    const Index result = type ? expression(*type) : expression();
    if (tree_.expressions[result].moves) {
        fail(place, "this must be known at the start: use numbers, parameters and start_spot");
    }
    return result;
}

Index ExpressionParser::size() {
    static_assert(observables.front().second == Kind::spot);
    const Index today = add(Expression{.kind = Kind::spot_today, .by_asset = true});
    const Index spot = std::exchange(names_.front().second.expression, today);
    const Index result = fixed_expression(Type::number);
    names_.front().second.expression = spot;
    return result;
}

Index ExpressionParser::expression() {
    const Scope scope(*this);
    Index result = conjunction();
    while (peek().text == "or") {
        const Place place = next().place;
        result = logic(Kind::either, place, result, conjunction());
    }
    return result;
}

Index ExpressionParser::conjunction() {
    Index result = negation();
    while (peek().text == "and") {
        const Place place = next().place;
        result = logic(Kind::both, place, result, negation());
    }
    return result;
}

Index ExpressionParser::negation() {
    if (peek().text != "not") return comparison();
    const Scope scope(*this);
    const Place place = next().place;
    return logic(Kind::negation, place, negation(), absent);
}

Index ExpressionParser::comparison() {
    const auto is_order = [](std::string_view text) {
        return text.starts_with('<') || text.starts_with('>');
    };
    Index left = sum();
    const Place place = peek().place;
    if (accept("is")) return is_choice(left, place);
    if (accept("==")) return arithmetic(Kind::equal, place, left, sum());
    if (accept("!="))
        return logic(Kind::negation, place, arithmetic(Kind::equal, place, left, sum()), absent);
    if (peek().text == "=") fail(place, "to compare, write ==");
    if (!is_order(peek().text)) return left;

    // a < b < c is a < b and b < c.
    Index result = absent;
    while (is_order(peek().text)) {
        const Token& order = next();
        const Index right = sum();
        const Kind kind = order.text.size() == 1 ? Kind::less : Kind::less_equal;
        const Index link = order.text[0] == '<' ? arithmetic(kind, order.place, left, right)
                                                : arithmetic(kind, order.place, right, left);
        result = result == absent ? link : logic(Kind::both, order.place, result, link);
        left = right;
    }
    return result;
}

Index ExpressionParser::is_choice(Index subject, Place place) {
    const Expression found = tree_.expressions[subject];
    if (found.kind != Kind::parameter || tree_.parameters[found.index].choices.empty())
        fail(place, "'is' needs a parameter that is `one of` some words");
    std::vector<std::string_view> words;
    words.reserve(tree_.parameters[found.index].choices.size());
    for (const Parameter::Choice& choice : tree_.parameters[found.index].choices) {
        words.emplace_back(choice.word);
        if (!accept(choice.word)) continue;
        return arithmetic(Kind::equal, place, subject,
                          add(Expression{.place = place, .number = choice.number}));
    }
    expected("one of the parameter's words", words);
}

Index ExpressionParser::sum() {
    Index result = product();
    while (peek().text == "+" || peek().text == "-") {
        const Token& sign = next();
        result = arithmetic(sign.text == "+" ? Kind::add : Kind::subtract, sign.place, result,
                            product());
    }
    return result;
}

Index ExpressionParser::product() {
    Index result = signed_factor();
    while (peek().text == "*" || peek().text == "/") {
        const Token& sign = next();
        result = arithmetic(sign.text == "*" ? Kind::multiply : Kind::divide, sign.place, result,
                            signed_factor());
    }
    return result;
}

Index ExpressionParser::signed_factor() {
    const Place place = peek().place;
    if (!accept("-")) return factor();
    const Scope scope(*this);
    const Index nought = add(Expression{.place = place});
    return arithmetic(Kind::subtract, place, nought, signed_factor());
}

Index ExpressionParser::factor() {
    Index result = primary();
    if (peek().text == "[") {
        const Place place = next().place;
        const Index which = fixed_expression(Type::number);
        result = add({Kind::of_asset, place, tree_.expressions[result].type, result, which});
        expect("]");
    }
    if (peek().text != "^") return result;
    const Scope scope(*this);
    const Place place = next().place;
    return arithmetic(Kind::power, place, result, signed_factor());
}

Index ExpressionParser::primary() {
    const Token& token = peek();
    if (token.kind == Token::Kind::number)
        return add(Expression{.place = token.place, .number = next().number});
    if (token.kind == Token::Kind::tenor) fail(token.place, not_a_number);
    if (accept("true") || accept("false")) {
        return add(Expression{
            .place = token.place, .type = Type::truth, .number = token.text == "true" ? 1.0 : 0.0});
    }
    if (accept("(")) {
        const Index inner = expression();
        expect(")");
        return inner;
    }
    if (accept("if")) {
        const Index condition = expression(Type::truth);
        expect("then");
        const Index first = expression();
        const Type type = tree_.expressions[first].type;
        expect("else");
        return add({Kind::choice, token.place, type, condition, first, expression(type)});
    }
    if (token.kind != Token::Kind::word || is_reserved(token.text)) expected("a value");
    next();
    if (accept("(")) return call(token);
    const Index meant = meaning_of(token).expression;
    if (meant == absent) {
        fail(token.place,
             fmt::format("'{0}' is not a number: write years({0}) or count({0})", token.text));
    }
    // A copy, so that errors point here. Only a definition's inner parts point at it.
    Expression copy = tree_.expressions[meant];
    if (copy.a == absent) copy.place = token.place;
    return copy.a == absent ? add(copy) : meant;
}

Index ExpressionParser::call(const Token& function) {
    std::vector<std::string_view> words;
    words.reserve(functions.size() + rate_functions.size());
    for (const auto& [word, kind] : functions) {
        words.push_back(word);
        if (word != function.text) continue;
        const Index result = arguments(kind, function.place);
        expect(")");
        return result;
    }
    for (const auto& [word, kind] : rate_functions) {
        words.push_back(word);
        if (word == function.text) return rate_reading(kind, function.place);
    }
    fail(function.place, fmt::format("there is no function '{}'{}", function.text.substr(0, 40),
                                     did_you_mean(function.text, words)));
}

Index ExpressionParser::arguments(Kind kind, Place place) {
    if (kind == Kind::given) return given(place);
    if (kind == Kind::count && accept("underlyings")) return add({Kind::underlyings, place});
    if (kind == Kind::count || kind == Kind::years)
        return add(Expression{.kind = kind, .place = place, .index = dates()});

    Index first = expression(Type::number);
    if (is_watched(kind)) return watched(kind, place, first);
    if (kind == Kind::nth_worst || kind == Kind::nth_best) {
        expect(",");
        return arithmetic(kind, place, first, fixed_expression(Type::number));
    }
    if (kind != Kind::min && kind != Kind::max) return arithmetic(kind, place, first, absent);
    if (peek().text != ",") {
        fail(place,
             "min and max take two values or more: use worst and best across underlyings, and "
             "lowest and highest over dates");
    }
    while (accept(",")) first = arithmetic(kind, place, first, expression());
    return first;
}

Tenor ExpressionParser::tenor() {
    if (peek().kind != Token::Kind::tenor) expected("a tenor, such as 6M or 10Y");
    const Token& token = next();
    try {
        check(token.tenor, "tenor");
    } catch (const FieldError& error) {
        fail(token.place, error.cause());
    }
    return token.tenor;
}

Index ExpressionParser::rate_reading(RateReading::Kind kind, Place place) {
    RateReading reading = {kind, place};
    if (kind != OfRates::discount) {
        if (peek().kind != Token::Kind::word) expected("an index, such as SOFR or EURIBOR6M");
        reading.index = next().text;
    } else if (peek().kind == Token::Kind::tenor) {
        reading.tenor = tenor();
    } else {
        reading.maturity = dates();
    }
    if (kind == OfRates::swap_rate || kind == OfRates::annuity) {
        expect(",");
        reading.tenor = tenor();
    }
    expect(")");
    tree_.rates.push_back(std::move(reading));
    return add(Expression{.kind = Kind::rate,
                          .place = place,
                          .index = static_cast<Index>(tree_.rates.size() - 1),
                          .moves = true});
}

Index ExpressionParser::watched(Kind kind, Place place, Index subject) {
    if (tree_.expressions[subject].reads_state)
        fail(place, "this can watch only spots and parameters: for more, use a state");
    expect("on");
    Expression result{.kind = kind, .place = place, .a = subject, .index = dates()};
    if (kind != Kind::trigger) return add(result);
    result.type = Type::truth;
    if (accept("paying")) result.b = fixed_expression(Type::number);
    return add(result);
}

Index ExpressionParser::given(Place place) {
    const Token& word = name();
    for (std::size_t i = 0; i < tree_.parameters.size(); ++i) {
        if (tree_.parameters[i].name != word.text) continue;
        return add(Expression{.kind = Kind::given,
                              .place = place,
                              .type = Type::truth,
                              .index = static_cast<Index>(i)});
    }
    static_cast<void>(meaning_of(word));
    fail(word.place, "given needs a parameter");
}

Index ExpressionParser::dates() {
    using Join = Dates::Kind;
    Index result = single_dates();
    for (int joins = 0;; ++joins) {
        const Place place = peek().place;
        const Join join = accept("and")      ? Join::both
                          : accept("except") ? Join::except
                          : accept("from")   ? Join::from
                          : accept("until")  ? Join::until
                                             : Join::literal;
        if (join == Join::literal) return result;
        if (joins == most::nesting) fail(place, too_deep());
        result = add(Dates{join, place, result, single_dates()});
    }
}

std::optional<Time> ExpressionParser::time_literal() {
    if (peek().kind == Token::Kind::date) return next().date;
    if (peek().kind == Token::Kind::number) return next().number;
    return std::nullopt;
}

Index ExpressionParser::single_dates() {
    const Token& token = peek();
    const auto literal = [&](Schedule schedule) {
        return add(Dates{.place = token.place, .literal = std::move(schedule)});
    };
    if (token.kind == Token::Kind::number && peek(1).text == "dates") {
        if (token.number < 1 || token.number > limits::dates ||
            token.number != static_cast<int>(token.number)) {
            fail(token.place, fmt::format("expected a count from 1 to {}", limits::dates));
        }
        position_ += 2;
        return literal(EvenlySpaced{static_cast<std::size_t>(token.number)});
    }
    if (const std::optional<Time> first = time_literal()) {
        std::vector<Time> times = {*first};
        while (accept(",")) {
            const std::optional<Time> time = time_literal();
            if (!time) expected("a date or a number of years");
            times.push_back(*time);
        }
        return literal(std::move(times));
    }
    if (token.kind != Token::Kind::word || is_reserved(token.text))
        expected("a date or a schedule");
    next();
    if (const std::optional<Periodic> periodic = periodic_named(token.text))
        return literal(*periodic);
    constexpr std::array<std::string_view, 6> periods = {"daily",     "weekly",       "monthly",
                                                         "quarterly", "semiannually", "annually"};
    const Index meant = meaning_of(token, periods).dates;
    if (meant == absent)
        fail(token.place, fmt::format("'{}' is not a date or a schedule", token.text));
    Dates copy = tree_.dates[meant];
    copy.place = token.place;
    return add(std::move(copy));
}

}  // namespace ulam::script
