// Blocks of normals. Highway compiles this file once for each instruction set.
#if defined(ULAM_CPU_NORMALS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef ULAM_CPU_NORMALS_INL
#undef ULAM_CPU_NORMALS_INL
#else
#define ULAM_CPU_NORMALS_INL
#endif

#include "engine/cpu/math-inl.hpp"
#include "engine/cpu/simd.hpp"
#include "engine/random/quantile.hpp"

HWY_BEFORE_NAMESPACE();
namespace ulam::cpu::HWY_NAMESPACE {

using Word = std::uint32_t;
using WordBlock = Word[block_paths];

#if HWY_TARGET == HWY_SCALAR || ULAM_TARGET_IS_SVE
// SVE multiplies for the high words directly, so the compiler makes vectors of this loop.
inline void philox_words(PhiloxWords counter, const PhiloxKeys& keys, int count, WordBlock* out) {
    for (int i = 0; i < count; ++i, ++counter.z) {
        const PhiloxWords words = philox(counter, keys);
        out[0][i] = words.x;
        out[1][i] = words.y;
        out[2][i] = words.z;
        out[3][i] = words.w;
    }
}
#else
/// Counters in the even lanes only, where the widening multiply finds them.
struct HalfCounters {
    Vec<Word> x, y, z, w;

    // Written out, since GCC does not compile an implicit constructor for NEON's target.
    HWY_INLINE HalfCounters() {}

    HWY_INLINE void round(Vec<Word> key_low, Vec<Word> key_high) {
        const Tag<Word> tag;
        const auto from_x = hn::BitCast(tag, hn::MulEven(x, splat(philox_multiplier_x)));
        const auto from_z = hn::BitCast(tag, hn::MulEven(z, splat(philox_multiplier_z)));
        x = hn::Xor3(hn::Reverse2(tag, from_z), y, key_low);
        z = hn::Xor3(hn::Reverse2(tag, from_x), w, key_high);
        y = from_z;
        w = from_x;
    }
};

inline void philox_words(PhiloxWords counter, const PhiloxKeys& shared_keys, int count,
                         WordBlock* out) {
    const Tag<Word> tag;
    // A copy, which the stores below cannot alias.
    const PhiloxKeys keys = shared_keys;
    constexpr int width = hn::MaxLanes(tag);
    // A round waits for the one before, so more run side by side where there are registers.
    constexpr int halves = ULAM_TARGET_IS_AVX512 ? 4 : 2;
    for (int first = 0; first < count; first += halves / 2 * width) {
        HalfCounters all[halves];
#pragma GCC unroll 4
        for (int i = 0; i < halves; ++i) {
            all[i].x = splat(counter.x);
            all[i].y = splat(counter.y);
            all[i].z = hn::Iota(tag, 0) + splat<Word>(counter.z + first + i / 2 * width + i % 2);
            all[i].w = splat(counter.w);
        }
#pragma GCC unroll 10
        for (int round = 0; round < philox_rounds; ++round) {
#pragma GCC unroll 4
            for (HalfCounters& half : all)
                half.round(splat(keys.low[round]), splat(keys.high[round]));
        }
#pragma GCC unroll 2
        for (int i = 0; i < halves; i += 2) {
            const HalfCounters& even = all[i];
            const HalfCounters& odd = all[i + 1];
            const int at = first + i / 2 * width;
            hn::Store(hn::OddEven(hn::DupEven(odd.x), even.x), tag, out[0] + at);
            hn::Store(hn::OddEven(hn::DupEven(odd.y), even.y), tag, out[1] + at);
            hn::Store(hn::OddEven(hn::DupEven(odd.z), even.z), tag, out[2] + at);
            hn::Store(hn::OddEven(hn::DupEven(odd.w), even.w), tag, out[3] + at);
        }
    }
}
#endif

/// A uniform from a random word: (word + ½)/2³².
HWY_INLINE Vec<float> uniform(Vec<Word> word) {
    return hn::MulAdd(hn::ConvertTo(Tag<float>(), word), splat(0x1p-32F), splat(0x1p-33F));
}

/// The radius comes from a uniform, and the angle is π/2³¹ times a signed word.
inline void box_muller(const Word* radii, const Word* angles, int count, float* cosines,
                       float* sines) {
    const Tag<float> tag;
    const Tag<Word> words;
    // Two short loops overlap more of their turns than one long one.
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
        const auto log = log2_of_positive(uniform(hn::Load(words, radii + i)));
        hn::Store(hn::Mul(log, splat(-2 * std::numbers::ln2_v<float>)), tag, sines + i);
    }
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
        const auto radius = sqrt_of(hn::Load(tag, sines + i));
        // Dropping the top bit turns by a half circle, or not at all, into [−π/2, π/2).
        const Vec<Word> angle = hn::Load(words, angles + i);
        const Vec<Word> folded = hn::Add(angle, angle);
        const auto turned = hn::And(hn::Xor(angle, folded), splat<Word>(1U << 31));
        const auto signed_radius = hn::Xor(radius, hn::BitCast(tag, turned));
        const auto x =
            hn::Mul(hn::ConvertTo(tag, hn::BitCast(Tag<std::int32_t>(), folded)), splat(0x1p-32F));
        const auto x2 = hn::Mul(x, x);
        const auto cosine = hn::MulAdd(horner(x2, polynomials::cos_pi), x2, splat(1.0F));
        const auto sine = hn::Mul(horner(x2, polynomials::sin_pi), x);
        hn::Store(hn::Mul(cosine, signed_radius), tag, cosines + i);
        hn::Store(hn::Mul(sine, signed_radius), tag, sines + i);
    }
}

inline void box_muller(const Word* radii, const Word* angles, int count, double* cosines,
                       double* sines) {
    const Tag<double> tag;
    const hn::Rebind<std::int32_t, Tag<double>> ints;
    const hn::Rebind<Word, Tag<double>> words;
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
        const auto centred = hn::Xor(hn::Load(words, radii + i), hn::Set(words, 1U << 31));
        const auto u = hn::MulAdd(hn::PromoteTo(tag, hn::BitCast(ints, centred)), splat(0x1p-32),
                                  splat(0.5 + 0x1p-33));
        const auto radius = hn::Sqrt(hn::Mul(hn::Log(tag, u), splat(-2.0)));
        const auto angle =
            hn::Mul(hn::PromoteTo(tag, hn::BitCast(ints, hn::Load(words, angles + i))),
                    splat(std::numbers::pi * 0x1p-31));
        hn::Store(hn::Mul(radius, hn::Cos(tag, angle)), tag, cosines + i);
        hn::Store(hn::Mul(radius, hn::Sin(tag, angle)), tag, sines + i);
    }
}

template <class Real>
void philox_normals(PhiloxWords counter, const PhiloxKeys& keys, int count, Real* out) {
    HWY_ALIGN WordBlock words[4];
    philox_words(counter, keys, count, words);
    box_muller(words[0], words[1], count, out, out + slot_size);
    box_muller(words[2], words[3], count, out + 2 * slot_size, out + 3 * slot_size);
}

template <int Shift>
HWY_INLINE Vec<Word> swap_bits(Vec<Word> x, Word low_parts) {
    const Vec<Word> mask = splat(low_parts);
    return hn::Or(hn::And(hn::ShiftRight<Shift>(x), mask),
                  hn::AndNot(mask, hn::ShiftLeft<Shift>(x)));
}

HWY_INLINE Vec<Word> reverse_bits(Vec<Word> x) {
    x = swap_bits<4>(swap_bits<2>(swap_bits<1>(x, 0x55555555), 0x33333333), 0x0F0F0F0F);
    return hn::RotateRight<16>(swap_bits<8>(x, 0x00FF00FF));
}

/// Φ⁻¹((word + ½)/2³²), from the distance to the nearer end so that both tails keep their digits.
inline void quantiles(const Word* words, int count, float* out) {
    const Tag<float> tag;
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
        const Vec<Word> word = hn::Load(Tag<Word>(), words + i);
        const auto u = uniform(hn::Min(word, hn::Not(word)));
        const auto w =
            hn::Neg(log2_of_positive(hn::Mul(hn::MulAdd(u, splat(-4.0F), splat(4.0F)), u)));
        auto ratio = horner(hn::Sub(w, splat(3.5F)), polynomials::quantile_centre);
        const auto in_tail = hn::Gt(w, splat(polynomials::quantile_switch));
        if (!hn::AllFalse(tag, in_tail)) {
            const auto tail =
                horner(hn::Sub(hn::Sqrt(hn::Abs(w)), splat(4.0F)), polynomials::quantile_tail);
            ratio = hn::IfThenElse(in_tail, tail, ratio);
        }
        const auto below = hn::Mul(ratio, hn::MulAdd(u, splat(2.0F), splat(-1.0F)));
        hn::Store(hn::Xor(below, hn::BitCast(tag, hn::And(word, splat<Word>(1U << 31)))), tag,
                  out + i);
    }
}

inline void quantiles(const Word* words, int count, double* out) {
    for (int i = 0; i < count; ++i) out[i] = normal_quantile((words[i] + 0.5) * 0x1p-32);
}

template <class Real>
void sobol_normals(const Word* table, Word first, Scramble scramble, int count, Real* out) {
    const Tag<Word> tag;
    const Word high = table[256 + (first >> 8 & 255)] ^ table[512 + (first >> 16 & 255)] ^
                      table[768 + (first >> 24)];
    HWY_ALIGN WordBlock words;
    for (int i = 0; i < count; i += static_cast<int>(hn::Lanes(tag))) {
        // `scrambled`, on vectors.
        Vec<Word> x = hn::Xor(hn::LoadU(tag, table + (first & 255) + i), splat(high));
        x = hn::Xor(x, hn::Mul(x, splat(scramble_constants[0])));
        x = hn::Mul(hn::Add(x, splat(scramble.addend)), splat(scramble.multiplier));
        x = hn::Xor(x, hn::Mul(x, splat(scramble_constants[1])));
        x = hn::Xor(x, hn::Mul(x, splat(scramble_constants[2])));
        hn::Store(reverse_bits(x), tag, words + i);
    }
    quantiles(words, count, out);
}

}  // namespace ulam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
