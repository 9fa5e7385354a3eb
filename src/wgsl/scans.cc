// Scans, and sums of listed rows. Each part of a scanned line first finds what its steps do to a state. The
// parts before it then tell it its true state, and it runs again.
#include "wgsl/sums.h"

namespace fuselane::wgsl {

std::string Sum::start() const {
  return text("  var sum = $0();\n  var lost = sum;\n", type_of(dtype, lanes));
}

std::string Sum::add(Writer& writer, std::string_view term) const {
  if (dtype != DType::kFloat32) return text("sum += $0;", term);
  // `job.zero` keeps a compiler from cancelling the terms. A sum that is not finite has nothing to make up
  // for.
  writer.declare(text(R"(fn add_to(sum: ptr<function, $0>, lost: ptr<function, $0>, term: $0) {
  let owed = bitcast<$0>(bitcast<$1>(term + *lost) | $1(job.zero));
  let after = bitcast<$1>(*sum + owed) | $1(job.zero);
  let added = bitcast<$0>(bitcast<$1>(bitcast<$0>(after) - *sum) | $1(job.zero));
  *lost = select($0(), owed - added, (after & $1(0x7fffffffu)) < $1(0x7f800000u));
  *sum = bitcast<$0>(after);
}
)",
                      type_of(dtype, lanes), lanes == 1 ? "u32" : "vec4u"));
  return text("add_to(&sum, &lost, $0);", term);
}

std::string share(Writer& writer, const Launch& launch, std::string_view type, std::string_view variable) {
  writer.declare(text("var<workgroup> $0_of: array<$1, #2>;\n", variable, type, launch.invocations()));
  return text("  $0_of[lane] = $0;\n", variable);
}

std::string for_earlier_parts(std::string_view each) {
  return text("  for (var other = local.x; other < lane; other += X) { $0 }\n", each);
}

std::string with_total(Writer& writer, const Launch& launch, std::string_view type, std::string_view use) {
  if (launch.invocations() == launch.size.x) return text("  if (busy) { $0 }\n", use);
  return text("$0  workgroupBarrier();\n  if (busy && part == PARTS - 1u) {\n$1  $2  }\n",
              share(writer, launch, type, "sum"), for_earlier_parts("sum += sum_of[other];"), use);
}

namespace {

// The lines along the middle axis of [outer, n, inner], each cut into `parts` pieces.
struct Scanned {
  Shape in;
  int lanes;
  Index parts;
  bool reverse;

  Index lines() const { return in[0] * in[2] / lanes; }
  // Also gives `first`, the place of the line's state in [outer, inner].
  std::string place() const { return place_in_lines(lines()) + text("  let first = line * $0;\n", lanes); }
  // `each` sees the number `t` of the step, and the index `at` of its element.
  std::string steps(std::string_view each) const {
    return text(R"(  for (var t = part * $0; t < min(part * $0 + $0, $1); t++) {
    let at = (first / $2 * $1 + $3) * $2 + first % $2;
    $4
  }
)",
                ceil_div(in[1], parts), in[1], in[2], reverse ? text("$0 - t", in[1] - 1) : "t", each);
  }
};

// What a piece does to the state is to scale it and add to it. That holds for the gradient's state too, which
// takes the steps in the opposite order.
Main fo_pool(Writer& writer, const Task& task, const primitive::FoPool& pool, const Launch& launch) {
  const std::vector<Use>& inputs = task.node.inputs;
  const Shape& in = inputs[0].shape;
  const bool gradient = pool.gradient != 0;
  const int lanes = lanes_for(task, launch, in[2], 2);
  const Scanned scanned{in, lanes, launch.invocations() / launch.size.x, (pool.reverse != 0) != gradient};
  const std::string type = type_of(DType::kFloat32, lanes);
  const auto read = [&](size_t input, std::string_view at) { return writer.read(inputs[input], lanes, at); };
  const std::string initial = inputs.size() % 2 == 1 ? read(inputs.size() - 1, "first") : type + "()";

  std::string advance = text("let forget = $0;\n    let keep = 1.0 - forget;\n    ", read(1, "at"));
  std::string write;
  if (gradient) {
    advance += text("let total = $0 + state;\n    state = total * keep;\n    ", read(3, "at"));
    write =
        text("var earlier: $0;\n    if (t < $1) { earlier = $2; } else { earlier = $3; $4 }\n    $5    $6",
             type, in[1] - 1, read(2, text("at + $0", scanned.reverse ? -in[2] : in[2])), initial,
             writer.write(lanes, text("$0 + first", 2 * in.count()), "state"),
             writer.write(lanes, "at", "total * forget"),
             writer.write(lanes, text("$0 + at", in.count()), text("total * ($0 - earlier)", read(0, "at"))));
  } else {
    advance += text("state = fma(keep, state, forget * $0);\n    ", read(0, "at"));
    write = writer.write(lanes, "at", "state");
  }

  std::string body = scanned.place() + text("  var state = $0();\n", type);
  if (scanned.parts > 1) {
    body += text("  var scale = $0(1.0);\n$1$2$3  workgroupBarrier();\n", type,
                 scanned.steps(advance + "scale *= keep;"), share(writer, launch, type, "scale"),
                 share(writer, launch, type, "state"));
  }
  body += text("  if (!busy) { return; }\n  state = $0;\n", gradient ? type + "()" : initial);
  if (scanned.parts > 1) body += for_earlier_parts("state = fma(scale_of[other], state, state_of[other]);");
  return {body + scanned.steps(advance + write), ceil_div(scanned.lines(), launch.size.x)};
}

Main scan(Writer& writer, const Task& task, const primitive::Scan& scan, const Launch& launch) {
  const Use& x = task.node.inputs[0];
  const int lanes = lanes_for(task, launch, x.shape[2]);
  const Scanned scanned{x.shape, lanes, can_cut(scan, x.dtype) ? launch.invocations() / launch.size.x : 1,
                        scan.reverse != 0};
  const std::string type = type_of(x.dtype, lanes);
  const Sum sum{x.dtype, lanes};
  const bool adds = scan.op == ReduceOp::kSum;
  const auto take = [&](std::string_view term) {
    return adds ? sum.add(writer, term) : text("sum *= $0;", term);
  };
  const std::string start = adds ? sum.start() : text("  var sum = $0(1);\n", type);
  const std::string advance = take(writer.read(x, lanes, "at"));
  const std::string write = writer.write(lanes, "at", "sum");

  std::string body = scanned.place();
  if (scanned.parts > 1) {
    body += text("  {\n$0$1$2  }\n  workgroupBarrier();\n", start, scanned.steps(advance),
                 share(writer, launch, type, "sum"));
  }
  body += "  if (!busy) { return; }\n" + start;
  if (scanned.parts > 1) body += for_earlier_parts(take("sum_of[other]"));
  return {body + scanned.steps(scan.exclusive != 0 ? write + advance : advance + write),
          ceil_div(scanned.lines(), launch.size.x)};
}

Scheme scan_scheme(const char* kernel, const Shape& in) {
  const Index lines = in[0] * in[2] / (in[2] % 4 == 0 ? 4 : 1);
  Scheme scheme = lines_scheme(key_of(kernel, {in}), {lines, in[1], false});
  // Cutting a line reads it twice.
  if (lines >= kEnoughInvocations / 2) scheme.workload = {extent(lines), 1, 1};
  return scheme;
}

// A line is one vector of the result, and its parts take the list's terms in turn.
Main sum_rows(Writer& writer, const Task& task, const Launch& launch) {
  const std::vector<Use>& inputs = task.node.inputs;
  const Shape& in = inputs[0].shape;
  const Index terms = inputs[2].shape.count();
  const int lanes = lanes_for(task, launch, in[2]);
  const Index lines = task.node.shape.count() / lanes;
  const Sum sum{task.node.dtype, lanes};
  std::string term =
      writer.read(inputs[0], lanes,
                  text("(row / $0 * $1 + u32($2)) * $3 + first % $3", inputs[1].shape.count() - 1, in[1],
                       writer.read(inputs[2], 1, "k"), in[2]));
  if (inputs.size() > 3) term += " * " + writer.read(inputs[3], 1, "k");
  // The tuner's buffers hold anything. Bounds that do not start at 0, or that no list has, give empty lists.
  const std::string loop = text(R"(  let first = line * $0;
  let row = first / $1;
  let list = row % $2;
  let begin = min(u32($3), $5);
  let given = u32($4);
  let end = select(0u, given, $8 == 0 && given <= $5 && given - begin <= $6 * PARTS);
  for (var k = begin + part; k < end; k += PARTS) { $7 }
)",
                                lanes, in[2], inputs[1].shape.count() - 1, writer.read(inputs[1], 1, "list"),
                                writer.read(inputs[1], 1, "list + 1u"), terms, kMaxLoop,
                                sum.add(writer, term), writer.read(inputs[1], 1, "0u"));
  return {place_in_lines(lines) + sum.start() + loop +
              with_total(writer, launch, type_of(sum.dtype, lanes), writer.write(lanes, "first", "sum")),
          ceil_div(lines, launch.size.x)};
}

}  // namespace

Scheme scheme(const Task& task, const primitive::FoPool& pool) {
  Scheme scheme = scan_scheme(pool.gradient != 0 ? "fo_pool_gradient" : "fo_pool", task.node.inputs[0].shape);
  scheme.write = [task, &pool](Writer& writer, const Launch& launch) {
    return fo_pool(writer, task, pool, launch);
  };
  return scheme;
}

Scheme scheme(const Task& task, const primitive::Scan& primitive) {
  const Use& x = task.node.inputs[0];
  const bool cut = can_cut(primitive, x.dtype);
  Scheme scheme = scan_scheme(cut ? "scan" : "whole_scan", x.shape);
  if (!cut) {
    scheme.workload = {extent(x.shape[0] * x.shape[2]), 1, 1};
    scheme.candidates = flat_sizes;
  }
  scheme.write = [task, &primitive](Writer& writer, const Launch& launch) {
    return scan(writer, task, primitive, launch);
  };
  return scheme;
}

Scheme scheme(const Task& task, const primitive::SumRows& /*sum*/) {
  const Shape& in = task.node.inputs[0].shape;
  const Index rows = task.node.inputs[1].shape.count() - 1;
  const Index terms = task.node.inputs[2].shape.count();
  const Index lines = task.node.shape.count() / (in[2] % 4 == 0 ? 4 : 1);
  Scheme scheme = lines_scheme(key_of("sum_rows", {in, {rows, terms}}), {lines, terms / rows, false});
  // The time depends on the lists, which the tuner does not have.
  scheme.candidates = [] { return std::vector<Launch>(); };
  scheme.write = [task](Writer& writer, const Launch& launch) { return sum_rows(writer, task, launch); };
  return scheme;
}

}  // namespace fuselane::wgsl
