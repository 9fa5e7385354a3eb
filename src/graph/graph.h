// Deferred execution: records primitives, and runs what a read depends on.
#pragma once

#include "cpu/executable.h"
#include "graph/accelerator.h"
#include "graph/plan_cache.h"

namespace fuselane {

class Profiler;

class Graph {
 public:
  explicit Graph(Cpu& cpu) : cpu_(cpu) {}

  // A finished value, for the caller to fill in before it is used.
  Result<Operand> allocate(DType dtype, const Shape& shape);
  Operand borrow(DType dtype, const Shape& shape, const void* data) {
    return {std::make_shared<Value>(backlog_, dtype, Buffer::borrowing(data, shape.count() * kElementBytes)),
            shape};
  }
  // A pending value. The inputs may be empty only if the result is.
  Result<Operand> record(const Primitive& primitive, std::vector<Operand> inputs, const Shape& shape,
                         DType dtype);

  // Finishes these pending values. A failure on the CPU leaves them all pending.
  Status evaluate(std::span<Value* const> values) {
    if (values.empty()) return {};
    return accelerator_ ? accelerator_->evaluate(values) : evaluate_on_cpu(values);
  }
  // The finished values that they depend on must be on the host.
  Status evaluate_on_cpu(std::span<Value* const> values);

  // It must outlive every value, and stays for good.
  void attach(std::unique_ptr<Accelerator> accelerator) { accelerator_ = std::move(accelerator); }
  Accelerator* accelerator() const { return accelerator_.get(); }
  Allocator& allocator() const { return cpu_.allocator; }
  // It times what runs on the CPU, until this is called with null.
  void set_profiler(Profiler* profiler) { profiler_ = profiler; }
  Profiler* profiler() const { return profiler_; }

  template <class T>
  Result<const T*> read(const Operand& operand) {
    Value* const value = operand.value.get();
    if (value->recipe() != nullptr) FL_TRY(evaluate({&value, 1}));
    if (!value->on_host()) FL_TRY(accelerator_->fetch(*value));
    return value->buffer().as<const T>();
  }

  const Backlog& backlog() const { return backlog_; }
  const PlanCache<Executable>& plans() const { return plans_; }
  uint64_t steps_run() const { return steps_run_; }

 private:
  Status run(std::span<Value* const> values);

  Cpu& cpu_;
  Backlog backlog_;
  PlanCache<Executable> plans_;
  std::unique_ptr<Accelerator> accelerator_;
  Profiler* profiler_ = nullptr;
  uint64_t recorded_ = 0;
  uint64_t steps_run_ = 0;
};

}  // namespace fuselane
