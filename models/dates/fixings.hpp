#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "models/time.hpp"

namespace ulam {

/// Past levels of underlyings: closes, and any that were fixed at another time of day.
class Fixings {
public:
    /// `source` is for messages.
    explicit Fixings(std::string source = "the fixings") : source_(std::move(source)) {}

    /// Without a time of day, it is the close. Returns the level now held for that time, which
    /// is an earlier one if there was any.
    double add(std::string_view underlying, Date date, std::optional<TimeOfDay> time, double level);

    [[nodiscard]] bool has(std::string_view underlying) const;
    /// The close is the level with no time of day, or else the first at `close` or later.
    [[nodiscard]] std::optional<double> find(std::string_view underlying, DateTime when,
                                             TimeOfDay close) const;
    [[nodiscard]] const std::string& source() const { return source_; }

private:
    using Series = std::map<std::pair<Date, std::optional<TimeOfDay>>, double>;

    std::string source_;
    std::map<std::string, Series, std::less<>> series_;
};

}  // namespace ulam
