// One loop for each elementwise op and type.
#include "kernels/arithmetic.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

template <class Op, class T, size_t... Operand>
void loop(const void* const* operands, void* out, size_t count) {
  const T* const in[] = {static_cast<const T*>(operands[Operand])...};
  auto* const to = static_cast<hn::TFromV<decltype(Op::of(load(in[Operand])...))>*>(out);
  transform(count, to, [&](size_t at) HWY_ATTR { return Op::of(load(in[Operand] + at)...); });
}

template <class Op, class T, size_t... Operand>
MapKernel loop_if_defined(std::index_sequence<Operand...> /*operands*/) {
  if constexpr (requires(const T* const* in) { Op::of(load(in[Operand])...); }) {
    return loop<Op, T, Operand...>;
  } else {
    return nullptr;
  }
}

template <class T>
MapKernel find_loop(MapOp op) {
  switch (op) {
#define FL_CASE(type, name, arity, typing) \
  case MapOp::k##type:                     \
    return loop_if_defined<arithmetic::type, T>(std::make_index_sequence<arity>());
    FL_MAP_OPS(FL_CASE)
#undef FL_CASE
  }
  return nullptr;
}

}  // namespace

MapKernel map(MapOp op, bool integer) { return integer ? find_loop<int32_t>(op) : find_loop<float>(op); }

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
