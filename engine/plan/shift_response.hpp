#pragma once

#include <cstdint>
#include <vector>

#include "models/payoff/recording.hpp"

namespace ulam {

/// How a recording's formulas respond when all its steps' normals shift by c along their models'
/// `LinearDirection`s.
class ShiftResponse {
public:
    enum class Form : std::uint8_t {
        fixed,    ///< it stays as it is
        rising,   ///< it gains c times a slope that is not negative
        general,  ///< anything else
    };

    /// `recording` must outlive it.
    explicit ShiftResponse(const Recording& recording);

    [[nodiscard]] Form of(ir::Id id) const { return id == ir::none ? Form::fixed : forms_[id]; }
    [[nodiscard]] Form of_state(int state) const { return states_[state]; }
    /// Whether the formula has one value on all paths and dates.
    [[nodiscard]] bool is_constant(ir::Id id) const { return is_constant_[id]; }
    /// Whether the formula is constant, and above zero in any market.
    [[nodiscard]] bool is_positive(ir::Id id) const;
    /// Whether the formula never falls as c rises, by the rules that `Thresholds` can invert.
    [[nodiscard]] bool is_monotone(ir::Id id) const;
    /// Whether the state is a running minimum or maximum of monotone formulas.
    [[nodiscard]] bool is_extreme(int state) const;

private:
    [[nodiscard]] Form form_of(const ir::Instruction& instruction) const;

    const ir::Program& program_;
    const ir::Inputs& inputs_;
    std::vector<Form> forms_;
    std::vector<Form> states_;
    std::vector<bool> is_constant_;
};

}  // namespace ulam
