#include "io/exposure/counterparties.hpp"
#include "io/scenarios/scenario_reader.hpp"
#include "tests/io/files.hpp"
#include "tests/support/scratch.hpp"

namespace ulam::io::test {

BOOST_AUTO_TEST_CASE(a_row_of_sums_is_no_scenario) {
    const Book book = read("type,underlying\nstock,A");
    const auto count_with = [&](const std::string& last_row) {
        std::vector<std::string> warnings;
        const auto scenarios = read_scenarios(
            {"scenarios", "scenario,spot,rate\nup,7%,25bp\ndown,-12%,50bp\n" + last_row}, book,
            warnings);
        BOOST_TEST(warnings.size() == 1U, last_row);
        return scenarios.size();
    };
    for (const char* total : {"Grand Total,-5%,75bp", "Sum,-5%,0", ",-5%,"})
        BOOST_TEST(count_with(total) == 2U, total);
    BOOST_TEST(count_with("Total,-60%,") == 3U);
}

BOOST_AUTO_TEST_CASE(a_credit_file_may_have_thousands_and_a_total) {
    const ulam::test::Scratch scratch;
    for (const char* text :
         {"netting_set,spread,recovery,threshold,margin_period\n"
          "A,90bp,40%,\"250,500\",10\nTotal,2%,35%,0,10\n"
          "Total,,,\"250,500\",20",
          "netting_set;spread;recovery;threshold;margin_period\n"
          "A;90bp;40%;250.500;10\nTotal;2%;35%;0;10\nSumme;2,9%;75%;250.500;20"}) {
        const Counterparties parties = read_counterparties(scratch.write("credit", text), Market());
        BOOST_TEST_REQUIRE(parties.sets.size() == 2U);
        BOOST_TEST(parties.sets[0].collateral.value().threshold == 250'500);
        BOOST_TEST((parties.sets[1].name == "Total" && parties.warnings.size() == 1));
    }
}

}  // namespace ulam::io::test
