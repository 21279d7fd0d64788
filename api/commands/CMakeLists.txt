find_package(CLI11 REQUIRED)

add_library(ulam_commands STATIC
  ../cli/command_line.cpp
  ../cli/console.cpp
  ../cli/on_ranks.cpp
  backtest.cpp
  backtest_tables.cpp
  book_job.cpp
  book_pairs.cpp
  calibrate.cpp
  call.cpp
  commands.cpp
  convergence.cpp
  cva_tables.cpp
  delivery.cpp
  diff.cpp
  explain.cpp
  exposure.cpp
  fields.cpp
  fit_tables.cpp
  greek_charts.cpp
  greek_tables.cpp
  model_tables.cpp
  pnl.cpp
  price.cpp
  pricing_job.cpp
  risk.cpp
  risk_charts.cpp
  risk_notes.cpp
  risk_tables.cpp
  shared_options.cpp
  stress.cpp
  trade_rows.cpp
  validate.cpp
  valuation.cpp
  valuation_charts.cpp)
target_link_libraries(ulam_commands PUBLIC ulam_api ulam_output PRIVATE CLI11::CLI11 ${CMAKE_DL_LIBS})
