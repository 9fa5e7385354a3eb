# What the toolchain's clang needs to build for Linux on Arm64 from x64, and an emulator to run the result.
# `npm run build -- --all-platforms` and `npm test -- arm` install it into .toolchain/arm.
name: fuselane-arm
channels:
  - conda-forge
dependencies:
  - sysroot_linux-aarch64=2.28
  - libstdcxx-devel_linux-aarch64=16.2.0
  - libgcc-devel_linux-aarch64=16.2.0
  - qemu-execve-aarch64=10.2.2
