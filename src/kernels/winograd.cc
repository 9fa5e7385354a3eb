// The three transforms of Winograd's minimal filtering, F(2x2, 3x3) and F(4x4, 3x3), over vectors of
// channels.
//
// A 3-tap filter and a run of outputs are polynomials, and the transforms evaluate and interpolate them at
// the points 0, +a, -a, (+b, -b,) and infinity.
#include "kernels/tile.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

template <size_t Outputs>
struct Transform;

HWY_INLINE Floats madd(float a, Floats b, Floats c) { return FL_ISA::madd(splat(a), b, c); }

// The filter's values at +point and -point, each divided by `divisor`.
HWY_INLINE void evaluate_pair(const Floats* g, double point, double divisor, Floats* out) {
  const auto weight = [&](double power) { return static_cast<float>(power / divisor); };
  const Floats even = madd(weight(point * point), g[2], hn::Mul(splat(weight(1)), g[0]));
  out[0] = madd(weight(point), g[1], even);
  out[1] = madd(weight(-point), g[1], even);
}

template <>
struct Transform<2> {
  static HWY_INLINE void filter(const Floats* g, Floats* out) {
    out[0] = hn::Neg(g[0]);
    evaluate_pair(g, 1, 2, out + 1);
    out[3] = g[2];
  }
  static HWY_INLINE void input(const Floats* d, Floats* out) {
    out[0] = hn::Sub(d[2], d[0]);
    out[1] = hn::Add(d[2], d[1]);
    out[2] = hn::Sub(d[2], d[1]);
    out[3] = hn::Sub(d[3], d[1]);
  }
  static HWY_INLINE void output(const Floats* m, Floats* out) {
    out[0] = hn::Add(hn::Add(m[1], m[2]), m[0]);
    out[1] = hn::Add(hn::Sub(m[1], m[2]), m[3]);
  }
};

template <>
struct Transform<4> {
  // Points on either side of 1 round less than the textbook's 1 and 2 do, and all their powers are exact.
  static constexpr float kA = 0.625F;
  static constexpr float kB = 1.5F;
  static constexpr float kAA = kA * kA;
  static constexpr float kBB = kB * kB;

  static HWY_INLINE void filter(const Floats* g, Floats* out) {
    out[0] = hn::Mul(g[0], splat(1 / (kAA * kBB)));
    evaluate_pair(g, kA, 2.0 * kAA * (kAA - kBB), out + 1);
    evaluate_pair(g, kB, 2.0 * kBB * (kBB - kAA), out + 3);
    out[5] = g[2];
  }
  static HWY_INLINE void input(const Floats* d, Floats* out) {
    const Floats even_a = madd(-kBB, d[2], d[4]);
    const Floats odd_a = madd(-kBB, d[1], d[3]);
    const Floats even_b = madd(-kAA, d[2], d[4]);
    const Floats odd_b = madd(-kAA, d[1], d[3]);
    out[0] = madd(-kAA, madd(-kBB, d[0], d[2]), even_a);
    out[1] = madd(kA, odd_a, even_a);
    out[2] = madd(-kA, odd_a, even_a);
    out[3] = madd(kB, odd_b, even_b);
    out[4] = madd(-kB, odd_b, even_b);
    out[5] = madd(-kAA, odd_a, madd(-kBB, d[3], d[5]));
  }
  static HWY_INLINE void output(const Floats* m, Floats* out) {
    const Floats even_a = hn::Add(m[1], m[2]);
    const Floats odd_a = hn::Mul(splat(kA), hn::Sub(m[1], m[2]));
    const Floats even_b = hn::Add(m[3], m[4]);
    const Floats odd_b = hn::Mul(splat(kB), hn::Sub(m[3], m[4]));
    out[0] = hn::Add(hn::Add(even_a, even_b), m[0]);
    out[1] = hn::Add(odd_a, odd_b);
    out[2] = madd(kAA, even_a, hn::Mul(splat(kBB), even_b));
    out[3] = madd(kAA, odd_a, madd(kBB, odd_b, m[5]));
  }
};

// Applies a transform down the columns of a square and then along its rows. The loops stay loops: unrolled,
// their values would not fit the registers.
template <size_t In, size_t Out, void (*transform)(const Floats*, Floats*), class Read, class WriteRow>
HWY_INLINE void in_two_dimensions(const Read& read, const WriteRow& write_row) {
  Floats half[Out][In];
  Floats in[In];
  Floats out[Out];
  FL_NO_UNROLL for (size_t x = 0; x < In; ++x) {
    FL_UNROLL for (size_t y = 0; y < In; ++y) in[y] = read(y, x);
    transform(in, out);
    FL_UNROLL for (size_t y = 0; y < Out; ++y) half[y][x] = out[y];
  }
  FL_NO_UNROLL for (size_t y = 0; y < Out; ++y) {
    transform(half[y], out);
    write_row(y, out);
  }
}

template <size_t Side>
HWY_INLINE void store_row(const Floats* row, size_t y, float* planes, size_t pitch) {
  FL_UNROLL for (size_t x = 0; x < Side; ++x) store(row[x], planes + (y * Side + x) * pitch);
}

template <size_t Outputs>
void transform_filter(const WinogradFilterArgs args) {
  for (size_t column = 0; column < args.columns; column += kLanes) {
    const auto inside = hn::FirstN(kF, args.columns - column);
    in_two_dimensions<3, Outputs + 2, Transform<Outputs>::filter>(
        [&](size_t y, size_t x) HWY_ATTR {
          return hn::IfThenElseZero(inside, load(args.taps + (y * 3 + x) * args.tap_pitch + column));
        },
        [&](size_t y, const Floats* row)
            HWY_ATTR { store_row<Outputs + 2>(row, y, args.planes + column, args.plane_pitch); });
  }
}

template <size_t Outputs>
void transform_input(const WinogradInputArgs args) {
  constexpr size_t kSide = Outputs + 2;
  const float* pixels[kSide][kSide];
  for (size_t y = 0; y < kSide; ++y) {
    const size_t row = args.top + y;
    const size_t width = row < args.height ? args.width : 0;
    for (size_t x = 0; x < kSide; ++x) {
      const size_t column = args.left + x;
      pixels[x][y] = column < width ? args.image + (row * width + column) * args.channels : args.zeros;
    }
  }
  for (size_t channel = 0; channel < args.channels; channel += kLanes) {
    in_two_dimensions<kSide, kSide, Transform<Outputs>::input>(
        [&](size_t y, size_t x) HWY_ATTR { return load(pixels[x][y] + channel); },
        [&](size_t y, const Floats* row)
            HWY_ATTR { store_row<kSide>(row, y, args.planes + channel, args.plane_pitch); });
  }
}

// Every pixel of a tile takes a rounding error in proportion to the largest of them, and a share of any NaN.
template <size_t Outputs>
HWY_INLINE bool is_accurate(const Floats (&magnitudes)[Outputs][Outputs], size_t height, size_t width) {
  constexpr float kLeastShare = 0x1p-12F;
  Floats total = hn::Zero(kF);
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) total = hn::Add(total, magnitudes[y][x]);
  }
  bool accurate = hn::AllTrue(kF, hn::IsFinite(total));
  const Floats least = hn::Mul(hn::MaxOfLanes(kF, total), splat(kLeastShare));
  for (size_t y = 0; y < height; ++y) {
    for (size_t x = 0; x < width; ++x) accurate &= !hn::AllFalse(kF, hn::Ge(magnitudes[y][x], least));
  }
  return accurate;
}

template <size_t Outputs>
bool transform_output(const WinogradOutputArgs args) {
  constexpr size_t kSide = Outputs + 2;
  size_t offsets[Outputs];
  FL_UNROLL for (size_t x = 0; x < Outputs; ++x) offsets[x] = HWY_MIN(x, args.width - 1) * args.pixel_pitch;

  Floats magnitudes[Outputs][Outputs];
  for (auto& row : magnitudes) std::fill_n(row, Outputs, hn::Zero(kF));
  for (size_t column = 0; column < args.columns; column += kLanes) {
    const size_t channel = args.channel + column;
    const Floats bias = load(args.bias + channel);
    // Clears the sign, and the lanes past the last channel.
    const Floats keep =
        hn::IfThenElseZero(hn::FirstN(kF, args.columns - column), hn::BitCast(kF, splat(INT32_MAX)));
    in_two_dimensions<kSide, Outputs, Transform<Outputs>::output>(
        [&](size_t y, size_t x)
            HWY_ATTR { return load(args.planes + (y * kSide + x) * args.plane_pitch + column); },
        [&](size_t y, const Floats* row) HWY_ATTR {
          if (y >= args.height) return;
          Tile<Outputs, 1> tile;
          FL_UNROLL for (size_t x = 0; x < Outputs; ++x) {
            tile.sums[x][0] = hn::Add(row[x], bias);
            magnitudes[y][x] = hn::Add(magnitudes[y][x], hn::And(tile.sums[x][0], keep));
          }
          tile.finish(args.sink, args.origin + y * args.row_pitch, offsets, channel, args.columns - column);
        });
  }
  return is_accurate(magnitudes, args.height, args.width);
}

}  // namespace

void winograd_filter(Index outputs, const WinogradFilterArgs& args) {
  outputs == 4 ? transform_filter<4>(args) : transform_filter<2>(args);
}

void winograd_input(Index outputs, const WinogradInputArgs& args) {
  outputs == 4 ? transform_input<4>(args) : transform_input<2>(args);
}

bool winograd_output(Index outputs, const WinogradOutputArgs& args) {
  return outputs == 4 ? transform_output<4>(args) : transform_output<2>(args);
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
