// Depthwise convolution. An invocation takes a few neighbouring pixels of a row, which share their loads.
// The workgroup's x runs over the channels, and its y and z over those runs of pixels.
#include "wgsl/scheme.h"

namespace fuselane::wgsl {
namespace {

// A wider row of taps stays a loop.
constexpr Index kMaxUnrolledTaps = 7;

// Statements that add one row of taps to every sum.
std::string add_row(Writer& writer, const Node& node, const Window& across, Index pixels, int lanes) {
  const Use& x = node.inputs[0];
  const Index channels = node.shape[3];
  const bool looped = across.taps > kMaxUnrolledTaps;
  std::string code;
  std::set<Index> loaded;
  for (Index tap = 0; tap < (looped ? 1 : across.taps); ++tap) {
    code += text("    let weight#0 = $1;\n", tap,
                 writer.read(node.inputs[1], lanes,
                             text("(tap_y * $0 + tap_x + $1) * $2 + c", across.taps, tap, channels)));
    for (Index pixel = 0; pixel < pixels; ++pixel) {
      const Index reach = pixel * across.stride + tap * across.dilation;
      if (loaded.insert(reach).second) {
        code += text(
            "    let column#0 = left + tap_x * $1 + $0;\n    let pixel#0 = select($2(), $3, inside && "
            "column#0 < $4);\n",
            reach, across.dilation, type_of(node.dtype, lanes),
            writer.read(x, lanes, text("row + min(column#0, $1) * $2", reach, x.shape[2] - 1, channels)),
            x.shape[2]);
      }
      code += text("    sum#0 = fma(pixel#1, weight#2, sum#0);\n", pixel, reach, tap);
    }
  }
  return text(
      looped ? "    for (var tap_x = 0u; tap_x < $1; tap_x++) {\n$0    }\n" : "    let tap_x = 0u;\n$0", code,
      across.taps);
}

Main write(Writer& writer, const Node& node, const Windows& windows, int lanes, const Launch& launch) {
  const Shape& in = node.inputs[0].shape;
  const Shape& out = node.shape;
  const Index pixels = std::min<Index>(launch.tile.rows, out[2]);
  const Index across = ceil_div(out[2], pixels);
  const Index runs = out.count(0, 2) * across;
  const Index strips = ceil_div(out[3] / lanes, launch.size.x);

  std::string body = text(R"(  let c = (group % $0 * X + $1) * $2;
  let run = group / $0 * (Y * Z) + lane / X;
  if (c >= $3 || run >= $4) { return; }
  let x = run % $5 * $6;
  let line = run / $5;
  let left = x * $7 - $8;
)",
                          strips, launch.size.x == 1 ? "0u" : "local.x", lanes, out[3], runs, across, pixels,
                          windows.x.stride, windows.x.pad);
  for (Index pixel = 0; pixel < pixels; ++pixel)
    body += text("  var sum#0 = $1();\n", pixel, type_of(node.dtype, lanes));
  body += text(R"(  for (var tap_y = 0u; tap_y < rolled($0); tap_y++) {
    let y = line % $1 * $2 + tap_y * $3 - $4;
    let inside = y < $5;
    let row = (line / $1 * $5 + min(y, $5 - 1u)) * $6 + c;
$7  }
)",
               windows.y.taps, out[1], windows.y.stride, windows.y.dilation, windows.y.pad, in[1],
               in.count(2, 4), add_row(writer, node, windows.x, pixels, lanes));
  for (Index pixel = 0; pixel < pixels; ++pixel) {
    if (out[2] % pixels != 0) body += text("  if (x + $0 >= $1) { return; }\n", pixel, out[2]);
    body += "  " + writer.write(lanes, text("(line * $0 + x + $1) * $2 + c", out[2], pixel, out[3]),
                                text("sum#0", pixel), "c");
  }
  return {body, strips * ceil_div(runs, launch.invocations() / launch.size.x)};
}

}  // namespace

Scheme scheme(const Task& task, const primitive::Depthwise& depthwise) {
  const Node& node = task.node;
  const int lanes = node.shape[3] % 4 == 0 ? 4 : 1;
  const Index vectors = node.shape[3] / lanes;
  const Index pixels = std::clamp<Index>(node.shape.count() / lanes / (kEnoughInvocations / 4), 1, 4);
  const auto candidates = [vectors, width = node.shape[2]] {
    std::vector<Launch> launches;
    for (const uint32_t x : {1U, extent(even_share(vectors, 32))}) {
      for (const uint32_t rows : {2, 7})
        launches.push_back({{x, 64 / x, 1}, {extent(even_share(width, rows)), 1, 0}});
    }
    return launches;
  };
  return {key_of("depthwise", {node.inputs[0].shape, node.shape, geometry(depthwise.windows)}),
          {extent(even_share(vectors, 16)), extent(node.shape.count(0, 3)), 1},
          {},
          {extent(even_share(node.shape[2], pixels)), 1, 0},
          [&node, &depthwise, lanes](Writer& writer, const Launch& launch) {
            return write(writer, node, depthwise.windows, lanes, launch);
          },
          candidates};
}

}  // namespace fuselane::wgsl
