// Transposes, slices, pads and concatenations: each is a few strided copies.
#include "cpu/matrix_copy.h"
#include "cpu/step.h"

namespace fuselane {
namespace {

struct View {
  Index offset;
  Dims strides;
};

// A copy of any rank, as a stack of matrices.
class StridedCopy {
 public:
  StridedCopy(Shape shape, View from, View to) {
    collapse(shape, from.strides, to.strides);
    const Index rank = std::max<Index>(shape.rank(), 2);
    // The source's contiguous axis becomes the rows, which makes the matrix a transpose.
    Dims order = identity_perm(rank);
    from.strides = with_rank(from.strides, rank);
    if (from.strides.back() != 1) {
      for (Index axis = rank - shape.rank(); axis < rank - 2; ++axis) {
        if (from.strides[axis] == 1) std::swap(order[axis], order[rank - 2]);
      }
    }
    shape_ = permute(with_rank(shape, rank), order);
    from_ = {from.offset, permute(from.strides, order)};
    to_ = {to.offset, permute(with_rank(to.strides, rank), order)};
  }

  void run(Cpu& cpu, const Word* from, Word* to) const {
    const Index last = shape_.rank() - 1;
    const Shape stack = shape_.range(0, last - 1);
    const bool transposes = from_.strides[last - 1] == 1 && from_.strides[last] > 1;
    // A tile is the unit that threads share out. A transpose's is small enough to stay in L1.
    constexpr Index kTile = 8 << 10;
    const Index tile_columns =
        std::min(shape_[last], transposes ? kTile / std::min<Index>(shape_[last - 1], 64) : kTile);
    const Index tile_rows = round_up(kTile / tile_columns, 4);
    const Index across = ceil_div(shape_[last], tile_columns);
    const Index tiles = across * ceil_div(shape_[last - 1], tile_rows);
    cpu.parallel_for(
        stack.count() * tiles, work_of(shape_.count(), Cpu::kMoveWork), [&](Index begin, Index end, int) {
          for (Index task = begin; task < end; ++task) {
            const Index row = task % tiles / across * tile_rows;
            const Index column = task % across * tile_columns;
            const auto at = [&](const View& view) {
              return view.offset + offset_of(task / tiles, stack, view.strides) +
                     row * view.strides[last - 1] + column * view.strides[last];
            };
            copy_matrix(cpu.kernels, {from + at(from_), from_.strides[last - 1], from_.strides[last]},
                        {to + at(to_), to_.strides[last - 1], to_.strides[last]},
                        std::min(tile_rows, shape_[last - 1] - row),
                        std::min(tile_columns, shape_[last] - column));
          }
        });
  }

 private:
  Shape shape_;
  View from_, to_;
};

class CopyStep final : public Step {
 public:
  explicit CopyStep(Index value_bits = 0) { constant_[0] = static_cast<uint32_t>(value_bits); }

  void add(int input, const Shape& shape, const View& from, const View& to) {
    if (shape.count() > 0) copies_.emplace_back(input, StridedCopy(shape, from, to));
  }
  void fill(const Shape& shape, const View& to) {
    add(kConstant, shape, {0, Dims::filled(shape.rank(), 0)}, to);
  }

  Status run(Cpu& cpu, const Frame& frame) const override {
    for (const auto& [input, copy] : copies_) {
      copy.run(cpu, input == kConstant ? constant_.data() : frame.inputs[input].words(), frame.words());
    }
    return {};
  }

 private:
  static constexpr int kConstant = -1;
  std::array<uint32_t, kMaxLanes + 1> constant_{};  // With room for a vector load.
  std::vector<std::pair<int, StridedCopy>> copies_;
};

StepPtr read_through(const Node& node, const View& from) {
  auto step = std::make_unique<CopyStep>();
  step->add(0, node.shape, from, {0, dense_strides(node.shape)});
  return step;
}

}  // namespace

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Transpose& transpose) {
  return read_through(node, {0, permute(dense_strides(node.inputs[0].shape), transpose.perm)});
}

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Slice& slice) {
  View from{0, dense_strides(node.inputs[0].shape)};
  for (Index axis = 0; axis < node.shape.rank(); ++axis) {
    from.offset += slice.start[axis] * from.strides[axis];
    from.strides[axis] *= slice.step[axis];
  }
  return read_through(node, from);
}

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Pad& pad) {
  auto step = std::make_unique<CopyStep>(pad.value_bits);
  const Shape& in = node.inputs[0].shape;
  const Dims strides = dense_strides(node.shape);
  // Peels the border off one axis at a time, until what is left is the input's place.
  Shape region = node.shape;
  Index offset = 0;
  for (Index axis = 0; axis < in.rank(); ++axis) {
    region[axis] = pad.before[axis];
    step->fill(region, {offset, strides});
    offset += pad.before[axis] * strides[axis];
    region[axis] = node.shape[axis] - pad.before[axis] - in[axis];
    step->fill(region, {offset + in[axis] * strides[axis], strides});
    region[axis] = in[axis];
  }
  step->add(0, in, {0, dense_strides(in)}, {offset, strides});
  return step;
}

StepPtr make_step(const Cpu& /*cpu*/, const Node& node, const primitive::Concat& concat) {
  auto step = std::make_unique<CopyStep>();
  View to{0, dense_strides(node.shape)};
  for (int input = 0; input < std::ssize(node.inputs); ++input) {
    const Shape& shape = node.inputs[input].shape;
    step->add(input, shape, {0, dense_strides(shape)}, to);
    to.offset += shape[concat.axis] * to.strides[concat.axis];
  }
  return step;
}

}  // namespace fuselane
