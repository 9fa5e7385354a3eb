// Which primitives run on the GPU. Shaders index in 32 bits, and keep their loops within kMaxLoop.
#include "gpu/passes.h"
#include "wgsl/elements.h"
#include "wgsl/gemm.h"
#include "wgsl/sums.h"

namespace fuselane::gpu {
namespace {

using wgsl::kMaxLoop;

constexpr Index kMaxTaps = kMaxLoop / 4;

bool fits_32_bits(const Recipe& recipe, const Windows& windows) {
  const auto fits = [&](const Window& window, Index axis) {
    // In doubles, as any of these may be near an int32's limit. A tile may reach 16 outputs past the last.
    const auto outputs = static_cast<double>(std::max(recipe.shape[axis], recipe.inputs[0].shape[axis]) + 16);
    return outputs * static_cast<double>(window.stride) +
               static_cast<double>(window.span() + std::abs(window.pad)) <
           0x1p30;
  };
  return fits(windows.y, 1) && fits(windows.x, 2) && windows.taps() <= kMaxTaps;
}

bool is_shallow_enough(Index taps, Index channels) {
  return taps * ceil_div(channels, 4 * wgsl::kPartsOfDeepProduct) <= kMaxLoop;
}

bool is_short_enough(const Recipe& recipe) {
  return recipe.inputs[0].shape[1] <= kMaxLoop * wgsl::kPartsOfLongLine;
}

template <class P>
bool accepts(const Recipe& recipe, const P& primitive) {
  if constexpr (!wgsl::HasElements<P> && !wgsl::HasScheme<P>) {
    return std::is_same_v<P, primitive::Map>;
  } else if constexpr (std::is_same_v<P, primitive::Conv> || std::is_same_v<P, primitive::ConvTranspose>) {
    return fits_32_bits(recipe, primitive.windows) &&
           is_shallow_enough(primitive.windows.taps(), recipe.inputs[0].shape[3]);
  } else if constexpr (requires { primitive.windows; }) {
    return fits_32_bits(recipe, primitive.windows);
  } else {
    return true;
  }
}

bool accepts(const Recipe& recipe, const primitive::MatMul& /*matmul*/) {
  // Padding a batch of tiny matrices to whole vectors can take it past any device's limit for a buffer.
  constexpr double kLeastLimit = 128 << 20;
  const Shape& b = recipe.inputs[1].shape;
  const auto growth = [&](Index axis) {
    return static_cast<double>(round_up(b[axis], 4)) / static_cast<double>(b[axis]);
  };
  const auto bytes = static_cast<double>(b.count() * kElementBytes);
  const bool outgrows =
      bytes <= kLeastLimit && bytes * growth(b.rank() - 1) * growth(b.rank() - 2) > kLeastLimit;
  return !outgrows && is_shallow_enough(1, recipe.inputs[0].shape.back());
}
// The other reductions are cut into stages.
bool accepts(const Recipe& recipe, const primitive::Reduce& reduce) {
  return !is_search(reduce.op) || is_short_enough(recipe);
}
bool accepts(const Recipe& recipe, const primitive::Softmax& /*softmax*/) { return is_short_enough(recipe); }
bool accepts(const Recipe& recipe, const primitive::FoPool& /*pool*/) { return is_short_enough(recipe); }
bool accepts(const Recipe& recipe, const primitive::Scan& scan) {
  const Operand& x = recipe.inputs[0];
  return wgsl::can_cut(scan, x.dtype()) ? is_short_enough(recipe) : x.shape[1] <= kMaxLoop;
}

// The lists are made on the host. The scheme knows only their mean length, which decides if a list has many
// parts.
bool accepts(const Recipe& recipe, const primitive::SumRows& /*sum*/) {
  const Operand& starts = recipe.inputs[1];
  const Index rows = starts.shape.count() - 1;
  const Index terms = recipe.inputs[2].shape.count();
  const Index most = terms / rows > kMaxLoop ? kMaxLoop * wgsl::kPartsOfLongLine : kMaxLoop;
  if (terms <= most) return terms > 0;
  const std::span bounds(starts.value->buffer().as<int32_t>(), rows + 1);
  return std::ranges::adjacent_find(bounds, [&](Index begin, Index end) { return end - begin > most; }) ==
         bounds.end();
}

// Its positions are in fixed point.
bool accepts(const Recipe& recipe, const primitive::Crop& /*crop*/) {
  const auto fits = [&](Index axis) {
    const Index size = recipe.inputs[0].shape[axis];
    return size <= 1 << 20 && size * recipe.shape[axis] <= 1 << 28;
  };
  return fits(1) && fits(2);
}

}  // namespace

bool has_shader(const Recipe& recipe) {
  return std::visit([&](const auto& primitive) { return accepts(recipe, primitive); }, recipe.primitive);
}

}  // namespace fuselane::gpu
