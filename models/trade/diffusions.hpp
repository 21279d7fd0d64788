#pragma once

#include "models/market.hpp"

namespace ulam {

/// Heston's or Bates's diffusion, or null.
inline const Heston* heston_of(const Model& model) {
    const Heston* found = std::get_if<Heston>(&model);
    return found ? found : std::get_if<Bates>(&model);
}

/// Black and Scholes's or Merton's diffusion, or null. `AnyModel` may be const.
template <class AnyModel>
auto* black_scholes_of(AnyModel& model) {
    auto* found = std::get_if<BlackScholes>(&model);
    return found ? found : std::get_if<Merton>(&model);
}

}  // namespace ulam
