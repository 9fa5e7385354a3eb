// A host of fuselane/gpu.h that runs no shader, and holds the commands to the rules of WebGPU. What a shader
// writes reads as zeros.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "fuselane/gpu.h"

namespace fltest {

// Near the least that WebGPU allows, with buffers so small that a test can pass their limit.
constexpr fl_gpu_device kLeastGpu{"mock", nullptr,  nullptr, nullptr, {128, 128, 64},
                                  128,    16 << 10, 8,       2 << 20};

class MockGpu {
 public:
  explicit MockGpu(const fl_gpu_device& device) : device_(device) {}

  // Takes a batch and delivers its reads. Returns the first rule that it broke, or an empty string.
  std::string serve(fl_context* context);

  uint64_t last_batch = 0;
  size_t refused_reads = 0;           // For which the context had no memory.
  std::map<uint32_t, size_t> counts;  // Of commands, by code.
  std::vector<fl_uint3> dispatched;   // The size of each dispatch's workgroups.

 private:
  using Words = std::span<const uint32_t>;
  struct Buffer {
    size_t words;
    std::vector<uint32_t> written;
    bool has_contents;
  };
  struct Pipeline {
    fl_uint3 size;
    std::vector<std::string> accesses;  // By binding.
  };
  struct Bindings {
    uint32_t pipeline;
    std::vector<uint32_t> buffers;
  };

  // These throw the rule that is broken.
  void run(fl_context* context, uint32_t code, Words words);
  void create_pipeline(Words words);
  void create_bindings(Words words);
  void dispatch(Words words);
  uint32_t fresh(uint32_t id);
  Buffer& buffer(uint32_t id);

  fl_gpu_device device_;
  std::set<uint32_t> ids_;
  std::map<uint32_t, Buffer> buffers_;
  std::map<uint32_t, Pipeline> pipelines_;
  std::map<uint32_t, Bindings> bindings_;
};

}  // namespace fltest
