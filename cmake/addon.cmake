add_library(fuselane_addon MODULE bindings/addon.cc bindings/gpu_session.cc bindings/session.cc)
set_target_properties(fuselane_addon PROPERTIES OUTPUT_NAME fuselane PREFIX "" SUFFIX .node)
target_include_directories(fuselane_addon SYSTEM PRIVATE node_modules/node-api-headers/include)
target_compile_definitions(fuselane_addon PRIVATE NAPI_VERSION=8 FL_GPU)
target_link_libraries(fuselane_addon PRIVATE fuselane)
link_private_runtime(fuselane_addon)

if(APPLE)
  target_link_options(fuselane_addon PRIVATE -undefined dynamic_lookup)
  return()
endif()

# It stays loaded, because its threads' exit code may still be running when Node lets go of it.
target_link_options(fuselane_addon PRIVATE
  -static-libgcc LINKER:--gc-sections LINKER:-z,nodelete LINKER:--strip-debug)
