// The one matrix kernel. Convolution, transposed convolution and matmul differ only in their offset tables.
#include "kernels/tile.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

// The tallest tile whose sums, one row of the panel and one broadcast stay in registers.
constexpr size_t tile_rows(size_t vectors) {
  return (vectors == kPanelVectors ? 6 : 8) - (kLoadsFirst ? 2 : 0);
}

constexpr size_t kLineBytes = 64;

// How many cache lines a row of the panel takes, where that is 1 or more and the target can prefetch.
constexpr size_t prefetched_lines(size_t vectors) {
  return HWY_ARCH_WASM ? 0 : vectors * sizeof(Floats) / kLineBytes;
}

// Adds `count` steps of the depth, for 1 or more, and prefetches a line from `ahead` on with each.
template <size_t Rows, size_t Vectors>
HWY_INLINE void add_run(Tile<Rows, Vectors>& tile, const float** a, const float* panel, size_t count,
                        uintptr_t ahead) {
  // WebAssembly has no indexed addressing, so there the pointers move only every few steps.
  constexpr size_t kSteps = HWY_ARCH_WASM ? 4 : 1;
  for (size_t k = 0;; k += kSteps) {
    FL_UNROLL for (size_t j = 0; j < kSteps; ++j, panel += Vectors * kLanes, ahead += kLineBytes) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the weights, so it cannot be a pointer.
      if constexpr (prefetched_lines(Vectors) > 0) __builtin_prefetch(reinterpret_cast<void*>(ahead), 0, 2);
      Floats b[Vectors];
      FL_UNROLL for (size_t v = 0; v < Vectors; ++v) b[v] = load(panel + v * kLanes);
      FL_UNROLL for (size_t i = 0; i < Rows; ++i) {
        const Floats x = splat(a[i][j]);
        FL_UNROLL for (size_t v = 0; v < Vectors; ++v) tile.sums[i][v] = madd(x, b[v], tile.sums[i][v]);
      }
      if (count - k == j + 1) return;
    }
    FL_UNROLL for (size_t i = 0; i < Rows; ++i) a[i] += kSteps;
  }
}

template <size_t Rows, size_t Vectors>
HWY_INLINE void multiply(const GemmArgs& args, size_t first_row) {
  Tile<Rows, Vectors> tile;
  FL_UNROLL for (size_t v = 0; v < Vectors; ++v) {
    const Floats bias = load(args.bias + v * kLanes);
    FL_UNROLL for (size_t i = 0; i < Rows; ++i) tile.sums[i][v] = bias;
  }

  // A model's weights do not fit the cache, so each of a panel's first tiles fetches a share of the next.
  const size_t share = HWY_MIN(first_row / Rows, prefetched_lines(Vectors) - 1);
  for (size_t segment = 0; segment < args.segment_count; ++segment) {
    const float* a[Rows];
    FL_UNROLL for (size_t i = 0; i < Rows; ++i) {
      a[i] = args.a + args.segments[segment] + args.a_rows[first_row + i];
    }
    add_run(tile, a, args.panel + segment * args.run * Vectors * kLanes, args.run,
            args.upcoming + (share * args.segment_count + segment) * args.run * kLineBytes);
  }
  tile.finish(args.sink, args.origin, args.sink_rows + first_row, args.channel, args.columns);
}

// Takes as many tiles as fit, and leaves the rest to shorter ones.
template <size_t Rows, size_t Vectors>
HWY_NOINLINE void multiply_rows(const GemmArgs& args, size_t row) {
  for (; row + Rows <= args.rows; row += Rows) multiply<Rows, Vectors>(args, row);
  if constexpr (Rows > 1) {
    if (row < args.rows) multiply_rows<(Rows > 4 ? 4 : Rows / 2), Vectors>(args, row);
  }
}

template <size_t Vectors>
HWY_INLINE void multiply_panel(const GemmArgs& args) {
  if constexpr (Vectors > 1) {
    if (args.columns <= (Vectors - 1) * kLanes) return multiply_panel<Vectors - 1>(args);
  }
  multiply_rows<tile_rows(Vectors), Vectors>(args, 0);
}

}  // namespace

void gemm(const GemmArgs& args) { multiply_panel<kPanelVectors>(args); }

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
