#include "api/exposure.hpp"

#include <fmt/format.h>

#include "api/commands/book_job.hpp"
#include "api/commands/commands.hpp"
#include "api/commands/cva_tables.hpp"
#include "api/commands/trade_rows.hpp"
#include "engine/runtime/profile.hpp"
#include "io/exposure/netting_sets.hpp"
#include "io/files/convert.hpp"

namespace ulam::commands {
namespace {

using exposure::Figure;
using exposure::Point;
using exposure::SetExposure;

double share_between(const std::string& text, std::string_view option, double least, double most) {
    const io::Number number = io::parse_number(text, {});
    if (number.status == io::Number::Status::valid && number.value >= least && number.value <= most)
        return number.value;
    throw InputError(fmt::format("{}: '{}' is not a number from {} to {}, or that as a percentage",
                                 option, text, least, most));
}

/// A whole number alone is a count.
Schedule exposure_dates(const std::string& text) {
    io::Node list = {io::Node::Kind::list};
    for (std::string& part : parse_list(text)) list.items.push_back({.text = std::move(part)});
    if (list.items.size() > 1 && list.items.back().is_blank()) list.items.pop_back();
    Schedule schedule;
    io::convert(text.find(',') == std::string::npos ? list.items[0] : list, {"--dates"}, schedule);
    return schedule;
}

std::string describe(const std::optional<exposure::Collateral>& collateral) {
    if (!collateral) return "no collateral";
    const auto amount = [](double number) {
        return std::isinf(number) ? "none"
                                  : io::with_commas(number, number == std::floor(number) ? 0 : 2);
    };
    return fmt::format(
        "threshold {}, own threshold {}, minimum transfer {}, independent amount {}, margin period "
        "{:g} business days{}",
        amount(collateral->threshold), amount(collateral->own_threshold),
        amount(collateral->minimum_transfer), amount(collateral->independent_amount),
        collateral->margin_period * business_days_a_year,
        collateral->payments == exposure::MarginPayments::paid ? ", in which payments are made"
                                                               : "");
}

/// A netting set, or one of its dates.
struct SetRow {
    [[nodiscard]] bool is_measured() const { return !result->profile.empty(); }
    [[nodiscard]] const Point& peak() const { return result->profile[result->peak]; }

    std::size_t place;
    const exposure::NettingSet* terms;
    const SetExposure* result;
    std::size_t trades = 0;
    std::size_t refused = 0;
    /// Its largest exposure, whose decimals its amounts get.
    double scale = 0;
    const Point* point = nullptr;
};

/// Adds a figure and its error. `get` gives nothing where a row has none.
template <class Get>
void add_figure(const doc::Rows<SetRow>& rows, const std::string& name, doc::Readers readers,
                double share_of_scale, Get get) {
    const auto format = [=, scale = rows.of(&SetRow::scale)](double value, std::size_t row) {
        return page::amount(value, share_of_scale * scale(row));
    };
    for (const auto member : {&Figure::value, &Figure::std_error}) {
        const bool is_error = member == &Figure::std_error;
        doc::Column& column =
            rows.add(name + (is_error ? "_std_error" : ""), [=](const SetRow& row) {
                const std::optional<Figure> figure =
                    row.is_measured() ? std::optional<Figure>(get(row)) : std::nullopt;
                return figure ? std::optional((*figure).*member) : std::nullopt;
            });
        column.only(readers).titled(is_error ? "error" : name).shown(format).keeps_null = !is_error;
    }
}

/// On the rows of dates, a set's own figures stand on its first alone, so that they can be summed.
void add_set_figures(const doc::Rows<SetRow>& rows, doc::Readers readers, bool has_funding) {
    const auto add = [&](const char* name, auto get, double share_of_scale = 1) {
        add_figure(rows, name, readers, share_of_scale, [get](const SetRow& row) {
            return row.point && row.point->time > 0
                       ? std::nullopt
                       : std::optional<Figure>(std::invoke(get, *row.result));
        });
    };
    add("value", &SetExposure::value);
    add("epe", &SetExposure::epe);
    add("effective_epe", &SetExposure::effective_epe);
    add("peak_pfe", [](const SetExposure& set) { return set.profile[set.peak].pfe; });
    add("cva", &SetExposure::cva, 1e-3);
    add("dva", &SetExposure::dva, 1e-3);
    if (has_funding) {
        add("fca", &SetExposure::fca, 1e-3);
        add("fba", &SetExposure::fba, 1e-3);
    }
    readers = static_cast<doc::Readers>(readers & doc::programs);
    add("cva_less_dva", &SetExposure::cva_less_dva);
}

class ExposureJob final : public BookJob {
    void declare(Fields& fields) override {
        reading_.declare(fields);
        fields.input("credit", "Table", credit_,
                     "Credit curves and collateral terms by netting set, as CSV or JSON");
        fields.input("netting", "FilePath", netting_file_,
                     "Collateral terms by netting set, as ORE's netting.xml");
        fields.text("netting-by", "COLUMN", netting_by_,
                    "Default: netting_set or counterparty; without either, the book is one set");
        fields.add(
            "dates", "N|monthly|T1,T2", "int | Day | Sequence[float | Day]",
            "Of the profile; default: 48 equal steps, 24 in the first year, and the main payments",
            [this](const std::string& text) { request_.dates = exposure_dates(text); });
        fields.add("confidence", "X|X%", "float", "Of PFE; default: 95%",
                   [this](const std::string& text) {
                       request_.confidence = share_between(text, "--confidence", 0.5, 0.9999);
                   });
        fields.add("correlation", "X", "float",
                   "Of each pair of underlyings that the market has none for",
                   [this](const std::string& text) {
                       request_.correlation = share_between(text, "--correlation", -1, 1);
                   });
        fields.flag("greeks", request_.greeks,
                    "CVA's sensitivities to quotes, volatilities, exchange rates and credit");
        running_.declare_paths(fields, "Default: 32768");
        running_.declare_simulation(fields);
        outputs_.declare(fields);
        running_.declare_checkpoint(fields);
    }

    void check(Call& /*call*/) override {
        if (request_.greeks && !credit_)
            throw InputError("--greeks: they are those of CVA, which needs --credit FILE");
        if (netting_by_) reading_.source.defaults.read_columns = {*netting_by_};
    }

    void work(Call& call, Engine& engine) override {
        std::optional<io::Counterparties> counterparties;
        if (credit_) {
            const InPhase reading(Phase::read);
            counterparties = io::read_counterparties(
                *credit_, book_->market, reading_.source.defaults.date_order, call.sheets);
        }
        std::optional<io::NettingTerms> agreements;
        if (netting_file_) agreements = io::read_netting_terms(*netting_file_, book_->market);
        netting_ = io::netting_of(*book_, netting_by_, counterparties, agreements);
        request_.sets = netting_.request.sets;
        request_.own_credit = netting_.request.own_credit;
        if (counterparties) request_.funding_spread = counterparties->funding_spread;
        call.warn(netting_.warnings);
        resumably(call, engine, "simulating", [&](const OnProgress& on_progress) {
            result_ = measure_exposure(book_->trades, book_->market, request_, settings_, engine,
                                       on_progress);
        });
        const exposure::Exposure& exposure = result_.exposure;
        if (const double beyond = (1 - request_.confidence) * static_cast<double>(exposure.paths);
            beyond < 100)
            call.warn({fmt::format(
                "only {:.0f} paths lie beyond the PFE, too few to trust its error: raise --paths",
                beyond)});
        for (std::size_t i = 0; i < exposure.sets.size(); ++i) {
            SetRow& set = sets_.emplace_back(
                SetRow{i, &request_.sets[i], &exposure.sets[i], 0, netting_.unread[i]});
            for (const std::size_t trade : set.terms->trades)
                ++(std::holds_alternative<FieldError>(exposure.trades[trade]) ? set.refused
                                                                              : set.trades);
            for (const Point& point : set.result->profile)
                set.scale = std::max({set.scale, point.ee.value, point.ene.value});
            for (const std::string& warning : set.result->warnings)
                call.document.trade_warnings.push_back(
                    fmt::format("netting set {}: {}", set.terms->name, warning));
        }
        add_sets(call.document);
        add_counterparties(call.document);
        add_notes(add_trades(call.document), call);
        if (request_.greeks) add_cva_greeks(request_, exposure, book_->market, call.document);
        call.document.title = "Counterparty exposure";
        call.document.draw = [this](page::Page& page) { draw(page); };
    }

    [[nodiscard]] std::string no_curve_for(const std::string& name) const {
        return netting_.credit_file
                   ? fmt::format("{} has no credit curve for '{}'", *netting_.credit_file, name)
                   : "no credit curve was given: use --credit FILE";
    }

    void add_sets(doc::Document& document) const {
        std::vector<SetRow> dates;
        for (const SetRow& set : sets_) {
            if (!set.is_measured()) dates.push_back(set);
            for (const Point& point : set.result->profile) dates.emplace_back(set).point = &point;
        }
        const doc::Rows profile(document.table("profile"), std::move(dates));
        const auto is_complete = [](const SetRow& row) { return row.refused == 0; };
        profile.table.is_drawn = true;
        profile.add("netting_set", [](const SetRow& row) { return row.terms->name; })
            .only(doc::people_and_flat);
        profile
            .add("time",
                 [](const SetRow& row) {
                     return row.point ? std::optional(row.point->time) : std::nullopt;
                 })
            .decimals(4);
        profile.add("date", [&market = book_->market](const SetRow& row) {
            return row.point && market.date
                       ? std::optional(market.timeline().date_at(row.point->time).date)
                       : std::nullopt;
        });
        for (const auto& [name, member, readers] :
             {std::tuple{"ee", &Point::ee, doc::all},
              {"discounted_ee", &Point::discounted_ee, doc::all},
              {"pfe", &Point::pfe, doc::all},
              {"ene", &Point::ene, doc::all},
              {"discounted_ene", &Point::discounted_ene, doc::programs},
              {"uncollateralised_ee", &Point::uncollateralised_ee, doc::programs}})
            add_figure(profile, name, readers, 1,
                       [figure = member](const SetRow& row) { return row.point->*figure; });
        add_set_figures(profile, doc::flat, request_.funding_spread.has_value());
        profile.add("complete", is_complete).only(doc::flat);
        document.main_table = "profile";

        const doc::Rows sets(document.table("netting_sets"), sets_);
        const auto add_if_measured = [&](const char* name, auto get) -> doc::Column& {
            return sets
                .add(name,
                     [get](const SetRow& row) {
                         return row.is_measured() ? std::optional(get(row)) : std::nullopt;
                     })
                .only(doc::programs);
        };
        sets.add("netting_set", [](const SetRow& row) { return row.terms->name; })
            .in_json("name")
            .only(doc::programs);
        sets.add("netting_set",
                 [](const SetRow& row) {
                     return row.terms->name + (row.refused == 0    ? ""
                                               : row.is_measured() ? " (partial)"
                                                                   : " (refused)");
                 })
            .only(doc::people);
        sets.add("counterparty",
                 [](const SetRow& row) {
                     return doc::when(!row.terms->counterparty.empty(), row.terms->counterparty);
                 })
            .if_any()
            .only(doc::programs);
        sets.add("trades", &SetRow::trades);
        sets.add("complete", is_complete).only(doc::programs);
        add_set_figures(sets, doc::all, request_.funding_spread.has_value());
        add_if_measured("peak_pfe_time", [](const SetRow& row) { return row.peak().time; });
        add_if_measured("no_cva",
                        [this](const SetRow& row) {
                            return doc::when(!row.result->cva, no_curve_for(row.terms->name));
                        })
            .only(doc::json)
            .of_messages();
        add_if_measured(
            "no_dva",
            [this](const SetRow& row) { return doc::when(!row.result->dva, no_curve_for("own")); })
            .only(doc::json)
            .of_messages();
        add_if_measured("steps", [](const SetRow& row) { return row.result->steps; });
        add_if_measured("rng", [](const SetRow& row) { return row.result->rng; });
        sets.add("collateral", [](const SetRow& row) { return describe(row.terms->collateral); })
            .only(doc::flat);
        sets.add("collateral",
                 [](const SetRow& row) -> std::optional<io::JsonObject> {
                     if (!row.terms->collateral) return std::nullopt;
                     const exposure::Collateral& terms = *row.terms->collateral;
                     return io::JsonObject()
                         .add("threshold",
                              doc::when(std::isfinite(terms.threshold), terms.threshold))
                         .add("own_threshold",
                              doc::when(std::isfinite(terms.own_threshold), terms.own_threshold))
                         .add("minimum_transfer", terms.minimum_transfer)
                         .add("independent_amount", terms.independent_amount)
                         .add("margin_period",
                              std::round(terms.margin_period * business_days_a_year))
                         .add("payments_in_margin_period",
                              terms.payments == exposure::MarginPayments::paid ? "paid" : "netted");
                 })
            .or_null();
        sets.add("warnings",
                 [](const SetRow& row) {
                     return doc::when(!row.result->warnings.empty(), row.result->warnings);
                 })
            .only(doc::programs)
            .of_messages();
        sets.table.tone = sets.of([](const SetRow& row) {
            return row.refused > 0 ? page::Tone::bad : page::Tone::plain;
        });
        sets.table.nest("profile", profile.table, profile.of([](const SetRow& row) {
            return row.point ? row.place : SIZE_MAX;
        }));
    }

    /// Sets do not net, so these figures add up. Their errors are added too, which bounds the
    /// sum's.
    void add_counterparties(doc::Document& document) const {
        using Party = std::pair<std::string, std::vector<SetRow>>;
        std::map<std::string, std::vector<SetRow>> by_name;
        for (const SetRow& set : sets_) {
            if (!set.terms->counterparty.empty()) by_name[set.terms->counterparty].push_back(set);
        }
        if (by_name.empty()) return;
        const bool has_sums =
            std::ranges::any_of(by_name, [](const auto& party) { return party.second.size() > 1; });
        const doc::Rows<Party> parties(
            document.table("counterparties", has_sums ? doc::all : doc::programs),
            {by_name.begin(), by_name.end()});
        parties.add("counterparty", &Party::first).in_json("name");
        parties.add("netting_sets", [](const Party& party) { return party.second.size(); });
        parties.add("complete", [](const Party& party) {
            return std::ranges::count(party.second, 0U, &SetRow::refused) ==
                   std::ssize(party.second);
        });
        const auto add = [&](const std::string& name, auto figure_of) {
            for (const auto part : {&Figure::value, &Figure::std_error}) {
                const auto sum_of = [=](const Party& party) -> std::optional<double> {
                    double sum = 0;
                    for (const SetRow& set : party.second) {
                        const std::optional<Figure> figure = set.result->*figure_of;
                        if (!figure) return std::nullopt;
                        sum += (*figure).*part;
                    }
                    return sum;
                };
                parties.add(name + (part == &Figure::value ? "" : "_std_error"), sum_of)
                    .decimals(2);
            }
        };
        add("value", &SetExposure::value);
        add("effective_epe", &SetExposure::effective_epe);
        add("cva", &SetExposure::cva);
        add("dva", &SetExposure::dva);
        if (!request_.funding_spread) return;
        add("fca", &SetExposure::fca);
        add("fba", &SetExposure::fba);
    }

    /// Returns the number of the book's rows.
    std::size_t add_trades(doc::Document& document) const {
        const std::vector<exposure::TradeOutcome>& outcomes = result_.exposure.trades;
        const auto value_of = [&outcomes](const Line& line) -> const exposure::TradeValue& {
            return std::get<exposure::TradeValue>(outcomes[line.place]);
        };
        std::vector<std::string_view> names(outcomes.size());
        for (const exposure::NettingSet& set : request_.sets) {
            for (const std::size_t trade : set.trades) names[trade] = set.name;
        }
        const TradeRows trades(
            document, document.table("trades", doc::programs),
            lines_of(
                *book_, [&](std::size_t i) { return std::get_if<FieldError>(&outcomes[i]); },
                document));
        trades.add_type();
        trades.add("netting_set", [names](const Line& line) { return names[line.place]; });
        trades.add("value", [=](const Line& line) { return value_of(line).value.value; });
        trades.add("std_error", [=](const Line& line) { return value_of(line).value.std_error; });
        trades.add("method", [=](const Line& line) { return value_of(line).method; });
        trades.add("cva", [=](const Line& line) { return value_of(line).cva; }).if_any();
        const auto warnings_of = [=](const Line& line) -> const doc::Texts& {
            return value_of(line).warnings;
        };
        trades.finish(warnings_of, doc::flat);
        gather_warnings(trades.lines(), warnings_of, document);
        return trades.lines().size();
    }

    [[nodiscard]] std::string rates_note() const {
        const std::vector<SetExposure>& sets = result_.exposure.sets;
        if (std::ranges::none_of(sets, &SetExposure::has_random_rates))
            return "Interest rates are deterministic.";
        return "Interest rates follow the market's Hull-White models" +
               std::string(std::ranges::all_of(sets, &SetExposure::has_random_rates)
                               ? "."
                               : ", and are deterministic in currencies that have none.");
    }

    void add_notes(std::size_t rows, Call& call) const {
        doc::Document& document = call.document;
        doc::Texts& notes = document.notes;
        const bool has_collateral = std::ranges::any_of(
            request_.sets, [](const auto& set) { return set.collateral.has_value(); });
        notes = {
            fmt::format("Amounts are in {}, {}just before each date's payments. Times are years.",
                        document.currency.empty() ? "the book's currency" : document.currency,
                        has_collateral ? "net of collateral, " : ""),
            fmt::format("EE and ENE are the means of what is owed to us and by us. PFE is the "
                        "{:g}% quantile of the first.",
                        100 * request_.confidence),
            "EPE is the mean of EE over time; effective EPE, of its running maximum over one year.",
            "Paths are risk-neutral in that currency. " + rates_note()};
        if (netting_.credit_file)
            notes.emplace_back(
                "CVA and DVA are unilateral, with default independent of the market.");
        document.run.add("conventions", notes).only(doc::json);
        if (!document.refusals.empty())
            notes.push_back(fmt::format("PARTIAL: {} of {} trades were refused, and are left out.",
                                        document.refusals.size(), rows));
        if (!netting_.credit_file) notes.push_back("No CVA or DVA: " + no_curve_for("own") + ".");
        for (const exposure::NettingSet& set : request_.sets) {
            if (set.collateral)
                notes.push_back(
                    fmt::format("Netting set {}: {}.", set.name, describe(set.collateral)));
            if (netting_.credit_file && !set.credit)
                notes.push_back("No CVA: " + no_curve_for(set.name) + ".");
        }
        if (netting_.credit_file && !request_.own_credit)
            notes.push_back("No DVA: " + no_curve_for("own") + ".");
        notes.push_back(fmt::format("{}, {} paths", record_run(call, result_.run, true),
                                    io::with_commas(static_cast<double>(result_.exposure.paths))));
        document.run.add("paths", result_.exposure.paths);
        document.run.add("confidence", request_.confidence);
        document.run.add("complete", document.refusals.empty());
    }

    [[nodiscard]] page::LineChart profile_chart(const SetRow& set) const {
        using Style = page::Series::Style;
        page::LineChart chart = {
            .title = "Exposure to " + set.terms->name,
            .caption = "Bands are two standard errors either way. What we owe is drawn below zero.",
            .x = {"Years from today"},
            .y = {page::with_unit("Exposure", book_->market.currency), {}, true},
            .series = {}};
        const auto add = [&](std::string name, Figure Point::*figure, double sign, Style style) {
            page::Series& series = chart.series.emplace_back(
                page::Series{.name = std::move(name), .x = {}, .y = {}, .style = style});
            for (const Point& point : set.result->profile) {
                series.x.push_back(point.time);
                series.y.push_back(sign * (point.*figure).value);
                series.error.push_back(2 * (point.*figure).std_error);
            }
        };
        const Style line = set.result->profile.size() > 12 ? Style::line : Style::line_and_points;
        add("Expected (EE)", &Point::ee, 1, line);
        add(fmt::format("Potential (PFE {:g}%)", 100 * request_.confidence), &Point::pfe, 1, line);
        add("What we owe (ENE)", &Point::ene, -1, line);
        if (set.terms->collateral)
            add("EE without collateral", &Point::uncollateralised_ee, 1, Style::dashed);
        return chart;
    }

    /// Of all the measured sets, of which `highest` has the highest PFE.
    void draw_totals(const SetRow& highest, page::Page& page) const {
        const std::string& currency = book_->market.currency;
        const Figure& pfe = highest.peak().pfe;
        std::vector<page::KeyFigure> figures;
        std::string cost;
        // Sets do not net, so their figures add up, and the sum of their errors bounds the sum's.
        const auto add = [&](const std::string& label, auto member) {
            Figure sum = {};
            std::size_t count = 0;
            for (const SetRow& set : sets_) {
                const std::optional<Figure> own = set.result->*member;
                if (!set.is_measured() || !own) continue;
                sum.value += own->value;
                sum.std_error += own->std_error;
                ++count;
            }
            if (count == 0) return;
            const std::string of_sets =
                (count < sets_.size() ? page::count_text(count) + " of " : "") +
                page::count_of(sets_.size(), "netting set");
            figures.push_back({page::with_unit(label, currency),
                               page::estimate(sum.value, sum.std_error), "of " + of_sets});
            if (label == "CVA")
                cost = fmt::format("CVA{} is {}. ", count < sets_.size() ? " of " + of_sets : "",
                                   page::estimate(sum.value, sum.std_error, currency));
        };
        add("Value today", &SetExposure::value);
        add("Effective EPE", &SetExposure::effective_epe);
        add("CVA", &SetExposure::cva);
        add("DVA", &SetExposure::dva);
        page.finding(fmt::format("{}Potential exposure peaks at {}{}.", cost,
                                 page::estimate(pfe.value, pfe.std_error, currency),
                                 sets_.size() > 1 ? ", to " + highest.terms->name : ""));
        page.key_figures(figures);
    }

    void draw(page::Page& page) const {
        constexpr std::size_t most_profiles = 20;
        std::vector<SetRow> shown;
        std::ranges::copy_if(sets_, std::back_inserter(shown), &SetRow::is_measured);
        std::ranges::stable_sort(shown, {},
                                 [](const SetRow& set) { return -set.peak().pfe.value; });
        if (shown.empty())
            return page.finding("No netting set could be measured.", page::Tone::bad);
        draw_totals(shown.front(), page);
        if (shown.size() > most_profiles)
            page.note(fmt::format("Profiles are drawn for the {} sets of {} with the highest PFE.",
                                  most_profiles, shown.size()));
        const auto key = [](std::string label, const std::optional<Figure>& figure,
                            const std::string& remark = "") -> page::KeyFigure {
            if (!figure) return {std::move(label), "n/a", "no credit curve"};
            return {std::move(label), page::estimate(figure->value, figure->std_error), remark};
        };
        for (const SetRow& set : std::span(shown).first(std::min(shown.size(), most_profiles))) {
            page.heading("Netting set " + set.terms->name);
            if (set.refused > 0)
                page.note("Partial: refused trades are left out.", page::Tone::bad);
            page.paragraph(
                fmt::format("{} trade{}; {}.", io::with_commas(static_cast<double>(set.trades)),
                            set.trades == 1 ? "" : "s", describe(set.terms->collateral)));
            page.figures(std::vector{
                key("Value today", set.result->value), key("EPE", set.result->epe),
                key("Peak PFE", set.peak().pfe, fmt::format("at {:.2f} years", set.peak().time)),
                key("CVA", set.result->cva), key("DVA", set.result->dva)});
            page.lead_with(profile_chart(set));
        }
    }

    exposure::Request request_;
    std::optional<std::string> credit_;
    std::optional<std::string> netting_file_;
    std::optional<std::string> netting_by_;

    io::Netting netting_;
    MeasuredExposure result_;
    std::vector<SetRow> sets_;
};

}  // namespace

Command exposure_command() {
    return Command::of<ExposureJob>(
        "exposure", "Expected and potential future exposure, CVA and DVA, by netting set",
        "exposure data/exposure/book.csv --market data/market.json --credit "
        "data/exposure/credit.csv");
}

}  // namespace ulam::commands
