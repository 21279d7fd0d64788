#include "cpu_ref/rates/curves.hpp"

#include <ql/math/interpolations/loginterpolation.hpp>
#include <ql/termstructures/yield/oisratehelper.hpp>
#include <ql/termstructures/yield/piecewiseyieldcurve.hpp>

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace ulam::cpu_ref::quantlib_rates {
namespace {

/// The `IndexManager` goes by name, so ours must not be those of a caller's own indices.
std::string family_name(const rates::RateIndex& terms) { return "ulam " + terms.name + " "; }

/// Log-linear discount factors. QuantLib's `DiscountCurve` cannot have a pillar between two days.
class ZeroRateCurve : public ql::YieldTermStructure {
public:
    ZeroRateCurve(const ulam::TermStructure& rates, DayCount day_count, const ql::Date& today)
        : YieldTermStructure(today, ql::Calendar(), to_quantlib(day_count)) {
        const auto* given = std::get_if<std::vector<Pillar>>(&rates);
        const Timeline timeline(from_quantlib(today));
        for (const Pillar& pillar :
             given ? *given : std::vector<Pillar>{{1.0, std::get<double>(rates)}}) {
            const double days = 365 * timeline.years(pillar.time, "time");
            const ql::Date before = today + static_cast<ql::Date::serial_type>(days);
            times_.push_back(std::lerp(timeFromReference(before), timeFromReference(before + 1),
                                       days - std::floor(days)));
            factors_.push_back(std::exp(-pillar.value * times_.back()));
        }
        joined_ = ql::LogLinearInterpolation(times_.begin(), times_.end(), factors_.begin());
    }

    [[nodiscard]] ql::Date maxDate() const override { return ql::Date::maxDate(); }

protected:
    [[nodiscard]] double discountImpl(double time) const override { return joined_(time, true); }

private:
    std::vector<double> times_ = {0};
    std::vector<double> factors_ = {1};
    ql::Interpolation joined_;
};

CurveHandle zero_rate_curve(const TermStructure& rates, DayCount day_count, const ql::Date& today) {
    return CurveHandle(ql::ext::make_shared<ZeroRateCurve>(rates, day_count, today));
}

/// The index whose fixing is this deposit's rate.
ql::ext::shared_ptr<ql::IborIndex> deposit_index(Tenor tenor, const ProjectedIndex& index,
                                                 const ql::Date& today) {
    const ql::Calendar calendar = index.quantlib->fixingCalendar();
    ql::Period length = to_quantlib(tenor);
    if (length.units() == ql::Days) {
        // An index counts business days, and a quote calendar days.
        const ql::Date start = index.spot(today);
        length = static_cast<int>(calendar.businessDaysBetween(start, start + length)) * ql::Days;
    }
    return ql::ext::make_shared<ql::IborIndex>(
        family_name(index.terms) + "deposit", length, index.terms.spot_lag, ql::Currency(),
        calendar, roll_of_tenor(tenor), false, index.quantlib->dayCounter());
}

/// Without a `discount` curve, the swap is discounted on the one that is being built.
ql::ext::shared_ptr<ql::RateHelper> swap_helper(const CurveQuote& quote,
                                                const ProjectedIndex& index,
                                                const CurveHandle& discount) {
    const rates::RateIndex& terms = index.terms;
    const ql::Handle<ql::Quote> rate(ql::ext::make_shared<ql::SimpleQuote>(quote.rate));
    const ql::Calendar calendar = index.quantlib->fixingCalendar();
    constexpr bool end_of_month = false;
    if (const auto overnight = ql::ext::dynamic_pointer_cast<ql::OvernightIndex>(index.quantlib)) {
        if (terms.fixed_day_count != terms.day_count)
            throw std::domain_error("OISRateHelper has one day count for both legs");
        // Telescopic dates save time, but QuantLib 1.29 repeats some in a period of a week or so.
        const bool telescopic = quote.tenor.unit == Tenor::Unit::month;
        return ql::ext::make_shared<ql::OISRateHelper>(
            terms.spot_lag, to_quantlib(quote.tenor), rate, overnight, discount, telescopic,
            terms.payment_lag, ql::Following, ql::Annual, calendar, 0 * ql::Days, 0.0,
            ql::Pillar::LastRelevantDate, ql::Date(), ql::RateAveraging::Compound, end_of_month);
    }
    if (terms.payment_lag != 0) throw std::domain_error("SwapRateHelper has no payment lag");
    constexpr bool indexed_coupons = false;
    return ql::ext::make_shared<ql::SwapRateHelper>(
        rate, to_quantlib(quote.tenor), calendar, ql::Annual, ql::ModifiedFollowing,
        to_quantlib(terms.fixed_day_count), index.quantlib, ql::Handle<ql::Quote>(), 0 * ql::Days,
        discount, terms.spot_lag, ql::Pillar::MaturityDate, ql::Date(), end_of_month,
        indexed_coupons);
}

template <class Entry>
const Entry& entry_named(const std::vector<Entry>& entries, const std::string& name) {
    const auto found = std::ranges::find(entries, name, &Entry::name);
    if (found == entries.end()) throw std::invalid_argument("the market has no " + name);
    return *found;
}

ql::Date valuation_date(const Market& market) {
    if (!market.date) throw std::invalid_argument("the market has no date");
    return to_quantlib(*market.date);
}

}  // namespace

ql::Date ProjectedIndex::spot(const ql::Date& deal) const {
    const ql::Calendar calendar = quantlib->fixingCalendar();
    return calendar.advance(calendar.adjust(deal), terms.spot_lag, ql::Days);
}

Curves::Curves(const Market& market)
    : market_(market), today_(valuation_date(market)), index_terms_(rates::indices_of(market)) {
    ql::Settings::instance().evaluationDate() = today_;
}

Curves::~Curves() {
    for (const auto& index : indices_) index->clearFixings();
}

Currency Curves::currency(const std::string& code) const {
    if (!code.empty() && !market_.currency.empty() && code != market_.currency)
        return entry_named(market_.currencies, code);
    return {.name = market_.currency,
            .rate = market_.rate.value_or(0.0),
            .has_curve = market_.rate.has_value(),
            .curve = market_.curve,
            .hull_white = market_.hull_white};
}

CurveHandle Curves::discount(const std::string& code) {
    const Currency given = currency(code);
    if (!given.curve.empty()) return named_curve(entry_named(market_.curves, given.curve));
    if (!given.has_curve) throw std::invalid_argument("the trade's currency has no rate");
    return zero_rate_curve(given.rate, given.day_count.value_or(market_.day_count), today_);
}

ProjectedIndex Curves::index(const std::string& name) {
    const rates::RateIndex& terms = terms_of(name);
    const auto own = std::ranges::find(market_.curves, name, &NamedCurve::name);
    return {terms, make_index(terms, own != market_.curves.end() ? named_curve(*own)
                                                                 : discount(terms.currency))};
}

const rates::RateIndex& Curves::terms_of(const std::string& name) const {
    return entry_named(index_terms_, name);
}

CurveHandle Curves::named_curve(const NamedCurve& given) {
    if (!named_curves_.contains(given.name)) {
        named_curves_.emplace(given.name,
                              given.rate ? zero_rate_curve(*given.rate, DayCount::act_365, today_)
                                         : bootstrap(given));
    }
    return named_curves_.at(given.name);
}

CurveHandle Curves::bootstrap(const NamedCurve& given) {
    const rates::RateIndex& terms = terms_of(given.name);
    const ProjectedIndex index = {terms, make_index(terms, {})};
    const CurveHandle other_discount =
        currency(terms.currency).curve == given.name ? CurveHandle() : discount(terms.currency);
    // A quote projects today's fixing, even if that is given.
    index.quantlib->clearFixings();
    std::vector<ql::ext::shared_ptr<ql::RateHelper>> helpers;
    for (const CurveQuote& quote : given.quotes) {
        if (quote.type == QuoteType::swap) {
            helpers.push_back(swap_helper(quote, index, other_discount));
            continue;
        }
        indices_.push_back(deposit_index(quote.tenor, index, today_));
        helpers.emplace_back(
            ql::ext::make_shared<ql::DepositRateHelper>(quote.rate, indices_.back()));
    }
    using Bootstrapped = ql::PiecewiseYieldCurve<ql::Discount, ql::LogLinear>;
    constexpr double accuracy = 1e-15;
    const auto curve =
        ql::ext::make_shared<Bootstrapped>(today_, helpers, to_quantlib(DayCount::act_365),
                                           ql::LogLinear(), Bootstrapped::bootstrap_type(accuracy));
    // Each fixing that is added later would have a live curve solved again.
    const auto solved =
        ql::ext::make_shared<ql::DiscountCurve>(curve->dates(), curve->data(), curve->dayCounter());
    solved->enableExtrapolation();
    return CurveHandle(solved);
}

ql::ext::shared_ptr<ql::IborIndex> Curves::make_index(const rates::RateIndex& terms,
                                                      const CurveHandle& projection) {
    const ql::Calendar calendar = to_quantlib(terms.calendar);
    const ql::DayCounter day_counter = to_quantlib(terms.day_count);
    if (terms.is_overnight()) {
        indices_.emplace_back(ql::ext::make_shared<ql::OvernightIndex>(
            family_name(terms), 0, ql::Currency(), calendar, day_counter, projection));
    } else {
        indices_.push_back(ql::ext::make_shared<ql::IborIndex>(
            family_name(terms), to_quantlib(terms.tenor), terms.spot_lag, ql::Currency(), calendar,
            ql::ModifiedFollowing, false, day_counter, projection));
    }
    const std::optional<double> todays = terms.find_fixing(from_quantlib(today_));
    if (todays && calendar.isBusinessDay(today_)) indices_.back()->addFixing(today_, *todays);
    return indices_.back();
}

}  // namespace ulam::cpu_ref::quantlib_rates
