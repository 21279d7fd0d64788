#include "engine/cpu/row_tasks.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <stdexcept>

#include "engine/cpu/bytecode.hpp"
#include "engine/gaussian/records.hpp"
#include "engine/runtime/targets.hpp"

#define HWY_TARGET_INCLUDE "engine/cpu/row_tasks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#define ULAM_INLINE inline
#define ULAM_UNROLL _Pragma("GCC unroll 4")
#define ULAM_ONCE
#define ULAM_SHARED

HWY_BEFORE_NAMESPACE();
namespace ulam::rows::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
using Tag = hn::CappedTag<float, 16>;

constexpr int team_size = 1;
constexpr int crew_size = 1;

inline int rank() { return 0; }
inline void sync() {}
template <class T, class Operation>
T across_crew(T own, Operation /*operation*/) {
    return own;
}
inline unsigned votes(bool vote) { return vote ? 1 : 0; }
inline unsigned bits_in(unsigned word) { return word; }
template <class T>
void add_at_once(T& sum, T term) {
    sum += term;
}
template <class T>
T* in_device(T* pointer) {
    return pointer;
}
inline void fetch_early(const void* first, const void* last) {
    __builtin_prefetch(first);
    __builtin_prefetch(last);
}

/// Sums of the products of four rows with two others. SVE's vectors cannot be in arrays.
#define ULAM_EACH_SUM(Do) Do(0, 0) Do(0, 1) Do(1, 0) Do(1, 1) Do(2, 0) Do(2, 1) Do(3, 0) Do(3, 1)
#define ULAM_START_SUM(i, j) auto sum##i##j = hn::Zero(Tag());

class Products {
public:
    Products(int columns, double* products) : columns_(columns), products_(products) {
        std::fill_n(products, columns * (columns + 1) / 2, 0.0);
    }

    void add(const float* tile, int pitch, int count) const {
        for (int i = 0; i < columns_; i += 4) {
            for (int j = 0; j < i + 4; j += 2) add_block(tile, pitch, count, i, j);
        }
    }
    void finish(double* /*room*/) const {}

private:
    void add_block(const float* tile, int pitch, int count, int first, int second) const {
        const Tag tag;
        const float* left = tile + first * pitch;
        const float* right = tile + second * pitch;
        ULAM_EACH_SUM(ULAM_START_SUM)
        for (int row = 0; row < count; row += static_cast<int>(hn::Lanes(tag))) {
#define ULAM_ADD(i, j)                                             \
    sum##i##j = hn::MulAdd(hn::LoadU(tag, left + (i)*pitch + row), \
                           hn::LoadU(tag, right + (j)*pitch + row), sum##i##j);
            ULAM_EACH_SUM(ULAM_ADD)
#undef ULAM_ADD
        }
#define ULAM_KEEP(i, j)                                                    \
    if (second + (j) <= first + (i))                                       \
        products_[(first + (i)) * (first + (i) + 1) / 2 + second + (j)] += \
            hn::GetLane(hn::SumOfLanes(tag, sum##i##j));
        ULAM_EACH_SUM(ULAM_KEEP)
#undef ULAM_KEEP
    }

    int columns_;
    double* products_;
};

#include "engine/rows/stages-inl.hpp"

void do_any_task(Stage stage, const Work& work, unsigned task) {
    switch (stage) {
        case Stage::check: return do_task<Stage::check>(work, task);
        case Stage::convert: return do_task<Stage::convert>(work, task);
        case Stage::survey: return do_task<Stage::survey>(work, task);
        case Stage::add: return do_task<Stage::add>(work, task);
        case Stage::weigh: return do_task<Stage::weigh>(work, task);
        case Stage::add_formulas: return do_task<Stage::add_formulas>(work, task);
        case Stage::weigh_formulas: return do_task<Stage::weigh_formulas>(work, task);
        case Stage::measure: return do_task<Stage::measure>(work, task);
        case Stage::allocate: return do_task<Stage::allocate>(work, task);
        default: throw std::logic_error("this stage has no list of tasks");
    }
}

void fit_bundles(const Fit& fit, int mark, unsigned paths) {
    Bench bench;
    std::vector<Bundle> open = {{0, mark, 0, paths, 0, Bundle::Step::split_by_flags, 0},
                                {0, mark, 0, paths, 0, Bundle::Step::gather, 0}};
    while (!open.empty()) {
        const Children children = Bundler(fit, open.back(), paths, bench).take_step();
        open.pop_back();
        open.insert(open.end(), children.at, children.at + children.count);
    }
}

void blend_rows(const Blend& blend, const float* weights, const float* normals, std::size_t pitch,
                int step, int paths, float* draws) {
    const Tag tag;
    const auto lanes = static_cast<int>(hn::Lanes(tag));
    const auto is_needed = [&](int steps) { return steps > std::max(step, 0); };
    for (int first = 0; first < blend_motions; first += 4) {
        if (std::none_of(blend.steps + first, blend.steps + first + 4, is_needed)) continue;
        const float* own = weights + blend.first_weight + first;
        // The weights are triangular.
        unsigned streams = blend.end_stream - blend.first_stream;
        while (streams > 0 && std::count(own + (streams - 1) * blend_motions,
                                         own + (streams - 1) * blend_motions + 4, 0.0F) == 4)
            --streams;
        for (int path = 0; path < paths; path += 2 * lanes) {
            ULAM_EACH_SUM(ULAM_START_SUM)
            const float* normal = normals + blend.first_stream * pitch + path;
            for (unsigned stream = 0; stream < streams; ++stream, normal += pitch) {
#define ULAM_ADD(i, j)                                                      \
    sum##i##j = hn::MulAdd(hn::Set(tag, own[stream * blend_motions + (i)]), \
                           hn::LoadU(tag, normal + (j)*lanes), sum##i##j);
                ULAM_EACH_SUM(ULAM_ADD)
#undef ULAM_ADD
            }
#define ULAM_KEEP(i, j)                                                                           \
    if (is_needed(blend.steps[first + (i)]))                                                      \
        hn::StoreU(sum##i##j, tag,                                                                \
                   draws + Size{blend.first_rows[first + (i)] + step} * cpu::block_paths + path + \
                       (j)*lanes);
            ULAM_EACH_SUM(ULAM_KEEP)
#undef ULAM_KEEP
        }
    }
}

#undef ULAM_START_SUM
#undef ULAM_EACH_SUM

}  // namespace ulam::rows::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulam::rows {

HWY_EXPORT(do_any_task);
HWY_EXPORT(fit_bundles);
HWY_EXPORT(blend_rows);

void do_task_on_cpu(Stage stage, const Work& work, unsigned task) {
    HWY_DYNAMIC_DISPATCH(do_any_task)(stage, work, task);
}

void fit_on_cpu(const Fit& fit, int mark, unsigned paths) {
    HWY_DYNAMIC_DISPATCH(fit_bundles)(fit, mark, paths);
}

void blend_on_cpu(const Blend& blend, const float* weights, const float* normals, std::size_t pitch,
                  int step, int paths, float* draws) {
    HWY_DYNAMIC_DISPATCH(blend_rows)(blend, weights, normals, pitch, step, paths, draws);
}

}  // namespace ulam::rows
#endif
