#pragma once

#include "engine/exact/plain.hpp"
#include "engine/scenarios/shock.hpp"

namespace ulam {

/// A plain position, valued exactly under one shock after another. For one thread at a time.
class ShockedPlain {
public:
    /// Nothing unless it is plain. Throws `FieldError`.
    static std::optional<ShockedPlain> of(Position position);

    /// With the cash that is paid while time passes. Not a number if the method fails.
    double value(const Shock& shock);
    [[nodiscard]] double expiry() const { return base_.expiry; }

private:
    ShockedPlain(const exact::Plain& plain, const Position& position);

    exact::Plain base_;
    exact::Plain moved_;
    std::optional<SurfaceVol> surface_;
    bool is_future_;
    bool is_quanto_;
    exact::Valuer valuer_;
};

}  // namespace ulam
