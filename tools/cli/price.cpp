#include "tools/cli/book_job.hpp"
#include "tools/cli/commands.hpp"

namespace ulam::cli {

ExitStatus run_price(const Options& options) {
    BookJob job(options);
    return job.report(job.price(), nullptr);
}

}  // namespace ulam::cli
