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
  // The weights are followed by a bias of zeros, and then by the entry's own.
  const Index bias_size = round_up(packing.channels, cpu.kernels.lanes);
  const auto view = [&](const WeightCache::Entry& entry) {
    const float* data = entry.packed.as<float>();
    const float* zeros = data + packing.size;
    if (bias == nullptr) return PackedWeights{data, zeros, {}};
    return PackedWeights{
        data, entry.bias != nullptr && entry.bias == bias->source ? zeros + bias_size : bias->floats(), {}};
  };
  Value* const source = held(&weights);
  if (const WeightCache::Entry* cached = cpu.weights.find(source, packing.layout)) return view(*cached);

  WeightCache::Entry entry{
      source, cpu.weights.bias_changes(source) ? nullptr : held(bias), packing.layout, {}};
  FL_ASSIGN(entry.packed, cpu.allocator.allocate((packing.size + 2 * bias_size) * kElementBytes));
  auto* packed = entry.packed.as<float>();
  cpu.parallel_for(packing.parts, work_of(packing.size, Cpu::kMoveWork), [&](Index begin, Index end, int) {
    for (Index part = begin; part < end; ++part) packing.pack(cpu.kernels, part, weights.floats(), packed);
  });
  std::fill_n(packed + packing.size, 2 * bias_size, 0.0F);
  if (entry.bias != nullptr) std::copy_n(bias->floats(), packing.channels, packed + packing.size + bias_size);
  ++cpu.weights_packed;

  PackedWeights result = view(entry);
  if (source != nullptr && cpu.weights.make_room(entry.packed.bytes())) {
    cpu.weights.insert(std::move(entry));
  } else {
    result.uncached = std::move(entry.packed);
  }
  return result;
}

}  // namespace fuselane
