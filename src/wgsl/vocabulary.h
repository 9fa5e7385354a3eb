// The words of Highway and of kernels/simd.h that arithmetic/ is written in. Here they compute nothing: each
// adds a term to an expression.
//
// A WGSL compiler may assume that no float is NaN or infinite, and may regroup sums. So those cases are told
// by their bits, and `as_rounded` hides a value behind a zero that the compiler cannot see.
#pragma once

#include <array>
#include <bit>
#include <limits>

#include "wgsl/expression.h"

#define FL_ISA wgsl
#define HWY_INLINE inline
#define HWY_NOINLINE
#define HWY_BEFORE_NAMESPACE() static_assert(true)
#define HWY_AFTER_NAMESPACE() static_assert(true)

namespace fuselane::wgsl {

template <class T>
struct Vector {
  using Element = T;
  Term term;
};
using Floats = Vector<float>;
using Ints = Vector<int32_t>;
using Mask = Vector<bool>;

namespace hn {

template <class T>
struct ScalableTag {};
template <class V>
using TFromV = typename V::Element;
template <class V>
using DFromV = ScalableTag<TFromV<V>>;

template <class T, class... Operand>
Vector<T> make(const char* pattern, const Operand&... operands) {
  return {term(pattern, {operands.term...})};
}

inline Floats Set(ScalableTag<float> /*tag*/, float value) {
  return {term("$3(" + constant(DType::kFloat32, 1, std::bit_cast<uint32_t>(value)) + ")")};
}
inline Ints Set(ScalableTag<int32_t> /*tag*/, int32_t value) {
  return {term("$4(" + constant(DType::kInt32, 1, value) + ")")};
}
template <class T>
Vector<T> Zero(ScalableTag<T> tag) {
  return Set(tag, T{0});
}
inline Floats NaN(ScalableTag<float> tag) { return Set(tag, std::numeric_limits<float>::quiet_NaN()); }

template <class To, class From>
Vector<To> BitCast(ScalableTag<To> /*tag*/, const Vector<From>& x) {
  return make<To>(std::is_same_v<To, float> ? "bitcast<$3>($0)" : "bitcast<$4>($0)", x);
}
inline Floats ConvertTo(ScalableTag<float> /*tag*/, const Ints& x) { return make<float>("$3($0)", x); }
// WGSL stops at the greatest float that is an i32.
inline Ints ConvertTo(ScalableTag<int32_t> /*tag*/, const Floats& x) {
  return make<int32_t>("select($4($0), $4(2147483647), $0 >= $3(2147483648.0))", x);
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define FL_BINARY(Name, pattern)                           \
  template <class T>                                       \
  Vector<T> Name(const Vector<T>& a, const Vector<T>& b) { \
    return make<T>(pattern, a, b);                         \
  }
#define FL_BITWISE(Name, floats, others)                                                                \
  template <class T>                                                                                    \
  Vector<T> Name(const Vector<T>& a, const Vector<T>& b) {                                              \
    return make<T>(std::is_same_v<T, float> ? "bitcast<$3>(bitcast<$4>($0) " floats " bitcast<$4>($1))" \
                                            : "$0 " others " $1",                                       \
                   a, b);                                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)
FL_BINARY(Add, "$0 + $1")
FL_BINARY(Sub, "$0 - $1")
FL_BINARY(Mul, "$0 * $1")
FL_BINARY(Div, "$0 / $1")
FL_BINARY(Max, "max($0, $1)")
FL_BINARY(Min, "min($0, $1)")
FL_BITWISE(And, "&", "&")
FL_BITWISE(Or, "|", "|")
FL_BITWISE(Xor, "^", "^")
#undef FL_BINARY
#undef FL_BITWISE

inline Mask Not(const Mask& x) { return make<bool>("!$0", x); }
inline Mask AndNot(const Mask& unless, const Mask& x) { return And(Not(unless), x); }
inline Mask MaskFalse(auto /*tag*/) { return make<bool>("$6()"); }
inline Mask RebindMask(auto /*tag*/, const Mask& mask) { return mask; }
// These guard short cuts, which an expression for every lane cannot take.
inline bool AllTrue(auto /*tag*/, const Mask& /*mask*/) { return false; }
inline bool AllFalse(auto /*tag*/, const Mask& /*mask*/) { return false; }

inline Mask IsNaN(const Floats& x) {
  return make<bool>("(bitcast<$4>($0) & $4(0x7fffffff)) > $4(0x7f800000)", x);
}
inline Mask IsInf(const Floats& x) {
  return make<bool>("(bitcast<$4>($0) & $4(0x7fffffff)) == $4(0x7f800000)", x);
}
inline Mask IsEitherNaN(const Floats& a, const Floats& b) { return Or(IsNaN(a), IsNaN(b)); }

template <class T>
Mask compare(const char* pattern, const Vector<T>& a, const Vector<T>& b) {
  const Mask holds = make<bool>(pattern, a, b);
  if constexpr (std::is_same_v<T, float>) return AndNot(IsEitherNaN(a, b), holds);
  return holds;
}
template <class T>
Mask Eq(const Vector<T>& a, const Vector<T>& b) {
  return compare("$0 == $1", a, b);
}
template <class T>
Mask Lt(const Vector<T>& a, const Vector<T>& b) {
  return compare("$1 > $0", a, b);
}
template <class T>
Mask Le(const Vector<T>& a, const Vector<T>& b) {
  return compare("$1 >= $0", a, b);
}
template <class T>
Mask Gt(const Vector<T>& a, const Vector<T>& b) {
  return Lt(b, a);
}
template <class T>
Mask Ge(const Vector<T>& a, const Vector<T>& b) {
  return Le(b, a);
}
inline Mask Ne(const Ints& a, const Ints& b) { return Not(Eq(a, b)); }
inline Mask TestBit(const Ints& x, const Ints& bit) { return make<bool>("($0 & $1) != $4()", x, bit); }

template <class T>
Vector<T> IfThenElse(const Mask& mask, const Vector<T>& yes, const Vector<T>& no) {
  return make<T>("select($2, $1, $0)", mask, yes, no);
}
template <class T>
Vector<T> IfThenElseZero(const Mask& mask, const Vector<T>& yes) {
  return IfThenElse(mask, yes, Zero(ScalableTag<T>()));
}
template <class T>
Vector<T> IfThenZeroElse(const Mask& mask, const Vector<T>& no) {
  return IfThenElse(mask, Zero(ScalableTag<T>()), no);
}

template <class T>
Vector<T> Abs(const Vector<T>& x) {
  return make<T>("abs($0)", x);
}
inline Ints Neg(const Ints& x) { return make<int32_t>("-$0", x); }
inline Floats Neg(const Floats& x) { return Xor(x, Set(ScalableTag<float>(), -0.0F)); }
inline Floats Floor(const Floats& x) { return make<float>("floor($0)", x); }
inline Floats Round(const Floats& x) { return make<float>("round($0)", x); }
inline Floats Sqrt(const Floats& x) { return make<float>("sqrt($0)", x); }
inline Floats MulAdd(const Floats& a, const Floats& b, const Floats& c) {
  return make<float>("fma($0, $1, $2)", a, b, c);
}
inline Floats CopySign(const Floats& size, const Floats& sign) {
  return make<float>("bitcast<$3>((bitcast<$5>($0) & $5(0x7fffffff)) | (bitcast<$5>($1) & $5(0x80000000)))",
                     size, sign);
}
template <int kBits>
Ints ShiftLeft(const Ints& x) {
  return {term("$0 << $5(" + std::to_string(kBits) + ")", {x.term})};
}
template <int kBits>
Ints ShiftRight(const Ints& x) {
  return {term("$0 >> $5(" + std::to_string(kBits) + ")", {x.term})};
}

}  // namespace hn

constexpr hn::ScalableTag<float> kF;
constexpr hn::ScalableTag<int32_t> kI;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

inline Floats splat(float value) { return hn::Set(kF, value); }
inline Ints splat(int32_t value) { return hn::Set(kI, value); }
inline Floats madd(const Floats& a, const Floats& b, const Floats& c) { return hn::MulAdd(a, b, c); }

inline Floats as_rounded(const Floats& x) {
  return hn::make<float>("bitcast<$3>(bitcast<$5>($0) | $5(job.zero))", x);
}

// The compiler cannot tell that this is `x`, even where `x` came from `as_rounded`.
inline Floats disguised(const Floats& x) {
  return hn::make<float>("bitcast<$3>(bitcast<$5>($0) ^ $5(job.zero))", x);
}

// a * b - near, exactly, where `near` is that product to within a few units. WGSL's fma may round twice, so
// this is Dekker's sum of the products of 12-bit halves.
inline Floats product_past(const Floats& a, const Floats& b, const Floats& near) {
  const auto halves = [](const Floats& x) {
    const Floats upper = hn::BitCast(kF, hn::And(hn::BitCast(kI, x), splat(~0xfff)));
    return std::array{upper, as_rounded(hn::Sub(x, upper))};
  };
  Floats sum = hn::Neg(near);
  for (const Floats& left : halves(a)) {
    for (const Floats& right : halves(b)) sum = as_rounded(madd(left, right, sum));
  }
  return sum;
}

// WGSL lets a division be 2.5 units out, and 6 / 3 must not round down to 1. The remainder corrects it,
// except where a part of that might be subnormal, or is not finite.
inline Floats quotient(const Floats& a, const Floats& b) {
  const Floats rough = as_rounded(hn::Div(a, b));
  const Floats excess = hn::Div(product_past(rough, b, a), b);
  const Mask helps = hn::make<bool>("(min(min(abs($0), abs($1)), abs($2)) > $3(0x1p-78f))", a, b, rough);
  const Mask finite = hn::Not(hn::Or(hn::IsNaN(excess), hn::IsInf(excess)));
  return hn::IfThenElse(hn::And(helps, finite), hn::Sub(rough, excess), rough);
}

inline Floats at_least(const Floats& x, const Floats& bound) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Max(x, bound));
}
inline Floats at_most(const Floats& x, const Floats& bound) {
  return hn::IfThenElse(hn::IsNaN(x), x, hn::Min(x, bound));
}
inline Ints at_least(const Ints& x, const Ints& bound) { return hn::Max(x, bound); }
inline Ints at_most(const Ints& x, const Ints& bound) { return hn::Min(x, bound); }

}  // namespace fuselane::wgsl

#include "arithmetic/bounds.h"
