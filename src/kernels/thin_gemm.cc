// Products too thin for the GEMM's tiles, which would leave most lanes or most of the pipeline idle.
#include "kernels/tile.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

// Several steps of the depth go to sums of their own, so that no multiply-add waits for the one before.
template <size_t Vectors>
void multiply_row(const GemmArgs& args) {
  if constexpr (Vectors > 1) {
    if (args.columns <= (Vectors - 1) * kLanes) return multiply_row<Vectors - 1>(args);
  }
  constexpr size_t kWays = kLoadsFirst ? 2 : 4;
  Floats sums[kWays][Vectors];
  FL_UNROLL for (size_t v = 0; v < Vectors; ++v) {
    FL_UNROLL for (size_t way = 0; way < kWays; ++way) {
      sums[way][v] = way == 0 ? load(args.bias + v * kLanes) : hn::Zero(kF);
    }
  }
  const float* panel = args.panel;
  const auto step = [&](size_t way, float a) HWY_ATTR {
    FL_UNROLL for (size_t v = 0; v < Vectors; ++v, panel += kLanes) {
      sums[way][v] = madd(splat(a), load(panel), sums[way][v]);
    }
  };
  for (size_t segment = 0; segment < args.segment_count; ++segment) {
    const float* a = args.a + args.segments[segment] + args.a_rows[0];
    size_t left = args.run;
    for (; left >= kWays; left -= kWays, a += kWays) {
      FL_UNROLL for (size_t way = 0; way < kWays; ++way) step(way, a[way]);
    }
    for (; left > 0; --left) step(0, *a++);
  }

  Tile<1, Vectors> tile;
  FL_UNROLL for (size_t v = 0; v < Vectors; ++v) {
    tile.sums[0][v] = sums[0][v];
    FL_UNROLL for (size_t way = 1; way < kWays; ++way) tile.sums[0][v] =
        hn::Add(tile.sums[0][v], sums[way][v]);
  }
  tile.finish(args.sink, args.origin, args.sink_rows, args.channel, args.columns);
}

// The vectors run along the depth, and their lanes are added at the end.
template <size_t Rows>
HWY_NOINLINE void multiply_column(const GemmArgs& args, size_t row) {
  const size_t run = args.run;
  const size_t whole = run / kLanes * kLanes;
  const auto rest = hn::FirstN(kF, run - whole);
  for (; row + Rows <= args.rows; row += Rows) {
    Floats sums[Rows];
    FL_UNROLL for (size_t i = 0; i < Rows; ++i) sums[i] = hn::Zero(kF);
    for (size_t segment = 0; segment < args.segment_count; ++segment) {
      const float* column = args.panel + segment * run;
      const float* a[Rows];
      FL_UNROLL for (size_t i = 0; i < Rows; ++i) a[i] =
          args.a + args.segments[segment] + args.a_rows[row + i];
      for (size_t k = 0; k < whole; k += kLanes) {
        const Floats b = load(column + k);
        FL_UNROLL for (size_t i = 0; i < Rows; ++i) sums[i] = madd(load(a[i] + k), b, sums[i]);
      }
      if (whole == run) continue;
      const Floats b = load(column + whole);
      FL_UNROLL for (size_t i = 0; i < Rows; ++i) {
        sums[i] = hn::IfThenElse(rest, madd(load(a[i] + whole), b, sums[i]), sums[i]);
      }
    }
    Tile<Rows, 1> tile;
    FL_UNROLL for (size_t i = 0; i < Rows; ++i) {
      tile.sums[i][0] = hn::Add(hn::SumOfLanes(kF, sums[i]), splat(*args.bias));
    }
    tile.finish(args.sink, args.origin, args.sink_rows + row, args.channel, 1);
  }
  if constexpr (Rows > 1) {
    if (row < args.rows) multiply_column<1>(args, row);
  }
}

}  // namespace

void gemm_row(const GemmArgs& args) { multiply_row<kPanelVectors>(args); }
void gemm_column(const GemmArgs& args) { multiply_column<kLoadsFirst ? 4 : 6>(args, 0); }

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
