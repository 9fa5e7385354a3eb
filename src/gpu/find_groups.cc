// Decides which results are never stored. On a GPU a dispatch costs as much as megabytes of traffic, so this
// goes further than the fusions that the CPU shares.
#include <set>

#include "gpu/passes.h"
#include "graph/passes.h"
#include "wgsl/gemm.h"

namespace fuselane::gpu {
namespace {

// Every use of a function is a copy of its code, so this bounds the time to compile.
constexpr Index kMaxOperations = 32;
constexpr Index kMaxLoads = 64;
// This many loads take less time than a dispatch.
constexpr Index kFewLoads = 64 << 10;

// What a node's shader would be, were its result stored.
struct Candidate {
  wgsl::Group group;
  std::set<int> leaves;  // The nodes that it reads from memory.
  Index loads = 0;       // For each element.
  Index operations = 0;
  bool only_addresses = false;  // Whether it just reads whole vectors from another place.
};

bool is_anchor(const Node& node) {
  return std::visit([]<class P>(const P& /*primitive*/) { return wgsl::HasScheme<P>; }, node.primitive);
}

bool moves_whole_vectors(const Node& node) {
  const auto in_vectors = [](const Shape& shape) { return shape.rank() > 0 && shape.back() % 4 == 0; };
  const auto* slice = node.as<primitive::Slice>();
  if (slice != nullptr && node.inputs[0].shape.count() == 1) return true;
  if (!in_vectors(node.shape) || !std::ranges::all_of(node.inputs, in_vectors, &Use::shape)) return false;
  if (slice != nullptr) return slice->start.back() % 4 == 0 && slice->step.back() == 1;
  if (const auto* pad = node.as<primitive::Pad>()) return pad->before.back() % 4 == 0;
  if (const auto* transpose = node.as<primitive::Transpose>())
    return transpose->perm.back() == node.shape.rank() - 1;
  return node.as<primitive::Concat>() != nullptr && node.inputs.size() <= 4;
}

// How many elements of this input the node reads for each of its own.
double loads_each(const Node& node, size_t position) {
  const auto inputs = static_cast<double>(node.inputs[position].shape.count());
  const auto results = static_cast<double>(node.shape.count());
  if (node.as<primitive::Concat>() != nullptr || node.as<primitive::Pad>() != nullptr)
    return inputs / results;
  const bool in_epilogue = !node.epilogue.empty() && position >= 2;
  if (in_epilogue) return 1;
  const auto of = [&]<class P>(const P& primitive) -> double {
    // An invocation's tile is about this wide.
    const auto columns =
        static_cast<double>(std::min<Index>(node.shape.rank() > 0 ? node.shape.back() : 1, 16));
    const auto depth = static_cast<double>(node.inputs[0].shape.rank() > 0 ? node.inputs[0].shape.back() : 1);
    if constexpr (std::is_same_v<P, primitive::MatMul>) {
      return depth / columns;
    } else if constexpr (std::is_same_v<P, primitive::Conv> || std::is_same_v<P, primitive::ConvTranspose>) {
      return static_cast<double>(primitive.windows.taps()) * depth / columns;
    } else if constexpr (requires { primitive.run; }) {
      return static_cast<double>(primitive.run);
    } else if constexpr (std::is_same_v<P, primitive::SumRows>) {
      return static_cast<double>(node.inputs[2].shape.count());  // One list may hold every term.
    } else if constexpr (requires { primitive.windows; }) {
      return static_cast<double>(primitive.windows.taps());
    } else if constexpr (std::is_same_v<P, primitive::Reduce>) {
      return inputs / results;
    } else if constexpr (wgsl::HasScheme<P>) {
      return 3;
    } else {
      return std::is_same_v<P, primitive::Resize> ? 4 : 1;
    }
  };
  return std::visit(of, node.primitive);
}

// Whether a 1x1 convolution is faster for computing its input, a depthwise one, as it goes. One workgroup has
// to cover all its columns, so that nothing is computed twice. That leaves fewer invocations, each with more
// to do, so either there must be many pixels or little to do for each.
bool is_worth_feeding(const Node& node, const Node& source) {
  const auto* conv = node.as<primitive::Conv>();
  const auto* depthwise = source.as<primitive::Depthwise>();
  if (conv == nullptr || depthwise == nullptr || conv->groups != 1 || conv->windows.taps() != 1) return false;
  const Shape& in = node.inputs[0].shape;
  if (in != source.shape || in.range(0, 3) != node.shape.range(0, 3) || in[3] % 4 != 0) return false;
  const Index work = in[3] * depthwise->windows.taps();
  const bool many_pixels = in.count(0, 3) >= 2048 && node.shape[3] <= wgsl::kMaxColumnsOfTile;
  return node.shape[3] <= wgsl::kMaxColumnsAtOnce && work <= (many_pixels ? 256 * 25 : 128 * 9);
}

class Grouper {
 public:
  explicit Grouper(const Program& program)
      : program_(program), readers_(program.nodes.size()), candidates_(program.nodes.size()) {
    for (const int output : program.outputs) readers_[output] = kStored;
    for (const Node& node : program.nodes) {
      for (const int source : sources_of(node)) ++readers_[source];
      if (is_product(node.primitive)) readers_[node.inputs[1].node] = kStored;
    }
  }

  std::vector<wgsl::Group> find() && {
    for (int i = 0; i < std::ssize(candidates_); ++i) consider(i);
    std::set<int> needed(program_.outputs.begin(), program_.outputs.end());
    std::vector<wgsl::Group> groups;
    for (int i = static_cast<int>(candidates_.size()) - 1; i >= 0; --i) {
      if (!needed.contains(i) || program_.nodes[i].as<primitive::Input>() != nullptr) continue;
      needed.merge(candidates_[i].leaves);
      groups.push_back(std::move(candidates_[i].group));
    }
    std::ranges::reverse(groups);
    return groups;
  }

 private:
  static constexpr int kStored = 1 << 30;
  enum class Join : uint8_t { kNone, kInline, kInlineCostly, kFollow };

  static std::set<int> sources_of(const Node& node) {
    std::set<int> sources;
    for (const Use& use : node.inputs) sources.insert(use.node);
    return sources;
  }

  void consider(int index) {
    const Node& node = program_.nodes[index];
    Candidate& self = candidates_[index];
    self = {{index, is_anchor(node) ? index : -1},
            sources_of(node),
            0,
            std::max<Index>(1, std::ssize(node.code.instructions) + std::ssize(node.epilogue)),
            false};
    if (node.inputs.empty()) return;
    self.only_addresses = moves_whole_vectors(node);
    double loads = 0;
    // The latest first: that is the one that is best not waited for.
    const std::vector<int> sources(self.leaves.rbegin(), self.leaves.rend());
    for (const int source : sources) {
      double each = 0;
      for (size_t i = 0; i < node.inputs.size(); ++i)
        each += node.inputs[i].node == source ? loads_each(node, i) : 0;
      const Join join = join_for(index, source, each);
      const bool joined = join != Join::kNone && try_to_join(self, source, join);
      loads += each * static_cast<double>(joined ? candidates_[source].loads : 1);
      if (joined) self.only_addresses &= candidates_[source].only_addresses;
    }
    self.loads = static_cast<Index>(std::clamp(loads + 0.5, 1.0, 1e9));
  }

  Join join_for(int index, int source, double loads_each) const {
    const Node& node = program_.nodes[index];
    const Node& producer = program_.nodes[source];
    const Candidate& other = candidates_[source];
    if (producer.inputs.empty() || readers_[source] >= kStored) return Join::kNone;
    const bool sole_reader = readers_[source] == 1 && index - source <= kMaxDelay;
    const auto results = static_cast<double>(node.shape.count());

    if (other.group.anchor >= 0) {
      if (!sole_reader) return Join::kNone;
      if (node.as<primitive::Map>() != nullptr && candidates_[index].group.anchor < 0) {
        const bool same_elements = loads_each == 1 && producer.shape.count() == node.shape.count();
        return same_elements ? Join::kFollow : Join::kNone;
      }
      const bool feeds = node.inputs[0].node == source &&
                         std::ranges::count(node.inputs, source, &Use::node) == 1 &&
                         is_worth_feeding(node, program_.nodes[other.group.anchor]);
      return feeds ? Join::kInlineCostly : Join::kNone;
    }
    if (other.only_addresses && index - source <= kMaxDelay) return Join::kInline;
    // The producer's loops would run inside the node's.
    if (!sole_reader || other.loads > kMaxLoads ||
        (other.loads > 8 && loads_each * static_cast<double>(other.loads) > 4 * kMaxLoads)) {
      return Join::kNone;
    }
    const double times_computed = loads_each * results / static_cast<double>(producer.shape.count());
    // What is broadcast is read from the cache, and a tile computes it once for all its rows.
    const bool is_broadcast = loads_each == 1 && other.loads <= 4 && other.operations <= 4 &&
                              producer.as<primitive::Map>() != nullptr;
    return times_computed <= 1.25 || is_broadcast ||
                   loads_each * results * static_cast<double>(other.loads) <= kFewLoads
               ? Join::kInline
               : Join::kNone;
  }

  bool try_to_join(Candidate& self, int source, Join join) const {
    const Candidate& other = candidates_[source];
    if (self.operations + other.operations > kMaxOperations) return false;
    std::set<int> leaves = self.leaves;
    leaves.erase(source);
    leaves.insert(other.leaves.begin(), other.leaves.end());
    const auto is_immediate = [&](int leaf) { return program_.nodes[leaf].is_immediate(); };
    const auto immediates = static_cast<size_t>(std::ranges::count_if(leaves, is_immediate));
    if (immediates > wgsl::kMaxImmediates ||
        leaves.size() - immediates > program_.max_buffers.value_or(SIZE_MAX))
      return false;

    self.leaves = std::move(leaves);
    self.operations += other.operations;
    wgsl::Group& group = self.group;
    const auto take = [&](const std::vector<int>& nodes) {
      group.inlined.insert(group.inlined.end(), nodes.begin(), nodes.end());
    };
    take(other.group.inlined);
    if (join == Join::kFollow) {
      group.anchor = other.group.anchor;
      group.followers = other.group.followers;
      group.followers.push_back(group.root);
      group.costly_input = other.group.costly_input;
      return true;
    }
    take(other.group.followers);
    take({other.group.anchor >= 0 ? other.group.anchor : source});
    group.costly_input |= join == Join::kInlineCostly;
    return true;
  }

  const Program& program_;
  std::vector<int> readers_;
  std::vector<Candidate> candidates_;
};

}  // namespace

std::vector<wgsl::Group> find_groups(const Program& program) { return Grouper(program).find(); }

}  // namespace fuselane::gpu
