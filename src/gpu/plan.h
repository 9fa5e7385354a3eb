// A fused program as shaders, a buffer plan and a dispatch list. It holds no tensor.
#pragma once

#include "gpu/buffers.h"
#include "gpu/pipelines.h"
#include "wgsl/scheme.h"
#include "workgroups/file.h"

namespace fuselane::gpu {

// A device, with its own copies of the names.
class Device {
 public:
  explicit Device(const fl_gpu_device& device);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device() = default;

  const fl_gpu_device& facts() const { return facts_; }

  workgroups::File workgroups;
  Commands commands;
  Buffers buffers;
  Pipelines pipelines{commands};

 private:
  std::array<std::string, 4> names_;
  fl_gpu_device facts_;
};

// What shaders are written from. The tuner writes them again.
struct Blueprint {
  Program program;
  std::vector<wgsl::Group> groups;
  std::vector<Index> bytes;  // Of each node's result.
};

// One group, written for one size and tile.
struct Shader {
  Pipeline pipeline;
  Index groups;
  Index count;
  std::vector<int> buffers;  // Nodes, as the writer lists them.
  std::vector<int> immediates;
};

Shader write_shader(Device& device, const Blueprint& blueprint, const wgsl::Group& group,
                    const wgsl::Scheme& scheme, const wgsl::Launch& launch);

struct Plan {
  enum class Space : uint8_t { kInput, kOutput, kSlot, kPacked };
  struct Place {
    Space space;
    size_t at;  // An input's slot, or the number of an output, a slot or a step.
  };
  struct Step {
    Shader shader;
    std::string key;
    uint32_t node;
    fl_workgroup workgroup;
  };

  // The program's inputs say which are immediates.
  static Result<Plan> build(Device& device, Program program);

  std::shared_ptr<const Blueprint> blueprint;
  std::vector<Step> steps;    // One for each group.
  std::vector<Place> places;  // Of each node that is stored.
  std::vector<Index> slot_bytes;
};

}  // namespace fuselane::gpu
