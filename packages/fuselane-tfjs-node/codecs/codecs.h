// The picture codecs: libjpeg-turbo, libpng, Wuffs and libwebp, set up to give TensorFlow's pixels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <span>

namespace codecs {

using Bytes = std::span<const uint8_t>;

// ---- What a host (addon.cc or wasm.cc) provides.

// Leaves the codecs, through the libraries' frames if need be. The addon unwinds; WebAssembly runs no
// destructor, and its instance is thrown away.
[[noreturn]] void leave(const char* message);

// The memory of the command's result. It holds an earlier picture, so every byte must be written.
void* allocate_output(size_t bytes);

// ---- What a host calls.

constexpr int kSlots = 16;

// Runs the command in `slots`, and leaves the shape of a decoded picture there.
void run(double* slots, Bytes input);

// ---- The formats.

struct Shape {
  int64_t frames = 1;
  int64_t height = 0;
  int64_t width = 0;
  int channels = 0;

  size_t row_size() const { return width * channels; }
  size_t frame_size() const { return height * row_size(); }
};

struct DecodeOptions {
  int channels;  // 0 for those of the file.
  bool first_frame_only;
};

struct JpegOptions {
  int ratio;
  bool fancy_upscaling;
  bool recover_truncated;
  float acceptable_fraction;
  bool accurate_dct;
};

struct JpegEncoding {
  int quality;
  bool progressive;
  bool optimize_size;
  bool chroma_downsampling;
  bool density_in_cm;
  uint16_t x_density;
  uint16_t y_density;
};

Shape decode_jpeg(Bytes file, int channels, const JpegOptions& options);
Shape decode_png(Bytes file, int channels);
Shape decode_gif(Bytes file, const DecodeOptions& options);
Shape decode_bmp(Bytes file, int channels);
Shape decode_webp(Bytes file, const DecodeOptions& options);

// `app1` is the body of an APP1 marker, or empty.
void encode_jpeg(Bytes pixels, const Shape& shape, const JpegEncoding& options, Bytes app1);
void encode_png(Bytes pixels, const Shape& shape, int compression);

// ---- What the formats share.

[[noreturn]] [[gnu::format(printf, 1, 2)]] void fail(const char* format, ...);
[[noreturn]] void fail_cut_short(const char* format_name, Bytes file);

// Refuses a shape that is empty or past the limits.
void check_size(const char* format_name, const Shape& shape);

// Checks the shape too.
int32_t* allocate_picture(const char* format_name, const Shape& shape);

void widen(const uint8_t* from, size_t count, int32_t* to);

// Widens `count` RGBA pixels to 3 or 4 channels.
void widen_rgba(const uint8_t* from, size_t count, int channels, int32_t* to);

struct Free {
  void operator()(void* memory) const { std::free(memory); }
};
using Buffer = std::unique_ptr<uint8_t[], Free>;

// Not filled, so a file that claims a size and then ends touches no pages.
Buffer allocate_buffer(size_t bytes);

// Collects a file whose size is known only at its end.
class FileWriter {
 public:
  void append(Bytes bytes);
  // Makes the file the command's result.
  void finish() const;

 private:
  Buffer buffer_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

}  // namespace codecs
