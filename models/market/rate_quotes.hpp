#pragma once

#include <optional>
#include <string>
#include <vector>

#include "models/curves/day_count.hpp"
#include "models/dates/tenor.hpp"

/// The parts of a market that swaps and their options need. docs/rates.md describes them.
namespace ulam {

enum class QuoteType : std::uint8_t { deposit, swap };

constexpr Words<QuoteType, 2> words(QuoteType /*tag*/) {
    return {{{"deposit", QuoteType::deposit}, {"swap", QuoteType::swap}}};
}

/// The par rate of an instrument that starts at spot, and follows its index's conventions.
struct CurveQuote {
    QuoteType type = QuoteType::swap;
    Tenor tenor = {};
    double rate = 0;

    static constexpr auto fields =
        std::tuple{required("type", &CurveQuote::type), required("tenor", &CurveQuote::tenor),
                   required("rate", &CurveQuote::rate)};
};

/// A curve that is named after an index projects it. It has `rate` or `quotes`.
struct NamedCurve {
    std::string name;
    /// Continuously compounded zero rates, Actual/365.
    std::optional<TermStructure> rate = {};
    /// In rising tenor.
    std::vector<CurveQuote> quotes = {};

    static constexpr auto fields =
        std::tuple{required("name", &NamedCurve::name), defaulted("rate", &NamedCurve::rate),
                   defaulted("quotes", &NamedCurve::quotes)};
};

struct IndexFixing {
    Date time;
    double rate = 0;

    static constexpr auto fields =
        std::tuple{required("time", &IndexFixing::time), required("rate", &IndexFixing::rate)};
};

/// An interest rate index: its past fixings, and any conventions that are not the built-in ones.
struct Index {
    std::string name;
    std::string currency = {};
    /// One day for an overnight index.
    std::optional<Tenor> tenor = {};
    std::optional<DayCount> day_count = {};
    std::optional<Calendar> calendar = {};
    /// Business days from a deal or an IBOR fixing to its start, and from a period's end to
    /// payment.
    std::optional<double> spot_lag = {};
    std::optional<double> payment_lag = {};
    /// Of the fixed legs of its swaps.
    std::optional<DayCount> fixed_day_count = {};
    std::vector<IndexFixing> fixings = {};

    static constexpr auto fields = std::tuple{required("name", &Index::name),
                                              defaulted("currency", &Index::currency),
                                              defaulted("tenor", &Index::tenor),
                                              defaulted("day_count", &Index::day_count),
                                              defaulted("calendar", &Index::calendar),
                                              defaulted("spot_lag", &Index::spot_lag),
                                              defaulted("payment_lag", &Index::payment_lag),
                                              defaulted("fixed_day_count", &Index::fixed_day_count),
                                              defaulted("fixings", &Index::fixings)};
};

/// An at-the-money swaption's Bachelier volatility: 0.008 is 80 basis points a year.
struct SwaptionQuote {
    Tenor expiry = {};
    Tenor tenor = {};
    double normal_vol = 0;

    static constexpr auto fields = std::tuple{required("expiry", &SwaptionQuote::expiry),
                                              required("tenor", &SwaptionQuote::tenor),
                                              required("normal_vol", &SwaptionQuote::normal_vol)};
};

/// A currency's short rate: dr = (θ(t) − a·r) dt + σ(t) dW. It has `vol` or `swaptions`.
struct HullWhite {
    double mean_reversion = 0;
    /// σ. Each pillar's holds until its time, and the last goes on.
    std::optional<TermStructure> vol = {};
    /// The index of `swaptions`.
    std::string index = {};
    /// In rising expiry. Each is fitted exactly, by the σ until its expiry.
    std::vector<SwaptionQuote> swaptions = {};

    static constexpr auto fields = std::tuple{
        required("mean_reversion", &HullWhite::mean_reversion), defaulted("vol", &HullWhite::vol),
        defaulted("index", &HullWhite::index), defaulted("swaptions", &HullWhite::swaptions)};
};

/// A driver is a currency, which stands for its short rate, a currency pair or an underlying.
struct DriverCorrelation {
    std::vector<std::string> between;
    double value = 0;

    static constexpr auto fields = std::tuple{required("between", &DriverCorrelation::between),
                                              required("value", &DriverCorrelation::value)};
};

/// What `vol` and `fx_vol` are where rates are random: Black volatilities of Europeans, or those of
/// the spot itself, to which the rates' own variance adds.
enum class Volatilities : std::uint8_t { implied, instantaneous };

constexpr Words<Volatilities, 2> words(Volatilities /*tag*/) {
    return {{{"implied", Volatilities::implied}, {"instantaneous", Volatilities::instantaneous}}};
}

}  // namespace ulam
