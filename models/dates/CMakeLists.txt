target_sources(ulam_models PRIVATE
  calendar.cpp
  fixings.cpp
  schedules.cpp)
