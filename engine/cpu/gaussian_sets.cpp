#include "engine/cpu/gaussian_sets.hpp"

#include <algorithm>
#include <bit>
#include <memory>

#include "engine/cpu/simd.hpp"
#include "engine/random/sobol.hpp"
#include "engine/runtime/flush_to_zero.hpp"
#include "engine/runtime/heartbeat.hpp"
#include "engine/runtime/parallel.hpp"
#include "engine/runtime/targets.hpp"
#include "models/base/limits.hpp"

#define HWY_TARGET_INCLUDE "engine/cpu/gaussian_sets.cpp"
#include <hwy/aligned_allocator.h>
#include <hwy/foreach_target.h>

#include "engine/cpu/math-inl.hpp"

#define ULAM_INLINE HWY_INLINE
#define ULAM_UNROLL _Pragma("GCC unroll 8")

HWY_BEFORE_NAMESPACE();
namespace ulam::gaussian::HWY_NAMESPACE {

// Tiles keep vectors in arrays and structs, which SVE does not allow.
#if ULAM_TARGET_IS_SVE
using Lanes = float;
constexpr int lane_count = 1;

HWY_INLINE Lanes splat(float number) { return number; }
HWY_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return std::fma(a, b, c); }
HWY_INLINE Lanes larger(Lanes a, Lanes b) { return std::fmax(a, b); }
HWY_INLINE Lanes smaller(Lanes a, Lanes b) { return std::fmin(a, b); }
HWY_INLINE Lanes if_above(Lanes a, Lanes b, Lanes yes, Lanes no) { return a > b ? yes : no; }
HWY_INLINE Lanes rounded_down(Lanes x) { return std::floor(x); }
HWY_INLINE Lanes power_of_two(Lanes x) { return std::exp2(x); }
HWY_INLINE Lanes normal_below(Lanes x) { return std::erfc(-x / std::numbers::sqrt2_v<float>) / 2; }
HWY_INLINE Lanes cell_at(const float* cells, Lanes place) { return cells[static_cast<int>(place)]; }
HWY_INLINE Lanes load(const float* row, int part) { return row[part]; }
HWY_INLINE void store(Lanes value, float* row, int part) { row[part] = value; }
HWY_INLINE float total(Lanes value) { return value; }
#else
namespace hn = hwy::HWY_NAMESPACE;
namespace math = cpu::HWY_NAMESPACE;
using Tag = math::Tag<float>;
using Lanes = hn::Vec<Tag>;
constexpr int lane_count = static_cast<int>(hn::MaxLanes(Tag()));

HWY_INLINE Lanes splat(float number) { return hn::Set(Tag(), number); }
HWY_INLINE Lanes mul_add(Lanes a, Lanes b, Lanes c) { return hn::MulAdd(a, b, c); }
HWY_INLINE Lanes larger(Lanes a, Lanes b) { return hn::Max(a, b); }
HWY_INLINE Lanes smaller(Lanes a, Lanes b) { return hn::Min(a, b); }
HWY_INLINE Lanes if_above(Lanes a, Lanes b, Lanes yes, Lanes no) {
    return hn::IfThenElse(hn::Gt(a, b), yes, no);
}
HWY_INLINE Lanes rounded_down(Lanes x) { return hn::Floor(x); }
HWY_INLINE Lanes power_of_two(Lanes x) { return math::exp2_of(x); }
HWY_INLINE Lanes normal_below(Lanes x) { return math::normal_cdf_of(x); }
HWY_INLINE Lanes cell_at(const float* cells, Lanes place) {
    return hn::GatherIndex(Tag(), cells, hn::ConvertTo(math::Tag<std::int32_t>(), place));
}
HWY_INLINE Lanes load(const float* row, int part) {
    return hn::LoadU(Tag(), row + part * lane_count);
}
HWY_INLINE void store(Lanes value, float* row, int part) {
    hn::StoreU(value, Tag(), row + part * lane_count);
}
HWY_INLINE float total(Lanes value) { return hn::GetLane(hn::SumOfLanes(Tag(), value)); }
#endif

HWY_INLINE bool is_first_lane() { return true; }
HWY_INLINE float float_of_bits(unsigned bits) { return std::bit_cast<float>(bits); }

#include "engine/gaussian/tiles-inl.hpp"

void place_on_tile(const Tree& tree, std::size_t node, float* rows) {
    for (int first = 0; first < tile_paths; first += strip_paths)
        place_node(tree.nodes[node], tree.states, tree.matrices.data(),
                   static_cast<int>(node) * tree.states, rows + first);
}

void read_on_tile(const Program& program, const float* rows, float* results) {
    for (const Form& form : program.forms) {
        for (int first = 0; first < tile_paths; first += strip_paths)
            read_form(form, program.loadings.data(), rows + first, results + first);
        results += program.paths();
    }
}

SetView view_of(const Set& set, int gate_row) {
    return {set.items.data(),
            set.terms.data(),
            set.loadings.data(),
            set.factors.data(),
            set.decisions.data(),
            set.cells.data(),
            gate_row};
}

/// Writes the rows of the set's gates.
SetView decide_on_tile(const Set& set, int gate_row, float* rows) {
    const SetView view = view_of(set, gate_row);
    for (int gate = 0; gate < std::ssize(set.gates); ++gate) {
        for (int first = 0; first < tile_paths; first += strip_paths)
            decide(set.gates[gate], gate, view, rows + first);
    }
    return view;
}

void share_on_tile(const Set& set, int gate_row, float* rows, const float* seeds, unsigned paths,
                   float* adjoints) {
    const SetView view = decide_on_tile(set, gate_row, rows);
    for (const Item& item : set.items) {
        for (int first = 0; first < tile_paths; first += strip_paths)
            share_out(item, view, rows + first, seeds + first, paths, adjoints);
        seeds += std::size_t{part_count} * paths;
    }
}

/// The outputs are those of the set's first item.
void measure_on_tile(const Set& set, int gate_row, float* rows, Adjoints kind, double* sums,
                     float* exposures, float* parts, unsigned paths, float* adjoints,
                     float* seeds) {
    const SetView view = decide_on_tile(set, gate_row, rows);
    for (std::size_t item = 0; item < set.items.size(); ++item) {
        for (int first = 0; first < tile_paths; first += strip_paths) {
            measure(
                set.items[item], view, rows + first, kind,
                {sums + item * sum_count, exposures ? exposures + item * paths + first : nullptr,
                 parts ? parts + item * part_count * paths + first : nullptr, paths, adjoints,
                 seeds ? seeds + item * part_count * tile_paths + first : nullptr});
        }
    }
}

void sweep_on_tile(const Program& program, const Set& set, int gate_row, const float* rows,
                   const float* seeds, float* results) {
    const SweepView view = {set.steps.data(),
                            set.uses.data(),
                            set.spans.data(),
                            program.drivers.data(),
                            static_cast<int>(program.drivers.size()),
                            program.tree.states};
    for (const Sweep& sweep : set.sweeps) {
        for (int first = 0; first < tile_paths; first += strip_paths)
            sweep_back<2 * limits::exposure_currencies>(sweep, view, view_of(set, gate_row),
                                                        rows + first, seeds + first, results);
    }
}

float ranked_exposure(const float* exposures, unsigned tiles, unsigned rank) {
    return ranked(exposures, tiles, rank);
}

}  // namespace ulam::gaussian::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulam::gaussian {

HWY_EXPORT(place_on_tile);
HWY_EXPORT(read_on_tile);
HWY_EXPORT(share_on_tile);
HWY_EXPORT(measure_on_tile);
HWY_EXPORT(sweep_on_tile);
HWY_EXPORT(ranked_exposure);

namespace {

class CpuRun {
public:
    CpuRun(const Program& program, std::uint64_t seed)
        : program_(program),
          starts_(program.starts()),
          keys_(philox_keys(seed)),
          results_(program) {
        if (!results_.quantiles.empty())
            exposures_ = hwy::AllocateAligned<float>(starts_.back().item * program.paths());
        if (program.wanted.is_allocation())
            results_.adjoints.resize(replicates * starts_.back().term);
        for (const Set& set : program.sets) {
            if (program.runs_sweeps() && !set.sweeps.empty())
                seed_rows_ = std::max(seed_rows_, set.items.size() * part_count);
        }
    }

    Results run(unsigned threads) && {
        std::vector<hwy::AlignedFreeUniquePtr<float[]>> rows(std::min(threads, replicates));
        parallel_for(replicates, rows.size(), [&](std::size_t replicate, unsigned worker) {
            [[maybe_unused]] const FlushToZero flush;
            if (!rows[worker])
                rows[worker] = hwy::AllocateAligned<float>(
                    (starts_.back().gate_row + seed_rows_ + 1) * tile_paths);
            for (unsigned tile = 0; tile < program_.tiles; ++tile) {
                Heartbeat::beat();
                simulate(replicate, tile, rows[worker].get());
                measure(replicate, tile, rows[worker].get());
            }
        });
        if (exposures_)
            parallel_for(starts_.back().item, threads,
                         [&](std::size_t item, unsigned) { rank(item); });
        if (program_.wanted.is_allocation()) add_replicates();
        return std::move(results_);
    }

private:
    void simulate(unsigned replicate, unsigned tile, float* rows) const {
        const Tree& tree = program_.tree;
        const unsigned first = tile * tile_paths;
        alignas(64) std::array<float, std::size_t{4}* cpu::slot_size> four = {};
        for (std::size_t place = 0; place < tree.nodes.size(); ++place) {
            const Node& node = tree.nodes[place];
            float* row = rows + place * tree.states * tile_paths;
            for (unsigned state = 0; std::cmp_less(state, tree.states);
                 ++state, row += tile_paths) {
                if (node.dimension >= 0) {
                    const unsigned dimension = node.dimension + state;
                    simd_.sobol_normals(&sobol_tables()[std::size_t{dimension} * sobol_table_words],
                                        first, scramble_of(dimension, 0, replicate, keys_),
                                        tile_paths, row);
                    continue;
                }
                if (state % 4 == 0)
                    simd_.philox_normals({node.counter, state / 4, first, replicate}, keys_,
                                         tile_paths, four.data());
                std::copy_n(&four[std::size_t{state % 4} * cpu::slot_size], tile_paths, row);
            }
            HWY_DYNAMIC_DISPATCH(place_on_tile)(tree, place, rows);
        }
    }

    void measure(unsigned replicate, unsigned tile, float* rows) {
        const std::size_t paths = program_.paths();
        const std::size_t path = (std::size_t{replicate} * program_.tiles + tile) * tile_paths;
        const Program::Start& end = starts_.back();
        float* seeds = seed_rows_ > 0 ? rows + end.gate_row * tile_paths : nullptr;
        if (!results_.forms.empty())
            HWY_DYNAMIC_DISPATCH(read_on_tile)(program_, rows, &results_.forms[path]);
        for (std::size_t set = 0; set < program_.sets.size(); ++set) {
            const Program::Start& start = starts_[set];
            float* adjoints = results_.adjoints.empty()
                                  ? nullptr
                                  : results_.adjoints.data() + replicate * end.term + start.term;
            if (program_.wanted.adjoints == Adjoints::given) {
                HWY_DYNAMIC_DISPATCH(share_on_tile)
                (program_.sets[set], static_cast<int>(start.gate_row), rows,
                 program_.seeds.data() + start.item * part_count * paths + path,
                 static_cast<unsigned>(paths), adjoints);
                continue;
            }
            HWY_DYNAMIC_DISPATCH(measure_on_tile)
            (program_.sets[set], static_cast<int>(start.gate_row), rows, program_.wanted.adjoints,
             &results_.sums[(replicate * end.item + start.item) * sum_count],
             exposures_ ? &exposures_[start.item * paths + path] : nullptr,
             results_.parts.empty() ? nullptr
                                    : &results_.parts[start.item * part_count * paths + path],
             static_cast<unsigned>(paths), adjoints, seeds);
            if (!seeds) continue;
            HWY_DYNAMIC_DISPATCH(sweep_on_tile)
            (program_, program_.sets[set], static_cast<int>(start.gate_row), rows, seeds,
             results_.sweep_sums.data() + replicate * end.sweep_sum + start.sweep_sum);
        }
    }

    void rank(std::size_t item) {
        const std::size_t each = program_.paths() / replicates;
        const float* exposures = &exposures_[item * program_.paths()];
        float* quantiles = &results_.quantiles[item * (replicates + 1)];
        const auto ranked = HWY_DYNAMIC_DISPATCH(ranked_exposure);
        for (unsigned r = 0; r < replicates; ++r)
            quantiles[r] = ranked(exposures + r * each, program_.tiles, program_.rank_among(each));
        quantiles[replicates] =
            ranked(exposures, replicates * program_.tiles, program_.rank_among(program_.paths()));
    }

    void add_replicates() {
        std::vector<float>& adjoints = results_.adjoints;
        const std::size_t terms = starts_.back().term;
        for (std::size_t r = 1; r < replicates; ++r) {
            for (std::size_t i = 0; i < terms; ++i) adjoints[i] += adjoints[r * terms + i];
        }
        adjoints.resize(terms);
    }

    const Program& program_;
    std::vector<Program::Start> starts_;
    PhiloxKeys keys_;
    cpu::Simd<float> simd_ = cpu::best_simd<float>();
    /// They follow those of the gates, and serve each set's sweeps in turn.
    std::size_t seed_rows_ = 0;
    /// By item and path, until their quantiles are found.
    hwy::AlignedFreeUniquePtr<float[]> exposures_;
    Results results_;
};

}  // namespace
}  // namespace ulam::gaussian

ulam::gaussian::Results ulam::cpu::net_sets(const gaussian::Program& program, std::uint64_t seed,
                                            unsigned threads) {
    return gaussian::CpuRun(program, seed).run(threads);
}
#endif
