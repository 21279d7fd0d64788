find_package(hwy CONFIG REQUIRED)

# The study of Greeks prices the example scripts, wherever it is run.
file(GLOB scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/data/scripts/*.payoff)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  file(READ ${script} text)
  string(APPEND example_scripts "{\"${name}\", R\"payoff(${text})payoff\"},\n")
endforeach()
configure_file(study/example_scripts.cpp.in example_scripts.cpp @ONLY)

add_library(ulam_study STATIC
  study/bias.cpp study/consistency.cpp study/coverage.cpp study/desk_book.cpp study/desk_market.cpp
  study/desk_trade.cpp study/figures.cpp study/greeks.cpp study/hostile_book.cpp study/replicas.cpp
  study/samples.cpp study/sweep.cpp ${CMAKE_CURRENT_BINARY_DIR}/example_scripts.cpp)
target_link_libraries(ulam_study PUBLIC ulam_api ulam_output)

add_subdirectory(live)

add_executable(ulam
  bench/accuracy.cpp
  bench/bench.cpp
  bench/child.cpp
  bench/desk.cpp
  bench/desk_day.cpp
  bench/greeks.cpp
  bench/hand_tuned.cpp
  bench/leverage.cpp
  bench/mixed_book.cpp
  bench/output.cpp
  bench/page.cpp
  bench/revaluation.cpp
  bench/risk.cpp
  bench/scaling.cpp
  bench/sides.cpp
  bench/swap_book.cpp
  bench/swaps.cpp
  bench/tables.cpp
  bench/timing.cpp
  bench/workloads.cpp
  cli/bench.cpp
  cli/demo.cpp
  cli/devices.cpp
  cli/live.cpp
  cli/main.cpp
  cli/study.cpp
  demo/mandelbrot.cpp
  demo/mandelbrot_simd.cpp
  demo/matmul.cpp
  demo/matrix_add.cpp
  demo/parts.cpp
  demo/pricing.cpp
  demo/transfer.cpp)
target_link_libraries(ulam PRIVATE ulam_live ulam_study ulam_commands hwy::hwy)
# Where the library for MPI is.
set_target_properties(ulam PROPERTIES BUILD_RPATH $ORIGIN)
# Highway includes it again for each vector width.
set_source_files_properties(demo/mandelbrot_simd.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
