target_sources(ulam_output PRIVATE
  counterparties.cpp
  netting_sets.cpp
  report.cpp
  report_page.cpp
  report_text.cpp)
