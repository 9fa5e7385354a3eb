// Reductions along one axis, and softmax.
#include "kernels/arithmetic.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

constexpr size_t kStrip = 4;

// Folds n rows of `Vectors` vectors, for n of 1 or more. Halving long runs keeps a sum's rounding error
// to the order of log n.
template <class Op, size_t Vectors, class T>
void fold(const T* in, size_t n, size_t stride, Vector<T>* out) {
  constexpr size_t kRun = 64;
  Vector<T> part[Vectors];
  if (n > kRun) {
    fold<Op, Vectors>(in, n / 2, stride, out);
    fold<Op, Vectors>(in + n / 2 * stride, n - n / 2, stride, part);
    FL_UNROLL for (size_t v = 0; v < Vectors; ++v) out[v] = Op::of(out[v], part[v]);
    return;
  }
  FL_UNROLL for (size_t v = 0; v < Vectors; ++v) part[v] = load(in + v * kLanes);
  for (size_t i = 1; i < n; ++i) {
    FL_UNROLL for (size_t v = 0; v < Vectors; ++v) part[v] =
        Op::of(part[v], load(in + i * stride + v * kLanes));
  }
  FL_UNROLL for (size_t v = 0; v < Vectors; ++v) out[v] = part[v];
}

// Leaves the fold of all the lanes in the first.
template <class Op, size_t Distance = kLanes / 2, class V>
HWY_INLINE V fold_lanes(V x) {
  x = Op::of(x, hn::SlideDownLanes(hn::DFromV<V>(), x, Distance));
  if constexpr (Distance > 1) x = fold_lanes<Op, Distance / 2>(x);
  return x;
}

template <class Op, class T>
HWY_INLINE T fold_row(const T* in, size_t n, T identity) {
  Vector<T> result = splat(identity);
  const size_t strips = n / (kStrip * kLanes);
  if (strips > 0) {
    Vector<T> part[kStrip];
    fold<Op, kStrip>(in, strips, kStrip * kLanes, part);
    result = Op::of(Op::of(part[0], part[1]), Op::of(part[2], part[3]));
  }
  for (size_t at = strips * kStrip * kLanes; at < n; at += kLanes) {
    const auto inside = hn::FirstN(hn::ScalableTag<T>(), n - at);
    result = Op::of(result, hn::IfThenElse(inside, load(in + at), splat(identity)));
  }
  return hn::GetLane(fold_lanes<Op>(result));
}

template <class Op, class T>
void fold_all(const ReduceArgs args, T identity) {
  const T* in = static_cast<const T*>(args.in);
  T* out = static_cast<T*>(args.out);
  for (size_t i = 0; i < args.outer; ++i, in += args.n * args.stride, out += args.stride) {
    if (args.stride == 1) {
      *out = fold_row<Op>(in, args.n, identity);
      continue;
    }
    Vector<T> part[kStrip];
    size_t at = 0;
    for (; at + kStrip * kLanes <= args.columns; at += kStrip * kLanes) {
      fold<Op, kStrip>(in + at, args.n, args.stride, part);
      FL_UNROLL for (size_t v = 0; v < kStrip; ++v) store(part[v], out + at + v * kLanes);
    }
    for (; at < args.columns; at += kLanes) {
      fold<Op, 1>(in + at, args.n, args.stride, part);
      store(part[0], out + at, args.columns - at);
    }
  }
}

// The best value that each lane has seen, and where it first was. A NaN is never taken.
template <bool kMax, class T>
struct Best {
  static constexpr T kWorst = kMax ? kLowest<T> : kHighest<T>;
  Vector<T> value;
  Ints index;

  static HWY_INLINE Best none() { return {splat(kWorst), splat(INT32_MAX)}; }

  // Candidates come last to first, so that the first of equals stays, even if it is the worst there is.
  template <class Mask>
  HWY_INLINE void offer(Vector<T> x, Ints at, Mask inside) {
    const auto wins = hn::And(inside, kMax ? hn::Ge(x, value) : hn::Le(x, value));
    value = hn::IfThenElse(wins, x, value);
    index = hn::IfThenElse(hn::RebindMask(kI, wins), at, index);
  }
  HWY_INLINE void offer(Vector<T> x, Ints at) { offer(x, at, hn::FirstN(hn::ScalableTag<T>(), kLanes)); }

  // 0 where every candidate was NaN.
  static HWY_INLINE Ints found(Ints at) { return hn::IfThenZeroElse(hn::Eq(at, splat(INT32_MAX)), at); }

  static HWY_INLINE int32_t in_row(const T* in, size_t n) {
    const hn::ScalableTag<T> d;
    Best best = none();
    size_t at = (n - 1) / kLanes * kLanes;
    Ints lanes = hn::Iota(kI, static_cast<int32_t>(at));
    best.offer(load(in + at), lanes, hn::FirstN(d, n - at));
    while (at > 0) {
      at -= kLanes;
      lanes = hn::Sub(lanes, splat(int32_t{kLanes}));
      best.offer(load(in + at), lanes);
    }
    const auto wins =
        hn::Eq(best.value, kMax ? hn::MaxOfLanes(d, best.value) : hn::MinOfLanes(d, best.value));
    return hn::GetLane(
        found(hn::MinOfLanes(kI, hn::IfThenElse(hn::RebindMask(kI, wins), best.index, splat(INT32_MAX)))));
  }
};

template <bool kMax, class T>
void find_all(const ReduceArgs args) {
  using Search = Best<kMax, T>;
  const T* in = static_cast<const T*>(args.in);
  auto* out = static_cast<int32_t*>(args.out);
  for (size_t i = 0; i < args.outer; ++i, in += args.n * args.stride, out += args.stride) {
    if (args.stride == 1) {
      *out = Search::in_row(in, args.n);
      continue;
    }
    for (size_t at = 0; at < args.columns; at += kLanes) {
      Search best = Search::none();
      for (size_t row = args.n; row-- > 0;) {
        best.offer(load(in + row * args.stride + at), splat(static_cast<int32_t>(row)));
      }
      store(Search::found(best.index), out + at, args.columns - at);
    }
  }
}

// May lose a NaN, which reaches a softmax through its sum anyway.
struct Larger {
  static HWY_INLINE Floats of(Floats a, Floats b) { return at_least(a, b); }
};

template <class T>
void reduce_typed(const ReduceArgs& args) {
  switch (args.op) {
    case ReduceOp::kSum:
      return fold_all<arithmetic::Add>(args, T{0});
    case ReduceOp::kProd:
      return fold_all<arithmetic::Mul>(args, T{1});
    case ReduceOp::kMax:
      return fold_all<arithmetic::Maximum>(args, kLowest<T>);
    case ReduceOp::kMin:
      return fold_all<arithmetic::Minimum>(args, kHighest<T>);
    case ReduceOp::kArgMax:
      return find_all<true, T>(args);
    case ReduceOp::kArgMin:
      return find_all<false, T>(args);
  }
}

}  // namespace

void reduce(const ReduceArgs& args) {
  args.integer ? reduce_typed<int32_t>(args) : reduce_typed<float>(args);
}

void softmax(const float* in, float* out, size_t rows, size_t n) {
  for (size_t row = 0; row < rows; ++row, in += n, out += n) {
    const Floats peak = splat(fold_row<Larger>(in, n, -kInfinity));
    // The last vector stays in a register: loading one that was partly stored would stall.
    const size_t last = (n - 1) / kLanes * kLanes;
    transform(last, out,
              [&](size_t at) HWY_ATTR { return math::exp_nonpositive(hn::Sub(load(in + at), peak)); });
    const Floats tail =
        hn::IfThenElseZero(hn::FirstN(kF, n - last), math::exp_nonpositive(hn::Sub(load(in + last), peak)));
    const float sum =
        hn::ReduceSum(kF, tail) + (last > 0 ? fold_row<arithmetic::Add>(out, last, 0.0F) : 0.0F);
    const Floats scale = splat(1.0F / sum);
    transform(last, out, [&](size_t at) HWY_ATTR { return hn::Mul(load(out + at), scale); });
    store(hn::Mul(tail, scale), out + last, n - last);
  }
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
