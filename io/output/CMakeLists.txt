add_library(ulam_output STATIC
  escape.cpp
  greeks_json.cpp
  greeks_text.cpp
  report.cpp
  report_csv.cpp
  report_json.cpp
  report_table.cpp
  run_record.cpp
  sink.cpp
  text_table.cpp)
target_compile_definitions(ulam_output PUBLIC ULAM_VERSION="${PROJECT_VERSION}")
target_link_libraries(ulam_output PUBLIC ulam_engine ulam_io PRIVATE Boost::headers PNG::PNG)
