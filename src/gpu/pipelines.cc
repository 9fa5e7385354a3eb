#include "gpu/pipelines.h"

namespace fuselane::gpu {
namespace {

constexpr size_t kMaxUnusedPipelines = 1024;
constexpr size_t kMaxBindings = 16 << 10;
// WebGPU's least limit on each axis of a dispatch.
constexpr Index kMaxGroups = 65535;

}  // namespace

Pipeline Pipelines::for_source(const std::string& source) {
  if (const auto known = pipelines_.find(source); known != pipelines_.end()) return known->second;
  if (pipelines_.size() >= count_to_release_at_ + kMaxUnusedPipelines) release_unused();
  const auto pipeline = std::make_shared<const Id>(commands_.new_id());
  commands_.add(FL_GPU_CREATE_PIPELINE, {*pipeline}, std::as_bytes(std::span(source)));
  return pipelines_[source] = pipeline;
}

void Pipelines::dispatch(const Pipeline& pipeline, size_t job, std::span<const Id> buffers, Index groups) {
  key_.assign({*pipeline, static_cast<Id>(job * kJobWords * kElementBytes)});
  key_.insert(key_.end(), buffers.begin(), buffers.end());
  auto bindings = bindings_.find(key_);
  if (bindings == bindings_.end()) {
    if (bindings_.size() >= kMaxBindings) drop_bindings();
    const Id id = commands_.new_id();
    commands_.add(FL_GPU_CREATE_BINDINGS, {id}, std::as_bytes(std::span(key_)));
    bindings = bindings_.emplace(key_, id).first;
  }
  const Index across = even_share(groups, kMaxGroups);
  commands_.add(FL_GPU_DISPATCH, {*pipeline, bindings->second, static_cast<uint32_t>(across),
                                  static_cast<uint32_t>(ceil_div(groups, across))});
}

void Pipelines::release_unused() {
  drop_bindings();
  std::erase_if(pipelines_, [&](const auto& entry) {
    if (entry.second.use_count() > 1) return false;
    commands_.add(FL_GPU_DROP_PIPELINE, {*entry.second});
    return true;
  });
  count_to_release_at_ = pipelines_.size();
}

void Pipelines::drop_bindings() {
  commands_.add(FL_GPU_DROP_BINDINGS, {});
  bindings_.clear();
}

}  // namespace fuselane::gpu
