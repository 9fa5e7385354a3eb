// Gather and scatter. Their ops have checked the indices.
#include "cpu/matrix_copy.h"
#include "cpu/step.h"

namespace fuselane {

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Gather& /*gather*/) {
  const Shape in = node.inputs[0].shape;
  const Index picks = node.inputs[1].shape[1];
  return step_from([=](Cpu& cpu, const Frame& frame) {
    const Index inner = in[3];
    const Index rows = in.count(0, 2) * picks;
    cpu.parallel_for(
        rows, work_of(rows, (inner + cpu.kernels.lanes) * Cpu::kMoveWork), [&](Index row, Index end, int) {
          while (row < end) {
            const Index matrix = row / picks;
            const Word* from = frame.inputs[0].words() + matrix * in.count(2, 4);
            const int32_t* index = frame.inputs[1].ints() + matrix / in[1] * picks + row % picks;
            for (const Index stop = std::min(end, (matrix + 1) * picks); row < stop; ++row, ++index) {
              if (inner == 1) {
                frame.words()[row] = from[*index];
              } else {
                copy_matrix(cpu.kernels, {from + *index * inner, 0}, {frame.words() + row * inner, 0}, 1,
                            inner);
              }
            }
          }
        });
  });
}

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Scatter& /*scatter*/) {
  const Index size = node.shape.count();
  const Index count = node.inputs[1].shape.count();
  const Index update_step = node.inputs[2].shape.count() == 1 ? 0 : 1;
  return step_from([=](Cpu& cpu, const Frame& frame) {
    copy_matrix(cpu.kernels, {frame.inputs[0].data, 0}, {frame.out, 0}, 1, size);
    for (Index i = 0; i < count; ++i) {
      frame.words()[frame.inputs[1].ints()[i]] = frame.inputs[2].words()[i * update_step];
    }
  });
}

}  // namespace fuselane
