#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "io/output/escape.hpp"

namespace ulam::io {

/// A JSON object on one line. Numbers must be finite, and read back to the same bits.
class JsonObject {
public:
    template <class T>
    JsonObject& add(std::string_view key, const T& value) {
        members_.append(members_.empty() ? "" : ", ")
            .append(json_string(key))
            .append(": ")
            .append(text_of(value));
        return *this;
    }

    [[nodiscard]] std::string text() const { return "{" + members_ + "}"; }

    static std::string text_of(std::string_view text) { return json_string(text); }
    static std::string text_of(const JsonObject& object) { return object.text(); }

    template <class T>
    static std::enable_if_t<std::is_arithmetic_v<T>, std::string> text_of(T number) {
        return fmt::format("{}", number);
    }

    template <class T>
    static std::string text_of(const std::optional<T>& value) {
        return value ? text_of(*value) : "null";
    }

    template <class T>
    static std::string text_of(const std::vector<T>& items) {
        std::string result = "[";
        for (const T& item : items)
            result.append(result.size() > 1 ? ", " : "").append(text_of(item));
        return result + "]";
    }

private:
    std::string members_;
};

}  // namespace ulam::io
