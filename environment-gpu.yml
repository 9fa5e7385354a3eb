# A Vulkan device in software, for the WebGPU tests and benchmark on a Linux machine with no GPU.
name: fuselane-gpu
channels:
  - conda-forge
dependencies:
  - mesa-lavapipe=26.2.3
  - libvulkan-loader
