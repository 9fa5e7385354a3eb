// What convolution and pooling share: layouts, and the window attributes.
#pragma once

#include "ops/call.h"

namespace fuselane::ops {

// Primitives are all channels-last. The graph cancels the transposes between two channels-first ops.
struct Image {
  Operand pixels;  // [n, h, w, c]
  bool channels_first;

  // Input 0 of the call, in its "layout", as `dtype`.
  static Result<Image> of(Call& call, DType dtype = DType::kFloat32);
  // Takes a channels-last result back to the call's layout.
  Result<Operand> restore(Graph& graph, const Operand& y) const;
};

struct Sliding {
  Windows windows;
  Dims size;  // The result's height and width.
};

// Slides a window of `taps` over an image of `size`, as the call's attributes say.
Result<Sliding> slide(Call& call, const Dims& taps, const Dims& size);

}  // namespace fuselane::ops
