// A step is one fused node, made ready for the CPU. It works out its tiles and tables once, when the plan
// is built, and holds no tensor data.
#pragma once

#include <memory>
#include <span>

#include "core/program.h"
#include "cpu/thread_pool.h"
#include "cpu/weight_cache.h"
#include "kernels/kernels.h"

namespace fuselane {

// What a context computes with.
struct Cpu {
  Cpu(const Kernels& table, Allocator& memory, int threads, size_t packed_weight_limit)
      : pool(threads), kernels(table), allocator(memory), weights(packed_weight_limit) {}

  ThreadPool pool;
  const Kernels& kernels;
  Allocator& allocator;
  WeightCache weights;
  uint64_t weights_packed = 0;

  // `work` counts multiply-adds. Moving an element through memory costs about this many.
  static constexpr Index kMoveWork = 8;

  // How many tasks a job is worth cutting into.
  Index tasks_for(double work) const {
    constexpr double kLeastVectorOps = 8 << 10;
    constexpr double kTasksPerThread = 4;
    if (pool.threads() == 1) return 1;
    const double tasks = work / static_cast<double>(kernels.lanes) / kLeastVectorOps;
    return static_cast<Index>(std::clamp(tasks, 1.0, kTasksPerThread * pool.threads()));
  }

  // How many threads a job is worth.
  Index threads_for(double work) const {
    // Waking a sleeping thread takes as long as about this many vector operations.
    constexpr double kWakeVectorOps = 128 << 10;
    if (!pool.awake() && work < kWakeVectorOps * static_cast<double>(kernels.lanes)) return 1;
    return std::min<Index>(tasks_for(work), pool.threads());
  }

  // Covers the items below `count` with calls of `body(begin, end, thread)`.
  template <class Body>
  void parallel_for(Index count, double work, const Body& body) {
    if (count <= 1 || threads_for(work) == 1) return body(Index{0}, count, 0);
    const Index tasks = std::min(count, tasks_for(work));
    pool.run(static_cast<int>(tasks),
             [&](int task, int thread) { body(count * task / tasks, count * (task + 1) / tasks, thread); });
  }
};

inline double work_of(Index items, Index each) {
  return static_cast<double>(items) * static_cast<double>(each);
}

// Cuts the items from `begin` up to `end` at each multiple of `group`, and calls `body(group, first, count)`.
template <class Body>
void by_group(Index begin, Index end, Index group, const Body& body) {
  while (begin < end) {
    const Index count = std::min(end - begin, group - begin % group);
    body(begin / group, begin % group, count);
    begin += count;
  }
}

struct Argument {
  const void* data;
  Value* source;  // The tensor that the data is, or null for an intermediate.

  const float* floats() const { return static_cast<const float*>(data); }
  const Word* words() const { return static_cast<const Word*>(data); }
  const int32_t* ints() const { return static_cast<const int32_t*>(data); }
};

// The memory of one run of one step.
struct Frame {
  std::span<const Argument> inputs;
  void* out;
  float* scratch;
  Index scratch_pitch;

  float* floats() const { return static_cast<float*>(out); }
  Word* words() const { return static_cast<Word*>(out); }
  float* scratch_of(int thread) const { return scratch + thread * scratch_pitch; }
};

class Step {
 public:
  Step() = default;
  Step(const Step&) = delete;
  Step& operator=(const Step&) = delete;
  virtual ~Step() = default;

  // In elements, for each thread.
  virtual Index scratch_size() const { return 0; }
  virtual Status run(Cpu& cpu, const Frame& frame) const = 0;
  // Its name in a profile, where that is not its primitive's.
  virtual const char* method() const { return nullptr; }
};

using StepPtr = std::unique_ptr<Step>;

// One overload for each primitive.
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Map& map);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Conv& conv);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Depthwise& depthwise);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::ConvTranspose& conv);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::MatMul& matmul);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Pool& pool);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Reduce& reduce);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Softmax& softmax);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Resize& resize);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Transpose& transpose);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Slice& slice);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Pad& pad);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Concat& concat);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Gather& gather);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Scatter& scatter);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Fft& fft);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::TopK& top_k);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Search& search);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Crop& crop);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Warp& warp);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::IntMatMul& matmul);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Scan& scan);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::SumRows& sum);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::WindowPeak& peak);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Spread& spread);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::TapSums& sums);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::FilterGradient& gradient);
StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::FoPool& pool);

// A step that is just a function of its frame.
template <class Function>
StepPtr step_from(Function function, Index scratch_size = 0) {
  class Closure final : public Step {
   public:
    Closure(Function function, Index scratch) : function_(std::move(function)), scratch_(scratch) {}
    Index scratch_size() const override { return scratch_; }
    Status run(Cpu& cpu, const Frame& frame) const override {
      function_(cpu, frame);
      return {};
    }

   private:
    Function function_;
    Index scratch_;
  };
  return std::make_unique<Closure>(std::move(function), scratch_size);
}

}  // namespace fuselane
