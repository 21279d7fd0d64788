find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind 3 CONFIG REQUIRED)

nanobind_add_module(ulam_python NB_SUPPRESS_WARNINGS
  books.cpp commands.cpp markets.cpp module.cpp spelling.cpp)
target_link_libraries(ulam_python PRIVATE ulam_commands)
target_link_options(ulam_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

# The package as it is installed, for PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/ulam)
set_target_properties(ulam_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS ulam/*.py ulam/*.pyi ulam/py.typed)
foreach(source ${sources} ${PROJECT_BINARY_DIR}/ulam)
  get_filename_component(name ${source} NAME)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

add_executable(ulam_write_options write_options.cpp)
target_link_libraries(ulam_write_options PRIVATE ulam_commands)
add_custom_command(OUTPUT ${package}/_options.py
  COMMAND ulam_write_options ${package}/_options.py DEPENDS ulam_write_options)
add_custom_target(ulam_python_options DEPENDS ${package}/_options.py)
add_dependencies(ulam_python ulam_python_options)
