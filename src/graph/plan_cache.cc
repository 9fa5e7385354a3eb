#include "graph/plan_cache.h"

#include "graph/passes.h"

namespace fuselane {
namespace {

// With so few plans, whose keys nearly all differ in length, comparing is faster than hashing the key.
constexpr size_t kMaxPlans = 256;
constexpr size_t kMaxSteps = 16 << 10;

}  // namespace

const Executable& PlanCache::plan_for(const Cpu& cpu, const Trace& trace) {
  if (const auto found = std::ranges::find(entries_, trace.key(), &Entry::key); found != entries_.end()) {
    entries_.splice(entries_.begin(), entries_, found);
    return found->executable;
  }

  Program program = trace.program();
  optimize(program);
  entries_.push_front({trace.key(), Executable(cpu, program, place_buffers(program))});
  ++built_;
  steps_ += entries_.front().executable.steps();
  while (entries_.size() > kMaxPlans || (steps_ > kMaxSteps && entries_.size() > 1)) {
    steps_ -= entries_.back().executable.steps();
    entries_.pop_back();
  }
  return entries_.front().executable;
}

}  // namespace fuselane
