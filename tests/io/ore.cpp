#include <fmt/format.h>

#include "tests/io/files.hpp"

namespace ulam::io::test {
namespace {

/// "A/B=x" is <A><B>x</B></A>.
std::string elements(std::initializer_list<std::string> entries) {
    std::string all;
    for (const std::string& entry : entries) {
        std::string path = entry.substr(0, entry.find('='));
        std::string text = entry.substr(path.size() + 1);
        while (!path.empty()) {
            const std::size_t last = path.rfind('/') + 1;
            text = fmt::format("<{0}>{1}</{0}>", path.substr(last), text);
            path.resize(std::max<std::size_t>(last, 1) - 1);
        }
        all += text;
    }
    return all;
}

std::string portfolio(const std::string& type, const std::string& data) {
    return fmt::format(
        "<?xml version=\"1.0\"?>\n<Portfolio>\n<Trade "
        "id=\"T\">{}\n<{}Data>{}</{}Data></Trade></Portfolio>",
        elements({"TradeType=" + type, "Envelope/NettingSetId=bank"}), type, data, type);
}

Trade ore_trade(const std::string& type, const std::string& data) {
    const Book book = read(portfolio(type, data), {}, day(2027, 1, 4));
    BOOST_TEST_REQUIRE(book.trades.size() == 1U,
                       (book.refused.empty() ? "" : book.refused[0].message));
    BOOST_TEST(book.rows[0].extras.at(0) == "bank");
    return book.trades[0];
}

const std::string short_put =
    elements({"OptionData/LongShort=Short", "OptionData/OptionType=Put",
              "OptionData/Style=European", "OptionData/ExerciseDates/ExerciseDate=20271015"});
const std::string on_acme = elements({"Name=ACME", "Currency=USD", "Strike=90", "Quantity=7"});
const std::string on_euros =
    elements({"BoughtCurrency=EUR", "BoughtAmount=1000", "SoldCurrency=USD", "SoldAmount=1250"});

}  // namespace

BOOST_AUTO_TEST_CASE(ore_trades_keep_their_terms) {
    const Trade fx = ore_trade("FxOption", short_put + on_euros);
    const auto& put = std::get<European>(fx.terms);
    BOOST_TEST((put.underlying == "EURUSD" && put.strike == 1.25 && put.option == OptionType::put));
    BOOST_TEST((fx.id == "T" && fx.quantity == -1000 && fx.currency == "USD" &&
                as_written(put.expiry) == "2027-10-15"));
    BOOST_TEST(ore_trade("FxForward", on_euros + elements({"ValueDate=2027-10-15"})).quantity ==
               1000);
    BOOST_TEST(
        ore_trade("EquityForward", on_acme + elements({"Maturity=2027-10-15", "LongShort=Short"}))
            .quantity == -7);

    const std::string down =
        elements({"BarrierData/Type=DownAndIn", "BarrierData/Levels/Level=80"});
    const Trade later = ore_trade("EquityBarrierOption",
                                  short_put + on_acme + down + elements({"StartDate=2027-02-01"}));
    BOOST_TEST((std::get<Barrier>(later.terms).barrier == 80 && !later.conventions.start));
    BOOST_TEST(ore_trade("EquityBarrierOption",
                         short_put + on_acme + down + elements({"StartDate=2026-02-02"}))
                   .conventions.start.has_value());
    const std::string both = elements(
        {"BarrierData/Type=KnockOut", "BarrierData/Levels/Level=1", "BarrierData/Levels/Level=2"});
    BOOST_TEST(std::get<DoubleBarrier>(
                   ore_trade("FxDoubleBarrierOption", short_put + on_euros + both).terms)
                   .upper == 2);
    const std::string pays = elements({"Name=ACME", "PayoffCurrency=USD", "PayoffAmount=50"});
    BOOST_TEST(
        std::get<Touch>(ore_trade("EquityTouchOption", short_put + down + pays).terms).cash == 50);
    const Trade digital =
        ore_trade("EquityDigitalOption", short_put + pays + elements({"Strike=90", "Quantity=3"}));
    BOOST_TEST((std::get<Digital>(digital.terms).cash == 50 && digital.quantity == -3));
}

BOOST_AUTO_TEST_CASE(an_ore_asian_follows_its_rule) {
    // From a Saturday, over Columbus Day.
    const Trade trade =
        ore_trade("EquityAsianOption",
                  short_put + on_acme +
                      elements({"OptionData/PayoffType=Asian", "Settlement=2027-10-19",
                                "ObservationDates/Rules=" +
                                    elements({"StartDate=2027-10-09", "EndDate=2027-10-14",
                                              "Tenor=1D", "Calendar=US", "Convention=F"})}));
    const std::vector<Time> dates = {day(2027, 10, 12), day(2027, 10, 13), day(2027, 10, 14)};
    BOOST_TEST((std::get<std::vector<Time>>(std::get<Asian>(trade.terms).fixings) == dates));
    BOOST_TEST(trade.conventions.payment_lag == 2);
}

BOOST_AUTO_TEST_CASE(what_ore_has_and_ulam_lacks_is_refused_by_name) {
    check_starts(refusal(portfolio("EquitySwap", "")),
                 "book:3: TradeType: 'EquitySwap' is not priced");
    check_starts(
        refusal(portfolio("EquityOption", short_put + on_acme +
                                              elements({"OptionData/Premiums/Premium/Amount=5"}))),
        "book:4: Premium/Amount: is not supported");
    check_starts(
        refusal(portfolio("EquityOption", short_put + on_acme + elements({"StrikeCurrency=EUR"}))),
        "book:4: StrikeCurrency: is 'EUR'");
    check_starts(refusal(portfolio("EquityOption", short_put)), "book:4: Currency: is missing");
    check_starts(failure("<Portfolio>\n<Trade></Portfolio>"), "book:2: is not valid XML");
}

}  // namespace ulam::io::test
