// What can be told of an int32 tensor's elements without computing it.
#pragma once

#include "core/value.h"

namespace fuselane {

struct Range {
  Index least = INT32_MIN;
  Index most = INT32_MAX;
};

// Holds every element of one column, with x read as rows of `columns`.
Range range_of(const Operand& x, Index columns, Index column);

}  // namespace fuselane
