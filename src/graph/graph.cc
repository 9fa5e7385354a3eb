#include "graph/graph.h"

namespace fuselane {

Result<Operand> Graph::allocate(DType dtype, const Shape& shape) {
  FL_TRY(check_shape(shape));
  FL_ASSIGN(Buffer buffer, cpu_.allocator.allocate(shape.count() * kElementBytes));
  return Operand{std::make_shared<Value>(backlog_, dtype, std::move(buffer)), shape};
}

Result<Operand> Graph::record(const Primitive& primitive, std::vector<Operand> inputs, const Shape& shape,
                              DType dtype) {
  FL_TRY(check_shape(shape));
  if (shape.count() == 0) return allocate(dtype, shape);
  auto recipe = std::make_unique<Recipe>(primitive, std::move(inputs), shape, ++recorded_);
  return Operand{std::make_shared<Value>(backlog_, dtype, std::move(recipe)), shape};
}

Status Graph::evaluate(std::span<Value* const> values) {
  if (values.empty()) return {};
  const Trace trace(values);
  const Executable& executable = plans_.plan_for(cpu_, trace);
  Result<std::vector<Buffer>> result = executable.run(cpu_, trace.inputs());
  if (!result.ok()) {  // Memory ran out, and what the caches hold can be made again.
    plans_.keep_only_latest();
    cpu_.weights.clear();
    result = executable.run(cpu_, trace.inputs());
  }
  FL_ASSIGN(std::vector<Buffer> buffers, std::move(result));
  steps_run_ += executable.steps();
  for (size_t i = 0; i < buffers.size(); ++i) trace.outputs()[i]->finish(std::move(buffers[i]));
  return {};
}

}  // namespace fuselane
