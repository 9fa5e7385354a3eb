// The rewrites that fit a fused program to shaders. Each has a file of its own.
#pragma once

#include "core/value.h"
#include "wgsl/group.h"

namespace fuselane::gpu {

// Whether a shader can compute it.
bool has_shader(const Recipe& recipe);

// Pads weights to whole vectors, and cuts up the nodes that are too large for one shader.
void legalize(Program& program);

// The groups that compute the outputs, each after those that it reads.
std::vector<wgsl::Group> find_groups(const Program& program);

}  // namespace fuselane::gpu
