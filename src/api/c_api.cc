// The entry points of fuselane.h.
#include <cstring>

#include "api/guard.h"
#include "core/exhaustion.h"
#include "core/finally.h"
#include "cpu/cores.h"
#include "cpu/fo_pool.h"
#include "ops/table.h"

using namespace fuselane;  // NOLINT(google-build-using-namespace)

namespace {

constexpr size_t kDefaultPackedWeightLimit = size_t{512} << 20;

// For a question that has no context, and so no way to report that memory ran out.
template <class Question>
auto answer_or_zero(const Question& question) {
  decltype(question()) answer{};
  (void)within_memory([&] { answer = question(); });
  return answer;
}

fl_status create_context(const fl_context_options& options, fl_context** context) {
  for (const Kernels* kernels : supported_kernels()) {
    if (options.isa != nullptr && std::strcmp(options.isa, kernels->isa) != 0) continue;
    const int threads = options.threads > 0 ? options.threads : std::min<int>(usable_cores(), FL_MAX_THREADS);
    const size_t limit =
        options.packed_weight_limit > 0 ? options.packed_weight_limit : kDefaultPackedWeightLimit;
    *context = new fl_context(*kernels, threads, limit);
    return FL_OK;
  }
  return FL_UNSUPPORTED;
}

Result<Operand> allocate(fl_context& context, fl_dtype dtype, const fl_shape& raw) {
  if (dtype < FL_FLOAT32 || dtype > FL_BOOL) return invalid("there is no dtype ", dtype);
  FL_ASSIGN(const Shape shape, to_shape(raw));
  return context.graph.allocate(static_cast<DType>(dtype), shape);
}

}  // namespace

const char* fl_isa_name(size_t index) {
  const std::vector<const Kernels*> tables = answer_or_zero(supported_kernels);
  return index < tables.size() ? tables[index]->isa : nullptr;
}

const char* fl_op_name(size_t index) {
  return answer_or_zero([&] { return op_name(index); });
}

uint64_t fl_available_memory() {
  return answer_or_zero([] { return available_memory(); });
}

fl_status fl_context_create(const fl_context_options* options, fl_context** context) {
  const fl_context_options given = options != nullptr ? *options : fl_context_options{};
  if (context == nullptr || given.threads < 0 || given.threads > FL_MAX_THREADS) return FL_INVALID_ARGUMENT;
  fl_status status = FL_OK;
  return within_memory([&] { status = create_context(given, context); }) ? status : FL_OUT_OF_MEMORY;
}

void fl_context_destroy(fl_context* context) { delete context; }

const char* fl_last_error(const fl_context* context) {
  return context != nullptr ? context->last_error.c_str() : "there is no context";
}

fl_status fl_context_limit_memory(fl_context* context, size_t bytes) {
  if (context == nullptr) return FL_INVALID_ARGUMENT;
  context->allocator.set_limit(bytes > 0 ? bytes : kUnlimited);
  context->allocator.release_spares();
  return FL_OK;
}

fl_status fl_context_stats(const fl_context* context, fl_stats* stats) {
  if (context == nullptr || stats == nullptr) return FL_INVALID_ARGUMENT;
  const Cpu& cpu = context->cpu;
  *stats = {.isa = cpu.kernels.isa,
            .threads = cpu.pool.threads(),
            .tensors = context->registry.count(),
            .packed_weights = cpu.weights.count(),
            .packed_bytes = cpu.weights.bytes(),
            .bytes = context->allocator.live_bytes(),
            .spare_bytes = context->allocator.spare_bytes(),
            .pending = context->graph.backlog().recipes,
            .plans = context->graph.plans().count(),
            .plans_built = context->graph.plans().built(),
            .weights_packed = cpu.weights_packed,
            .steps_run = context->graph.steps_run(),
            .worker_tasks = cpu.pool.worker_tasks()};
  return FL_OK;
}

#ifdef __wasm__
void fl_context_serve(fl_context* context, int32_t thread) {
  if (context != nullptr && thread > 0 && thread < context->cpu.pool.threads())
    context->cpu.pool.serve(thread);
}
#endif

fl_status fl_tensor_create(fl_context* context, fl_dtype dtype, fl_shape shape, const void* data,
                           fl_tensor* tensor) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(Operand operand, allocate(*context, dtype, shape));
    const Buffer& buffer = operand.value->buffer();
    if (buffer.bytes() > 0) {
      if (data == nullptr) return invalid("the data is a null pointer");
      std::memcpy(buffer.as<void>(), data, buffer.bytes());
    }
    if (dtype == FL_BOOL) {
      for (int32_t& element : std::span(buffer.as<int32_t>(), operand.shape.count())) element = element != 0;
    }
    *tensor = context->registry.add(std::move(operand));
    return {};
  };
  return guarded(context, body, tensor);
}

fl_status fl_tensor_allocate(fl_context* context, fl_dtype dtype, fl_shape shape, void** data,
                             fl_tensor* tensor) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(Operand operand, allocate(*context, dtype, shape));
    *data = operand.value->buffer().as<void>();
    *tensor = context->registry.add(std::move(operand));
    return {};
  };
  return guarded(context, body, data, tensor);
}

fl_status fl_tensor_borrow(fl_context* context, fl_dtype dtype, fl_shape shape, const void* data,
                           fl_tensor* tensor) {
  const auto body = [&]() -> Status {
    if (dtype != FL_FLOAT32 && dtype != FL_INT32) return invalid("only float32 and int32 can be borrowed");
    if (reinterpret_cast<uintptr_t>(data) % kElementBytes != 0)
      return invalid("the data is not aligned to 4 bytes");
    FL_ASSIGN(const Shape checked, to_shape(shape));
    *tensor = context->registry.add(context->graph.borrow(static_cast<DType>(dtype), checked, data));
    return {};
  };
  return guarded(context, body, data, tensor);
}

fl_status fl_tensor_lookup(fl_context* context, fl_tensor tensor, fl_tensor_info* info) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(const Registry::Entry* entry, context->registry.find(tensor));
    const Shape& shape = entry->operand.shape;
    *info = {static_cast<fl_dtype>(entry->operand.dtype()),
             {shape.begin(), static_cast<size_t>(shape.rank())},
             static_cast<size_t>(shape.count())};
    return {};
  };
  return guarded(context, body, info);
}

fl_status fl_tensor_read(fl_context* context, fl_tensor tensor, const void** data) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(const Registry::Entry* entry, context->registry.find(tensor));
    FL_ASSIGN(*data, context->graph.read<void>(entry->operand));
    return {};
  };
  return guarded(context, body, data);
}

size_t fl_tensor_count(const fl_context* context) {
  return context != nullptr ? context->registry.count() : 0;
}

fl_status fl_tensor_dispose(fl_context* context, fl_tensor tensor) {
  const auto body = [&]() -> Status {
    FL_TRY(context->registry.dispose(tensor));
    context->release_if_idle();
    return {};
  };
  return guarded(context, body, context);
}

void fl_tensor_dispose_all(fl_context* context) {
  if (context == nullptr) return;
  context->registry.dispose_all();
  context->release_if_idle();
}

fl_status fl_tensor_on_dispose(fl_context* context, fl_tensor tensor, fl_dispose_hook hook, void* user_data) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(Registry::Entry * entry, context->registry.find(tensor));
    entry->hooks.add([=] { hook(tensor, user_data); });
    return {};
  };
  return guarded(context, body, hook);
}

fl_status fl_apply(fl_context* context, const fl_call* call, fl_tensor* result) {
  const auto body = [&]() -> Status { return context->apply(*call, {result, 1}).take_status(); };
  return guarded(context, body, call, result);
}

fl_status fl_apply_all(fl_context* context, const fl_call* call, fl_results* results) {
  const auto body = [&]() -> Status {
    FL_ASSIGN(results->count, context->apply(*call, results->tensors));
    return {};
  };
  return guarded(context, body, call, results);
}

fl_status fl_flush(fl_context* context) {
  return guarded(context, [&] { return context->flush(); }, context);
}

fl_status fl_fo_pool(fl_context* context, const fl_fo_pool_call* call, void* c) {
  const auto body = [&]() -> Status {
    FL_TRY(check_call(*call, c));
    const Finally rest([&] { context->cpu.pool.rest(); });
    fo_pool(context->cpu, *call, c);
    return {};
  };
  return guarded(context, body, call);
}

fl_status fl_fo_pool_gradient(fl_context* context, const fl_fo_pool_call* call,
                              const fl_fo_pool_gradients* gradients) {
  const auto body = [&]() -> Status {
    FL_TRY(check_call(*call, *gradients));
    const Finally rest([&] { context->cpu.pool.rest(); });
    fo_pool_gradient(context->cpu, *call, *gradients);
    return {};
  };
  return guarded(context, body, call, gradients);
}
