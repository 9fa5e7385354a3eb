// A fused program, ready to run on the CPU with any tensors of its shapes.
#pragma once

#include "cpu/step.h"

namespace fuselane {

class Executable {
 public:
  // Refuses a program whose results memory cannot hold, before any step works out tables for them.
  static Result<Executable> build(const Cpu& cpu, const Program& program, const Placement& placement);

  size_t steps() const { return steps_.size(); }
  const Step& step(size_t index) const { return *steps_[index].step; }
  size_t node_of(size_t index) const { return steps_[index].node; }
  // Returns one buffer for each of the program's outputs. `seconds`, unless empty, gets each step's time.
  Result<std::vector<Buffer>> run(Cpu& cpu, std::span<Value* const> inputs,
                                  std::span<double> seconds = {}) const;

 private:
  struct PlacedStep {
    StepPtr step;
    std::vector<Placement::Place> inputs;
    Placement::Place result;
    size_t node;
  };

  Executable() = default;
  void add_steps(const Cpu& cpu, const Program& program, const Placement& placement);

  std::vector<PlacedStep> steps_;
  std::vector<Index> output_bytes_;
  Index workspace_bytes_ = 0;
  Index scratch_pitch_ = 0;
};

}  // namespace fuselane
