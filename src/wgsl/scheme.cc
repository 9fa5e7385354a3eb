#include "wgsl/scheme.h"

namespace fuselane::wgsl {
namespace {

// Each invocation asks for four elements. Only the product of the size's axes matters.
Scheme by_elements(const Task& task) {
  const Index count = task.node.shape.count();
  const auto write = [count](Writer& writer, const Launch& launch) {
    return Main{"  let i = (group * (X * Y * Z) + lane) * 4u;\n  if (i >= job.count) { return; }\n  " +
                    writer.write(4, "i", writer.compute_root(4, "i")),
                ceil_div(count, 4 * launch.invocations()), count};
  };
  const char* kernel = task.node.as<primitive::Pool>() != nullptr         ? "pool"
                       : task.node.as<primitive::Resize>() != nullptr     ? "resize"
                       : task.node.as<primitive::WindowPeak>() != nullptr ? "peak"
                       : task.node.as<primitive::Spread>() != nullptr     ? "spread"
                       : task.node.as<primitive::Map>() != nullptr        ? "map"
                                                                          : "copy";
  // One size serves every count, so that a chain on tensors of many lengths is compiled once.
  return {key_of(kernel, {task.node.shape}), {extent(INT32_MAX), 1, 1}, {}, {}, write, flat_sizes};
}

}  // namespace

Scheme scheme_of(const Program& program, const Group& group, const fl_gpu_device& device) {
  const Task task{program.nodes[group.anchor >= 0 ? group.anchor : group.root], group, device};
  const auto make = [&]<class P>(const P& primitive) {
    if constexpr (HasScheme<P>) {
      return scheme(task, primitive);
    } else {
      return by_elements(task);
    }
  };
  return std::visit(make, task.node.primitive);
}

std::vector<Launch> flat_sizes() { return {{{32, 1, 1}, {}}, {{64, 1, 1}, {}}, {{256, 1, 1}, {}}}; }

std::string key_of(std::string_view kernel, std::initializer_list<Dims> lists) {
  std::string key(kernel);
  for (const Dims& list : lists) {
    key += ' ';
    append(key, list);
  }
  return key;
}

Dims geometry(const Windows& windows) {
  const auto& [y, x] = windows;
  return {y.taps, x.taps, y.stride, x.stride, y.dilation, x.dilation};
}

}  // namespace fuselane::wgsl
