# What `cmake --install` gives a C or C++ project: the headers, two shared libraries, and a package for
# find_package. The libraries export the C ABI alone, so a project of any compiler can link them.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

add_library(fuselane_shared SHARED)
add_library(fuselane::fuselane ALIAS fuselane_shared)
add_library(fuselane::cuda ALIAS fuselane_cuda)
# The archive gives the kernels, and the objects give what no other object refers to.
target_link_libraries(fuselane_shared PRIVATE fuselane_engine fuselane)
if(FUSELANE_GPU)
  target_link_libraries(fuselane_shared PRIVATE fuselane_gpu)
endif()
target_include_directories(fuselane_shared INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
# Before 1.0, a minor version may change the ABI.
set_target_properties(fuselane_shared PROPERTIES OUTPUT_NAME fuselane EXPORT_NAME fuselane
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(fuselane_cuda PROPERTIES EXPORT_NAME cuda)
link_private_runtime(fuselane_shared)

file(GLOB api_sources CONFIGURE_DEPENDS src/api/*.cc src/gpu/api.cc src/workgroups/api.cc)
set_source_files_properties(${api_sources} PROPERTIES COMPILE_OPTIONS -fvisibility=default SKIP_PRECOMPILE_HEADERS ON)
if(APPLE)
  target_link_options(fuselane_shared PRIVATE LINKER:-exported_symbol,_fl_*)
else()
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: fl_*; local: *; };\n")
  target_link_options(fuselane_shared PRIVATE
    LINKER:--version-script,${PROJECT_BINARY_DIR}/exports.map LINKER:--gc-sections LINKER:--no-undefined)
endif()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/fuselane)
install(TARGETS fuselane_shared fuselane_cuda EXPORT fuselane INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT fuselane NAMESPACE fuselane:: FILE fuselane-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(fuselane-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/fuselane-config-version.cmake DESTINATION ${package_folder})
