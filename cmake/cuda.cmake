# libfuselane_cuda.so. It holds the kernel as text, so it builds without a CUDA toolkit, Highway or the engine.
get_filename_component(fuselane_root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(cuda_folder ${fuselane_root}/src/cuda)
set(cuda_generated ${CMAKE_CURRENT_BINARY_DIR}/cuda_generated)

file(READ ${cuda_folder}/fo_pool.cu kernel_source)
file(READ ${cuda_folder}/kernel_args.h args_source)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${cuda_folder}/fo_pool.cu ${cuda_folder}/kernel_args.h)
file(CONFIGURE OUTPUT ${cuda_generated}/cuda_sources.h @ONLY CONTENT [[
constexpr const char* kKernelSource = R"cuda(@kernel_source@)cuda";
constexpr const char* kArgsSource = R"cuda(@args_source@)cuda";
]])

file(GLOB cuda_sources CONFIGURE_DEPENDS ${cuda_folder}/*.cc)
add_library(fuselane_cuda SHARED ${cuda_sources})
target_include_directories(fuselane_cuda PUBLIC $<BUILD_INTERFACE:${fuselane_root}/include>
  PRIVATE ${fuselane_root}/src ${cuda_generated})
target_link_libraries(fuselane_cuda PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# One name on every platform, for python/fuselane/_cuda.py.
set_target_properties(fuselane_cuda PROPERTIES SUFFIX .so VISIBILITY_INLINES_HIDDEN ON)

if(FUSELANE_TESTS AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  add_subdirectory(${fuselane_root}/tests/cuda tests/cuda)
endif()
