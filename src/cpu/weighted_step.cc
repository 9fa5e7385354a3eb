#include "cpu/weighted_step.h"

namespace fuselane {
namespace {

Value* held(const Argument* argument) {
  const bool is_held = argument != nullptr && argument->source != nullptr && argument->source->registered();
  return is_held ? argument->source : nullptr;
}

// `bias` may be null. Only tensors that the user still holds can be seen again, so only those are cached.
Result<PackedWeights> pack_weights(Cpu& cpu, const Packing& packing, const Argument& weights,
                                   const Argument* bias) {
  // The weights are followed by the zeros, and then by the entry's own bias.
  const Index bias_size = round_up(packing.channels, cpu.kernels.lanes);
  const Index zeros_size = std::max(bias_size, round_up(packing.padding_channels, cpu.kernels.lanes));
  const Index bias_at = packing.size + zeros_size;
  const auto view = [&](const WeightCache::Entry& entry) {
    const float* data = entry.packed.as<float>();
    const float* zeros = data + packing.size;
    if (bias == nullptr) return PackedWeights{data, zeros, zeros, {}};
    const bool is_packed = entry.bias != nullptr && entry.bias == bias->source;
    return PackedWeights{data, zeros, is_packed ? data + bias_at : bias->floats(), {}};
  };
  Value* const source = held(&weights);
  if (const WeightCache::Entry* cached = cpu.weights.find(source, packing.layout)) return view(*cached);

  WeightCache::Entry entry{
      source, cpu.weights.bias_changes(source) ? nullptr : held(bias), packing.layout, {}};
  FL_ASSIGN(entry.packed, cpu.allocator.allocate((bias_at + bias_size) * kElementBytes));
  auto* packed = entry.packed.as<float>();
  cpu.parallel_for(packing.parts, work_of(packing.size, Cpu::kMoveWork), [&](Index begin, Index end, int) {
    for (Index part = begin; part < end; ++part) packing.pack(cpu.kernels, part, weights.floats(), packed);
  });
  std::fill_n(packed + packing.size, zeros_size + bias_size, 0.0F);
  if (entry.bias != nullptr) std::copy_n(bias->floats(), packing.channels, packed + bias_at);
  ++cpu.weights_packed;

  PackedWeights result = view(entry);
  if (source != nullptr && cpu.weights.make_room(entry.packed.bytes())) {
    cpu.weights.insert(std::move(entry));
  } else {
    result.uncached = std::move(entry.packed);
  }
  return result;
}

}  // namespace

Status WeightedStep::run(Cpu& cpu, const Frame& frame) const {
  const Epilogue epilogue(cpu.kernels, epilogue_, frame, count_);
  FL_ASSIGN(const PackedWeights packed, pack_weights(cpu, packing_, frame.inputs[1], epilogue.bias()));
  return compute(cpu, frame, packed, epilogue);
}

}  // namespace fuselane
