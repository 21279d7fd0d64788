# What Ulam builds on, from conda-forge. tools/run and tools/test use it while it is active.
name: ulam
channels: [conda-forge, nodefaults]
dependencies:
  - cereal
  - cli11
  - cmake
  - cminpack
  - cxx-compiler
  - d3=5
  - eigen
  - expat
  - fmt
  - icu
  - libboost-devel
  - libhwy
  - libpng
  - libsqlite
  - libxlsxwriter
  - libzip
  - ninja
  - openblas
  - openmpi
  - openssl
  - pugixml
  - python=3.12
  - quantlib
  - rapidjson
  - zlib
