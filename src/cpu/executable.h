// A fused program, ready to run on the CPU with any tensors of its shapes.
#pragma once

#include "cpu/step.h"

namespace fuselane {

class Executable {
 public:
  Executable(const Cpu& cpu, const Program& program, const Placement& placement);

  size_t steps() const { return steps_.size(); }
  // Returns one buffer for each of the program's outputs.
  Result<std::vector<Buffer>> run(Cpu& cpu, std::span<Value* const> inputs) const;

 private:
  struct PlacedStep {
    StepPtr step;
    std::vector<Placement::Place> inputs;
    Placement::Place result;
  };

  std::vector<PlacedStep> steps_;
  std::vector<Index> output_bytes_;
  Index workspace_bytes_;
  Index scratch_pitch_ = 0;
};

}  // namespace fuselane
