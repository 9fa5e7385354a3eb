// Vector maths for the whole float range, NaN and the infinities included. docs/limits.md has the errors.
#pragma once

#include <limits>
#include <numbers>

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::math {

// ln 2 in two parts, the first short enough that its product with any exponent is exact.
constexpr float kLn2High = 355.0F / 512;
constexpr float kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

// Coefficients from the lowest power up.
template <class T, class... Rest>
HWY_INLINE Vector<T> polynomial(Vector<T> x, T first, Rest... rest) {
  const Vector<T> constant = hn::Set(hn::ScalableTag<T>(), first);
  if constexpr (sizeof...(rest) == 0) {
    return constant;
  } else if constexpr (std::is_same_v<T, float>) {
    return madd(polynomial(x, rest...), x, constant);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, constant);
  }
}

// True for -0 too.
HWY_INLINE auto has_sign(Floats x) { return hn::RebindMask(kF, hn::Lt(hn::BitCast(kI, x), splat(0))); }

// For a function that is x near 0, where the sums would turn -0 into 0.
HWY_INLINE Floats keep_zero(Floats x, Floats result) {
  return hn::IfThenElse(hn::Eq(x, hn::Zero(kF)), x, result);
}

HWY_INLINE Floats power_of_two(Ints n) { return hn::BitCast(kF, hn::ShiftLeft<23>(hn::Add(n, splat(127)))); }

// e^x = 2^exponent * (1 + fraction)
struct Exponential {
  Ints exponent;
  Floats fraction;
};

HWY_INLINE Exponential split_exp(Floats x) {
  // Adding 1.5 * 2^23 rounds to an integer, and leaves it in the low bits.
  const Floats shift = splat(0x1.8p23F);
  const Floats shifted = as_rounded(madd(x, splat(std::numbers::log2e_v<float>), shift));
  const Floats n = hn::Sub(shifted, shift);
  const Floats r = madd(n, splat(-kLn2Low), as_rounded(madd(n, splat(-kLn2High), x)));
  // A minimax fit of (e^r - 1 - r) / r^2 for |r| up to ln(2) / 2. It gives e^r - 1 within 1.4e-8 of itself.
  const Floats series =
      polynomial(r, 0.499999981F, 0.166665433F, 0.041667201F, 0.00836655731F, 0.00138825144F);
  return {hn::Sub(hn::BitCast(kI, shifted), hn::BitCast(kI, shift)), madd(hn::Mul(r, r), series, r)};
}

// A result below the least normal float is 0, as in TensorFlow. Subnormals would slow every later op.
constexpr float kLeast = -87.33654F;

HWY_INLINE Floats exp_nonpositive(Floats x) {
  const Exponential e = split_exp(x);
  return hn::IfThenZeroElse(hn::Lt(x, splat(kLeast)),
                            hn::Mul(hn::Add(e.fraction, splat(1.0F)), power_of_two(e.exponent)));
}

HWY_INLINE Floats exp(Floats x) {
  constexpr float kMost = 88.72283F;
  const Exponential e = split_exp(x);
  const Ints mantissa = hn::BitCast(kI, hn::Add(e.fraction, splat(1.0F)));
  const Floats inside = hn::BitCast(kF, hn::Add(mantissa, hn::ShiftLeft<23>(e.exponent)));
  const Floats above = hn::Add(x, splat(kInfinity));  // Or NaN.
  return hn::IfThenZeroElse(hn::Lt(x, splat(kLeast)), hn::IfThenElse(hn::Le(x, splat(kMost)), inside, above));
}

// For x up to 88.
HWY_INLINE Floats expm1_small(Floats x) {
  const Exponential e = split_exp(at_least(x, splat(-20.0F)));
  const Floats scale = power_of_two(e.exponent);
  return madd(e.fraction, scale, as_rounded(hn::Sub(scale, splat(1.0F))));
}

HWY_INLINE Floats expm1(Floats x) {
  return keep_zero(x, hn::IfThenElse(hn::Gt(x, splat(20.0F)), exp(x), expm1_small(x)));
}

// x = 2^exponent * (1 + fraction), with 1 + fraction between the square roots of 1/2 and 2.
struct Logarithm {
  Floats exponent;
  Floats fraction;
};

// For a positive, finite x.
HWY_INLINE Logarithm split_log(Floats x) {
  const auto subnormal = hn::Lt(x, splat(std::numeric_limits<float>::min()));
  const Ints bits = hn::BitCast(kI, hn::IfThenElse(subnormal, hn::Mul(x, splat(0x1p24F)), x));
  const Ints exponent = hn::ShiftRight<23>(hn::Sub(bits, hn::BitCast(kI, splat(0.70710678F))));
  return {hn::Sub(hn::ConvertTo(kF, exponent), hn::IfThenElseZero(subnormal, splat(24.0F))),
          as_rounded(hn::Sub(hn::BitCast(kF, hn::Sub(bits, hn::ShiftLeft<23>(exponent))), splat(1.0F)))};
}

HWY_INLINE Floats log(Floats x) {
  const auto [n, f] = split_log(x);
  // log(1 + f) = 2 atanh(s) = 2s + 2s^3/3 + ..., and 2s = f - s * f keeps the leading term exact.
  const Floats s = hn::Div(f, hn::Add(f, splat(2.0F)));
  const Floats z = hn::Mul(s, s);
  const Floats tail = madd(z, polynomial(z, 2.0F / 3, 2.0F / 5, 2.0F / 7, 2.0F / 9), hn::Neg(f));
  const Floats result = madd(n, splat(kLn2High), hn::Add(f, madd(s, tail, hn::Mul(n, splat(kLn2Low)))));

  const Floats zero = hn::Zero(kF);
  const Floats outside =
      hn::IfThenElse(hn::Eq(x, zero), splat(-kInfinity), hn::IfThenElse(hn::Lt(x, zero), hn::NaN(kF), x));
  return hn::IfThenElse(hn::And(hn::Gt(x, zero), hn::Lt(x, splat(kInfinity))), result, outside);
}

HWY_INLINE Floats log1p(Floats x) {
  const Floats u = as_rounded(hn::Add(x, splat(1.0F)));
  // What the sum rounded away, to first order. It is NaN just where the logarithm is not finite.
  const Floats lost = hn::Div(hn::Sub(x, as_rounded(hn::Sub(u, splat(1.0F)))), u);
  return keep_zero(x, hn::Add(log(u), hn::IfThenZeroElse(hn::IsNaN(lost), lost)));
}

HWY_INLINE Floats sigmoid(Floats x) {
  const Floats e = exp_nonpositive(hn::Or(x, splat(-0.0F)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, hn::Zero(kF)), e, splat(1.0F)), hn::Add(e, splat(1.0F)));
}

HWY_INLINE Floats softplus(Floats x) {
  return hn::Add(at_least(x, hn::Zero(kF)), log1p(exp_nonpositive(hn::Or(x, splat(-0.0F)))));
}

HWY_INLINE Floats elu(Floats x) { return hn::IfThenElse(hn::Lt(x, hn::Zero(kF)), expm1_small(x), x); }

HWY_INLINE Floats selu(Floats x) {
  constexpr float kScale = 1.05070098735548F;
  constexpr float kScaleTimesAlpha = 1.75809934084738F;
  return hn::Mul(elu(x), hn::IfThenElse(hn::Lt(x, hn::Zero(kF)), splat(kScaleTimesAlpha), splat(kScale)));
}

// Minimax fits: of erf(x) / x - 1 below 1, and from there of log(1 - erf(x)), until erf rounds to 1.
HWY_INLINE Floats erf(Floats x) {
  const Floats z = hn::Mul(x, x);
  const Floats near = polynomial(z, 0.128379166F, -0.37612626F, 0.112835787F, -0.0268533472F, 0.0051871622F,
                                 -0.00079978531F, 7.80690316e-05F);
  const Floats t = hn::Sub(at_most(hn::Abs(x), splat(4.0F)), splat(1.0F));
  const Exponential e = split_exp(polynomial(t, -1.84960556F, -2.63895988F, -0.843218088F, -0.0410471484F,
                                             0.00904631894F, -0.00115696806F));
  const Floats far = madd(hn::Sub(splat(-1.0F), e.fraction), power_of_two(e.exponent), splat(1.0F));
  return hn::IfThenElse(hn::Lt(z, splat(1.0F)), madd(x, near, x), hn::CopySign(far, x));
}

}  // namespace fuselane::FL_ISA::math
HWY_AFTER_NAMESPACE();
