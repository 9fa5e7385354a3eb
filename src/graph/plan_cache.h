// Plans, by the shape of the graph that they run. The least recently used go first.
#pragma once

#include <list>

#include "graph/trace.h"

namespace fuselane {

template <class Plan>
class PlanCache {
 public:
  // Calls `build` if it has to. The result is valid until the next call.
  template <class Build>
  Result<const Plan*> plan_for(const PlanKey& key, const Build& build) {
    if (const auto found = std::ranges::find(entries_, key, &Entry::key); found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return &found->plan;
    }
    FL_ASSIGN(Plan plan, build());
    entries_.push_front({key, std::move(plan)});
    ++built_;
    key_words_ += key.size();
    while (entries_.size() > kMaxPlans || (key_words_ > kMaxKeyWords && entries_.size() > 1)) {
      key_words_ -= entries_.back().key.size();
      entries_.pop_back();
    }
    return &entries_.front().plan;
  }

  void clear() {
    entries_.clear();
    key_words_ = 0;
  }

  size_t count() const { return entries_.size(); }
  uint64_t built() const { return built_; }

 private:
  // With so few plans, whose keys nearly all differ in length, comparing is faster than hashing the key.
  static constexpr size_t kMaxPlans = 256;
  // A plan's memory grows with its key: both are so much for each primitive and for each of its inputs.
  static constexpr size_t kMaxKeyWords = 256 << 10;

  struct Entry {
    PlanKey key;
    Plan plan;
  };

  std::list<Entry> entries_;  // Most recently used first.
  size_t key_words_ = 0;
  uint64_t built_ = 0;
};

}  // namespace fuselane
