// WebP, by libwebp.
#include <webp/decode.h>
#include <webp/demux.h>

#include <cstring>
#include <utility>

#include "codecs.h"

namespace codecs {
namespace {

constexpr size_t kRiffHeaderSize = 8;

void check(VP8StatusCode status) {
  // libwebp gives this status for an alpha plane whose header is damaged, too.
  if (status == VP8_STATUS_OUT_OF_MEMORY) fail("the WebP is damaged, or memory ran out");
  if (status != VP8_STATUS_OK) fail("the WebP is damaged: libwebp stops with status %d", status);
}

void check_whole(Bytes file) {
  uint32_t size = 0;
  if (file.size() >= kRiffHeaderSize) std::memcpy(&size, &file[4], sizeof(size));
  if (file.size() < uint64_t{size} + kRiffHeaderSize) fail_cut_short("WebP", file);
}

void decode_still(Bytes file, const Shape& shape) {
  int32_t* out = allocate_picture("WebP", shape);
  const Buffer rgba = allocate_buffer(4 * shape.width * shape.height);
  WebPDecoderConfig config;
  if (!WebPInitDecoderConfig(&config)) check(VP8_STATUS_INVALID_PARAM);
  config.output.colorspace = MODE_RGBA;
  config.output.is_external_memory = 1;
  config.output.u.RGBA = {rgba.get(), static_cast<int>(4 * shape.width),
                          static_cast<size_t>(4 * shape.width * shape.height)};
  check(WebPDecode(file.data(), file.size(), &config));
  widen_rgba(rgba.get(), shape.width * shape.height, shape.channels, out);
}

// Returns how many frames it decoded.
int64_t decode_animation(Bytes file, Shape shape, bool first_frame_only) {
  const WebPData data{file.data(), file.size()};
  const std::unique_ptr<WebPAnimDecoder, decltype(&WebPAnimDecoderDelete)> decoder(
      WebPAnimDecoderNew(&data, nullptr), WebPAnimDecoderDelete);
  WebPAnimInfo info;
  if (!decoder || !WebPAnimDecoderGetInfo(decoder.get(), &info) ||
      std::cmp_not_equal(info.canvas_width, shape.width) ||
      std::cmp_not_equal(info.canvas_height, shape.height)) {
    fail("the WebP is damaged: its list of frames cannot be read");
  }
  if (!first_frame_only) shape.frames = info.frame_count;
  int32_t* out = allocate_picture("WebP", shape);
  for (int frame = 0; frame < shape.frames; ++frame, out += shape.frame_size()) {
    uint8_t* rgba = nullptr;
    int timestamp = 0;
    if (!WebPAnimDecoderGetNext(decoder.get(), &rgba, &timestamp))
      fail("the WebP is damaged in frame %d", frame);
    widen_rgba(rgba, shape.width * shape.height, shape.channels, out);
  }
  return shape.frames;
}

}  // namespace

Shape decode_webp(Bytes file, const DecodeOptions& options) {
  check_whole(file);
  WebPBitstreamFeatures features;
  check(WebPGetFeatures(file.data(), file.size(), &features));
  const int stored = features.has_alpha ? 4 : 3;
  Shape shape{1, features.height, features.width, options.channels == 0 ? stored : options.channels};
  // Before libwebp allocates an animation's canvases.
  check_size("WebP", shape);
  if (features.has_animation) {
    shape.frames = decode_animation(file, shape, options.first_frame_only);
  } else {
    decode_still(file, shape);
  }
  return shape;
}

}  // namespace codecs
