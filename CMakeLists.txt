cmake_minimum_required(VERSION 3.22)
project(Ulam VERSION 0.1.0 LANGUAGES CXX)

option(ULAM_CUDA "Build the GPU device if a CUDA toolkit is found" ON)
option(ULAM_QUANTLIB "Build the QuantLib reference if QuantLib is found" ON)
option(ULAM_MPI "Build the library that shares jobs among ranks if MPI is found" ON)
option(ULAM_PYTHON "Build the Python module, with nanobind" OFF)
option(ULAM_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ULAM_WERROR "Treat warnings as errors" OFF)
set(ULAM_SANITIZE "" CACHE STRING "address, which includes undefined behaviour, or thread")
# Headers take most of the compiler's time. OFF suits editing, when few files are compiled again.
if(NOT DEFINED CMAKE_UNITY_BUILD)
  set(CMAKE_UNITY_BUILD ON)
endif()

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
if(ULAM_CUDA)
  find_package(CUDAToolkit 12)
endif()

if(ULAM_SANITIZE)
  include(cmake/sanitizers.cmake)
endif()

add_library(ulam_options INTERFACE)
target_include_directories(ulam_options INTERFACE ${PROJECT_SOURCE_DIR})
# Fused multiply-adds are written out where wanted, so that results do not depend on the optimiser.
target_compile_options(ulam_options INTERFACE
  -Wall -Wextra -Wshadow -ffp-contract=off -fno-semantic-interposition
  $<$<BOOL:${ULAM_WERROR}>:-Werror>)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # GCC 12 finds overlaps that are not there in `"text" + std::string` (its bug 105329).
  target_compile_options(ulam_options INTERFACE -Wno-restrict)
endif()
if(CMAKE_UNITY_BUILD)
  # Each target is one unit, so that a clash of private names does not depend on the files' order.
  set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
  # These would hold one file's private names against another.
  target_compile_options(ulam_options INTERFACE
    -Wno-shadow $<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
endif()
target_link_libraries(ulam_options INTERFACE fmt::fmt Threads::Threads)

# Each folder depends only on those before it. Another project builds only the targets that it uses.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(on_demand EXCLUDE_FROM_ALL)
endif()
foreach(folder models engine gpu cpu_ref io api tools)
  add_subdirectory(${folder} ${on_demand})
endforeach()

# Where an installed target looks for libraries: in these folders, then where it was linked to them.
# It gets the list when it is built, since CMake would make room for a later one with empty entries,
# and those stand for the current folder.
function(set_search_path target)
  set_target_properties(${target} PROPERTIES
    INSTALL_RPATH "${ARGN}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

if(SKBUILD)
  include(cmake/wheel.cmake)
elseif(PROJECT_IS_TOP_LEVEL)
  include(cmake/install.cmake)
endif()

if(ULAM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
