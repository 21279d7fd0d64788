target_sources(ulam_engine PRIVATE
  bytecode.cpp
  cpu_device.cpp
  fuse.cpp
  gaussian_sets.cpp
  interpreter.cpp
  regress.cpp
  reversal.cpp
  simd.cpp)
