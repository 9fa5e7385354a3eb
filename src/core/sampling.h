// Where a resized axis samples its input. The arithmetic is float32, as TensorFlow's is.
#pragma once

#include "core/primitives.h"

namespace fuselane {

struct Sampler {
  Sampler(Sampling mode, Index inputs, Index outputs) : sampling(mode), last(inputs - 1) {
    const Index ends = mode == Sampling::kAlignCorners && outputs > 1 ? 1 : 0;
    scale = static_cast<float>(inputs - ends) / static_cast<float>(outputs - ends);
  }

  float position(Index output) const {
    return (static_cast<float>(output) + (sampling == Sampling::kHalfPixel ? 0.5F : 0.0F)) * scale;
  }
  Index clamp(float whole) const { return std::clamp<Index>(static_cast<Index>(whole), 0, last); }

  Sampling sampling;
  Index last;
  float scale;
};

}  // namespace fuselane
