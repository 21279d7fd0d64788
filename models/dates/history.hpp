#pragma once

#include <cmath>
#include <optional>
#include <string>
#include <vector>

#include "models/base/errors.hpp"
#include "models/dates/time.hpp"

namespace ulam {

/// An amount that is already known, and is paid so many years from today, lag included.
struct Payment {
    double amount = 0;
    double due = 0;
};

/// The past of one trade.
///
/// A product whose past matters has a function `age(Product&, History&)`, which works that past
/// into its terms. It returns nothing, or optionally the product that the trade has become. By
/// then each of its times is a number of years, negative in the past, and each schedule with a
/// past is a list. Without an `age`, its own recording is replayed on the closes. One has an `age`
/// only to let a book state its past by hand, or to become a simpler product. What it observes
/// today is fixed too.
class History {
public:
    struct Spot {
        std::string_view name;
        double spot;
    };

    /// Times count from today, or from the `expiry` of a trade that has yet to pay for it. The
    /// timeline, the names and the warnings must outlive the history.
    History(const Timeline& timeline, std::vector<Spot> underlyings, double expiry,
            std::vector<std::string>& warnings);

    [[nodiscard]] double start() const { return has_start() ? timeline_.start() - now_ : 0; }
    /// Whether its start is on a later day. One that starts at today's close is live before it too.
    [[nodiscard]] bool starts_after_today() const;
    [[nodiscard]] bool has_start() const { return timeline_.rules().start.has_value(); }
    [[nodiscard]] double spot() const;
    [[nodiscard]] std::size_t underlyings() const;

    /// Refuses a list with a time before a `start` that the trade gives.
    void require_after_start(const Schedule& schedule, std::string_view field) const;
    /// Removes the past times from `schedule`, and returns them.
    static std::vector<double> take_past(Schedule& schedule);
    /// Removes and returns the past times. Under continuous monitoring: the closes since the start.
    std::vector<double> take_past(Monitoring& monitoring) const;
    /// The past closes between two times, both included.
    [[nodiscard]] std::vector<double> closes_between(double from, double until) const;

    /// Removes today from a schedule that has no past left, and returns whether it was there. A
    /// trade that ends today keeps it, since all of that is valued at the close.
    bool take_today(Schedule& schedule) const;
    /// Whether the trade gives a `start`, and that is today.
    [[nodiscard]] bool is_struck_today() const {
        return fixes_today_ && has_start() && std::abs(start()) <= same_time;
    }
    [[nodiscard]] bool fixes_today() const { return fixes_today_; }
    /// A time for which `close` gives the spot, even where the fixings have today's close.
    static constexpr double after_the_close = 1e-8;

    /// Whether the fixings hold anything for the trade's underlyings.
    [[nodiscard]] bool has_closes() const;
    /// An underlying's level at a time up to today. Throws `FieldError` if the fixing is missing.
    [[nodiscard]] double close(double time, std::size_t underlying = 0) const;
    [[nodiscard]] std::optional<double> find_close(double time, std::size_t underlying = 0) const;
    /// For a trade that is watched continuously from `since`: the high of a past day for a `side`
    /// of 1, or its low for −1. It is the close if the fixings lack those, or the day began too
    /// early.
    [[nodiscard]] double furthest(double side, double time, double since,
                                  std::size_t underlying = 0) const;
    [[nodiscard]] std::string describe(double time) const;

    /// Records a payment that is fixed at `time`, unless it has been made already.
    void owe(double amount, double time);
    [[nodiscard]] const std::vector<Payment>& owed() const { return owed_; }
    /// Ends the trade, leaving only what it owes. `why` starts a warning.
    void settle(const std::string& why);
    [[nodiscard]] bool is_settled() const { return settled_; }

    void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
    /// Says that the price depends on when the trade started, which one that has expired must say.
    void depend_on_start();
    /// Takes that back, for a trade whose own terms say from when it is watched.
    void forget_start() { depends_on_start_ = false; }
    [[nodiscard]] bool depends_on_start() const { return depends_on_start_; }

private:
    const Timeline& timeline_;
    std::vector<Spot> underlyings_;
    double now_;
    bool fixes_today_;
    std::vector<std::string>& warnings_;
    std::vector<Payment> owed_;
    bool settled_ = false;
    bool depends_on_start_ = false;
};

/// The years of a time in the terms that `age` is given, where no time is a date.
inline double years_of(const Time& time) { return std::get<double>(time); }

bool has_no_dates(const Schedule& schedule);
bool has_no_dates(const Monitoring& monitoring);

}  // namespace ulam
