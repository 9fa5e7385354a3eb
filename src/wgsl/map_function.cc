#include "wgsl/map_function.h"

#include "wgsl/without_doubles.h"
// After the vocabulary.
#include "arithmetic/ops.h"

namespace fuselane::wgsl {
namespace {

template <class Op, class... Listed>
constexpr bool kIsAmong = (std::is_same_v<Op, Listed> || ...);

// A compiler that saw one value on both sides would give 0 or 1, even for NaN and the infinities.
template <class Op>
constexpr bool kCancels =
    kIsAmong<Op, arithmetic::Sub, arithmetic::SquaredDifference, arithmetic::Div, arithmetic::FloorDiv>;

// These give one of their operands, so they round nothing.
template <class Op>
constexpr bool kChooses = kIsAmong<Op, arithmetic::Copy, arithmetic::Clamp, arithmetic::Maximum,
                                   arithmetic::Minimum, arithmetic::Relu, arithmetic::Relu6>;

template <class Op, class T>
Vector<T> parameter(size_t number) {
  Vector<T> value{term(text("a#0", number))};
  if constexpr (std::is_same_v<T, float> && kCancels<Op>) return number == 1 ? disguised(value) : value;
  return value;
}

// Each op rounds by itself, so that fusing it with the next changes no bit.
template <class Op>
MapFunction finish(const Floats& result) {
  return {(kChooses<Op> ? result : as_rounded(result)).term, DType::kFloat32};
}
template <class Op>
MapFunction finish(const Ints& result) {
  return {result.term, DType::kInt32};
}

template <class Op, class T, size_t... Operand>
MapFunction trace_if_defined(std::index_sequence<Operand...> /*operands*/) {
  if constexpr (requires { Op::of(parameter<Op, T>(Operand)...); }) {
    return finish<Op>(Op::of(parameter<Op, T>(Operand)...));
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

MapFunction map_function(MapOp op, bool integer) { return integer ? trace<int32_t>(op) : trace<float>(op); }

}  // namespace fuselane::wgsl
