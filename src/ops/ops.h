// The ops. Each checks its call, works out the result's shape, and records primitives.
#pragma once

#include "ops/call.h"

namespace fuselane {

// Runs the op of that name. A failure's message starts with the name.
Result<Operand> apply_op(std::string_view name, Call& call);

namespace ops {

// X(name, least inputs, most inputs). The elementwise ops of core/map_ops.h are ops too.
#define FL_OPS(X)           \
  X(all, 1, 1)              \
  X(any, 1, 1)              \
  X(argmax, 1, 1)           \
  X(argmin, 1, 1)           \
  X(avg_pool, 1, 1)         \
  X(batch_norm, 3, 5)       \
  X(cast, 1, 1)             \
  X(clip, 1, 1)             \
  X(concat, 1, kAnyNumber)  \
  X(conv2d, 2, 4)           \
  X(conv2d_transpose, 2, 4) \
  X(depthwise_conv2d, 2, 4) \
  X(fill, 0, 0)             \
  X(gather, 2, 2)           \
  X(gather_nd, 2, 2)        \
  X(leaky_relu, 1, 1)       \
  X(matmul, 2, 4)           \
  X(max, 1, 1)              \
  X(max_pool, 1, 1)         \
  X(mean, 1, 1)             \
  X(min, 1, 1)              \
  X(pad, 1, 1)              \
  X(prod, 1, 1)             \
  X(reshape, 1, 1)          \
  X(resize_bilinear, 1, 1)  \
  X(resize_nearest, 1, 1)   \
  X(select, 3, 3)           \
  X(slice, 1, 1)            \
  X(softmax, 1, 1)          \
  X(sparse_to_dense, 3, 3)  \
  X(step, 1, 1)             \
  X(sum, 1, 1)              \
  X(tile, 1, 1)             \
  X(transpose, 1, 1)

#define FL_DECLARE(name, least, most) Result<Operand> name(Call& call);
FL_OPS(FL_DECLARE)
#undef FL_DECLARE

Result<Operand> elementwise(Call& call, MapOp op);

}  // namespace ops
}  // namespace fuselane
