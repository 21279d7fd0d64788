find_package(CLI11 REQUIRED)

add_executable(ulam
  bench/bench.cpp
  bench/output.cpp
  bench/revaluation.cpp
  bench/risk.cpp
  bench/timing.cpp
  bench/workloads.cpp
  cli/bench.cpp
  cli/book_job.cpp
  cli/calibrate.cpp
  cli/command_line.cpp
  cli/console.cpp
  cli/convergence.cpp
  cli/devices.cpp
  cli/explain.cpp
  cli/exposure.cpp
  cli/history_option.cpp
  cli/main.cpp
  cli/options.cpp
  cli/pnl.cpp
  cli/price.cpp
  cli/risk.cpp
  cli/scenario_job.cpp
  cli/solve.cpp
  cli/stress.cpp
  cli/trade_by_trade.cpp
  cli/validate.cpp)
target_link_libraries(ulam PRIVATE ulam_api ulam_output CLI11::CLI11)
