// How every op gets its packed weights: from the cache, or freshly packed.
#pragma once

#include <functional>

#include "cpu/step.h"

namespace fuselane {

// How a step lays its weights out.
struct Packing {
  // The first number of a layout, which tells the ops' layouts apart.
  enum Family : uint8_t { kConv, kConvTranspose, kDepthwise, kMatMul, kWinograd };

  WeightCache::Layout layout;
  Index size = 0;      // In elements.
  Index channels = 0;  // Of the bias.
  Index parts = 1;     // That can be packed independently.
  std::function<void(const Kernels& kernels, Index part, const float* weights, float* packed)> pack;
};

struct PackedWeights {
  const float* weights;
  const float* bias;  // Zeros where there is none.
  Buffer uncached;
};

// `bias` may be null. Only tensors that the user still holds can be seen again, so only those are cached.
Result<PackedWeights> pack_weights(Cpu& cpu, const Packing& packing, const Argument& weights,
                                   const Argument* bias);

}  // namespace fuselane
