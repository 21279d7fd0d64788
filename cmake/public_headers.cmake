# Copies the public headers under ROOT, and all that they include, into OUTPUT, a folder named ulam.
# Their includes get that prefix, so that no folder of ours can hide one of the user's.
cmake_minimum_required(VERSION 3.22)

set(headers api/ulam.hpp api/quantlib/engines.hpp)
set(copied "")
while(headers)
  list(POP_FRONT headers header)
  if(header IN_LIST copied)
    continue()
  endif()
  list(APPEND copied ${header})
  file(READ ${ROOT}/${header} text)
  string(REGEX MATCHALL "#include \"[^\"]+" includes "${text}")
  list(TRANSFORM includes REPLACE "#include \"" "")
  list(APPEND headers ${includes})
  string(REPLACE "#include \"" "#include \"ulam/" text "${text}")
  string(REPLACE api/ulam.hpp ulam.hpp header ${header})
  string(REPLACE api/quantlib/engines.hpp quantlib.hpp header ${header})
  # This leaves a file alone if it is up to date.
  file(CONFIGURE OUTPUT ${OUTPUT}/${header} CONTENT "@text@" @ONLY)
endwhile()
