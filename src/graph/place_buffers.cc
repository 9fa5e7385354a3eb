#include <map>

#include "core/allocator.h"
#include "graph/passes.h"

namespace fuselane {
namespace {

// First fit from the bottom keeps reusing the same few blocks, which are the ones in the cache.
class Workspace {
 public:
  Index take(Index bytes) {
    Index at = 0;
    for (const auto& [start, end] : taken_) {
      if (start - at >= bytes) break;
      at = end;
    }
    taken_[at] = at + bytes;
    size_ = std::max(size_, at + bytes);
    return at;
  }
  void release(Index at) { taken_.erase(at); }
  Index size() const { return size_; }

 private:
  std::map<Index, Index> taken_;
  Index size_ = 0;
};

}  // namespace

Placement place_buffers(const Program& program) {
  using Space = Placement::Space;
  const std::vector<Node>& nodes = program.nodes;
  std::vector<Placement::Place> places(nodes.size(), {Space::kWorkspace, 0});
  std::vector<size_t> last_reader(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) {
    if (const auto* input = nodes[i].as<primitive::Input>()) places[i] = {Space::kInput, input->slot};
    for (const Use& use : nodes[i].inputs) last_reader[use.node] = i;
  }
  for (Index i = 0; i < std::ssize(program.outputs); ++i) places[program.outputs[i]] = {Space::kOutput, i};

  Workspace workspace;
  for (size_t i = 0; i < nodes.size(); ++i) {
    const Node& node = nodes[i];
    const auto dies = [&](const Use& use) {
      return places[use.node].space == Space::kWorkspace && last_reader[use.node] == i;
    };
    int overwritten = -1;
    if (places[i].space == Space::kWorkspace) {
      // An elementwise op can write over an input of its own size that nothing reads afterwards.
      for (const Use& use : node.inputs) {
        if (node.as<primitive::Map>() != nullptr && dies(use) && use.shape.count() == node.shape.count()) {
          overwritten = use.node;
        }
      }
      const Index bytes = round_up(node.shape.count() * kElementBytes, kVectorBytes) + kVectorBytes;
      places[i].at = overwritten >= 0 ? places[overwritten].at : workspace.take(bytes);
    }
    for (const Use& use : node.inputs) {
      if (dies(use) && use.node != overwritten) workspace.release(places[use.node].at);
    }
  }
  return {std::move(places), workspace.size()};
}

}  // namespace fuselane
