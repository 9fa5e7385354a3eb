// What the convolutions and matmul share: weights that are packed or found in the cache, and an epilogue.
#pragma once

#include <functional>

#include "cpu/epilogue.h"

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
  Index padding_channels = 0;  // Of a pixel of padding, where that has more than the bias.
};

struct PackedWeights {
  const float* weights;
  const float* zeros;  // Enough for a bias, and for a pixel of padding.
  const float* bias;   // The zeros, where there is none.
  Buffer uncached;
};

// A step whose second input is its weights. The subclass's constructor fills in `packing_`.
class WeightedStep : public Step {
 public:
  Status run(Cpu& cpu, const Frame& frame) const final;

 protected:
  explicit WeightedStep(const Node& node) : epilogue_(node.epilogue), count_(node.shape.count()) {}

  virtual Status compute(Cpu& cpu, const Frame& frame, const PackedWeights& packed,
                         const Epilogue& epilogue) const = 0;

  Packing packing_;

 private:
  std::vector<EpilogueOp> epilogue_;
  Index count_;
};

}  // namespace fuselane
