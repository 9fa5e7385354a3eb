#include <bit>
#include <cmath>

#include "graph/passes.h"

namespace fuselane {
namespace {

// The node's windows, if it can take this padding over.
Windows* absorb(Node& node, const primitive::Pad& pad) {
  if (auto* conv = node.as<primitive::Conv>()) return pad.value_bits == 0 ? &conv->windows : nullptr;
  if (auto* conv = node.as<primitive::Depthwise>()) return pad.value_bits == 0 ? &conv->windows : nullptr;
  auto* pool = node.as<primitive::Pool>();
  if (pool == nullptr || pool->op != PoolOp::kMax) return nullptr;
  // A pool could not tell its own padding, which counts for nothing, from this.
  const Shape& padded = node.inputs[0].shape;
  if (pool->windows.y.reaches_padding(node.shape[1], padded[1]) ||
      pool->windows.x.reaches_padding(node.shape[2], padded[2])) {
    return nullptr;
  }
  const bool is_nan = node.dtype == DType::kFloat32 &&
                      std::isnan(std::bit_cast<float>(static_cast<uint32_t>(pad.value_bits)));
  if (!is_nan) pool->floor_bits = pad.value_bits;
  return &pool->windows;
}

}  // namespace

void fold_pads(Program& program) {
  for (Node& node : program.nodes) {
    if (node.inputs.empty()) continue;
    Use& input = node.inputs[0];
    const Node& producer = program.nodes[input.node];
    const auto* pad = producer.as<primitive::Pad>();
    if (pad == nullptr || input.shape != producer.shape || input.shape.rank() != 4) continue;
    const Use& source = producer.inputs[0];
    if (source.shape[0] != input.shape[0] || source.shape[3] != input.shape[3]) continue;
    if (Windows* windows = absorb(node, *pad)) {
      windows->y.pad += pad->before[1];
      windows->x.pad += pad->before[2];
      input = source;
    }
  }
}

}  // namespace fuselane
