// The device's pipelines, by their source, and its bind groups, by what they bind.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "core/shape.h"
#include "gpu/commands.h"

namespace fuselane::gpu {

// A pipeline stays while a plan holds it.
using Pipeline = std::shared_ptr<const Id>;

// The words of a dispatch's uniform block, which is as long as the alignment that such blocks need.
constexpr size_t kJobWords = 64;

class Pipelines {
 public:
  explicit Pipelines(Commands& commands) : commands_(commands) {}

  Pipeline for_source(const std::string& source);
  // `job` numbers a uniform block in the first of the buffers.
  void dispatch(const Pipeline& pipeline, size_t job, std::span<const Id> buffers, Index groups);
  // Drops the pipelines that no plan holds, and every bind group.
  void release_unused();

  size_t count() const { return pipelines_.size(); }

 private:
  void drop_bindings();

  Commands& commands_;
  std::unordered_map<std::string, Pipeline> pipelines_;
  size_t count_to_release_at_ = 0;
  std::map<std::vector<Id>, Id> bindings_;
  std::vector<Id> key_;
};

}  // namespace fuselane::gpu
