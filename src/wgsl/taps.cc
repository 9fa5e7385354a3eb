// The gradients of sliding windows.
#include "wgsl/elements.h"
#include "wgsl/sums.h"

namespace fuselane::wgsl {

Body element(Writer& writer, const Node& node, const primitive::WindowPeak& peak, int lanes) {
  if (node.shape[3] % lanes != 0) return {};
  const Use& x = node.inputs[0];
  std::string value = writer.read(x, lanes, "at");
  if (node.inputs.size() > 1)
    value += " + " + writer.read(node.inputs[1], lanes, text("tap * $0 + c", node.shape[3]));
  const std::string ints = type_of(DType::kInt32, lanes);
  const MapOp beats = peak.peak == Peak::kLastTap ? MapOp::kGreaterEqual : MapOp::kGreater;
  // The first tap inside stands until another wins.
  const std::string each = text(R"(if (inside) {
        let value = $0;
        let wins = $1 != $2();
        best = select(best, value, wins);
        best_tap = select(best_tap, $2(i32(tap)), wins | (best_tap < $2()));
      })",
                                value, writer.apply(beats, x.dtype, lanes, {"value", "best"}), ints);
  return pixel_of(node.shape) + text("  var best = $0;\n  var best_tap = $1(-1);\n$2  return $3;\n",
                                     constant(x.dtype, lanes, lowest_bits(x.dtype)), ints,
                                     for_each_tap(x.shape, peak.windows, each),
                                     peak.peak == Peak::kValue ? "best" : "best_tap");
}

namespace {

// A loop over the windows that read the coordinate `axis`. `each` sees the window's `output_` and its `tap_`,
// with the axis after them. It tries every tap or every window in reach, whichever are fewer.
std::string for_each_reader(std::string_view axis, const Window& window, Index outputs,
                            std::string_view each) {
  const bool by_taps = window.taps < ceil_div(window.span(), window.stride);
  // A corner before the first wraps around, and so fails the last test.
  return text(R"(  for (var k = 0u; k < rolled($1); k++) {
    let reach = $2;
    let corner = $0 + $3 - reach;
    let tap_$0 = reach / $4;
    let output_$0 = corner / $5;
    if (reach % $4 == 0u && corner % $5 == 0u && tap_$0 < $6 && output_$0 < $7) {
$8    }
  }
)",
              axis, by_taps ? window.taps : ceil_div(window.span(), window.stride),
              by_taps ? text("k * $0", window.dilation)
                      : text("($0 + $1) % $2 + k * $2", axis, window.pad, window.stride),
              window.pad, window.dilation, window.stride, window.taps, outputs, each);
}

// How many taps of the window at `output` lie inside an axis of `size`, given that one does.
std::string taps_inside(std::string_view output, const Window& window, Index size) {
  if (window.taps == 1) return "1u";
  return text("(min($0, ($1 - $2 * $3) / $4) - u32(max(i32($5 - $2 * $3), 0)) / $4)", window.taps,
              size + window.pad + window.dilation - 1, output, window.stride, window.dilation,
              window.pad + window.dilation - 1);
}

std::string where_picked(Writer& writer, const Node& node, int lanes, std::string_view at) {
  return text("select($0(), $1, $2 == $3(i32(tap)))", type_of(DType::kFloat32, lanes),
              writer.read(node.inputs[0], lanes, at), writer.read(node.inputs[1], lanes, at),
              type_of(DType::kInt32, lanes));
}

// Loops over the part's share of the pixels of `dy` in `run`. `each` sees `pixel`, and its `n`, `y` and `x`.
std::string for_each_pixel(const Shape& dy, Index run, std::string_view each) {
  return text(R"(  for (var pixel = run * $0 + part; pixel < min(run * $0 + $0, $1); pixel += PARTS) {
    let x = pixel % $2;
    let y = pixel / $2 % $3;
    let n = pixel / $4;
$5  }
)",
              run, dy.count(0, 3), dy[2], dy[1], dy.count(1, 3), each);
}

// A line is one vector of the result.
Main tap_sums(Writer& writer, const Task& task, const primitive::TapSums& sums, const Launch& launch) {
  const Node& node = task.node;
  const Shape& dy = node.inputs[0].shape;
  const int lanes = lanes_for(task, launch, dy[3]);
  const Index lines = node.shape.count() / lanes;
  const Sum sum{DType::kFloat32, lanes};
  const std::string at = text("pixel * $0 + c", dy[3]);
  std::string each;
  if (sums.share == Share::kPicked) {
    each = text("    $0\n", sum.add(writer, where_picked(writer, node, lanes, at)));
  } else {
    const Shape& image = node.inputs[1].shape;
    const std::string weight =
        writer.read(node.inputs[1], lanes,
                    text("((n * $0 + source.y) * $1 + source.x) * $2 + c", image[1], image[2], image[3]));
    each = text("    let source = $0;\n    if (all(source < vec2($1, $2))) { $3 }\n",
                source_of_tap(sums.windows), image[2], image[1],
                sum.add(writer, writer.read(node.inputs[0], lanes, at) + " * " + weight));
  }
  const std::string place = text(R"(  let first = line * $0;
  let c = first % $1;
  let tap = first / $1 % $2;
  let tap_y = tap / $3;
  let tap_x = tap % $3;
  let run = first / $4;
)",
                                 lanes, dy[3], node.shape[1], sums.windows.x.taps, node.shape.count(1, 3));
  return {place_in_lines(lines) + place + sum.start() + for_each_pixel(dy, sums.run, each) +
              with_total(writer, launch, type_of(sum.dtype, lanes), writer.write(lanes, "first", "sum", "c")),
          ceil_div(lines, launch.size.x)};
}

// The block of a filter's gradient that an invocation keeps in registers. One that reaches past the filter's
// edge repeats the last row or column, and stores nothing there.
struct Block {
  Block(const Shape& out, const fl_tile& tile, int lanes)
      : rows(std::min<Index>({tile.rows, 8, out[1]})),
        vectors(std::min<Index>(std::clamp<Index>(tile.vectors * Index{4 / lanes}, 1, 4), out[2] / lanes)),
        down(ceil_div(out[1], rows)),
        across(ceil_div(out[2], vectors * lanes)),
        count(out[0] * down * across) {}

  Index rows;
  Index vectors;
  Index down;
  Index across;
  Index count;
};

// A line is one block of one run.
Main filter_gradient(Writer& writer, const Task& task, const primitive::FilterGradient& gradient,
                     const Launch& launch) {
  const Use& dy = task.node.inputs[0];
  const Use& x = task.node.inputs[1];
  const Shape& out = task.node.shape;
  const auto& [wy, wx] = gradient.windows;
  const int lanes = lanes_for(task, launch, out[2]);
  const std::string type = type_of(DType::kFloat32, lanes);
  const Block block(out, launch.tile, lanes);
  const int x_lanes = x.shape[3] % 4 == 0 && block.rows % 4 == 0 ? 4 : 1;

  writer.declare(
      text("fn offset_of(row: u32) -> u32 { return row / $0 / $1 * $2 + row / $0 % $1 * $3 + row % $0; }\n",
           x.shape[3], wx.taps, wy.dilation * x.shape.count(2, 4), wx.dilation * x.shape[3]));
  std::string body =
      place_in_lines(block.count) +
      text("  let left = line % $0 * $1;\n  let top = line / $0 % $2 * $3;\n  let run = line / $4;\n",
           block.across, block.vectors * lanes, block.down, block.rows, block.across * block.down);
  std::string each = text("    let corner = ((n * $0 + y * $1) * $2 + x * $3) * $4;\n", x.shape[1], wy.stride,
                          x.shape[2], wx.stride, x.shape[3]);
  for (Index vector = 0; vector < block.vectors; ++vector) {
    each +=
        text("    let dy#0 = $1;\n", vector,
             writer.read(dy, lanes,
                         text("pixel * $0 + min(left + $1, $2)", out[2], vector * lanes, out[2] - lanes)));
  }
  std::string sums;
  for (Index row = 0; row < block.rows; ++row) {
    if (row % x_lanes == 0) {
      body += text("  let offset#0 = offset_of(min(top + $0, $1));\n", row, out[1] - x_lanes);
      each += text("    let x#0 = $1;\n", row, writer.read(x, x_lanes, text("corner + offset#0", row)));
    }
    const std::string factor = text(x_lanes == 1 ? "x#0" : "x#0[#1]", row - row % x_lanes, row % x_lanes);
    for (Index vector = 0; vector < block.vectors; ++vector) {
      const std::string sum = text("sum#0", row * block.vectors + vector);
      body += text("  var $0 = $1();\n", sum, type);
      each += text("    $0 = fma($1($2), dy#3, $0);\n", sum, type, factor, vector);
      sums += sum + ", ";
    }
  }
  // The sums take turns in one array, which fits at any size, and in one copy of the code.
  const std::string store =
      text("if (row < $0 && column < $1) { $2 }\n", out[1], out[2],
           writer.write(lanes, text("(run * $0 + row) * $1 + column", out[1], out[2]), "sum", "column"));
  body +=
      for_each_pixel(dy.shape, gradient.run, each) +
      text(R"(  var sums = array($0);
  for (var k = 0u; k < rolled($1); k++) {
  let row = top + k / $2;
  let column = left + k % $2 * $3;
  var sum = sums[k];
$4$5  }
)",
           sums, block.rows * block.vectors, block.vectors, lanes, with_total(writer, launch, type, store),
           launch.invocations() > launch.size.x ? "  workgroupBarrier();\n" : "");
  return {body, ceil_div(block.count, launch.size.x)};
}

}  // namespace

Body element(Writer& writer, const Node& node, const primitive::Spread& spread, int lanes) {
  if (node.shape[3] % lanes != 0) return {};
  const Shape& dy = node.inputs[0].shape;
  const auto& [wy, wx] = spread.windows;
  std::string term = writer.read(node.inputs[0], lanes, "at");
  if (spread.share == Share::kAverage) {
    term += text(" / f32($0 * $1)", taps_inside("output_y", wy, node.shape[1]),
                 taps_inside("output_x", wx, node.shape[2]));
  } else if (spread.share == Share::kWeighted) {
    term += " * " + writer.read(node.inputs[1], lanes, text("tap * $0 + c", dy[3]));
  } else {
    term = where_picked(writer, node, lanes, "at");
  }
  const std::string add = text(R"(      let tap = tap_y * $0 + tap_x;
      let at = ((n * $1 + output_y) * $2 + output_x) * $3 + c;
      row += $4;
)",
                               wx.taps, dy[1], dy[2], dy[3], term);
  // Each row has its own sum, which keeps that of a large window accurate.
  const std::string type = type_of(DType::kFloat32, lanes);
  const std::string row =
      text("  var row = $0();\n$1  sum += row;\n", type, for_each_reader("x", wx, dy[2], add));
  return pixel_of(node.shape) +
         text("  var sum = $0();\n$1  return sum;\n", type, for_each_reader("y", wy, dy[1], row));
}

Scheme scheme(const Task& task, const primitive::TapSums& sums) {
  const Shape& dy = task.node.inputs[0].shape;
  const Index lines = task.node.shape.count() / (dy[3] % 4 == 0 ? 4 : 1);
  Scheme scheme = lines_scheme(
      key_of(sums.share == Share::kPicked ? "picked_sums" : "tap_sums", {dy, geometry(sums.windows)}),
      {lines, std::min(sums.run, dy.count(0, 3)), false});
  scheme.write = [task, &sums](Writer& writer, const Launch& launch) {
    return tap_sums(writer, task, sums, launch);
  };
  return scheme;
}

Scheme scheme(const Task& task, const primitive::FilterGradient& gradient) {
  static constexpr fl_tile kSmall{4, 1, 0};
  static constexpr fl_tile kLarge{8, 2, 0};
  const Shape& dy = task.node.inputs[0].shape;
  const auto blocks = [&](const fl_tile& tile) {
    return Block(task.node.shape, tile, dy[3] % 4 == 0 ? 4 : 1).count;
  };
  // The large block halves the loads, where 16 parts of each still fill the GPU.
  const fl_tile tile = blocks(kLarge) * 16 >= kEnoughInvocations ? kLarge : kSmall;
  Scheme scheme =
      lines_scheme(key_of("filter_gradient", {task.node.inputs[1].shape, dy, geometry(gradient.windows)}),
                   {blocks(tile), std::min(gradient.run, dy.count(0, 3)), false});
  scheme.tile = tile;
  scheme.candidates = [sizes = std::move(scheme.candidates)] {
    std::vector<Launch> launches;
    for (const Launch& launch : sizes()) {
      if (launch.size.y <= 64)
        launches.insert(launches.end(), {{launch.size, kSmall}, {launch.size, kLarge}});
    }
    return launches;
  };
  scheme.write = [task, &gradient](Writer& writer, const Launch& launch) {
    return filter_gradient(writer, task, gradient, launch);
  };
  return scheme;
}

}  // namespace fuselane::wgsl
