// What each elementwise op computes. An op that takes `Floats` has no integer form, and the reverse.
//
// This folder is written in Highway's words, and is compiled against either of two vocabularies, which the
// including file brings first: kernels/arithmetic.h computes with vectors, and wgsl/vocabulary.h writes WGSL.
#pragma once

#include "arithmetic/hyperbolic.h"
#include "arithmetic/power.h"
#include "arithmetic/trigonometry.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::arithmetic {

template <class V>
HWY_INLINE V constant(V /*like*/, int value) {
  return hn::Set(hn::DFromV<V>(), static_cast<hn::TFromV<V>>(value));
}

template <class V, class Mask>
HWY_INLINE V one_where(V like, Mask mask) {
  return hn::IfThenElseZero(hn::RebindMask(hn::DFromV<V>(), mask), constant(like, 1));
}

template <class Mask>
HWY_INLINE Ints truth(Mask mask) {
  return one_where(splat(0), mask);
}

// SSE2 has no rounding instruction, and Highway's stand-ins lose the sign of a zero.
HWY_INLINE Floats below(Floats x) { return hn::CopySign(hn::Floor(x), x); }
HWY_INLINE Floats nearest(Floats x) { return hn::CopySign(hn::Round(x), x); }
HWY_INLINE Ints nearest(Ints x) { return x; }

HWY_INLINE auto infinite(Floats x) { return hn::IsInf(x); }
HWY_INLINE auto infinite(Ints /*x*/) { return hn::MaskFalse(kI); }

template <class V>
HWY_INLINE V keep_nan(V x, V otherwise) {
  return hn::IfThenElse(hn::Eq(x, x), otherwise, x);
}

HWY_INLINE Floats floor_div(Floats a, Floats b) { return below(quotient(a, b)); }

HWY_INLINE Ints floor_div(Ints a, Ints b) {
  // A lane that would trap, on 0 or on the least integer over -1, is divided by 1 and then replaced.
  const auto zero = hn::Eq(b, splat(0));
  const auto negate = hn::Eq(b, splat(-1));
  const Ints divisor = hn::IfThenElse(hn::Or(zero, negate), splat(1), b);
  const Ints whole = hn::Div(a, divisor);
  const auto rounded_up = hn::And(hn::Ne(hn::Mul(whole, divisor), a), hn::Lt(hn::Xor(a, divisor), splat(0)));
  const Ints floored = hn::Sub(whole, truth(rounded_up));
  return hn::IfThenZeroElse(zero, hn::IfThenElse(negate, hn::Neg(a), floored));
}

// TensorFlow's FloorMod: C's fmod, moved over to the divisor's sign unless it is zero.
HWY_INLINE Floats floor_mod(Floats a, Floats b) {
  const Floats size = hn::Abs(a);
  const Floats unit = hn::Abs(b);
  Floats rest = hn::IfThenElse(hn::Lt(size, unit), size, math::positive_remainder(size, unit));
  const auto across = hn::And(hn::Gt(rest, hn::Zero(kF)), math::has_sign(hn::Xor(a, b)));
  rest = hn::CopySign(rest, a);
  return hn::IfThenElse(across, hn::Add(rest, b), rest);
}

HWY_INLINE Ints floor_mod(Ints a, Ints b) {
  return hn::IfThenZeroElse(hn::Eq(b, splat(0)), hn::Sub(a, hn::Mul(floor_div(a, b), b)));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FL_ANY(Name, parameters, ...)      \
  struct Name {                            \
    template <class V>                     \
    static HWY_INLINE auto of parameters { \
      return __VA_ARGS__;                  \
    }                                      \
  }
#define FL_ONE(Name, parameters, ...)                            \
  struct Name {                                                  \
    static HWY_INLINE auto of parameters { return __VA_ARGS__; } \
  }
// NOLINTEND(bugprone-macro-parentheses)

FL_ANY(Copy, (V x), x);
FL_ANY(Abs, (V x), hn::Abs(x));
FL_ANY(Neg, (V x), hn::Neg(x));
FL_ANY(Square, (V x), hn::Mul(x, x));
FL_ANY(Add, (V a, V b), hn::Add(a, b));
FL_ANY(Sub, (V a, V b), hn::Sub(a, b));
FL_ANY(Mul, (V a, V b), hn::Mul(a, b));
FL_ANY(FloorDiv, (V a, V b), floor_div(a, b));
FL_ANY(Mod, (V a, V b), floor_mod(a, b));
FL_ANY(Pow, (V a, V b), math::pow(a, b));
FL_ANY(SquaredDifference, (V a, V b), Square::of(hn::Sub(a, b)));
FL_ANY(Maximum, (V a, V b), maximum(a, b));
FL_ANY(Minimum, (V a, V b), minimum(a, b));
FL_ANY(Clamp, (V x, V low, V high), minimum(maximum(x, low), high));
FL_ANY(Relu, (V x), at_least(x, constant(x, 0)));
FL_ANY(Relu6, (V x), at_most(Relu::of(x), constant(x, 6)));
FL_ANY(Step, (V x, V rest), keep_nan(x, hn::IfThenElse(hn::Gt(x, constant(x, 0)), constant(x, 1), rest)));
// TensorFlow.js defines the sign of NaN as 0.
FL_ANY(Sign, (V x),
       hn::Sub(one_where(x, hn::Gt(x, constant(x, 0))), one_where(x, hn::Lt(x, constant(x, 0)))));
FL_ANY(Round, (V x), nearest(x));

FL_ONE(Div, (Floats a, Floats b), quotient(a, b));
FL_ONE(Prelu, (Floats x, Floats slope), sloped(x, slope));
FL_ONE(Reciprocal, (Floats x), hn::Div(splat(1.0F), x));
FL_ONE(Sqrt, (Floats x), hn::Sqrt(x));
FL_ONE(Rsqrt, (Floats x), Reciprocal::of(hn::Sqrt(x)));
FL_ONE(NormScale, (Floats scale, Floats variance, Floats epsilon),
       hn::Div(scale, hn::Sqrt(hn::Add(variance, epsilon))));
FL_ONE(Floor, (Floats x), below(x));
FL_ONE(Ceil, (Floats x), hn::Neg(below(hn::Neg(x))));
FL_ONE(Exp, (Floats x), math::exp(x));
FL_ONE(Expm1, (Floats x), math::expm1(x));
FL_ONE(Log, (Floats x), math::log(x));
FL_ONE(Log1p, (Floats x), math::log1p(x));
FL_ONE(Sigmoid, (Floats x), math::sigmoid(x));
FL_ONE(Softplus, (Floats x), math::softplus(x));
FL_ONE(Elu, (Floats x), math::elu(x));
FL_ONE(EluGrad, (Floats dy, Floats y),
       hn::IfThenElse(hn::Lt(y, hn::Zero(kF)), hn::Mul(dy, hn::Add(y, splat(1.0F))), dy));
FL_ONE(Selu, (Floats x), math::selu(x));
FL_ONE(Erf, (Floats x), math::erf(x));
FL_ONE(Sin, (Floats x), math::sin(x));
FL_ONE(Cos, (Floats x), math::cos(x));
FL_ONE(Tan, (Floats x), math::tan(x));
FL_ONE(Asin, (Floats x), math::asin(x));
FL_ONE(Acos, (Floats x), math::acos(x));
FL_ONE(Atan, (Floats x), math::atan(x));
FL_ONE(Sinh, (Floats x), math::sinh(x));
FL_ONE(Cosh, (Floats x), math::cosh(x));
FL_ONE(Tanh, (Floats x), math::tanh(x));
FL_ONE(Asinh, (Floats x), math::asinh(x));
FL_ONE(Acosh, (Floats x), math::acosh(x));
FL_ONE(Atanh, (Floats x), math::atanh(x));
FL_ONE(Atan2, (Floats y, Floats x), math::atan2(y, x));
FL_ONE(Hypot, (Floats a, Floats b), math::hypot(a, b));

FL_ANY(Equal, (V a, V b), truth(hn::Eq(a, b)));
// Not hn::Ne, which on AVX is false for NaN.
FL_ANY(NotEqual, (V a, V b), truth(hn::Not(hn::Eq(a, b))));
FL_ANY(Less, (V a, V b), truth(hn::Lt(a, b)));
FL_ANY(LessEqual, (V a, V b), truth(hn::Le(a, b)));
FL_ANY(Greater, (V a, V b), truth(hn::Gt(a, b)));
FL_ANY(GreaterEqual, (V a, V b), truth(hn::Ge(a, b)));
FL_ANY(IsNan, (V x), NotEqual::of(x, x));
FL_ANY(IsInf, (V x), truth(infinite(x)));
FL_ANY(IsFinite, (V x), truth(hn::AndNot(infinite(x), hn::Eq(x, x))));
FL_ONE(BitwiseAnd, (Ints a, Ints b), hn::And(a, b));
using LogicalAnd = BitwiseAnd;
FL_ONE(LogicalOr, (Ints a, Ints b), hn::Or(a, b));
FL_ONE(LogicalNot, (Ints x), hn::Xor(x, splat(1)));
// Moves bits, so it serves every dtype.
FL_ONE(Select, (Ints condition, Ints a, Ints b), hn::IfThenElse(hn::Eq(condition, splat(0)), b, a));

FL_ANY(ToBool, (V x), NotEqual::of(x, constant(x, 0)));
FL_ONE(ToFloat, (Ints x), hn::ConvertTo(kF, x));
FL_ONE(ToInt, (Floats x), hn::ConvertTo(kI, hn::IfThenZeroElse(hn::IsNaN(x), x)));

#undef FL_ANY
#undef FL_ONE

}  // namespace fuselane::FL_ISA::arithmetic
HWY_AFTER_NAMESPACE();
