// Every kind of page, laid out by Chromium with no network. Without Chromium it is skipped.

#include "cpu_ref/reference.hpp"
#include "tests/support/program.hpp"
#include "tests/support/skip.hpp"

namespace ulam::test {
namespace {

/// A page allows no script, so another one frames it, and leaves what it sees as its own title.
constexpr const char* inspector = R"(<!DOCTYPE html>
<iframe src="page.html" style="width:1280px;height:800px"></iframe>
<iframe src="page.html" style="width:390px;height:800px"></iframe>
<script>
onload = () => document.title = JSON.stringify([...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument;
    const all = selector => [...page.querySelectorAll(selector)];
    const isSeen = part => {
        const box = part.getBoundingClientRect();
        return box.width + box.height > 2;
    };
    return {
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
</script>)";

struct Browser : Program {
    Browser() {
        if (std::system("command -v chromium >/dev/null") != 0) skip("Chromium is not installed");
    }

    /// The page shows several of each of `parts`, on a desk and on a phone.
    void check_page(const std::string& call, std::initializer_list<const char*> parts) const {
        const Result result = ulam(fmt::format("{} {} --report {}", call, book, path("page.html")));
        BOOST_TEST_REQUIRE(result.status == 0, result.err);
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
        BOOST_TEST_REQUIRE(frames.Size() == 2);
        for (const auto& seen : frames.GetArray()) {
            for (const char* fault : {"foreign", "fetched", "overflow"})
                BOOST_TEST(seen[fault].GetInt() == 0, fault << ": " << seen[fault].GetInt());
            BOOST_TEST(seen["hasName"].GetBool() == !book.empty());
            for (const char* part : parts) BOOST_TEST(seen[part].GetInt() > 1, part);
        }
    }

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

BOOST_AUTO_TEST_CASE(price) { check_page("price --greeks", {"bars", "lines", "points"}); }

BOOST_AUTO_TEST_CASE(validate, *boost::unit_test::precondition([](auto) {
                         return !cpu_ref::quantlib_version().empty();
                     })) {
    check_page("validate", {"bars", "points"});
}

BOOST_AUTO_TEST_CASE(calibrate) {
    book = "data/walkthrough/chain.csv --name '</td><img src=x onerror=alert(1)><script>'";
    check_page("calibrate", {"lines", "points"});
}

BOOST_AUTO_TEST_CASE(risk) {
    check_page("risk --history data/risk/history.csv --paths 1024", {"bins", "bars", "lines"});
}

BOOST_AUTO_TEST_CASE(talks) {
    book.clear();
    check_page("demo mandelbrot --quick", {"pixels", "bars"});
    check_page("bench --tables paths --max-paths 2^12 --cell-seconds 0.01", {"points"});
}

BOOST_AUTO_TEST_CASE(stress) { check_page("stress --paths 1024", {"shades", "bars"}); }

BOOST_AUTO_TEST_CASE(exposure) { check_page("exposure --paths 4096 --netting-by name", {"lines"}); }

BOOST_AUTO_TEST_SUITE_END()

}  // namespace ulam::test
