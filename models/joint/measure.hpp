#pragma once

#include <optional>
#include <span>
#include <vector>

#include "models/dynamics.hpp"
#include "models/joint/measure_change.hpp"

namespace ulam {

/// Records a `MeasureChange`. Assets are counted in the order of their normals, and come in the
/// groups that share a model. All but the constructor run inside the step, in the order below.
class Measure {
public:
    /// `correlation` is that of the `assets` and then any short rates, by rows. A mixture needs
    /// `choice`: the draw of a factor of its own.
    Measure(Recorder& recorder, const MeasureChange& change, std::vector<double> correlation,
            std::size_t assets, const Value& choice);

    [[nodiscard]] bool is_mixture() const {
        return change_.kind == MeasureChange::Kind::share_mixture;
    }

    /// For a mixture: adds the next group, whose step is expected to have this variance. Returns
    /// `Dynamics::under_share_measure`, and whether each asset is below the ceiling.
    std::pair<Value, Value> add_group(const Value& variance, int lanes);
    /// The step's independent normals as the pricing measure sees them.
    Value shift(const Value& draws, const Value& step_length);
    /// For a mixture: takes the group's step into its density.
    void weigh_group(std::size_t group, const Evolution& evolution);

    /// Outside the step: the pricing measure's density over this one's, given the path so far.
    [[nodiscard]] Value weight() const;
    /// What a pilot looks at. Under a focus, the normal u. In a mixture, 1 if a density has come so
    /// near the ceiling that others will have reached it, or else 0.
    [[nodiscard]] Value gauge() const;

private:
    struct Group {
        int first;
        State log_density;
        /// The sum of the density over the steps that a random date may follow.
        State densities;
        /// 1 below the ceiling, and otherwise 0.
        Value acts;
        Value deviation;
        Value is_followed;
    };

    [[nodiscard]] Value term(double number) const { return recorder_.terms({&number, 1}); }
    Value row(std::size_t asset);
    [[nodiscard]] std::vector<double> common_direction() const;
    Value focus(const Value& draws);

    Recorder& recorder_;
    MeasureChange change_;
    std::size_t assets_;
    std::size_t drivers_;
    std::vector<double> correlation_;
    std::vector<double> lower_;
    Value choice_;
    std::vector<Group> groups_;
    /// Under a drift, the logarithm of the weight. In a mixture, the steps taken.
    std::optional<State> total_;
    Value steps_before_;
    Value normals_;
    Value focused_;
};

}  // namespace ulam
