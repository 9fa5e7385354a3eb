find_package(GTest REQUIRED)

set(test_sources
    api_test.cc
    chain_fusion_test.cc
    conv_test.cc
    conv_transpose_test.cc
    deferral_test.cc
    depthwise_test.cc
    elementwise_test.cc
    epilogue_fusion_test.cc
    errors_test.cc
    layout_fusion_test.cc
    math_test.cc
    matmul_test.cc
    movement_test.cc
    pool_test.cc
    reduce_test.cc
    registry_test.cc
    resize_test.cc
    threads_test.cc
    weight_cache_test.cc
    winograd_test.cc)

add_executable(
  fuselane_tests EXCLUDE_FROM_ALL
  ${test_sources}
  c_client.c
  support/array.cc
  support/harness.cc
  support/reference.cc
  support/reference_elementwise.cc
  support/reference_linear.cc
  support/reference_movement.cc
  support/reference_reduce.cc)
target_include_directories(fuselane_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuselane_tests PRIVATE fuselane GTest::gtest_main)
set_target_properties(
  fuselane_tests
  PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}
             C_STANDARD 99
             C_EXTENSIONS OFF)

# The long loops are all in support/. Optimising the cases themselves would only slow the build.
set_source_files_properties(${test_sources} PROPERTIES COMPILE_OPTIONS -O0)
set_source_files_properties(c_client.c PROPERTIES COMPILE_OPTIONS -pedantic-errors)
