#include "engine/cpu/regress.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/device/regression.hpp"
#include "engine/runtime/targets.hpp"

#define HWY_TARGET_INCLUDE "engine/cpu/regress.cpp"
#include <hwy/foreach_target.h>

#include "engine/cpu/math-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace ulam::cpu::HWY_NAMESPACE {

/// Paths whose columns stay in the first-level cache.
constexpr int tile = 128;
constexpr int vector_lanes = static_cast<int>(hn::MaxLanes(Tag<double>()));

class Regression {
public:
    Regression(const Training& training, const float* outputs)
        : outputs_(outputs),
          paths_(training.all_paths()),
          decisions_(training.decisions),
          hedge_stiffness_(training.hedge_stiffness),
          layout_(training.layout()),
          terms_(basis::terms_of(layout_.regressors)),
          columns_{layout_.terms},
          rule_(static_cast<std::size_t>(decisions_) * layout_.lanes()),
          values_(output(decisions_, basis::stop), output(decisions_, basis::stop) + paths_),
          design_(columns_.width() + 3) {}

    Rule run() && {
        std::vector<double> equations;
        std::vector<double> pivots(columns_.count());
        for (int decision = decisions_ - 1; decision >= 0; --decision) {
            standardise(decision);
            equations.assign(columns_.count() * columns_.width(), 0);
            for (std::size_t first = 0; first < paths_; first += tile) {
                if (decision + 1 < decisions_) apply(decision + 1, first);
                fill_design(decision, first);
                add_products(equations);
            }
            for (int row = 0; row < columns_.count(); ++row) {
                for (int column = 0; column < row; ++column) {
                    equations[row * columns_.width() + column] =
                        equations[column * columns_.width() + row];
                }
            }
            regression::lean_on_next_hedge(layout_, equations.data(), hedge_stiffness_,
                                           rule_of(decision), decision + 1 == decisions_);
            regression::solve(layout_, equations.data(), pivots.data(), static_cast<double>(paths_),
                              rule_of(decision), 0, 1, [] {});
        }
        return std::move(rule_);
    }

private:
    using Doubles = Vec<double>;
    /// An array of vectors, which SVE does not allow as such.
    template <int Count>
    class Vectors {
    public:
        HWY_INLINE Doubles operator[](int index) const {
            return hn::Load(Tag<double>(), lanes_ + index * vector_lanes);
        }
        HWY_INLINE void set(int index, Doubles value) {
            hn::Store(value, Tag<double>(), lanes_ + index * vector_lanes);
        }

    private:
        alignas(64) double lanes_[Count * vector_lanes];
    };
    using Regressors = Vectors<basis::most_regressors + 1>;
    struct alignas(64) Column {
        std::array<double, tile> paths = {};
    };

    [[nodiscard]] const float* output(int decision, int which) const {
        return outputs_ + (decision * (basis::regressor + layout_.regressors) + which) * paths_;
    }
    float* rule_of(int decision) { return &rule_[decision * layout_.lanes()]; }

    [[nodiscard]] HWY_INLINE Doubles load(int decision, int which, std::size_t path) const {
        const hn::Rebind<float, Tag<double>> floats;
        return hn::PromoteTo(Tag<double>(), hn::LoadU(floats, output(decision, which) + path));
    }

    [[nodiscard]] HWY_INLINE Doubles move(int decision, std::size_t path) const {
        return hn::Sub(load(decision + 1, basis::martingale, path),
                       load(decision, basis::martingale, path));
    }

    /// A standardised regressor. Number `regressors` is the hedge's.
    HWY_INLINE Doubles standard(int decision, int which, std::size_t path) {
        const bool hedges = which == layout_.regressors;
        const double limit = hedges ? basis::hedge_limit : basis::regressor_limit;
        const float* rule = rule_of(decision);
        const Doubles raw = hn::MulAdd(
            load(decision, basis::regressor + (hedges ? 0 : which), path),
            splat<double>(rule[layout_.scale(which)]), splat<double>(rule[layout_.shift(which)]));
        return hn::Max(hn::Min(raw, splat(limit)), splat(-limit));
    }

    void standardise(int decision) {
        const Tag<double> tag;
        for (int which = 0; which <= layout_.regressors; ++which) {
            const bool hedges = which == layout_.regressors;
            Doubles count = hn::Zero(tag);
            Doubles sum = count;
            Doubles squares = count;
            for (std::size_t path = 0; path < paths_; path += vector_lanes) {
                const Doubles counts =
                    hedges ? splat(1.0) : hn::Abs(load(decision, basis::side, path));
                const Doubles x =
                    hn::Mul(counts, load(decision, basis::regressor + (hedges ? 0 : which), path));
                count = hn::Add(count, counts);
                sum = hn::Add(sum, x);
                squares = hn::MulAdd(x, x, squares);
            }
            regression::standardise(
                total(count), total(sum), total(squares), [](double x) { return std::sqrt(x); },
                rule_of(decision) + layout_.scale(which));
        }
    }

    static HWY_INLINE double total(Doubles lanes) {
        return hn::GetLane(hn::SumOfLanes(Tag<double>(), lanes));
    }

    /// The columns and the target of one tile.
    void fill_design(int decision, std::size_t first) {
        const Tag<double> tag;
        Regressors regressors;
        for (int i = 0; i < tile; i += vector_lanes) {
            const auto column = [&](int index) { return &design_[index].paths[i]; };
            const std::size_t path = first + i;
            for (int which = 0; which <= layout_.regressors; ++which) {
                regressors.set(which, standard(decision, which, path));
            }
            const Doubles allowed = hn::Abs(load(decision, basis::side, path));
            hn::Store(allowed, tag, column(0));
            for (int term = 1; term < terms_.count; ++term) {
                const basis::Term factors = terms_.terms[term];
                hn::Store(
                    hn::Mul(hn::Load(tag, column(factors.parent)), regressors[factors.regressor]),
                    tag, column(term));
            }
            Doubles idle = hn::Sub(splat(1.0), allowed);
            Doubles hedge = move(decision, path);
            for (int power = 0; power < basis::hedge_terms; ++power) {
                if (power < regression::idle_terms)
                    hn::Store(idle, tag, column(columns_.idle(power)));
                hn::Store(hedge, tag, column(columns_.hedge(power)));
                idle = hn::Mul(idle, regressors[layout_.regressors]);
                hedge = hn::Mul(hedge, regressors[layout_.regressors]);
            }
            hn::Store(hn::Sub(hn::LoadU(tag, &values_[path]), load(decision, basis::stop, path)),
                      tag, column(columns_.count()));
        }
    }

    /// The upper triangle, four entries at a time. `design_` has spare columns for the last four.
    void add_products(std::vector<double>& equations) const {
        const Tag<double> tag;
        for (int row = 0; row < columns_.count(); ++row) {
            for (int first = row; first < columns_.width(); first += 4) {
                // No path has both the rule's terms and the idle ones.
                if (row < columns_.terms && first >= columns_.terms) {
                    first = std::max(first, columns_.hedge(0));
                }
                Doubles a = hn::Zero(tag);
                Doubles b = a;
                Doubles c = a;
                Doubles d = a;
                for (int i = 0; i < tile; i += vector_lanes) {
                    const Doubles x = hn::Load(tag, &design_[row].paths[i]);
                    a = hn::MulAdd(x, hn::Load(tag, &design_[first].paths[i]), a);
                    b = hn::MulAdd(x, hn::Load(tag, &design_[first + 1].paths[i]), b);
                    c = hn::MulAdd(x, hn::Load(tag, &design_[first + 2].paths[i]), c);
                    d = hn::MulAdd(x, hn::Load(tag, &design_[first + 3].paths[i]), d);
                }
                const std::array sums = {total(a), total(b), total(c), total(d)};
                for (int j = 0; j < 4 && first + j < columns_.width(); ++j)
                    equations[row * columns_.width() + first + j] += sums[j];
            }
        }
    }

    /// Brings one tile's values back over a decision whose rule is fitted.
    void apply(int decision, std::size_t first) {
        const Tag<double> tag;
        const float* rule = rule_of(decision);
        Regressors regressors;
        Vectors<basis::most_terms> terms;
        terms.set(0, splat(1.0));
        for (std::size_t path = first; path < first + tile; path += vector_lanes) {
            for (int which = 0; which <= layout_.regressors; ++which) {
                regressors.set(which, standard(decision, which, path));
            }
            Doubles estimate = splat<double>(rule[layout_.coefficient(0)]);
            for (int term = 1; term < terms_.count; ++term) {
                const basis::Term factors = terms_.terms[term];
                terms.set(term, hn::Mul(terms[factors.parent], regressors[factors.regressor]));
                estimate = hn::MulAdd(terms[term], splat<double>(rule[layout_.coefficient(term)]),
                                      estimate);
            }
            Doubles ratio = hn::Zero(tag);
            for (int power = basis::hedge_terms - 1; power >= 0; --power) {
                ratio = hn::MulAdd(ratio, regressors[layout_.regressors],
                                   splat<double>(rule[layout_.hedge(power)]));
            }
            const Doubles hedged =
                hn::NegMulAdd(ratio, move(decision, path), hn::LoadU(tag, &values_[path]));
            const auto exercises =
                hn::Lt(hn::Mul(load(decision, basis::side, path), estimate), hn::Zero(tag));
            hn::StoreU(hn::IfThenElse(exercises, load(decision, basis::stop, path), hedged), tag,
                       &values_[path]);
        }
    }

    const float* outputs_;
    std::size_t paths_;
    int decisions_;
    double hedge_stiffness_;
    basis::Layout layout_;
    basis::Terms terms_;
    regression::Columns columns_;
    Rule rule_;
    std::vector<double> values_;
    std::vector<Column> design_;
};

Rule fit_rule(const Training& training, const float* outputs) {
    return Regression(training, outputs).run();
}

}  // namespace ulam::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ulam::cpu {

HWY_EXPORT(fit_rule);

Rule regress(const Training& training, const float* outputs) {
    return HWY_DYNAMIC_DISPATCH(fit_rule)(training, outputs);
}

}  // namespace ulam::cpu
#endif
