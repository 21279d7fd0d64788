#pragma once

#include <optional>

#include "api/engine.hpp"
#include "tools/bench/workloads.hpp"

namespace ulam::bench {

struct Timing {
    double seconds = 0;
    /// Scaled from a smaller run.
    bool scaled = false;
};

inline std::optional<double> ratio_of(const std::optional<Timing>& slow,
                                      const std::optional<Timing>& fast) {
    return slow && fast ? std::optional(slow->seconds / fast->seconds) : std::nullopt;
}

/// Of up to nine, or of as many as take a fifth of a second.
double median_of(const std::function<double()>& measure);
double median_seconds(const std::function<void()>& work);

/// Of the first trade. Throws `FieldError` if it was refused.
Price only_price(const PricedBook& priced);

/// A batch at a number of paths. Every side runs these paths and steps.
struct Case {
    Case(Batch trades, const Settings& base, std::uint64_t paths);

    [[nodiscard]] double path_steps() const;

    Batch batch;
    Settings settings;
    /// Of each trade.
    std::vector<int> steps;
    /// Some trade has an exercise rule.
    bool trains = false;
};

/// The median of a few whole calls, each of which waits for its device. With `most_seconds`, a
/// case that would take longer is scaled from a sample of its trades or paths.
Timing time_engine(Engine& engine, const Case& job, std::optional<double> most_seconds);

/// Absent where QuantLib has no Monte Carlo engine for a trade. `engine` gets its name.
std::optional<Timing> time_quantlib(const Case& job, double most_seconds, std::string& engine);

/// In a new process with no kernel cache. Absent if the GPU cannot be used. This process must not
/// have started CUDA, which does not survive a fork.
std::optional<Timing> time_cold_gpu(const Case& job, int ordinal, unsigned threads);

/// For one trade with much work that does not grow with its paths: a time that is too long is
/// drawn as a line through two shorter ones.
Timing time_by_paths(Engine& engine, const Case& job, double most_seconds);

}  // namespace ulam::bench
