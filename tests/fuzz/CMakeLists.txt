# Counters without libFuzzer's tracing of comparisons, and none in the kernels' loops, cost so little that
# GoogleTest can share these objects.
foreach(objects fuselane_engine fuselane_gpu)
  target_compile_options(${objects} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
endforeach()

function(add_fuzzer name)
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE fuselane)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
endfunction()

file(GLOB fuzz_sources CONFIGURE_DEPENDS *.cc)
add_fuzzer(fuselane_fuzz ${fuzz_sources} ../cpp/support/mock_gpu.cc)
add_fuzzer(fuselane_fuzz_workgroups workgroups/target.cc)
