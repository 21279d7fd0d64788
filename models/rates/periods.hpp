#pragma once

#include <vector>

#include "models/products/rate_terms.hpp"

namespace ulam::rates {

/// The accrual periods of a leg. The dates are those of QuantLib's `Schedule`.
class Periods {
public:
    /// `start` and `end` are not yet rolled. Throws `FieldError`.
    Periods(Date start, Date end, Tenor frequency, const PeriodTerms& terms, Calendar calendar,
            Roll usual_roll, int usual_lag);

    [[nodiscard]] std::size_t size() const { return dates_.size() - 1; }
    [[nodiscard]] Date start(std::size_t period) const { return dates_[period]; }
    [[nodiscard]] Date end(std::size_t period) const { return dates_[period + 1]; }
    /// When what has accrued until this date is paid.
    [[nodiscard]] Date paid(Date accrued_until) const {
        return calendar_.advanced(calendar_.rolled(accrued_until, Roll::following), lag_);
    }
    /// The period that `date` is in: the first or the last, if it is in none.
    [[nodiscard]] std::size_t containing(Date date) const;
    /// ICMA's Actual/Actual: a day counts by the length of the regular period that it is in.
    [[nodiscard]] double icma_fraction(Date from, Date until) const;

private:
    /// The date so many periods after the one that they count from, not rolled.
    [[nodiscard]] Date regular(int periods) const;

    Calendar calendar_;
    Roll roll_;
    int lag_;
    Tenor frequency_;
    Date anchor_;
    bool keeps_month_ends_;
    std::vector<Date> dates_;
};

/// The end of a leg that starts on `start`, not rolled.
Date end_of_leg(const DateOrTenor& end, Date start, const PeriodTerms& terms,
                const Calendar& calendar);

}  // namespace ulam::rates
