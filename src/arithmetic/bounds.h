// The activations that every tile applies. ops.h says what comes before the files of this folder.
#pragma once

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {

// These keep a NaN in either.
HWY_INLINE Floats maximum(Floats a, Floats b) { return hn::IfThenElse(hn::IsNaN(b), b, at_least(a, b)); }
HWY_INLINE Floats minimum(Floats a, Floats b) { return hn::IfThenElse(hn::IsNaN(b), b, at_most(a, b)); }
HWY_INLINE Ints maximum(Ints a, Ints b) { return hn::Max(a, b); }
HWY_INLINE Ints minimum(Ints a, Ints b) { return hn::Min(a, b); }

HWY_INLINE Floats sloped(Floats x, Floats slope) {
  return hn::IfThenElse(hn::Lt(x, hn::Zero(kF)), hn::Mul(x, slope), x);
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
