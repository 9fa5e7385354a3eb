// The elementwise ops on vectors: the steps that a CPU takes in float64, and then the shared definitions.
#pragma once

#include <cmath>

#include "kernels/doubles.h"
// After the vocabulary.
#include "arithmetic/exponential.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA::math {

// (2^n * (1 + f))^y. Its error is a small part of a float's last place, so a power that a float can hold
// comes out exact. Both polynomials are minimax fits.
// NOLINTBEGIN(modernize-use-std-numbers): fitted coefficients, which only lie near those constants.
HWY_INLINE Doubles power_of_parts(Doubles n, Doubles f, Doubles y) {
  const Doubles s = hn::Div(f, hn::Add(f, wide(2)));
  const Doubles series = polynomial(hn::Mul(s, s), 2.885390081790147, 0.9617966732759526, 0.5770835961090449,
                                    0.4116721149690661, 0.3407403410995644);
  const Doubles t = hn::Clamp(hn::Mul(y, hn::MulAdd(s, series, n)), wide(-200), wide(200));
  const Doubles shifted = hn::Add(t, wide(kRoundingShift));
  const Doubles r = hn::Sub(t, hn::Sub(shifted, wide(kRoundingShift)));
  const Doubles mantissa = polynomial(r, 1.0, 0.6931472028550828, 0.24022647913635417, 0.05550332471107979,
                                      0.009618437356978024, 0.0013398874418694775, 0.0001535336208334049);
  const hn::ScalableTag<uint64_t> bits;
  return hn::BitCast(kD, hn::Add(hn::BitCast(bits, mantissa), hn::ShiftLeft<52>(hn::BitCast(bits, shifted))));
}
// NOLINTEND(modernize-use-std-numbers)

HWY_INLINE Floats positive_power(Floats /*x*/, Floats n, Floats f, Floats y) {
  return in_doubles<power_of_parts>(n, f, y);
}

HWY_INLINE Doubles length(Doubles a, Doubles b) { return hn::Sqrt(hn::MulAdd(a, a, hn::Mul(b, b))); }

HWY_INLINE Floats finite_length(Floats a, Floats b) { return in_doubles<length>(a, b); }

// Up to here, the quarter turns' product with the first part of pi / 2 is exact.
constexpr float kLargestAngle = 0x1p26F;

HWY_INLINE Doubles shifted_quarters(Doubles x) {
  return hn::MulAdd(x, wide(2 * std::numbers::inv_pi), wide(kRoundingShift));
}

HWY_INLINE Doubles past_quarters(Doubles x) {
  const Doubles n = hn::Sub(shifted_quarters(x), wide(kRoundingShift));
  return hn::NegMulAdd(n, wide(0x1.10b4611a62633p-30), hn::NegMulAdd(n, wide(0x1.921fb54p0), x));
}

HWY_INLINE Ints quarter_turns(Floats x) {
  return hn::ConcatEven(kI, hn::BitCast(kI, shifted_quarters(upper(x))),
                        hn::BitCast(kI, shifted_quarters(lower(x))));
}

HWY_INLINE Floats past_quarter_turns(Floats x) { return in_doubles<past_quarters>(x); }

HWY_INLINE Floats unless_huge(Floats x, Floats usual, LaneFunction function) {
  return except_where(hn::Gt(hn::Abs(x), splat(kLargestAngle)), usual, function, x, x);
}

// Exact while the quotient is below this, as its product with b then fits a double.
constexpr float kLargestQuotient = 0x1p28F;

HWY_INLINE Doubles left_over(Doubles a, Doubles b) { return hn::NegMulAdd(hn::Floor(hn::Div(a, b)), b, a); }

HWY_INLINE Floats positive_remainder(Floats a, Floats b) {
  return except_where(
      hn::Gt(a, hn::Mul(b, splat(kLargestQuotient))), in_doubles<left_over>(a, b),
      [](double x, double y) { return std::fmod(x, y); }, a, b);
}

}  // namespace fuselane::FL_ISA::math
HWY_AFTER_NAMESPACE();

#include "arithmetic/ops.h"
