// How a shader shares its work out over workgroups, at any size that it is given.
#pragma once

#include <functional>

#include "wgsl/writer.h"

namespace fuselane::wgsl {

struct Launch {
  fl_uint3 size;
  fl_tile tile;

  Index invocations() const { return Index{size.x} * size.y * size.z; }
};

struct Main {
  std::string body;
  Index groups;
  Index count = 0;  // Becomes `job.count`, which keeps it out of the source.
};

// It refers to the program and the group that it was made for.
struct Scheme {
  std::string key;  // Stored in workgroup files, so its form must not change.
  fl_uint3 workload;
  fl_uint3 required = {};
  fl_tile tile = {};  // The default, of a scheme that has tiles.
  std::function<Main(Writer&, const Launch&)> write = {};
  // What the tuner tries beside the default.
  std::function<std::vector<Launch>()> candidates = {};
};

struct Task {
  const Node& node;  // The anchor, or else the root.
  const Group& group;
  const fl_gpu_device& device;
};

Scheme scheme_of(const Program& program, const Group& group, const fl_gpu_device& device);

// The overloads that it picks from, by file.

// products.cc
Scheme scheme(const Task& task, const primitive::Conv& conv);
Scheme scheme(const Task& task, const primitive::ConvTranspose& conv);
Scheme scheme(const Task& task, const primitive::MatMul& matmul);
// depthwise.cc
Scheme scheme(const Task& task, const primitive::Depthwise& depthwise);
// folds.cc
Scheme scheme(const Task& task, const primitive::Reduce& reduce);
Scheme scheme(const Task& task, const primitive::Softmax& softmax);
// scans.cc
Scheme scheme(const Task& task, const primitive::FoPool& pool);
Scheme scheme(const Task& task, const primitive::Scan& primitive);
Scheme scheme(const Task& task, const primitive::SumRows& sum);
// taps.cc
Scheme scheme(const Task& task, const primitive::TapSums& sums);
Scheme scheme(const Task& task, const primitive::FilterGradient& gradient);
// warps.cc
Scheme scheme(const Task& task, const primitive::Crop& crop);
Scheme scheme(const Task& task, const primitive::Warp& warp);

template <class P>
concept HasScheme = requires(const Task& task, const P& primitive) { scheme(task, primitive); };

// The invocations that it takes to keep a large GPU busy.
constexpr Index kEnoughInvocations = 16 << 10;

// An amount of work as an axis of a workload.
constexpr uint32_t extent(Index amount) {
  return static_cast<uint32_t>(std::clamp<Index>(amount, 1, 1 << 20));
}

// The candidates of a scheme whose invocations share nothing.
std::vector<Launch> flat_sizes();

// A key: the kernel's name, and then lists of numbers.
std::string key_of(std::string_view kernel, std::initializer_list<Dims> lists);
// Taps, strides and dilations, for a key.
Dims geometry(const Windows& windows);

}  // namespace fuselane::wgsl
