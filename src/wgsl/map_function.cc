#include "wgsl/map_function.h"

#include "wgsl/without_doubles.h"
// After the vocabulary.
#include "arithmetic/ops.h"

namespace fuselane::wgsl {
namespace {

template <class T>
Vector<T> parameter(size_t number) {
  return {term(text("a#0", number))};
}

template <class Op, class T, size_t... Operand>
MapFunction trace_if_defined(std::index_sequence<Operand...> /*operands*/) {
  if constexpr (requires { Op::of(parameter<T>(Operand)...); }) {
    const auto result = Op::of(parameter<T>(Operand)...);
    return {result.term, std::is_same_v<decltype(result), const Floats> ? DType::kFloat32 : DType::kInt32};
  } else {
    return {};
  }
}

template <class T>
MapFunction trace(MapOp op) {
  switch (op) {
#define FL_CASE(type, name, arity, typing) \
  case MapOp::k##type:                     \
    return trace_if_defined<arithmetic::type, T>(std::make_index_sequence<arity>());
    FL_MAP_OPS(FL_CASE)
#undef FL_CASE
  }
  return {};
}

}  // namespace

const char* name_of(MapOp op) {
#define FL_NAME(type, name, arity, typing) name,
  static constexpr std::array kNames{FL_MAP_OPS(FL_NAME)};
#undef FL_NAME
  return kNames[static_cast<size_t>(op)];
}

MapFunction map_function(MapOp op, bool integer) { return integer ? trace<int32_t>(op) : trace<float>(op); }

}  // namespace fuselane::wgsl
