// Shares pending work out between the CPU and the GPU.
#pragma once

#include "graph/trace.h"

namespace fuselane::gpu {

// Work on one side that needs only earlier waves.
struct Wave {
  bool on_gpu = false;
  std::vector<Value*> roots;
  std::vector<Value*> inputs;  // Of a wave on the CPU: all that it reads of others' results.
  size_t primitives = 0;
  size_t products = 0;
};

// As few waves as there can be. Each wave's values live until it has run.
std::vector<Wave> split_in_waves(const Trace& trace, Index cpu_elements);

}  // namespace fuselane::gpu
