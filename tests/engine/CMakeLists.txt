find_package(hwy CONFIG REQUIRED)
ulam_test(engine SOURCES book.cpp error_bars.cpp prices.cpp programs.cpp random.cpp
  LIBRARIES ulam_test_support hwy::hwy)
