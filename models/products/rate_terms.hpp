#pragma once

#include <concepts>
#include <optional>
#include <span>

#include "models/base/errors.hpp"
#include "models/curves/day_count.hpp"
#include "models/dates/tenor.hpp"

/// What the products of models/rates have in common.
namespace ulam {

enum class PayOrReceive : std::uint8_t { pay, receive };

constexpr Words<PayOrReceive, 4> words(PayOrReceive /*tag*/) {
    return {{{"pay", PayOrReceive::pay},
             {"receive", PayOrReceive::receive},
             {"payer", PayOrReceive::pay},
             {"receiver", PayOrReceive::receive}}};
}

constexpr double sign_of(PayOrReceive side) { return side == PayOrReceive::pay ? -1 : 1; }

/// Where the odd period of a leg goes. With a front stub, periods count back from the end.
enum class Stub : std::uint8_t { short_front, long_front, short_back, long_back };

constexpr Words<Stub, 4> words(Stub /*tag*/) {
    return {{{"short_front", Stub::short_front},
             {"long_front", Stub::long_front},
             {"short_back", Stub::short_back},
             {"long_back", Stub::long_back}}};
}

enum class Averaging : std::uint8_t { compound, simple };

constexpr Words<Averaging, 2> words(Averaging /*tag*/) {
    return {{{"compound", Averaging::compound}, {"simple", Averaging::simple}}};
}

/// The base of every product that is valued on curves, and is never recorded as a payoff.
struct OnCurves {};

template <class Product>
concept RateProduct = std::derived_from<Product, OnCurves>;

/// How a leg's periods are laid out. What is absent is the index's.
struct PeriodTerms : OnCurves {
    std::optional<Calendar> calendar = {};
    /// Of accrual dates, the last included. By default modified following, but a bond's stay put.
    std::optional<Roll> roll = {};
    Stub stub = Stub::short_front;
    /// If the date that periods count from ends its month, so do the others.
    bool end_of_month = false;
    /// Business days from the end of each period to its payment.
    std::optional<double> payment_lag = {};

    static constexpr auto fields =
        std::tuple{defaulted("calendar", &PeriodTerms::calendar),
                   defaulted("roll", &PeriodTerms::roll), defaulted("stub", &PeriodTerms::stub),
                   defaulted("end_of_month", &PeriodTerms::end_of_month),
                   defaulted("payment_lag", &PeriodTerms::payment_lag)};
};

/// How a floating leg's coupons are worked out.
struct FloatingTerms : PeriodTerms {
    /// By default the index's tenor, or a year for an overnight index.
    std::optional<Tenor> float_frequency = {};
    /// Overnight rates are those of so many business days earlier. With the shift, so are their
    /// weights.
    double lookback_days = 0;
    bool observation_shift = false;
    /// So many last overnight rates of each period repeat the one before them.
    double lockout_days = 0;
    Averaging averaging = Averaging::compound;

    static constexpr auto fields =
        std::tuple_cat(PeriodTerms::fields,
                       std::tuple{defaulted("float_frequency", &FloatingTerms::float_frequency),
                                  defaulted("lookback_days", &FloatingTerms::lookback_days),
                                  defaulted("observation_shift", &FloatingTerms::observation_shift),
                                  defaulted("lockout_days", &FloatingTerms::lockout_days),
                                  defaulted("averaging", &FloatingTerms::averaging)});
};

/// These throw `FieldError`.
void check_period_terms(const PeriodTerms& terms);
void check_floating_terms(const FloatingTerms& terms);
void check_notionals(std::span<const double> notionals, std::string_view field);
/// Refuses what can only be a percentage or a count of basis points.
void check_rate(double rate, std::string_view field);
void check_business_days(double days, std::string_view field);
void check_date_or_tenor(const DateOrTenor& when, std::string_view field);
void check_rising(std::span<const Date> dates, std::string_view field);

}  // namespace ulam
