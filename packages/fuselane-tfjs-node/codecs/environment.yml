# The assembler of libjpeg-turbo's x86 code. The build installs it into .toolchain/codecs.
name: fuselane-codecs
channels:
  - conda-forge
dependencies:
  - nasm=2.16.03
