#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace ulam {

/// A field of a trade or a market is wrong. Only the trades that depend on it are refused.
class FieldError : public std::runtime_error {
public:
    FieldError(std::string_view field, std::string_view cause)
        : std::runtime_error(std::string(field) + ": " + std::string(cause)),
          field_(field),
          cause_(cause) {}

    [[nodiscard]] const std::string& field() const { return field_; }
    [[nodiscard]] const std::string& cause() const { return cause_; }

private:
    std::string field_;
    std::string cause_;
};

/// The call or a whole file is wrong.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The device or the machine failed.
class MachineError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Write `holds` so that a NaN makes it false.
inline void require(bool holds, std::string_view field, std::string_view cause) {
    if (!holds) throw FieldError(field, cause);
}

void require_finite(double value, std::string_view field);
void require_positive(double value, std::string_view field);
void require_non_negative(double value, std::string_view field);
void require_between(double value, double lowest, double highest, std::string_view field);

}  // namespace ulam
