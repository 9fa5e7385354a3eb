// An invocation keeps a tile of sums in registers. The workgroup's x runs over columns and its y over rows.
// Its z cuts the depth where that is possible, and otherwise gives more rows.
#include "wgsl/gemm.h"

namespace fuselane::wgsl {
namespace {

constexpr Index kVectorSize = 4 * kElementBytes;

class GemmWriter {
 public:
  GemmWriter(Writer& writer, const Task& task, const Gemm& gemm, const Launch& launch)
      : writer_(writer),
        inputs_(task.node.inputs),
        gemm_(gemm),
        shared_bytes_(task.device.max_shared_bytes),
        invocations_(launch.invocations()),
        across_(launch.size.x),
        down_(invocations_ / across_),
        depth_(ceil_div(gemm.channels, 4)),
        width_(ceil_div(gemm.columns, 4)),
        rows_(std::min<Index>(launch.tile.rows, gemm.rows)),
        vectors_(std::min<Index>(launch.tile.vectors, width_)) {
    if (launch.tile.shared != 0) stage_ = stage_that_fits();
    if (stage_ == 0 && invocations_ * rows_ * vectors_ * kVectorSize <= shared_bytes_) {
      parts_ = launch.size.z;
      down_ = launch.size.y;
    }
  }

  Main write() {
    const Index strips = ceil_div(width_, across_ * vectors_);
    const Index bands = ceil_div(gemm_.rows, down_ * rows_);
    declare_functions();
    // With one invocation across, the compiler can see that a whole workgroup reads the same weights.
    std::string body = text(R"(  const DOWN = $0;
  let batch = group / $1;
  let top = group / $2 % $3 * $4;
  let left = group % $2 * $5;
  let row = top + lane / X % DOWN;
  let column = left + $6;
)",
                            down_, strips * bands, strips, bands, down_ * rows_, across_ * vectors_,
                            across_ == 1 ? "0u" : "local.x");
    body += each_sum("  var sum#0_#1 = vec4f();\n");
    body += stage_ > 0 ? through_shared_memory() : from_buffers();
    return {body + add_parts() + store(), gemm_.batches * strips * bands};
  }

 private:
  // How many vectors of depth pass through workgroup memory at a time, or 0 if none can.
  Index stage_that_fits() const {
    constexpr Index kMaxLoadsEach = 16;
    // Any more would leave room for few workgroups on a core.
    const Index room = std::min<Index>(shared_bytes_, 16 << 10) / kVectorSize;
    const Index each = down_ * rows_ + 4 * across_ * vectors_;
    const Index most = std::min({room / each, kMaxLoadsEach * invocations_ / each, Index{8}});
    return most == 0 ? 0 : even_share(gemm_.taps * depth_, most);
  }

  // The pattern for each row and vector of the tile.
  std::string each_sum(std::string_view pattern) const {
    std::string code;
    for (Index row = 0; row < rows_; ++row) {
      for (Index vector = 0; vector < vectors_; ++vector)
        code += text(pattern, row, vector, (row * vectors_ + vector) * invocations_);
    }
    return code;
  }

  void declare_functions() {
    writer_.declare("const NOWHERE = 0xffffffffu;\n" + gemm_.addressing);
    const std::string start = gemm_.has_padding ? "select(run, 0u, run == NOWHERE)" : "run";
    std::string value;
    if (gemm_.channels % 4 == 0) {
      value = writer_.read(inputs_[0], 4, "start + k * 4u");
    } else {
      for (Index lane = 0; lane < 4; ++lane) {
        const std::string channel = text("k * 4u + $0", lane);
        value +=
            lane >= gemm_.channels
                ? "0.0, "
                : text("select(0.0, $0, $1 < $2), ",
                       writer_.read(inputs_[0], 1, text("start + min($0, $1)", channel, gemm_.channels - 1)),
                       channel, gemm_.channels);
      }
      value = text("vec4f($0)", value);
    }
    writer_.declare(text("fn input_at(run: u32, k: u32) -> vec4f {\n  let start = $0;\n  return $1;\n}\n",
                         start,
                         gemm_.has_padding ? text("select($0, vec4f(), run == NOWHERE)", value) : value));
    writer_.declare(text(
        "fn weights_at(start: u32, channel: u32, column: u32) -> vec4f { return $0; }\n",
        writer_.read(inputs_[1], 4,
                     text("start + channel * $0 + min(column, $1) * 4u", gemm_.weight_pitch, width_ - 1))));
  }

  // One vector of depth. The patterns take a row, and a lane and a vector.
  std::string multiply(std::string_view input, std::string_view weights) const {
    std::string code;
    for (Index row = 0; row < rows_; ++row) code += text("      let a#0 = $1;\n", row, text(input, row));
    for (Index lane = 0; lane < std::min<Index>(gemm_.channels, 4); ++lane) {
      for (Index vector = 0; vector < vectors_; ++vector) {
        code += text("      let b#0_#1 = $2;\n", lane, vector, text(weights, lane, vector));
        for (Index row = 0; row < rows_; ++row) {
          code += text("      sum#0_#1 = fma(vec4(a#0[#2]), b#2_#1, sum#0_#1);\n", row, vector, lane);
        }
      }
    }
    return code;
  }

  std::string from_buffers() const {
    std::string places;
    std::string runs;
    for (Index row = 0; row < rows_; ++row) {
      places += text("  let place#0 = place_of(batch, min(row + $0 * DOWN, $1));\n", row, gemm_.rows - 1);
      runs += text("    let run#0 = run_of(batch, place#0, tap);\n", row);
    }
    return text(R"($0  for (var tap = 0u; tap < rolled($1); tap++) {
$2    let weights = weights_of(batch, tap);
    for (var k = $3; k < $4; k += $5) {
$6    }
  }
)",
                places, gemm_.taps, runs, parts_ > 1 ? "local.z" : "0u", depth_, parts_,
                multiply("input_at(run#0, k)", "weights_at(weights, k * 4u + $0, column + $1 * X)"));
  }

  std::string through_shared_memory() {
    const Index inputs = down_ * rows_ * stage_;
    const Index weights = 4 * stage_ * across_ * vectors_;
    writer_.declare(text(R"(const STAGE = $0;
const WIDE = $1;
const DEPTH = $2;
const TOTAL = $3;
var<workgroup> staged_inputs: array<vec4f, #4>;
var<workgroup> staged_weights: array<vec4f, #5>;
)",
                         stage_, across_ * vectors_, depth_, gemm_.taps * depth_, inputs, weights));
    return text(R"(  for (var first = 0u; first < rolled(TOTAL); first += STAGE) {
    for (var i = lane; i < $0; i += X * Y * Z) {
      let d = first + i % STAGE;
      var value = vec4f();
      if (d < TOTAL && top + i / STAGE < $2) {
        value = input_at(run_of(batch, place_of(batch, top + i / STAGE), d / DEPTH), d % DEPTH);
      }
      staged_inputs[i] = value;
    }
    for (var i = lane; i < $1; i += X * Y * Z) {
      let d = first + i / (4u * WIDE);
      var value = vec4f();
      if (d < TOTAL) {
        value = weights_at(weights_of(batch, d / DEPTH), d % DEPTH * 4u + i / WIDE % 4u, left + i % WIDE);
      }
      staged_weights[i] = value;
    }
    workgroupBarrier();
    for (var k = 0u; k < rolled(STAGE); k++) {
$3    }
    workgroupBarrier();
  }
)",
                inputs, weights, gemm_.rows,
                multiply("staged_inputs[(row - top + $0 * DOWN) * STAGE + k]",
                         "staged_weights[(k * 4u + $0) * WIDE + column - left + $1 * X]"));
  }

  std::string add_parts() {
    if (parts_ == 1) return "";
    writer_.declare(text("var<workgroup> parts: array<vec4f, #0>;\n", invocations_ * rows_ * vectors_));
    return each_sum("  parts[$2 + lane] = sum#0_#1;\n") +
           "  workgroupBarrier();\n  if (local.z > 0u) { return; }\n  for (var other = lane + X * Y; other < "
           "X * Y * Z; other += X * Y) {\n" +
           each_sum("    sum#0_#1 += parts[$2 + other];\n") + "  }\n";
  }

  std::string store() {
    const std::string first = "channel_of(batch) + column * 4u";
    writer_.declare(text(
        "fn put(batch: u32, start: u32, column: u32, sums: vec4f) {\n  $0}\n",
        gemm_.columns % 4 == 0
            ? writer_.write(4, "start + column * 4u", "sums", first)
            : text("for (var lane = 0u; lane < min(4u, $0 - column * 4u); lane++) { $1 }\n", gemm_.columns,
                   writer_.write(1, "start + column * 4u + lane", "sums[lane]", first + " + lane"))));
    // Each store comes only after those before it, so that the compiler can reuse their epilogues' loads.
    std::string code;
    for (Index vector = 0; vector < vectors_; ++vector) {
      code += text("  if (column + $0 * X >= $1) { return; }\n", vector, width_);
      for (Index row = 0; row < rows_; ++row) {
        const std::string start = text("result_of(batch, row + $0 * DOWN)", row);
        code += text("  if (row + $0 * DOWN < $1) {\n    $2put(batch, $3, column + $4 * X, sum#0_#4);$5\n",
                     row, gemm_.rows, gemm_.has_spare_rows ? text("if ($0 != NOWHERE) { ", start) : "", start,
                     vector, gemm_.has_spare_rows ? " }" : "");
      }
      code += "  " + std::string(rows_, '}') + "\n";
    }
    return code;
  }

  Writer& writer_;
  const std::vector<Use>& inputs_;
  const Gemm& gemm_;
  Index shared_bytes_;
  Index invocations_;
  Index across_, down_;   // Invocations.
  Index depth_, width_;   // The vectors of a run, and of a row of results.
  Index rows_, vectors_;  // Of a tile.
  Index stage_ = 0;
  Index parts_ = 1;
};

}  // namespace

Main write_gemm(Writer& writer, const Task& task, const Gemm& gemm, const Launch& launch) {
  return GemmWriter(writer, task, gemm, launch).write();
}

}  // namespace fuselane::wgsl
