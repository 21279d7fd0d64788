#pragma once

#include <map>

#include "engine/exposure/spots.hpp"

namespace ulam::exposure {

/// Trades that are valued on one joint market, and summed.
class Portfolio {
public:
    /// `groups` are those of `members`. All but the groups must outlive it. Throws `FieldError`,
    /// unless only some trades are at fault.
    Portfolio(std::span<const Member> members, std::span<const SpotGroup> groups,
              const NetRows& layout, const JointMarket& joint, const Settings& settings,
              const ExecutionContext& context);

    /// What is found of a member.
    struct Finding {
        /// It is left out of the sums.
        std::optional<FieldError> fault;
        /// Today's, unless a formula gives it.
        std::optional<Figure> value;
        double cva = 0;
    };

    /// Takes the memory that lasts while it is measured: for its sums, and its exchange rates.
    void place(Arena& arena, Batch& batch);
    /// What all its pieces keep.
    [[nodiscard]] std::size_t kept_bytes() const;

    const NetRows& layout;
    const JointMarket& joint;
    std::vector<std::unique_ptr<Piece>> pieces;
    std::vector<Finding> findings;
    /// The traces that still need their exercise rules.
    std::vector<std::pair<Trace*, const ExercisePlan*>> untrained;
    double* net = nullptr;

private:
    /// By currency.
    std::map<std::string, std::optional<ConversionPaths>> rates_;
};

}  // namespace ulam::exposure
