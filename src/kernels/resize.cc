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
  const size_t padded = round_up(channels, kLanes);
  float* const out = args.out;
  for (size_t x = 0, at = 0; at < size; ++x, at += channels) {
    const Sample sample = args.xs[x];
    const Floats right = splat(sample.weight);
    const float* const corners[] = {top + sample.first, top + sample.second, bottom + sample.first,
                                    bottom + sample.second};
    // Whole vectors where the row has room: the next pixel overwrites the excess.
    transform(HWY_MIN(padded, size - at), out + at, [&](size_t c) HWY_ATTR {
      return lerp(lerp(load(corners[0] + c), load(corners[1] + c), right),
                  lerp(load(corners[2] + c), load(corners[3] + c), right), down);
    });
  }
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
