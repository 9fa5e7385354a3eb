#include "gpu/run.h"

namespace fuselane::gpu {
namespace {

using Space = Plan::Space;

// A tensor is rarely weights in more ways than forwards and transposed.
constexpr size_t kMaxPackings = 2;

class Run {
 public:
  Run(const Plan& plan, const Trace& trace, const Machine& machine)
      : plan_(plan),
        blueprint_(*plan.blueprint),
        trace_(trace),
        machine_(machine),
        packed_ids_(plan.steps.size()) {}

  void write() && {
    choose_steps();
    take_buffers();
    const DeviceBuffer jobs = write_jobs();
    std::vector<Id> ids;
    for (const size_t step : steps_) {
      const Shader& shader = plan_.steps[step].shader;
      ids.assign({jobs.id(), id_of(blueprint_.groups[step].root)});
      for (const int node : shader.buffers) ids.push_back(id_of(node));
      machine_.device.pipelines.dispatch(shader.pipeline, step, ids, shader.groups);
    }
    machine_.stats.dispatches += steps_.size();
    ++machine_.stats.flushes;
    keep_results();
  }

 private:
  struct Packing {
    Resident& source;
    Resident::Packed packed;
  };

  Value& input(int node) const { return *trace_.inputs()[plan_.places[node].at]; }

  // All but the packing that an earlier run has done.
  void choose_steps() {
    for (size_t step = 0; step < plan_.steps.size(); ++step) {
      const Shader& shader = plan_.steps[step].shader;
      const int root = blueprint_.groups[step].root;
      if (plan_.places[root].space == Space::kPacked) {
        Resident& source = machine_.residents.of(input(shader.buffers[0]));
        const Index bytes = blueprint_.bytes[root];
        const auto known = std::ranges::find_if(source.packed, [&](const Resident::Packed& packed) {
          return packed.pipeline == *shader.pipeline && packed.bytes == bytes;
        });
        if (known != source.packed.end()) {
          packed_ids_[step] = known->buffer.id();
          continue;
        }
        packings_.push_back({source, {*shader.pipeline, bytes, machine_.device.buffers.take(bytes)}});
        packed_ids_[step] = packings_.back().packed.buffer.id();
        if (!source.buffer) only_for_packing_.insert(&source);
      }
      steps_.push_back(step);
    }
  }

  void take_buffers() {
    Buffers& buffers = machine_.device.buffers;
    for (const Index bytes : plan_.slot_bytes) slots_.push_back(buffers.take(bytes));
    for (size_t i = 0; i < trace_.outputs().size(); ++i) {
      Resident& output = *outputs_.emplace_back(machine_.residents.make(*trace_.outputs()[i]));
      output.buffer = buffers.take(blueprint_.bytes[blueprint_.program.outputs[i]]);
      output.batch = machine_.device.commands.batch();
    }
    for (const size_t step : steps_) {
      for (const int node : plan_.steps[step].shader.buffers) {
        if (plan_.places[node].space != Space::kInput) continue;
        machine_.residents.upload(input(node));
        if (packed_ids_[step] == 0) only_for_packing_.erase(&machine_.residents.of(input(node)));
      }
    }
  }

  DeviceBuffer write_jobs() const {
    std::vector<uint32_t> words(plan_.steps.size() * kJobWords);
    for (const size_t step : steps_) {
      const Shader& shader = plan_.steps[step].shader;
      uint32_t* job = &words[step * kJobWords];
      job[0] = static_cast<uint32_t>(shader.groups);
      job[1] = static_cast<uint32_t>(shader.count);
      job += kJobWords - wgsl::kMaxImmediates;
      for (const int node : shader.immediates) *job++ = *input(node).buffer().as<uint32_t>();
    }
    DeviceBuffer jobs = machine_.device.buffers.take(std::ssize(words) * kElementBytes);
    machine_.device.commands.add(FL_GPU_WRITE, {jobs.id()}, std::as_bytes(std::span(words)));
    return jobs;
  }

  Id id_of(int node) const {
    const auto [space, at] = plan_.places[node];
    if (space == Space::kInput) return machine_.residents.of(input(node)).buffer.id();
    if (space == Space::kPacked) return packed_ids_[at];
    return (space == Space::kOutput ? outputs_[at]->buffer : slots_[at]).id();
  }

  void keep_results() {
    for (auto& [source, packed] : packings_) {
      if (source.packed.size() >= kMaxPackings) source.packed.erase(source.packed.begin());
      source.packed.push_back(std::move(packed));
      ++machine_.stats.weights_packed;
    }
    for (Resident* source : only_for_packing_) source->buffer = {};
    // Last, because finishing a value lets go of its inputs.
    for (size_t i = 0; i < outputs_.size(); ++i) {
      trace_.outputs()[i]->finish_on_device(std::move(outputs_[i]),
                                            blueprint_.bytes[blueprint_.program.outputs[i]]);
    }
  }

  const Plan& plan_;
  const Blueprint& blueprint_;
  const Trace& trace_;
  const Machine& machine_;
  std::vector<size_t> steps_;
  std::vector<Id> packed_ids_;  // By step.
  std::vector<Packing> packings_;
  std::set<Resident*> only_for_packing_;
  std::vector<DeviceBuffer> slots_;
  std::vector<std::unique_ptr<Resident>> outputs_;
};

}  // namespace

void run_plan(const Plan& plan, const Trace& trace, const Machine& machine) {
  Run(plan, trace, machine).write();
}

}  // namespace fuselane::gpu
