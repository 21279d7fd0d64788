#pragma once

#include "models/rates/coupons.hpp"
#include "models/rates/short_rate.hpp"

/// The instruments that a market quotes, and the curves and volatilities that reprice them.
namespace ulam::rates {

/// A deposit or a swap of notional 1: at par, `floating` is worth its rate times `annuity`.
struct QuotedSwap {
    Tenor tenor;
    /// Its last payment.
    Day pillar = 0;
    Leg floating = {};
    Leg annuity = {};
    QuoteType type = QuoteType::swap;
};

struct QuotedSwaption {
    Tenor label;
    Day expiry;
    /// The curve that projects its index.
    std::size_t curve;
    QuotedSwap swap;
};

/// These throw `FieldError`.
QuotedSwap quoted_swap(const CurveQuote& quote, const RateIndex& index, Date today);
QuotedSwaption quoted_swaption(const SwaptionQuote& quote, const RateIndex& index,
                               std::size_t curve, Date today);

/// Gives `curve` a pillar for each instrument in turn, at which that is at par. `discount` may be
/// `curve` itself. Throws `FieldError`.
void bootstrap(std::span<const QuotedSwap> instruments, std::span<const double> par_rates,
               const DiscountCurve& discount, DiscountCurve& curve);

/// Gives `model` a σ until each expiry in turn, at which that swaption has its Bachelier price. One
/// that would need a negative variance gets 0, or throws `FieldError` if it `must_fit`.
void fit_vols(std::span<const QuotedSwaption> swaptions, std::span<const double> normal_vols,
              const DiscountCurve& discount, const DiscountCurve& projection, bool must_fit,
              ShortRate& model);

}  // namespace ulam::rates
