// The rewrites that turn recorded primitives into fused ones. Each has a file of its own.
#pragma once

#include <span>

#include "core/program.h"

namespace fuselane {

// Fusing a node into a later one keeps its inputs alive until then. This many nodes bounds that cost.
constexpr int kMaxDelay = 128;

// Moves transposes later, past the ops that do not care about the order of axes, until they cancel.
void sink_transposes(Program& program);
// Turns a pad in front of a convolution or a max pool into that op's own padding.
void fold_pads(Program& program);
// Moves the elementwise ops that follow a convolution or matmul into its epilogue.
void fuse_epilogues(Program& program);
// Joins the elementwise ops that remain into chains, and gives every Map its code.
void fuse_maps(Program& program);

// Whether one fused node may read all these inputs, but for those of the nodes `within` it.
bool may_read(const Program& program, std::span<const Use> a, std::span<const Use> b,
              std::span<const int> within);

// Removes the nodes that no output needs.
void prune(Program& program);

// All of the above, in order.
void optimize(Program& program);

// Lays the intermediates out in one workspace, reusing each one's room after its last reader.
Placement place_buffers(const Program& program);

}  // namespace fuselane
