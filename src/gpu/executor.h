// Evaluates a graph on the GPU, by writing commands for the host.
#pragma once

#include "gpu/residents.h"
#include "gpu/survey.h"
#include "graph/graph.h"

namespace fuselane::gpu {

class Executor final : public Accelerator {
 public:
  Executor(Graph& graph, const fl_gpu_device& facts, Index cpu_elements)
      : device(facts),
        residents(device, graph.allocator(), stats_),
        graph_(graph),
        cpu_elements_(cpu_elements) {}

  Status evaluate(std::span<Value* const> values) override;
  Status fetch(Value& value) override { return fetch_all({std::array{&value}}); }
  void release_spares(bool all) override { device.buffers.release_spares(all); }

  void use_workgroups(workgroups::File file);
  void fail_from(uint64_t batch, bool lost, const std::string& reason);
  fl_gpu_stats stats() const;

  Device device;
  Residents residents;
  Survey survey{device};

 private:
  Status fetch_all(std::span<Value* const> values);
  Status run(const Trace& trace);

  Graph& graph_;
  Index cpu_elements_;
  PlanCache<Plan> plans_;
  fl_gpu_stats stats_{};
  std::optional<std::string> loss_;  // Why the device is gone.
};

}  // namespace fuselane::gpu
