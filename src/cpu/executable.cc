#include "cpu/executable.h"

namespace fuselane {
namespace {

StepPtr make_step(const Cpu& /*cpu*/, const Node& /*node*/, const primitive::Input& /*input*/) {
  return nullptr;
}

}  // namespace

Executable::Executable(const Cpu& cpu, const Program& program, const Placement& placement)
    : workspace_bytes_(placement.workspace_bytes) {
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    const Node& node = program.nodes[i];
    StepPtr step =
        std::visit([&](const auto& primitive) { return make_step(cpu, node, primitive); }, node.primitive);
    if (!step) continue;
    // A spare vector keeps one thread's reads past the end out of the next one's scratch.
    scratch_pitch_ = std::max(scratch_pitch_, round_up(step->scratch_size(), kMaxLanes) + Index{kMaxLanes});
    steps_.push_back({std::move(step), {}, placement.places[i]});
    for (const Use& use : node.inputs) steps_.back().inputs.push_back(placement.places[use.node]);
  }
  for (const int node : program.outputs)
    output_bytes_.push_back(program.nodes[node].shape.count() * kElementBytes);
}

Result<std::vector<Buffer>> Executable::run(Cpu& cpu, std::span<Value* const> inputs) const {
  std::vector<Buffer> outputs(output_bytes_.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    FL_ASSIGN(outputs[i], cpu.allocator.allocate(output_bytes_[i]));
  }
  const Index scratch_bytes = scratch_pitch_ * cpu.pool.threads() * kElementBytes;
  FL_ASSIGN(const Buffer workspace, cpu.allocator.allocate(workspace_bytes_ + scratch_bytes));

  using Space = Placement::Space;
  const auto writable = [&](Placement::Place place) -> void* {
    return place.space == Space::kOutput ? outputs[place.at].as<char>() : workspace.as<char>() + place.at;
  };
  float* scratch = workspace.as<float>() + workspace_bytes_ / kElementBytes;
  std::vector<Argument> arguments;
  Status status;
  for (const PlacedStep& placed : steps_) {
    arguments.clear();
    for (const Placement::Place place : placed.inputs) {
      Value* source = place.space == Space::kInput ? inputs[place.at] : nullptr;
      arguments.push_back({source != nullptr ? source->buffer().as<void>() : writable(place), source});
    }
    status = placed.step->run(cpu, {arguments, writable(placed.result), scratch, scratch_pitch_});
    if (!status.ok()) break;
  }
  cpu.pool.rest();
  if (!status.ok()) return status;
  return outputs;
}

}  // namespace fuselane
