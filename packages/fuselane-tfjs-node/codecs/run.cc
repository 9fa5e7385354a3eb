// Reads a command out of its slots. src/image/ has checked the options.
#include "codecs.h"

namespace codecs {
namespace {

// The same numbers as in src/image/host.ts.
enum class Command : uint8_t {
  kDecodeJpeg,
  kDecodePng,
  kDecodeGif,
  kDecodeBmp,
  kDecodeWebp,
  kEncodeJpeg,
  kEncodePng
};

// Converts to each field of a struct in turn.
class Slots {
 public:
  explicit Slots(const double* first) : next_(first) {}

  template <typename T>
  operator T() {
    return static_cast<T>(*next_++);
  }

 private:
  const double* next_;
};

Shape decode(Command command, Slots& in, Bytes file) {
  const DecodeOptions options{in, in};
  switch (command) {
    case Command::kDecodeJpeg:
      return decode_jpeg(file, options.channels, {in, in, in, in, in});
    case Command::kDecodePng:
      return decode_png(file, options.channels);
    case Command::kDecodeGif:
      return decode_gif(file, options);
    case Command::kDecodeBmp:
      return decode_bmp(file, options.channels);
    default:
      return decode_webp(file, options);
  }
}

void encode(Command command, Slots& in, Bytes input) {
  const Shape shape{1, in, in, in};
  check_size("image", shape);
  if (input.size() < shape.frame_size()) fail("%zu values do not fill the image", input.size());
  const Bytes pixels = input.first(shape.frame_size());
  if (command == Command::kEncodePng) return encode_png(pixels, shape, in);
  encode_jpeg(pixels, shape, {in, in, in, in, in, in, in}, input.subspan(pixels.size()));
}

}  // namespace

void run(double* slots, Bytes input) {
  Slots in(slots + 1);
  const auto command = static_cast<Command>(static_cast<int>(slots[0]));
  if (command >= Command::kEncodeJpeg) return encode(command, in, input);
  const Shape shape = decode(command, in, input);
  slots[0] = shape.frames;
  slots[1] = shape.height;
  slots[2] = shape.width;
  slots[3] = shape.channels;
}

}  // namespace codecs
