#include "gpu/executor.h"

#include "gpu/run.h"
#include "gpu/waves.h"

namespace fuselane::gpu {
namespace {

bool is_immediate(const Value& value) { return value.on_host() && value.bytes() == kElementBytes; }

}  // namespace

Status Executor::evaluate(std::span<Value* const> values) {
  const Trace all(values);
  const std::vector<Wave> waves = split_in_waves(all, cpu_elements_);
  for (const Wave& wave : waves) {
    if (wave.on_gpu) {
      FL_TRY(waves.size() == 1 ? run(all) : run(Trace(wave.roots)));
      continue;
    }
    FL_TRY(fetch_all(wave.inputs));
    FL_TRY(graph_.evaluate_on_cpu(wave.roots));
    stats_.cpu_primitives += wave.primitives;
    stats_.cpu_products += wave.products;
  }
  return {};
}

Status Executor::fetch_all(std::span<Value* const> values) {
  std::unordered_set<Value*> requested;
  for (Value* value : values) FL_TRY(Residents::check(*value));
  for (Value* value : values) {
    if (!value->on_host() && requested.insert(value).second) residents.request(*value);
  }
  return requested.empty() ? Status() : fail(FL_WAITING, "waiting for the GPU");
}

Status Executor::run(const Trace& trace) {
  if (loss_) return fail(FL_DEVICE_ERROR, *loss_);
  PlanKey key = trace.key();
  for (Value* input : trace.inputs()) {
    FL_TRY(Residents::check(*input));
    key.push_back(is_immediate(*input) ? 1 : 0);
  }
  const auto build = [&] {
    Program program = trace.program();
    for (Node& node : program.nodes) {
      if (auto* input = node.as<primitive::Input>())
        input->immediate = is_immediate(*trace.inputs()[input->slot]) ? 1 : 0;
    }
    return Plan::build(device, std::move(program));
  };
  FL_ASSIGN(const Plan* plan, plans_.plan_for(key, build));
  survey.note(*plan);
  run_plan(*plan, trace, {device, residents, stats_});
  device.buffers.release_spares(false);
  return {};
}

void Executor::use_workgroups(workgroups::File file) {
  device.workgroups = std::move(file);
  plans_.clear();
}

void Executor::fail_from(uint64_t batch, bool lost, const std::string& reason) {
  if (lost) loss_ = reason;
  residents.void_from(lost ? 0 : batch, reason);
  // Any buffer or pipeline of those batches may be the one that could not be made.
  plans_.clear();
  device.pipelines.release_unused();
  device.buffers.release_spares(true);
}

fl_gpu_stats Executor::stats() const {
  fl_gpu_stats stats = stats_;
  stats.bytes = device.buffers.live_bytes();
  stats.spare_bytes = device.buffers.spare_bytes();
  stats.pipelines = device.pipelines.count();
  stats.plans = plans_.count();
  return stats;
}

}  // namespace fuselane::gpu
