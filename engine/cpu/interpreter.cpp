#include "engine/cpu/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "engine/random/bridge.hpp"
#include "engine/random/sobol.hpp"

namespace ulam::cpu {

template <class Real>
void Interpreter<Real>::load(const Job& job, const Bytecode& bytecode) {
    job_ = &job;
    simulation_ = job.simulation;
    bytecode_ = &bytecode;
    const Kernel& kernel = *simulation_->kernel;
    factors_ = kernel.factors;
    points_ =
        kernel.sampling == Sampling::philox ? 0 : static_cast<int>(simulation_->splits.size()) + 1;
    first_philox_slot_ = bytecode.slots;
    first_skeleton_slot_ = first_philox_slot_ + 4 * factors_;

    constexpr std::size_t alignment = 64;
    const std::size_t numbers = (first_skeleton_slot_ + points_ * factors_) * slot_size;
    if (slots_.size() < numbers + alignment) slots_.resize(numbers + alignment);
    void* aligned = slots_.data();
    std::size_t room = slots_.size() * sizeof(Real);
    std::align(alignment, numbers * sizeof(Real), aligned, room);
    scalars_.assign(bytecode.scalars.begin(), bytecode.scalars.end());
    lists_.resize(bytecode.lists);
    frame_ = {static_cast<Real*>(aligned), scalars_.data(), lists_.data()};
    set_scalars(0, simulation_->shared.data(), kernel.prepare.shared.lanes);
}

template <class Real>
void Interpreter<Real>::set_scalars(int first, const double* values, int count) {
    for (int i = 0; i < count; ++i) scalars_[first + i] = static_cast<Real>(values[i]);
}

template <class Real>
void Interpreter<Real>::execute(const std::vector<Code>& codes) const {
    for (const Code& code : codes) simd_.routines[code.routine](code, frame_);
}

template <class Real>
void Interpreter<Real>::run(unsigned replicate, PathRange paths, std::span<BlockSums> sums) {
    replicate_word_ = replicate_word(replicate, paths.purpose);
    scrambles_.clear();
    for (int point = 0; point < points_; ++point) {
        for (const std::uint32_t stream : simulation_->streams) {
            scrambles_.push_back(scramble_of(point, stream, replicate_word_, keys_));
        }
    }
    for (std::uint32_t done = 0; done < paths.count; done += block_paths) {
        first_path_ = paths.first + done;
        count_ = static_cast<int>(std::min<std::uint32_t>(block_paths, paths.count - done));
        lists_[0].count = count_;
        simulate_block();
        for (std::size_t trade = 0; trade < sums.size(); ++trade) {
            set_scalars(bytecode_->first_own_scalar, job_->trades[trade],
                        simulation_->kernel->prepare.own.lanes);
            execute(bytecode_->settle);
            simd_.accumulate(slot(bytecode_->result_slot), count_, sums[trade]);
        }
    }
}

template <class Real>
void Interpreter<Real>::simulate_block() {
    if (points_ > 0) place_skeleton();
    execute(bytecode_->start);
    const int row = simulation_->kernel->prepare.per_stretch.lanes;
    Real& step_in_stretch = scalars_[bytecode_->step_scalar];
    int step = 0;
    for (const Run& run : simulation_->runs) {
        set_scalars(bytecode_->first_stretch_scalar,
                    simulation_->stretches.data() + run.stretch * row, row);
        step_in_stretch = static_cast<Real>(run.steps_before);
        if (run.segment_steps > 0) begin_segment(run.segment_steps);
        for (int i = 0; i < run.steps; ++i) {
            draw(step++);
            ++step_in_stretch;
            execute(bytecode_->loops[run.loop]);
        }
        for (unsigned events = run.events; events != 0; events &= events - 1) {
            execute(bytecode_->events[std::countr_zero(events)]);
        }
    }
    execute(bytecode_->finish);
}

template <class Real>
void Interpreter<Real>::place_skeleton() {
    const std::uint32_t* tables = sobol_tables().data();
    for (int point = 0; point < points_; ++point) {
        const Split split = point == 0 ? Split{} : simulation_->splits[point - 1];
        const auto c = static_cast<Real>(split.c);
        const auto s = static_cast<Real>(split.s);
        for (int factor = 0; factor < factors_; ++factor) {
            const int dimension = point * factors_ + factor;
            Real* fresh = skeleton(split.right, factor);
            simd_.sobol_normals(tables + dimension * sobol_table_words, first_path_,
                                scrambles_[dimension], count_, fresh);
            if (point > 0)
                simd_.transform(skeleton(split.left, factor), fresh, fresh, {c, s, s, -c}, count_);
        }
    }
    segment_ = -1;
}

template <class Real>
void Interpreter<Real>::begin_segment(int steps) {
    ++segment_;
    left_in_segment_ = steps;
    // From here on the skeleton holds the mean of the segment's remaining normals.
    const auto scale = static_cast<Real>(1 / std::sqrt(steps));
    for (int factor = 0; factor < factors_; ++factor) {
        Real* mean = skeleton(segment_, factor);
        simd_.transform(mean, mean, mean, {scale, 0, scale, 0}, count_);
    }
}

template <class Real>
void Interpreter<Real>::draw(int step) {
    const Sampling sampling = simulation_->kernel->sampling;
    const Fill fill = sampling == Sampling::bridge ? fill_weights(left_in_segment_--) : Fill{};
    for (int factor = 0; factor < factors_; ++factor) {
        Real* out = slot(bytecode_->first_draw_slot + factor);
        if (sampling == Sampling::sobol) {
            std::copy_n(skeleton(step, factor), count_, out);
            continue;
        }
        Real* four = slot(first_philox_slot_ + 4 * factor);
        if (step % 4 == 0) {
            simd_.philox_normals({static_cast<unsigned>(step / 4), simulation_->streams[factor],
                                  first_path_, replicate_word_},
                                 keys_, count_, four);
        }
        const Real* fresh = four + step % 4 * slot_size;
        if (sampling == Sampling::philox) {
            std::copy_n(fresh, count_, out);
        } else {
            simd_.transform(skeleton(segment_, factor), fresh, out,
                            {1, static_cast<Real>(-fill.pull), 1, static_cast<Real>(fill.spread)},
                            count_);
        }
    }
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace ulam::cpu
