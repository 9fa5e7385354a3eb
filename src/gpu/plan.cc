#include "gpu/plan.h"

#include "gpu/passes.h"
#include "graph/passes.h"
#include "workgroups/choice.h"

namespace fuselane::gpu {
namespace {

using Space = Plan::Space;

uint32_t first_node(const Program& program, const wgsl::Group& group) {
  // A node with no origin has -1, which becomes the greatest.
  const auto origin = [&](int node) { return static_cast<uint32_t>(program.nodes[node].origin); };
  uint32_t first = origin(group.anchor >= 0 ? group.anchor : group.root);
  for (const int node : group.followers) first = std::min(first, origin(node));
  for (const int node : group.inlined) first = std::min(first, origin(node));
  return first;
}

// A shader cannot write to the buffer that it reads, even apart, so each intermediate takes a whole slot.
class Slots {
 public:
  // The tightest free slot or, failing that, the largest, which grows.
  size_t take(Index needed) {
    const auto misfit = [&](size_t slot) {
      return std::pair(bytes[slot] < needed, std::abs(bytes[slot] - needed));
    };
    const auto best = std::ranges::min_element(free_, {}, misfit);
    if (best == free_.end()) {
      bytes.push_back(needed);
      return bytes.size() - 1;
    }
    const size_t slot = *best;
    free_.erase(best);
    bytes[slot] = std::max(bytes[slot], needed);
    return slot;
  }
  void release(size_t slot) { free_.push_back(slot); }

  std::vector<Index> bytes;

 private:
  std::vector<size_t> free_;
};

// The nodes that are read as weights, and in no other way.
std::vector<bool> find_weights(const Program& program) {
  std::vector<bool> weights(program.nodes.size(), true);
  for (const Node& node : program.nodes) {
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (i != 1 || !is_product(node.primitive)) weights[node.inputs[i].node] = false;
    }
  }
  return weights;
}

void place_results(Plan& plan) {
  const auto& [program, groups, bytes] = *plan.blueprint;
  plan.places.assign(program.nodes.size(), {Space::kSlot, 0});
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    if (const auto* input = program.nodes[i].as<primitive::Input>())
      plan.places[i] = {Space::kInput, static_cast<size_t>(input->slot)};
  }
  for (size_t i = 0; i < program.outputs.size(); ++i) plan.places[program.outputs[i]] = {Space::kOutput, i};
  std::vector<size_t> last_reader(program.nodes.size());
  for (size_t step = 0; step < groups.size(); ++step) {
    for (const int node : plan.steps[step].shader.buffers) last_reader[node] = step;
  }

  const std::vector<bool> weights = find_weights(program);
  Slots slots;
  for (size_t step = 0; step < groups.size(); ++step) {
    const Shader& shader = plan.steps[step].shader;
    const int root = groups[step].root;
    Plan::Place& place = plan.places[root];
    const bool rearranges_one_input = groups[step].anchor < 0 && shader.immediates.empty() &&
                                      shader.buffers.size() == 1 &&
                                      plan.places[shader.buffers[0]].space == Space::kInput;
    if (place.space == Space::kSlot) {
      place = weights[root] && rearranges_one_input ? Plan::Place{Space::kPacked, step}
                                                    : Plan::Place{Space::kSlot, slots.take(bytes[root])};
    }
    for (const int node : shader.buffers) {
      if (plan.places[node].space == Space::kSlot && last_reader[node] == step)
        slots.release(plan.places[node].at);
    }
  }
  plan.slot_bytes = std::move(slots.bytes);
}

}  // namespace

Device::Device(const fl_gpu_device& device)
    // A command gives a size in 32 bits of words.
    : buffers(commands, static_cast<Index>(std::min<uint64_t>(device.max_buffer_bytes, uint64_t{1} << 33))),
      facts_(device) {
  const std::array fields{&facts_.name, &facts_.description, &facts_.vendor, &facts_.architecture};
  for (size_t i = 0; i < fields.size(); ++i) {
    if (*fields[i] != nullptr) names_[i] = *fields[i];
    *fields[i] = names_[i].c_str();
  }
}

Shader write_shader(Device& device, const Blueprint& blueprint, const wgsl::Group& group,
                    const wgsl::Scheme& scheme, const wgsl::Launch& launch) {
  wgsl::Writer writer(blueprint.program, group);
  const wgsl::Main main = scheme.write(writer, launch);
  return {device.pipelines.for_source(writer.finish(launch.size, main.body)), main.groups, main.count,
          writer.buffers(), writer.immediates()};
}

Result<Plan> Plan::build(Device& device, Program program) {
  program.max_buffers = device.facts().max_storage_buffers - 1;
  optimize(program);
  legalize(program);
  const auto blueprint = std::make_shared<Blueprint>();
  blueprint->groups = find_groups(program);
  blueprint->bytes.resize(program.nodes.size());
  for (size_t i = 0; i < program.nodes.size(); ++i) {
    blueprint->bytes[i] = program.nodes[i].shape.count() * kElementBytes;
    for (const Use& use : program.nodes[i].inputs)
      blueprint->bytes[use.node] = use.shape.count() * kElementBytes;
  }
  blueprint->program = std::move(program);
  for (const wgsl::Group& group : blueprint->groups)
    FL_TRY(device.buffers.check(blueprint->bytes[group.root]));

  Plan plan{blueprint, {}, {}, {}};
  for (const wgsl::Group& group : blueprint->groups) {
    const wgsl::Scheme scheme = wgsl::scheme_of(blueprint->program, group, device.facts());
    const uint32_t node = first_node(blueprint->program, group);
    fl_workgroup workgroup = workgroups::choose(device.workgroups, device.facts(),
                                                {node, scheme.key.c_str(), scheme.workload, scheme.required});
    if (workgroup.tile.rows == 0 || scheme.tile.rows == 0) workgroup.tile = scheme.tile;
    Shader shader = write_shader(device, *blueprint, group, scheme, {workgroup.size, workgroup.tile});
    for (const int input : shader.buffers) FL_TRY(device.buffers.check(blueprint->bytes[input]));
    plan.steps.push_back({std::move(shader), scheme.key, node, workgroup});
  }
  place_results(plan);
  return plan;
}

}  // namespace fuselane::gpu
