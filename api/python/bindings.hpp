#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "api/commands/call.hpp"
#include "engine/runtime/heartbeat.hpp"
#include "engine/runtime/stopwatch.hpp"

namespace ulam::python {

namespace nb = nanobind;

/// While it lives, other Python threads run, and Ctrl-C stops the engine's work.
class WithoutGil {
public:
    /// `progress` may be null or None, and must outlive this.
    explicit WithoutGil(nb::handle progress = {})
        : progress_(progress.is_none() ? nb::handle() : progress) {}

    [[nodiscard]] OnProgress on_progress() {
        if (!progress_.is_valid()) return nullptr;
        return [this](double share) {
            if (share < 1 && !is_due(next_report_)) return;
            const nb::gil_scoped_acquire gil;
            progress_(share);
        };
    }

private:
    /// Taking the GIL can mean a wait of milliseconds.
    bool is_due(double& next) const {
        const double now = stopwatch_.seconds();
        if (now < next) return false;
        next = now + 0.1;
        return true;
    }

    nb::handle progress_;
    Stopwatch stopwatch_;
    double next_report_ = 0;
    double next_check_ = 0.1;
    Heartbeat heartbeat_{[this] {
        if (!is_due(next_check_)) return;
        const nb::gil_scoped_acquire gil;
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
    }};
    nb::gil_scoped_release released_;
};

/// What `ulam.Book` and `ulam.Market` run. The second leaves its market in the result.
commands::Command book_command();
commands::Command market_command();

/// A book whose rows are an Arrow stream's, which it takes out of `capsule`.
commands::HeldBook book_of_stream(const nb::capsule& capsule, bool ends_with_labels);

/// A message with each option in it as its keyword: `--gaps carry` becomes `gaps='carry'`.
std::string spelt_for_python(const std::string& message);

void bind_books(nb::module_& module);
void bind_markets(nb::module_& module);
void bind_commands(nb::module_& module);

}  // namespace ulam::python
