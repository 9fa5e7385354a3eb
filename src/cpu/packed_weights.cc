#include "cpu/packed_weights.h"

namespace fuselane {
namespace {

Value* held(const Argument* argument) {
  const bool is_held = argument != nullptr && argument->source != nullptr && argument->source->registered();
  return is_held ? argument->source : nullptr;
}

}  // namespace

Result<PackedWeights> pack_weights(Cpu& cpu, const Packing& packing, const Argument& weights,
                                   const Argument* bias) {
  const WeightCache::Sources sources{held(&weights), held(bias)};
  // A short-lived bias is read where it lies, so that it does not cost the weights their entry.
  const bool loose_bias = bias != nullptr && sources[1] == nullptr;
  const auto view = [&](const Buffer& buffer) {
    const float* data = buffer.as<float>();
    return PackedWeights{data, loose_bias ? bias->floats() : data + packing.size, {}};
  };
  if (const Buffer* cached = cpu.weights.find(sources, packing.layout)) return view(*cached);

  const Index bias_size = round_up(packing.channels, cpu.kernels.lanes);
  FL_ASSIGN(Buffer buffer, cpu.allocator.allocate((packing.size + bias_size) * kElementBytes));
  auto* packed = buffer.as<float>();
  cpu.parallel_for(packing.parts, work_of(packing.size, Cpu::kMoveWork), [&](Index begin, Index end, int) {
    for (Index part = begin; part < end; ++part) packing.pack(cpu.kernels, part, weights.floats(), packed);
  });
  std::fill_n(packed + packing.size, bias_size, 0.0F);
  if (sources[1] != nullptr) std::copy_n(bias->floats(), packing.channels, packed + packing.size);
  ++cpu.weights_packed;

  PackedWeights result = view(buffer);
  if (sources[0] != nullptr && cpu.weights.admits(buffer.bytes())) {
    cpu.weights.insert(sources, packing.layout, std::move(buffer));
  } else {
    result.uncached = std::move(buffer);
  }
  return result;
}

}  // namespace fuselane
