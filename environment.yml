# The build and test toolchain. The npm scripts install it into .toolchain/build on first use.
# On Linux they add a sysroot, whose package name depends on the processor: see scripts/lib/toolchain.mjs.
name: fuselane
channels:
  - conda-forge
dependencies:
  - emscripten=4.0.9
  - clangxx=21.1.8
  - clang-tools=21.1.8
  - compiler-rt=21.1.8
  - libhwy=1.4.0
  - gtest=1.18.0
  - cmake=4.4.4
  - ninja=1.13.2
  - flatbuffers=25.12.19
