#include "tools/live/desk.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "io/markets/market_writer.hpp"
#include "tools/bench/desk_parts.hpp"

namespace ulam::live {
namespace {

using bench::Days;
using bench::desk_date;
using bench::DeskDraws;
using bench::weekday_by;

constexpr std::array share_names = {
    "AGATE", "AMBER",  "BASALT", "BERYL",  "CHALK",  "CHERT",  "COBALT", "CORAL",
    "EMERY", "FLINT",  "GABBRO", "GALENA", "GARNET", "GNEISS", "GYPSUM", "HALITE",
    "JADE",  "JASPER", "KAOLIN", "LAPIS",  "MARBLE", "MARL",   "MICA",   "OCHRE",
    "ONYX",  "OPAL",   "PUMICE", "PYRITE", "QUARTZ", "RUBY",   "RUTILE", "SCHIST",
    "SHALE", "SLATE",  "SPINEL", "TALC",   "TOPAZ",  "TUFF",   "UMBER",  "ZIRCON"};

/// The history in trading days: a calm year and a month, the crash and its end, then the year in
/// which the trades were struck.
constexpr int crash_begins = 280;
constexpr int crash_days = 20;
constexpr int crisis_ends = 370;
constexpr int history_days = 630;

/// A smaller desk is for a few cores, which take long over the Greeks of a note on three shares.
constexpr std::size_t fewest_for_baskets = 200;
/// Listed options fill a small desk up to so many trades.
constexpr std::size_t fewest_trades = 40;
constexpr std::size_t trades_a_counterparty = 40;

/// The day's volatility over that of calm times.
double turmoil_on(int day) {
    const double since = day - crash_begins;
    if (since < 0) return 1;
    return 1 +
           3.5 * (since < crash_days ? since / crash_days : std::exp((crash_days - since) / 20));
}

struct Share {
    std::string name;
    double vol;
    /// Its correlation with the whole market.
    double load;
    std::vector<double> closes = {};
};

class DeskMaker {
public:
    explicit DeskMaker(std::size_t exotics) : exotics_(exotics) {
        for (Date date = desk_date; std::ssize(dates_) <= history_days; date -= Days(1)) {
            if (weekday_by(date) == date) dates_.insert(dates_.begin(), date);
        }
        const std::size_t names = std::clamp<std::size_t>(exotics / 10, 4, share_names.size());
        for (std::size_t i = 0; i < names; ++i)
            shares_.push_back(
                {share_names[i], draws_.between(0.2, 0.36), draws_.between(0.6, 0.8)});
    }

    [[nodiscard]] Date date_of(int day) const { return dates_[day]; }

    /// It draws the closes, so it comes first.
    std::string history() {
        std::string text = "# Made-up daily closes, implied volatilities and rates\ndate";
        std::vector<double> levels;
        for (const Share& share : shares_) {
            text += fmt::format(",{0},{0} vol", share.name);
            levels.push_back(draws_.between(60, 400));
        }
        text += ",USD rate";
        double mood = 0;
        double rate = 0.04;
        for (int day = 0; day <= history_days; ++day) {
            const bool is_crashing = day >= crash_begins && day < crash_begins + crash_days;
            const double common = draws_.normal() + (is_crashing ? -0.6 : 0.04);
            mood = 0.95 * mood - 0.015 * common;
            text += '\n' + to_string(dates_[day]);
            for (std::size_t i = 0; i < shares_.size(); ++i) {
                Share& share = shares_[i];
                const double move = share.load * common * turmoil_on(day) +
                                    std::sqrt(1 - share.load * share.load) * draws_.normal();
                levels[i] *= std::exp(share.vol * move / std::sqrt(business_days_a_year));
                share.closes.push_back(std::round(100 * levels[i]) / 100);
                text += fmt::format(",{:.2f},{:.4f}", share.closes.back(),
                                    share.vol * std::exp(mood) * std::sqrt(turmoil_on(day)));
            }
            rate += 0.01 * (0.037 - rate) + 2e-4 * (common * turmoil_on(day) + draws_.normal());
            text += fmt::format(",{:.5f}", rate);
        }
        return text + '\n';
    }

    std::string market() {
        Market made = {
            .date = desk_date,
            .rate = std::vector<Pillar>{{0.25, 0.038}, {1.0, 0.036}, {2.0, 0.035}, {5.0, 0.037}},
            .currency = "USD"};
        for (const Share& share : shares_) {
            const double spot = share.closes.back();
            made.underlyings.push_back({.name = share.name,
                                        .spot = spot,
                                        .dividend_yield = 0.016,
                                        .model = LocalVol{bench::desk_surface(
                                            spot, share.vol, draws_.between(-0.6, -0.3))}});
            std::vector<double>& row = made.correlation.emplace_back();
            for (const Share& other : shares_)
                row.push_back(&other == &share ? 1 : share.load * other.load);
        }
        return io::json_of_market(made);
    }

    std::string book() {
        std::string text =
            "id,type,counterparty,underlying,quantity,start,expiry,option,strike,barrier,"
            "barrier_type,monitoring,average,fixings,notional,observations,first_call,"
            "autocall_level,coupon,coupon_level,memory,knock_in_level\n";
        for (std::size_t i = 0; i < std::max(exotics_, fewest_trades); ++i) text += row(i) + '\n';
        return text;
    }

    std::string credit() {
        std::string text = "# Made-up credit spreads\nnetting_set,spread,recovery\n";
        for (std::size_t i = 0; i < counterparties(); ++i)
            text += fmt::format("{},{}bp,40%\n", counterparty(i), 80 + 10 * draws_.below(20));
        return text;
    }

private:
    [[nodiscard]] std::size_t counterparties() const {
        return std::max<std::size_t>(exotics_ / trades_a_counterparty, 4);
    }
    static std::string counterparty(std::size_t number) {
        return fmt::format("Bank {:02}", number + 1);
    }

    /// Of every four exotics, two are notes, one is a barrier and one an Asian. The desk holds nine
    /// in ten of them long, and has sold as many of its listed options.
    std::string row(std::size_t number) {
        const std::size_t place = draws_.below(shares_.size());
        const Share& share = shares_[place];
        const std::string party = counterparty((number + number / 4) % counterparties());
        const int side = number % 10 == 9 ? -1 : 1;
        const int age = 1 + static_cast<int>(draws_.below(249));
        const Date start = dates_[history_days - age];
        const auto life = [&](int days) {
            return fmt::format("{},{}", to_string(start),
                               to_string(weekday_by(start + Days(days))));
        };
        const auto head = [&](const char* id, const char* type, const std::string& on, int units) {
            return fmt::format("{}-{},{},{},{},{}", id, number + 1, type, party, on, side * units);
        };
        const int units = 25 * static_cast<int>(1 + draws_.below(50));
        const double strike = share.closes.back() * draws_.between(0.8, 1.2);
        const std::string option = fmt::format("{},{:.0f}", draws_.among({"call", "put"}), strike);
        if (number >= exotics_) {
            const Date expiry = desk_date + Days(11 + 28 * draws_.among({2, 3, 5, 8, 13, 19}));
            return fmt::format("{},,{},{},,,,,,,,,,,,,",
                               head("option", "european", share.name, -units / 2),
                               to_string(expiry), option);
        }
        if (number % 2 == 0) {
            const bool is_basket = exotics_ >= fewest_for_baskets;
            std::vector<std::string> names = {share.name};
            for (std::size_t at = place; is_basket && names.size() < 3;)
                names.push_back(
                    shares_[(at += 1 + draws_.below(shares_.size() / 3)) % shares_.size()].name);
            const std::string dates = life(365 * (is_basket ? draws_.among({2, 3, 4}) : 2));
            const char* monitoring = draws_.among({"daily", ""});
            const double coupon = draws_.between(0.015, 0.035);
            return fmt::format(
                "{},{},,,,,{},,,1000,quarterly,4,1,{:.4f},0.7,true,{}",
                head("note", "autocallable", fmt::format("{}", fmt::join(names, "|")), 200 + units),
                dates, monitoring, coupon, draws_.among({0.5, 0.6, 0.65}));
        }
        const std::string dates = life(draws_.among({456, 548, 730}));
        if (number % 4 == 1) {
            const double barrier =
                std::ranges::min(std::span(share.closes).last(age + 1)) * draws_.between(0.7, 0.95);
            return fmt::format("{},{},{},{:.2f},{},daily,,,,,,,,,,",
                               head("barrier", "barrier", share.name, units), dates, option,
                               barrier, draws_.among({"down_in", "down_out"}));
        }
        return fmt::format("{},{},{},,,,arithmetic,{},,,,,,,,",
                           head("asian", "asian", share.name, units), dates, option,
                           draws_.among({"weekly", "monthly"}));
    }

    std::size_t exotics_;
    DeskDraws draws_;
    std::vector<Date> dates_;
    std::vector<Share> shares_;
};

}  // namespace

Desk::Desk(std::size_t exotics) {
    DeskMaker maker(exotics);
    history = maker.history();
    market = maker.market();
    book = maker.book();
    credit = maker.credit();
    end_of_crisis = maker.date_of(crisis_ends);
}

}  // namespace ulam::live
