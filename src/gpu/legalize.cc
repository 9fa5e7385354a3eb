// Each rewrite is made of ordinary primitives, so it needs no shader of its own.
#include "gpu/passes.h"
#include "wgsl/lines.h"

namespace fuselane::gpu {
namespace {

class Legalizer {
 public:
  explicit Legalizer(Program& program) : old_(std::exchange(program.nodes, {})), program_(program) {}

  void rewrite() {
    std::vector<int> moved(old_.size());
    for (size_t i = 0; i < old_.size(); ++i) {
      Node& node = old_[i];
      for (Use& use : node.inputs) use.node = moved[use.node];
      std::visit([&](auto& primitive) { prepare(node, primitive); }, node.primitive);
      moved[i] = static_cast<int>(program_.nodes.size());
      program_.nodes.push_back(std::move(node));
    }
    for (int& output : program_.outputs) output = moved[output];
  }

 private:
  // Nothing recorded these nodes, so they have no origin.
  Use emit(const Primitive& primitive, std::vector<Use> inputs, const Shape& shape) {
    const DType dtype = inputs[0].dtype;
    program_.nodes.push_back({primitive, std::move(inputs), shape, dtype, {}, {}, -1});
    return {static_cast<int>(program_.nodes.size()) - 1, shape, dtype};
  }

  Use pad(const Use& x, const Shape& shape, uint32_t bits = 0) {
    return shape == x.shape ? x : emit(primitive::Pad{Dims::filled(shape.rank(), 0), bits}, {x}, shape);
  }

  // Of matrices [batch, columns, channels].
  Use transpose(const Use& x) {
    const Dims perm = swap_last_axes(3);
    const Shape shape = permute(x.shape, perm);
    return moves_data(x.shape, perm) ? emit(primitive::Transpose{perm}, {x}, shape) : x.as(shape);
  }

  // Of matrices [batch, channels, columns].
  Use in_vectors(const Use& x) {
    return pad(x, {x.shape[0], round_up(x.shape[1], 4), round_up(x.shape[2], 4)});
  }

  void prepare(Node& node, const primitive::Conv& conv) {
    Use& filter = node.inputs[1];
    const Shape shape{conv.windows.taps(), node.inputs[0].shape[3] / conv.groups, conv.groups,
                      node.shape[3] / conv.groups};
    filter = pad(filter.as(shape), {shape[0], round_up(shape[1], 4), shape[2], round_up(shape[3], 4)});
  }

  void prepare(Node& node, const primitive::ConvTranspose& conv) {
    Use& filter = node.inputs[1];
    const Use taps = transpose(filter.as({conv.windows.taps(), node.shape[3], node.inputs[0].shape[3]}));
    // One more tap, of zeros, for the phases that have fewer than others. A real one could hold a NaN.
    filter = pad(taps, {taps.shape[0] + 1, round_up(taps.shape[1], 4), round_up(taps.shape[2], 4)});
  }

  void prepare(Node& node, primitive::MatMul& matmul) {
    Use& b = node.inputs[1];
    const Index rank = b.shape.rank();
    const Shape batch = b.shape.range(0, rank - 2);
    const Use matrices = b.as({batch.count(), b.shape[rank - 2], b.shape[rank - 1]});
    const Use packed = in_vectors(std::exchange(matmul.transpose_b, 0) != 0 ? transpose(matrices) : matrices);
    b = packed.as(join(batch, packed.shape.range(1, 3)));
  }

  void prepare(Node& node, const primitive::Concat& concat) {
    // Every part is a branch of the shader, too.
    const size_t most = std::min<size_t>(program_.max_buffers.value_or(SIZE_MAX), 16);
    while (node.inputs.size() > most) {
      std::vector<Use> joined;
      for (size_t first = 0; first < node.inputs.size(); first += most) {
        const auto parts = std::span(node.inputs).subspan(first, std::min(most, node.inputs.size() - first));
        Shape shape = parts[0].shape;
        for (const Use& part : parts.subspan(1)) shape[concat.axis] += part.shape[concat.axis];
        joined.push_back(parts.size() == 1 ? parts[0] : emit(concat, {parts.begin(), parts.end()}, shape));
      }
      node.inputs = std::move(joined);
    }
  }

  // A line has one workgroup at most, so a long one is folded in pieces first.
  void prepare(Node& node, const primitive::Reduce& reduce) {
    constexpr Index kPiece = 512;
    if (is_search(reduce.op)) return;
    Use& x = node.inputs[0];
    while (x.shape[1] > (x.shape.count() > 1 << 20 ? 4 * kPiece : wgsl::kMaxLoop / 4)) {
      const Shape folded{x.shape[0], ceil_div(x.shape[1], kPiece), x.shape[2]};
      const Use padded =
          pad(x, {folded[0], folded[1] * kPiece, folded[2]}, wgsl::identity_bits(reduce.op, x.dtype));
      x = emit(reduce, {padded.as({folded.count(0, 2), kPiece, folded[2]})}, folded);
    }
  }

  static void prepare(Node& /*node*/, const auto& /*other*/) {}

  std::vector<Node> old_;
  Program& program_;
};

}  // namespace

void legalize(Program& program) { Legalizer(program).rewrite(); }

}  // namespace fuselane::gpu
