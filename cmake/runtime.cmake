# Makes a shared library need only libc, so that it loads beside whatever C++ runtime its host has.
include_guard()
include(CheckLinkerFlag)

function(link_private_runtime library)
  set_target_properties(${library} PROPERTIES SKIP_BUILD_RPATH ON)
  if(APPLE)
    return()
  endif()
  # Some distributions package the static runtime apart from the compiler.
  check_linker_flag(CXX -static-libstdc++ FUSELANE_HAS_STATIC_RUNTIME)
  if(FUSELANE_HAS_STATIC_RUNTIME)
    target_link_options(${library} PRIVATE -static-libstdc++)
  endif()
  target_link_options(${library} PRIVATE LINKER:--exclude-libs,ALL)

  # conda's clang adds a search path into its own environment to whatever it links.
  cmake_path(GET CMAKE_CXX_COMPILER PARENT_PATH compiler_folder)
  file(GLOB compiler_sysroot "${compiler_folder}/../*-conda-linux-gnu/sysroot")
  if(compiler_sysroot AND CMAKE_CXX_COMPILER_ID STREQUAL Clang AND NOT CMAKE_CROSSCOMPILING)
    target_link_options(${library} PRIVATE --no-default-config --sysroot=${compiler_sysroot})
  endif()
endfunction()
