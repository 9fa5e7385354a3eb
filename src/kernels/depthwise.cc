// Depthwise convolution. A tile is a run of output pixels by one vector of channels.
#include "kernels/tile.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

constexpr size_t kPixels = 8;

// What a tile needs, narrowed to the machine's word once for the row.
struct Geometry {
  ptrdiff_t width, channels, taps_x, stride, dilation, pad;
  ptrdiff_t height, taps_y, top, dilation_y;
};

// One row of the window. With its width and stride known, each input is loaded once for all the outputs
// that it feeds. `Taps` is 0 for any other window.
template <size_t Pixels, size_t Taps, size_t Stride, bool kEdge>
HWY_INLINE void add_row(Tile<Pixels, 1>& tile, const Geometry& g, const float* row, ptrdiff_t pixel,
                        ptrdiff_t left, const float* weights) {
  if constexpr (Taps == 0) {
    for (ptrdiff_t tap = 0; tap < g.taps_x; ++tap) {
      const Floats weight = load(weights + tap * kLanes);
      FL_UNROLL for (size_t i = 0; i < Pixels; ++i) {
        const Index x = left + static_cast<Index>(i) * g.stride + tap * g.dilation;
        const Floats in = !kEdge || (x >= 0 && x < g.width) ? load(row + x * pixel) : hn::Zero(kF);
        tile.sums[i][0] = madd(in, weight, tile.sums[i][0]);
      }
    }
  } else {
    Floats taps[Taps];
    FL_UNROLL for (size_t tap = 0; tap < Taps; ++tap) taps[tap] = load(weights + tap * kLanes);
    FL_UNROLL for (size_t j = 0; j < (Pixels - 1) * Stride + Taps; ++j) {
      const size_t x = left + j;
      const Floats in = !kEdge || x < static_cast<size_t>(g.width) ? load(row + x * pixel) : hn::Zero(kF);
      FL_UNROLL for (size_t tap = 0; tap < Taps; ++tap) {
        if (j < tap || (j - tap) % Stride != 0 || (j - tap) / Stride >= Pixels) continue;
        Floats& sum = tile.sums[(j - tap) / Stride][0];
        sum = madd(in, taps[tap], sum);
      }
    }
  }
}

// The `count` pixels from `x` on, in every channel. Only an edge tile may reach the padding or be short.
template <size_t Pixels, size_t Taps, size_t Stride, bool kEdge>
HWY_NOINLINE void convolve(const DepthwiseArgs& args, const Geometry& geometry, ptrdiff_t x, size_t count) {
  const Geometry g = geometry;
  size_t offsets[Pixels];
  FL_UNROLL for (size_t i = 0; i < Pixels; ++i) offsets[i] = (kEdge ? HWY_MIN(i, count - 1) : i) * g.channels;
  const size_t origin = args.origin + x * g.channels;
  const ptrdiff_t left = x * g.stride - g.pad;

  const float* weights = args.weights;
  for (ptrdiff_t channel = 0; channel < g.channels; channel += kLanes) {
    Tile<Pixels, 1> tile;
    const Floats bias = load(args.bias + channel);
    FL_UNROLL for (size_t i = 0; i < Pixels; ++i) tile.sums[i][0] = bias;
    for (ptrdiff_t tap = 0; tap < g.taps_y; ++tap, weights += g.taps_x * kLanes) {
      const ptrdiff_t y = g.top + tap * g.dilation_y;
      const bool inside = static_cast<size_t>(y) < static_cast<size_t>(g.height);
      const float* row = inside ? args.row.image + y * g.width * g.channels + channel : kZeros.data();
      add_row<Pixels, Taps, Stride, kEdge>(tile, g, row, inside ? g.channels : 0, left, weights);
    }
    tile.finish(args.sink, origin, offsets, channel, g.channels - channel);
  }
}

template <size_t Taps, size_t Stride>
void convolve_row(const DepthwiseArgs& args) {
  const WindowRow& row = args.row;
  const Window& wx = row.windows.x;
  const Window& wy = row.windows.y;
  using P = ptrdiff_t;
  const Geometry g{P(row.width), P(row.channels), P(wx.taps), P(wx.stride),           P(wx.dilation),
                   P(wx.pad),    P(row.height),   P(wy.taps), P(wy.source(row.y, 0)), P(wy.dilation)};
  for (Index x = row.x_begin; x < row.x_end; x += kPixels) {
    const size_t count = HWY_MIN(Index{kPixels}, row.x_end - x);
    if (count <= kPixels / 2) {
      convolve<kPixels / 2, Taps, Stride, true>(args, g, x, count);
    } else if (count < kPixels || wx.source(x, 0) < 0 ||
               wx.source(x + kPixels - 1, wx.taps - 1) >= row.width) {
      convolve<kPixels, Taps, Stride, true>(args, g, x, count);
    } else {
      convolve<kPixels, Taps, Stride, false>(args, g, x, count);
    }
  }
}

}  // namespace

void depthwise(const DepthwiseArgs& args) {
  const Window& x = args.row.windows.x;
  if (x.dilation == 1 && x.stride <= 2) {
    if (x.taps == 3) return x.stride == 1 ? convolve_row<3, 1>(args) : convolve_row<3, 2>(args);
    if (x.taps == 5) return x.stride == 1 ? convolve_row<5, 1>(args) : convolve_row<5, 2>(args);
  }
  convolve_row<0, 0>(args);
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
