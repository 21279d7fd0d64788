#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "models/base/fields.hpp"

namespace ulam {

using Date = std::chrono::sys_days;

/// Where a date goes when it is not a business day. The modified ones stay within the month.
enum class Roll : std::uint8_t {
    none,
    following,
    modified_following,
    preceding,
    modified_preceding
};

constexpr Words<Roll, 6> words(Roll /*tag*/) {
    return {{{"following", Roll::following},
             {"modified_following", Roll::modified_following},
             {"preceding", Roll::preceding},
             {"modified_preceding", Roll::modified_preceding},
             {"none", Roll::none},
             {"unadjusted", Roll::none}}};
}

/// A financial centre. Each has one bit, so that a calendar can join several.
enum class Centre : std::uint8_t {
    weekends = 0,
    nyse = 1,
    london = 2,
    target = 4,
    us = 8,
    sofr = 16
};

constexpr Words<Centre, 7> words(Centre /*tag*/) {
    return {{{"weekends", Centre::weekends},
             {"NYSE", Centre::nyse},
             {"London", Centre::london},
             {"LSE", Centre::london},
             {"TARGET", Centre::target},
             {"US", Centre::us},
             {"SOFR", Centre::sofr}}};
}

/// Business days: the weekdays on which all of its centres are open. Cheap to copy.
/// The tests compare every day from 2000 on with QuantLib's calendars.
class Calendar {
public:
    Calendar() = default;
    explicit Calendar(Centre centre) : centres_(static_cast<std::uint8_t>(centre)) {}
    /// A calendar that is closed on `holidays`, and at weekends.
    explicit Calendar(std::vector<Date> holidays);

    /// The calendar that is open when both this one and `other` are.
    [[nodiscard]] Calendar joined(const Calendar& other) const;

    [[nodiscard]] bool is_open(Date date) const;
    [[nodiscard]] Date rolled(Date date, Roll roll) const;
    /// The date `days` business days after `date`, or before it if negative.
    [[nodiscard]] Date advanced(Date date, int days) const;
    /// The business days from `first` to `last`, both included.
    [[nodiscard]] std::vector<Date> business_days(Date first, Date last) const;
    [[nodiscard]] bool has(Centre centre) const {
        return (centres_ & static_cast<std::uint8_t>(centre)) != 0;
    }
    /// Those that were listed, and not those of its centres.
    [[nodiscard]] std::vector<Date> holidays() const {
        return holidays_ ? *holidays_ : std::vector<Date>();
    }
    /// Equal for calendars that are surely the same, while both live.
    [[nodiscard]] std::pair<std::uint8_t, const void*> identity() const {
        return {centres_, holidays_.get()};
    }

private:
    std::uint8_t centres_ = 0;
    /// Listed holidays, sorted. Null if there are none.
    std::shared_ptr<const std::vector<Date>> holidays_;
};

}  // namespace ulam
