// BMP, of the kinds that TensorFlow reads: uncompressed rows of 8, 24 or 32 bits a pixel.
#include <cstring>

#include "codecs.h"

namespace codecs {
namespace {

// Where the fields lie in the file.
constexpr size_t kPixelsAt = 10, kHeaderSize = 14, kWidth = 18, kHeight = 22, kBits = 28, kCompression = 30,
                 kMasks = 54;
constexpr uint32_t kUncompressed = 0, kBitFields = 3;

// BMP is little-endian, and so is every target.
template <typename T>
T field(Bytes file, size_t offset) {
  if (file.size() < offset + sizeof(T)) fail_cut_short("BMP", file);
  T value;
  std::memcpy(&value, &file[offset], sizeof(T));
  return value;
}

// Returns the bytes of a pixel.
int check_kind(Bytes file) {
  const auto refuse = [](const char* kind, unsigned number) {
    fail("the BMP has %s %u, and only uncompressed BGR(A) or 8-bit ones are decoded: save it as a PNG", kind,
         number);
  };
  const auto header_size = field<uint32_t>(file, kHeaderSize);
  if (header_size < 40) refuse("a header of size", header_size);
  const auto bits = field<uint16_t>(file, kBits);
  if (bits != 8 && bits != 24 && bits != 32) refuse("a bit depth of", bits);
  const auto compression = field<uint32_t>(file, kCompression);
  const bool is_bgr = compression == kBitFields && bits == 32 && field<uint32_t>(file, kMasks) == 0xff0000 &&
                      field<uint32_t>(file, kMasks + 4) == 0xff00 &&
                      field<uint32_t>(file, kMasks + 8) == 0xff;
  if (compression != kUncompressed && !is_bgr) refuse("compression method", compression);
  return bits / 8;
}

}  // namespace

Shape decode_bmp(Bytes file, int channels) {
  const int stored = check_kind(file);
  const int64_t signed_height = field<int32_t>(file, kHeight);
  const Shape shape{1, std::abs(signed_height), field<int32_t>(file, kWidth),
                    channels == 0 ? stored : channels};
  check_size("BMP", shape);
  const int64_t start = field<uint32_t>(file, kPixelsAt);
  const int64_t stride = (shape.width * stored + 3) / 4 * 4;
  if (start + stride * shape.height > std::ssize(file)) fail_cut_short("BMP", file);

  int32_t* __restrict out = allocate_picture("BMP", shape);
  // As in TensorFlow, an 8-bit pixel is a grey level, whatever the palette says.
  const int green = stored == 1 ? 0 : 1;
  const int red = 2 * green;
  for (int64_t y = 0; y < shape.height; ++y) {
    const uint8_t* pixel = &file[start + stride * (signed_height < 0 ? y : shape.height - 1 - y)];
    for (int64_t x = 0; x < shape.width; ++x, pixel += stored, out += shape.channels) {
      out[0] = pixel[red];
      if (shape.channels == 1) continue;
      out[1] = pixel[green];
      out[2] = pixel[0];
      if (shape.channels == 4) out[3] = stored == 4 ? pixel[3] : 255;
    }
  }
  return shape;
}

}  // namespace codecs
