#include "cpu/epilogue.h"

#include <cmath>
#include <limits>

namespace fuselane {

using Kind = Stage::Kind;

Epilogue::Epilogue(const Kernels& kernels, std::span<const EpilogueOp> ops, const Frame& frame,
                   Index elements)
    : out_(frame.floats()), elements_(elements) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  add_operand(Kind::kAddTensor, Extent::kFull, out_);
  if (!ops.empty() && ops[0].op == MapOp::kAdd && ops[0].extent == Extent::kChannel) {
    bias_ = &frame.inputs[ops[0].operand];
    ops = ops.subspan(1);
  }
  for (const EpilogueOp& op : ops) {
    const auto operand = [&](int index) { return frame.inputs[op.operand + index].floats(); };
    const bool full = op.extent == Extent::kFull;
    switch (op.op) {
      case MapOp::kAdd:
        add_operand(full ? Kind::kAddTensor : Kind::kAdd, op.extent, operand(0));
        break;
      case MapOp::kMul:
        add_operand(full ? Kind::kMulTensor : Kind::kMul, op.extent, operand(0));
        break;
      case MapOp::kSub:
        add_operand(Kind::kSub, op.extent, operand(0));
        break;
      case MapOp::kPrelu:
        add_operand(Kind::kSlope, op.extent, operand(0));
        break;
      case MapOp::kRelu:
        add_clamp(0, kInfinity);
        break;
      case MapOp::kRelu6:
        add_clamp(0, 6);
        break;
      case MapOp::kMaximum:
        add_clamp(*operand(0), kInfinity);
        break;
      case MapOp::kMinimum:
        add_clamp(-kInfinity, *operand(0));
        break;
      case MapOp::kClamp:
        add_clamp(*operand(0), *operand(1));
        break;
      default:
        tail_ = kernels.map(op.op, false);
    }
  }
}

void Epilogue::run_tail_on_all(Cpu& cpu) const {
  if (tail_ == nullptr) return;
  constexpr Index kUnit = kMaxLanes;
  const double work = work_of(elements_, 2 * Cpu::kMoveWork);
  cpu.parallel_for(ceil_div(elements_, kUnit), work, [&](Index begin, Index end, int) {
    run_tail(begin * kUnit, std::min(end * kUnit, elements_) - begin * kUnit);
  });
}

void Epilogue::add_operand(Kind kind, Extent extent, const float* operand) {
  if (extent == Extent::kScalar) {
    repeated_[count_].fill(*operand);
    operand = repeated_[count_].data();
  }
  stages_[count_++] = {kind, operand, extent == Extent::kScalar ? 0 : SIZE_MAX, 0, 0};
}

void Epilogue::add_clamp(float low, float high) {
  if (std::isnan(low) || std::isnan(high)) {
    // The kernel's clamp ignores a NaN bound, but the op's result is NaN.
    const float nan = std::numeric_limits<float>::quiet_NaN();
    return add_operand(Kind::kAdd, Extent::kScalar, &nan);
  }
  Stage& previous = stages_[count_ - 1];
  if (previous.kind != Kind::kClamp) {
    stages_[count_++] = {Kind::kClamp, nullptr, 0, low, high};
    return;
  }
  // Two clamps in a row are one, whose bounds are the first's put through the second.
  const auto clamp = [&](float x) { return std::min(std::max(x, low), high); };
  previous.low = clamp(previous.low);
  previous.high = clamp(previous.high);
}

}  // namespace fuselane
