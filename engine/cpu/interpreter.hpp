#pragma once

#include <bit>
#include <span>
#include <vector>

#include "engine/cpu/simd.hpp"
#include "engine/device/device.hpp"

namespace ulam::cpu {

/// How many replicates share a block. An instruction costs a few paths' time whatever it covers.
inline unsigned replicates_a_block(PathRange paths) {
    constexpr std::uint32_t widest_draw = 32;
    const bool fits =
        paths.count % widest_draw == 0 && paths.first % block_paths + paths.count <= block_paths;
    return fits && paths.fork == Fork{} ? std::bit_floor(block_paths / paths.count) : 1;
}

/// Runs bytecode over one block of paths at a time. Each thread has its own.
template <class Real>
class Interpreter {
public:
    Interpreter(const Simd<Real>& simd, const PhiloxKeys& keys) : simd_(simd), keys_(keys) {}

    /// `job` and `bytecode` must outlive the calls to `run` that follow.
    void load(const Job& job, const Bytecode& bytecode);

    /// Adds the values of these paths to `sums`, which are by replicate from the first on, then
    /// trade. There may be as many replicates as `replicates_a_block`.
    void run(unsigned first_replicate, PathRange paths, std::span<BlockSums> sums);
    /// Writes the outputs of one replicate's training paths among those of all.
    void write(unsigned replicate, const Training& training, float* outputs);
    /// Under `Sampling::given`: simulates a block of so many paths on rows of `block_paths` draws.
    /// Its outputs go `stride` apart.
    void write_given(const float* draws, int paths, float* outputs, std::size_t stride);

private:
    template <class>
    friend class Reversal;

    void enter(const Run& run);
    void push(int index);
    void begin_replicates(unsigned first, unsigned count, Purpose purpose);
    void write_outputs();
    void draw_four(int step, int factor);
    /// Simulates the paths from `first` to the end of its block, or the `left` that remain if
    /// fewer.
    void simulate_block(std::uint32_t first, std::uint32_t left);
    void place_skeleton();
    void begin_interval(int steps);
    void draw(int step);
    void execute(const std::vector<Code>& codes) const;
    template <class Number>
    void set_scalars(int first, const Number* values, int count);
    void set_rule(int step);

    [[nodiscard]] Real* slot(int index) const { return frame_.slots + index * slot_size; }
    [[nodiscard]] Real* skeleton(int interval, int factor) const {
        return slot(first_skeleton_slot_ + interval * factors_ + factor);
    }

    const Simd<Real>& simd_;
    PhiloxKeys keys_;
    const Job* job_ = nullptr;
    const Simulation* simulation_ = nullptr;
    const Bytecode* bytecode_ = nullptr;
    int factors_ = 0;
    int points_ = 0;
    int first_skeleton_slot_ = 0;

    std::vector<Real> slots_;
    std::vector<Real> scalars_;
    std::vector<PathList<Real>> lists_;
    std::vector<const float*> tables_;
    Frame<Real> frame_{};
    std::vector<Scramble> scrambles_;

    /// That of the block's first replicate. The others' follow it.
    unsigned replicate_word_ = 0;
    int replicates_ = 1;
    std::uint32_t first_path_ = 0;
    /// The block's paths of each replicate, and of all.
    int each_ = 0;
    int count_ = 0;
    /// Where the block's next output goes, and how far it is to the one after.
    float* output_ = nullptr;
    std::size_t output_stride_ = 0;
    const float* given_ = nullptr;
    /// Draws are taped too: reading them back costs less than making them again.
    std::vector<Real> tape_;
    Real* tape_end_ = nullptr;
    int interval_ = 0;
    int left_in_interval_ = 0;
};

}  // namespace ulam::cpu
