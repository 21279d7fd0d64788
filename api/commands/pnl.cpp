#include <fmt/format.h>

#include "api/commands/book_job.hpp"
#include "api/commands/book_pairs.hpp"
#include "api/commands/commands.hpp"
#include "engine/runtime/profile.hpp"
#include "io/files/json.hpp"
#include "io/markets/market_reader.hpp"
#include "io/risk/groups.hpp"
#include "io/scenarios/scenario_reader.hpp"

namespace ulam::commands {
namespace {

class PnlJob final : public BookJob {
    void declare(Fields& fields) override {
        reading_.declare_book(fields, true);
        fields.input("from", "MarketLike", reading_.source.market, "The first market, as JSON");
        fields.input("to", "MarketLike", to_, "The second market").required();
        fields.input(
            "to-book", "BookLike", to_book_,
            "The book on the second market, with trade_price for what was dealt in between");
        fields.input("fixings", "Table", reading_.source.fixings,
                     "Dated closes, before the first market and between the two");
        fields.add("days", "N", "float", "Between markets that have no dates; default 0",
                   [this](const std::string& text) { days_ = io::read_days(text, "--days"); });
        declare_groups(fields, columns_, "Totals by these too");
        reading_.declare_repair(fields);
        reading_.declare_import(fields);
        running_.declare_accuracy(fields, "For each trade on each market");
        running_.declare_simulation(fields);
        outputs_.declare(fields);
        running_.declare_checkpoint(fields);
    }

    void check(Call& call) override {
        if (!reading_.source.market && !call.front.books.contains(reading_.source.book))
            throw InputError("--from is needed: The first market, as JSON");
        reading_.source.defaults.read_columns = columns_;
    }

    /// A market that is faulty only because its date has passed some pillars is rolled, as by
    /// `--date`.
    static io::MarketReading read_or_roll(const io::TextFile& file, io::BookSource& source) {
        const auto root = io::parse_json(file);
        std::optional<io::MarketReading> plain;
        std::string fault;
        try {
            plain = io::read_market(root, file.name, source);
            if (plain->bad_underlyings.empty()) return std::move(*plain);
        } catch (const InputError& error) {
            fault = error.what();
        }
        if (io::BookSource dated = io::rolled_to_own_date(root, source); dated.date) {
            io::MarketReading rolled = io::read_market(root, file.name, dated);
            if (!plain || rolled.bad_underlyings.size() < plain->bad_underlyings.size()) {
                rolled.warnings.push_back(fmt::format(
                    "{}: the pillars that its date has passed are left out", file.name));
                source = std::move(dated);
                return rolled;
            }
        }
        if (!plain) throw InputError(fault);
        return std::move(*plain);
    }

    Market read_second_market(Call& call, io::BookSource& source) const {
        const InPhase phase(Phase::read);
        io::MarketReading reading = read_or_roll(io::read_text(*to_), source);
        // A trade that needs what is left out is refused. Its own quotes could hide the gap,
        // though.
        for (const io::BadUnderlying& bad : reading.bad_underlyings) {
            for (const Trade& trade : book_->trades) {
                if (!trade.quotes.spot.empty() &&
                    std::ranges::count(underlying_names(trade.terms), bad.name) > 0)
                    throw InputError(bad.message);
            }
            reading.warnings.push_back(bad.message + " (it is left out of the market)");
        }
        if (reading.bad_correlation)
            reading.warnings.push_back(*reading.bad_correlation + " (the matrix is left out)");
        if (!to_book_) call.warn(reading.warnings);
        if (reading.market.currency.empty()) reading.market.currency = book_->market.currency;
        reading.market.dates.fixings = book_->market.dates.fixings;
        return std::move(reading.market);
    }

    void work(Call& call, Engine& engine) override {
        doc::Document& document = call.document;
        BookOptions second = reading_;
        const Market to = read_second_market(call, second.source);
        if (to_book_) {
            second.source.book = *to_book_;
            second.source.market = to_;
            second_ = second.read(call);
        }
        // A wrong column should not cost the work.
        for (const std::string& column : columns_) group_lines(column);
        resumably(call, engine, "explaining", [&](const OnProgress& on_progress) {
            held_ = attribute_pnl(engine, book_->trades, book_->market, to, days_, settings_,
                                  on_progress);
        });
        if (second_) {
            deal(to, engine, document);
        } else {
            lines_ = lines_of(*book_, held_.attribution.base, document);
            for (std::size_t i = 0; i < book_->trades.size(); ++i)
                results_.push_back(pnl_of_holding(held_.attribution, book_->trades, i));
        }
        for (const Line& line : lines_) {
            if (!line.trade) continue;
            total_.add(results_[line.place]);
            scale_ = std::max(scale_, std::abs(results_[line.place].parts.pnl));
        }
        scale_ = std::max(scale_, std::abs(total_.parts.pnl));
        document.date = to.date;
        add_tables(document);
        add_notes(call);
        document.title = "P&L explained";
        document.draw = [this, &document](page::Page& page) { draw(document, page); };
    }

    void deal(const Market& to, Engine& engine, doc::Document& document) {
        BookPairs matched(*book_, *second_, document);
        // The second book's market has the exchange rates that its own trades imply.
        Market market = second_->market;
        market.currency = to.currency;
        market.dates.fixings =
            second_->market.dates.fixings ? second_->market.dates.fixings : to.dates.fixings;
        auto outcomes = pnl_between_books(engine, held_.attribution, book_->trades, matched.pairs,
                                          book_->market, market, settings_);
        results_.resize(outcomes.size());
        lines_ = std::move(matched.lines);
        for (Line& line : lines_) {
            if (!line.trade) continue;
            if (const auto* error = std::get_if<FieldError>(&outcomes[line.place])) {
                line = refuse(*line.book,
                              line.book->refusal(line.trade - line.book->trades.data(), *error),
                              *line.row, document);
            } else {
                results_[line.place] = std::get<TradePnl>(std::move(outcomes[line.place]));
            }
        }
    }

    /// The sums of the lines by a column, which one book may lack. Throws `InputError`.
    std::vector<std::pair<std::string, TradePnl>> group_lines(const std::string& column) const {
        std::map<const io::Book*, io::Grouping> groupings;
        for (const io::Book* book : {book_.get(), second_.get()}) {
            try {
                if (book) groupings.emplace(book, io::group_by(*book, column));
            } catch (const InputError&) {
                if (!second_ || (book == second_.get() && groupings.empty())) throw;
            }
        }
        std::vector<std::pair<std::string, TradePnl>> sums;
        std::map<std::string, std::size_t> places;
        for (const Line& line : lines_) {
            if (!line.trade) continue;
            const auto grouping = groupings.find(line.book);
            const std::string name =
                grouping == groupings.end()
                    ? "(blank)"
                    : grouping->second
                          .names[grouping->second.of_trade[line.trade - line.book->trades.data()]];
            const auto [place, is_new] = places.emplace(name, sums.size());
            if (is_new) sums.emplace_back(name, TradePnl());
            sums[place->second].second.add(results_[line.place]);
        }
        return sums;
    }

    /// `pnl_at` gives a row's P&L, or null. People are spared the lesser columns that are all
    /// zeros.
    void add_figures(const std::function<const TradePnl*(std::size_t)>& pnl_at,
                     doc::Table& table) const {
        const auto add = [&](std::string_view name, bool is_lesser,
                             const std::function<double(const TradePnl&)>& get) -> doc::Column& {
            const auto matters = [&](const TradePnl& one) {
                return std::abs(get(one)) > 1e-9 * scale_;
            };
            return table
                .add(std::string(name),
                     [=](std::size_t row) {
                         return pnl_at(row) ? std::optional(get(*pnl_at(row))) : std::nullopt;
                     })
                .amounts(scale_)
                .only(is_lesser && std::ranges::none_of(results_, matters) ? doc::programs
                                                                           : doc::all);
        };
        add("from_value", false, [](const TradePnl& one) { return one.parts.from_value; });
        add("to_value", false, [](const TradePnl& one) { return one.parts.to_value; });
        add("cash", true, [](const TradePnl& one) { return one.parts.cash; });
        add("pnl", false, [](const TradePnl& one) { return one.parts.pnl; });
        for (std::size_t i = 0; const std::string_view name : PnlParts::names) {
            const bool is_lesser =
                name == "vanna" || name == "dividends" || name == "correlation" || name == "fx";
            add(name, is_lesser,
                [part = i++](const TradePnl& one) { return one.parts.parts[part]; });
        }
        for (const auto& [name, change] : words(Change{})) {
            if (second_ && change != Change::held)
                add(name, true, [part = static_cast<std::size_t>(change)](const TradePnl& one) {
                    return one.by_change[part];
                });
        }
        add("std_error", true, &TradePnl::pnl_error);
        add("residual_std_error", true, [](const TradePnl& one) {
            return one.parts.residual_error;
        }).only(doc::programs);
        add("value_std_error", true, &TradePnl::value_error).only(doc::programs);
        if (second_) add("held_pnl", true, &TradePnl::held_pnl);
    }

    void add_tables(doc::Document& document) const {
        doc::Table& total = add_total(document);
        total.add("from_date", book_->market.date);
        add_figures([this](std::size_t) { return &total_; }, total);

        static const Trade of_total = {"total", Stock{}};
        std::vector<Line> lines = lines_;
        lines.push_back({nullptr, nullptr, &of_total});
        doc::Table& table = document.table("trades");
        table.has_total = true;
        const TradeRows trades(document, table, std::move(lines));
        trades.add_type().only(doc::programs);
        trades.add("method", [this](const Line& line) { return results_[line.place].method; })
            .only(doc::programs);
        if (second_)
            trades
                .add("change",
                     [this](const Line& line) {
                         return doc::when(line.book != nullptr, results_[line.place].change);
                     })
                .of_names();
        add_figures(trades.rows.of([this](const Line& line) {
            return !line.book ? &total_ : line.trade ? &results_[line.place] : nullptr;
        }),
                    table);
        const auto warnings_of = [this](const Line& line) -> const doc::Texts& {
            return results_[line.place].warnings;
        };
        trades.finish(warnings_of, doc::programs);
        table.weight = trades.rows.of([this](const Line& line) {
            return line.trade ? std::abs(results_[line.place].parts.pnl) : -1;
        });
        if (second_) table.line = nullptr;
        gather_warnings(lines_, warnings_of, document);
        document.main_table = "trades";
        if (columns_.empty()) return;

        struct Group {
            std::string by;
            std::string name;
            TradePnl sum;
        };
        std::vector<Group> list;
        for (const std::string& column : columns_) {
            for (auto& [name, sum] : group_lines(column)) list.push_back({column, name, sum});
        }
        const doc::Rows groups(document.table("groups"), std::move(list));
        groups.add("by", &Group::by);
        groups.add("name", &Group::name)
            .reworded([by = groups.of(&Group::by)](const std::string& name, std::size_t row) {
                return group_in_words(by(row), name);
            });
        add_figures(groups.of([](const Group& group) { return &group.sum; }), groups.table);
        document.main_table = "groups";
    }

    void add_notes(Call& call) const {
        doc::Document& document = call.document;
        const Attribution& attribution = held_.attribution;
        const bool is_simulated = total_.value_error + total_.pnl_error() > 0;
        doc::Texts conventions = {
            "P&L is the value after, plus cash, less the value before. It is the sum of the parts, "
            "of "
            "which the residual is what the others leave unexplained. Cash is what was paid "
            "in between, without interest",
            "delta and gamma are the first and second order in the spots' move, cross terms "
            "included, with the volatility at each strike held. vanna is what the new volatilities "
            "do to delta",
            "vega, rho, theta, dividends and correlation are each the whole effect of that change "
            "alone",
            second_
                ? "new, exercised and ended have all of such a trade's P&L, and amended what the "
                  "change adds to the P&L of the trade as it was"
                : "The book is held as it is, and nobody is taken to have exercised in between"};
        doc::Table& terms = document.record("");
        terms.readers = doc::json;
        terms.add("days", attribution.days);
        terms.add("conventions", conventions);
        const auto with_error = [&](double value, double error) {
            return page::amount(value, scale_) +
                   (is_simulated ? " ± " + page::amount(error, scale_) : "");
        };
        document.notes = {
            fmt::format(
                "P&L over {:g} calendar day{}: {}, of which {} is residual{}", attribution.days,
                attribution.days == 1 ? "" : "s",
                with_currency(with_error(total_.parts.pnl, total_.pnl_error()), document.currency),
                with_error(total_.parts.parts.back(), total_.parts.residual_error),
                partial_note(document, lines_.size())),
            record_run(call, held_.run, is_simulated)};
        if (is_simulated && attribution.paths > 0)
            document.notes.push_back("Simulated trades take up to " +
                                     io::with_commas(static_cast<double>(attribution.paths)) +
                                     " paths on each market");
        document.notes.insert(document.notes.end(), conventions.begin(), conventions.end());
        document.run.add("paths", attribution.paths);
    }

    /// Cash can dwarf the causes, as when shares are bought, so it is part of the last bar.
    [[nodiscard]] page::Waterfall waterfall(const std::string& currency) const {
        const PnlParts& total = total_.parts;
        const bool has_cash = page::amount(total.cash, scale_) != "0";
        page::Waterfall chart = {
            .title = page::with_unit("From one value to the next, by cause", currency),
            .start = {"Value before", total.from_value},
            .steps = {},
            .end = {has_cash ? "After, with cash" : "Value after", total.to_value + total.cash}};
        const auto add = [&](std::string_view name, double gain) {
            if (std::abs(gain) > std::max(1e-9 * scale_, page::noise))
                chart.steps.push_back({page::in_words(name), gain});
        };
        for (std::size_t i = 0; i + 1 < total.parts.size(); ++i)
            add(PnlParts::names[i], total.parts[i]);
        for (const auto& [name, change] : words(Change{}))
            add(std::string(name) + " trades", total_.by_change[static_cast<std::size_t>(change)]);
        chart.steps.push_back({page::in_words(PnlParts::names.back()), total.parts.back()});
        return chart;
    }

    void draw(const doc::Document& document, page::Page& page) const {
        if (std::ranges::none_of(lines_, &Line::trade))
            return page.finding("No trade could be valued.", page::Tone::bad);
        const std::string& currency = document.currency;
        const PnlParts& total = total_.parts;
        const auto amount = [this](double value) { return page::amount(value, scale_); };
        const double days = held_.attribution.days;
        page.finding(fmt::format(
            "The book {} {}{}, with {} unexplained.", total.pnl < -page::noise ? "lost" : "gained",
            page::estimate(std::abs(total.pnl), total_.pnl_error(), currency),
            days > 0 ? fmt::format(" in {:g} day{}", days, days == 1 ? "" : "s") : "",
            page::estimate(std::abs(total.parts.back()), total.residual_error, {}, total.pnl)));
        const page::Waterfall causes = waterfall(currency);
        const page::Bar& largest = *std::ranges::max_element(
            causes.steps, {}, [](const page::Bar& step) { return std::abs(step.value); });
        std::vector<page::KeyFigure> figures = {
            {page::with_unit("Value before", currency), amount(total.from_value),
             book_->market.date ? "on " + to_string(*book_->market.date) : ""},
            {page::with_unit("Value after", currency), amount(total.to_value),
             document.date ? "on " + to_string(*document.date) : ""}};
        if (amount(total.cash) != "0")
            figures.push_back({page::with_unit("Cash", currency), amount(total.cash),
                               total.cash > 0 ? "received in between" : "paid in between"});
        if (amount(largest.value) != "0")
            figures.push_back(
                {page::with_unit("Largest cause", currency), amount(largest.value), largest.label});
        page.key_figures(figures);
        page.lead_with(causes);
        page::Bars trades = {.title = page::with_unit("P&L by trade", currency), .bars = {}};
        for (const Line& line : lines_) {
            if (line.trade) trades.bars.push_back({line.trade->id, results_[line.place].parts.pnl});
        }
        page.add(trades);
    }

    std::optional<std::string> to_;
    std::optional<std::string> to_book_;
    std::optional<double> days_;
    std::vector<std::string> columns_;

    std::shared_ptr<const io::Book> second_;
    ExplainedBook held_;
    std::vector<Line> lines_;
    /// By the lines' places.
    std::vector<TradePnl> results_;
    TradePnl total_;
    /// Amounts get the decimals that suit the largest P&L.
    double scale_ = 0;
};

}  // namespace

Command pnl_command() {
    return Command::of<PnlJob>(
        "pnl", "The change in value between two markets and books, explained by Greeks",
        "pnl data/exotics.csv --from data/market.json --to data/market_next_day.json");
}

}  // namespace ulam::commands
