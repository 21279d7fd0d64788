#include "engine/cpu/reversal.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace ulam::cpu {

template <class Real>
Reversal<Real>::Reversal(Interpreter<Real>& interpreter, double* sums,
                         std::int64_t* const* table_adjoints)
    : forward_(interpreter),
      kernel_(*interpreter.simulation_->kernel),
      reverse_(*kernel_.reverse),
      sums_(sums),
      aside_(reverse_.first_segment_sum * block_paths) {
    const Simulation& simulation = *forward_.simulation_;
    const std::size_t draws = static_cast<std::size_t>(simulation.steps) * kernel_.factors;
    forward_.tape_.resize(
        std::max(forward_.tape_.size(), (tape_length(simulation) + draws) * block_paths));
    forward_.frame_.table_adjoints = table_adjoints;
}

template <class Real>
void Reversal<Real>::run(unsigned replicate, PathRange paths) {
    forward_.begin_replicates(replicate, 1, paths.purpose);
    for (std::uint32_t done = 0; done < paths.count; done += block_paths) {
        forward_.tape_end_ = forward_.tape_.data();
        forward_.simulate_block(paths.first + done, paths.count - done);
        for (int lane = 0; lane < reverse_.first_adjoint; ++lane)
            std::copy_n(forward_.slot(lane), block_paths, &aside_[lane * block_paths]);
        active_from_.assign(forward_.count_, inactive);
        packed_.clear();
        go_back(Sweep::events);
        pack();
        if (!packed_.empty()) go_back(Sweep::everything);
    }
}

template <class Real>
void Reversal<Real>::go_back(Sweep sweep) {
    const SharedArray<Run>& runs = forward_.simulation_->runs;
    const Bytecode& bytecode = *forward_.bytecode_;
    const int shared = 1 + kernel_.prepare.shared_sums.lanes;
    const int row = kernel_.prepare.segment_sums.lanes;
    int step = forward_.simulation_->steps;
    tape_ = forward_.tape_end_;
    bool has_sums = false;
    bool has_news = true;
    for (auto index = static_cast<int>(runs.size()); index-- > 0;) {
        const Run& run = runs[index];
        if (sweep == Sweep::everything || run.events != 0) {
            forward_.enter(run);
            forward_.scalars_[bytecode.step_scalar] += static_cast<Real>(run.steps);
            forward_.set_rule(step);
            has_sums = has_news = true;
        }
        for (int event = std::bit_width(run.events); event-- > 0;) {
            if ((run.events >> event & 1U) == 0) continue;
            for (const int lane : reverse_.events[event].taped) pop(lane);
            forward_.execute(bytecode.reverse_events[event]);
        }
        if (sweep == Sweep::everything) {
            take_up(index);
            undo_steps(run, step);
        } else if (run.steps > 0) {
            if (std::exchange(has_news, false)) set_aside(index);
            const std::size_t taped = reverse_.loops[run.loop].taped.size() + kernel_.factors;
            tape_ -= taped * run.steps * forward_.count_;
        }
        step -= run.steps;
        if (has_sums && (index == 0 || runs[index - 1].segment != run.segment)) {
            take_sums(reverse_.first_segment_sum, row, sums_ + shared + run.segment * row);
            has_sums = false;
        }
    }
    forward_.execute(bytecode.reverse_start);
    take_sums(reverse_.first_shared_sum, shared, sums_);
}

template <class Real>
void Reversal<Real>::undo_steps(const Run& run, int last_step) {
    const Bytecode& bytecode = *forward_.bytecode_;
    for (int i = 0; i < run.steps; ++i, --forward_.scalars_[bytecode.step_scalar]) {
        forward_.set_rule(last_step - i);
        for (const int lane : reverse_.loops[run.loop].taped) pop(lane);
        for (int factor = kernel_.factors; factor-- > 0;) pop(bytecode.draw_slot(factor, 0));
        forward_.execute(bytecode.reverse_loops[run.loop]);
    }
}

template <class Real>
void Reversal<Real>::set_aside(int run) {
    const int count = forward_.count_;
    for (int lane = reverse_.first_adjoint; lane < reverse_.first_inactive_adjoint; ++lane) {
        const Real* adjoints = forward_.slot(lane);
        for (int path = 0; path < count; ++path)
            active_from_[path] =
                adjoints[path] != 0 && active_from_[path] == inactive ? run : active_from_[path];
    }
    for (int lane = reverse_.first_adjoint; lane < reverse_.first_segment_sum; ++lane) {
        Real* adjoints = forward_.slot(lane);
        Real* aside = &aside_[lane * block_paths];
        for (int path = 0; path < count; ++path) {
            aside[path] = active_from_[path] == run ? adjoints[path] : aside[path];
            adjoints[path] = active_from_[path] == run ? 0 : adjoints[path];
        }
    }
}

template <class Real>
void Reversal<Real>::pack() {
    for (int path = 0; path < forward_.count_; ++path) {
        if (active_from_[path] != inactive) packed_.push_back(path);
    }
    forward_.lists_[0].count = static_cast<int>(packed_.size());
    for (int lane = 0; lane < reverse_.first_adjoint; ++lane)
        load_packed(&aside_[lane * block_paths], lane);
    std::fill(forward_.slot(reverse_.first_adjoint), forward_.slot(reverse_.first_segment_sum),
              Real{0});
}

template <class Real>
void Reversal<Real>::take_up(int run) {
    for (std::size_t i = 0; i < packed_.size(); ++i) {
        if (active_from_[packed_[i]] != run) continue;
        for (int lane = reverse_.first_adjoint; lane < reverse_.first_segment_sum; ++lane)
            forward_.slot(lane)[i] = aside_[lane * block_paths + packed_[i]];
    }
}

template <class Real>
void Reversal<Real>::load_packed(const Real* from, int slot) {
    Real* out = forward_.slot(slot);
    if (packed_.empty() || std::ssize(packed_) == forward_.count_) {
        std::copy_n(from, forward_.count_, out);
        return;
    }
#pragma GCC unroll 8
    for (const int path : packed_) *out++ = from[path];
}

template <class Real>
void Reversal<Real>::take_sums(int first, int count, double* sums) {
    for (int lane = 0; lane < count; ++lane) {
        BlockSums block;
        forward_.simd_.accumulate(forward_.slot(first + lane), forward_.lists_[0].count, block);
        sums[lane] += block.sum;
    }
    std::fill(forward_.slot(first), forward_.slot(first + count), Real{0});
}

template class Reversal<float>;
template class Reversal<double>;

}  // namespace ulam::cpu
