// What scans and long sums share, beyond their lines.
#pragma once

#include "wgsl/lines.h"

namespace fuselane::wgsl {

// A product of floats is taken in one piece: another order could overflow, and then meet a zero.
constexpr bool can_cut(const primitive::Scan& scan, DType dtype) {
  return scan.op == ReduceOp::kSum || dtype != DType::kFloat32;
}

// A running sum in the variable `sum`. Floats take Kahan's, which stands in for the CPU's doubles and
// halving.
struct Sum {
  DType dtype;
  int lanes;

  std::string start() const;
  std::string add(Writer& writer, std::string_view term) const;
};

// A statement that copies `variable` to the workgroup's array `variable`_of, at `lane`.
std::string share(Writer& writer, const Launch& launch, std::string_view type, std::string_view variable);

// A loop in which `other` is the lane of each earlier part of the invocation's line, in order.
std::string for_earlier_parts(std::string_view each);

// Statements that add up each line's `sum` over its parts, and then run `use` in one of them.
std::string with_total(Writer& writer, const Launch& launch, std::string_view type, std::string_view use);

}  // namespace fuselane::wgsl
