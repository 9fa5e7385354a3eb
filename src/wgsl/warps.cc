// Crops and projective warps. They have schemes so that a pixel's channels can share its position, which
// costs more than they do.
#include <bit>

#include "wgsl/elements.h"
#include "wgsl/scheme.h"

namespace fuselane::wgsl {
namespace {

// `locate` sees `n`, `y` and `x`. `sample` also sees `c`, and leaves that channel or vector in `value`.
struct Sampler {
  std::string locate;
  std::string sample;
};

Scheme by_pixels(const char* kernel, const Node& node, Sampler (*sampler)(Writer&, const Node&, int lanes)) {
  const Index channels = node.shape[3];
  const int lanes = channels % 4 == 0 ? 4 : 1;
  const Index each = lanes == 1 && channels < 8 ? channels : lanes;
  const Index count = node.shape.count() / each;
  const auto write = [&node, sampler, lanes, each, count](Writer& writer, const Launch& launch) {
    const auto [locate, sample] = sampler(writer, node, lanes);
    return Main{
        text(R"(  let item = group * (X * Y * Z) + lane;
  if (item >= job.count) { return; }
  let i = item * $0;
$1$2  for (var k = 0u; k < rolled($0); k += $3) {
    let c = c + k;
$4    $5  }
)",
             each, pixel_of(node.shape), locate, lanes, sample, writer.write(lanes, "i + k", "value", "c")),
        ceil_div(count, launch.invocations()), count};
  };
  return {key_of(kernel, {node.inputs[0].shape, node.shape}),
          {extent(INT32_MAX), 1, 1},
          {},
          {},
          write,
          flat_sizes};
}

// Channel `c` of the pixel at two expressions of type u32, in the image `source`.
std::string read_pixel(Writer& writer, const Use& x, int lanes, std::string_view row,
                       std::string_view column) {
  const std::string at =
      text("((source * $0 + $1) * $2 + $3) * $4 + c", x.shape[1], row, x.shape[2], column, x.shape[3]);
  return text("$0($1)", type_of(DType::kFloat32, lanes), writer.read(x, lanes, at));
}

// The CPU places a sample in doubles, so that rounding takes it over no edge of the image or of a pixel. Here
// floats find the nearest half of a pixel, and the way from there is taken in fixed point. That way is short,
// so the products may wrap. `below` is the position rounded down, in halves too.
constexpr const char* kCropPosition =
    R"(  let to_weight = select(vec2i(vec2(y, x)), vec2(1), steps == vec2(0));
  let total = select(steps, vec2(2), steps == vec2(0));
  let weights = vec4(total - to_weight, to_weight) * last.xyxy;
  let weighed = box * vec4f(weights);
  let halves = round(2.0 * (weighed.xy + weighed.zw) / vec2f(total));
  let scaled = (box - trunc(box)) * vec4f(2 * unit.xyxy);
  let fixed = (vec4i(box) * 2 * unit.xyxy + vec4i(trunc(scaled))) * weights;
  let rest = (scaled - trunc(scaled)) * vec4f(weights);
  let beyond = vec2f(fixed.xy + fixed.zw - vec2i(halves) * total * unit) + (rest.xy + rest.zw);
  let below = vec2i(halves) - vec2i(beyond < vec2f());
  let inside = all((bitcast<vec4u>(box) & vec4(0x7fffffffu)) < vec4(0x7f800000u)) && all(abs(halves) < vec2(0x1p24f)) &&
               all(below >= vec2(0)) && all(vec2i(halves) + vec2i(beyond > vec2f()) <= 2 * last);
)";

Sampler crop(Writer& writer, const Node& node, int lanes) {
  const auto& crop = *node.as<primitive::Crop>();
  const Use& x = node.inputs[0];
  const auto unit = [&](Index axis) { return 1 << (29 - std::bit_width<uint64_t>(node.shape[axis])); };
  std::string locate =
      text(
          "  let box = $0;\n  let source = u32($1);\n  let last = vec2i(#2, #3);\n  let steps = vec2i(#4, "
          "#5);\n"
          "  let unit = vec2i(#6, #7);\n",
          writer.read(node.inputs[1], 4, "n * 4u"), writer.read(node.inputs[2], 1, "n"), x.shape[1] - 1,
          x.shape[2] - 1, node.shape[1] - 1, node.shape[2] - 1, unit(1), unit(2)) +
      kCropPosition;
  const auto pixel = [&](const char* row, const char* column) {
    return read_pixel(writer, x, lanes, row, column);
  };
  std::string blend;
  if (crop.interpolation == Interpolation::kBilinear) {
    locate += R"(  let low = vec2u(below) / 2u;
  let weight = 0.5 * (halves - vec2f(2u * low) + beyond / vec2f(total * unit));
  let high = low + vec2u(weight > vec2f());
)";
    blend = text(R"(      let top_left = $0;
      let bottom_left = $2;
      let top = top_left + ($1 - top_left) * weight.y;
      let bottom = bottom_left + ($3 - bottom_left) * weight.y;
      value = top + (bottom - top) * weight.x;
)",
                 pixel("low.x", "low.y"), pixel("low.x", "high.y"), pixel("high.x", "low.y"),
                 pixel("high.x", "high.y"));
  } else {
    locate += "  let near = vec2u(below + 1) / 2u;\n";
    blend = text("      value = $0;\n", pixel("near.x", "near.y"));
  }
  return {locate, text("    var value = $0;\n    if (inside) {\n$1    }\n",
                       constant(DType::kFloat32, lanes, crop.fill_bits), blend)};
}

// Declares `fold`, which brings a position into an axis of `size` pixels as kernels/warp.cc does.
void declare_fold(Writer& writer, Border border) {
  const auto turns = [&](const char* period) {
    return text("trunc($0)", writer.apply(MapOp::kDiv, DType::kFloat32, 1, {"at", period}));
  };
  std::string body = "  let moved = at;\n";
  if (border == Border::kReflect) {
    body = text(R"(  let period = size + size;
  let rest = alone(at - alone(period * $0));
  let moved = select(select(rest, alone(period - rest) - 1.0, rest >= size),
                     select(-1.0 - rest, rest + period, rest < -size), at < 0.0);
)",
                turns("period"));
  } else if (border == Border::kWrap) {
    body = text(
        "  let turns = $0;\n  let moved = at - alone(size * select(select(0.0, turns, at > last), turns - "
        "1.0, at < 0.0));\n",
        turns("last"));
  }
  writer.declare(text(R"(fn fold(at: f32, size: f32) -> f32 {
  let last = size - 1.0;
$0  let kept = select(moved, at, size == 1.0);
  return select(clamp(kept, 0.0, last), kept, $1 != 0);
}
)",
                      body, writer.apply(MapOp::kIsNan, DType::kFloat32, 1, {"kept"})));
}

Sampler warp(Writer& writer, const Node& node, int lanes) {
  const auto [interpolation, border] = *node.as<primitive::Warp>();
  const Use& x = node.inputs[0];
  const Use& matrices = node.inputs[1];
  // Each step is rounded alone, as on the CPU, or a position halfway between pixels could go to the other.
  writer.declare(R"(fn alone(x: f32) -> f32 { return bitcast<f32>(bitcast<u32>(x) | job.zero); }
fn project(row: vec3f, at: vec2f) -> f32 { return alone(alone(row.x * at.x) + alone(row.y * at.y)) + row.z; }
)");
  if (border != Border::kConstant) declare_fold(writer, border);
  const auto position = [&](const char* row, Index size) {
    const std::string at =
        writer.apply(MapOp::kDiv, DType::kFloat32, 1, {text("project($0, pixel)", row), "depth"});
    return border == Border::kConstant ? at : text("fold($0, #1.0)", at, size);
  };
  const std::string matrix = text("n % $0 * 8u", matrices.shape[0]);
  // The horizon is filled under every border.
  std::string locate =
      text(R"(  let source = n;
  let first = $0;
  let second = $1;
  let pixel = vec2f(vec2(x, y));
  let depth = project(vec3(second.zw, 1.0), pixel);
  let at = select(vec2($2, $3), vec2(-1.5), $4 != 0);
  let finite = all((bitcast<vec2u>(at) & vec2(0x7fffffffu)) < vec2(0x7f800000u));
  let low = floor(at);
  let weight = at - low;
)",
           writer.read(matrices, 4, matrix), writer.read(matrices, 4, matrix + " + 4u"),
           position("first.xyz", x.shape[2]), position("vec3(first.w, second.xy)", x.shape[1]),
           writer.apply(MapOp::kEqual, DType::kFloat32, 1, {"depth", "0.0"}));
  const std::string type = type_of(DType::kFloat32, lanes);
  writer.declare(text(R"(fn pixel_or_fill(source: u32, at: vec2f, finite: bool, c: u32) -> $0 {
  if (finite && all(at >= vec2f()) && all(at < vec2f(#1, #2))) { return $3; }
  return $4;
}
)",
                      type, x.shape[2], x.shape[1], read_pixel(writer, x, lanes, "u32(at.y)", "u32(at.x)"),
                      writer.read(node.inputs[2], lanes, "c")));
  if (interpolation == Interpolation::kBilinear) {
    return {locate, text(R"(    var value = $0();
    for (var corner = 0u; corner < 4u; corner++) {
      let side = vec2(corner & 1u, corner >> 1u);
      let shares = select(1.0 - weight, weight, side == vec2(1u));
      value += pixel_or_fill(source, low + vec2f(side), finite, c) * (shares.x * shares.y);
    }
)",
                         type)};
  }
  // The two rules differ at every negative half, but the others are outside either way.
  locate += text("  let near = low + vec2f((weight >= vec2(0.5))$0);\n",
                 interpolation == Interpolation::kNearest ? " & (at != vec2(-0.5))" : "");
  return {locate, "    let value = pixel_or_fill(source, near, finite, c);\n"};
}

}  // namespace

Scheme scheme(const Task& task, const primitive::Crop& /*crop*/) {
  return by_pixels("crop", task.node, crop);
}
Scheme scheme(const Task& task, const primitive::Warp& /*warp*/) {
  return by_pixels("warp", task.node, warp);
}

}  // namespace fuselane::wgsl
