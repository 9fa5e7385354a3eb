#pragma once

#include "ops/call.h"

namespace fuselane::ops {

// Adds the call's bias (input 2) to y and applies its activation, with the slopes of input 3. They are
// recorded as ordinary ops, for the graph to fuse like any others.
Result<Operand> bias_and_activation(Call& call, Operand y, bool channels_first = false);

}  // namespace fuselane::ops
