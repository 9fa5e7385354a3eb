// The fo-pooling scan. Each part of a line first finds what its steps do to a state, which is to scale it and
// add to it. The parts before it then tell it its true state, and it runs again.
#include "wgsl/lines.h"

namespace fuselane::wgsl {
namespace {

Main fo_pool(Writer& writer, const Task& task, bool reverse, const Launch& launch) {
  const std::vector<Use>& inputs = task.node.inputs;
  const Shape& in = inputs[0].shape;
  const int lanes = lanes_for(task, launch, in[2], 2);
  const std::string type = type_of(DType::kFloat32, lanes);
  const Index lines = in[0] * in[2] / lanes;
  const Index parts = launch.invocations() / launch.size.x;
  const auto steps = [&](std::string_view each) {
    return text(R"(  for (var t = part * $0; t < min(part * $0 + $0, $1); t++) {
    let at = (first / $2 * $1 + $3) * $2 + first % $2;
    let forget = $4;
    let keep = 1.0 - forget;
    state = fma(keep, state, forget * $5);
    $6
  }
)",
                ceil_div(in[1], parts), in[1], in[2], reverse ? text("$0 - t", in[1] - 1) : "t",
                writer.read(inputs[1], lanes, "at"), writer.read(inputs[0], lanes, "at"), each);
  };

  std::string body =
      place_in_lines(lines) + text("  let first = line * $0;\n  var state = $1();\n", lanes, type);
  if (parts > 1) {
    writer.declare(text("var<workgroup> scales: array<$0, #1>;\nvar<workgroup> shifts: array<$0, #1>;\n",
                        type, launch.invocations()));
    body += text("  var scale = $0(1.0);\n", type) + steps("scale *= keep;") +
            "  scales[lane] = scale;\n  shifts[lane] = state;\n  workgroupBarrier();\n";
  }
  body += text("  if (!busy) { return; }\n  state = $0;\n",
               inputs.size() > 2 ? writer.read(inputs[2], lanes, "first") : type + "()");
  if (parts > 1) {
    body +=
        "  for (var other = local.x; other < lane; other += X) { state = fma(scales[other], state, "
        "shifts[other]); }\n";
  }
  return {body + steps(writer.write(lanes, "at", "state")), ceil_div(lines, launch.size.x)};
}

}  // namespace

Scheme scheme(const Task& task, const primitive::FoPool& pool) {
  const Shape& in = task.node.inputs[0].shape;
  const Index lines = in[0] * in[2] / (in[2] % 4 == 0 ? 4 : 1);
  Scheme scheme = lines_scheme(key_of("fo_pool", {in}), {lines, in[1], false});
  // Cutting a line reads it twice.
  if (lines >= kEnoughInvocations / 2) scheme.workload = {extent(lines), 1, 1};
  scheme.write = [task, &pool](Writer& writer, const Launch& launch) {
    return fo_pool(writer, task, pool.reverse != 0, launch);
  };
  return scheme;
}

}  // namespace fuselane::wgsl
