// PNG, by libpng.
#include <png.h>

#include <cstring>

#include "codecs.h"
#include "core/finally.h"

namespace codecs {
namespace {

struct Reader {
  Bytes file;
  size_t position = 0;
};

void read(png_structp png, png_bytep to, size_t count) {
  auto& reader = *static_cast<Reader*>(png_get_io_ptr(png));
  if (count > reader.file.size() - reader.position) fail_cut_short("PNG", reader.file);
  std::memcpy(to, reader.file.data() + reader.position, count);
  reader.position += count;
}

void write(png_structp png, png_bytep from, size_t count) {
  static_cast<FileWriter*>(png_get_io_ptr(png))->append({from, count});
}

void on_read_error(png_structp, const char* message) { fail("the PNG is damaged: %s", message); }
void on_write_error(png_structp, const char* message) { fail("cannot write the PNG: %s", message); }
void ignore_warning(png_structp, const char*) {}

// libpng has the same limit, but says only that the header is invalid.
void check_sides(Bytes file) {
  if (file.size() < 24 || std::memcmp(&file[12], "IHDR", 4) != 0) return;
  check_size("PNG", {.height = png_get_uint_32(&file[20]), .width = png_get_uint_32(&file[16])});
}

// Asks libpng for 8-bit samples in `channels` channels, or in the file's own. Returns how many that is.
int configure(png_structp png, png_infop info, int channels) {
  const int type = png_get_color_type(png, info);
  const int depth = png_get_bit_depth(png, info);
  const bool has_palette = type == PNG_COLOR_TYPE_PALETTE;
  const bool has_color = (type & PNG_COLOR_MASK_COLOR) != 0;
  const bool has_alpha = (type & PNG_COLOR_MASK_ALPHA) != 0;
  const bool has_key = png_get_valid(png, info, PNG_INFO_tRNS) != 0;
  if (channels == 0) channels = has_palette ? 3 + has_key : png_get_channels(png, info);

  if (channels % 2 == 1) {
    if (has_alpha || has_key) png_set_strip_alpha(png);
  } else if (has_key && !has_alpha) {
    png_set_tRNS_to_alpha(png);
  } else if (!has_alpha) {
    // As in TensorFlow, opaque is the largest value of the file's depth: 15 in a 4-bit file.
    png_set_add_alpha(png, (1 << depth) - 1, PNG_FILLER_AFTER);
  }

  png_set_strip_16(png);
  png_set_packing(png);
  if (has_palette) png_set_palette_to_rgb(png);
  if (has_color) {
    if (channels < 3) png_set_rgb_to_gray(png, PNG_ERROR_ACTION_NONE, 0.299, 0.587);
  } else {
    if (depth < 8) png_set_expand_gray_1_2_4_to_8(png);
    if (channels >= 3) png_set_gray_to_rgb(png);
  }
  return channels;
}

}  // namespace

Shape decode_png(Bytes file, int channels) {
  check_sides(file);
  png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, nullptr, on_read_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  const fuselane::Finally destroy([&] { png_destroy_read_struct(&png, &info, nullptr); });
  if (!info) fail("out of memory in libpng");
  Reader reader{file};
  png_set_read_fn(png, &reader, read);
  // These change no pixel, and each could inflate to megabytes.
  static constexpr png_byte kSkipped[] = "zTXt\0iTXt\0iCCP";
  png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, kSkipped, sizeof(kSkipped) / 5);

  png_read_info(png, info);
  const Shape shape{1, png_get_image_height(png, info), png_get_image_width(png, info),
                    configure(png, info, channels)};
  int32_t* out = allocate_picture("PNG", shape);
  const int passes = png_set_interlace_handling(png);
  png_read_update_info(png, info);
  const size_t row_size = shape.row_size();
  if (png_get_rowbytes(png, info) != row_size) fail("cannot decode the PNG to %d channels", shape.channels);

  // Only an interlaced picture returns to its rows.
  const size_t stride = passes > 1 ? row_size : 0;
  const Buffer rows = allocate_buffer(row_size + stride * (shape.height - 1));
  for (int pass = 1; pass <= passes; ++pass) {
    for (int64_t y = 0; y < shape.height; ++y) {
      png_read_row(png, &rows[y * stride], nullptr);
      if (pass == passes) widen(&rows[y * stride], row_size, out + y * row_size);
    }
  }
  png_read_end(png, info);
  return shape;
}

void encode_png(Bytes pixels, const Shape& shape, int compression) {
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, on_write_error, ignore_warning);
  png_infop info = png_create_info_struct(png);
  const fuselane::Finally destroy([&] { png_destroy_write_struct(&png, &info); });
  if (!info) fail("out of memory in libpng");
  FileWriter file;
  png_set_write_fn(png, &file, write, [](png_structp) {});
  png_set_compression_level(png, compression);
  png_set_compression_mem_level(png, 9);

  static constexpr int kTypes[] = {PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GRAY_ALPHA, PNG_COLOR_TYPE_RGB,
                                   PNG_COLOR_TYPE_RGB_ALPHA};
  png_set_IHDR(png, info, shape.width, shape.height, 8, kTypes[shape.channels - 1], PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_write_info(png, info);
  for (int64_t y = 0; y < shape.height; ++y) png_write_row(png, &pixels[y * shape.row_size()]);
  png_write_end(png, nullptr);
  file.finish();
}

}  // namespace codecs
