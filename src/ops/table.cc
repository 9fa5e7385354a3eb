// Finds an op by its name.
#include "ops/ops.h"

namespace fuselane {
namespace {

constexpr size_t kAnyNumber = SIZE_MAX;

struct Op {
  std::string_view name;
  size_t least_inputs;
  size_t most_inputs;
  Result<Operand> (*lower)(Call&);
};

template <MapOp op>
Result<Operand> lower_map(Call& call) {
  return ops::elementwise(call, op);
}

constexpr auto kOps = [] {
#define FL_OP(name, least, most) Op{#name, least, most, ops::name},
#define FL_MAP_OP(type, name, arity, typing) \
  Op{Typing::typing == Typing::kInternal ? "" : (name), arity, arity, lower_map<MapOp::k##type>},
  std::array ops{FL_OPS(FL_OP) FL_MAP_OPS(FL_MAP_OP)};
#undef FL_OP
#undef FL_MAP_OP
  std::ranges::sort(ops, {}, &Op::name);
  return ops;
}();

Result<Operand> check_and_lower(const Op& op, Call& call) {
  if (call.inputs.size() > op.most_inputs) {
    return invalid("takes at most ", op.most_inputs, " inputs, not ", call.inputs.size());
  }
  const size_t required = op.most_inputs == kAnyNumber ? call.inputs.size() : 0;
  for (size_t i = 0; i < std::max(op.least_inputs, required); ++i) {
    if (i >= call.inputs.size() || !call.inputs[i]) return invalid("input ", i, " is missing");
  }
  FL_ASSIGN(Operand result, op.lower(call));
  FL_TRY(call.check_all_used());
  return result;
}

}  // namespace

Result<Operand> apply_op(std::string_view name, Call& call) {
  const auto op = std::ranges::lower_bound(kOps, name, {}, &Op::name);
  if (name.empty() || op == kOps.end() || op->name != name)
    return fail(FL_NOT_FOUND, "there is no op '", name, "'");
  Result<Operand> result = check_and_lower(*op, call);
  if (result.ok()) return result;
  return result.take_status().within(name);
}

}  // namespace fuselane
