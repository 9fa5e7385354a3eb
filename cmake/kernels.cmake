# Highway's static dispatch needs only its headers.
include(${CMAKE_CURRENT_LIST_DIR}/highway.cmake)
link_headers("${HIGHWAY_INCLUDE_DIR}/hwy" "${PROJECT_BINARY_DIR}/highway/hwy")

file(GLOB kernel_sources CONFIGURE_DEPENDS src/kernels/*.cc)
list(FILTER kernel_sources EXCLUDE REGEX "dispatch\\.cc$")

# Compiles the kernels for one instruction set, and adds them to `target`.
function(add_kernels target)
  cmake_parse_arguments(PARSE_ARGV 1 isa "" "NAME;NAMESPACE;HIGHWAY;SUFFIX" "FLAGS")
  set(kernels kernels_${isa_NAME}${isa_SUFFIX})
  add_library(${kernels} OBJECT EXCLUDE_FROM_ALL ${kernel_sources})
  target_include_directories(${kernels} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_include_directories(${kernels} SYSTEM PRIVATE "${PROJECT_BINARY_DIR}/highway")
  target_precompile_headers(${kernels} PRIVATE ${PROJECT_SOURCE_DIR}/src/kernels/simd.h)
  target_compile_options(${kernels} PRIVATE ${isa_FLAGS})
  target_compile_definitions(${kernels} PRIVATE
    FL_ISA=${isa_NAMESPACE} FL_ISA_NAME="${isa_NAME}"
    HWY_BASELINE_TARGETS=${isa_HIGHWAY} HWY_COMPILE_ONLY_STATIC HWY_DISABLE_PCLMUL_AES HWY_DISABLE_F16C
    HWY_IS_DEBUG_BUILD=0)  # Its assertions would need its library.
  target_link_libraries(${target} PRIVATE ${kernels})
endfunction()
