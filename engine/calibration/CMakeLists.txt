find_path(CMINPACK_INCLUDE_DIR cminpack.h PATH_SUFFIXES cminpack-1 REQUIRED)
find_library(CMINPACK_LIBRARY cminpack REQUIRED)

target_sources(ulam_engine PRIVATE
  calibrate.cpp
  correlation.cpp
  early_exercise.cpp
  implied_vol.cpp
  minpack.cpp
  model_fit.cpp
  parity.cpp
  slices.cpp
  surface_fit.cpp
  svi.cpp)
target_include_directories(ulam_engine SYSTEM PRIVATE ${CMINPACK_INCLUDE_DIR})
target_link_libraries(ulam_engine PRIVATE ${CMINPACK_LIBRARY})
