#include "api/commands/pricing_job.hpp"

#include <fmt/format.h>

#include "models/base/slips.hpp"

namespace ulam::commands {

void PricingJob::declare_pricing(Fields& fields) {
    reading_.declare(fields);
    running_.declare_accuracy(
        fields,
        "For each trade, rounded up to a multiple of 32; with --tolerance, the most to run");
    fields.flag("upper-bound", running_.settings.upper_bound,
                "Add the dual bound to trades that can be exercised early");
    running_.declare_simulation(fields);
    outputs_.declare(fields);
}

std::vector<Line> PricingJob::work_on_each(Call& call, Engine& engine, const std::string& stage,
                                           const std::function<const Price&(std::size_t)>& work) {
    call.sheets.require_all_read();
    const Stopwatch stopwatch;
    const OnProgress on_progress = call.front.progress(stage);
    std::optional<FieldError> fault;
    bool is_simulated = false;
    const auto fault_of = [&](std::size_t trade) -> const FieldError* {
        if (on_progress)
            on_progress(static_cast<double>(trade) / static_cast<double>(book_->trades.size()));
        try {
            is_simulated = work(trade).paths > 0 || is_simulated;
            return nullptr;
        } catch (const FieldError& error) {
            return &fault.emplace(error);
        }
    };
    std::vector<Line> lines = lines_of(*book_, fault_of, call.document, trade_);
    if (lines.empty()) {
        std::vector<std::string_view> ids;
        for (const Trade& trade : book_->trades) ids.emplace_back(trade.id);
        throw InputError(fmt::format("--trade: {} has no trade {}{}", book_->file,
                                     io::in_quotes(trade_.value_or("")),
                                     did_you_mean(trade_.value_or(""), ids)));
    }
    if (on_progress) on_progress(1);
    for (std::size_t place = 0; Line & line : lines) line.place = line.trade ? place++ : line.place;
    RunInfo run = engine.last_run();
    run.seconds = stopwatch.seconds();
    run.reason.clear();
    std::string note = record_run(call, run, is_simulated);
    if (!run.device.empty()) call.document.notes.push_back(std::move(note));
    return lines;
}

}  // namespace ulam::commands
