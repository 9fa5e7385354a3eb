# cargo, which fetches the codecs' sources. The build installs it into .toolchain/cargo if there is none on PATH.
name: fuselane-cargo
channels:
  - conda-forge
dependencies:
  - rust=1.96.0
