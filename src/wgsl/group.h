// The nodes that one shader computes.
#pragma once

#include "core/program.h"

namespace fuselane::wgsl {

// A shader stores one node's result. Most primitives can give any one element on demand, so they are called
// where their result is read, and never stored. A shader has at most one anchor: a node that shares its work
// out over a workgroup. Its results pass through its epilogue and then the followers, the last of which is
// the root.
struct Group {
  int root = -1;
  int anchor = -1;
  std::vector<int> followers = {};
  std::vector<int> inlined = {};
  // Whether each element of the anchor's first input is costly, and so is best read once.
  bool costly_input = false;
};

// The scalars that fit a dispatch's uniform block, after its four other words.
constexpr size_t kMaxImmediates = 60;

// The software rasterizers end an invocation's loops, silently, after 65,535 iterations in all. A real GPU
// would keep one core busy and the others idle. So no invocation gets a loop longer than this.
constexpr Index kMaxLoop = 16 << 10;

}  // namespace fuselane::wgsl
