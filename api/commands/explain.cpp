#include "api/explain.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/commands/commands.hpp"
#include "api/commands/pricing_job.hpp"
#include "gpu/codegen/codegen.hpp"

namespace ulam::commands {
namespace {

std::string_view role_of(const EventTimes& event) {
    switch (event.role) {
        case EventTimes::Role::pays: return "pays";
        case EventTimes::Role::decides: return "decides";
        case EventTimes::Role::drops_dividends: return "drops_dividends";
        default: return "observes";
    }
}

std::string method_of(const Explanation& explanation) {
    if (!explanation.kernel) {
        const bool has_right = !explanation.events.empty() &&
                               explanation.events.back().role == EventTimes::Role::decides;
        return fmt::format("on the curves, with no paths; the life is until the last payment{}",
                           has_right ? "; the last row is the value of the right to exercise" : "");
    }
    const Kernel& kernel = *explanation.kernel;
    if (explanation.price.steps == 0) return "nothing is left to simulate, so the price is exact";
    std::string text = fmt::format(
        "{}; {} random factor{} a step; {} precision; {}",
        kernel.sampling == Sampling::philox ? "Philox numbers"
        : kernel.sampling == Sampling::sobol
            ? "Sobol points on a Brownian bridge"
            : "Sobol points on a Brownian bridge, filled in by Philox",
        kernel.factors, kernel.factors == 1 ? "" : "s", word_of(kernel.precision),
        explanation.price.step_bias > 0 ? "steps that leave a small bias" : "exact steps");
    if (explanation.regressors > 0) {
        text += fmt::format("; a Longstaff–Schwartz rule on {} regressor{}, priced on fresh paths",
                            explanation.regressors, explanation.regressors == 1 ? "" : "s");
    }
    return text;
}

std::string span_of(const Explanation& explanation, double first, double last) {
    const Timeline& timeline = explanation.timeline;
    if (first == last) return timeline.describe(last);
    return fmt::format("{} to {}", timeline.describe(first), timeline.describe(last));
}

/// What is owed from before today is fixed at time 0 too, and has dates of its own.
std::optional<double> paid(const Explanation& explanation, const CashFlow& flow) {
    if (!explanation.timeline.has_payment_lag() || flow.last <= 0) return std::nullopt;
    return explanation.timeline.paid(flow.last);
}

class ExplainJob final : public PricingJob {
    void declare(Fields& fields) override {
        declare_pricing(fields);
        fields.text("trade", "ID", trade_, "Explain this trade alone");
        fields.flag("kernel", with_kernel_, "Add the generated CUDA source");
    }

    void check(Call& call) override {
        if (with_kernel_ &&
            (outputs_.format == io::Format::csv || io::ending_of(outputs_.output) == "csv"))
            throw InputError("--kernel: CSV holds only the cash flows: use table or json");
        // Each trade is priced dozens of times, so the default is lighter than `price`'s.
        if (!call.has("paths") && !call.has("tolerance")) running_.settings.paths = 65'536;
    }

    void work(Call& call, Engine& engine) override {
        doc::Document& document = call.document;
        const auto explain_one = [&](std::size_t trade) -> const Price& {
            return results_
                .emplace_back(explain(book_->trades[trade], book_->market, settings_, engine))
                .price;
        };
        const TradeRows trades(document, document.table("trades"),
                               work_on_each(call, engine, "explaining", explain_one));
        const auto add = [&](const std::string& name, auto get) -> doc::Column& {
            return trades.add(name, [this, get](const Line& line) {
                return std::invoke(get, results_[line.place]);
            });
        };
        trades.add_type();
        trades.add("on", [](const Line& line) { return underlying_names(line.trade->terms); })
            .only(doc::people);
        add("price", [](const Explanation& one) { return one.price.value; });
        add("std_error", [](const Explanation& one) { return one.price.std_error; });
        show_last_with_its_error(trades.rows.table);
        add("currency", [](const Explanation& one) {
            return doc::when(!one.price.currency.empty(), one.price.currency);
        });
        add("expected_life", [](const Explanation& one) {
            return one.life.mean;
        }).in_json("mean", "expected_life");
        add("expected_life_error", [](const Explanation& one) {
            return one.life.std_error;
        }).in_json("std_error", "expected_life");
        show_last_with_its_error(trades.rows.table);
        add("paths", [](const Explanation& one) { return one.price.paths; });
        add("steps", [](const Explanation& one) { return one.price.steps; });
        add("method", [](const Explanation& one) {
            return one.price.method();
        }).only(doc::programs);
        add("description", method_of);
        add("grid", &Explanation::grid);
        if (with_kernel_)
            add("kernel", [](const Explanation& one) {
                return one.kernel ? gpu::generate_source(*one.kernel) : "";
            }).only(doc::json);
        add_events(trades, document);
        add_cash_flows(trades, document);
        add_probabilities(trades, document);
        const auto warnings_of = [this](const Line& line) -> const doc::Texts& {
            return results_[line.place].price.warnings;
        };
        trades.finish(warnings_of, doc::programs);
        gather_warnings(trades.lines(), warnings_of, document);
        for (const Explanation& one : results_) {
            if (with_kernel_ && one.kernel)
                document.appendix += gpu::generate_source(*one.kernel) + '\n';
        }
        trades.rows.table.caption =
            "Prices and amounts are for one unit, and the expected life is in years.";
        document.main_table = "cash_flows";
        document.title = "Explained trades";
        document.draw = [this, lines = trades.lines()](page::Page& page) { draw(lines, page); };
    }

    /// People see the table's last two columns, a mean and its error, with the error's decimals.
    static void show_last_with_its_error(doc::Table& table) {
        const auto format = [error = table.columns.back().cell](double value, std::size_t row) {
            return io::with_commas(
                value, std::clamp(doc::decimals_for(std::get<double>(error(row))), 2, 8));
        };
        table.columns.back().titled("std_error").shown(format);
        table.columns.end()[-2].shown(format);
    }

    /// One of the `items` of a trade's explanation, and that trade's row.
    template <class Item>
    struct Part {
        std::size_t row;
        const Explanation* whole;
        const Item* item;
    };

    template <class Item>
    doc::Rows<Part<Item>> rows_of(std::vector<Item> Explanation::*items, const TradeRows& trades,
                                  doc::Table& table, bool keeps_every_trade = false) const {
        std::vector<Part<Item>> parts;
        for (std::size_t row = 0; const Line& line : trades.lines()) {
            const Explanation* whole = line.trade ? &results_[line.place] : nullptr;
            for (std::size_t i = 0; whole && i < (whole->*items).size(); ++i)
                parts.push_back({row, whole, &(whole->*items)[i]});
            if (keeps_every_trade && (!whole || (whole->*items).empty()))
                parts.push_back({row, whole, nullptr});
            ++row;
        }
        doc::Rows rows(table, std::move(parts));
        table
            .add("id", doc::Kind::text,
                 std::function(
                     [id = trades.rows.table.columns[0].cell,
                      row = rows.of(&Part<Item>::row)](std::size_t i) { return id(row(i)); }))
            .only(doc::people_and_flat);
        return rows;
    }

    void add_events(const TradeRows& trades, doc::Document& document) const {
        using Event = Part<EventTimes>;
        const doc::Rows events = rows_of(&Explanation::events, trades, document.table("events"));
        events.add("job", [](const Event& event) { return role_of(*event.item); })
            .titled("event")
            .of_names();
        events
            .add(
                "continuous",
                [](const Event& event) { return event.item->kind == EventTimes::Kind::continuous; })
            .only(doc::programs);
        events.add("times", [](const Event& event) { return event.item->times; });
        events
            .add("dates",
                 [](const Event& event) {
                     return doc::when(!event.item->times.empty(), event.item->times.size());
                 })
            .only(doc::people_and_flat);
        events
            .add("when",
                 [](const Event& event) {
                     const std::vector<double>& times = event.item->times;
                     // A dividend is taken a moment before its date.
                     const double early =
                         event.item->role == EventTimes::Role::drops_dividends ? moment : 0;
                     return times.empty()
                                ? "continuously"
                                : span_of(*event.whole, times[0] + early, times.back() + early);
                 })
            .only(doc::people_and_flat);
        events
            .add("reports",
                 [](const Event& event) {
                     return doc::Texts(event.item->notes.begin(), event.item->notes.end());
                 })
            .reworded([all = events.rows](const std::string&, std::size_t row) {
                doc::Texts names;
                names.reserve((*all)[row].item->notes.size());
                for (const auto& note : (*all)[row].item->notes)
                    names.push_back(page::in_words_if_known(note));
                return fmt::format("{}", fmt::join(names, ", "));
            });
        trades.rows.table.nest("events", events.table, events.of(&Event::row));
    }

    /// CSV has this table alone, so every trade has a row in it, with or without a cash flow.
    void add_cash_flows(const TradeRows& trades, doc::Document& document) const {
        using Flow = Part<CashFlow>;
        const doc::Rows flows =
            rows_of(&Explanation::cash_flows, trades, document.table("cash_flows"), true);
        const auto add = [&](const std::string& name, auto get) -> doc::Column& {
            return flows.add(name, [get](const Flow& row) {
                return row.whole ? std::optional(get(*row.whole, row.item ? *row.item : CashFlow()))
                                 : std::nullopt;
            });
        };
        add("when", [](const Explanation& whole, const CashFlow& flow) {
            return span_of(whole, flow.first, flow.last);
        }).titled("fixed");
        add("first_time", [](const Explanation&, const CashFlow& flow) {
            return flow.first;
        }).only(doc::programs);
        add("time", [](const Explanation&, const CashFlow& flow) {
            return flow.last;
        }).only(doc::programs);
        add("paid_time", paid).or_null().only(doc::programs);
        add("paid by", [](const Explanation& whole, const CashFlow& flow) {
            return paid(whole, flow) ? whole.timeline.describe(*paid(whole, flow)) : "";
        }).only(doc::people);
        for (const auto& [name, member] : {std::pair{"amount", &CashFlow::amount},
                                           {"present_value", &CashFlow::present_value},
                                           {"ends", &CashFlow::ends}}) {
            add(name, [figure = member](const Explanation&, const CashFlow& flow) {
                return (flow.*figure).mean;
            }).in_json("mean", name);
            add(name + std::string("_error"), [figure = member](const Explanation&,
                                                                const CashFlow& flow) {
                return (flow.*figure).std_error;
            }).in_json("std_error", name);
            show_last_with_its_error(flows.table);
        }
        flows
            .add("refusal",
                 [&document, lines = trades.lines()](const Flow& row) {
                     return row.whole
                                ? std::nullopt
                                : std::optional(document.refusals[lines[row.row].place].message);
                 })
            .only(doc::flat);
        flows.table.is_refused = flows.of([](const Flow& row) { return !row.whole; });
        trades.rows.table.nest("cash_flows", flows.table, flows.of([](const Flow& row) {
            return row.item ? row.row : SIZE_MAX;
        }));
    }

    void add_probabilities(const TradeRows& trades, doc::Document& document) const {
        const doc::Rows chances = rows_of(&Explanation::probabilities, trades,
                                          document.table("probabilities", doc::people_and_flat));
        chances.add("outcome", [](const auto& row) { return row.item->first; })
            .reworded(
                [](const std::string& name, std::size_t) { return page::in_words_if_known(name); });
        chances.add("probability", [](const auto& row) { return row.item->second.mean; });
        chances.add("probability_error",
                    [](const auto& row) { return row.item->second.std_error; });
        show_last_with_its_error(chances.table);
        trades.add("probabilities", [this](const Line& line) {
            io::JsonObject all;
            for (const auto& [name, chance] : results_[line.place].probabilities)
                all.add(
                    name,
                    io::JsonObject().add("mean", chance.mean).add("std_error", chance.std_error));
            return all;
        });
    }

    void summarise(const Line& line, page::Page& page) const {
        const Explanation& whole = results_[line.place];
        page.finding(fmt::format(
            "“{}” is worth {} a unit, and is expected to last {:.2f} years.", line.trade->id,
            page::estimate(whole.price.value, whole.price.std_error, whole.price.currency),
            whole.life.mean));
        std::vector<page::KeyFigure> figures = {
            {"Expected life", page::estimate(whole.life.mean, whole.life.std_error), "years"}};
        for (const auto& [name, chance] : whole.probabilities)
            figures.push_back({page::in_words_if_known(name),
                               page::estimate(100 * chance.mean, 100 * chance.std_error, {}, 100),
                               "probability, in percent"});
        page.key_figures(figures);
    }

    void draw(std::span<const Line> lines, page::Page& page) const {
        constexpr std::size_t most_charts = 10;
        std::vector<Line> shown;
        std::ranges::copy_if(lines, std::back_inserter(shown), &Line::trade);
        if (shown.empty()) return page.finding("No trade could be explained.", page::Tone::bad);
        // Those that pay on the most dates have the most to explain.
        std::ranges::stable_sort(shown, std::greater(), [this](const Line& line) {
            return results_[line.place].cash_flows.size();
        });
        summarise(shown.front(), page);
        if (shown.size() > most_charts)
            page.note(
                fmt::format("Charts are drawn for the {} trades of {} that pay on the most dates.",
                            most_charts, page::count_text(shown.size())));
        for (const Line& line : std::span(shown).first(std::min(shown.size(), most_charts))) {
            const Explanation& whole = results_[line.place];
            page::Bars bars = {
                .title = page::with_unit(line.trade->id + ": present value by date",
                                         whole.price.currency),
                .caption =
                    "Expected payments of one unit. A time that is no date is in years from today.",
                .bars = {},
                .sorted = false};
            // Neighbouring dates share a bar where there are too many, so that none is left out.
            const std::size_t each = (whole.cash_flows.size() + bars.most - 1) / bars.most;
            for (std::span flows = whole.cash_flows; !flows.empty();) {
                const std::span part = flows.first(std::min(each, flows.size()));
                page::Bar& bar = bars.bars.emplace_back(
                    page::Bar{span_of(whole, part.front().first, part.back().last)});
                for (const CashFlow& flow : part) bar.value += flow.present_value.mean;
                flows = flows.subspan(part.size());
            }
            page.lead_with(bars, "The other trades");
        }
    }

    bool with_kernel_ = false;
    std::vector<Explanation> results_;
};

}  // namespace

Command explain_command() {
    return Command::of<ExplainJob>(
        "explain", "Show each trade's events, method, expected cash flows and probabilities",
        "explain data/scripts/book.json --market data/market.json --trade accumulator");
}

}  // namespace ulam::commands
