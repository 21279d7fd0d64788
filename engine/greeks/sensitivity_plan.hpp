#pragma once

#include <deque>
#include <map>
#include <optional>

#include "engine/greeks/inputs.hpp"
#include "engine/plan/plan.hpp"

namespace ulam {

class ControlRecorder;

/// One trade's sensitivities: the simulations that they need, and how to read them off the results.
/// All simulations take the same draws.
class SensitivityPlan {
public:
    /// The value, or with a `direction` the adjoint's derivative along it, in one scenario.
    struct Term {
        double weight;
        std::size_t scenario;
        std::optional<std::size_t> direction;
        /// How the inputs change along that direction, in that scenario.
        InputWeights tangent = {};
    };

    /// A sensitivity, as a sum of terms.
    struct Formula {
        SensitivityKey key;
        /// The spot of its underlying, or 0.
        double spot;
        double to_desk;
        /// The product of the bumps that it divides by.
        double step_product;
        std::vector<Term> terms = {};
        /// If not empty, the same terms along this in place of their tangents are a control
        /// variate.
        InputWeights control = {};
    };

    /// A formula's means over some paths, and those of its control variate, or zeros.
    struct Means {
        ReplicateMeans own = {};
        ReplicateMeans control = {};
    };

    /// Some paths of some of the scenarios.
    struct Round {
        /// The jobs for `Device::run`, and for `Device::differentiate`.
        std::vector<Job> prices;
        std::vector<Job> adjoints;
        /// For each scenario that is run, its place in `prices` or in `adjoints`.
        std::map<std::size_t, std::size_t> places;
        std::uint32_t paths = 0;
    };

    /// `plan` is trained, if it needs to be. `paths` are about what each replicate will have.
    /// `price` is about the trade's. Throws `FieldError`.
    SensitivityPlan(const Position& position, const Plan& plan, std::uint32_t paths,
                    const Settings& settings, Planner& planner, Device& cpu, double price = 0);
    SensitivityPlan(const SensitivityPlan&) = delete;
    SensitivityPlan& operator=(const SensitivityPlan&) = delete;
    ~SensitivityPlan() = default;

    [[nodiscard]] GreeksMethod method() const { return method_; }
    /// Whether the payoff can jump on a later date than today.
    [[nodiscard]] bool jumps() const { return jumps_; }
    /// The share of the variance that was spread evenly over time: see `spread_some_variance`.
    [[nodiscard]] double spread_share() const { return spread_share_; }
    /// Whether gammas are worth a kernel of their own, and have control variates.
    [[nodiscard]] bool is_costly_and_controlled() const {
        return layouts_.contains(deltas) && !gamma_controls_.empty();
    }
    [[nodiscard]] const std::vector<Formula>& formulas() const { return formulas_; }
    /// Its memory. A device that is not a GPU makes tables' rows on the host.
    [[nodiscard]] std::size_t bytes(bool has_host_rows) const;

    /// The round that the `wanted` formulas need. It points into the plan.
    [[nodiscard]] Round round(const std::vector<bool>& wanted, PathRange paths) const;
    /// For each formula, its means over the round's paths, if all its scenarios were run.
    [[nodiscard]] std::vector<std::optional<Means>> means(const Round& round,
                                                          std::span<const Accumulator> accumulators,
                                                          std::span<const AdjointSums> sums) const;

    /// Gives every scenario another exercise rule.
    void follow(const ir::SharedTable& rule);

private:
    /// Steps along directions, by their places in `directions_`.
    using Steps = std::map<std::size_t, double>;
    /// Simulations without parameters: of the value, of all its derivatives, and of deltas alone.
    enum Layout : std::uint8_t { prices, adjoints, deltas };

    struct Scenario {
        Steps steps;
        Simulation simulation;
        std::vector<double> own;
    };

    /// Returns those of the layouts of adjoints, and of deltas.
    std::pair<DrawControls, DrawControls> record_controls(ControlRecorder&& recorder,
                                                          const Market& market,
                                                          const Shortening& shortening,
                                                          double horizon, bool has_deltas);
    [[nodiscard]] Shift bump_of(const Steps& steps) const;
    std::size_t scenario(Layout layout, Steps steps);
    void add_first_order(std::size_t direction, const Market& market);
    void add_second_order(const SensitivityKey& key, std::size_t first, std::size_t second,
                          const Market& market);
    void find_tangents();
    void add_second_orders(const Market& market, Greeks greeks);

    ir::TableCache& tables_;
    GreeksMethod method_;
    Sticky sticky_;
    bool jumps_ = false;
    double spread_share_ = 0;
    std::optional<MarketInputs> inputs_;
    /// The control variates of theta and rho, and by underlying of delta and gamma, if any.
    InputWeights theta_control_;
    InputWeights rho_control_;
    std::vector<InputWeights> delta_controls_;
    std::vector<InputWeights> gamma_controls_;
    std::vector<BumpDirection> directions_;
    std::map<Layout, Simulation> layouts_;
    std::deque<Scenario> scenarios_;
    std::map<std::pair<Layout, Steps>, std::size_t> scenario_places_;
    std::vector<Formula> formulas_;
};

}  // namespace ulam
