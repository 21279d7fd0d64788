target_sources(ulam_output PRIVATE
  groups.cpp
  histories.cpp
  history_file.cpp
  mapping.cpp
  risk_data.cpp
  risk_page.cpp
  risk_report.cpp
  risk_tables.cpp)
