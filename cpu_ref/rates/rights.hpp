#pragma once

#include "cpu_ref/rates/legs.hpp"
#include "cpu_ref/rates/short_rate.hpp"
#include "cpu_ref/reference.hpp"

namespace ulam::cpu_ref::quantlib_rates {

/// A day on which a right can be used, and the flows that its holder then gets.
struct ExerciseDay {
    ql::Date date;
    std::vector<const CashFlow*> flows;
};

/// The holder's value of the right to use one of these days, which rise from today or later. It is
/// found backwards, by quadrature over splines in the state, on finer grids until two agree.
Reference right_value(const std::vector<ExerciseDay>& days, const ShortRateModel& model,
                      const CurveHandle& discount);

/// The same on one grid, whose error is smooth in the volatility, as a solver needs.
double right_value_on_grid(const std::vector<ExerciseDay>& days, const ShortRateModel& model,
                           const CurveHandle& discount, std::size_t cells);

}  // namespace ulam::cpu_ref::quantlib_rates
