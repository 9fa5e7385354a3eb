// Reductions and softmax.
#include <bit>

#include "wgsl/lines.h"

namespace fuselane::wgsl {
namespace {

// Statements that leave the fold of all the parts' `total` in each of them. `combine` takes `a` and `b`.
std::string fold_parts(Writer& writer, const Launch& launch, std::string_view type, std::string_view total,
                       std::string_view combine) {
  const auto parts = static_cast<uint32_t>(launch.invocations() / launch.size.x);
  if (parts == 1) return "";
  writer.declare(text("var<workgroup> totals: array<$0, #1>;\n", type, launch.invocations()));
  return text(R"(  totals[lane] = $0;
  workgroupBarrier();
  for (var reach = $1; reach > 0u; reach /= 2u) {
    if (part < reach && part + reach < PARTS) {
      let a = totals[lane];
      let b = totals[lane + reach * X];
      totals[lane] = $2;
    }
    workgroupBarrier();
  }
  $0 = totals[local.x];
  workgroupBarrier();
)",
              total, std::bit_ceil(parts) / 2, combine);
}

// Folds lines whose elements are `term`, an expression of `k`, into a new variable `total`.
struct Fold {
  MapOp op;
  DType dtype;
  uint32_t identity;
  int lanes;
  bool across_lanes;  // Whether the lanes belong to one line.

  std::string code(Writer& writer, const Launch& launch, const std::string& total, Index length,
                   const std::string& term) const {
    const auto combine = [&](int width, const std::string& a, const std::string& b) {
      return writer.apply(op, dtype, width, {a, b});
    };
    const int kept = across_lanes ? 1 : lanes;
    const std::string run = total + "_run";
    const auto half = [&](int lane) {
      return combine(1, text("$0[#1]", run, lane), text("$0[#1]", run, lane + 2));
    };
    return text("  var $0 = $1;\n  for (var k = part; k < $2; k += PARTS) { $0 = $3; }\n  var $4 = $5;\n",
                run, constant(dtype, lanes, identity), length, combine(lanes, run, term), total,
                kept < lanes ? combine(1, half(0), half(1)) : run) +
           fold_parts(writer, launch, type_of(dtype, kept), total, combine(kept, "a", "b"));
  }
};

// Where element `k` of `line` lies in [outer, n, inner], when lines come `lanes` at a time.
std::string element_of_line(const Shape& in, int lanes) {
  return text("(line * $0 / $1 * $2 + k) * $1 + line * $0 % $1", lanes, in[2], in[1]);
}

Main reduce(Writer& writer, const Task& task, ReduceOp op, const Launch& launch) {
  const Use& x = task.node.inputs[0];
  const bool along = x.shape[2] == 1;
  const int lanes = lanes_for(task, launch, x.shape[along ? 1 : 2]);
  const int written = along ? 1 : lanes;
  const MapOp combine = op == ReduceOp::kSum    ? MapOp::kAdd
                        : op == ReduceOp::kProd ? MapOp::kMul
                        : op == ReduceOp::kMax  ? MapOp::kMaximum
                                                : MapOp::kMinimum;
  const Fold fold{combine, x.dtype, identity_bits(op, x.dtype), lanes, along};
  const std::string at =
      along ? text("line * $0 + k * $1", x.shape[1], lanes) : element_of_line(x.shape, lanes);
  const Index lines = x.shape[0] * x.shape[2] / written;
  return {place_in_lines(lines) +
              fold.code(writer, launch, "total", along ? x.shape[1] / lanes : x.shape[1],
                        writer.read(x, lanes, at)) +
              text("  if (busy && part == 0u) { $0 }\n",
                   writer.write(written, text("line * $0", written), "total")),
          ceil_div(lines, launch.size.x)};
}

// The first of equals wins, a NaN never does, and a line of nothing else gives 0.
Main find(Writer& writer, const Task& task, bool greatest, const Launch& launch) {
  const Use& x = task.node.inputs[0];
  const Index lines = x.shape[0] * x.shape[2];
  writer.declare(
      text(R"(struct Best { value: $0, index: u32 }
fn better(a: Best, b: Best) -> Best {
  if ($1 != 0 || ($2 != 0 && b.index < a.index)) { return b; }
  return a;
}
)",
           type_of(x.dtype, 1),
           writer.apply(greatest ? MapOp::kGreater : MapOp::kLess, x.dtype, 1, {"b.value", "a.value"}),
           writer.apply(MapOp::kEqual, x.dtype, 1, {"b.value", "a.value"})));
  const std::string search = text(
      "  var best = Best($0, $1);\n  for (var k = part; k < $1; k += PARTS) { best = better(best, Best($2, "
      "k)); }\n",
      constant(x.dtype, 1, greatest ? lowest_bits(x.dtype) : highest_bits(x.dtype)), x.shape[1],
      writer.read(x, 1, element_of_line(x.shape, 1)));
  return {place_in_lines(lines) + search + fold_parts(writer, launch, "Best", "best", "better(a, b)") +
              text("  if (busy && part == 0u) { $0 }\n",
                   writer.write(1, "line", text("i32(best.index % $0)", x.shape[1]))),
          ceil_div(lines, launch.size.x)};
}

Main softmax(Writer& writer, const Task& task, const Launch& launch) {
  constexpr DType kFloat = DType::kFloat32;
  const Use& x = task.node.inputs[0];
  const int lanes = lanes_for(task, launch, x.shape[1]);
  const Index length = x.shape[1] / lanes;
  const std::string at = text("line * $0 + k * $1", x.shape[1], lanes);
  const std::string value = writer.read(x, lanes, at);
  const std::string weight = writer.apply(MapOp::kExp, kFloat, lanes, {value + " - peak"});
  std::string body = place_in_lines(x.shape[0]);
  body += Fold{MapOp::kMaximum, kFloat, lowest_bits(kFloat), lanes, true}.code(writer, launch, "peak", length,
                                                                               value);
  body += Fold{MapOp::kAdd, kFloat, 0, lanes, true}.code(writer, launch, "sum", length, weight);
  body += text("  if (!busy) { return; }\n  for (var k = part; k < $0; k += PARTS) { $1 }\n", length,
               writer.write(lanes, at, weight + " / sum"));
  return {body, ceil_div(x.shape[0], launch.size.x)};
}

}  // namespace

Scheme scheme(const Task& task, const primitive::Reduce& primitive) {
  const ReduceOp op = primitive.op;
  const Shape& in = task.node.inputs[0].shape;
  const bool searches = is_search(op);
  const Index lines = in[0] * in[2] / (!searches && in[2] % 4 == 0 ? 4 : 1);
  Scheme scheme = lines_scheme(key_of(searches ? "search" : "reduce", {in}), {lines, in[1], in[2] == 1});
  scheme.write = [task, op, searches](Writer& writer, const Launch& launch) {
    return searches ? find(writer, task, op == ReduceOp::kArgMax, launch) : reduce(writer, task, op, launch);
  };
  return scheme;
}

Scheme scheme(const Task& task, const primitive::Softmax& /*softmax*/) {
  const Shape& in = task.node.inputs[0].shape;
  Scheme scheme = lines_scheme(key_of("softmax", {in}), {in[0], in[1], true});
  scheme.write = [task](Writer& writer, const Launch& launch) { return softmax(writer, task, launch); };
  return scheme;
}

}  // namespace fuselane::wgsl
