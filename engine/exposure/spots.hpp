#pragma once

#include "engine/exposure/conversion_paths.hpp"
#include "engine/exposure/members.hpp"

namespace ulam::exposure {

/// Trades that are valued by formula on one simulated spot.
struct SpotGroup {
    const Market* market;
    Needs needs;
    std::vector<const FormulaTrade*> trades = {};
    /// The positions of `trades` among the members.
    std::vector<std::size_t> members = {};
};

/// The formula trades, grouped by spot.
std::vector<SpotGroup> spot_groups(std::span<const Member> members, const Dates& dates,
                                   const Settings& settings, Planner& planner);

class SpotPiece final : public Piece {
public:
    /// `conversion` is that of the group's currency, or null. Throws `FieldError`.
    SpotPiece(const SpotGroup& group, const ConversionPaths* conversion, const Dates& dates,
              const JointMarket& joint, Planner& planner);

    void place(Arena& kept, Arena& scratch, Batch& batch) override;
    [[nodiscard]] FieldError failure() const override {
        return {"underlying", "overflows on some path"};
    }
    void add_to(NetTerms& terms) const override;

private:
    void add_at(std::size_t time, NetTerms& terms) const;

    std::vector<const FormulaTrade*> trades_;
    const ConversionPaths* conversion_;
    std::span<const double> steps_;
    Trace trace_;
};

}  // namespace ulam::exposure
