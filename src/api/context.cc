#include "api/context.h"

#include "core/exhaustion.h"
#include "core/finally.h"
#include "ops/ops.h"

namespace fuselane {
namespace {

// A program that never reads is run anyway when it has deferred this much.
constexpr Backlog kMaxBacklog{.recipes = 4096, .operands = 32 << 10, .pinned_bytes = 128 << 20};
constexpr std::array kMeasures{&Backlog::recipes, &Backlog::operands, &Backlog::pinned_bytes};

// Whether `backlog` is past `base` by `times` the bound, in any measure.
bool is_past(const Backlog& backlog, const Backlog& base, size_t times) {
  return std::ranges::any_of(kMeasures, [&](const auto measure) {
    return backlog.*measure >= base.*measure &&
           backlog.*measure - base.*measure >= times * kMaxBacklog.*measure;
  });
}

Status check_pointers(const fl_call& call) {
  if (call.op == nullptr || (call.input_count > 0 && call.inputs == nullptr) ||
      (call.attribute_count > 0 && call.attributes == nullptr)) {
    return invalid("the call has a null pointer");
  }
  if (call.attribute_count > Call::kMaxAttributes) return invalid(call.op, ": too many attributes");
  for (const fl_attribute& attribute : std::span(call.attributes, call.attribute_count)) {
    if (attribute.name == nullptr || (attribute.count > 0 && attribute.values == nullptr)) {
      return invalid(call.op, ": an attribute has a null pointer");
    }
  }
  return {};
}

Result<Operand> resolve(fl_context& context, const fl_input& input, bool computed) {
  if (input.tensor == 0) return Operand{};
  FL_ASSIGN(const Registry::Entry* entry, context.registry.find(input.tensor));
  if (computed) FL_TRY(context.graph.read<void>(entry->operand).take_status());
  if (input.shape == nullptr) return entry->operand;
  FL_ASSIGN(const Shape shape, to_shape(*input.shape));
  if (shape.count() != entry->operand.shape.count()) {
    return invalid("a tensor of shape ", entry->operand.shape, " cannot be read as ", shape);
  }
  return entry->operand.as(shape);
}

Result<size_t> record(fl_context& context, const fl_call& raw, std::span<fl_tensor> results,
                      bool compute_inputs) {
  FL_TRY(check_pointers(raw));
  std::vector<Operand> inputs(raw.input_count);
  for (size_t i = 0; i < inputs.size(); ++i) {
    Result<Operand> input = resolve(context, raw.inputs[i], compute_inputs);
    if (!input.ok()) return input.take_status().within(raw.op);
    inputs[i] = input.take();
  }
  Call call(context.graph, inputs, {raw.attributes, raw.attribute_count});
  FL_ASSIGN(Operand first, apply_op(raw.op, call));
  const size_t count = std::min(results.size(), 1 + call.more_results.size());
  size_t added = 0;
  const Finally all_or_none([&] {
    while (added < count && added > 0) (void)context.registry.dispose(results[--added]);
  });
  for (; added < count; ++added) {
    results[added] = context.registry.add(std::move(added == 0 ? first : call.more_results[added - 1]));
  }
  return count;
}

}  // namespace

Result<Shape> to_shape(const fl_shape& shape) {
  if (shape.rank > kMaxRank) return invalid("rank ", shape.rank, " is past the limit of ", kMaxRank);
  if (shape.rank > 0 && shape.dims == nullptr) return invalid("the shape has a null pointer");
  Shape result;
  for (const Index dim : std::span(shape.dims, shape.rank)) result.push_back(dim);
  FL_TRY(check_shape(result));
  return result;
}

}  // namespace fuselane

fl_context::fl_context(const fuselane::Kernels& kernels, int threads, size_t packed_weight_limit)
    : cpu(kernels, allocator, threads, packed_weight_limit), graph(cpu) {
  last_error.reserve(256);
}

// The message fits what was reserved, and the number fits a string's own bytes, so this allocates nothing.
void fl_context::note_exhaustion() {
  last_error = "out of memory: there is no room for a plan or a record beside ";
  fuselane::append(last_error, allocator.live_bytes());
  last_error += " bytes of tensors";
}

fuselane::Result<size_t> fl_context::apply(const fl_call& call, std::span<fl_tensor> results) {
  for (const auto measure : fuselane::kMeasures) {
    stuck_.*measure = std::min(stuck_.*measure, graph.backlog().*measure);
  }
  // Work that memory cannot hold must not pile up for ever. Past this, building on it fails at the call.
  const bool compute_inputs = fuselane::is_past(stuck_, {}, 2);
  // A call that has to wait for a device is made again, so it must not have recorded anything.
  const bool may_wait = graph.accelerator() != nullptr;
  if (may_wait) FL_TRY(bound_backlog());
  FL_ASSIGN(const size_t count, fuselane::record(*this, call, results, compute_inputs));
  if (!may_wait) FL_TRY(bound_backlog());
  return count;
}

fuselane::Status fl_context::bound_backlog() {
  if (!fuselane::is_past(graph.backlog(), stuck_, 1)) return {};
  fuselane::Status status;
  (void)fuselane::within_memory([&] { status = run_what_fits(); });
  if (status.ok()) stuck_ = graph.backlog();
  return status;
}

// A tensor that memory cannot hold fails at its own read, and must not hold the others up.
fuselane::Status fl_context::run_what_fits() {
  if (fuselane::Status status = flush(); status.ok() || status.code() == FL_WAITING) return status;
  // Each failure plans all the work before it, and there may be thousands that share one cause.
  int failures_left = 8;
  for (fuselane::Value* value : registry.pending()) {
    if (value->recipe() != nullptr && !graph.evaluate({&value, 1}).ok() && --failures_left == 0) break;
  }
  return {};
}
