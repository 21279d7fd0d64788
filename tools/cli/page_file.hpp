#pragma once

#include <optional>

#include "io/page/page.hpp"
#include "tools/cli/options.hpp"

namespace ulam::cli {

/// Where `--report` goes. Make it before the work, so that a bad path costs none.
class PageFile {
public:
    /// Throws `InputError`.
    explicit PageFile(const Options& options) {
        if (const auto path = options.report_path()) sink_.emplace(*path);
    }

    [[nodiscard]] bool wanted() const { return sink_.has_value(); }

    /// Does nothing unless a page is `wanted`.
    void write(const page::Page& page) {
        if (!sink_) return;
        sink_->write(page.html());
        sink_->commit();
    }

private:
    std::optional<io::Sink> sink_;
};

}  // namespace ulam::cli
