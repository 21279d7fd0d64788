#pragma once

#include <ql/indexes/iborindex.hpp>

#include <map>

#include "cpu_ref/quantlib_market.hpp"
#include "cpu_ref/rates/dates.hpp"
#include "models/rates/indices.hpp"

namespace ulam::cpu_ref::quantlib_rates {

using CurveHandle = ql::Handle<ql::YieldTermStructure>;

/// An index's conventions and fixings, and QuantLib's index on the curve that projects it.
struct ProjectedIndex {
    /// When a deal of this day starts.
    [[nodiscard]] ql::Date spot(const ql::Date& deal) const;

    const rates::RateIndex& terms;
    /// An `OvernightIndex`, if the tenor is a day.
    ql::ext::shared_ptr<ql::IborIndex> quantlib;
};

/// A book's curves and indices as QuantLib's, each built on first use. It holds QuantLib's lock and
/// evaluation date while it lives, and takes its fixings out of the `IndexManager` at the end.
class Curves {
public:
    explicit Curves(const Market& market);
    ~Curves();
    Curves(const Curves&) = delete;
    Curves& operator=(const Curves&) = delete;

    [[nodiscard]] const Market& market() const { return market_; }
    [[nodiscard]] const ql::Date& today() const { return today_; }
    /// No code means the reporting currency.
    [[nodiscard]] Currency currency(const std::string& code) const;

    CurveHandle discount(const std::string& code);
    ProjectedIndex index(const std::string& name);

private:
    [[nodiscard]] const rates::RateIndex& terms_of(const std::string& name) const;
    /// From its own zero rates or quotes, and never from a currency's `rate`, which `build_curves`
    /// has overwritten with the engine's bootstrap.
    CurveHandle named_curve(const NamedCurve& given);
    CurveHandle bootstrap(const NamedCurve& given);
    /// An index that knows today's fixing, if that is given.
    ql::ext::shared_ptr<ql::IborIndex> make_index(const rates::RateIndex& terms,
                                                  const CurveHandle& projection);

    const Market no_assets_ = {.rate = 0.0};
    /// Only for its lock, and to give the caller's evaluation date back.
    const QuantLibMarket turn_{no_assets_};
    const Market& market_;
    ql::Date today_;
    std::vector<rates::RateIndex> index_terms_;
    std::map<std::string, CurveHandle> named_curves_;
    std::vector<ql::ext::shared_ptr<ql::IborIndex>> indices_;
};

}  // namespace ulam::cpu_ref::quantlib_rates
