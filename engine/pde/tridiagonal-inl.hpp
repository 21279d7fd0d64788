// Tridiagonal systems that are shared among the lanes of a vector or of a warp. See solver-inl.hpp
// for how this file is included.

/// Solves (1 + lower + upper)·xᵢ − lower·xᵢ₋₁ − upper·xᵢ₊₁ = rᵢ. Each lane has `Rows` neighbouring
/// rows, and eliminates all but its last, as Thomas's algorithm does. Parallel cyclic reduction
/// then solves for the last rows of all lanes.
template <int Rows>
class Tridiagonal {
public:
    /// `row(i, lower, upper)` gives the weights of each lane's row i.
    template <class Row>
    ULAM_INLINE void factor(const Row& row) {
        const Lanes one = splat(1);
        // Row i becomes xᵢ = dᵢ + spike·(the last x of the lane below) + pull·xᵢ₊₁.
        Lanes spike = one;
        Lanes pull = splat(0);
        // The lane's first x, in terms of the last of the lane below and its own last.
        Lanes first_by_below = splat(0);
        Lanes first_by_last = one;
        ULAM_UNROLL
        for (int i = 0; i < Rows; ++i) {
            Lanes lower;
            Lanes upper;
            row(i, lower, upper);
            pivots_[i] = inverse(one + lower + upper - lower * pull);
            carries_[i] = lower * pivots_[i];
            spikes_[i] = spike = carries_[i] * spike;
            pulls_[i] = pull = upper * pivots_[i];
            if (i < Rows - 1) {
                first_by_below = mul_add(first_by_last, spike, first_by_below);
                first_by_last = first_by_last * pull;
            }
        }
        last_pivot_ = inverse(one - pull * from_above(first_by_below, 1));
        Lanes below = spike * last_pivot_;
        Lanes above = pull * from_above(first_by_last, 1) * last_pivot_;
        ULAM_UNROLL
        for (int round = 0; round < rounds; ++round) {
            const int distance = 1 << round;
            Reduction& reduction = reductions_[round];
            reduction.own = inverse(one - below * from_below(above, distance) -
                                    above * from_above(below, distance));
            reduction.below = reduction.own * below;
            reduction.above = reduction.own * above;
            below = reduction.below * from_below(below, distance);
            above = reduction.above * from_above(above, distance);
        }
    }

    /// Replaces two right-hand sides with their solutions.
    ULAM_INLINE void solve(Lanes (&x)[2][Rows]) const {
        Lanes last[2] = {splat(0), splat(0)};
        Lanes first[2] = {splat(0), splat(0)};
        Lanes reach = splat(1);
        ULAM_UNROLL
        for (int i = 0; i < Rows; ++i) {
            ULAM_UNROLL
            for (int side = 0; side < 2; ++side) {
                x[side][i] = last[side] = mul_add(carries_[i], last[side], pivots_[i] * x[side][i]);
                if (i < Rows - 1) first[side] = mul_add(reach, last[side], first[side]);
            }
            reach = reach * pulls_[i];
        }
        Lanes below[2];
        ULAM_UNROLL
        for (int side = 0; side < 2; ++side) {
            Lanes end =
                last_pivot_ * mul_add(pulls_[Rows - 1], from_above(first[side], 1), last[side]);
            ULAM_UNROLL
            for (int round = 0; round < rounds; ++round) {
                const Reduction& reduction = reductions_[round];
                end = mul_add(
                    reduction.below, from_below(end, 1 << round),
                    mul_add(reduction.above, from_above(end, 1 << round), reduction.own * end));
            }
            x[side][Rows - 1] = last[side] = end;
            below[side] = from_below(end, 1);
        }
        ULAM_UNROLL
        for (int i = Rows - 2; i >= 0; --i) {
            ULAM_UNROLL
            for (int side = 0; side < 2; ++side)
                x[side][i] = last[side] =
                    mul_add(pulls_[i], last[side], mul_add(spikes_[i], below[side], x[side][i]));
        }
    }

private:
    static constexpr int rounds_for(int lanes) { return lanes > 1 ? 1 + rounds_for(lanes / 2) : 0; }
    static constexpr int rounds = rounds_for(lane_count);

    struct Reduction {
        Lanes own;
        Lanes below;
        Lanes above;
    };

    Lanes pivots_[Rows];
    Lanes carries_[Rows];
    Lanes spikes_[Rows];
    Lanes pulls_[Rows];
    Lanes last_pivot_;
    Reduction reductions_[rounds + 1];
};
