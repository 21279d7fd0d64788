#include "tools/cli/book_job.hpp"
#include "tools/cli/commands.hpp"

namespace ulam::cli {

ExitStatus run_price(const Options& options) {
    if (options.solve && options.settings().greeks != Greeks::none)
        throw InputError("--greeks: cannot go with --solve");
    if (options.solve && options.report) throw InputError("--report: cannot go with --solve");
    if (options.solve && options.checkpoint)
        throw InputError("--checkpoint: cannot go with --solve");
    if (options.solve || options.target) return run_solve(options);
    if (options.trade) throw InputError("--trade: goes with --solve");
    BookJob job(options);
    return job.report(job.price(options), nullptr);
}

}  // namespace ulam::cli
