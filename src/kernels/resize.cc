// One output row of a bilinear resize, vectorised over channels.
#include "kernels/simd.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

HWY_INLINE Floats lerp(Floats a, Floats b, Floats weight) { return madd(hn::Sub(b, a), weight, a); }

}  // namespace

void resize(const ResizeArgs& args) {
  const float* top = args.image + args.y.first;
  const float* bottom = args.image + args.y.second;
  const Floats down = splat(args.y.weight);
  const size_t channels = args.channels;
  const size_t size = args.width * channels;
  float* const out = args.out;
  for (size_t x = 0, at = 0; at < size; ++x, at += channels) {
    const Sample sample = args.xs[x];
    const Floats right = splat(sample.weight);
    for (size_t c = 0; c < channels; c += kLanes) {
      const Floats upper = lerp(load(top + sample.first + c), load(top + sample.second + c), right);
      const Floats lower = lerp(load(bottom + sample.first + c), load(bottom + sample.second + c), right);
      // A whole vector where the row has room: the next pixel overwrites the excess.
      store(lerp(upper, lower, down), out + at + c, size - at - c);
    }
  }
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
