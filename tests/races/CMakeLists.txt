# The GoogleTest cases under TSan. Only src/cpu and the kernels run on more than one of a context's threads,
# so only they are compiled again. TSan cannot see a vector wider than 16 bytes, hence the baseline kernels.
set(flags -fsanitize=thread -O1 -gline-tables-only)
file(GLOB cpu_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cpu/*.cc)

add_executable(fuselane_races EXCLUDE_FROM_ALL dispatch.cc pool_test.cc ${cpu_sources})
target_include_directories(fuselane_races PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fuselane_races PRIVATE ${flags})
target_precompile_headers(fuselane_races PRIVATE ${PROJECT_SOURCE_DIR}/src/cpu/step.h)
target_link_options(fuselane_races PRIVATE -fsanitize=thread)
add_kernels(fuselane_races ${baseline} SUFFIX _races FLAGS ${flags})
# These come last, because the linker keeps the first copy of an inline function.
target_link_libraries(fuselane_races PRIVATE
  "$<FILTER:$<TARGET_OBJECTS:fuselane_engine>,EXCLUDE,/src/(cpu|kernels)/[^/]*$>" fuselane_gpu fuselane_cases
  Threads::Threads)
add_dependencies(fuselane_races fuselane_engine)
set_target_properties(fuselane_races PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
