#include <fmt/format.h>

#include <cmath>

#include "io/chain/fit_report.hpp"

namespace ulam::io {
namespace {

page::LineChart smile_chart(const calibration::Slice& slice) {
    using Style = page::Series::Style;
    page::Series quotes{"Bid to ask", {}, {}, {}, Style::points};
    page::Series missed{"Bid to ask, missed", {}, {}, {}, Style::points, page::Tone::bad};
    page::Series model{"Fit", {}, {}, {}, Style::line, page::Tone::good};
    for (const calibration::VolQuote& quote : slice.smile) {
        // Further out, the wings would flatten the picture of the rest.
        if (quote.delta < 0.01) continue;
        const double strike = slice.forward * std::exp(quote.k);
        page::Series& series = quote.is_inside() ? quotes : missed;
        series.x.push_back(strike);
        series.y.push_back((quote.bid + quote.ask) / 2);
        series.error.push_back((quote.ask - quote.bid) / 2);
        model.x.push_back(strike);
        model.y.push_back(quote.model);
    }
    page::LineChart chart;
    chart.title = as_written(slice.expiry);
    chart.caption = fmt::format("Quotes out of the money and above 1 delta. The forward is {:.7g}.",
                                slice.forward);
    chart.x.title = "Strike";
    chart.y = {"Implied volatility", page::Axis::Kind::percent};
    for (page::Series* series : {&quotes, &missed, &model}) {
        if (!series->x.empty()) chart.series.push_back(std::move(*series));
    }
    return chart;
}

}  // namespace

page::Page fit_page(const FitReport& report) {
    const std::optional<Date>& date = report.calibration.market.date;
    page::Page page("Calibration",
                    report.files.front().file + (date ? ", on " + to_string(*date) : ""));
    page.list("Warnings", report.warnings, page::Tone::warning);
    for (std::size_t chain = 0; chain < report.files.size(); ++chain) {
        page.heading(report.title(chain));
        for (const std::string& line : report.summary(chain)) page.paragraph(line);
        page.add(report.expiry_table(chain));
        for (const calibration::Slice& slice : report.calibration.fits[chain].slices)
            page.add(smile_chart(slice));
        page.list("Dropped quotes", report.dropped(chain));
    }
    page.list("Run", report.record());
    return page;
}

}  // namespace ulam::io
