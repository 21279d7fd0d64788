#pragma once

#include <deque>
#include <map>
#include <optional>

#include "engine/greeks/directions.hpp"
#include "engine/plan.hpp"

namespace ulam {

/// One trade's sensitivities: the simulations that they need, and how to read them off the results.
/// All simulations take the same draws.
class Study {
public:
    struct Estimate {
        SensitivityKey key;
        ReplicateMeans means;
        double to_desk;
        /// No error is less: it is what one path could add.
        double least_error;
    };

    /// `plan` is trained, if it needs to be. `paths` are each replicate's. Throws `FieldError`.
    Study(const Position& position, const Plan& plan, std::uint32_t paths, const Settings& settings,
          Planner& planner, Device& cpu);
    Study(const Study&) = delete;
    Study& operator=(const Study&) = delete;
    ~Study() = default;

    [[nodiscard]] GreeksMethod method() const { return method_; }
    [[nodiscard]] std::uint32_t paths() const { return paths_; }
    /// For `Device::run`, and for `Device::differentiate`.
    [[nodiscard]] std::vector<Job> price_jobs() const { return jobs_of(prices_); }
    [[nodiscard]] std::vector<Job> adjoint_jobs() const;
    [[nodiscard]] std::size_t bytes() const;

    [[nodiscard]] std::vector<Estimate> estimates(std::span<const Tally> tallies,
                                                  std::span<const AdjointSums> sums) const;

private:
    /// Steps along directions, by their places in `directions_`.
    using Steps = std::map<std::size_t, int>;

    struct Scenarios {
        std::optional<Simulation> layout;
        std::map<Steps, std::size_t> places;
        std::deque<Simulation> simulations;
        std::deque<std::vector<double>> own;
    };

    /// The value, or with a `direction` the adjoint's derivative along it, after some steps.
    struct Term {
        double weight;
        std::size_t scenario;
        std::optional<std::size_t> direction;
        bool is_of_deltas = false;
    };

    struct Formula {
        SensitivityKey key;
        double to_desk;
        double step_product;
        std::vector<Term> terms;
    };

    void choose_spot_steps(const Recording& recording, const Market& market);
    [[nodiscard]] Move move_of(const Steps& steps) const;
    std::size_t scenario(Scenarios& scenarios, Steps steps);
    void add_first_order(std::size_t direction, const Market& market);
    void add_second_order(const SensitivityKey& key, std::size_t first, std::size_t second,
                          const Market& market);
    void add_second_orders(const Market& market, Greeks greeks);
    [[nodiscard]] std::vector<Job> jobs_of(const Scenarios& scenarios) const;

    ir::TableCache& tables_;
    GreeksMethod method_;
    std::uint32_t paths_;
    double size_;
    std::optional<MarketInputs> inputs_;
    std::vector<Direction> directions_;
    Scenarios prices_;
    Scenarios adjoints_;
    /// For gammas, which need only deltas. If it has no layout, `adjoints_` serves.
    Scenarios deltas_;
    std::vector<Formula> formulas_;
};

}  // namespace ulam
