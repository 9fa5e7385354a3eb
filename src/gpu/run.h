// Writes the commands of one run of a plan.
#pragma once

#include "gpu/residents.h"
#include "graph/trace.h"

namespace fuselane::gpu {

struct Machine {
  Device& device;
  Residents& residents;
  fl_gpu_stats& stats;
};

// Finishes the trace's outputs. Every write comes before every dispatch, so the host needs one submit.
void run_plan(const Plan& plan, const Trace& trace, const Machine& machine);

}  // namespace fuselane::gpu
