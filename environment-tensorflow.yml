# TensorFlow itself, which the tests and the benchmark compare with. The npm scripts install it into
# .toolchain/tensorflow, apart from the toolchain, because the two need different versions of Abseil.
name: fuselane-tensorflow
channels:
  - conda-forge
dependencies:
  - libtensorflow=2.19.1=cpu*
