ulam_test(readers SOURCES csv_books.cpp json_books.cpp markets.cpp values.cpp LIBRARIES ulam_io)
ulam_test(writers SOURCES writers.cpp LIBRARIES ulam_output)
