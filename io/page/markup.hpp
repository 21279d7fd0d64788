#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace ulam::page {

/// HTML that only string literals can give tags to: every other text is escaped on its way in.
/// A literal must put its attributes in quotes.
class Markup {
    template <class>
    using Piece = std::string;

public:
    /// Each `{}` takes text, a number, or other markup.
    template <class... Parts>
    Markup& add(fmt::format_string<Piece<Parts>...> literal, const Parts&... parts) {
        html_ += fmt::format(literal, piece(parts)...);
        return *this;
    }

    Markup& operator+=(const Markup& more) {
        html_ += more.html_;
        return *this;
    }

    [[nodiscard]] const std::string& html() const { return html_; }

private:
    static std::string piece(std::string_view text);
    /// To two decimals, which is enough for a coordinate.
    static std::string piece(double number);
    static std::string piece(const Markup& markup) { return markup.html_; }

    std::string html_;
};

}  // namespace ulam::page
