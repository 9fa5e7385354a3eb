#include "graph/graph.h"

#include "core/exhaustion.h"
#include "core/finally.h"
#include "graph/passes.h"
#include "graph/profiler.h"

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

Status Graph::evaluate_on_cpu(std::span<Value* const> values) {
  Status status;
  if (within_memory([&] { status = run(values); }) && status.code() != FL_OUT_OF_MEMORY) return status;
  // What the caches hold can be made again.
  plans_.clear();
  cpu_.weights.clear();
  // A run that fails leaves spares that it never touched, and that the system therefore counts as free.
  const Finally release([&] { cpu_.allocator.release_spares(); });
  cpu_.allocator.release_spares();
  return run(values);
}

Status Graph::run(std::span<Value* const> values) {
  const Trace trace(values);
  const auto build = [&] {
    Program program = trace.program();
    optimize(program);
    return Executable::build(cpu_, program, place_buffers(program));
  };
  FL_ASSIGN(const Executable* executable, plans_.plan_for(trace.key(), build));
  FL_ASSIGN(std::vector<Buffer> buffers, profiler_ != nullptr ? profiler_->run(cpu_, trace, *executable)
                                                              : executable->run(cpu_, trace.inputs()));
  steps_run_ += executable->steps();
  for (size_t i = 0; i < buffers.size(); ++i) trace.outputs()[i]->finish(std::move(buffers[i]));
  return {};
}

}  // namespace fuselane
