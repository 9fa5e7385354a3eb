// For ops that work at the call, because their results' shapes or their errors depend on values.
#pragma once

#include <span>

#include "graph/graph.h"

namespace fuselane::eager {

using Ints = std::span<const int32_t>;

// Computes an int32 tensor. `name` is for the error if it has another dtype.
Result<Ints> read_ints(Graph& graph, const Operand& x, std::string_view name);
// The same for a vector of sizes. It is the caller that checks them.
Result<Dims> read_dims(Graph& graph, const Operand& x, std::string_view name);

// Computes what this call has recorded from its input `source`. A call that waits for a GPU is made again,
// and records again, so it may wait only for its inputs.
template <class T>
Result<const T*> read_derived(Graph& graph, const Operand& derived, const Operand& source) {
  FL_TRY(graph.read<void>(source).take_status());
  Value* const value = derived.value.get();
  if (value->recipe() != nullptr) FL_TRY(graph.evaluate_on_cpu({&value, 1}));
  return graph.read<T>(derived);
}

// A new tensor, and its elements for the op to fill in.
struct Array {
  Operand operand;
  std::span<int32_t> ints;

  template <class T>
  T* as() const {
    return operand.value->buffer().as<T>();
  }
};

Result<Array> allocate(Graph& graph, const Shape& shape, DType dtype = DType::kInt32);

// Records the rows of x at `picks`, with `shape`. A pick one past the last row gives `filler`, which must
// broadcast to a row.
Result<Operand> pick_rows(Graph& graph, const Operand& x, const Array& picks, const Shape& shape,
                          const Operand& filler = {});

}  // namespace fuselane::eager
