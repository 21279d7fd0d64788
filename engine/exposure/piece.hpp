#pragma once

#include "engine/exposure/results.hpp"
#include "engine/exposure/trace.hpp"

namespace ulam::exposure {

/// What pieces ask of the device. It does each list in turn.
struct Batch {
    std::vector<Traced> traces;
    std::vector<rows::Convert> converts;
    std::vector<rows::Check> checks;
    std::vector<rows::Fit> fits;
};

/// Trades of a netting set that are valued on one trace.
class Piece {
public:
    Piece() = default;
    Piece(const Piece&) = delete;
    Piece& operator=(const Piece&) = delete;
    virtual ~Piece() = default;

    /// Takes its memory: `kept` for what `add_to` reads, and `scratch` for what only the batch
    /// does. Adds to the batch one check or one fit, which tells whether it is sound.
    virtual void place(Arena& kept, Arena& scratch, Batch& batch) = 0;
    /// Why its trades are refused if it is not.
    [[nodiscard]] virtual FieldError failure() const = 0;
    /// Adds its values on each date. Addends are of its first member.
    virtual void add_to(NetTerms& terms) const = 0;
    /// What adds up to its value today on each path, unless a formula gives that.
    [[nodiscard]] virtual std::vector<rows::Addend> value_today() const { return {}; }

    /// The positions of its trades among the members.
    std::vector<std::size_t> members;
};

struct PieceBytes {
    std::size_t kept;
    std::size_t scratch;

    [[nodiscard]] std::size_t in_all() const { return kept + scratch; }
};

/// It leaves the piece without its place.
inline PieceBytes bytes_of(Piece& piece) {
    Arena kept;
    Arena scratch;
    Batch unused;
    piece.place(kept, scratch, unused);
    return {kept.bytes(), scratch.bytes()};
}

}  // namespace ulam::exposure
