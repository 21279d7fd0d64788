target_sources(ulam_output PRIVATE
  bars.cpp
  book_pages.cpp
  frame.cpp
  heat_map.cpp
  histogram.cpp
  line_chart.cpp
  markup.cpp
  page.cpp
  picture.cpp
  price_page.cpp
  scale.cpp
  validation_page.cpp)
