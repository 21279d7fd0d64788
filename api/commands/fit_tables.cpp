#include "api/commands/fit_tables.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "api/commands/model_tables.hpp"

namespace ulam::commands {
namespace {

using calibration::Score;
using calibration::Slice;
using calibration::Use;

std::string_view why_dropped(Use use) {
    switch (use) {
        case Use::expired: return "expired, or within 6 hours of it";
        case Use::no_bid: return "no bid";
        case Use::no_ask: return "no ask";
        case Use::crossed: return "the bid is above the ask";
        case Use::repeated: return "another quote of this contract is no wider";
        case Use::no_volatility: return "no volatility gives this price";
        case Use::stale: return "stale: it is out of order with the prices of other strikes";
        case Use::too_few: return "its expiry has fewer than 3 quotes to fit";
        case Use::off_parity: return "its strike breaks put-call parity";
        case Use::bad_expiry: return "its expiry cannot be fitted without arbitrage";
        default: return {};
    }
}

/// As "4-7, 9".
std::string line_ranges(const std::set<std::size_t>& lines) {
    constexpr std::size_t most = 12;
    std::vector<std::string> ranges;
    for (auto first = lines.begin(); first != lines.end() && ranges.size() <= most;) {
        auto last = first;
        while (lines.contains(*last + 1)) ++last;
        ranges.push_back(ranges.size() == most ? "and more, which --format csv lists"
                         : first == last       ? std::to_string(*first)
                                               : fmt::format("{}-{}", *first, *last));
        first = std::next(last);
    }
    return fmt::format("{}", fmt::join(ranges, ", "));
}

/// A chain, or one of its expiries or quotes.
struct Fitted {
    std::size_t place;
    const io::ChainFile* file;
    const calibration::ChainFit* fit;
    const Underlying* underlying;
    const Slice* slice = nullptr;
    std::size_t quote = 0;
    const calibration::VolQuote* vols = nullptr;
};

std::string title_of(const Fitted& chain) {
    return fmt::format("{}: {} on {} options, at a spot of {:.7g}", chain.underlying->name,
                       page::in_words(std::visit([](const auto& model) { return model.name; },
                                                 chain.underlying->model)),
                       chain.file->chain.is_american ? "American" : "European",
                       chain.underlying->spot);
}

/// How close the fit is, and a model's parameters.
doc::Texts summary_of(const Fitted& chain) {
    const calibration::ChainFit& fit = *chain.fit;
    const auto count = [&](Use use) { return std::ranges::count(fit.uses, use); };
    std::vector<std::string> lines = {
        fmt::format("Of {} quotes, {} are fitted, {} are in the money and serve only for parity, "
                    "and {} are dropped.",
                    fit.uses.size(), count(Use::fitted), count(Use::in_the_money),
                    std::ssize(fit.uses) - count(Use::fitted) - count(Use::in_the_money))};
    if (const Score score = fit.score(); score.quotes > 0) {
        lines.push_back(fmt::format(
            "Out of the money and beyond two days, the market reprices within the spread for "
            "{:.1f}% of {} quotes, and misses their mids by {:.2f} volatility points (root mean "
            "square).",
            100.0 * static_cast<double>(score.inside) / static_cast<double>(score.quotes),
            score.quotes, 100 * score.root_mean_square()));
    }
    if (const Score& deep = fit.in_the_money; deep.quotes > 0) {
        lines.push_back(
            fmt::format("In the money, it does so for {:.1f}% of {}.",
                        100.0 * static_cast<double>(deep.inside) / static_cast<double>(deep.quotes),
                        deep.quotes));
    }
    std::vector<std::string> parameters;
    for (const auto& [name, value] : parameters_of(chain.underlying->model))
        parameters.push_back(fmt::format("{} {:.5g}", name, value));
    if (!parameters.empty())
        lines.push_back(fmt::format("Parameters: {}.", fmt::join(parameters, ", ")));
    return lines;
}

/// A line for each cause, with the lines of the file that it holds for.
doc::Texts dropped_of(const Fitted& chain) {
    const std::vector<Use>& uses = chain.fit->uses;
    std::vector<std::string> lines;
    for (const auto& [word, use] : words(Use{})) {
        std::set<std::size_t> places;
        for (std::size_t i = 0; i < uses.size(); ++i) {
            if (uses[i] == use) places.insert(chain.file->chain.quotes[i].line);
        }
        if (places.empty() || why_dropped(use).empty()) continue;
        lines.push_back(fmt::format("{} dropped, {}: lines {}", std::ranges::count(uses, use),
                                    why_dropped(use), line_ranges(places)));
    }
    return lines;
}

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

/// A few of a chain's expiries, from its first to its last, in one chart.
page::LineChart smiles_chart(const Fitted& chain) {
    constexpr std::size_t most = 5;
    const std::vector<Slice>& slices = chain.fit->slices;
    const std::size_t count = std::min(slices.size(), most);
    page::LineChart chart = {
        .title = chain.underlying->name + ": the fitted smiles and their quotes",
        .caption =
            fmt::format("Lines are the fit, and points run from bid to ask. {} of {} expiries "
                        "are drawn here, and each has its own chart below.",
                        count, slices.size()),
        .x = {"Strike"},
        .y = {"Implied volatility", page::Axis::Kind::percent},
        .series = {}};
    for (std::size_t i = 0; i < count; ++i) {
        const Slice& slice = slices[count == 1 ? 0 : i * (slices.size() - 1) / (count - 1)];
        std::vector<page::Series> parts = smile_chart(slice).series;
        // The fit comes last there, and first here, where it gives its quotes their colour.
        std::ranges::reverse(parts);
        for (page::Series& series : parts) {
            series.shares_colour = series.style == page::Series::Style::points;
            series.name = series.shares_colour ? "" : as_written(slice.expiry);
            series.tone = page::Tone::plain;
            chart.series.push_back(std::move(series));
        }
    }
    return chart;
}

void draw_fits(std::span<const Fitted> chains, page::Page& page) {
    Score score;
    std::size_t expiries = 0;
    std::size_t dropped = 0;
    for (const Fitted& chain : chains) {
        for (const Slice& slice : chain.fit->slices) {
            if (slice.years > calibration::two_days) score.add(slice);
        }
        expiries += chain.fit->slices.size();
        dropped += std::ranges::count_if(chain.fit->uses,
                                         [](Use use) { return !why_dropped(use).empty(); });
    }
    const std::string names = chains.size() == 1 ? chains[0].underlying->name
                                                 : page::count_of(chains.size(), "underlying");
    page.finding(
        score.quotes == 0
            ? fmt::format("The fit of {} has no quote beyond two days to be judged by.", names)
            : fmt::format("The fit of {} is within the spread for {} of {}, and misses their mids "
                          "by {:.2f} volatility points.",
                          names, page::count_text(score.inside),
                          page::count_of(score.quotes, "quote"), 100 * score.root_mean_square()));
    page.key_figures(
        std::vector<page::KeyFigure>{{"Largest miss", fmt::format("{:.2f}", 100 * score.largest),
                                      "volatility points from a mid"},
                                     {"Expiries", page::count_text(expiries)},
                                     {"Quotes dropped", page::count_text(dropped),
                                      dropped > 0 ? "their causes are listed below" : ""}});
    page.lead_with(smiles_chart(chains.front()));
    for (const Fitted& chain : chains) {
        page.heading(title_of(chain));
        for (const std::string& line : summary_of(chain)) page.paragraph(line);
        for (const Slice& slice : chain.fit->slices) page.add(smile_chart(slice));
    }
}

void add_score(const doc::Rows<Fitted>& rows) {
    const auto score = [](const Fitted& row) {
        Score own;
        if (row.slice) own.add(*row.slice);
        return row.slice ? own : row.fit->score();
    };
    rows.add("judged", [=](const Fitted& row) { return score(row).quotes; });
    rows.add("inside", [=](const Fitted& row) { return score(row).inside; }).titled("in_spread");
    rows.add("rms_miss", [=](const Fitted& row) { return score(row).root_mean_square(); })
        .decimals(2, 100);
    rows.add("largest_miss", [=](const Fitted& row) { return score(row).largest; })
        .decimals(2, 100);
}

void add_expiries(const doc::Rows<Fitted>& chains, doc::Document& document) {
    std::vector<Fitted> list;
    for (const Fitted& chain : *chains.rows) {
        for (const Slice& slice : chain.fit->slices) list.emplace_back(chain).slice = &slice;
    }
    const doc::Rows rows(document.table("expiries"), std::move(list));
    rows.table.caption =
        "The last four columns are of all quotes out of the money that have a bid. Misses are from "
        "the mid, in volatility points.";
    rows.add("name", [](const Fitted& row) { return row.underlying->name; })
        .only(doc::people_and_flat);
    rows.add("expiry", [](const Fitted& row) { return as_written(row.slice->expiry); });
    rows.add("years", [](const Fitted& row) { return row.slice->years; }).decimals(4);
    rows.add("forward", [](const Fitted& row) { return row.slice->forward; })
        .shown([](double forward, std::size_t) { return fmt::format("{:#.7g}", forward); });
    rows.add("discount", [](const Fitted& row) { return row.slice->discount; }).decimals(6);
    rows.add("atm_vol", [](const Fitted& row) { return row.slice->atm_vol; }).decimals(2, 100);
    rows.add("fitted", [](const Fitted& row) {
        return std::ranges::count(row.slice->smile, false, &calibration::VolQuote::is_stale);
    });
    add_score(rows);
    chains.table.nest("expiries", rows.table, rows.of(&Fitted::place));
}

/// Flat formats have every quote, and JSON those that were dropped.
void add_quotes(const doc::Rows<Fitted>& chains, doc::Document& document) {
    using calibration::Quote;
    using calibration::VolQuote;
    std::vector<Fitted> list;
    for (const Fitted& chain : *chains.rows) {
        const std::size_t first = list.size();
        for (std::size_t i = 0; i < chain.fit->uses.size(); ++i) list.emplace_back(chain).quote = i;
        for (const Slice& slice : chain.fit->slices) {
            for (const VolQuote& vols : slice.smile)
                std::tie(list[first + vols.quote].slice, list[first + vols.quote].vols) =
                    std::pair(&slice, &vols);
        }
    }
    const doc::Rows rows(document.table("quotes", doc::programs), std::move(list));
    const auto add = [&](const char* name, auto get) -> doc::Column& {
        return rows.add(name, [get](const Fitted& row) {
            return std::invoke(get, row.file->chain.quotes[row.quote]);
        });
    };
    const auto use_of = [](const Fitted& row) { return row.fit->uses[row.quote]; };
    rows.add("name", [](const Fitted& row) { return row.underlying->name; }).only(doc::flat);
    add("line", &Quote::line);
    add("expiry", [](const Quote& quote) { return as_written(quote.expiry); });
    add("option", &Quote::option);
    add("strike", &Quote::strike);
    add("bid", &Quote::bid).only(doc::flat);
    add("ask", &Quote::ask).only(doc::flat);
    rows.add("use", use_of);
    rows.add("cause", [=](const Fitted& row) { return why_dropped(use_of(row)); }).only(doc::json);
    for (const auto& [name, member] :
         {std::pair{"years", &Slice::years}, {"forward", &Slice::forward}})
        rows.add(name,
                 [figure = member](const Fitted& row) {
                     return row.slice ? std::optional(row.slice->*figure) : std::nullopt;
                 })
            .only(doc::flat);
    for (const auto& [name, member] : {std::pair{"delta", &VolQuote::delta},
                                       {"bid_vol", &VolQuote::bid},
                                       {"mid_vol", &VolQuote::mid},
                                       {"ask_vol", &VolQuote::ask},
                                       {"model_vol", &VolQuote::model}})
        rows.add(name,
                 [figure = member](const Fitted& row) {
                     return row.vols ? std::optional(row.vols->*figure) : std::nullopt;
                 })
            .only(doc::flat);
    rows.add("model_price", [](const Fitted& row) { return row.fit->prices[row.quote]; })
        .only(doc::flat);
    chains.table.nest("dropped", rows.table, rows.of([=](const Fitted& row) {
        return why_dropped(use_of(row)).empty() ? SIZE_MAX : row.place;
    }));
    document.main_table = "quotes";
}

}  // namespace

void add_fit(std::span<const io::ChainFile> files, const calibration::Calibration& calibration,
             doc::Document& document) {
    std::vector<Fitted> list;
    for (std::size_t i = 0; i < files.size(); ++i) {
        const Fitted& chain = list.emplace_back(
            Fitted{i, &files[i], &calibration.fits[i], &calibration.market.underlyings[i]});
        for (const doc::Texts& lines :
             {doc::Texts{title_of(chain)}, summary_of(chain), dropped_of(chain)})
            document.notes.insert(document.notes.end(), lines.begin(), lines.end());
    }
    const doc::Rows chains(document.table("chains", doc::programs), list);
    chains.add("name", [](const Fitted& chain) { return chain.underlying->name; });
    chains.add("file", [](const Fitted& chain) { return chain.file->file; });
    chains.add("spot", [](const Fitted& chain) { return chain.underlying->spot; });
    chains
        .add("parameters",
             [](const Fitted& chain) {
                 io::JsonObject parameters;
                 for (const auto& [name, value] : parameters_of(chain.underlying->model))
                     parameters.add(name, value);
                 return parameters;
             })
        .only(doc::programs);
    add_score(chains);
    chains
        .add("judged_in_the_money",
             [](const Fitted& chain) { return chain.fit->in_the_money.quotes; })
        .in_json("judged", "in_the_money");
    chains
        .add("inside_in_the_money",
             [](const Fitted& chain) { return chain.fit->in_the_money.inside; })
        .in_json("inside", "in_the_money");
    add_expiries(chains, document);
    add_quotes(chains, document);
    chains.add("unread", [](const Fitted& chain) { return chain.file->unread; }).only(doc::json);
    document.title = "Calibration";
    document.draw = [list](page::Page& page) { draw_fits(list, page); };
}

}  // namespace ulam::commands
