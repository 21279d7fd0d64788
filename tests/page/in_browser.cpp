// Every kind of page, laid out by Chromium with no network. Without Chromium it is skipped.

#include "cpu_ref/reference.hpp"
#include "tests/support/program.hpp"
#include "tests/support/skip.hpp"

namespace ulam::test {
namespace {

/// A page allows no script, so another one frames it, and leaves what it sees as its own title.
constexpr const char* inspector = R"html(<!DOCTYPE html>
<iframe src="page.html" style="width:1920px;height:1080px"></iframe>
<iframe src="page.html" style="width:1280px;height:720px"></iframe>
<iframe src="page.html" style="width:390px;height:800px"></iframe>
<script>
onload = () => document.title = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument;
    const all = selector => [...page.querySelectorAll(selector)];
    const isSeen = part => {
        const box = part.getBoundingClientRect();
        return box.width + box.height > 2;
    };
    // The share of the first screen that it fills, if all of it is there.
    const filled = part => {
        if (!part) return 0;
        const {innerWidth, innerHeight} = frame.contentWindow;
        const box = part.getBoundingClientRect();
        const fits = box.top >= 0 && box.bottom <= innerHeight && box.right <= innerWidth;
        return fits ? box.width * box.height / innerWidth / innerHeight : 0;
    };
    const finding = page.querySelector("h1");
    // Files, the command and the fields that a warning asks for are spelt as they are typed.
    const read = all("h1, h2, h3, th, td, dt, dd, text, li:not(.warning li), figcaption, main > p")
        .map(part => part.textContent.replace(/\S*\/\S*/g, "")).join(" ");
    return {
        opening: page.body.innerText.trim().slice(0, 14),
        finding: filled(finding) > 0 ? finding.textContent : "",
        findingPixels: parseFloat(getComputedStyle(finding).fontSize),
        chartShare: filled(page.querySelector("figure")),
        chartMarks: all(".lead figure :is(rect, circle, path, img, td[style], li i)").filter(filled).length,
        exponents: (read.match(/\d[eE][-+]\d+/g) ?? []).join(" "),
        fieldNames: [...new Set(read.match(/\w+_\w+/g))].join(" "),
        steps: all(".waterfall i").filter(isSeen).length,
        foreign: all("script, img:not(.picture img), a, link, iframe, object, [onerror]").length,
        fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
        overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
        hasName: page.body.innerText.includes("</td><img src=x onerror=alert(1)><script>"),
        pixels: all(".picture img").reduce((sum, image) => sum + image.naturalWidth, 0),
        bins: all(".bin").filter(isSeen).length,
        bars: all(".bars rect").filter(isSeen).length,
        lines: all(".plot .line").filter(isSeen).length,
        points: all(".plot circle").filter(isSeen).length,
        shades: new Set(all(".heat td").map(cell => getComputedStyle(cell).backgroundColor)).size};
}));
</script>)html";

struct Browser : Program {
    Browser() {
        if (std::system("command -v chromium >/dev/null") != 0) skip("Chromium is not installed");
    }

    /// On a projector and a laptop, the first screen has a finding that holds `finding`, and a
    /// whole chart. There and on a phone, the page shows several of each of `parts`.
    void check_page(const std::string& call, const std::string& finding,
                    std::initializer_list<const char*> parts) const {
        const Result result = ulam(fmt::format("{} {} --report {}", call, book, path("page.html")));
        BOOST_TEST_REQUIRE(result.status == status, result.err);
        // The sandbox cannot start as root, and these pages are our own.
        const std::string command = fmt::format(
            "timeout 120 chromium --headless --no-sandbox --disable-gpu --user-data-dir={} "
            "--allow-file-access-from-files --host-resolver-rules='MAP * ~NOTFOUND' "
            "--dump-dom file://{} >{} 2>{}",
            path("profile"), write("inspector.html", inspector), path("dom"), path("log"));
        BOOST_TEST_REQUIRE(std::system(command.c_str()) == 0, contents_of(path("log")));
        std::string dom = contents_of(path("dom"));
        dom.resize(dom.find("</title>"));
        const auto frames = Result{0, dom.substr(dom.find("<title>") + 7), ""}.json();
        BOOST_TEST_REQUIRE(frames.Size() == 3);
        BOOST_TEST(frames[0]["findingPixels"].GetDouble() >= 44);
        for (const auto* screen : {&frames[0], &frames[1]}) {
            const auto& seen = *screen;
            BOOST_TEST(has(seen["finding"].GetString(), finding),
                       call << ": " << seen["finding"].GetString());
            BOOST_TEST(seen["chartShare"].GetDouble() > 0.4,
                       call << ": the chart fills " << seen["chartShare"].GetDouble());
            BOOST_TEST(seen["chartMarks"].GetInt() > 0, call);
        }
        for (const auto& seen : frames.GetArray()) {
            for (const char* fault : {"foreign", "fetched", "overflow"})
                BOOST_TEST(seen[fault].GetInt() == 0, fault << ": " << seen[fault].GetInt());
            BOOST_TEST(seen["hasName"].GetBool() == has_name);
            if (!date.empty()) BOOST_TEST(seen["opening"].GetString() == date);
            BOOST_TEST(seen["exponents"].GetString() == "");
            BOOST_TEST(seen["fieldNames"].GetString() == own_names);
            for (const char* part : parts) BOOST_TEST(seen[part].GetInt() > 1, part);
        }
    }

    /// For a call that names its own files.
    void use_no_book() {
        book.clear();
        has_name = false;
    }

    int status = 0;
    bool has_name = true;
    /// What the page starts with.
    std::string date = "4 January 2027";
    /// The user's names that look like fields, and must stay so.
    std::string own_names;
    std::string book =
        write("book.csv",
              "id,type,underlying,option,strike,expiry,quantity,average,fixings,name\n"
              "</td><img src=x onerror=alert(1)><script>,european,ACME,put,95,1,900,,,"
              "</td><img src=x onerror=alert(1)><script>\n"
              "mean,asian,CRUX,call,100,1,-200,geometric,12,bank\n") +
        " --market data/market.json";
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(pages, Browser)

BOOST_AUTO_TEST_CASE(price) {
    check_page("price", "The book is worth", {"bars", "lines", "points"});
    check_page("price --greeks", "Its largest cash delta is", {"bars", "lines", "points"});
}

BOOST_AUTO_TEST_CASE(the_users_names_stay_as_written) {
    use_no_book();
    own_names = "std_error from_value";
    const std::string shares = write("shares.csv",
                                     "id,type,underlying,quantity,from_value\n"
                                     "std_error,stock,ACME,30,a\nb,stock,ACME,-10,b\n");
    check_page("price --market data/market.json " + shares, "The book is worth 2,000 USD.",
               {"bars"});
}

BOOST_AUTO_TEST_CASE(a_perfect_hedge_shows_zeros) {
    use_no_book();
    const std::string hedged = write("hedged.csv",
                                     "id,type,underlying,option,strike,expiry,quantity\n"
                                     "c,european,ACME,call,100,1,1000000\np,european,ACME,put,100,"
                                     "1,-1000000\nf,forward,ACME,,100,1,-1000000\n") +
                               " --market data/market.json";
    check_page("price --greeks " + hedged, "worth 0 USD. Its cash delta is 0 USD", {"bars"});
    check_page("stress " + hedged, "gains 0 USD", {});
}

BOOST_AUTO_TEST_CASE(long_ids_and_a_refusal_leave_the_chart_whole) {
    use_no_book();
    status = 1;
    std::string rows = "id,type,underlying,quantity\nbad,stock,NOPE,1\n";
    for (int i = 1; i <= 20; ++i)
        rows += fmt::format(
            "EQD-LDN-STRUCTURED-2026-worst-of-autocall-tranche-{0},stock,ACME,{0}\n", i);
    check_page("price --greeks --market data/market.json " + write("long.csv", rows),
               "The priced part of the book is worth 21,000 USD", {"bars"});
}

BOOST_AUTO_TEST_CASE(rates) {
    use_no_book();
    own_names = "netting_set";
    check_page(
        "price data/rates/book.json --market data/rates/market.json --fixings "
        "data/rates/fixings.csv --greeks",
        "USD a basis point", {"bars"});
}

BOOST_AUTO_TEST_CASE(models) {
    use_no_book();
    check_page(
        "price data/fx/book.csv --market data/fx/market.json --models local_vol,heston --paths 512",
        "The choice of model moves", {"bars"});
}

BOOST_AUTO_TEST_CASE(solve) {
    check_page("price --solve strike --target 5 --paths 1024",
               "is worth 5.000 USD when its strike is", {"bars"});
}

BOOST_AUTO_TEST_CASE(validate, *boost::unit_test::precondition([](auto) {
                         return !cpu_ref::quantlib_version().empty();
                     })) {
    check_page("validate --greeks", "All 2 trades checked agree", {"bars", "points"});
}

BOOST_AUTO_TEST_CASE(calibrate) {
    book = "data/walkthrough/chain.csv --name '</td><img src=x onerror=alert(1)><script>'";
    check_page("calibrate", "within the spread for 101 of 101 quotes", {"lines", "points"});
}

BOOST_AUTO_TEST_CASE(risk) {
    check_page("risk --history data/risk/history.csv --paths 1024 --by type",
               "The 99% VaR over 1 day is", {"bins", "bars", "lines"});
}

BOOST_AUTO_TEST_CASE(talks) {
    use_no_book();
    date.clear();
    check_page("demo mandelbrot --quick", "a scalar loop", {"pixels", "bars"});
    check_page("demo pricing --quick", "Pricing the note to 0.2% takes", {"lines", "bars"});
    check_page("bench --tables paths --max-paths 2^12 --cell-seconds 0.01", "on the CPU",
               {"points"});
    BOOST_TEST(ulam("bench --tables risk --max-paths 2^10 --cell-seconds 0.01 --report " +
                    path("page.html"))
                   .status == 0);
    BOOST_TEST(!has(contents_of(path("page.html")), "libcuda"));
}

BOOST_AUTO_TEST_CASE(stress) {
    check_page("stress --paths 1024", "The worst of 84 scenarios loses", {"shades", "bars"});
}

BOOST_AUTO_TEST_CASE(explain) {
    check_page("explain --paths 1024", "is expected to last 1.00 years", {"bars"});
}

BOOST_AUTO_TEST_CASE(exposure) {
    check_page("exposure --paths 4096 --netting-by name", "Potential exposure peaks at", {"lines"});
}

BOOST_AUTO_TEST_CASE(two_days_of_a_desk) {
    use_no_book();
    const std::string database = path("desk.sqlite");
    for (const char* call :
         {"price data/risk/book.csv --market data/market.json --greeks",
          "risk data/risk/book.csv --market data/market.json --history data/risk/history.csv "
          "--paths 256",
          "price data/risk/book_next_day.csv --market data/market_next_day.json --greeks"})
        BOOST_TEST_REQUIRE(ulam(fmt::format("{} -o {}", call, database)).status == 0);
    date = "5 January 2027";
    check_page(
        "pnl data/risk/book.csv --from data/market.json --to data/market_next_day.json "
        "--to-book data/risk/book_next_day.csv --by type -o " +
            database,
        "The book lost 9", {"steps", "bars"});
    check_page("backtest " + database, "exceeded the 99% VaR on 0 of 1 day", {"points"});
    status = 1;
    check_page(fmt::format("diff {0}@2027-01-04 {0}@2027-01-05", database),
               "The book's value rose by 66,6", {"bars"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
