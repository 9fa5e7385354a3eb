// Sums the times of the steps that a graph runs. Plans keep nothing for it, so it costs nothing when off.
#pragma once

#include <deque>
#include <map>

#include "cpu/executable.h"
#include "fuselane/profile.h"
#include "graph/describe_step.h"
#include "graph/plan_cache.h"

namespace fuselane {

class Profiler {
 public:
  // Runs the trace's executable, and notes the time of each step.
  Result<std::vector<Buffer>> run(Cpu& cpu, const Trace& trace, const Executable& executable);

  // Valid until the next run.
  fl_profile profile() const { return {steps_.data(), steps_.size()}; }

 private:
  // What one of `steps_` points into.
  struct Row {
    StepDescription description;
    std::vector<fl_shape> inputs;
  };

  std::vector<size_t> rows_of(const Trace& trace, const Executable& executable);
  size_t row_of(StepDescription description);

  PlanCache<std::vector<size_t>> plans_;  // The row of each step.
  std::map<std::string, size_t> numbers_;
  std::deque<Row> rows_;
  std::vector<fl_profiled_step> steps_;
};

}  // namespace fuselane
