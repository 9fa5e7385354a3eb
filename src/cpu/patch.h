// A padded copy of the input that one band of outputs reads. It is made in a thread's scratch memory just
// before use, so the kernels never test for an edge and no padded image ever exists.
#pragma once

#include "kernels/kernels.h"

namespace fuselane {

// How one axis of the input is laid out for the kernel.
struct PatchAxis {
  // The input itself, for a window that reaches no padding.
  static PatchAxis in_place(const Window& window, Index input_size);
  // A copy for `outputs` outputs. Where the window skips most of the input, it holds just what the taps read.
  static PatchAxis copied(const Window& window, Index outputs);

  Window window;
  bool dense;
  Index size;
  Index output_step;
  Index tap_step;

  // The input position that place `at` holds, in a band that starts at `first_output`.
  Index source(Index first_output, Index at) const {
    return dense ? window.source(first_output, 0) + at
                 : window.source(first_output + at / window.taps, at % window.taps);
  }
  // How many places the first `outputs` outputs read.
  Index used(Index outputs) const { return (outputs - 1) * output_step + (window.taps - 1) * tap_step + 1; }
};

struct Image {
  const float* data;
  Index height;
  Index width;
  Index channels;  // To copy.
  Index pixel_stride;
};

struct Band {
  Index y;
  Index x;
  Index height;
  Index width;
};

void fill_patch(const Kernels& kernels, const Image& image, const PatchAxis& y, const PatchAxis& x,
                const Band& band, float* patch);

}  // namespace fuselane
