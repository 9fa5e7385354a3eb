// Top-k, binary search, and the distinct slices of a tensor.
#include "ops/build.h"
#include "ops/eager.h"
#include "ops/ops.h"

namespace fuselane::ops {
namespace {

// x as [rows, n], where n is its last axis.
Operand as_rows(const Operand& x) { return x.as({x.shape.count(0, x.rank() - 1), x.shape.back()}); }

Result<Operand> top_k(Call& call) {
  const Operand& x = call.inputs[0];
  FL_ASSIGN(const Index k, call.integer("k", 1));
  if (x.rank() == 0 || k < 0 || k > x.shape.back()) {
    return invalid("cannot take ", k, " elements from the last axis of x ", x.shape);
  }
  Shape shape = x.shape;
  shape.back() = k;
  // An empty tensor's other axes may be too long to merge.
  const Operand rows = x.shape.count() == 0 ? x.as({0, x.shape.back()}) : as_rows(x);
  FL_ASSIGN(const Operand indices,
            call.graph.record(primitive::TopK{}, {rows}, {rows.shape[0], k}, DType::kInt32));
  FL_ASSIGN(const Operand values,
            build::gather(call.graph, x.as({rows.shape[0], 1, rows.shape[1], 1}), indices));
  call.more_results = {indices.as(shape)};
  return values.as(shape);
}

Result<Operand> search_sorted(Call& call) {
  const Shape& in = call.inputs[0].shape;
  const Shape& shape = call.inputs[1].shape;
  FL_ASSIGN(const Index right, call.choice("right"));
  if (in.rank() == 0 || shape.rank() == 0 || in.range(0, in.rank() - 1) != shape.range(0, shape.rank() - 1)) {
    return invalid("sequences ", in, " and values ", shape, " need a last axis, and may differ only there");
  }
  if (in.count() == 0) return build::fill(call.graph, shape, 0, DType::kInt32);
  const DType dtype = build::widest(call.inputs[0].dtype(), call.inputs[1].dtype());
  FL_ASSIGN(const Operand sequences, build::cast(call.graph, as_rows(call.inputs[0]), dtype));
  FL_ASSIGN(const Operand values, build::cast(call.graph, as_rows(call.inputs[1]), dtype));
  FL_ASSIGN(const Operand places,
            call.graph.record(primitive::Search{right}, {sequences, values}, values.shape, DType::kInt32));
  return places.as(shape);
}

// The rows of a matrix, as things to hash and compare. The two zeros are equal, and so are all NaNs.
struct Rows {
  const Word* words;
  size_t width;
  bool floats;

  uint32_t at(size_t row, size_t column) const {
    constexpr uint32_t kInfinityBits = 0x7f800000;
    const uint32_t bits = words[row * width + column];
    if (!floats) return bits;
    const uint32_t magnitude = bits & INT32_MAX;
    if (magnitude > kInfinityBits) return kInfinityBits + 1;
    return magnitude == 0 ? 0 : bits;
  }

  // For one column this is one to one, so equal hashes mean equal rows.
  uint32_t hash(size_t row) const {
    const auto mix = [](uint32_t bits) {
      bits *= 0x9e3779b1;
      return (bits ^ bits >> 15) * 0x85ebca6b;
    };
    if (width == 1) return mix(at(row, 0));  // Apart, so that a loop over rows is vectorised.
    uint32_t state = 0;
    for (size_t column = 0; column < width; ++column) state = mix(state ^ at(row, column));
    return state;
  }

  bool equal(size_t a, size_t b) const {
    for (size_t column = 0; column < width; ++column) {
      if (at(a, column) != at(b, column)) return false;
    }
    return true;
  }
};

// An open hash table of the distinct rows so far. It grows with them, so that a few stay in the cache.
struct Table {
  struct Slot {
    uint32_t hash;
    int32_t id;  // Negative while the slot is free.
  };

  eager::Array memory;
  std::span<Slot> slots;

  Slot* home(uint32_t hash) const { return slots.data() + (uint64_t{hash} * slots.size() >> 32); }

  // The first slot on the path of `hash` that is free or that `matches`.
  template <class Matches>
  Slot& find(uint32_t hash, const Matches& matches) const {
    Slot* slot = home(hash);
    while (slot->id >= 0 && !matches(*slot)) slot = slot == &slots.back() ? slots.data() : slot + 1;
    return *slot;
  }

  Status grow(Graph& graph, Index size) {
    FL_ASSIGN(const eager::Array larger, eager::allocate(graph, {size, 2}));
    std::ranges::fill(larger.ints, -1);
    const Table old = std::exchange(*this, {larger, std::span(larger.as<Slot>(), size)});
    for (const Slot slot : old.slots) {
      if (slot.id >= 0) find(slot.hash, [](Slot) { return false; }) = slot;
    }
    return {};
  }
};

// Numbers the distinct rows as they first appear, lists where that is, and returns how many there are.
Result<Index> number_rows(Graph& graph, const Rows rows, std::span<int32_t> ids, std::span<int32_t> firsts) {
  constexpr Index kFirstSlots = 4096;
  constexpr size_t kLookAhead = 16;
  // A row's hash waits where its id will go, so that its slot can be fetched early.
  for (size_t row = 0; row < ids.size(); ++row) ids[row] = static_cast<int32_t>(rows.hash(row));
  Table table;
  int32_t count = 0;
  for (size_t row = 0; row < ids.size(); ++row) {
    if (2 * size_t(count) >= table.slots.size()) {
      FL_TRY(table.grow(graph, std::min(std::max(kFirstSlots, 16 * Index{count}), 3 * Index(ids.size()))));
    }
    if (row + kLookAhead < ids.size()) __builtin_prefetch(table.home(ids[row + kLookAhead]));
    const auto hash = static_cast<uint32_t>(ids[row]);
    Table::Slot& slot = table.find(hash, [&](Table::Slot other) {
      return other.hash == hash && (rows.width == 1 || rows.equal(firsts[other.id], row));
    });
    if (slot.id < 0) {
      firsts[count] = static_cast<int32_t>(row);
      slot = {hash, count++};
    }
    ids[row] = slot.id;
  }
  return Index{count};
}

Result<Operand> unique(Call& call) {
  Graph& graph = call.graph;
  Shape shape = call.inputs[0].shape;
  FL_ASSIGN(const Index axis, call.axis(shape, 0));
  const Index n = shape[axis];
  // An empty tensor's other axes may be too long to merge.
  const bool empty = shape.count() == 0;
  const Index outer = empty ? 0 : shape.count(0, axis);
  const Index inner = empty ? 0 : shape.count(axis + 1, shape.rank());
  const Operand x = call.inputs[0].as({1, outer, n, inner});
  FL_ASSIGN(const Operand slices, build::transpose(graph, x, {0, 2, 1, 3}));
  FL_ASSIGN(const uint32_t* words, eager::read_derived<uint32_t>(graph, slices, x));
  FL_ASSIGN(const eager::Array ids, eager::allocate(graph, {n}));
  FL_ASSIGN(const eager::Array firsts, eager::allocate(graph, {n}));
  const Rows rows{words, size_t(outer * inner), x.dtype() == DType::kFloat32};
  FL_ASSIGN(shape[axis], number_rows(graph, rows, ids.ints, firsts.ints));
  call.more_results = {ids.operand};
  if (shape[axis] == n) return call.inputs[0];

  FL_ASSIGN(const eager::Array picks, eager::allocate(graph, {1, shape[axis]}));
  std::ranges::copy(firsts.ints.first(picks.ints.size()), picks.ints.begin());
  FL_ASSIGN(const Operand values, build::gather(graph, x, picks.operand));
  return values.as(shape);
}

constexpr std::array kOps{
    Op{"search_sorted", 2, 2, search_sorted},
    Op{"top_k", 1, 1, top_k},
    Op{"unique", 1, 1, unique},
};

}  // namespace

OpList sort_ops() { return kOps; }

}  // namespace fuselane::ops
