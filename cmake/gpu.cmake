# The objects behind gpu.h and workgroups.h. Of FlatBuffers they need flatc and the headers that came with it.
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
set(fetched "${PROJECT_BINARY_DIR}/libflatbuffers")
set(flatc_search flatc NO_CMAKE_FIND_ROOT_PATH
  HINTS "${PROJECT_SOURCE_DIR}/.toolchain/build/bin" "$ENV{CONDA_PREFIX}/bin" "${fetched}/bin")
find_program(FLATC ${flatc_search})
if(NOT FLATC)
  fetch_from_conda("${fetched}" flatbuffers=25)
  find_program(FLATC ${flatc_search})
endif()
cmake_path(GET FLATC PARENT_PATH flatc_folder)
if(NOT EXISTS "${flatc_folder}/../include/flatbuffers")
  message(FATAL_ERROR "The GPU executor needs FlatBuffers: flatc, and its headers in the include/ beside its bin/. "
    "Install it or micromamba, or name it with -DFLATC=FILE, or build without with -DFUSELANE_GPU=OFF.")
endif()

set(generated "${PROJECT_BINARY_DIR}/flatbuffers")
link_headers("${flatc_folder}/../include/flatbuffers" "${generated}/flatbuffers")
# At this step and not in the build, so that clang-tidy finds the header too.
set(schema "${PROJECT_SOURCE_DIR}/src/workgroups/metadata.fbs")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${schema}")
execute_process(COMMAND "${FLATC}" --cpp -o "${generated}/new" "${schema}" COMMAND_ERROR_IS_FATAL ANY)
file(COPY_FILE "${generated}/new/metadata_generated.h" "${generated}/metadata_generated.h" ONLY_IF_DIFFERENT)

file(GLOB gpu_sources CONFIGURE_DEPENDS src/gpu/*.cc src/wgsl/*.cc src/workgroups/*.cc)
add_library(fuselane_gpu OBJECT ${gpu_sources})
target_include_directories(fuselane_gpu PUBLIC include PRIVATE src)
target_include_directories(fuselane_gpu SYSTEM PRIVATE "${generated}")
target_precompile_headers(fuselane_gpu PRIVATE <bit> <cmath> src/core/value.h src/wgsl/scheme.h)
# It writes text once for each plan, so its size matters more than its speed.
target_compile_options(fuselane_gpu PRIVATE $<$<CONFIG:Release>:-Os>)
