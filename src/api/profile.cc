// The entry points of profile.h.
#include "fuselane/profile.h"

#include "api/guard.h"
#include "core/finally.h"
#include "cpu/clock.h"
#include "graph/profiler.h"

using namespace fuselane;  // NOLINT(google-build-using-namespace)

namespace {

Result<Operand> ones(Graph& graph, const Shape& shape) {
  FL_ASSIGN(Operand operand, graph.allocate(DType::kFloat32, shape));
  std::fill_n(operand.value->buffer().as<float>(), shape.count(), 1.0F);
  return operand;
}

// Runs per second of a primitive whose result has its first input's shape, at best.
Result<double> best_rate(Graph& graph, const Primitive& primitive, const std::vector<Operand>& inputs) {
  // The first runs wake the threads, touch new pages, and wait for WebAssembly's optimising compiler.
  constexpr int kLeastRuns = 4;
  constexpr double kLeastSeconds = 0.12;
  // A browser's clock may be too coarse for one run.
  constexpr double kSampleSeconds = 0.004;
  double best = 0;
  const double begun = seconds_now();
  for (int sample = 0; sample < kLeastRuns || seconds_now() - begun < kLeastSeconds; ++sample) {
    const double start = seconds_now();
    double seconds = 0;
    int runs = 0;
    for (; seconds < kSampleSeconds; ++runs) {
      FL_ASSIGN(const Operand result, graph.record(primitive, inputs, inputs[0].shape, DType::kFloat32));
      Value* const value = result.value.get();
      FL_TRY(graph.evaluate_on_cpu({&value, 1}));
      seconds = seconds_now() - start;
    }
    best = std::max(best, runs / seconds);
  }
  return best;
}

Result<double> measure_flops(Graph& graph, int threads) {
  // The weights stay in each core's cache, and there are enough rows that packing them counts for little.
  constexpr Index kSide = 256;
  const Index rows = Index{768} * std::min(threads + 1, 64);
  FL_ASSIGN(const Operand a, ones(graph, {rows, kSide}));
  FL_ASSIGN(const Operand b, ones(graph, {kSide, kSide}));
  FL_ASSIGN(const double rate, best_rate(graph, primitive::MatMul{0}, {a, b}));
  return rate * static_cast<double>(2 * rows * kSide * kSide);
}

Result<double> measure_bandwidth(Graph& graph) {
  constexpr Index kBytes = 64 << 20;
  FL_ASSIGN(const Operand x, ones(graph, {kBytes / kElementBytes}));
  FL_ASSIGN(const double rate, best_rate(graph, primitive::Map{MapOp::kNeg}, {x}));
  return rate * 2 * kBytes;
}

Status check_idle(const fl_context& context) {
  return context.graph.profiler() != nullptr ? invalid("a profile is already being taken") : Status{};
}

}  // namespace

fl_status fl_profile_start(fl_context* context) {
  const auto body = [&]() -> Status {
    FL_TRY(check_idle(*context));
    context->profiler = std::make_shared<Profiler>();
    context->graph.set_profiler(context->profiler.get());
    return {};
  };
  return guarded(context, body, context);
}

fl_status fl_profile_stop(fl_context* context, fl_profile* profile) {
  const auto body = [&]() -> Status {
    if (context->graph.profiler() == nullptr) return invalid("no profile is being taken");
    context->graph.set_profiler(nullptr);
    *profile = context->profiler->profile();
    return {};
  };
  return guarded(context, body, profile);
}

fl_status fl_measure_limits(fl_context* context, fl_limits* limits) {
  const auto body = [&]() -> Status {
    FL_TRY(check_idle(*context));
    const Finally release([&] { context->allocator.release_spares(); });
    FL_ASSIGN(const double flops, measure_flops(context->graph, context->cpu.pool.threads()));
    context->allocator.release_spares();
    FL_ASSIGN(const double bytes, measure_bandwidth(context->graph));
    *limits = {flops, bytes};
    return {};
  };
  return guarded(context, body, limits);
}
