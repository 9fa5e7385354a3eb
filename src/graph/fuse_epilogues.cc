#include <optional>

#include "graph/passes.h"

namespace fuselane {
namespace {

bool has_room(const Node& node) {
  return is_product(node.primitive) && node.epilogue.size() < kMaxEpilogueOps &&
         (node.epilogue.empty() || runs_in_registers(node.epilogue.back().op));
}

bool commutes(MapOp op) {
  return op == MapOp::kAdd || op == MapOp::kMul || op == MapOp::kMaximum || op == MapOp::kMinimum;
}

// The most that an op's other operands may vary in an epilogue, or nothing if it cannot be in one.
std::optional<Extent> widest_extent(MapOp op) {
  switch (op) {
    case MapOp::kAdd:
    case MapOp::kMul:
      return Extent::kFull;
    case MapOp::kSub:
    case MapOp::kPrelu:
      return Extent::kChannel;
    case MapOp::kMaximum:
    case MapOp::kMinimum:
    case MapOp::kClamp:
      return Extent::kScalar;
    default:
      return describe(op).arity == 1 ? std::optional(Extent::kScalar) : std::nullopt;
  }
}

std::optional<Extent> extent_of(const Shape& operand, const Shape& result, Index channels) {
  const Index count = operand.count();
  if (count == 1) return Extent::kScalar;
  if (count == channels && (operand.back() == channels || count == result.count())) return Extent::kChannel;
  if (count == result.count()) return Extent::kFull;
  return std::nullopt;
}

// Appends the map to the epilogue of the producer of its input `position`, if it fits there.
bool absorb(const Node& map, MapOp op, size_t position, Node& producer) {
  const std::optional<Extent> widest = widest_extent(op);
  if (!widest || !has_room(producer) || producer.shape.count() != map.shape.count()) return false;
  std::vector<Use> others = map.inputs;
  others.erase(others.begin() + static_cast<ptrdiff_t>(position));
  Extent extent = Extent::kScalar;
  for (const Use& other : others) {
    const std::optional<Extent> found = extent_of(other.shape, map.shape, producer.shape.back());
    if (!found || *found > *widest) return false;
    extent = *found;
  }
  producer.epilogue.push_back({op, extent, static_cast<int>(producer.inputs.size())});
  producer.inputs.insert(producer.inputs.end(), others.begin(), others.end());
  return true;
}

}  // namespace

void fuse_epilogues(Program& program) {
  std::vector<int> readers(program.nodes.size());
  for (const int output : program.outputs) ++readers[output];
  for (const Node& node : program.nodes) {
    for (const Use& use : node.inputs) ++readers[use.node];
  }

  // Where each node's result is made now.
  std::vector<int> home(program.nodes.size());
  for (int i = 0; i < std::ssize(home); ++i) {
    home[i] = i;
    Node& node = program.nodes[i];
    for (Use& use : node.inputs) use.node = home[use.node];
    const auto* map = node.as<primitive::Map>();
    if (map == nullptr || node.dtype != DType::kFloat32) continue;
    const MapOp op = map->op;
    const int last_input = std::ranges::max(node.inputs, {}, &Use::node).node;

    const auto fuses = [&](size_t position) {
      const int producer = node.inputs[position].node;
      // The producer stays where it is, unless it has to wait for the map's other operand.
      const int place = producer == last_input ? producer : i;
      if (readers[producer] > 1 || place - producer > kMaxDelay ||
          !may_read(program, program.nodes[producer].inputs, node.inputs, {&producer, 1}) ||
          !absorb(node, op, position, program.nodes[producer])) {
        return false;
      }
      Node fused = std::exchange(program.nodes[producer], {});
      node = {};
      program.nodes[place] = std::move(fused);
      home[i] = place;
      readers[place] = readers[i];
      return true;
    };
    const size_t first = commutes(op) && node.inputs[1].node == last_input ? 1 : 0;
    if (!fuses(first) && commutes(op)) fuses(1 - first);
  }
  for (int& output : program.outputs) output = home[output];
}

}  // namespace fuselane
