#pragma once

#include <optional>
#include <vector>

#include "models/script/syntax_tree.hpp"

namespace ulam {
struct Market;
namespace rates {
struct RateIndex;
}
}  // namespace ulam

namespace ulam::script {

/// What a function of the curves stands for on one date. Times are years after that date.
struct RateQuote {
    /// Pays `sure` + `units`·(the index's growth from `start` to `end`, less 1).
    struct Coupon {
        double pay = 0;
        double sure = 0;
        double units = 0;
        double start = 0;
        double end = 0;
    };
    struct Payment {
        double pay = 0;
        double amount = 0;
    };

    /// With both, it is the coupons' value over the payments'. Payments alone stand for their
    /// value, and a coupon alone for its amount.
    std::vector<Coupon> coupons = {};
    std::vector<Payment> payments = {};
};

/// A `RateReading` on the dates of one event, in one trade's market. All its functions throw
/// `FieldError`.
class Observation {
public:
    /// `anchor` is the start of the first period, or a bond's maturity. The references must outlive
    /// the observation.
    Observation(const RateReading& reading, const Source& source, const Market& market,
                std::vector<double> times, double anchor);

    bool operator==(const Observation& other) const;

    [[nodiscard]] const std::vector<double>& times() const { return times_; }
    [[nodiscard]] bool is_compounded() const {
        return reading_->kind == RateReading::Kind::compounded;
    }
    /// When the period starts that ends at this place among `times`.
    [[nodiscard]] double period_start(std::size_t place) const;
    /// Its place among `TradeRates::projections`, unless the trade's own curve projects the index.
    [[nodiscard]] std::optional<std::size_t> projection() const;

    /// For a time that is not past. A compounded rate's `start` and `end` count from today.
    [[nodiscard]] RateQuote quote(std::size_t place) const;
    /// Its value at one of its times that is not in the future: as published, or else as today's
    /// curves project it.
    [[nodiscard]] double fixed(double time) const;
    /// Each period's year fraction, in the index's day count.
    [[nodiscard]] std::vector<double> accruals() const;
    [[nodiscard]] double usual_size() const;

private:
    [[nodiscard]] Date date_at(double time) const;
    /// The fixing that is published for `date`. It must be given if that is past.
    [[nodiscard]] std::optional<double> published(const rates::RateIndex& series, Date date) const;
    [[nodiscard]] RateQuote rate_on(Date date) const;
    [[nodiscard]] RateQuote compounded_until(std::size_t place) const;
    [[nodiscard]] RateQuote swap_on(Date date) const;

    const RateReading* reading_;
    const Source* source_;
    const Market* market_;
    const rates::RateIndex* index_ = nullptr;
    std::vector<double> times_;
    double anchor_;
};

/// The name of a swap rate's series among the fixings, such as SOFR_10Y.
std::string series_name(const RateReading& swap_rate);

}  // namespace ulam::script
