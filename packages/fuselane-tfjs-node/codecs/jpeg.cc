// JPEG, by libjpeg-turbo.
#include <algorithm>
#include <cstdio>

// jpeglib.h needs <cstdio>, and jerror.h needs jpeglib.h.
#include <jpeglib.h>

#include <jerror.h>

#include "codecs.h"
#include "core/finally.h"

namespace codecs {
namespace {

// Each scan of a progressive file is a pass over the whole picture, and can take a dozen bytes. Encoders
// write about ten.
constexpr int kMaxScans = 500;

// `client_data` is the file, while one is decoded.
[[noreturn]] void on_error(j_common_ptr info) {
  const auto* file = static_cast<const Bytes*>(info->client_data);
  // Arithmetic coding cannot pause at the end of the data, as the rest does.
  if (file && info->err->msg_code == JERR_CANT_SUSPEND) fail_cut_short("JPEG", *file);
  if (info->err->msg_code == JERR_OUT_OF_MEMORY) fail("out of memory in libjpeg-turbo");
  char message[JMSG_LENGTH_MAX];
  info->err->format_message(info, message);
  fail("%s: %s", file ? "the JPEG is damaged or of an unknown kind" : "cannot write the JPEG", message);
}

jpeg_error_mgr* set_up(jpeg_error_mgr& errors) {
  jpeg_std_error(&errors);
  errors.error_exit = on_error;
  // A warning is of damage that libjpeg-turbo has decoded past, and TensorFlow accepts those files.
  errors.output_message = [](j_common_ptr) {};
  return &errors;
}

boolean pause_at_end(j_decompress_ptr) { return FALSE; }

boolean pretend_end_marker(j_decompress_ptr info) {
  static constexpr JOCTET kEnd[] = {0xff, JPEG_EOI};
  info->src->next_input_byte = kEnd;
  info->src->bytes_in_buffer = sizeof(kEnd);
  return TRUE;
}

void skip(j_decompress_ptr info, long bytes) {
  const size_t count = std::min<size_t>(std::max(bytes, 0L), info->src->bytes_in_buffer);
  info->src->next_input_byte += count;
  info->src->bytes_in_buffer -= count;
}

void limit_scans(j_common_ptr info) {
  if (reinterpret_cast<j_decompress_ptr>(info)->input_scan_number > kMaxScans) {
    fail("the JPEG is past the limit of %d scans", kMaxScans);
  }
}

// Adobe's programs store the inks inverted, and say so with their marker.
void cmyk_to_rgb(const uint8_t* from, size_t pixels, bool inverted, int32_t* to) {
  const int flip = inverted ? 0 : 255;
  for (size_t i = 0; i < pixels; ++i, from += 4, to += 3) {
    for (int channel = 0; channel < 3; ++channel)
      to[channel] = (from[channel] ^ flip) * (from[3] ^ flip) / 255;
  }
}

// Returns the shape that the picture will have.
Shape configure(jpeg_decompress_struct& info, int channels, const JpegOptions& options) {
  if (info.data_precision != 8)
    fail("the JPEG has %d-bit samples, and only 8 are decoded", info.data_precision);
  if (channels == 0) channels = std::min(info.num_components, 3);
  if (info.jpeg_color_space == JCS_CMYK || info.jpeg_color_space == JCS_YCCK) {
    if (channels == 1) fail("channels of a CMYK JPEG must be 0 or 3, not 1");
    info.out_color_space = JCS_CMYK;
  } else {
    info.out_color_space = channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  }
  info.scale_denom = options.ratio;
  info.do_fancy_upsampling = options.fancy_upscaling;
  info.dct_method = options.accurate_dct ? JDCT_ISLOW : JDCT_IFAST;
  jpeg_calc_output_dimensions(&info);
  // Such a file's coefficients are all held at once, at full size whatever the ratio.
  if (jpeg_has_multiple_scans(&info))
    check_size("JPEG", {1, info.image_height, info.image_width, info.num_components});
  return {1, info.output_height, info.output_width, channels == 1 ? 1 : 3};
}

struct Destination : jpeg_destination_mgr {
  FileWriter file;
  JOCTET chunk[1 << 14];

  static void start(j_compress_ptr info) {
    auto& self = *static_cast<Destination*>(info->dest);
    self.next_output_byte = self.chunk;
    self.free_in_buffer = sizeof(self.chunk);
  }

  static boolean take_chunk(j_compress_ptr info) {
    auto& self = *static_cast<Destination*>(info->dest);
    self.file.append(self.chunk);
    start(info);
    return TRUE;
  }

  static void take_rest(j_compress_ptr info) {
    auto& self = *static_cast<Destination*>(info->dest);
    self.file.append({self.chunk, sizeof(self.chunk) - self.free_in_buffer});
  }
};

}  // namespace

Shape decode_jpeg(Bytes file, int channels, const JpegOptions& options) {
  jpeg_error_mgr errors;
  jpeg_decompress_struct info{};
  info.err = set_up(errors);
  info.client_data = &file;
  const fuselane::Finally destroy([&] { jpeg_destroy_decompress(&info); });
  jpeg_create_decompress(&info);
  jpeg_source_mgr source{.next_input_byte = file.data(),
                         .bytes_in_buffer = file.size(),
                         .init_source = [](j_decompress_ptr) {},
                         .fill_input_buffer = pause_at_end,
                         .skip_input_data = skip,
                         .resync_to_restart = jpeg_resync_to_restart,
                         .term_source = [](j_decompress_ptr) {}};
  info.src = &source;
  jpeg_progress_mgr progress{};
  progress.progress_monitor = limit_scans;
  info.progress = &progress;

  if (jpeg_read_header(&info, TRUE) == JPEG_SUSPENDED) fail_cut_short("JPEG", file);
  if (options.recover_truncated) source.fill_input_buffer = pretend_end_marker;
  const Shape shape = configure(info, channels, options);
  int32_t* out = allocate_picture("JPEG", shape);
  if (!jpeg_start_decompress(&info)) fail_cut_short("JPEG", file);

  // A row at a time, so that it is widened out of the cache.
  const Buffer buffer = allocate_buffer(shape.width * info.output_components);
  JSAMPROW row = buffer.get();
  for (; info.output_scanline < info.output_height && jpeg_read_scanlines(&info, &row, 1) == 1;
       out += shape.row_size()) {
    if (info.out_color_space == JCS_CMYK) {
      cmyk_to_rgb(row, shape.width, info.saw_Adobe_marker, out);
    } else {
      widen(row, shape.row_size(), out);
    }
  }

  const size_t missing_rows = info.output_height - info.output_scanline;
  if (missing_rows == 0) {
    if (!jpeg_finish_decompress(&info) && options.acceptable_fraction >= 1) fail_cut_short("JPEG", file);
  } else {
    const float fraction = static_cast<float>(info.output_scanline) / static_cast<float>(info.output_height);
    if (fraction < options.acceptable_fraction) fail_cut_short("JPEG", file);
    std::fill_n(out, missing_rows * shape.row_size(), 0);
  }
  return shape;
}

void encode_jpeg(Bytes pixels, const Shape& shape, const JpegEncoding& options, Bytes app1) {
  jpeg_error_mgr errors;
  jpeg_compress_struct info{};
  info.err = set_up(errors);
  const fuselane::Finally destroy([&] { jpeg_destroy_compress(&info); });
  jpeg_create_compress(&info);
  Destination destination;
  destination.init_destination = Destination::start;
  destination.empty_output_buffer = Destination::take_chunk;
  destination.term_destination = Destination::take_rest;
  info.dest = &destination;

  info.image_width = shape.width;
  info.image_height = shape.height;
  info.input_components = shape.channels;
  info.in_color_space = shape.channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&info);
  jpeg_set_quality(&info, options.quality, TRUE);
  if (options.progressive) jpeg_simple_progression(&info);
  info.optimize_coding = options.optimize_size;
  if (!options.chroma_downsampling) info.comp_info[0].h_samp_factor = info.comp_info[0].v_samp_factor = 1;
  info.density_unit = options.density_in_cm ? 2 : 1;
  info.X_density = options.x_density;
  info.Y_density = options.y_density;

  jpeg_start_compress(&info, TRUE);
  if (!app1.empty()) jpeg_write_marker(&info, JPEG_APP0 + 1, app1.data(), app1.size());
  while (info.next_scanline < info.image_height) {
    auto* row = const_cast<JSAMPROW>(&pixels[info.next_scanline * shape.row_size()]);
    jpeg_write_scanlines(&info, &row, 1);
  }
  jpeg_finish_compress(&info);
  destination.file.finish();
}

}  // namespace codecs
