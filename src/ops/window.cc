#include "ops/window.h"

#include "ops/build.h"

namespace fuselane::ops {

constexpr Index kMaxPaddedSize = Index{1} << 30;

Result<Image> Image::of(Call& call, DType dtype) {
  FL_ASSIGN(const Index layout, call.choice("layout", FL_NCHW));
  if (call.inputs[0].rank() != 4) return invalid("x ", call.inputs[0].shape, " must have rank 4");
  FL_ASSIGN(Operand x, build::cast(call.graph, call.inputs[0], dtype));
  if (layout == FL_NCHW) {
    FL_ASSIGN(x, build::transpose(call.graph, x, {0, 2, 3, 1}));
  }
  return Image{x, layout == FL_NCHW};
}

Result<Operand> Image::restore(Graph& graph, const Operand& y) const {
  return channels_first ? build::transpose(graph, y, {0, 3, 1, 2}) : y;
}

Result<Sliding> slide(Call& call, const Dims& taps, const Dims& size) {
  FL_ASSIGN(const Dims strides, call.tuple("strides", 2, 1, 1));
  FL_ASSIGN(const Dims dilations, call.tuple("dilations", 2, 1, 1));
  FL_ASSIGN(const Dims pads, call.tuple("pads", 4, 0, 0));
  FL_ASSIGN(const Index padding, call.choice("padding", FL_PADDING_SAME));
  FL_ASSIGN(const Index rounding, call.choice("rounding", FL_ROUND_CEIL));

  Sliding result{{}, {0, 0}};
  for (const Index axis : {0, 1}) {
    Window& window = axis == 0 ? result.windows.y : result.windows.x;
    Index& outputs = result.size[axis];
    window = {taps[axis], strides[axis], dilations[axis], pads[2 * axis]};
    if (window.taps < 1) return invalid("the window ", taps, " is empty");
    if (padding == FL_PADDING_SAME) {
      outputs = ceil_div(size[axis], window.stride);
      window.pad = std::max<Index>((outputs - 1) * window.stride + window.span() - size[axis], 0) / 2;
    } else {
      const Index slack = size[axis] + pads[2 * axis] + pads[2 * axis + 1] - window.span();
      const std::array<Index, 3> round_by{0, window.stride / 2, window.stride - 1};
      outputs = (slack + window.stride + round_by[rounding]) / window.stride;
      if (outputs < 0) {
        return invalid("the window ", taps, " at dilation ", dilations, " does not fit the image ", size);
      }
    }
    // Positions in the padded image have to fit a 32-bit machine's words.
    if (outputs * window.stride - window.stride + window.span() > kMaxPaddedSize ||
        window.pad > kMaxPaddedSize) {
      return invalid("the padded image is past the limit of ", kMaxPaddedSize, " on one axis");
    }
  }
  return result;
}

}  // namespace fuselane::ops
