# Builds for Linux on Arm64 with the toolchain's clang, and the libraries of environment-arm.yml.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)

get_filename_component(arm_prefix "${CMAKE_CURRENT_LIST_DIR}/../.toolchain/arm" ABSOLUTE)
set(CMAKE_SYSROOT "${arm_prefix}/aarch64-conda-linux-gnu/sysroot")
foreach(language C CXX)
  set(CMAKE_${language}_COMPILER_TARGET aarch64-conda-linux-gnu)
  set(CMAKE_${language}_COMPILER_EXTERNAL_TOOLCHAIN "${arm_prefix}")
  # conda's configuration files would add the host's headers and libraries.
  set(CMAKE_${language}_FLAGS_INIT --no-default-config)
endforeach()
foreach(kind EXE MODULE SHARED)
  set(CMAKE_${kind}_LINKER_FLAGS_INIT -fuse-ld=lld)
endforeach()
