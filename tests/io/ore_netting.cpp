// ORE's netting file, and the collateral that a book's sets take from it.

#include <cmath>

#include "io/exposure/netting_sets.hpp"
#include "tests/io/ore_files.hpp"

namespace ulam::io::test {
namespace {

std::string set_xml(const std::string& key, std::initializer_list<std::string> details) {
    return '\n' + elements({"NettingSet=" + elements({key, "CSADetails=" + elements(details)})});
}

/// A book with one forward in each of these netting sets.
Book book_of_sets(std::initializer_list<std::string_view> sets) {
    std::string rows = "id,type,underlying,strike,expiry,netting_set\n";
    for (const std::string_view set : sets)
        rows += fmt::format("{0},forward,ACME,100,1,{0}\n", set);
    return read(rows, ore_market);
}

Netting netted_by(const std::string& definitions, const Book& book = book_of_sets({"A"}),
                  const std::optional<Counterparties>& credit = {}) {
    struct File {
        std::filesystem::path path =
            std::filesystem::temp_directory_path() / fmt::format("ulam-{}-netting", getpid());

        ~File() {
            std::error_code ignored;
            std::filesystem::remove(path, ignored);
        }
    } file;
    std::ofstream(file.path) << elements({"NettingSetDefinitions=" + definitions});
    return netting_of(book, {}, credit, read_netting_terms(file.path, book.market));
}

exposure::Collateral collateral_by(std::initializer_list<std::string> details) {
    return netted_by(set_xml("NettingSetId=A", details)).request.sets.at(0).collateral.value();
}

/// The message, from its line number on.
std::string netting_failure(const std::string& definitions,
                            const std::optional<Counterparties>& credit = {}) {
    try {
        netted_by(definitions, book_of_sets({"A"}), credit);
    } catch (const InputError& error) {
        const std::string message = error.what();
        constexpr std::string_view file = "-netting:";
        return message.substr(message.find(file) + file.size());
    }
    return "no error";
}

}  // namespace

BOOST_AUTO_TEST_CASE(ores_margin_agreement_is_converted, *boost::unit_test::tolerance(1e-12)) {
    const exposure::Collateral terms =
        collateral_by({"CSACurrency=EUR", "ThresholdReceive=1000", "ThresholdPay=2000",
                       "MinimumTransferAmountReceive=10", "MinimumTransferAmountPay=30",
                       "IndependentAmount/IndependentAmountHeld=500", "MarginPeriodOfRisk=10D"});
    BOOST_TEST(terms.minimum_transfer == 10 * 1.2);
    BOOST_TEST(terms.threshold + terms.minimum_transfer == 1010 * 1.2);
    BOOST_TEST(terms.own_threshold + terms.minimum_transfer == 2030 * 1.2);
    BOOST_TEST(terms.independent_amount == 500 * 1.2);
    BOOST_TEST(terms.margin_period == 10.0 / 365);

    const exposure::Collateral called = collateral_by({"CSACurrency=USD", "Bilateral=CallOnly"});
    BOOST_TEST((called.threshold == 0 && std::isinf(called.own_threshold)));
    BOOST_TEST(called.margin_period == 14.0 / 365);
    const exposure::Collateral posted = collateral_by({"CSACurrency=USD", "Bilateral=PostOnly"});
    BOOST_TEST((std::isinf(posted.threshold) && posted.own_threshold == 0));
}

BOOST_AUTO_TEST_CASE(sets_find_their_definitions_by_id_and_details) {
    const auto detailed = [](const std::string& id) {
        return "NettingSetDetails=" + elements({"NettingSetId=" + id, "CallType=x"});
    };
    const Netting netting =
        netted_by(set_xml(detailed("A"), {"CSACurrency=USD", "ThresholdPay=1"}) +
                      set_xml(detailed("B"), {"CSACurrency=USD", "ThresholdPay=2"}) +
                      set_xml("NettingSetId=B", {"CSACurrency=USD", "ThresholdPay=3"}) +
                      elements({"NettingSet=" + elements({"NettingSetId=C", "ActiveCSAFlag=N"})}) +
                      set_xml("NettingSetId=unused", {"CSACurrency=JPY"}),
                  book_of_sets({"A", "B CallType=x", "B", "C", "D"}));
    std::vector<double> thresholds;
    thresholds.reserve(netting.request.sets.size());
    for (const exposure::NettingSet& set : netting.request.sets)
        thresholds.push_back(set.collateral ? set.collateral->own_threshold : -1);
    BOOST_TEST(thresholds == (std::vector<double>{1, 2, 3, -1, -1}));
    BOOST_TEST_REQUIRE(netting.warnings.size() == 1U);
    BOOST_TEST(netting.warnings[0].ends_with("does not define 'D', and so gives it no collateral"));
}

BOOST_AUTO_TEST_CASE(a_set_takes_its_collateral_from_one_file) {
    const std::string definition = set_xml("NettingSetId=A", {"CSACurrency=USD"});
    Counterparties credit = {"credit.csv", {{"A"}}, {}, {}};
    BOOST_TEST(netted_by(definition, book_of_sets({"A"}), credit)
                   .request.sets.at(0)
                   .collateral.has_value());
    credit.sets[0].collateral.emplace();
    check_starts(netting_failure(definition, credit),
                 "2: NettingSet: 'A' has collateral terms in credit.csv too");
}

BOOST_AUTO_TEST_CASE(what_ores_agreement_has_and_ulams_lacks_is_an_error) {
    for (const auto& [entry, message] : std::initializer_list<std::pair<std::string, std::string>>{
             {"ThresholdPay=-1", "ThresholdPay: is negative"},
             {"IndependentAmount/IndependentAmountHeld=-1", "IndependentAmountHeld: is negative"},
             {"MarginingFrequency/CallFrequency=1W", "CallFrequency: is '1W'"},
             {"MarginPeriodOfRisk=10", "MarginPeriodOfRisk: '10' is not a period"},
             {"TresholdPay=1", "CSADetails/TresholdPay: is not supported"}}) {
        check_starts(netting_failure(set_xml("NettingSetId=A", {"CSACurrency=USD", entry})),
                     "2: " + message);
    }
    const std::string in_yen = set_xml("NettingSetId=A", {"CSACurrency=JPY"});
    check_starts(netting_failure(in_yen), "2: CSACurrency: is JPY, which the market lacks");
    check_starts(netting_failure(in_yen + in_yen), "3: NettingSetId: 'A' is defined on line 2 too");
}

}  // namespace ulam::io::test
