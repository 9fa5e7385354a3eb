# The module fuselane._native. It links no framework, and not even NumPy.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB python_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/bindings/python/*.cc")
nanobind_add_module(fuselane_python NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN fuselane ${python_sources})
set_target_properties(fuselane_python PROPERTIES OUTPUT_NAME _native)
target_link_libraries(fuselane_python PRIVATE fuselane ${CMAKE_DL_LIBS})
# A framework may have loaded an older C++ runtime first.
link_private_runtime(fuselane_python)

# python/fuselane/_cuda.py loads this when it first meets a GPU.
if(NOT TARGET fuselane_cuda)
  include(${CMAKE_CURRENT_LIST_DIR}/cuda.cmake)
endif()
add_dependencies(fuselane_python fuselane_cuda)
install(TARGETS fuselane_python fuselane_cuda LIBRARY DESTINATION fuselane COMPONENT python)
