// The elements of the primitives that read a few pixels of one channel.
#include <bit>

#include "core/sampling.h"
#include "wgsl/elements.h"

namespace fuselane::wgsl {

Body element(Writer& writer, const Node& node, const primitive::Pool& pool, int lanes) {
  const Use& x = node.inputs[0];
  if (node.shape[3] % lanes != 0) return {};
  const std::string value = writer.read(x, lanes, "at");
  if (pool.op == PoolOp::kAverage) {
    // The average of nothing but padding is 0.
    return pixel_of(node.shape) + text("  var sum = $0();\n  var taps = 0.0;\n", type_of(node.dtype, lanes)) +
           for_each_tap(x.shape, pool.windows, text("if (inside) { sum += $0; taps += 1.0; }", value)) +
           text("  return $0;\n",
                writer.apply(MapOp::kDiv, node.dtype, lanes,
                             {"sum", text("$0(max(taps, 1.0))", type_of(node.dtype, lanes))}));
  }
  const std::string lowest = constant(node.dtype, lanes, lowest_bits(node.dtype));
  const std::string passed_over = writer.apply(MapOp::kIsNan, node.dtype, lanes, {"value"});
  const std::string each =
      text("let value = select($0, $1, inside);\n      peak = select(max(peak, value), peak, $2 != $3());",
           constant(node.dtype, lanes, pool.floor_bits), value, passed_over, type_of(DType::kInt32, lanes));
  return pixel_of(node.shape) + text("  var peak = $0;\n", lowest) +
         for_each_tap(x.shape, pool.windows, each) + "  return peak;\n";
}

Body element(Writer& writer, const Node& node, const primitive::Depthwise& depthwise, int lanes) {
  const Use& x = node.inputs[0];
  if (node.shape[3] % lanes != 0) return {};
  const std::string type = type_of(node.dtype, lanes);
  const std::string each =
      text("sum = fma(select($0(), $1, inside), $2, sum);", type, writer.read(x, lanes, "at"),
           writer.read(node.inputs[1], lanes, text("tap * $0 + c", node.shape[3])));
  return pixel_of(node.shape) + text("  var sum = $0();\n", type) +
         for_each_tap(x.shape, depthwise.windows, each) + "  return sum;\n";
}

Body element(Writer& writer, const Node& node, const primitive::Resize& resize, int lanes) {
  const Use& x = node.inputs[0];
  if (node.shape[3] % lanes != 0) return {};
  const auto scale = [&](Index axis) {
    const Sampler sampler(resize.sampling, x.shape[axis], node.shape[axis]);
    return constant(DType::kFloat32, 1, std::bit_cast<uint32_t>(sampler.scale));
  };
  const auto corner = [&](std::string_view row, std::string_view column) {
    return writer.read(
        x, lanes,
        text("((n * $0 + $1.y) * $2 + $3.x) * $4 + c", x.shape[1], row, x.shape[2], column, x.shape[3]));
  };
  // The product is rounded alone, as on the CPU. Far along an axis, a fused one would give other weights.
  const std::string places = text(R"(  let scaled = (vec2f(vec2(x, y)) + $0) * vec2($1, $2);
  let position = bitcast<vec2f>(bitcast<vec2u>(scaled) | vec2(job.zero)) - $0;
  let weight = position - floor(position);
  let low = min(vec2u(max(floor(position), vec2f())), vec2($3, $4));
  let high = min(vec2u(max(ceil(position), vec2f())), vec2($3, $4));
)",
                                  resize.sampling == Sampling::kHalfPixel ? "0.5" : "0.0", scale(2), scale(1),
                                  x.shape[2] - 1, x.shape[1] - 1);
  return pixel_of(node.shape) + places +
         text(R"(  let top_left = $0;
  let bottom_left = $2;
  let top = top_left + ($1 - top_left) * weight.x;
  let bottom = bottom_left + ($3 - bottom_left) * weight.x;
  return top + (bottom - top) * weight.y;
)",
              corner("low", "low"), corner("low", "high"), corner("high", "low"), corner("high", "high"));
}

}  // namespace fuselane::wgsl
