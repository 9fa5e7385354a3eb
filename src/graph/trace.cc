#include "graph/trace.h"

#include <bit>
#include <limits>

#include "core/finally.h"

namespace fuselane {
namespace {

// Counts as more owners than any number of readers can cancel.
constexpr long kWanted = std::numeric_limits<long>::max();

void add_to_key(PlanKey& key, const Shape& shape) {
  key.push_back(shape.rank());
  for (const Index dim : shape) key.push_back(dim);
}

template <class P>
void add_to_key(PlanKey& key, const P& primitive) {
  static_assert(std::has_unique_object_representations_v<P>);
  if constexpr (sizeof(P) == 1) {
    key.push_back(std::bit_cast<uint8_t>(primitive));
  } else {
    for (const Index word : std::bit_cast<std::array<Index, sizeof(P) / sizeof(Index)>>(primitive)) {
      key.push_back(word);
    }
  }
}

}  // namespace

Trace::Trace(std::span<Value* const> roots) {
  std::vector<Entry> pending;
  const Finally unmark([&] {
    for (const Entry& entry : pending) entry.value->trace_index = -1;
    for (const Entry& entry : entries_) entry.value->trace_index = -1;
  });
  find_pending(roots, pending);
  // The order of recording never has more results alive at once than running each op at its call would.
  std::ranges::sort(pending, {}, [](const Entry& entry) { return entry.value->recipe()->serial; });
  for (const Entry& entry : pending) {
    for (const Operand& input : entry.value->recipe()->inputs) {
      if (input.value->trace_index < 0) add({input.value.get(), 0});
    }
    add(entry);
  }
  for (const Entry& entry : entries_) {
    if (entry.value->recipe() != nullptr && entry.outside_owners > 0) {
      outputs_.push_back(entry.value);
      key_.push_back(entry.value->trace_index);
    }
  }
  key_.push_back(std::ssize(outputs_));
}

// Marks each value that it finds with a trace index of 0.
void Trace::find_pending(std::span<Value* const> roots, std::vector<Entry>& found) {
  const auto note = [&](Value* value, long owners) {
    if (value->recipe() == nullptr || value->trace_index == 0) return;
    found.push_back({value, owners});
    value->trace_index = 0;
  };
  for (Value* root : roots) note(root, kWanted);
  for (size_t i = 0; i < found.size(); ++i) {  // NOLINT(modernize-loop-convert): the list grows.
    for (const Operand& input : found[i].value->recipe()->inputs)
      note(input.value.get(), input.value.use_count());
  }
}

void Trace::add(const Entry& entry) {
  Value* const value = entry.value;
  entries_.push_back(entry);
  value->trace_index = static_cast<int>(entries_.size()) - 1;
  const Recipe* recipe = value->recipe();
  const size_t kind = recipe != nullptr ? recipe->primitive.index() : 0;
  key_.push_back(static_cast<Index>(kind << 8 | static_cast<size_t>(value->dtype())));
  if (recipe == nullptr) {
    inputs_.push_back(value);
    return;
  }
  std::visit([&](const auto& primitive) { add_to_key(key_, primitive); }, recipe->primitive);
  add_to_key(key_, recipe->shape);
  key_.push_back(std::ssize(recipe->inputs));
  for (const Operand& input : recipe->inputs) {
    const int index = input.value->trace_index;
    --entries_[index].outside_owners;
    edges_.push_back(index);
    key_.push_back(index);
    add_to_key(key_, input.shape);
  }
}

Program Trace::program() const {
  Program program;
  program.nodes.reserve(entries_.size());
  Index slot = 0;
  auto edge = edges_.begin();
  for (const auto& [value, outside_owners] : entries_) {
    const Recipe* recipe = value->recipe();
    if (recipe == nullptr) {
      program.nodes.push_back({primitive::Input{slot++}, {}, {}, value->dtype()});
      continue;
    }
    if (outside_owners > 0) program.outputs.push_back(static_cast<int>(program.nodes.size()));
    Node node{recipe->primitive, {}, recipe->shape, value->dtype()};
    node.origin = static_cast<int>(std::ssize(program.nodes) - slot);
    for (const Operand& input : recipe->inputs) node.inputs.push_back({*edge++, input.shape, input.dtype()});
    program.nodes.push_back(std::move(node));
  }
  return program;
}

}  // namespace fuselane
