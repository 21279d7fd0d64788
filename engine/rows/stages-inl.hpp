// All the tasks on rows. See team-inl.hpp for what must come before it.

// clang-format off
#include "engine/rows/team-inl.hpp"
#include "engine/rows/sums-inl.hpp"
#include "engine/rows/formulas-inl.hpp"
#include "engine/rows/exposures-inl.hpp"
#include "engine/rows/least_squares-inl.hpp"
#include "engine/rows/survey-inl.hpp"
#include "engine/rows/bundle_work-inl.hpp"
#include "engine/rows/scout-inl.hpp"
#include "engine/rows/plane-inl.hpp"
#include "engine/rows/bundles-inl.hpp"
// clang-format on

template <class T>
ULAM_INLINE const T& task_of(const Work& work, unsigned task) {
    return static_cast<const T*>(work.tasks)[task];
}

template <Stage Of>
ULAM_INLINE void do_part(const Work& work, unsigned task) {
    const Part part = task_of<Part>(work, task);
    const auto* addends = static_cast<const Addend*>(work.items);
    if constexpr (Of == Stage::add) add(part, addends);
    if constexpr (Of == Stage::weigh) {
        const double sum = weigh(part, addends);
        if (rank() == 0) work.results[task] = sum;
    }
    for (unsigned item = part.first_item; item < part.first_item + part.items; ++item) {
        if constexpr (Of == Stage::add_formulas) {
            ULAM_SHARED double nodes[most_nodes];
            const Strand strand = static_cast<const Strand*>(work.items)[item];
            add(strand, work.formulas + strand.first_formula, work.paths, nodes);
        } else if constexpr (Of == Stage::weigh_formulas) {
            ULAM_SHARED Size nodes[most_nodes];
            const Strand strand = static_cast<const Strand*>(work.items)[item];
            weigh(strand, work.formulas + strand.first_formula, work.paths, nodes,
                  work.results + strand.first_formula);
        } else if constexpr (Of == Stage::measure) {
            const Date date = static_cast<const Date*>(work.items)[item];
            measure(date, work.paths, reinterpret_cast<Measured*>(work.results)[item]);
        } else if constexpr (Of == Stage::allocate) {
            const Date date = static_cast<const Date*>(work.items)[item];
            for (unsigned i = rank(); i < part.paths; i += team_size)
                allocate(date, work.paths, part.first_path + i);
        }
    }
}

/// For the stages before `Stage::fit`.
template <Stage Of>
ULAM_INLINE void do_task(const Work& work, unsigned task) {
    if constexpr (Of == Stage::check) {
        const double fault = has_overflowed(task_of<Check>(work, task), work.paths);
        if (rank() == 0) work.results[task] = fault;
    } else if constexpr (Of == Stage::convert) {
        convert(task_of<Convert>(work, task), work.paths);
    } else if constexpr (Of == Stage::survey) {
        ULAM_SHARED Bench bench;
        const Mark mark = task_of<Mark>(work, task);
        const Fit fit = static_cast<const Fit*>(work.items)[mark.fit];
        const bool is_sound = keep_payments(fit, mark.mark, work.paths);
        if (!is_sound && rank() == 0) work.results[task] = 1;
        if (is_sound && mark.mark + 1 < fit.marks) survey(fit, mark.mark, work.paths, bench);
    } else {
        do_part<Of>(work, task);
    }
}
