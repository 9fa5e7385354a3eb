// GIF, by Wuffs.
#include <algorithm>
#include <cstring>

#include <wuffs-v0.3.c>  // NOLINT(bugprone-suspicious-include): without WUFFS_IMPLEMENTATION it is a header.

#include "codecs.h"

namespace codecs {
namespace {

// One pass over a file's frames.
class Frames {
 public:
  explicit Frames(Bytes file)
      : file_(file),
        source_(wuffs_base__ptr_u8__reader(const_cast<uint8_t*>(file.data()), file.size(), true)) {
    if (!decoder_) fail("out of memory in Wuffs");
    decoder_->set_quirk_enabled(WUFFS_GIF__QUIRK_IGNORE_TOO_MUCH_PIXEL_DATA, true);
    check(decoder_->decode_image_config(&screen_, &source_));
  }

  Shape screen() const { return {1, screen_.pixcfg.height(), screen_.pixcfg.width(), 3}; }

  // Moves to the next frame, past the pixels of this one if they were not drawn. False after the last.
  bool next(wuffs_base__frame_config* frame = nullptr) {
    const wuffs_base__status status = decoder_->decode_frame_config(frame, &source_);
    if (status.repr == wuffs_base__note__end_of_data) return false;
    check(status);
    return true;
  }

  // Draws over `rgba`, which is as large as the screen. It shows through where the frame is transparent.
  void draw(wuffs_base__slice_u8 rgba) {
    wuffs_base__pixel_config config = screen_.pixcfg;
    config.set(WUFFS_BASE__PIXEL_FORMAT__RGBA_PREMUL, WUFFS_BASE__PIXEL_SUBSAMPLING__NONE, config.width(),
               config.height());
    wuffs_base__pixel_buffer canvas{};
    check(canvas.set_from_slice(&config, rgba));
    check(decoder_->decode_frame(&canvas, &source_, WUFFS_BASE__PIXEL_BLEND__SRC_OVER, {}, nullptr));
  }

 private:
  void check(wuffs_base__status status) const {
    if (status.repr == wuffs_base__suspension__short_read) fail_cut_short("GIF", file_);
    if (!status.is_ok()) fail("the GIF is damaged: %s", status.message());
  }

  Bytes file_;
  wuffs_base__io_buffer source_;
  wuffs_base__image_config screen_{};
  wuffs_gif__decoder::unique_ptr decoder_ = wuffs_gif__decoder::alloc();
};

// TensorFlow's result is as wide as the widest frame and as high as the highest, not as the screen.
Shape measure(Bytes file) {
  Shape shape{.frames = 0, .channels = 3};
  wuffs_base__frame_config frame{};
  for (Frames frames(file); frames.next(&frame); ++shape.frames) {
    shape.height = std::max<int64_t>(shape.height, frame.height());
    shape.width = std::max<int64_t>(shape.width, frame.width());
  }
  return shape;
}

}  // namespace

Shape decode_gif(Bytes file, const DecodeOptions& options) {
  Frames frames(file);
  const Shape screen = frames.screen();
  check_size("GIF", screen);
  Shape shape = measure(file);
  if (options.first_frame_only) shape.frames = std::min<int64_t>(shape.frames, 1);
  int32_t* out = allocate_picture("GIF", shape);

  const size_t stride = 4 * screen.width;
  const Buffer canvas = allocate_buffer(stride * screen.height);
  for (int64_t y = 0; y < shape.height; ++y) std::memset(&canvas[y * stride], 0, 4 * shape.width);
  // As in TensorFlow, each frame is drawn over the one before, whatever disposal that asked for.
  for (int64_t frame = 0; frame < shape.frames; ++frame) {
    if (!frames.next()) fail_cut_short("GIF", file);
    frames.draw({canvas.get(), static_cast<size_t>(stride * screen.height)});
    for (int64_t y = 0; y < shape.height; ++y, out += shape.row_size()) {
      widen_rgba(&canvas[y * stride], shape.width, 3, out);
    }
  }
  return shape;
}

}  // namespace codecs
