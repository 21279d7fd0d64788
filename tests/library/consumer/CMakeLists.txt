# A user's project. tests/packages builds it outside the checkout.
cmake_minimum_required(VERSION 3.22)
project(Consumer CXX)

if(ULAM_URL)
  include(FetchContent)
  FetchContent_Declare(Ulam GIT_REPOSITORY ${ULAM_URL} GIT_TAG main)
  FetchContent_MakeAvailable(Ulam)
else()
  find_package(Ulam REQUIRED)
endif()

add_executable(main_jobs main_jobs.cpp)
target_link_libraries(main_jobs PRIVATE Ulam::ulam)
