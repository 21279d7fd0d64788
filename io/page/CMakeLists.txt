target_sources(ulam_output PRIVATE
  bars.cpp
  frame.cpp
  heat_map.cpp
  histogram.cpp
  line_chart.cpp
  markup.cpp
  numbers.cpp
  page.cpp
  picture.cpp
  scale.cpp
  waterfall.cpp
  words.cpp)
