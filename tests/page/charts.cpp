#include <boost/test/unit_test.hpp>
#include <cmath>
#include <regex>

#include "io/page/page.hpp"

namespace ulam::page {
namespace {

bool holds(const Markup& markup, const std::string& part) {
    return markup.html().find(part) != std::string::npos;
}

std::vector<Markup> every_chart_of(const std::vector<double>& values, const std::string& text) {
    std::vector<Bar> bars;
    std::vector<double> places;
    for (const double value : values) {
        bars.push_back({text, value});
        places.push_back(static_cast<double>(bars.size()));
    }
    const std::vector<std::string> texts(values.size(), text);
    const Series series = {text,        places, values, {}, Series::Style::line_and_points,
                           Tone::plain, texts};
    return {
        draw(Histogram{text, text, text, values, {{text, 1}}}),
        draw(Bars{text, text, bars}),
        draw(Waterfall{text, text, {text, 1}, bars, {text, 2}}),
        draw(HeatMap{text, text, text, {text}, text, texts, values}),
        draw(LineChart{text, text, {text}, {text}, {series, series}, {{text, 1}}}),
        draw(LineChart{text, text, {text, Axis::Kind::date}, {text, Axis::Kind::log}, {series}})};
}

}  // namespace

BOOST_AUTO_TEST_CASE(no_text_becomes_markup) {
    for (const Markup& chart : every_chart_of({-1, 2}, R"("'><u onx=1>)")) {
        BOOST_TEST(holds(chart, "&lt;u onx=1&gt;"));
        BOOST_TEST((!holds(chart, "<u ") && !holds(chart, "\"'") && !holds(chart, "'><")));
    }
}

BOOST_AUTO_TEST_CASE(odd_numbers_give_no_odd_coordinates) {
    const std::regex odd(R"(\b(nan|inf)\b)");
    for (const std::vector<double>& values : std::vector<std::vector<double>>{
             {}, {0}, {5, 5, 5}, {1e-300, 2e-300}, {-1e140, 1e140}, {1, NAN, -HUGE_VAL, 2}}) {
        for (const Markup& chart : every_chart_of(values, "x"))
            BOOST_TEST(!std::regex_search(chart.html(), odd), chart.html());
    }
    const std::vector<double> values = {1, NAN, 2};
    BOOST_TEST(holds(draw(Histogram{.title = "x", .values = values}), "Not drawn: 1 value"));
}

BOOST_AUTO_TEST_CASE(what_is_left_out_is_counted) {
    Bars chart{.title = "x", .bars = {}, .most = 3};
    for (int i = 1; i <= 10; ++i) chart.bars.push_back({"bar " + std::to_string(i), 1000.0 * i});
    const Markup bars = draw(chart);
    BOOST_TEST((holds(bars, "bar 8") && !holds(bars, "bar 7") && holds(bars, "28,000")));

    Page page("x", "y");
    page.add(HtmlTable{.headings = {{"n"}}, .rows = 5000, .row = [](std::size_t i) {
                           return std::vector{std::to_string(i)};
                       }});
    BOOST_TEST(page.html().find("the first 200 of 5,000 rows") != std::string::npos);
}

BOOST_AUTO_TEST_CASE(each_step_of_a_waterfall_starts_where_the_last_ended) {
    const Markup whole =
        draw(Waterfall{"x", "", {"before", 10}, {{"up", 40}, {"down", -25}}, {"after", 25}});
    for (const char* column :
         {R"(end" style="--low:0%;--high:20%;--after:20%"><span>before)",
          R"(gain" style="--low:20%;--high:100%;--after:100%"><span>up)",
          R"(loss" style="--low:50%;--high:100%;--after:50%"><span>down)",
          R"(end" style="--low:0%;--high:50%;--after:50%"><span>after)", "+40.00"})
        BOOST_TEST(holds(whole, column), column);
    BOOST_TEST(!holds(whole, "cut short"));

    // Beside a large value the step still shows, and the page says that the ends are not whole.
    const Markup cut =
        draw(Waterfall{"x", "", {"before", -1e6}, {{"up", 30}}, {"after", 30 - 1e6}});
    BOOST_TEST((holds(cut, R"(gain" style="--low:0%;--high:75%)") && holds(cut, "cut short")));
}

BOOST_AUTO_TEST_CASE(numbers_have_no_exponents_and_noise_is_zero) {
    BOOST_TEST(amount(-4.657e-10) == "0");
    BOOST_TEST(amount(3.5e-7) == "0.0000003500");
    BOOST_TEST(estimate(-930.04, 0.62, "USD") == "-930.0 ± 0.6 USD");
    BOOST_TEST(estimate(0.025639, 0.000031) == "0.02564 ± 0.00003");
    BOOST_TEST(estimate(3143592.78, 2e-9) == "3,143,593");
    for (const auto& [cell, plain] : {std::pair{"-4.657e-10", "0"},
                                      {"3.5e-06", "0.0000035"},
                                      {"1.25e+07", "12,500,000"},
                                      {"-0.000000048", "0"},
                                      {"85,526.689321", "85,526.689"},
                                      {"8000000", "8,000,000"},
                                      {"-1.5 ± 2e-05", "-1.5 ± 0.00002"},
                                      {"~1,100 ms", "~1,100 ms"},
                                      {"+5%", "+5%"},
                                      {"fp32", "fp32"}})
        BOOST_TEST(plain_figures(cell) == plain);
    BOOST_TEST(without_exponents("on 2027-01-04, '1e-05' is not 2.5e-08") ==
               "on 2027-01-04, '1e-05' is not 0.000000025");
    for (const Markup& chart : every_chart_of({-4.657e-10, 2e-11, 3e-6}, "x"))
        BOOST_TEST(!std::regex_search(chart.html(), std::regex(R"(\de-\d)")), chart.html());
}

BOOST_AUTO_TEST_CASE(only_ulams_names_are_put_in_words) {
    BOOST_TEST(in_words("worst_trade_pnl") == "Worst trade P&L");
    BOOST_TEST(in_words("rho_by_curve_1bp") == "Rho by curve (1 bp)");
    BOOST_TEST(in_words("cuBLAS") == "cuBLAS");
    BOOST_TEST(in_words_if_known("knock_in") == "Knock-in");
    BOOST_TEST(in_words_if_known("target_reached") == "target_reached");
}

}  // namespace ulam::page
