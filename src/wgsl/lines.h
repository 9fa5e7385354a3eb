// What reductions and scans share. Their work is independent lines of some length: the workgroup's x runs
// over the lines, and its y and z over the parts of each.
#pragma once

#include "wgsl/scheme.h"

namespace fuselane::wgsl {

// A line past kMaxLoop requires this many parts, so it can be so much longer.
constexpr uint32_t kPartsOfLongLine = 128;

// The element that changes no sum, product, maximum or minimum.
constexpr uint32_t identity_bits(ReduceOp op, DType dtype) {
  if (op == ReduceOp::kSum) return 0;
  if (op == ReduceOp::kProd) return dtype == DType::kFloat32 ? 0x3f800000 : 1;
  return op == ReduceOp::kMax ? lowest_bits(dtype) : highest_bits(dtype);
}

struct Lines {
  Index count;
  Index length;
  bool contiguous;  // Whether a line's elements lie together, and not those of neighbouring lines.
};

// All of a scheme but for `write`.
Scheme lines_scheme(std::string key, const Lines& lines);

// Statements that give `line`, `part`, PARTS and whether the invocation is `busy`. An idle one takes the last
// line, since it has to reach every barrier.
std::string place_in_lines(Index count);

// The most lanes, of 4 and 1, that divide `size` and of which each invocation can share `copies`.
int lanes_for(const Task& task, const Launch& launch, Index size, Index copies = 1);

}  // namespace fuselane::wgsl
