ulam_test(charts SOURCES charts.cpp LIBRARIES ulam_output)
ulam_test(pages_in_browser USES_PROGRAM SOURCES in_browser.cpp LIBRARIES ulam_cpu_ref)
