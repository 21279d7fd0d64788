#include <fmt/format.h>

#include "api/commands/commands.hpp"
#include "api/commands/model_tables.hpp"
#include "api/commands/pricing_job.hpp"
#include "api/commands/valuation.hpp"
#include "api/solve.hpp"
#include "io/text/spelling.hpp"

namespace ulam::commands {
namespace {

class PriceJob final : public PricingJob {
    void declare(Fields& fields) override {
        declare_pricing(fields);
        running_.declare_greeks(fields);
        running_.declare_checkpoint(fields);
        fields.flag("simulate", running_.settings.simulate,
                    "Value plain trades by Monte Carlo too");
        fields.flag("exact", running_.settings.exact,
                    "Keep plain trades off Monte Carlo, whatever --paths or the like asks for");
        fields.text("solve", "TERM", term_,
                    "Find the value of this term, such as coupon or vol, that gives the --target");
        fields
            .text(
                "target", "X|X%|COLUMN", target_,
                "The price of one unit, a share of notional, or the book's column that has either")
            .python_type = "float | str";
        fields.list(
            "models", "MODEL", Fields::literal<ModelKind>(), models_,
            "Price under each, fitted to the market's surfaces, side by side",
            [](const std::string& text) { return parse_word<ModelKind>(text, "--models"); });
        fields.text("trade", "ID", trade_, "Solve this trade alone");
    }

    void check(Call& call) override {
        if (term_.has_value() != target_.has_value())
            throw InputError("--solve and --target go together, as in --solve coupon --target 98");
        if (!term_ && trade_) throw InputError("--trade: goes with --solve");
        if (!models_.empty()) {
            if (models_.size() == 1)
                throw InputError("--models: takes two or more, as in --models local_vol,slv");
            for (const char* other : {"solve", "greeks", "upper-bound", "checkpoint"}) {
                if (call.has(other))
                    throw InputError(fmt::format("--{}: cannot go with --models", other));
            }
        }
        if (!term_) return;
        if (settings_.greeks != Greeks::none) throw InputError("--greeks: cannot go with --solve");
        if (call.has("checkpoint")) throw InputError("--checkpoint: cannot go with --solve");
        reading_.source.defaults.read_columns = {*target_};
    }

    void work(Call& call, Engine& engine) override {
        if (term_) return solve_each(call, engine);
        if (!models_.empty()) return compare(call, engine);
        resumably(call, engine, "pricing", [&](const OnProgress& on_progress) {
            result_ = engine.price(book_->trades, book_->market, settings_, on_progress);
        });
        doc::Document& document = call.document;
        const Priced priced = {*book_, settings_, result_.valuation};
        const std::span lines =
            add_valuation(
                priced,
                [&](bool is_simulated) { return record_run(call, result_.run, is_simulated); },
                document)
                .lines();
        if (outputs_.report) stages_ = trace_convergence(priced, lines, engine, call.front);
        document.title = "Valuation";
        document.draw = [this, priced, lines, &document](page::Page& page) {
            draw_prices(priced, lines, stages_, document, page);
        };
    }

    void compare(Call& call, Engine& engine) {
        call.sheets.require_all_read();
        comparison_ = compare_models(book_->trades, book_->market, models_, settings_, engine,
                                     call.front.progress("pricing"));
        call.warn(warnings_of_fits(comparison_));
        add_model_comparison(*book_, comparison_, call.document);
        call.document.notes.push_back(record_run(call, comparison_.run, true));
    }

    /// Throws `InputError` if --target is neither a number nor a column, and `FieldError` for a
    /// cell.
    [[nodiscard]] Target target_of(const io::Row& row) const {
        io::Number number = io::parse_number(*target_, {});
        if (number.status == io::Number::Status::valid) return {number.value, number.percentage};
        const std::vector<std::string_view> columns(book_->extra_columns.begin(),
                                                    book_->extra_columns.end());
        if (!io::is_among(*target_, columns)) {
            throw InputError(fmt::format(
                "--target: '{}' is not a price like 98, a share like 98%, or one of the book's own "
                "columns{}",
                *target_, columns.empty() ? "" : ": " + io::suggestion(*target_, columns)));
        }
        const std::string_view cell = book_->extra(row, *target_);
        number = io::parse_number(cell, book_->notation);
        require(number.status == io::Number::Status::valid, *target_,
                cell.empty() ? "is missing: its value is empty"
                             : io::in_quotes(cell) + " is not clearly a price");
        return {number.value, number.percentage};
    }

    void solve_each(Call& call, Engine& engine) {
        doc::Document& document = call.document;
        const auto solve_one = [&](std::size_t trade) -> const Price& {
            return solutions_
                .emplace_back(solve(book_->trades[trade], *term_, target_of(book_->rows[trade]),
                                    book_->market, settings_, engine))
                .price;
        };
        const TradeRows trades(document, document.table("trades"),
                               work_on_each(call, engine, "solving", solve_one));
        const auto add = [&](const char* name, auto get) -> doc::Column& {
            return trades.add(name, [this, get](const Line& line) {
                return std::invoke(get, solutions_[line.place]);
            });
        };
        const auto like_term = [this, lines = trades.lines()](double value, std::size_t row) {
            const double error = solutions_[lines[row].place].std_error;
            return io::with_commas(value, error > 0 ? doc::decimals_for(error) : 6);
        };
        const auto like_price = [this, lines = trades.lines()](double value, std::size_t row) {
            return io::with_commas(
                value,
                std::max(doc::decimals_for(solutions_[lines[row].place].price.std_error), 4));
        };
        add("term", &Solution::term);
        add("solution", &Solution::value).shown(like_term);
        add("solution_error", &Solution::std_error).shown(like_term);
        add("target", &Solution::target).only(doc::programs);
        add("price", [](const Solution& one) { return one.price.value; }).shown(like_price);
        add("std_error", [](const Solution& one) { return one.price.std_error; }).shown(like_price);
        add("paths", [](const Solution& one) { return one.price.paths; });
        const auto warnings_of = [this](const Line& line) -> const doc::Texts& {
            return solutions_[line.place].price.warnings;
        };
        trades.finish(warnings_of, doc::programs);
        gather_warnings(trades.lines(), warnings_of, document);
        document.command = "solve";
        document.main_table = "trades";
        document.title = "Solved for " + *term_;
        document.draw = [this, lines = trades.lines()](page::Page& page) {
            draw_solutions(lines, page);
        };
    }

    void draw_solutions(std::span<const Line> lines, page::Page& page) const {
        page::Bars bars = {.title = fmt::format("The {} that gives the target price", *term_),
                           .bars = {},
                           .sorted = false,
                           .adds_up = false};
        for (const Line& line : lines) {
            if (line.trade) bars.bars.push_back({line.trade->id, solutions_[line.place].value});
        }
        if (bars.bars.empty()) return page.finding("No trade could be solved.", page::Tone::bad);
        const Solution& first = solutions_[std::ranges::find_if(lines, &Line::trade)->place];
        page.finding(fmt::format("“{}” is worth {} when its {} is {}.", bars.bars[0].label,
                                 page::estimate(first.target, 0, first.price.currency), first.term,
                                 page::estimate(first.value, first.std_error)));
        page.key_figures(
            std::vector<page::KeyFigure>{{page::with_unit("Price reached", first.price.currency),
                                          page::estimate(first.price.value, first.price.std_error),
                                          "for one unit of " + bars.bars[0].label},
                                         {"Trades solved", page::count_text(bars.bars.size())}});
        page.lead_with(bars);
    }

    std::optional<std::string> term_;
    std::optional<std::string> target_;
    std::vector<ModelKind> models_;
    ModelComparison comparison_;
    PricedBook result_;
    std::vector<Stage> stages_;
    std::vector<Solution> solutions_;
};

}  // namespace

Command price_command() {
    return Command::of<PriceJob>("price", "Value each trade and the book, with standard errors",
                                 "price data/exotics.csv --market data/market.json");
}

}  // namespace ulam::commands
