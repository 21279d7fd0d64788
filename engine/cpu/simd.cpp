#include "engine/cpu/simd.hpp"

#include <algorithm>
#include <utility>

// No processor that lacks SSE4 is worth a target of its own.
#define HWY_DISABLED_TARGETS (HWY_SSSE3 | HWY_AVX3_DL)
#define HWY_TARGET_INCLUDE "engine/cpu/simd.cpp"
#include <hwy/foreach_target.h>

#include "engine/cpu/normals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ulam::cpu::HWY_NAMESPACE {

using ir::Op;

template <class Real>
constexpr int lanes = static_cast<int>(hn::MaxLanes(Tag<Real>()));

template <class Real, Op op>
HWY_INLINE Vec<Real> compute(Vec<Real> a, Vec<Real> b, Vec<Real> c) {
    if constexpr (op == Op::add) return a + b;
    if constexpr (op == Op::subtract) return a - b;
    if constexpr (op == Op::multiply) return a * b;
    if constexpr (op == Op::divide) return quotient_of(a, b);
    if constexpr (op == Op::fma) return hn::MulAdd(a, b, c);
    if constexpr (op == Op::min) return hn::Min(a, b);
    if constexpr (op == Op::max) return hn::Max(a, b);
    if constexpr (op == Op::abs) return hn::Abs(a);
    if constexpr (op == Op::sqrt) return sqrt_of(a);
    if constexpr (op == Op::exp2) return exp2_of(a);
    if constexpr (op == Op::log2) return log2_of<Real>(a);
    if constexpr (op == Op::normal_cdf) return normal_cdf_of(a);
    if constexpr (op == Op::less) return hn::IfThenElseZero(a < b, splat<Real>(1));
    if constexpr (op == Op::less_equal) return hn::IfThenElseZero(a <= b, splat<Real>(1));
    if constexpr (op == Op::select) return hn::IfThenElse(a == splat<Real>(0), c, b);
}

template <class Real, bool Varying>
class Operand {
public:
    HWY_INLINE Operand(const Frame<Real>& frame, int offset)
        : slot_(Varying ? frame.slots + offset : nullptr),
          scalar_(Varying ? 0 : frame.scalars[offset]) {}

    HWY_INLINE Vec<Real> operator[](int path) const {
        if constexpr (Varying) return hn::Load(Tag<Real>(), slot_ + path);
        return splat(scalar_);
    }

private:
    const Real* slot_;
    Real scalar_;
};

template <class Real, Op op, int Varying>
void lanewise(const Code& code, const Frame<Real>& frame) {
    const Operand<Real, (Varying & 1) != 0> a(frame, code.in[0]);
    const Operand<Real, (Varying & 2) != 0> b(frame, code.in[1]);
    const Operand<Real, (Varying & 4) != 0> c(frame, code.in[2]);
    if constexpr (Varying == 0) {
        frame.scalars[code.out] = hn::GetLane(compute<Real, op>(a[0], b[0], c[0]));
    } else {
        Real* out = frame.slots + code.out;
        const int count = frame.lists[code.list].count;
        if (count == block_paths) {
            // Known in advance, the loop needs no set-up and its end is predicted.
#pragma GCC unroll 16
            for (int i = 0; i < block_paths; i += lanes<Real>) {
                hn::Store(compute<Real, op>(a[i], b[i], c[i]), Tag<Real>(), out + i);
            }
            return;
        }
        for (int i = 0; i < count; i += 2 * lanes<Real>) {
            for (const int path : {i, i + lanes<Real>}) {
                hn::Store(compute<Real, op>(a[path], b[path], c[path]), Tag<Real>(), out + path);
            }
        }
    }
}

template <class Real, bool Varying>
HWY_INLINE void copy_to(Real* out, const Frame<Real>& frame, int offset) {
    const Operand<Real, Varying> from(frame, offset);
    const int count = frame.lists[0].count;
    for (int i = 0; i < count; i += lanes<Real>) hn::Store(from[i], Tag<Real>(), out + i);
}

template <class Real, bool Varying>
void copy(const Code& code, const Frame<Real>& frame) {
    copy_to<Real, Varying>(frame.slots + code.out, frame, code.in[0]);
}

template <class Real>
void find(const Code& code, const Frame<Real>& frame) {
    const Operand<Real, true> condition(frame, code.in[0]);
    const hn::RebindToSigned<Tag<Real>> tag;
    const int count = frame.lists[0].count;
    PathList<Real>& list = frame.lists[code.list];
    std::size_t found = 0;
    for (int i = 0; i < count; i += lanes<Real>) {
        const auto holds = hn::RebindMask(tag, condition[i] != splat<Real>(0));
        const auto paths = hn::Iota(tag, 0) + hn::Set(tag, i);
        hn::StoreU(hn::Compress(paths, holds), tag, list.paths.data() + found);
        found += hn::CountTrue(tag, holds);
    }
    list.count = static_cast<int>(found);
}

template <class Real>
void gather(const Code& code, const Frame<Real>& frame) {
    const PathList<Real>& list = frame.lists[code.list];
    const Real* from = frame.slots + code.in[0];
    Real* out = frame.slots + code.out;
    // Not by the gather instruction, which microcode makes slow on many processors.
    for (int first = 0; first < list.count; first += 16) {
        for (int i = first; i < first + 16; ++i) out[i] = from[list.paths[i]];
    }
}

template <class Real, bool OthersVary>
void scatter(const Code& code, const Frame<Real>& frame) {
    const PathList<Real>& list = frame.lists[code.list];
    const Real* from = frame.slots + code.in[0];
    Real* out = frame.slots + code.out;
    if (!OthersVary || code.out != code.in[1]) copy_to<Real, OthersVary>(out, frame, code.in[1]);
    // Whole groups of eight, so that the loop's end is easier to predict. The last path is written
    // again in the place of those missing.
    const int last = list.count - 1;
    for (int first = 0; first <= last; first += 8) {
        for (int i = 0; i < 8; ++i) {
            const int at = std::min(first + i, last);
            out[list.paths[at]] = from[at];
        }
    }
}

template <class Real>
void transform(Real* x, const Real* y, Real* y_out, std::array<Real, 4> matrix, int count) {
    const Tag<Real> tag;
    for (int i = 0; i < count; i += lanes<Real>) {
        const Vec<Real> old_x = hn::Load(tag, x + i);
        const Vec<Real> old_y = hn::Load(tag, y + i);
        hn::Store(hn::MulAdd(splat(matrix[1]), old_y, splat(matrix[0]) * old_x), tag, x + i);
        hn::Store(hn::MulAdd(splat(matrix[3]), old_y, splat(matrix[2]) * old_x), tag, y_out + i);
    }
}

HWY_INLINE Vec<double> load_doubles(const double* from) { return hn::Load(Tag<double>(), from); }
HWY_INLINE Vec<double> load_doubles(const float* from) {
    return hn::PromoteTo(Tag<double>(), hn::Load(hn::Rebind<float, Tag<double>>(), from));
}

template <class Real>
void accumulate(Real* values, int count, BlockSums& sums) {
    const Tag<double> tag;
    for (int i = count; i % lanes<double> != 0; ++i) values[i] = 0;
    Vec<double> sum = hn::Zero(tag);
    Vec<double> magnitudes = sum;
    Vec<double> squares = sum;
    for (int i = 0; i < count; i += lanes<double>) {
        const Vec<double> value = load_doubles(values + i);
        sum = sum + value;
        magnitudes = magnitudes + hn::Abs(value);
        squares = hn::MulAdd(value, value, squares);
    }
    sums.sum += hn::GetLane(hn::SumOfLanes(tag, sum));
    sums.magnitudes += hn::GetLane(hn::SumOfLanes(tag, magnitudes));
    sums.squares += hn::GetLane(hn::SumOfLanes(tag, squares));
}

template <class Real, Op op, int... Varying>
void add_variants(Simd<Real>& simd, std::integer_sequence<int, Varying...> /*all*/) {
    ((simd.routines[routine_of(op, Varying)] = lanewise<Real, op, Varying>), ...);
}

template <class Real, int Operands, Op... ops>
void add_routines(Simd<Real>& simd) {
    (add_variants<Real, ops>(simd, std::make_integer_sequence<int, 1 << Operands>()), ...);
}

template <class Real>
Simd<Real> make_simd() {
    Simd<Real> simd{
        {}, philox_normals<Real>, sobol_normals<Real>, transform<Real>, accumulate<Real>};
    add_routines<Real, 1, Op::abs, Op::sqrt, Op::exp2, Op::log2, Op::normal_cdf>(simd);
    add_routines<Real, 2, Op::add, Op::subtract, Op::multiply, Op::divide, Op::min, Op::max,
                 Op::less, Op::less_equal>(simd);
    add_routines<Real, 3, Op::fma, Op::select>(simd);
    simd.routines[routine_of(Action::copy, 0)] = copy<Real, false>;
    simd.routines[routine_of(Action::copy, 1)] = copy<Real, true>;
    simd.routines[routine_of(Action::find, 1)] = find<Real>;
    simd.routines[routine_of(Action::gather, 1)] = gather<Real>;
    simd.routines[routine_of(Action::scatter, 1)] = scatter<Real, false>;
    simd.routines[routine_of(Action::scatter, 3)] = scatter<Real, true>;
    return simd;
}

Simd<float> float_simd() { return make_simd<float>(); }
Simd<double> double_simd() { return make_simd<double>(); }
const char* target_name() {
    return HWY_TARGET == HWY_AVX3 ? "AVX-512" : hwy::TargetName(HWY_TARGET);
}

}  // namespace ulam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulam::cpu {

HWY_EXPORT(float_simd);
HWY_EXPORT(double_simd);
HWY_EXPORT(target_name);

template <>
Simd<float> best_simd() {
    return HWY_DYNAMIC_DISPATCH(float_simd)();
}

template <>
Simd<double> best_simd() {
    return HWY_DYNAMIC_DISPATCH(double_simd)();
}

std::string simd_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace ulam::cpu
#endif
