#include "cpu/executable.h"

#include <utility>

#include "core/finally.h"
#include "cpu/clock.h"

namespace fuselane {
namespace {

StepPtr make_step(const Cpu& /*cpu*/, const Node& /*node*/, const primitive::Input& /*input*/) {
  return nullptr;
}

}  // namespace

Result<Executable> Executable::build(const Cpu& cpu, const Program& program, const Placement& placement) {
  Executable executable;
  Index bytes = executable.workspace_bytes_ = placement.workspace_bytes;
  for (const int node : program.outputs) {
    bytes += executable.output_bytes_.emplace_back(program.nodes[node].shape.count() * kElementBytes);
  }
  FL_TRY(cpu.allocator.check_room(bytes));
  executable.add_steps(cpu, program, placement);
  return executable;
}

void Executable::add_steps(const Cpu& cpu, const Program& program, const Placement& placement) {
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    if (placement.places[i].within) continue;
    const Node& node = program.nodes[i];
    StepPtr step =
        std::visit([&](const auto& primitive) { return make_step(cpu, node, primitive); }, node.primitive);
    if (!step) continue;
    // A spare vector keeps one thread's reads past the end out of the next one's scratch.
    scratch_pitch_ = std::max(scratch_pitch_, round_up(step->scratch_size(), kMaxLanes) + Index{kMaxLanes});
    steps_.push_back({std::move(step), {}, placement.places[i], i});
    for (const Use& use : node.inputs) steps_.back().inputs.push_back(placement.places[use.node]);
  }
}

Result<std::vector<Buffer>> Executable::run(Cpu& cpu, std::span<Value* const> inputs,
                                            std::span<double> seconds) const {
  std::vector<Buffer> outputs(output_bytes_.size());
  for (size_t i = 0; i < outputs.size(); ++i) {
    FL_ASSIGN(outputs[i], cpu.allocator.allocate(output_bytes_[i]));
  }
  // Scratch is no tensor, so nothing else bounds it. This is past any memory, and cannot overflow.
  constexpr Index kMaxScratch = Index{1} << 50;
  const Index scratch_bytes = std::min(scratch_pitch_, kMaxScratch) * cpu.pool.threads() * kElementBytes;
  FL_ASSIGN(const Buffer workspace, cpu.allocator.allocate(workspace_bytes_ + scratch_bytes));

  using Space = Placement::Space;
  const auto memory_of = [&](const Placement::Place& place) {
    if (place.space == Space::kWorkspace) return workspace.as<char>() + place.at;
    return (place.space == Space::kOutput ? outputs[place.at] : inputs[place.at]->buffer()).as<char>();
  };
  float* scratch = workspace.as<float>() + workspace_bytes_ / kElementBytes;
  std::vector<Argument> arguments;
  const Finally rest([&] { cpu.pool.rest(); });
  double start = seconds.empty() ? 0 : seconds_now();
  for (const PlacedStep& placed : steps_) {
    arguments.clear();
    for (const Placement::Place& place : placed.inputs) {
      Value* source = place.space == Space::kInput && !place.within ? inputs[place.at] : nullptr;
      arguments.push_back({memory_of(place) + place.within.value_or(0), source});
    }
    FL_TRY(placed.step->run(cpu, {arguments, memory_of(placed.result), scratch, scratch_pitch_}));
    if (seconds.empty()) continue;
    const double end = seconds_now();
    seconds[&placed - steps_.data()] = end - std::exchange(start, end);
  }
  return outputs;
}

}  // namespace fuselane
