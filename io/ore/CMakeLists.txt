target_sources(ulam_io PRIVATE elements.cpp portfolio.cpp trade.cpp)
