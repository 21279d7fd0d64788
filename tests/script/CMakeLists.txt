ulam_test(script SOURCES examples.cpp explain_and_solve.cpp language.cpp random_rates.cpp
  rates.cpp twins.cpp LIBRARIES ulam_api ulam_io)
