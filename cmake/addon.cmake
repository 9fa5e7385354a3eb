add_library(fuselane_addon MODULE bindings/addon.cc bindings/gpu_session.cc bindings/session.cc)
set_target_properties(fuselane_addon PROPERTIES OUTPUT_NAME fuselane PREFIX "" SUFFIX .node SKIP_BUILD_RPATH ON)
target_include_directories(fuselane_addon SYSTEM PRIVATE node_modules/node-api-headers/include)
target_compile_definitions(fuselane_addon PRIVATE NAPI_VERSION=8 FL_GPU)
target_link_libraries(fuselane_addon PRIVATE fuselane)

if(APPLE)
  target_link_options(fuselane_addon PRIVATE -undefined dynamic_lookup)
  return()
endif()

# A private C++ runtime, so that the addon needs only libc. It stays loaded, because its threads' exit
# code may still be running when Node lets go of it.
target_link_options(fuselane_addon PRIVATE
  -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL LINKER:--gc-sections LINKER:-z,nodelete
  LINKER:--strip-debug)

# conda's clang adds a search path into its own environment to whatever it links.
file(GLOB conda_sysroot "$ENV{CONDA_PREFIX}/*-conda-linux-gnu/sysroot")
if(conda_sysroot AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_CROSSCOMPILING)
  target_link_options(fuselane_addon PRIVATE --no-default-config --sysroot=${conda_sysroot})
endif()
