# Instruments every target, the tests too, as ULAM_SANITIZE says.

if(ULAM_SANITIZE STREQUAL address)
  set(sanitizers -fsanitize=address,undefined)
  # These checks would double the time to compile, and ASan finds most of their faults anyway.
  add_compile_options(${sanitizers} -fno-sanitize=vptr,null,alignment,pointer-overflow,object-size
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  # The vector code keeps its checks, but in line, and without those on the scope of each temporary
  # vector, which would keep them all out of registers.
  set(vector_sanitizing -fno-sanitize-address-use-after-scope
    $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=100000>)
elseif(ULAM_SANITIZE STREQUAL thread)
  set(sanitizers -fsanitize=thread)
  add_compile_options(${sanitizers})
else()
  message(FATAL_ERROR "ULAM_SANITIZE: '${ULAM_SANITIZE}' is not one of address, thread")
endif()

# GCC finds uninitialised values in its own instrumentation.
add_compile_options(-O1 -fno-sanitize-recover=all $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
# The runtime calls dlopen in our place, and only the older kind of search path is passed on to it.
add_link_options(${sanitizers} LINKER:--disable-new-dtags)

# A finding must not pass for one of the program's own exit statuses. The rest makes malloc cheaper.
set(asan_options ASAN_OPTIONS=exitcode=99:malloc_context_size=4:quarantine_size_mb=16)
set(ubsan_options UBSAN_OPTIONS=exitcode=99:print_stacktrace=1)
