// Reductions and softmax.
#include "cpu/step.h"

namespace fuselane {

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Reduce& reduce) {
  const Shape in = node.inputs[0].shape;
  const bool integer = node.inputs[0].dtype != DType::kFloat32;
  return step_from([=](Cpu& cpu, const Frame& frame) {
    const auto fold = [&](Index first, Index outer, Index column, Index columns) {
      cpu.kernels.reduce({reduce.op, integer, frame.inputs[0].words() + first * in.count(1, 3) + column,
                          size_t(outer), size_t(in[1]), size_t(in[2]), size_t(columns),
                          frame.words() + first * in[2] + column});
    };
    constexpr Index kStrip = 64;
    const Index strips = ceil_div(in[2], kStrip);
    const double work = work_of(in.count(), Cpu::kMoveWork / 2);
    if (in[0] >= strips) {
      cpu.parallel_for(in[0], work, [&](Index begin, Index end, int) { fold(begin, end - begin, 0, in[2]); });
    } else {
      cpu.parallel_for(strips, work, [&](Index begin, Index end, int) {
        fold(0, in[0], begin * kStrip, std::min(end * kStrip, in[2]) - begin * kStrip);
      });
    }
  });
}

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Softmax& /*softmax*/) {
  const Index rows = node.inputs[0].shape[0];
  const Index n = node.inputs[0].shape[1];
  return step_from([=](Cpu& cpu, const Frame& frame) {
    cpu.parallel_for(rows, work_of(rows * n, 4 * Cpu::kMoveWork), [&](Index begin, Index end, int) {
      cpu.kernels.softmax(frame.inputs[0].floats() + begin * n, frame.floats() + begin * n, end - begin, n);
    });
  });
}

}  // namespace fuselane
