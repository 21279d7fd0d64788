#pragma once

#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "models/script/syntax_tree.hpp"
#include "models/script/tokens.hpp"

namespace ulam::script {

/// Reads tokens, expressions and dates into a tree, resolving names and checking types.
class ExpressionParser {
public:
    /// What a name stands for: an expression or dates, never both.
    struct Meaning {
        Index expression = absent;
        Index dates = absent;
    };

    /// One level of nesting, and the life of the names declared in it.
    class Scope {
    public:
        explicit Scope(ExpressionParser& parser);
        Scope(const Scope&) = delete;
        Scope& operator=(const Scope&) = delete;
        ~Scope();

    private:
        ExpressionParser& parser_;
        std::size_t names_;
    };

    explicit ExpressionParser(SyntaxTree& tree);

    [[nodiscard]] const Token& peek(std::size_t ahead = 0) const;
    const Token& next();
    bool accept(std::string_view text);
    void expect(std::string_view text);
    /// Takes a name: a word that is not one of the language's own.
    const Token& name();
    [[noreturn]] void fail(Place place, std::string_view cause) const;
    /// Fails at the next token, which is not `what` and may be a slip for one of `words`.
    [[noreturn]] void expected(std::string_view what,
                               std::span<const std::string_view> words = {}) const;

    void declare(const Token& name, Meaning meaning);
    /// What `name` stands for. If it is unknown, the error may suggest one of `others` too.
    [[nodiscard]] Meaning meaning_of(const Token& name,
                                     std::span<const std::string_view> others = {}) const;

    Index expression();
    Index expression(Type type);
    /// Parses an expression that is known at the start.
    Index fixed_expression(std::optional<Type> type);
    /// Parses a size: a fixed expression, in which `spot` is today's.
    Index size();
    Index dates();
    Index add(Expression expression);
    Index add(Dates dates);
    Index arithmetic(Expression::Kind kind, Place place, Index a, Index b);
    /// The expression that watches `subject`, after parsing `on` and some dates.
    Index watched(Expression::Kind kind, Place place, Index subject);

private:
    Index typed(Index expression, Type type) const;
    Index logic(Expression::Kind kind, Place place, Index a, Index b);
    Index conjunction();
    Index negation();
    Index comparison();
    Index is_choice(Index subject, Place place);
    Index sum();
    Index product();
    Index signed_factor();
    Index factor();
    Index primary();
    Index call(const Token& function);
    Index arguments(Expression::Kind kind, Place place);
    Index given(Place place);
    Tenor tenor();
    Index rate_reading(RateReading::Kind kind, Place place);
    Index single_dates();
    std::optional<Time> time_literal();

    SyntaxTree& tree_;
    std::vector<Token> tokens_;
    std::size_t position_ = 0;
    std::vector<std::pair<std::string_view, Meaning>> names_;
    int nesting_ = 0;
};

}  // namespace ulam::script
