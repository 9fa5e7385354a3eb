// The steps that kernels/arithmetic.h takes in float64, which WGSL lacks.
#pragma once

#include "wgsl/vocabulary.h"
// After the vocabulary.
#include "arithmetic/exponential.h"

namespace fuselane::wgsl::math {

// A number as the sum of two floats.
struct Pair {
  Floats high;
  Floats low;
};

// n + log2(1 + f), to about 29 bits, by the series that `log` uses.
inline Pair precise_log2(const Floats& n, const Floats& f) {
  const Floats two = splat(2.0F);
  const Floats divisor = as_rounded(hn::Add(f, two));
  const Floats lost = as_rounded(hn::Sub(f, as_rounded(hn::Sub(divisor, two))));
  const Floats s = as_rounded(hn::Div(f, divisor));
  const Floats excess = hn::Div(madd(s, lost, product_past(s, divisor, f)), divisor);
  const Floats z = hn::Mul(s, s);
  const Floats series = hn::Mul(z, polynomial(z, 1.0F / 3, 1.0F / 5, 1.0F / 7, 1.0F / 9, 1.0F / 11));
  const Floats tail = hn::Sub(hn::Mul(s, series), madd(excess, z, excess));

  constexpr double kScale = 2 * std::numbers::log2e;
  constexpr auto kScaleHigh = static_cast<float>(kScale);
  const Floats scale = splat(kScaleHigh);
  const Floats scaled = as_rounded(hn::Mul(s, scale));
  const Floats rest = madd(
      tail, scale, madd(s, splat(static_cast<float>(kScale - kScaleHigh)), product_past(s, scale, scaled)));
  const Floats high = as_rounded(hn::Add(n, scaled));
  return {high, hn::Add(as_rounded(hn::Sub(scaled, as_rounded(hn::Sub(high, n)))), rest)};
}

// 2^(y * logarithm)
inline Floats exp2_of_product(const Floats& y, const Pair& logarithm) {
  const Floats high = as_rounded(hn::Mul(y, logarithm.high));
  const Floats low = as_rounded(madd(y, logarithm.low, product_past(y, logarithm.high, high)));
  const Floats whole = hn::Round(hn::Add(high, low));
  const Exponential e =
      split_exp(hn::Mul(hn::Add(as_rounded(hn::Sub(high, whole)), low), splat(std::numbers::ln2_v<float>)));
  const Ints exponent = hn::Add(hn::ConvertTo(kI, whole), e.exponent);
  const Ints half = hn::ShiftRight<1>(exponent);
  const Floats partly = as_rounded(hn::Mul(hn::Add(e.fraction, splat(1.0F)), power_of_two(half)));
  const Floats result = hn::Mul(partly, power_of_two(hn::Sub(exponent, half)));
  return hn::IfThenZeroElse(hn::Lt(high, splat(-200.0F)),
                            hn::IfThenElse(hn::Gt(high, splat(200.0F)), splat(kInfinity), result));
}

// A small whole power is a product where that is exact, so that 10^3 is 1000.
inline Floats positive_power(const Floats& x, const Floats& n, const Floats& f, const Floats& y) {
  constexpr int kBits = 4;  // 3^16 is past a float's whole numbers, and powers of 2 are exact either way.
  const Ints times = hn::And(hn::ConvertTo(kI, y), splat((1 << kBits) - 1));
  Floats product = splat(1.0F);
  Floats square = x;
  for (int bit = 0; bit < kBits; ++bit, square = hn::Mul(square, square))
    product = hn::IfThenElse(hn::TestBit(times, splat(1 << bit)), hn::Mul(product, square), product);
  const Mask stays_whole = hn::And(hn::Eq(hn::Round(x), x), hn::Le(product, splat(0x1p24F)));
  const Mask exact =
      hn::And(hn::Eq(hn::ConvertTo(kF, times), y), hn::Or(stays_whole, hn::Eq(times, splat(1))));
  return hn::IfThenElse(exact, product, exp2_of_product(y, precise_log2(n, f)));
}

constexpr const char* kLength = R"(fn finite_length(a: f32, b: f32) -> f32 {
  let most = max(abs(a), abs(b));
  let scale = select(select(1.0, 0x1p-80f, most > 0x1p40f), 0x1p90f, most < 0x1p-40f);
  let scaled = bitcast<vec2f>(bitcast<vec2u>(vec2(a, b) * scale) | vec2(job.zero));
  return sqrt(dot(scaled, scaled)) / scale;
}
)";

inline Floats finite_length(const Floats& a, const Floats& b) {
  return {term("finite_length", {a.term, b.term}, kLength)};
}

// Exact, in integers: a's mantissa times 2^gap, modulo b's. It is asked only for a >= b. It has no loop,
// which would count against kMaxLoop in every shader that it is part of. A float quotient is at most 8 out.
constexpr const char* kRemainder = R"(fn product_modulo(a: u32, b: u32, modulus: u32) -> u32 {
  let quotient = u32(f32(a) * f32(b) / f32(modulus));
  return (a * b - (quotient - 16u) * modulus) % modulus;
}
fn positive_remainder(a: f32, b: f32) -> f32 {
  let bits = bitcast<vec2u>(vec2(a, b));
  let exponents = bits >> vec2(23u);
  let mantissas = (bits & vec2(0x7fffffu)) | vec2(0x800000u);
  let gap = exponents.x - exponents.y;
  var power = (1u << (gap >> 3u)) % mantissas.y;
  power = product_modulo(power, power, mantissas.y);
  power = product_modulo(power, power, mantissas.y);
  power = product_modulo(power, power, mantissas.y);
  let rest = product_modulo(power, (mantissas.x << (gap & 7u)) % mantissas.y, mantissas.y);
  let scaled = ldexp(f32(rest) * 0x1p-23f, i32(exponents.y) - 127);
  return select(scaled, bitcast<f32>(0x7fc00000u | job.zero), any(exponents == vec2(255u)) || exponents.y == 0u);
}
)";

inline Floats positive_remainder(const Floats& a, const Floats& b) {
  return {term("positive_remainder", {a.term, b.term}, kRemainder)};
}

// Payne and Hanek's reduction. The mantissa times the 96 bits of 2 / pi that matter at this exponent gives
// the quarter turns in fixed point, with two whole bits. The rest is multiplied by pi / 2 in integers too, so
// that it is rounded once.
constexpr const char* kAngles = R"(fn high_product(a: u32, b: u32) -> u32 {
  let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (((a & 0xffffu) * (b >> 16u) + (middle & 0xffffu)) >> 16u);
}
fn reduce_angle(x: f32) -> vec3f {
  let bits = bitcast<u32>(x) & 0x7fffffffu;
  if (bits >= 0x7f800000u) { return vec3(0.0, bitcast<f32>(0x7fc00000u | job.zero), 0.0); }
  if (bits < 0x3f490fdbu) { return vec3(0.0, x, 0.0); }
  const digits = array(0u, 0xa2f9836eu, 0x4e441529u, 0xfc2757d1u, 0xf534ddc0u, 0xdb629599u, 0x3c439041u, 0xfe5163abu);
  let start = (bits >> 23u) - 120u;
  let at = start >> 5u;
  let shift = vec3(start & 31u);
  let window = (vec3(digits[at], digits[at + 1u], digits[at + 2u]) << shift) |
               ((vec3(digits[at + 1u], digits[at + 2u], digits[at + 3u]) >> vec3(1u)) >> (31u - shift));
  let mantissa = (bits & 0x7fffffu) | 0x800000u;
  let carried = high_product(mantissa, window.z);
  var low = mantissa * window.y + carried;
  var high = mantissa * window.x + high_product(mantissa, window.y) + u32(low < carried);
  let turns = (high + 0x20000000u) >> 30u;
  high -= turns << 30u;
  let before = i32(high) < 0;
  if (before) { high = ~high; low = ~low; }
  let zeros = countLeadingZeros(high | 1u);
  let leading = (high << zeros) | (low >> (32u - zeros));
  let angle = high_product(leading, 0xc90fdaa2u);
  let rounded = bitcast<f32>(bitcast<u32>(f32(angle)) | job.zero);
  let rest = vec2(rounded, f32(i32(angle - u32(rounded)))) * bitcast<f32>((98u - zeros) << 23u);
  return vec3(f32(turns), select(rest, -rest, before)) * sign(x);
}
fn quarter_turns(x: f32) -> i32 { return i32(reduce_angle(x).x); }
fn past_quarter_turns(x: f32) -> f32 { return reduce_angle(x).y; }
fn lost_of_angle(x: f32) -> f32 { return reduce_angle(x).z; }
)";

inline Ints quarter_turns(const Floats& x) { return {term("quarter_turns", {x.term}, kAngles)}; }
inline Floats past_quarter_turns(const Floats& x) { return {term("past_quarter_turns", {x.term}, kAngles)}; }

// Near a pole a unit in the last place is large, so this puts back what the angle and the quotient lost.
inline Floats tangent(const Floats& x, const Floats& sine, const Floats& cosine) {
  const Floats lost{term("lost_of_angle", {x.term}, kAngles)};
  const Floats rough = as_rounded(hn::Div(sine, cosine));
  const Floats excess = hn::Div(product_past(rough, cosine, sine), cosine);
  return hn::Add(rough, as_rounded(madd(lost, madd(rough, rough, splat(1.0F)), hn::Neg(excess))));
}

// That reduction is exact at any size.
using LaneFunction = double (*)(double, double);
inline Floats unless_huge(const Floats& /*x*/, const Floats& usual, LaneFunction /*function*/) {
  return usual;
}

}  // namespace fuselane::wgsl::math
