#pragma once

#include "tools/live/question.hpp"
#include "tools/live/stage.hpp"

/// The jobs behind the page's views. Each checks its question at once, and touches no engine until
/// its job runs. docs/live.md lists the fields, and the command that gives the same numbers.
namespace ulam::live {

/// The book's value and Greeks under the sliders, on more and more paths.
Job book_view(Stage& stage, bool on_gpu, Question& question);
/// Each day's P&L of the history, against the VaR of the days before it.
Job replay_view(Stage& stage, bool on_gpu, Question& question);
/// The trades behind one of those days.
Job day_view(Stage& stage, bool on_gpu, Question& question);
/// One netting set's exposure and CVA under a collateral threshold.
Job exposure_view(Stage& stage, bool on_gpu, Question& question);
/// A script's price, and the paths of its underlyings.
Job script_view(Stage& stage, bool on_gpu, Question& question);

}  // namespace ulam::live
