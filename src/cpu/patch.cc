#include "cpu/patch.h"

#include "cpu/matrix_copy.h"

namespace fuselane {

PatchAxis PatchAxis::in_place(const Window& window, Index input_size) {
  return {window, true, input_size, window.stride, window.dilation};
}

PatchAxis PatchAxis::copied(const Window& window, Index outputs) {
  const Index dense_size = (outputs - 1) * window.stride + window.span();
  const Index sparse_size = outputs * window.taps;
  if (dense_size <= 2 * sparse_size) return in_place(window, dense_size);
  return {window, false, sparse_size, window.taps, 1};
}

namespace {

// Writes `count` pixels from column `first` on, of which those outside the image are zeros.
void fill_run(const Kernels& kernels, const Image& image, const float* row, Index first, Index count,
              float* to) {
  const Index channels = image.channels;
  const Index begin = std::clamp<Index>(-first, 0, count);
  const Index end = std::clamp(image.width - first, begin, count);
  zero_matrix(kernels, {to, 0}, 1, begin * channels);
  if (end > begin) {
    const Index rows = channels == image.pixel_stride ? 1 : end - begin;
    copy_matrix(kernels, {row + (first + begin) * image.pixel_stride, image.pixel_stride},
                {to + begin * channels, channels}, rows, (end - begin) / rows * channels);
  }
  zero_matrix(kernels, {to + end * channels, 0}, 1, (count - end) * channels);
}

}  // namespace

void fill_patch(const Kernels& kernels, const Image& image, const PatchAxis& y, const PatchAxis& x,
                const Band& band, float* patch) {
  const Index width = x.used(band.width);
  const Index run = x.dense ? width : 1;
  for (Index at = 0; at < y.used(band.height); ++at, patch += x.size * image.channels) {
    const Index source = y.source(band.y, at);
    if (source < 0 || source >= image.height) {
      zero_matrix(kernels, {patch, 0}, 1, width * image.channels);
      continue;
    }
    const float* row = image.data + source * image.width * image.pixel_stride;
    for (Index column = 0; column < width; column += run) {
      fill_run(kernels, image, row, x.source(band.x, column), run, patch + column * image.channels);
    }
  }
}

}  // namespace fuselane
