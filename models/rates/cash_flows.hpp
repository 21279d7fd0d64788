#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/products/rate_terms.hpp"
#include "models/rates/discount_curve.hpp"

/// A rate product as dated payments. They depend on the date and the fixings, and on no curve.
namespace ulam::rates {

/// One payment of `sure` + `units`·growth, where growth is what the index makes of 1 from `start`
/// to `end`. Whatever has been fixed is in the two amounts.
struct Flow {
    Day pay = 0;
    /// Exercise on or before this day brings it.
    Day entry = 0;
    double sure = 0;
    double units = 0;
    Day start = 0;
    Day end = 0;
    /// When the growth is known: before `start` for an IBOR rate, and at `end` for an overnight
    /// one.
    Day fixing = 0;
    /// If set, the payment is also multiplied by the price of `Leg::reset_currency` on this day.
    std::optional<Day> reset = {};
    /// The range of `Leg::nights` that make up the growth, if they do not telescope.
    std::uint32_t first_night = 0;
    std::uint32_t night_count = 0;
};

/// An overnight rate of a coupon, which earns `weight` times its growth from `start` to `end`,
/// less 1.
struct Night {
    Day start;
    Day end;
    double weight;
};

/// Payments in one currency. Currencies and curves are positions in a `RateMarket`.
struct Leg {
    std::size_t currency = 0;
    /// The curve that projects the index.
    std::size_t curve = 0;
    std::vector<Flow> flows = {};
    std::vector<Night> nights = {};
    Averaging averaging = Averaging::compound;
    std::size_t reset_currency = 0;
    /// For a cap 1 and for a floor −1: each flow then pays max(sign·amount, 0).
    int option_sign = 0;
};

/// A flow's amount as the curve stands, and the part of it that is proportional to the growth.
struct Projection {
    double amount;
    double floating;
};
Projection project(const Flow& flow, const Leg& leg, const DiscountCurve& curve);

/// On one of some days, the holder may take the flows of `underlying` that have not yet started.
struct Right {
    struct Exercise {
        Day day;
        /// What exercise brings besides: a callable bond's repayment.
        Flow fee = {};
    };

    Leg underlying;
    std::vector<Exercise> exercises;
    /// 1 if the right is ours, and −1 if it is an issuer's.
    int sign = 1;
    bool is_cash_settled = false;
};

struct CashFlows {
    /// The currency of its price.
    std::size_t currency = 0;
    std::vector<Leg> legs = {};
    std::optional<Right> right = {};
    std::vector<std::string> warnings = {};

    /// The last day on which anything is paid or observed. 0 if nothing is left.
    [[nodiscard]] Day last_day() const;
    [[nodiscard]] std::size_t flow_count() const;
    /// The sum of the sizes of all its amounts, whatever their currencies.
    [[nodiscard]] double gross() const;
    /// Calls `visit` with each leg, that of the right too.
    template <class Visit>
    void for_each_leg(const Visit& visit) const {
        for (const Leg& leg : legs) visit(leg);
        if (right) visit(right->underlying);
    }
    /// Whether its value depends on the volatility of rates.
    [[nodiscard]] bool has_options() const;
    [[nodiscard]] bool depends_on(std::size_t place_of_currency) const;
};

}  // namespace ulam::rates
