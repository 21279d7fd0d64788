target_sources(ulam_output PRIVATE
  chain_columns.cpp
  chain_reader.cpp
  chain_source.cpp
  coin_premiums.cpp
  stamp.cpp)
