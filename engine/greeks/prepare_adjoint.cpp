#include "engine/greeks/prepare_adjoint.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "engine/compile/evaluator.hpp"

#include "models/base/black.hpp"

namespace ulam {
namespace {

using ir::Id;
using ir::Op;

/// The derivatives of a lanewise instruction's `value` in each of its operands.
std::array<double, 3> partials(Op op, double a, double b, double value) {
    switch (op) {
        case Op::add: return {1, 1};
        case Op::subtract: return {1, -1};
        case Op::multiply: return {b, a};
        case Op::divide: return {1 / b, -value / b};
        case Op::min: return {a < b ? 1.0 : 0, a < b ? 0 : 1.0};
        case Op::max: return {a > b ? 1.0 : 0, a > b ? 0 : 1.0};
        case Op::abs: return {a < 0 ? -1.0 : 1.0};
        case Op::sqrt: return {0.5 / value};
        case Op::exp2: return {std::numbers::ln2 * value};
        case Op::log2: return {std::numbers::log2e / a};
        case Op::normal_cdf: return {normal_density(a)};
        case Op::normal_quantile: return {1 / normal_density(value)};
        case Op::select:
        case Op::branch: return {0, a != 0 ? 1.0 : 0, a != 0 ? 0 : 1.0};
        default: return {};
    }
}

class Sweep {
public:
    Sweep(const Prepare& prepare, const ir::Inputs& inputs, const InputAdjoints& out)
        : prepare_(prepare),
          inputs_(inputs),
          out_(out),
          values_(prepare.code, inputs),
          adjoints_(values_.offset(prepare.code.size())),
          is_touched_(adjoints_.size()) {}

    void run(std::span<const SegmentTimes> segments, std::span<const double> sums) {
        const std::size_t first = prepare_.first_per_segment;
        const std::size_t shared = 1 + prepare_.shared_sums.lanes;
        values_.run(0, first, {});
        seed(prepare_.shared_sums, sums, 1);
        // The last segment goes first, since the shared parameters were read in it.
        for (segment_ = segments.size(); segment_-- > 0;) {
            values_.run(first, prepare_.code.size(), segments[segment_]);
            seed(prepare_.segment_sums, sums, shared + segment_ * prepare_.segment_sums.lanes);
            sweep(first, prepare_.code.size());
            if (prepare_.segment_sums.lanes == 0) break;
        }
        sweep(0, first);
    }

private:
    void seed(const Prepare::Layout& table, std::span<const double> sums, std::size_t position) {
        const std::size_t width = sums.size() / replicates;
        for (const Id id : table.values) {
            for (int lane = 0; lane < prepare_.code[id].width; ++lane, ++position) {
                ReplicateMeans& adjoint = touch(values_.place(id, lane));
                for (unsigned i = 0; i < replicates; ++i) adjoint[i] += sums[i * width + position];
            }
        }
    }

    ReplicateMeans& touch(int place) {
        is_touched_[place] = 1;
        return adjoints_[place];
    }

    /// A zero on either side keeps an infinity on the other from spreading.
    static void add(ReplicateMeans& sum, double partial, const ReplicateMeans& adjoint) {
        if (partial == 0) return;
        if (std::isfinite(partial)) {
            // Without a test, and on a copy that `sum` cannot overlap, this loop is vectorised.
            const ReplicateMeans copy = adjoint;
            for (unsigned i = 0; i < replicates; ++i) sum[i] += partial * copy[i];
            return;
        }
        for (unsigned i = 0; i < replicates; ++i)
            sum[i] += adjoint[i] == 0 ? 0 : partial * adjoint[i];
    }

    void add(Id id, int lane, double partial, const ReplicateMeans& adjoint) {
        if (id != ir::none && partial != 0) add(touch(values_.place(id, lane)), partial, adjoint);
    }

    void sweep(std::size_t first, std::size_t last) {
        for (auto id = static_cast<Id>(last); id-- > static_cast<Id>(first);) {
            if (prepare_.code[id].op == Op::cholesky) pass_cholesky(id);
            for (int lane = 0; lane < prepare_.code[id].width; ++lane) {
                const int place = values_.place(id, lane);
                if (std::exchange(is_touched_[place], 0) == 0) continue;
                ReplicateMeans& adjoint = adjoints_[place];
                if (std::ranges::all_of(adjoint, [](double one) { return one == 0; })) continue;
                pass(id, lane, adjoint);
                adjoint = {};
            }
        }
    }

    void pass(Id id, int lane, const ReplicateMeans& adjoint) {
        const ir::Instruction& instruction = prepare_.code[id];
        const auto [a, b, c] = instruction.operands;
        const int index = instruction.index + lane;
        const double value = values_.at(id, lane);
        switch (instruction.op) {
            case Op::quote: return out_.quote(index, adjoint);
            case Op::segment_start: return out_.time(segment_, adjoint);
            case Op::segment_end: return out_.time(segment_ + 1, adjoint);
            case Op::slice: return add(a, index, 1, adjoint);
            case Op::lookup: {
                const ir::Curve& curve = inputs_.curves[index];
                if (curve.kind == ir::Curve::Kind::dated) return;
                const ir::Curve::Partials slopes = curve.partials(values_.at(a, lane));
                for (const int end : {0, 1})
                    out_.node(index, slopes.nodes[end], slopes.by_quote[end],
                              slopes.by_node_time[end], adjoint);
                return add(a, lane, slopes.by_time, adjoint);
            }
            case Op::sum_over:
            case Op::min_over:
            case Op::max_over: {
                const std::span<double> lanes = values_.lanes(a);
                const auto ties =
                    static_cast<double>(std::count(lanes.begin(), lanes.end(), value));
                for (int i = 0; i < std::ssize(lanes); ++i) {
                    add(a, i,
                        instruction.op == Op::sum_over ? 1
                        : lanes[i] == value            ? 1 / ties
                                                       : 0,
                        adjoint);
                }
                return;
            }
            default: break;
        }
        if (!ir::is_lanewise(instruction.op)) return;
        const auto slopes =
            partials(instruction.op, values_.at(a, lane), values_.at(b, lane), value);
        for (int i = 0; i < 3; ++i) add(instruction.operands[i], lane, slopes[i], adjoint);
    }

    /// `ir::cholesky`, backwards. It reads the lower triangle alone.
    void pass_cholesky(Id id) {
        const std::span<double> lower = values_.lanes(id);
        const auto size = static_cast<int>(std::lround(std::sqrt(lower.size())));
        ReplicateMeans* adjoint = &adjoints_[values_.offset(id)];
        std::fill_n(&is_touched_[values_.offset(id)], lower.size(), 1);
        if (std::all_of(adjoint, adjoint + lower.size(),
                        [](const auto& one) { return one == ReplicateMeans{}; }))
            return;
        for (int i = size - 1; i >= 0; --i) {
            for (int j = i; j >= 0; --j) {
                const double pivot = lower[j * size + j] > 0 ? lower[j * size + j] : NAN;
                ReplicateMeans rest = adjoint[i * size + j];
                for (double& part : rest) part /= i == j ? 2 * pivot : pivot;
                if (i != j) add(adjoint[j * size + j], -lower[i * size + j], rest);
                add(prepare_.code[id].operands[0], i * size + j, 1, rest);
                for (int k = 0; k < j; ++k) {
                    add(adjoint[i * size + k], -lower[j * size + k], rest);
                    add(adjoint[j * size + k], -lower[i * size + k], rest);
                }
            }
        }
    }

    const Prepare& prepare_;
    const ir::Inputs& inputs_;
    const InputAdjoints& out_;
    Evaluator values_;
    std::vector<ReplicateMeans> adjoints_;
    /// Whether each adjoint may be other than zero.
    std::vector<char> is_touched_;
    std::size_t segment_ = 0;
};

}  // namespace

void prepare_adjoint(const Prepare& prepare, const ir::Inputs& inputs,
                     std::span<const SegmentTimes> segments, std::span<const double> sums,
                     const InputAdjoints& out) {
    Sweep(prepare, inputs, out).run(segments, sums);
}

}  // namespace ulam
