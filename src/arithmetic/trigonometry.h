// The circular functions and their inverses. Each polynomial is a minimax fit, for relative error.
#pragma once

#include <cmath>

#include "arithmetic/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::math {

// An angle as some quarter turns, and the sine and cosine of the rest.
struct Angle {
  Ints quarters;
  Floats sine;
  Floats cosine;
};

HWY_INLINE Angle split_angle(Floats x) {
  const Floats r = past_quarter_turns(x);
  const Floats z = hn::Mul(r, r);
  return {quarter_turns(x),
          madd(hn::Mul(r, z), polynomial(z, -0.166666552F, 0.00833218824F, -0.000195180997F), r),
          polynomial(z, 1.0F, -0.5F, 0.0416666456F, -0.00138873106F, 2.44325529e-05F)};
}

HWY_INLINE auto is_odd(Ints n) { return hn::RebindMask(kF, hn::TestBit(n, splat(1))); }

// The sine, `ahead` quarter turns further on.
HWY_INLINE Floats sine_of(const Angle& angle, int32_t ahead) {
  const Ints quarters = hn::Add(angle.quarters, splat(ahead));
  const Floats sign = hn::And(hn::BitCast(kF, hn::ShiftLeft<30>(quarters)), splat(-0.0F));
  return hn::Xor(hn::IfThenElse(is_odd(quarters), angle.cosine, angle.sine), sign);
}

HWY_INLINE Floats sin(Floats x) {
  return unless_huge(x, keep_zero(x, sine_of(split_angle(x), 0)),
                     [](double a, double) { return std::sin(a); });
}

HWY_INLINE Floats cos(Floats x) {
  return unless_huge(x, sine_of(split_angle(x), 1), [](double a, double) { return std::cos(a); });
}

// A vocabulary whose `unless_huge` has no libm to call overloads this.
template <class V>
HWY_INLINE V tangent(V /*x*/, V sine, V cosine) {
  return hn::Div(sine, cosine);
}

HWY_INLINE Floats tan(Floats x) {
  const Angle angle = split_angle(x);
  return unless_huge(x, keep_zero(x, tangent(x, sine_of(angle, 0), sine_of(angle, 1))),
                     [](double a, double) { return std::tan(a); });
}

// Where `mask` is set, `whole - angle`, with the part of `whole` that a float cannot hold.
template <class Mask>
HWY_INLINE Floats reflect_where(Mask mask, double whole, Floats angle) {
  const auto high = static_cast<float>(whole);
  const auto low = static_cast<float>(whole - high);
  return hn::IfThenElse(mask, hn::Sub(splat(high), hn::Sub(angle, splat(low))), angle);
}

// The angle of a point in the first quadrant, other than 0 / 0 and infinity / infinity.
HWY_INLINE Floats first_quadrant(Floats y, Floats x) {
  const auto steep = hn::Gt(y, x);
  const Floats t = hn::Div(hn::IfThenElse(steep, x, y), hn::IfThenElse(steep, y, x));
  const Floats z = hn::Mul(t, t);
  const Floats series = polynomial(z, -0.333331525F, 0.199937686F, -0.142110243F, 0.106658928F,
                                   -0.0755199343F, 0.0432094261F, -0.0163665209F, 0.00292035984F);
  return reflect_where(steep, std::numbers::pi / 2, madd(hn::Mul(t, z), series, t));
}

HWY_INLINE Floats atan(Floats x) { return hn::CopySign(first_quadrant(hn::Abs(x), splat(1.0F)), x); }

HWY_INLINE Floats atan2(Floats y, Floats x) {
  const Floats diagonal = hn::IfThenZeroElse(hn::Eq(y, hn::Zero(kF)), splat(std::numbers::pi_v<float> / 4));
  const Floats angle =
      hn::IfThenElse(hn::Eq(hn::Abs(y), hn::Abs(x)), diagonal, first_quadrant(hn::Abs(y), hn::Abs(x)));
  return hn::CopySign(reflect_where(has_sign(x), std::numbers::pi, angle), y);
}

// asin |x| up to 1/2. Past that, where the arcsine is too steep to fit, acos |x| by its half angle.
HWY_INLINE Floats small_arc(Floats x) {
  const Floats a = hn::Abs(x);
  const auto far = hn::Gt(a, splat(0.5F));
  const Floats z = hn::IfThenElse(far, madd(a, splat(-0.5F), splat(0.5F)), hn::Mul(a, a));
  const Floats s = hn::IfThenElse(far, hn::Mul(hn::Sqrt(z), splat(2.0F)), a);
  const Floats series =
      polynomial(z, 0.166667521F, 0.0749530941F, 0.0454691499F, 0.0241847783F, 0.0421583056F);
  return madd(hn::Mul(s, z), series, s);
}

HWY_INLINE Floats asin(Floats x) {
  return hn::CopySign(reflect_where(hn::Gt(hn::Abs(x), splat(0.5F)), std::numbers::pi / 2, small_arc(x)), x);
}

HWY_INLINE Floats acos(Floats x) {
  const Floats arc = small_arc(x);
  const auto near = hn::Le(hn::Abs(x), splat(0.5F));
  const Floats angle = reflect_where(hn::Lt(x, splat(-0.5F)), std::numbers::pi, arc);
  return reflect_where(near, std::numbers::pi / 2, hn::IfThenElse(near, hn::CopySign(arc, x), angle));
}

}  // namespace fuselane::FL_ISA::math
HWY_AFTER_NAMESPACE();
