find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(ulam_python NB_SUPPRESS_WARNINGS
  books.cpp calibration.cpp keywords.cpp module.cpp prices.cpp risk.cpp)
target_link_libraries(ulam_python PRIVATE ulam_core ulam_output)
target_link_options(ulam_python PRIVATE LINKER:--exclude-libs,ALL)

# The package as it is installed, for PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/ulam)
set_target_properties(ulam_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS ulam/*.py)
foreach(source ${sources} ${PROJECT_BINARY_DIR}/ulam)
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()
