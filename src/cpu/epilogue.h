// A node's epilogue, bound to the data of one run.
#pragma once

#include "cpu/step.h"

namespace fuselane {

class Epilogue {
 public:
  Epilogue(const Kernels& kernels, std::span<const EpilogueOp> ops, const Frame& frame, Index elements);
  Epilogue(const Epilogue&) = delete;
  Epilogue& operator=(const Epilogue&) = delete;

  // A leading per-channel addend, or null. The sums start from it, so it is not among the stages.
  const Argument* bias() const { return bias_; }

  // A long sum is cut into parts. Each part but the first adds to the result, and the last runs the stages.
  Sink sink(bool first = true, bool last = true) const {
    const size_t skipped = first ? 1 : 0;
    const Stage& final = stages_[count_ - 1];
    const bool clamps = last && final.kind == Stage::Kind::kClamp;
    const size_t end = last ? count_ - (clamps ? 1 : 0) : 1;
    return {out_, stages_.data() + skipped, end - skipped, clamps, final.low, final.high};
  }

  // Applies the op that does not run in registers, if there is one, to elements that are otherwise done.
  void run_tail(size_t offset, size_t count) const {
    if (tail_ == nullptr) return;
    const void* operand = out_ + offset;
    tail_(&operand, out_ + offset, count);
  }
  void run_tail_on_all(Cpu& cpu) const;

 private:
  static constexpr size_t kMaxStages = 1 + kMaxEpilogueOps;

  void add_operand(Stage::Kind kind, Extent extent, const float* operand);
  void add_clamp(float low, float high);

  float* out_;
  Index elements_;  // Of the result.
  const Argument* bias_ = nullptr;
  MapKernel tail_ = nullptr;
  size_t count_ = 0;
  std::array<Stage, kMaxStages> stages_;
  std::array<std::array<float, kMaxLanes>, kMaxStages> repeated_;
};

}  // namespace fuselane
