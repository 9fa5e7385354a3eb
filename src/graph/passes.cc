#include "graph/passes.h"

namespace fuselane {

bool may_read(const Program& program, std::span<const Use> a, std::span<const Use> b,
              std::span<const int> within) {
  if (!program.max_buffers) return true;
  std::vector<int> seen(within.begin(), within.end());
  for (const std::span<const Use> uses : {a, b}) {
    for (const Use& use : uses) {
      if (!program.nodes[use.node].is_immediate() && std::ranges::find(seen, use.node) == seen.end())
        seen.push_back(use.node);
    }
  }
  return seen.size() - within.size() <= *program.max_buffers;
}

void prune(Program& program) {
  std::vector<Node>& nodes = program.nodes;
  std::vector<bool> needed(nodes.size());
  for (const int output : program.outputs) needed[output] = true;
  for (size_t i = nodes.size(); i-- > 0;) {
    if (!needed[i]) continue;
    for (const Use& use : nodes[i].inputs) needed[use.node] = true;
  }

  std::vector<int> moved(nodes.size());
  size_t kept = 0;
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (!needed[i]) continue;
    for (Use& use : nodes[i].inputs) use.node = moved[use.node];
    if (kept != i) nodes[kept] = std::move(nodes[i]);
    moved[i] = static_cast<int>(kept++);
  }
  nodes.resize(kept);
  for (int& output : program.outputs) output = moved[output];
}

void optimize(Program& program) {
  for (const auto pass : {sink_transposes, fold_pads, fuse_epilogues, fuse_maps}) {
    pass(program);
    prune(program);
  }
}

}  // namespace fuselane
