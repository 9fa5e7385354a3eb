// The elements of the primitives that only move data.
#include "wgsl/elements.h"

namespace fuselane::wgsl {

Body element(Writer& writer, const Node& node, const primitive::Slice& slice, int lanes) {
  Dims strides = dense_strides(node.inputs[0].shape);
  Index start = 0;
  for (Index axis = 0; axis < strides.rank(); ++axis) {
    start += slice.start[axis] * strides[axis];
    strides[axis] *= slice.step[axis];
  }
  return text("  return $0;\n", writer.read_strided(node.inputs[0], lanes, "i", node.shape, strides, start));
}

Body element(Writer& writer, const Node& node, const primitive::Transpose& transpose, int lanes) {
  const Use& x = node.inputs[0];
  const Dims strides = permute(dense_strides(x.shape), transpose.perm);
  return text("  return $0;\n",
              writer.read_strided(x, lanes, "i", permute(x.shape, transpose.perm), strides));
}

Body element(Writer& writer, const Node& node, const primitive::Pad& pad, int lanes) {
  // An axis with no padding joins the one before it.
  Shape from;
  Shape to;
  Dims before;
  for (Index axis = 0; axis < node.shape.rank(); ++axis) {
    const Index size = node.inputs[0].shape[axis];
    if (axis > 0 && size == node.shape[axis] && pad.before[axis] == 0) {
      for (Dims* dims : {&from, &to, &before}) dims->back() *= size;
    } else {
      from.push_back(size);
      to.push_back(node.shape[axis]);
      before.push_back(pad.before[axis]);
    }
  }
  if (from.back() % lanes != 0 || to.back() % lanes != 0 || before.back() % lanes != 0) return {};

  std::string body = "  var at = 0u;\n  var inside = true;\n";
  for (Index axis = 0; axis < to.rank(); ++axis) {
    body += text("  let c#0 = i / $1 % $2 - $3;\n  inside &= c#0 < $4;\n  at = at * $4 + c#0;\n", axis,
                 to.count(axis + 1, to.rank()), to[axis], before[axis], from[axis]);
  }
  return body + text("  if (inside) { return $0; }\n  return $1;\n", writer.read(node.inputs[0], lanes, "at"),
                     constant(node.dtype, lanes, pad.value_bits));
}

Body element(Writer& writer, const Node& node, const primitive::Concat& concat, int lanes) {
  const auto width_of = [&](const Shape& shape) { return shape.count(concat.axis, shape.rank()); };
  for (const Use& part : node.inputs) {
    if (width_of(part.shape) % lanes != 0) return {};
  }
  std::string body = text("  let row = i / $0;\n  let at = i % $0;\n", width_of(node.shape));
  Index start = 0;
  for (const Use& part : node.inputs) {
    const Index width = width_of(part.shape);
    if (width == 0) continue;  // WebGPU cannot bind an empty buffer.
    const std::string value = writer.read(part, lanes, text("row * $0 + at - $1", width, start));
    start += width;
    body += text(start == width_of(node.shape) ? "  return $0;\n" : "  if (at < $1) { return $0; }\n", value,
                 start);
  }
  return body;
}

Body element(Writer& writer, const Node& node, const primitive::Gather& /*gather*/, int lanes) {
  const Shape& x = node.inputs[0].shape;
  const Index picks = node.inputs[1].shape[1];
  if (x[3] % lanes != 0) return {};
  return text("  let row = i / $0;\n  let pick = u32($1);\n  return $2;\n", picks * x[3],
              writer.read(node.inputs[1], 1, text("row / $0 * $1 + i / $2 % $1", x[1], picks, x[3])),
              writer.read(node.inputs[0], lanes, text("(row * $0 + pick) * $1 + i % $1", x[2], x[3])));
}

}  // namespace fuselane::wgsl
