// Bilinear resizing.
#include <cmath>

#include "core/sampling.h"
#include "cpu/step.h"

namespace fuselane {
namespace {

Sample sample_at(const Sampler& sampler, Index output, Index stride) {
  const float position = sampler.position(output) - (sampler.sampling == Sampling::kHalfPixel ? 0.5F : 0.0F);
  const float below = std::floor(position);
  return {static_cast<size_t>(sampler.clamp(below) * stride),
          static_cast<size_t>(sampler.clamp(std::ceil(position)) * stride), position - below};
}

}  // namespace

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Resize& resize) {
  const Shape in = node.inputs[0].shape;
  const Shape out = node.shape;
  const Sampler down(resize.sampling, in[1], out[1]);
  const Sampler across(resize.sampling, in[2], out[2]);
  return step_from([=](Cpu& cpu, const Frame& frame) {
    cpu.parallel_for(
        out.count(0, 2), work_of(out.count(), 2 * Cpu::kMoveWork), [&](Index begin, Index end, int) {
          // A strip of columns at a time, so that the table's size does not depend on the
          // image's.
          std::array<Sample, 512> xs;
          for (Index x = 0; x < out[2]; x += std::ssize(xs)) {
            const Index width = std::min<Index>(std::ssize(xs), out[2] - x);
            for (Index i = 0; i < width; ++i) xs[i] = sample_at(across, x + i, in[3]);
            for (Index row = begin; row < end; ++row) {
              cpu.kernels.for_channels(out[3]).resize(
                  {frame.inputs[0].floats() + row / out[1] * in.count(1, 4),
                   sample_at(down, row % out[1], in.count(2, 4)), xs.data(), static_cast<size_t>(width),
                   static_cast<size_t>(out[3]), frame.floats() + (row * out[2] + x) * out[3]});
            }
          }
        });
  });
}

}  // namespace fuselane
