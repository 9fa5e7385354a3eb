// The steps that kernels/arithmetic.h takes in float64, which WGSL lacks.
#pragma once

#include "wgsl/vocabulary.h"
// After the vocabulary.
#include "arithmetic/exponential.h"

namespace fuselane::wgsl::math {

// A whole power is a product, so that 10^3 is 1000. Otherwise the large part of y log2 x is kept apart, and
// what its product rounded away is put back.
constexpr const char* kPower = R"(fn positive_power(x: f32, exponent: f32, mantissa: f32, y: f32) -> f32 {
  if (y == round(y) && abs(y) <= 16.0 && abs(exponent) <= 6.0) {
    var product = 1.0;
    for (var i = 0.0; i < abs(y); i += 1.0) { product *= x; }
    return select(product, 1.0 / product, y < 0.0);
  }
  let large = bitcast<f32>(bitcast<u32>(y * exponent) | job.zero);
  let small = y * mantissa;
  let total = y * (exponent + mantissa);
  if (total >= 128.0) { return bitcast<f32>(0x7f800000u | job.zero); }
  if (total < -126.0) { return 0.0; }
  let whole = round(total);
  let rest = bitcast<f32>(bitcast<u32>(large - whole) | job.zero) + (small + fma(y, exponent, -large));
  let half = floor(0.5 * whole);
  return ldexp(ldexp(exp2(rest), i32(half)), i32(whole - half));
}
)";

inline Floats positive_power(const Floats& x, const Floats& n, const Floats& f, const Floats& y) {
  const Floats mantissa = hn::Mul(log1p(f), splat(std::numbers::log2e_v<float>));
  return {term("positive_power", {x.term, n.term, mantissa.term, y.term}, kPower)};
}

constexpr const char* kLength = R"(fn finite_length(a: f32, b: f32) -> f32 {
  let most = max(abs(a), abs(b));
  let scale = select(select(1.0, 0x1p-70f, most > 0x1p60f), 0x1p70f, most < 0x1p-60f);
  let scaled = bitcast<vec2f>(bitcast<vec2u>(vec2(a, b) * scale) | vec2(job.zero));
  return sqrt(dot(scaled, scaled)) / scale;
}
)";

inline Floats finite_length(const Floats& a, const Floats& b) {
  return {term("finite_length", {a.term, b.term}, kLength)};
}

// Long division of the mantissas, which is exact. It is asked only for a >= b.
constexpr const char* kRemainder = R"(fn positive_remainder(a: f32, b: f32) -> f32 {
  let bits = bitcast<vec2u>(vec2(a, b));
  if (any(bits >= vec2(0x7f800000u)) || bits.y == 0u) { return bitcast<f32>(0x7fc00000u | job.zero); }
  let exponents = max(bits >> vec2(23u), vec2(1u));
  let mantissas = bits - ((exponents - 1u) << vec2(23u));
  var rest = mantissas.x % mantissas.y;
  for (var left = i32(exponents.x) - i32(exponents.y); left > 0; left -= 8) {
    rest = (rest << u32(min(left, 8))) % mantissas.y;
  }
  return ldexp(f32(rest) * 0x1p-23f, i32(exponents.y) - 127);
}
)";

inline Floats positive_remainder(const Floats& a, const Floats& b) {
  return {term("positive_remainder", {a.term, b.term}, kRemainder)};
}

// Payne and Hanek's reduction. The mantissa times the 96 bits of 2 / pi that matter at this exponent gives
// the quarter turns in fixed point, with two whole bits.
constexpr const char* kAngles = R"(fn high_product(a: u32, b: u32) -> u32 {
  let middle = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
  return (a >> 16u) * (b >> 16u) + (middle >> 16u) + (((a & 0xffffu) * (b >> 16u) + (middle & 0xffffu)) >> 16u);
}
fn reduce_angle(x: f32) -> vec2f {
  let bits = bitcast<u32>(x) & 0x7fffffffu;
  if (bits >= 0x7f800000u) { return vec2(0.0, bitcast<f32>(0x7fc00000u | job.zero)); }
  if (bits < 0x3f490fdbu) { return vec2(0.0, x); }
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
  let rest = fma(f32(low), 0x1p-32f, f32(high)) * 0x1.921fb6p-30f;
  return vec2(f32(turns), select(rest, -rest, before)) * sign(x);
}
fn quarter_turns(x: f32) -> i32 { return i32(reduce_angle(x).x); }
fn past_quarter_turns(x: f32) -> f32 { return reduce_angle(x).y; }
)";

inline Ints quarter_turns(const Floats& x) { return {term("quarter_turns", {x.term}, kAngles)}; }
inline Floats past_quarter_turns(const Floats& x) { return {term("past_quarter_turns", {x.term}, kAngles)}; }

// That reduction is exact at any size.
using LaneFunction = double (*)(double, double);
inline Floats unless_huge(const Floats& /*x*/, const Floats& usual, LaneFunction /*function*/) {
  return usual;
}

}  // namespace fuselane::wgsl::math
