// The vector vocabulary of the kernels. Each kernel source is compiled once for every instruction set, into
// the namespace FL_ISA. Highway's target attributes turn the instructions on, not compiler flags: those
// would also reach the standard library's inline functions, of which the linker keeps any one copy.
#pragma once

#include <hwy/highway.h>

#include <limits>

#include "kernels/kernels.h"

#define FL_UNROLL _Pragma("GCC unroll 32")
#define FL_NO_UNROLL _Pragma("GCC unroll 1")

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kF;
constexpr hn::ScalableTag<int32_t> kI;
using Floats = hn::Vec<hn::ScalableTag<float>>;
using Ints = hn::Vec<hn::ScalableTag<int32_t>>;

constexpr size_t kLanes = hn::MaxLanes(kF);
static_assert(kLanes <= kMaxLanes);
// WebAssembly has to suit x86 hosts too.
constexpr bool kManyRegisters = HWY_REGISTERS >= 32 && !HWY_ARCH_WASM;
// V8 before version 13, which is what runs the plain SIMD build, does all of a block's loads before any of
// its arithmetic. The operands then need registers too, so its tiles are smaller.
#if HWY_ARCH_WASM && !defined(__wasm_relaxed_simd__)
constexpr bool kLoadsFirst = true;
#else
constexpr bool kLoadsFirst = false;
#endif
constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <class T>
using Vector = hn::Vec<hn::ScalableTag<T>>;

template <class T>
constexpr T kLowest = std::is_same_v<T, float> ? T(-kInfinity) : std::numeric_limits<T>::lowest();
template <class T>
constexpr T kHighest = std::is_same_v<T, float> ? T(kInfinity) : std::numeric_limits<T>::max();

HWY_INLINE Floats splat(float value) { return hn::Set(kF, value); }
HWY_INLINE Ints splat(int32_t value) { return hn::Set(kI, value); }

template <class T>
HWY_INLINE auto load(const T* from) {
  return hn::LoadU(hn::ScalableTag<T>(), from);
}

template <class V, class T>
HWY_INLINE void store(V value, T* to) {
  hn::StoreU(value, hn::DFromV<V>(), to);
}

// For fewer lanes than the vector has. AVX2 has a masked store, but on AMD it is slower than these branches.
template <class V, class T>
HWY_INLINE void store_in_halves(V value, T* to, size_t count) {
  const hn::Half<hn::DFromV<V>> half;
  constexpr size_t kHalf = hn::MaxLanes(half);
  auto rest = hn::LowerHalf(half, value);
  if ((count & kHalf) != 0) {
    store(rest, to);
    to += kHalf;
    rest = hn::UpperHalf(half, value);
  }
  if constexpr (kHalf > 1) store_in_halves(rest, to, count);
}

// Stores `count` lanes, or all of them if that is more.
template <class V, class T>
HWY_INLINE void store(V value, T* to, size_t count) {
  if (count >= kLanes) return store(value, to);
  if constexpr (HWY_TARGET == HWY_AVX3) {
    hn::StoreN(value, hn::DFromV<V>(), to, count);
  } else {
    store_in_halves(value, to, count);
  }
}

// Fills `out` with `vector_at(index)`. Working on several at once hides a long function's latency.
template <class T, class Function>
HWY_INLINE HWY_FLATTEN void transform(size_t count, T* out, const Function& vector_at) {
  constexpr size_t kWays = 4;
  size_t at = 0;
  for (; at + kWays * kLanes <= count; at += kWays * kLanes) {
    Vector<T> results[kWays];
    FL_UNROLL for (size_t way = 0; way < kWays; ++way) results[way] = vector_at(at + way * kLanes);
    FL_UNROLL for (size_t way = 0; way < kWays; ++way) store(results[way], out + at + way * kLanes);
  }
  FL_NO_UNROLL for (; at < count; at += kLanes) store(vector_at(at), out + at, count - at);
}

// a * b + c, fused where the target can.
HWY_INLINE Floats madd(Floats a, Floats b, Floats c) {
#ifdef __wasm_relaxed_simd__
  return Floats{__builtin_wasm_relaxed_madd_f32x4(a.raw, b.raw, c.raw)};
#else
  return hn::MulAdd(a, b, c);
#endif
}

// These keep a NaN in `x`, and ignore one in `bound`. On x86 and WebAssembly Max and Min give their second
// operand for a NaN, but on Arm they give the number.
#if HWY_ARCH_X86 || HWY_ARCH_WASM
HWY_INLINE Floats at_least(Floats x, Floats bound) { return hn::Max(bound, x); }
HWY_INLINE Floats at_most(Floats x, Floats bound) { return hn::Min(bound, x); }
#else
HWY_INLINE Floats at_least(Floats x, Floats bound) { return hn::IfThenElse(hn::Lt(x, bound), bound, x); }
HWY_INLINE Floats at_most(Floats x, Floats bound) { return hn::IfThenElse(hn::Gt(x, bound), bound, x); }
#endif
HWY_INLINE Ints at_least(Ints x, Ints bound) { return hn::Max(x, bound); }
HWY_INLINE Ints at_most(Ints x, Ints bound) { return hn::Min(x, bound); }

// Stops a compiler from simplifying across this value. The CPU build never lets it.
HWY_INLINE Floats as_rounded(Floats x) { return x; }
// Rounded correctly, as every division on a CPU is.
HWY_INLINE Floats quotient(Floats a, Floats b) { return hn::Div(a, b); }

// The widest panel of the GEMM, in vectors.
constexpr size_t kPanelVectors = kManyRegisters ? 4 : 2;

// The table's entries.
void gemm(const GemmArgs& args);
void gemm_row(const GemmArgs& args);
void gemm_column(const GemmArgs& args);
void gemm_gathered(const GemmArgs& args);
void winograd_filter(Index outputs, const WinogradFilterArgs& args);
void winograd_input(Index outputs, const WinogradInputArgs& args);
bool winograd_output(Index outputs, const WinogradOutputArgs& args);
void depthwise(const DepthwiseArgs& args);
void pool(const PoolArgs& args);
void resize(const ResizeArgs& args);
void reduce(const ReduceArgs& args);
void softmax(const float* in, float* out, size_t rows, size_t n);
void copy(const CopyArgs& args);
MapKernel map(MapOp op, bool integer);
extern const FftKernels kFftKernels;
extern const FoPoolKernels kFoPoolKernels;
extern const SortKernels kSortKernels;
extern const SumKernels kSumKernels;
extern const TapKernels kTapKernels;
extern const WarpKernels kWarpKernels;

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();

#include "arithmetic/bounds.h"
