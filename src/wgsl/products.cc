// Convolution, transposed convolution and matmul, each as the addressing of one GEMM.
#include <numeric>

#include "wgsl/gemm.h"

namespace fuselane::wgsl {
namespace {

// A row's place is its column and row in the image, and the index of that image's first pixel.
std::string run_in_image(const Shape& image, std::string_view step, std::string_view first_channel,
                         bool has_padding) {
  return text(R"(fn run_of(batch: u32, place: vec3u, tap: u32) -> u32 {
  $0
  let start = (place.z + source.y * $1 + source.x) * $3 + $4;
  return select(NOWHERE, start, $5 || all(source < vec2($1, $2)));
}
)",
              step, image[2], image[1], image[3], first_channel, has_padding ? "false" : "true");
}

// The outputs whose positions agree modulo the stride meet the same taps, so each such phase is a small
// convolution, and no inserted zero is multiplied.
struct Phases {
  Phases(const Window& window, Index size)
      : count(std::min(window.stride, size)),
        outputs(ceil_div(size, window.stride)),
        tap_step(window.stride / std::gcd(window.stride, window.dilation)),
        taps(ceil_div(window.taps, tap_step)) {}

  Index count;
  Index outputs;  // The most that one phase has,
  Index tap_step;
  Index taps;  // and the same of taps.
};

// A function that gives a phase's j-th tap and how far that reaches into the input. Past its last tap, the
// reach is outside any image. Vulkan leaves the remainder of a negative number undefined, hence the division.
std::string phase_function(std::string_view axis, const Window& window, const Phases& phases) {
  return text(R"(fn tap_$0(phase: u32, j: u32) -> vec2u {
  for (var first = 0u; first < $1; first++) {
    let tap = first + j * $2;
    let reach = i32(phase + $3 - tap * $4);
    if (tap < $5 && reach / #6 * #6 == reach) { return vec2(tap, u32(reach / #6)); }
  }
  return vec2(0u, 0x80000000u);
}
)",
              axis, std::min(phases.tap_step, window.taps), phases.tap_step, window.pad, window.dilation,
              window.taps, window.stride);
}

}  // namespace

Scheme scheme(const Task& task, const primitive::Conv& conv) {
  const Shape& in = task.node.inputs[0].shape;
  const Shape& out = task.node.shape;
  const auto& [wy, wx] = conv.windows;
  Gemm gemm{conv.groups,
            out.count(0, 3),
            conv.windows.taps(),
            in[3] / conv.groups,
            out[3] / conv.groups,
            0,
            wy.reaches_padding(out[1], in[1]) || wx.reaches_padding(out[2], in[2]),
            false,
            {}};
  const Index padded = round_up(gemm.columns, 4);
  gemm.weight_pitch = conv.groups * padded;
  const bool pointwise = gemm.taps == 1 && !gemm.has_padding && in.range(0, 3) == out.range(0, 3) &&
                         wy.stride == 1 && wx.stride == 1;
  const std::string place =
      pointwise ? "vec3(0u, 0u, row)"
                : text("vec3(row % $0 * $1 - $2, row / $0 % $3 * $4 - $5, row / $6 * $7)", out[2], wx.stride,
                       wx.pad, out[1], wy.stride, wy.pad, out.count(1, 3), in.count(1, 3));
  gemm.addressing =
      text(R"(fn place_of(batch: u32, row: u32) -> vec3u { return $0; }
fn weights_of(batch: u32, tap: u32) -> u32 { return tap * $1 + batch * $2; }
fn result_of(batch: u32, row: u32) -> u32 { return row * $3 + channel_of(batch); }
fn channel_of(batch: u32) -> u32 { return batch * $4; }
)",
           place, round_up(gemm.channels, 4) * gemm.weight_pitch, padded, out[3], gemm.columns) +
      run_in_image(in,
                   text("let source = place.xy + vec2(tap % $0 * $1, tap / $0 * $2);", wx.taps, wx.dilation,
                        wy.dilation),
                   text("batch * $0", gemm.channels), gemm.has_padding);
  return gemm_scheme(task, key_of("conv", {in, out, geometry(conv.windows), {conv.groups}}), std::move(gemm));
}

Scheme scheme(const Task& task, const primitive::ConvTranspose& conv) {
  const Shape& in = task.node.inputs[0].shape;
  const Shape& out = task.node.shape;
  const auto& [wy, wx] = conv.windows;
  const Phases down(wy, out[1]);
  const Phases across(wx, out[2]);
  Gemm gemm{down.count * across.count,
            out[0] * down.outputs * across.outputs,
            down.taps * across.taps,
            in[3],
            out[3],
            round_up(out[3], 4),
            true,
            true,
            {}};
  const std::string taps =
      text("let x = tap_x(batch % $0, tap % $1);\n  let y = tap_y(batch / $0, tap / $1);", across.count,
           across.taps);
  gemm.addressing =
      phase_function("x", wx, across) + phase_function("y", wy, down) +
      text(
          R"(fn place_of(batch: u32, row: u32) -> vec3u { return vec3(row % $0, row / $0 % $1, row / ($0 * $1) * $2); }
fn weights_of(batch: u32, tap: u32) -> u32 {
  $3
  return select(y.x * $4 + x.x, $6, x.y == 0x80000000u || y.y == 0x80000000u) * $5;
}
fn channel_of(batch: u32) -> u32 { return 0u; }
)",
          across.outputs, down.outputs, in.count(1, 3), taps, wx.taps, round_up(in[3], 4) * gemm.weight_pitch,
          conv.windows.taps()) +
      text(R"(fn result_of(batch: u32, row: u32) -> u32 {
  let pixel = place_of(batch, row).xy * vec2($0, $1) + vec2(batch % $2, batch / $2);
  return select(NOWHERE, ((row / $3 * $5 + pixel.y) * $4 + pixel.x) * $6, all(pixel < vec2($4, $5)));
}
)",
           wx.stride, wy.stride, across.count, down.outputs * across.outputs, out[2], out[1], out[3]) +
      run_in_image(in, taps + "\n  let source = place.xy + vec2(x.y, y.y);", "0u", true);
  return gemm_scheme(task, key_of("conv_transpose", {in, out, geometry(conv.windows)}), std::move(gemm));
}

Scheme scheme(const Task& task, const primitive::MatMul& /*matmul*/) {
  const auto batch_of = [](const Shape& shape) { return shape.range(0, shape.rank() - 2); };
  const Shape& a = task.node.inputs[0].shape;
  const Shape& b = task.node.inputs[1].shape;
  const Shape& out = task.node.shape;
  // One B for the whole batch makes it one tall product.
  const Shape batch = batch_of(b).count() == 1 ? Shape{} : batch_of(out);
  const auto matrix = [&](const Shape& shape) {
    return batch.rank() == 0 ? "0u" : offset_in("batch", batch, broadcast_strides(batch_of(shape), batch));
  };
  Gemm gemm{batch.count(),
            out.count() / out.back() / batch.count(),
            1,
            a.back(),
            out.back(),
            b.back(),
            false,
            false,
            {}};
  gemm.addressing =
      text(R"(fn place_of(batch: u32, row: u32) -> vec3u { return vec3((($0) * $1 + row) * $2); }
fn run_of(batch: u32, place: vec3u, tap: u32) -> u32 { return place.x; }
fn weights_of(batch: u32, tap: u32) -> u32 { return ($3) * $4; }
fn result_of(batch: u32, row: u32) -> u32 { return (batch * $1 + row) * $5; }
fn channel_of(batch: u32) -> u32 { return 0u; }
)",
           matrix(a), gemm.rows, gemm.channels, matrix(b), b.count(b.rank() - 2, b.rank()), gemm.columns);
  const Dims sizes{gemm.batches, gemm.rows, gemm.channels, gemm.columns};
  return gemm_scheme(task, key_of("matmul", {sizes}), std::move(gemm));
}

}  // namespace fuselane::wgsl
