// Transposed convolution. The outputs whose positions agree modulo the stride meet the same taps, so each
// such phase is a small stride-1 convolution, and no inserted zero is ever multiplied.
#include <numeric>

#include "cpu/packed_weights.h"
#include "cpu/windowed_gemm.h"

namespace fuselane {
namespace {

struct AxisPhase {
  Window window;    // Over the input.
  Index first_tap;  // The filter's tap for the window's first,
  Index tap_step;   // and from each to the next, backwards.
};

AxisPhase phase_of(const Window& w, Index phase) {
  const Index common = std::gcd(w.stride, w.dilation);
  const Index tap_step = w.stride / common;
  for (Index tap = w.taps - 1; tap >= std::max<Index>(w.taps - tap_step, 0); --tap) {
    const Index shift = tap * w.dilation - w.pad - phase;
    if (shift % w.stride != 0) continue;
    return {{tap / tap_step + 1, 1, w.dilation / common, shift / w.stride}, tap, tap_step};
  }
  return {{.taps = 0}, 0, 0};
}

class ConvTransposeStep final : public Step {
 public:
  ConvTransposeStep(const Cpu& cpu, const Node& node, const Windows& windows)
      : epilogue_(node.epilogue), filter_(node.inputs[1].shape), count_(node.shape.count()) {
    const auto& [wy, wx] = windows;
    const Shape& out = node.shape;
    const Dims strides = dense_strides(out);
    const Index down = std::min(wy.stride, out[1]);
    const Index across = std::min(wx.stride, out[2]);
    for (Index y = 0; y < down; ++y) {
      for (Index x = 0; x < across; ++x) {
        const AxisPhase py = phase_of(wy, y);
        const AxisPhase px = phase_of(wx, x);
        const WindowedGemm::Geometry geometry{
            .input = node.inputs[0].shape,
            .windows = {py.window, px.window},
            .groups = 1,
            .output = {out[0], ceil_div(out[1] - y, wy.stride), ceil_div(out[2] - x, wx.stride), out[3]},
            .origin = y * strides[1] + x * strides[2],
            .sink_steps = {strides[0], down * strides[1], across * strides[2]}};
        phases_.push_back({py, px, packing_.size, WindowedGemm(cpu, geometry)});
        packing_.size += phases_.back().gemm.panels().packed_size();
        scratch_size_ = std::max(scratch_size_, phases_.back().gemm.scratch_size());
      }
    }
    packing_.layout = {Packing::kConvTranspose, filter_[2], filter_[3], down, across};
    for (const Window& w : {wy, wx}) {
      packing_.layout.insert(packing_.layout.end(), {w.taps, w.stride, w.dilation, w.pad % w.stride});
    }
    packing_.channels = out[3];
    packing_.parts = std::ssize(phases_);
    packing_.pack = [this](const Kernels& kernels, Index part, const float* filter, float* packed) {
      pack(kernels, phases_[part], filter, packed);
    };
  }

  Index scratch_size() const override { return scratch_size_; }

  Status run(Cpu& cpu, const Frame& frame) const override {
    const Epilogue epilogue(cpu.kernels, epilogue_, frame);
    FL_ASSIGN(const PackedWeights packed, pack_weights(cpu, packing_, frame.inputs[1], epilogue.bias()));
    for (const Phase& phase : phases_) {
      phase.gemm.run(cpu, frame, packed.weights + phase.offset, packed.bias, epilogue);
    }
    // A phase's pixels are scattered, so the tail waits until they can fill its vectors.
    epilogue.run_tail_on_all(cpu, count_);
    return {};
  }

 private:
  struct Phase {
    AxisPhase y;
    AxisPhase x;
    Index offset;  // Of its packed weights.
    WindowedGemm gemm;
  };

  void pack(const Kernels& kernels, const Phase& phase, const float* filter, float* packed) const {
    const Panels& panels = phase.gemm.panels();
    const Index inputs = filter_[3];
    for (Index tap = 0; tap < phase.y.window.taps * phase.x.window.taps; ++tap) {
      const Index y = phase.y.first_tap - tap / phase.x.window.taps * phase.y.tap_step;
      const Index x = phase.x.first_tap - tap % phase.x.window.taps * phase.x.tap_step;
      const Panels::Source source{filter + (y * filter_[1] + x) * filter_.count(2, 4), 1, inputs,
                                  tap * inputs, inputs};
      for (Index panel = 0; panel < panels.count(); ++panel) {
        panels.pack(kernels, panel, source, packed + phase.offset);
      }
    }
  }

  std::vector<EpilogueOp> epilogue_;
  Shape filter_;
  Index count_;
  std::vector<Phase> phases_;
  Index scratch_size_ = 0;
  Packing packing_;
};

}  // namespace

StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::ConvTranspose& conv) {
  return std::make_unique<ConvTransposeStep>(cpu, node, conv.windows);
}

}  // namespace fuselane
