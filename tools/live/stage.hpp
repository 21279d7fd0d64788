#pragma once

#include <map>
#include <set>

#include "api/engine.hpp"
#include "engine/risk/history.hpp"
#include "io/exposure/netting_sets.hpp"
#include "tools/live/job.hpp"

namespace ulam::live {

/// All that the page shows. It is read before the server starts, and never changes.
struct Inputs {
    std::shared_ptr<const io::Book> book;
    /// Whether it is the made-up desk.
    bool is_made_up = false;
    /// Empty without --history.
    std::vector<risk::FactorHistory> histories = {};
    /// The last day of the replay. By default, the history's.
    std::optional<Date> last_day = {};
    io::Netting netting = {};
};

/// The inputs, and the warm engines that value them. Jobs use it on one thread.
class Stage {
public:
    /// `card` is the GPU's number, if there is one to use.
    Stage(Inputs inputs, std::optional<int> card, unsigned threads);
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;
    ~Stage() = default;

    /// See `Server::Answer`. It may be called while a job runs.
    Job answer(std::string_view view, const std::string& json);
    /// Compiles the kernels that the sliders need, so that the first move waits for none.
    void warm_up();

    /// What `ulam price` would warn of in the trades.
    std::vector<std::string> warnings();

    [[nodiscard]] const Inputs& inputs() const { return inputs_; }
    [[nodiscard]] const io::Book& book() const { return *inputs_.book; }
    Engine& engine(bool on_gpu) { return on_gpu ? gpu_.value() : cpu_; }
    /// An engine keeps each kernel that it meets, and every edit of a script makes another. So
    /// scripts have an engine of their own, which is replaced now and then.
    Engine& engine_for_script(bool on_gpu, const std::string& script);
    /// The book on today's market, as `ulam stress --paths` values it.
    const Valuation& today(bool on_gpu, std::uint64_t paths);
    /// The book's trades, with a start wherever giving one changes nothing: see `struck_today`.
    const std::vector<Trade>& struck_trades();

    /// The paths of a first answer. A CPU takes nearly as long over fewer.
    static constexpr std::uint64_t first_paths = 1024;
    static constexpr std::size_t most_trades = 20'000;

private:
    [[nodiscard]] std::string describe();

    const Inputs inputs_;
    Engine cpu_;
    std::optional<Engine> gpu_;
    std::map<bool, Engine> script_engines_;
    std::set<std::string> scripts_met_;
    std::map<std::pair<bool, std::uint64_t>, Valuation> todays_;
    std::optional<std::vector<Trade>> struck_trades_;
};

/// Settings that give simulated trades so many paths, and leave plain ones to their formulas.
inline Settings on_paths(std::uint64_t paths) { return {.paths = paths, .exact = true}; }

/// Refusals as lines for people: the first few, and a count of the rest.
class Refusals {
public:
    /// Those of `trades` whose outcome, a price's or an exposure's, is a `FieldError`.
    template <class Outcomes>
    static Refusals among(std::span<const Trade> trades, const Outcomes& outcomes) {
        Refusals refused;
        for (std::size_t i = 0; i < trades.size(); ++i) {
            if (const auto* error = std::get_if<FieldError>(&outcomes[i]))
                refused.add(trades[i], error->what());
        }
        return refused;
    }

    void add(const Trade& trade, std::string_view cause);
    [[nodiscard]] std::size_t count() const { return count_; }
    [[nodiscard]] std::vector<std::string> lines() const;

private:
    std::size_t count_ = 0;
    std::vector<std::string> first_;
};

}  // namespace ulam::live
