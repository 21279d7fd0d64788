#include "api/validate.hpp"

#include <fmt/format.h>

#include "api/commands/commands.hpp"
#include "api/commands/pricing_job.hpp"
#include "api/commands/valuation.hpp"

namespace ulam::commands {
namespace {

using cpu_ref::Verdict;

void give_verdict(std::size_t passes, std::size_t failures, page::Page& page) {
    const std::string checked = page::count_of(passes + failures, "trade");
    if (failures > 0) {
        page.finding(fmt::format("{} of the {} checked {} further from QuantLib than is allowed.",
                                 page::count_text(failures), checked, failures == 1 ? "is" : "are"),
                     page::Tone::bad);
    } else if (passes > 1) {
        page.finding(
            fmt::format("All {} checked agree with QuantLib, within their errors.", checked));
    } else {
        page.finding(passes == 1 ? "The one trade checked agrees with QuantLib, within its error."
                                 : "No trade could be checked against QuantLib.");
    }
}

class ValidateJob final : public PricingJob {
    void declare(Fields& fields) override {
        declare_pricing(fields);
        running_.declare_greeks(fields);
        fields.flag("exact", running_.settings.exact,
                    "Check plain trades' values without simulation");
    }

    void check(Call& /*call*/) override {
        if (const std::string cause = cpu_ref::quantlib_absence(); !cause.empty())
            throw MachineError("this build has no QuantLib to validate against: " + cause);
    }

    void work(Call& call, Engine& engine) override {
        running_.settings.simulate = true;
        if (!call.has("tolerance"))
            running_.settings.tolerance = validation_tolerance(book_->trades.size());
        resumably(call, engine, "pricing", [&](const OnProgress& on_progress) {
            result_ = engine.price(book_->trades, book_->market, settings_, on_progress);
        });
        {
            // QuantLib has one evaluation date for all of a process's threads.
            static std::mutex quantlib;
            const std::lock_guard turn(quantlib);
            checks_ = validate(book_->trades, book_->market, settings_, engine, result_.valuation,
                               call.front.progress("QuantLib"));
        }
        doc::Document& document = call.document;
        const Priced priced = {*book_, settings_, result_.valuation, &checks_};
        const TradeRows trades = add_valuation(
            priced, [&](bool is_simulated) { return record_run(call, result_.run, is_simulated); },
            document);
        doc::Table& table = trades.rows.table;
        table.tone = trades.rows.of(
            [this](const Line& line) { return tone_of(checks_.trades[line.place].verdict); });
        table.weight = trades.rows.of([this](const Line& line) {
            return line.trade ? static_cast<double>(tone_of(checks_.trades[line.place].verdict))
                              : -1;
        });
        table.order = "worst";
        add_verdicts(priced, trades.lines(), document);
    }

    void add_verdicts(const Priced& priced, std::span<const Line> lines,
                      doc::Document& document) const {
        std::map<Verdict, std::size_t> counts;
        std::size_t coarse = 0;
        for (const Line& line : lines) {
            if (!line.trade) continue;
            const cpu_ref::Check& check = checks_.trades[line.place];
            ++counts[check.verdict];
            // It passed, but with errors too wide to have shown a fault of 0.5%.
            coarse += check.verdict == Verdict::pass &&
                              check.allowed > 0.005 * std::abs(*check.reference.value)
                          ? 1
                          : 0;
        }
        doc::Table& record = document.record("validation");
        for (const auto& [word, verdict] : words(Verdict{}))
            record.add(std::string(word), counts[verdict]);
        record.add("coarse", coarse);
        record.add("standard_errors", checks_.multiple);
        document.has_failed = counts[Verdict::fail] > 0;
        document.notes.push_back(fmt::format(
            "Validation: {} pass, {} fail, {} with no reference; allowed is {:.2f} standard "
            "errors of the difference, plus the bounds on both sides' bias",
            counts[Verdict::pass], counts[Verdict::fail], counts[Verdict::no_reference],
            checks_.multiple));
        if (const auto own =
                std::ranges::count_if(checks_.trades, &cpu_ref::Check::greeks_by_own_bumps)) {
            document.notes.push_back(fmt::format(
                "Scripts ({} here) have no reference price, and their Greeks are checked against "
                "Ulam's own bumps on common random numbers: this is not independent",
                own));
        }
        const std::string caveat = fmt::format(
            "For {} of the passes, allowed is above 0.5% of the reference, so a small fault could "
            "go unseen",
            coarse);
        if (coarse > 0) document.notes.push_back(caveat);

        document.title = "Validation";
        document.draw = [=, &document](page::Page& page) {
            const auto figure = [&](const char* label, Verdict verdict, const std::string& detail,
                                    page::Tone if_any) {
                const std::size_t count = counts.at(verdict);
                return page::KeyFigure{label, io::with_commas(static_cast<double>(count)), detail,
                                       count > 0 ? if_any : page::Tone::plain};
            };
            page.key_figures(std::vector{
                figure("Pass", Verdict::pass, fmt::format("of {} in the book", lines.size()),
                       page::Tone::good),
                figure("Fail", Verdict::fail, "further off than is allowed", page::Tone::bad),
                figure("No reference", Verdict::no_reference, "not checked", page::Tone::warning),
                value_figure(priced, document)});
            give_verdict(counts.at(Verdict::pass), counts.at(Verdict::fail), page);
            if (coarse > 0) page.caveat(caveat + '.');
            draw_gaps(priced, lines, page);
        };
    }

    PricedBook result_;
    cpu_ref::Checks checks_;
};

}  // namespace

Command validate_command() {
    return Command::of<ValidateJob>("validate",
                                    "Put each trade beside QuantLib's value, with a verdict",
                                    "validate data/vanillas.csv");
}

}  // namespace ulam::commands
