target_sources(ulam_engine PRIVATE
  bytecode.cpp
  cpu_device.cpp
  fuse.cpp
  gaussian_sets.cpp
  interpreter.cpp
  regress.cpp
  reversal.cpp
  row_store.cpp
  row_tasks.cpp
  simd.cpp)
