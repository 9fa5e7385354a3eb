#include "mock_gpu.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <stdexcept>

namespace fltest {
namespace {

void require(bool rule, const char* what) {
  if (!rule) throw std::logic_error(what);
}

constexpr size_t kUniformBytes = 256;
constexpr uint32_t kMaxGroups = 65535;

}  // namespace

std::string MockGpu::serve(fl_context* context) {
  try {
    fl_gpu_batch batch{};
    require(fl_gpu_take(context, &batch) == FL_OK, "commands can be taken");
    if (batch.count > 0) require(batch.number == ++last_batch, "batches are numbered in turn");
    for (Words rest(batch.words, batch.count); !rest.empty(); rest = rest.subspan(2 + rest[1])) {
      require(rest.size() >= 2 && rest.size() - 2 >= rest[1], "a command is whole");
      ++counts[rest[0]];
      run(context, rest[0], rest.subspan(2, rest[1]));
    }
    return {};
  } catch (const std::logic_error& broken) {
    return broken.what();
  }
}

uint32_t MockGpu::fresh(uint32_t id) {
  require(ids_.insert(id).second, "no id is used twice");
  return id;
}

MockGpu::Buffer& MockGpu::buffer(uint32_t id) {
  require(buffers_.contains(id), "a buffer is used only between its making and its destruction");
  return buffers_.at(id);
}

void MockGpu::run(fl_context* context, uint32_t code, Words words) {
  static constexpr std::array<size_t, 9> kLeastWords{2, 1, 1, 3, 2, 1, 4, 0, 4};
  require(code < kLeastWords.size() && words.size() >= kLeastWords[code], "a command is one of gpu.h");
  switch (code) {
    case FL_GPU_CREATE_BUFFER:
      require(words[1] > 0 && uint64_t{4} * words[1] <= device_.max_buffer_bytes, "a buffer can be bound");
      buffers_[fresh(words[0])] = {words[1], {}, false};
      return;
    case FL_GPU_DESTROY_BUFFER:
      return require(buffers_.erase(words[0]) == 1, "a buffer is destroyed once");
    case FL_GPU_WRITE: {
      Buffer& target = buffer(words[0]);
      require(words.size() - 1 <= target.words, "a write fits its buffer");
      target = {target.words, {words.begin() + 1, words.end()}, true};
      return;
    }
    case FL_GPU_READ: {
      const Buffer& source = buffer(words[0]);
      require(source.has_contents && words[1] > 0 && words[1] <= source.words,
              "a read is of what was written");
      std::vector<uint32_t> values = source.written;
      values.resize(words[1]);
      const fl_status status = fl_gpu_deliver(context, words[2], values.data(), values.size());
      if (status == FL_OUT_OF_MEMORY) ++refused_reads;
      return require(status == FL_OK || status == FL_OUT_OF_MEMORY, "a read can be delivered");
    }
    case FL_GPU_CREATE_PIPELINE:
      return create_pipeline(words);
    case FL_GPU_DROP_PIPELINE:
      return require(pipelines_.erase(words[0]) == 1, "a pipeline is dropped once");
    case FL_GPU_CREATE_BINDINGS:
      return create_bindings(words);
    case FL_GPU_DROP_BINDINGS:
      return bindings_.clear();
    default:
      return dispatch(words);
  }
}

void MockGpu::create_pipeline(Words words) {
  const std::string source(reinterpret_cast<const char*>(&words[1]), words.size_bytes() - 4);
  // A `$` or a `#` is a place in a template that was never filled.
  const auto is_wgsl = [](char c) { return c == '\n' || (c >= ' ' && c <= '~' && c != '$' && c != '#'); };
  require(std::ranges::all_of(source, is_wgsl), "a shader is WGSL in ASCII");
  const std::string attribute = "@workgroup_size(";
  const size_t found = source.find(attribute);
  require(found != std::string::npos, "a shader has a workgroup size");
  const char* next = &source[found + attribute.size()];
  const auto axis = [&](uint32_t limit) {
    char* end = nullptr;
    const uint64_t size = std::strtoul(next, &end, 10);
    require(size >= 1 && size <= limit, "each axis of a workgroup fits the device");
    next = end + 1;
    return static_cast<uint32_t>(size);
  };
  Pipeline pipeline{{axis(device_.max_size.x), axis(device_.max_size.y), axis(device_.max_size.z)}, {}};
  const auto [x, y, z] = pipeline.size;
  require(x * y * z <= device_.max_invocations, "a workgroup fits the device");
  for (;;) {
    const size_t at = source.find("@binding(" + std::to_string(pipeline.accesses.size()) + ")");
    if (at == std::string::npos) break;
    const size_t start = source.find('<', at) + 1;
    pipeline.accesses.push_back(source.substr(start, source.find('>', at) - start));
  }
  require(!pipeline.accesses.empty() && pipeline.accesses[0] == "uniform", "the first binding is uniform");
  require(pipeline.accesses.size() - 1 <= device_.max_storage_buffers, "a shader has few enough buffers");
  pipelines_[fresh(words[0])] = pipeline;
}

void MockGpu::create_bindings(Words words) {
  require(pipelines_.contains(words[1]), "a bind group is for a live pipeline");
  const std::vector<std::string>& accesses = pipelines_.at(words[1]).accesses;
  const Words ids = words.subspan(3);
  require(ids.size() == accesses.size(), "a bind group has a buffer for each binding");
  require(words[2] % kUniformBytes == 0 && words[2] + kUniformBytes <= 4 * buffer(ids[0]).words,
          "the uniforms are aligned, and within their buffer");
  for (size_t i = 0; i < ids.size(); ++i) {
    buffer(ids[i]);
    require(!accesses[i].ends_with("write") || std::ranges::count(ids, ids[i]) == 1,
            "a buffer that a dispatch writes is bound once");
  }
  bindings_[fresh(words[0])] = {words[1], {ids.begin(), ids.end()}};
}

void MockGpu::dispatch(Words words) {
  require(pipelines_.contains(words[0]) && bindings_.contains(words[1]), "a dispatch uses nothing dropped");
  const Pipeline& pipeline = pipelines_.at(words[0]);
  const Bindings& bindings = bindings_.at(words[1]);
  require(bindings.pipeline == words[0], "a bind group of an automatic layout serves one pipeline");
  for (const uint32_t groups : words.subspan(2)) require(groups >= 1 && groups <= kMaxGroups, "a grid fits");
  for (size_t i = 0; i < bindings.buffers.size(); ++i) {
    Buffer& bound = buffer(bindings.buffers[i]);
    if (pipeline.accesses[i].ends_with("write")) bound = {bound.words, {}, true};
  }
  dispatched.push_back(pipeline.size);
}

}  // namespace fltest
