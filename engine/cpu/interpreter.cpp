#include "engine/cpu/interpreter.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>

#include "engine/device/leverages.hpp"
#include "engine/random/bridge.hpp"
#include "engine/random/sobol.hpp"
#include "engine/runtime/heartbeat.hpp"

namespace ulam::cpu {

template <class Real>
void Interpreter<Real>::load(const Job& job, const Bytecode& bytecode) {
    job_ = &job;
    simulation_ = job.simulation;
    bytecode_ = &bytecode;
    const Kernel& kernel = *simulation_->kernel;
    factors_ = kernel.factors;
    points_ = uses_sobol(kernel.sampling) ? static_cast<int>(simulation_->splits.size()) + 1 : 0;
    first_skeleton_slot_ = bytecode.slots;

    constexpr std::size_t alignment = 64;
    const std::size_t numbers = (first_skeleton_slot_ + points_ * factors_) * slot_size;
    if (slots_.size() < numbers + alignment) slots_.resize(numbers + alignment);
    void* aligned = slots_.data();
    std::size_t room = slots_.size() * sizeof(Real);
    std::align(alignment, numbers * sizeof(Real), aligned, room);
    scalars_.assign(bytecode.scalars.begin(), bytecode.scalars.end());
    lists_.resize(bytecode.lists);
    tables_.clear();
    for (const ir::SharedTable& table : simulation_->tables) {
        fit_on_host(*table);
        tables_.push_back(table->values().data());
    }
    frame_ = {static_cast<Real*>(aligned), scalars_.data(), lists_.data(), tables_.data(), nullptr};
    set_scalars(0, simulation_->shared.data(), kernel.prepare.shared.lanes);
}

template <class Real>
template <class Number>
void Interpreter<Real>::set_scalars(int first, const Number* values, int count) {
    for (int i = 0; i < count; ++i) scalars_[first + i] = static_cast<Real>(values[i]);
}

template <class Real>
void Interpreter<Real>::set_rule(int step) {
    const int lanes = simulation_->kernel->rule_lanes;
    if (lanes == 0) return;
    set_scalars(bytecode_->first_rule_scalar,
                &simulation_->rule->values()[static_cast<std::size_t>(step) * lanes], lanes);
}

template <class Real>
void Interpreter<Real>::execute(const std::vector<Code>& codes) const {
    const Code* const end = codes.data() + codes.size();
    for (const Code* code = codes.data(); code < end; code += code->length) {
        simd_.routines[code->routine](*code, frame_);
    }
}

template <class Real>
void Interpreter<Real>::begin_replicates(unsigned first, unsigned count, Purpose purpose) {
    replicate_word_ = replicate_word(first, purpose);
    replicates_ = static_cast<int>(count);
    scrambles_.clear();
    for (int point = 0; point < points_; ++point) {
        for (const std::uint32_t stream : simulation_->streams) {
            for (unsigned i = 0; i < count; ++i)
                scrambles_.push_back(scramble_of(point, stream, replicate_word_ + i, keys_));
        }
    }
}

template <class Real>
void Interpreter<Real>::write(unsigned replicate, const Training& training, float* outputs) {
    // A block of a few paths costs as much as one of dozens, so a small pilot's paths all go to its
    // first replicates.
    constexpr std::uint32_t fewest_paths = 128;
    const std::uint32_t paths = std::max(training.paths, fewest_paths);
    if (std::size_t{replicate} * paths >= training.all_paths()) return;
    begin_replicates(replicate, 1, Purpose::training);
    output_stride_ = training.all_paths();
    for (std::uint32_t done = 0; done < paths; done += block_paths) {
        output_ = outputs + replicate * paths + done;
        simulate_block(done, paths - done);
    }
}

template <class Real>
void Interpreter<Real>::write_given(const float* draws, int paths, float* outputs,
                                    std::size_t stride) {
    replicates_ = 1;
    given_ = draws;
    output_ = outputs;
    output_stride_ = stride;
    simulate_block(0, paths);
}

template <class Real>
void Interpreter<Real>::write_outputs() {
    for (int lane = 0; lane < simulation_->kernel->outputs; ++lane, output_ += output_stride_) {
        std::transform(slot(lane), slot(lane) + count_, output_,
                       [](Real value) { return static_cast<float>(value); });
    }
}

template <class Real>
void Interpreter<Real>::run(unsigned first_replicate, PathRange paths, std::span<BlockSums> sums) {
    const std::size_t trades = job_->trades.size();
    begin_replicates(first_replicate, sums.size() / trades, paths.purpose);
    for (std::uint32_t done = 0; done < paths.count; done += each_) {
        simulate_block(paths.first + done, paths.count - done);
        for (std::size_t trade = 0; trade < trades; ++trade) {
            set_scalars(bytecode_->first_own_scalar, job_->trades[trade],
                        simulation_->kernel->prepare.own.lanes);
            execute(bytecode_->settle);
            for (int i = 0; i < replicates_; ++i)
                simd_.accumulate(slot(bytecode_->result_slot) + i * each_, each_,
                                 sums[i * trades + trade]);
        }
    }
}

template <class Real>
void Interpreter<Real>::simulate_block(std::uint32_t first, std::uint32_t left) {
    if (first / block_paths % 64 == 63) Heartbeat::beat();
    first_path_ = first;
    each_ = static_cast<int>(std::min(block_paths - first % block_paths, left));
    lists_[0].count = count_ = replicates_ * each_;
    if (points_ > 0) place_skeleton();
    execute(bytecode_->start);
    const Kernel& kernel = *simulation_->kernel;
    Real& step_in_segment = scalars_[bytecode_->step_scalar];
    int step = 0;
    set_rule(step);
    for (const Run& run : simulation_->runs) {
        enter(run);
        if (run.interval_steps > 0) begin_interval(run.interval_steps);
        for (int i = 0; i < run.steps; ++i, ++step) {
            draw(step);
            set_rule(step + 1);
            ++step_in_segment;
            for (int factor = 0; factor < factors_ && kernel.reverse; ++factor)
                push(bytecode_->draw_slot(factor, step));
            for (const int lane : kernel.loops[run.loop].taped) push(lane);
            execute(bytecode_->loops[run.loop][step % 4]);
        }
        for (unsigned events = run.events; events != 0; events &= events - 1) {
            const int event = std::countr_zero(events);
            for (const int lane : kernel.events[event].taped) push(lane);
            execute(bytecode_->events[event]);
            if ((kernel.writes >> event & 1U) != 0) write_outputs();
        }
    }
    if (kernel.reverse)
        std::fill(slot(kernel.reverse->first_segment_sum), slot(kernel.states), Real{0});
    execute(bytecode_->finish);
}

template <class Real>
void Interpreter<Real>::enter(const Run& run) {
    const int row = simulation_->kernel->prepare.per_segment.lanes;
    set_scalars(bytecode_->first_segment_scalar, simulation_->segments.data() + run.segment * row,
                row);
    scalars_[bytecode_->step_scalar] = static_cast<Real>(run.steps_before);
}

template <class Real>
void Interpreter<Real>::push(int index) {
    tape_end_ = std::copy_n(slot(index), count_, tape_end_);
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
            for (int i = 0; i < replicates_; ++i) {
                simd_.sobol_normals(tables + dimension * sobol_table_words, first_path_,
                                    scrambles_[dimension * replicates_ + i], each_,
                                    fresh + i * each_);
            }
            if (point > 0) {
                simd_.transform(skeleton(split.left, factor), fresh, fresh, {c, s, s, -c}, count_);
            } else if (simulation_->kernel->starts_with_draws) {
                std::copy_n(fresh, count_, slot(bytecode_->draw_slot(factor, 0)));
            }
        }
    }
    interval_ = -1;
}

template <class Real>
void Interpreter<Real>::begin_interval(int steps) {
    ++interval_;
    left_in_interval_ = steps;
    // From here on the skeleton holds the mean of the interval's remaining normals.
    const auto scale = static_cast<Real>(1 / std::sqrt(steps));
    for (int factor = 0; factor < factors_; ++factor) {
        Real* mean = skeleton(interval_, factor);
        simd_.transform(mean, mean, mean, {scale, 0, scale, 0}, count_);
    }
}

template <class Real>
void Interpreter<Real>::draw_four(int step, int factor) {
    const PhiloxWords own = {static_cast<unsigned>(step / 4), simulation_->streams[factor],
                             first_path_, replicate_word_};
    Real* four = slot(bytecode_->draw_slot(factor, 0));
    if (step >= job_->paths.fork.step) {
        for (int i = 0; i < replicates_; ++i)
            simd_.philox_normals({own.x, own.y, own.z, own.w + i}, keys_, each_, four + i * each_);
        return;
    }
    simd_.philox_normals({own.x, own.y, job_->paths.fork.trunk, trunk_word(own.w)}, keys_, 1, four);
    for (Real* one = four; one < four + 4 * slot_size; one += slot_size) {
        std::fill_n(one + 1, block_paths - 1, *one);
    }
}

template <class Real>
void Interpreter<Real>::draw(int step) {
    const Sampling sampling = simulation_->kernel->sampling;
    const Fill fill = sampling == Sampling::bridge ? fill_weights(left_in_interval_--) : Fill{};
    for (int factor = 0; factor < factors_; ++factor) {
        Real* out = slot(bytecode_->draw_slot(factor, step));
        if (sampling == Sampling::sobol) {
            std::copy_n(skeleton(step, factor), count_, out);
            continue;
        }
        if (sampling == Sampling::given) {
            const std::size_t row = simulation_->streams[factor] + step;
            std::copy_n(given_ + row * block_paths, count_, out);
            continue;
        }
        if (step % 4 == 0 || step == job_->paths.fork.step) draw_four(step, factor);
        if (sampling != Sampling::bridge) continue;
        simd_.transform(skeleton(interval_, factor), out, out,
                        {1, static_cast<Real>(-fill.pull), 1, static_cast<Real>(fill.spread)},
                        count_);
    }
}

template class Interpreter<float>;
template class Interpreter<double>;

}  // namespace ulam::cpu
