// Tells libjpeg-turbo which of its Neon routines WebAssembly has: those of a JPEG under the default options.
#define JPEG_INTERNALS
// Each header needs the ones before it.
// clang-format off
#include <jinclude.h>
#include <jpeglib.h>
#include <jsimd.h>
#include <jdct.h>
#include <jsimddct.h>
#include <../simd/jsimd.h>
// clang-format on

int jsimd_can_idct_ifast(void) { return 1; }
void jsimd_idct_ifast(j_decompress_ptr info, jpeg_component_info* component, JCOEFPTR block,
                      JSAMPARRAY output, JDIMENSION column) {
  jsimd_idct_ifast_neon(component->dct_table, block, output, column);
}

// jpeg.cc asks for no other order of the channels.
int jsimd_can_ycc_rgb(void) { return 1; }
void jsimd_ycc_rgb_convert(j_decompress_ptr info, JSAMPIMAGE input, JDIMENSION row, JSAMPARRAY output,
                           int rows) {
  jsimd_ycc_extrgb_convert_neon(info->output_width, input, row, output, rows);
}

#define UPSAMPLER(name, width)                                                               \
  int jsimd_can_##name(void) { return 1; }                                                   \
  void jsimd_##name(j_decompress_ptr info, jpeg_component_info* component, JSAMPARRAY input, \
                    JSAMPARRAY* output) {                                                    \
    jsimd_##name##_neon(info->max_v_samp_factor, width, input, output);                      \
  }
UPSAMPLER(h2v1_fancy_upsample, component->downsampled_width)
UPSAMPLER(h2v2_fancy_upsample, component->downsampled_width)
UPSAMPLER(h2v1_upsample, info->output_width)
UPSAMPLER(h2v2_upsample, info->output_width)

int jsimd_can_ycc_rgb565(void) { return 0; }
int jsimd_can_idct_2x2(void) { return 0; }
int jsimd_can_idct_4x4(void) { return 0; }
int jsimd_can_idct_islow(void) { return 0; }
int jsimd_can_idct_float(void) { return 0; }
