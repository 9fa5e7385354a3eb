// Powers, and the length of a vector.
#pragma once

#include "arithmetic/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::math {

HWY_INLINE auto is_whole(Floats x) { return hn::Eq(hn::Round(x), x); }

// x^0.5, which unlike the square root is positive for -0 and for minus infinity.
HWY_INLINE Floats half_power(Floats x) { return hn::Abs(hn::IfThenElse(hn::IsInf(x), x, hn::Sqrt(x))); }

HWY_NOINLINE inline Floats any_power(Floats x, Floats y) {
  const Floats zero = hn::Zero(kF);
  const Floats one = splat(1.0F);
  const Floats a = hn::Abs(x);
  const auto finite = hn::Lt(a, splat(kInfinity));
  const Logarithm parts = split_log(a);
  const Floats n =
      hn::IfThenElse(hn::Eq(a, zero), splat(-kInfinity), hn::IfThenElse(finite, parts.exponent, a));
  Floats result = positive_power(a, n, parts.fraction, y);
  result = hn::IfThenElse(hn::IsEitherNaN(x, y), hn::NaN(kF), result);
  result = hn::IfThenElse(hn::Or(hn::Eq(y, zero), hn::Eq(a, one)), one, result);

  if (!hn::AllFalse(kF, has_sign(x))) {
    const auto odd = hn::AndNot(is_whole(hn::Mul(y, splat(0.5F))), is_whole(y));
    const auto complex = hn::AndNot(is_whole(y), hn::And(hn::Lt(x, zero), finite));
    result = hn::IfThenElse(complex, hn::NaN(kF), hn::IfThenElse(odd, hn::CopySign(result, x), result));
  }
  // These lanes get what pow's short cuts would give them, so that no result depends on its neighbours.
  const auto square = hn::Eq(y, splat(2.0F));
  const auto root = hn::Eq(y, splat(0.5F));
  if (hn::AllFalse(kF, hn::Or(square, root))) return result;
  return hn::IfThenElse(square, hn::Mul(x, x), hn::IfThenElse(root, half_power(x), result));
}

HWY_INLINE Floats pow(Floats x, Floats y) {
  if (hn::AllTrue(kF, hn::Eq(y, splat(2.0F)))) return hn::Mul(x, x);
  if (hn::AllTrue(kF, hn::Eq(y, splat(1.0F)))) return x;  // In the gradient of a square.
  if (hn::AllTrue(kF, hn::Eq(y, splat(0.5F)))) return half_power(x);
  return any_power(x, y);
}

// Wraps. A negative power is truncated, and so is 0 unless x is 1 or -1.
HWY_INLINE Ints pow(Ints x, Ints y) {
  const Ints zero = splat(0);
  const Ints one = splat(1);
  const auto negative = hn::Lt(y, zero);
  Ints result = hn::IfThenZeroElse(hn::And(negative, hn::Ne(hn::Abs(x), one)), one);
  y = hn::IfThenElse(negative, hn::And(y, one), y);
  for (int bit = 0; bit < 31 && !hn::AllTrue(kI, hn::Eq(y, zero)); ++bit, y = hn::ShiftRight<1>(y)) {
    result = hn::IfThenElse(hn::TestBit(y, one), hn::Mul(result, x), result);
    x = hn::Mul(x, x);
  }
  return result;
}

// An infinity outweighs a NaN.
HWY_INLINE Floats hypot(Floats a, Floats b) {
  return hn::IfThenElse(hn::Or(hn::IsInf(a), hn::IsInf(b)), splat(kInfinity), finite_length(a, b));
}

}  // namespace fuselane::FL_ISA::math
HWY_AFTER_NAMESPACE();
