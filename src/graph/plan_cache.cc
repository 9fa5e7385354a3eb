#include "graph/plan_cache.h"

#include "graph/passes.h"

namespace fuselane {
namespace {

// With so few plans, whose keys nearly all differ in length, comparing is faster than hashing the key.
constexpr size_t kMaxPlans = 256;
// A plan's memory grows with its key: both are so much for each primitive and for each of its inputs.
constexpr size_t kMaxKeyWords = 256 << 10;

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
  key_words_ += trace.key().size();
  trim(kMaxKeyWords);
  return entries_.front().executable;
}

void PlanCache::trim(size_t key_words) {
  while (entries_.size() > kMaxPlans || (key_words_ > key_words && entries_.size() > 1)) {
    key_words_ -= entries_.back().key.size();
    entries_.pop_back();
  }
}

}  // namespace fuselane
