// The primitives that ops lower to, and that executors run. A primitive's operands and result carry its
// sizes; these structs hold the rest. Plan keys compare their bytes, so they have no padding.
#pragma once

#include <variant>

#include "core/map_ops.h"
#include "core/primitives/fft.h"
#include "core/primitives/sort.h"
#include "core/primitives/taps.h"
#include "core/primitives/warp.h"
#include "core/window.h"

namespace fuselane {

// NOLINTBEGIN(performance-enum-size): a narrower type would leave padding.
enum class ReduceOp : Index { kSum, kProd, kMax, kMin, kArgMax, kArgMin };
enum class PoolOp : Index { kMax, kAverage };
enum class Sampling : Index { kCorner, kAlignCorners, kHalfPixel };
// NOLINTEND(performance-enum-size)

// Whether it gives the place of an element, and no value.
constexpr bool is_search(ReduceOp op) { return op == ReduceOp::kArgMax || op == ReduceOp::kArgMin; }

namespace primitive {

// A finished tensor that a plan reads.
struct Input {
  Index slot;
  Index immediate = 0;  // Set by an executor that hands this scalar over without a buffer.
};

// Operands broadcast to the result. The first one's dtype picks the integer or the float form.
struct Map {
  MapOp op;
};

// x [n, h, w, in], filter [kh, kw, in / groups, out]
struct Conv {
  Windows windows;
  Index groups;
};

// x [n, h, w, c], filter [kh, kw, c]
struct Depthwise {
  Windows windows;
};

// x [n, h, w, in], filter [kh, kw, out, in]. The windows slide over the result.
struct ConvTranspose {
  Windows windows;
};

// a [..., m, k], b [..., k, n] or transposed. The leading axes broadcast.
struct MatMul {
  Index transpose_b;
};

// int32 a [batch, m, k] and b [batch, k, n]
struct IntMatMul {
  Index unused = 0;
};

// x [n, h, w, c]. Padding is left out, except that a maximum whose window reaches it starts from `floor`.
struct Pool {
  Windows windows;
  PoolOp op;
  Index floor_bits;
};

// x [outer, n, inner] to [outer, inner]
struct Reduce {
  ReduceOp op;
};

// Running sums or products along the middle axis of x [outer, n, inner].
struct Scan {
  ReduceOp op;
  Index exclusive;
  Index reverse;
};

// x and forget [outer, steps, inner], and any initial state, to c. The gradient takes c and dc before that
// state, and gives dx, dforget and the state's gradient, one after another.
struct FoPool {
  Index reverse;
  Index gradient;
};

// x [outer, n, inner] to [outer, m, inner], by starts [m + 1], checked rows and any weights. Row i of the
// result is the sum of the rows that are listed from starts[i] up to starts[i + 1], each times its weight.
struct SumRows {
  Index unused = 0;
};

// x [rows, n]
struct Softmax {
  Index unused = 0;
};

// Bilinear, on x [n, h, w, c].
struct Resize {
  Sampling sampling;
};

struct Transpose {
  Dims perm;
};

// A step of 0 repeats, and a negative one reverses.
struct Slice {
  Dims start;
  Dims step;
};

struct Pad {
  Dims before;
  Index value_bits;
};

struct Concat {
  Index axis;
};

// x [batch, outer, n, inner], checked indices [batch, m] to [batch, outer, m, inner]
struct Gather {
  Index unused = 0;
};

// A copy of base [n, inner], with updates [m, inner] written at checked indices [m], in order. Rows of one
// element may share one update.
struct Scatter {
  Index unused = 0;
};

}  // namespace primitive

using Primitive =
    std::variant<primitive::Input, primitive::Map, primitive::Conv, primitive::Depthwise,
                 primitive::ConvTranspose, primitive::MatMul, primitive::Pool, primitive::Reduce,
                 primitive::Softmax, primitive::Resize, primitive::Transpose, primitive::Slice,
                 primitive::Pad, primitive::Concat, primitive::Gather, primitive::Scatter, primitive::Fft,
                 primitive::TopK, primitive::Search, primitive::Crop, primitive::Warp, primitive::IntMatMul,
                 primitive::Scan, primitive::SumRows, primitive::WindowPeak, primitive::Spread,
                 primitive::TapSums, primitive::FilterGradient, primitive::FoPool>;

// Convolution and matmul. Their second input is their weights, and they can take an epilogue.
inline bool is_product(const Primitive& primitive) {
  return std::holds_alternative<primitive::Conv>(primitive) ||
         std::holds_alternative<primitive::Depthwise>(primitive) ||
         std::holds_alternative<primitive::ConvTranspose>(primitive) ||
         std::holds_alternative<primitive::MatMul>(primitive);
}

}  // namespace fuselane
