#pragma once

#include "engine/scenarios/attribution.hpp"
#include "engine/scenarios/stress.hpp"
#include "io/output/report.hpp"

namespace ulam::io {

/// `base` has today's values, and the refusals. It refers to its arguments.
struct StressReport {
    const Report& base;
    const StressPlan& plan;
    const StressTest& test;
    /// Tables and CSV then have a row for each trade.
    bool by_trade = false;
};

void write(const StressReport& report, Format format, Sink& sink);
std::string page_of(const StressReport& report);
/// The value, the run and the conventions, in a few lines for people.
std::vector<std::string> summary_of(const StressReport& report);

struct PnlReport {
    const Report& base;
    const Attribution& attribution;
};

void write(const PnlReport& report, Format format, Sink& sink);
std::string page_of(const PnlReport& report);
std::vector<std::string> summary_of(const PnlReport& report);

}  // namespace ulam::io
