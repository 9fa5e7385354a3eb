#include "gpu/survey.h"

#include "workgroups/choice.h"

namespace fuselane::gpu {
namespace {

auto numbers_of(const fl_workgroup& workgroup) {
  const auto& [size, tile, source] = workgroup;
  return std::array{size.x, size.y, size.z, tile.rows, tile.vectors, tile.shared};
}

}  // namespace

Status Survey::act(int32_t action) {
  if (action < FL_SURVEY_START || action > FL_SURVEY_FORGET)
    return invalid("a survey has no action ", action);
  noting_ = action == FL_SURVEY_START;
  if (action == FL_SURVEY_STOP) return {};
  entries_.clear();
  noted_.clear();
  return {};
}

void Survey::note(const Plan& plan) {
  if (!noting_) return;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const Plan::Step& step = plan.steps[i];
    const wgsl::Group& group = plan.blueprint->groups[i];
    // Packing runs once. And a file can give two shaders of one key different sizes, by their nodes.
    const auto numbers = numbers_of(step.workgroup);
    const std::string identity =
        step.key + std::string(reinterpret_cast<const char*>(numbers.data()), sizeof(numbers));
    if (plan.places[group.root].space == Plan::Space::kPacked || !noted_.insert(identity).second) continue;

    Entry entry{plan.blueprint,
                group,
                wgsl::scheme_of(plan.blueprint->program, group, device_.facts()),
                step.node,
                {step.workgroup}};
    if (step.workgroup.source != FL_FROM_SHADER) {
      for (const auto& [size, tile] : entry.scheme.candidates()) {
        const fl_workgroup candidate{workgroups::clamp(size, device_.facts()), tile, FL_FROM_FILE};
        if (std::ranges::find(entry.candidates, numbers_of(candidate), numbers_of) == entry.candidates.end())
          entry.candidates.push_back(candidate);
      }
    }
    entries_.push_back(std::move(entry));
  }
}

Result<const Survey::Entry*> Survey::find(size_t shader) const {
  if (shader >= entries_.size()) return fail(FL_NOT_FOUND, "the survey has no shader ", shader);
  return &entries_[shader];
}

Result<fl_gpu_surveyed> Survey::describe(size_t shader) const {
  FL_ASSIGN(const Entry* entry, find(shader));
  const wgsl::Scheme& scheme = entry->scheme;
  return fl_gpu_surveyed{{entry->node, scheme.key.c_str(), scheme.workload, scheme.required},
                         entry->candidates[0],
                         entry->candidates.size()};
}

// The buffers hold whatever they last did. WebGPU keeps any index inside its buffer, and every loop has
// a bound that no data can lift.
Result<fl_workgroup> Survey::try_out(size_t shader, size_t candidate, uint32_t repeats) {
  FL_ASSIGN(const Entry* entry, find(shader));
  if (candidate >= entry->candidates.size())
    return fail(FL_NOT_FOUND, "shader ", shader, " has no candidate ", candidate);
  const fl_workgroup& workgroup = entry->candidates[candidate];
  if (repeats == 0) return workgroup;
  const Blueprint& blueprint = *entry->blueprint;
  const Shader written =
      write_shader(device_, blueprint, entry->group, entry->scheme, {workgroup.size, workgroup.tile});

  const std::array<uint32_t, kJobWords> job{static_cast<uint32_t>(written.groups),
                                            static_cast<uint32_t>(written.count)};
  std::vector<DeviceBuffer> held;
  std::vector<Id> ids;
  const auto take = [&](Index bytes) { ids.push_back(held.emplace_back(device_.buffers.take(bytes)).id()); };
  take(sizeof(job));
  take(blueprint.bytes[entry->group.root]);
  for (const int node : written.buffers) take(blueprint.bytes[node]);
  device_.commands.add(FL_GPU_WRITE, {ids[0]}, std::as_bytes(std::span(job)));
  for (uint32_t i = 0; i < repeats; ++i) device_.pipelines.dispatch(written.pipeline, 0, ids, written.groups);
  return workgroup;
}

}  // namespace fuselane::gpu
