// The distinct shaders that a program ran, and their candidates for the tuner to time.
#pragma once

#include <deque>
#include <unordered_set>

#include "gpu/plan.h"

namespace fuselane::gpu {

class Survey {
 public:
  explicit Survey(Device& device) : device_(device) {}

  Status act(int32_t action);
  void note(const Plan& plan);

  size_t count() const { return entries_.size(); }
  Result<fl_gpu_surveyed> describe(size_t shader) const;
  Result<fl_workgroup> try_out(size_t shader, size_t candidate, uint32_t repeats);

 private:
  struct Entry {
    std::shared_ptr<const Blueprint> blueprint;
    const wgsl::Group& group;
    wgsl::Scheme scheme;
    uint32_t node;
    std::vector<fl_workgroup> candidates;
  };

  Result<const Entry*> find(size_t shader) const;

  Device& device_;
  bool noting_ = false;
  std::deque<Entry> entries_;
  std::unordered_set<std::string> noted_;
};

}  // namespace fuselane::gpu
