// An elementwise op as a WGSL function, from the definition that the CPU's kernels are compiled from.
#pragma once

#include "core/map_ops.h"
#include "wgsl/expression.h"

namespace fuselane::wgsl {

struct MapFunction {
  Term result;  // Of the parameters a0, a1 and a2.
  DType dtype;  // float32 or int32.
};

MapFunction map_function(MapOp op, bool integer);

}  // namespace fuselane::wgsl
