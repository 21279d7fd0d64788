ulam_test(readers SOURCES csv_books.cpp json_books.cpp markets.cpp ore.cpp positions.cpp rates.cpp
  brokers.cpp dated_files.cpp values.cpp workbooks.cpp LIBRARIES ulam_io ${ZIP_LIBRARY})
ulam_test(writers SOURCES writers.cpp LIBRARIES ulam_output)
ulam_test(tables SOURCES chains.cpp totals.cpp LIBRARIES ulam_output)
ulam_test(ore_values SOURCES ore_netting.cpp ore_rates.cpp ore_values.cpp
  LIBRARIES ulam_api ulam_output)
