// Which workgroup size a shader gets on a device.
#pragma once

#include "workgroups/file.h"

// What is behind the C ABI's handle.
struct fl_workgroups {
  fuselane::workgroups::File file;
  std::vector<uint8_t> saved;
  std::string error;
};

namespace fuselane::workgroups {

Status check(const fl_gpu_device& device);

// Halves each axis until it fits, and then the largest until the product does.
fl_uint3 clamp(fl_uint3 size, const fl_gpu_device& device);

fl_workgroup choose(const File& file, const fl_gpu_device& device, const fl_shader& shader);

// Null removes the shader's entry.
Status set(File& file, const fl_gpu_device& device, const fl_shader& shader, const fl_workgroup* workgroup);

}  // namespace fuselane::workgroups
