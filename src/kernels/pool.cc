// Maximum and average pooling, vectorised over channels. As in TensorFlow.js, a maximum passes over NaN.
#include <bit>

#include "kernels/simd.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

// The taps of one axis that fall inside the input.
struct Taps {
  size_t first_source;
  size_t count;
};

HWY_INLINE Taps taps_inside(const Window& window, Index output, Index size) {
  const Index start = window.source(output, 0);
  if (start >= 0 && start + window.span() <= size) return {size_t(start), size_t(window.taps)};
  const Index first = start < 0 ? ceil_div(-start, window.dilation) : 0;
  const Index last = HWY_MIN(window.taps, ceil_div(size - start, window.dilation));
  return last > first ? Taps{size_t(window.source(output, first)), size_t(last - first)} : Taps{0, 0};
}

template <PoolOp op, class T>
void pool_row(const PoolArgs& args) {
  const WindowRow row = args.row;
  const size_t channels = row.channels;
  const size_t pitch = row.width * channels;
  const size_t x_step = row.windows.x.dilation * channels;
  const size_t y_step = row.windows.y.dilation * pitch;
  const size_t full = row.windows.y.taps * row.windows.x.taps;
  const auto floor = std::bit_cast<T>(args.floor_bits);
  const Taps ys = taps_inside(row.windows.y, row.y, row.height);

  for (Index x = row.x_begin; x < row.x_end; ++x) {
    const Taps xs = taps_inside(row.windows.x, x, row.width);
    const size_t taps = ys.count * xs.count;
    const Vector<T> start = splat(op == PoolOp::kAverage ? T{0} : taps < full ? floor : kLowest<T>);
    const T* corner =
        reinterpret_cast<const T*>(row.image) + ys.first_source * pitch + xs.first_source * channels;
    T* out = static_cast<T*>(args.out) + x * channels;
    for (size_t channel = 0; channel < channels; channel += kLanes) {
      Vector<T> result = start;
      for (size_t i = 0; i < ys.count; ++i) {
        const T* line = corner + i * y_step + channel;
        Vector<T> part = start;
        for (size_t j = 0; j < xs.count; ++j) {
          const Vector<T> in = load(line + j * x_step);
          part = op == PoolOp::kMax ? at_least(part, in) : hn::Add(part, in);
        }
        result = op == PoolOp::kMax ? at_least(result, part) : hn::Add(result, part);
      }
      if constexpr (op == PoolOp::kAverage) result = hn::Div(result, splat(static_cast<float>(taps)));
      store(result, out + channel, channels - channel);
    }
  }
}

}  // namespace

void pool(const PoolArgs& args) {
  if (args.op == PoolOp::kAverage) return pool_row<PoolOp::kAverage, float>(args);
  args.integer ? pool_row<PoolOp::kMax, int32_t>(args) : pool_row<PoolOp::kMax, float>(args);
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
