// The entry points of gpu.h.
#include "api/guard.h"
#include "gpu/executor.h"
#include "workgroups/choice.h"

using namespace fuselane;  // NOLINT(google-build-using-namespace)

namespace {

template <class Body, class... Pointers>
fl_status with_executor(fl_context* context, const Body& body, Pointers... required) {
  const auto checked = [&]() -> Status {
    Accelerator* accelerator = context->graph.accelerator();
    if (accelerator == nullptr) return invalid("the context has no GPU");
    return body(static_cast<gpu::Executor&>(*accelerator));
  };
  return guarded(context, checked, context, required...);
}

// WebGPU's least limits, with the smaller workgroups of its compatibility mode. Shaders count on them.
Status check_limits(const fl_gpu_device& device) {
  const auto [x, y, z] = device.max_size;
  const bool is_enough =
      x >= 128 && y >= 128 && z >= 64 && device.max_invocations >= 128 && device.max_storage_buffers >= 8 &&
      device.max_shared_bytes >= std::max<uint64_t>(16 << 10, uint64_t{8} * device.max_invocations) &&
      device.max_buffer_bytes >= 2 << 20;
  return is_enough ? Status()
                   : fail(FL_UNSUPPORTED, "the device's limits are below the least that WebGPU allows");
}

}  // namespace

fl_status fl_gpu_attach(fl_context* context, const fl_gpu_device* device, size_t cpu_elements) {
  const auto body = [&]() -> Status {
    if (context->graph.accelerator() != nullptr) return invalid("the context has a GPU already");
    FL_TRY(check_limits(*device));
    const auto small = static_cast<Index>(std::min<uint64_t>(cpu_elements, kMaxElements));
    context->graph.attach(std::make_unique<gpu::Executor>(context->graph, *device, small));
    return {};
  };
  return guarded(context, body, device);
}

fl_status fl_gpu_use_workgroups(fl_context* context, const fl_workgroups* workgroups) {
  return with_executor(context, [&](gpu::Executor& executor) {
    executor.use_workgroups(workgroups != nullptr ? workgroups->file : workgroups::File());
    return Status();
  });
}

fl_status fl_gpu_take(fl_context* context, fl_gpu_batch* batch) {
  const auto body = [&](gpu::Executor& executor) {
    *batch = executor.device.commands.take();
    return Status();
  };
  return with_executor(context, body, batch);
}

fl_status fl_gpu_deliver(fl_context* context, uint32_t ticket, const uint32_t* words, size_t count) {
  return with_executor(
      context, [&](gpu::Executor& executor) { return executor.residents.deliver(ticket, {words, count}); },
      words);
}

fl_status fl_gpu_fail(fl_context* context, uint64_t batch, int32_t lost, const char* reason) {
  const auto body = [&](gpu::Executor& executor) {
    executor.fail_from(batch, lost != 0, reason);
    return Status();
  };
  return with_executor(context, body, reason);
}

fl_status fl_gpu_get_stats(fl_context* context, fl_gpu_stats* stats) {
  const auto body = [&](const gpu::Executor& executor) {
    *stats = executor.stats();
    return Status();
  };
  return with_executor(context, body, stats);
}

fl_status fl_gpu_survey(fl_context* context, int32_t action, size_t* count) {
  return with_executor(context, [&](gpu::Executor& executor) -> Status {
    FL_TRY(executor.survey.act(action));
    if (count != nullptr) *count = executor.survey.count();
    return {};
  });
}

fl_status fl_gpu_shader(fl_context* context, size_t shader, fl_gpu_surveyed* surveyed) {
  const auto body = [&](const gpu::Executor& executor) -> Status {
    FL_ASSIGN(*surveyed, executor.survey.describe(shader));
    return {};
  };
  return with_executor(context, body, surveyed);
}

fl_status fl_gpu_try(fl_context* context, size_t shader, size_t candidate, uint32_t repeats,
                     fl_workgroup* workgroup) {
  const auto body = [&](gpu::Executor& executor) -> Status {
    FL_ASSIGN(*workgroup, executor.survey.try_out(shader, candidate, repeats));
    return {};
  };
  return with_executor(context, body, workgroup);
}
