// The hyperbolic functions and their inverses.
#pragma once

#include "arithmetic/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::math {

// e^|x| / 2, which is finite a little further than e^|x| is.
HWY_INLINE Floats half_exp(Floats x) {
  const Exponential e = split_exp(at_most(hn::Abs(x), splat(90.0F)));
  const Floats scale = power_of_two(hn::Sub(e.exponent, splat(3)));
  return hn::Mul(madd(e.fraction, splat(4.0F), splat(4.0F)), scale);
}

HWY_INLINE Floats cosh(Floats x) {
  const Floats half = half_exp(x);
  return hn::Add(half, hn::Div(splat(0.25F), half));
}

HWY_INLINE Floats sinh(Floats x) {
  const Floats half = half_exp(x);
  const Floats z = hn::Mul(x, x);
  // Below 1 the difference would cancel, and a minimax fit takes over.
  const Floats series = polynomial(z, 0.166666672F, 0.00833331048F, 0.000198428956F, 2.78221319e-06F);
  return hn::IfThenElse(hn::Lt(z, splat(1.0F)), madd(hn::Mul(x, z), series, x),
                        hn::CopySign(hn::Sub(half, hn::Div(splat(0.25F), half)), x));
}

HWY_INLINE Floats tanh(Floats x) {
  const Floats e = expm1_small(hn::Mul(hn::Abs(x), splat(-2.0F)));
  return hn::CopySign(hn::Div(e, hn::Add(e, splat(2.0F))), x);
}

// log(1 + a + b), where b is near a once a is huge. There the squares in b may have overflowed.
HWY_INLINE Floats log1p_of_sum(Floats a, Floats b) {
  const auto huge = hn::Gt(a, splat(0x1p30F));
  return hn::Add(log1p(hn::Add(a, hn::IfThenZeroElse(huge, b))),
                 hn::IfThenElseZero(huge, splat(std::numbers::ln2_v<float>)));
}

HWY_INLINE Floats asinh(Floats x) {
  const Floats z = hn::Mul(x, x);
  const Floats one = splat(1.0F);
  return hn::CopySign(log1p_of_sum(hn::Abs(x), hn::Div(z, hn::Add(hn::Sqrt(hn::Add(z, one)), one))), x);
}

HWY_INLINE Floats acosh(Floats x) {
  const Floats t = as_rounded(hn::Sub(x, splat(1.0F)));
  return hn::IfThenElse(hn::Lt(t, hn::Zero(kF)), hn::NaN(kF),
                        log1p_of_sum(t, hn::Sqrt(madd(t, t, hn::Add(t, t)))));
}

HWY_INLINE Floats atanh(Floats x) {
  const Floats a = hn::Abs(x);
  return hn::CopySign(hn::Mul(log1p(hn::Div(hn::Add(a, a), hn::Sub(splat(1.0F), a))), splat(0.5F)), x);
}

}  // namespace fuselane::FL_ISA::math
HWY_AFTER_NAMESPACE();
