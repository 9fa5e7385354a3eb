// The Neon intrinsics that libjpeg-turbo's decoder uses, on WebAssembly SIMD. Emscripten's own arm_neon.h
// runs most of these a lane at a time. Every vector is a v128_t: a 64-bit one is its low half.
#pragma once

#include <stdint.h>
#include <wasm_simd128.h>

typedef v128_t int8x8_t, int8x16_t, int16x4_t, int16x8_t, int32x4_t, int64x2_t;
typedef v128_t uint8x8_t, uint8x16_t, uint16x8_t;
typedef struct {
  v128_t val[2];
} uint8x16x2_t, int16x8x2_t, uint16x8x2_t, int32x4x2_t, uint32x4x2_t;
typedef struct {
  v128_t val[3];
} uint8x8x3_t, uint8x16x3_t;
typedef struct {
  v128_t val[4];
} uint8x8x4_t, uint8x16x4_t;

// ---- Types and halves

#define vreinterpretq_s16_s32(a) (a)
#define vreinterpretq_s16_u16(a) (a)
#define vreinterpretq_s32_s16(a) (a)
#define vreinterpretq_s64_s16(a) (a)
#define vreinterpretq_s8_u8(a) (a)
#define vreinterpretq_u16_s16(a) (a)
#define vreinterpretq_u16_u8(a) (a)
#define vreinterpretq_u32_u8(a) (a)
#define vreinterpretq_u64_u8(a) (a)
#define vreinterpretq_u8_s8(a) (a)
#define vreinterpretq_u8_u16(a) (a)
#define vreinterpretq_u8_u32(a) (a)
#define vget_low_u8(a) (a)
#define vget_low_s16(a) (a)
#define vget_high_u8(a) wasm_i64x2_shuffle(a, a, 1, 1)
#define vget_high_s16 vget_high_u8
#define vcombine_u8(a, b) wasm_i64x2_shuffle(a, b, 0, 2)
#define vcombine_s8 vcombine_u8
#define vcombine_s16 vcombine_u8
#define vgetq_lane_s64 wasm_i64x2_extract_lane
#define vdup_n_u8 wasm_u8x16_splat
#define vdupq_n_u8 wasm_u8x16_splat
#define vdupq_n_s16 wasm_i16x8_splat
#define vdupq_n_u16 wasm_u16x8_splat

// ---- Arithmetic

#define SPLAT_LANE(a, lane) wasm_i16x8_shuffle(a, a, lane, lane, lane, lane, lane, lane, lane, lane)

#define vaddq_s8 wasm_i8x16_add
#define vadd_s16 wasm_i16x8_add
#define vaddq_s16 wasm_i16x8_add
#define vaddq_u16 wasm_i16x8_add
#define vsub_s16 wasm_i16x8_sub
#define vsubq_s16 wasm_i16x8_sub
#define vmul_s16 wasm_i16x8_mul
#define vmulq_s16 wasm_i16x8_mul
#define vorrq_s16 wasm_v128_or
#define vshlq_n_s16 wasm_i16x8_shl
#define vmovl_u8 wasm_u16x8_extend_low_u8x16
#define vaddw_u8(a, b) wasm_i16x8_add(a, vmovl_u8(b))
#define vmlaq_u16(a, b, c) wasm_i16x8_add(a, wasm_i16x8_mul(b, c))
#define vmlal_u8(a, b, c) vmlaq_u16(a, vmovl_u8(b), vmovl_u8(c))
#define vmull_lane_s16(a, b, lane) wasm_i32x4_extmul_low_i16x8(a, SPLAT_LANE(b, lane))
#define vmlsl_lane_s16(a, b, c, lane) wasm_i32x4_sub(a, vmull_lane_s16(b, c, lane))
#define vqrdmulhq_lane_s16(a, b, lane) wasm_i16x8_q15mulr_sat(a, SPLAT_LANE(b, lane))
#define vqdmulhq_lane_s16(a, b, lane) truncated_q15_product(a, SPLAT_LANE(b, lane))
#define vqdmulh_lane_s16 vqdmulhq_lane_s16

// WebAssembly has only the rounded product, which is more by bit 14 of the whole one.
static inline v128_t truncated_q15_product(v128_t a, v128_t b) {
  const v128_t rounding = wasm_u16x8_shr(wasm_i16x8_shl(wasm_i16x8_mul(a, b), 1), 15);
  return wasm_i16x8_sub(wasm_i16x8_q15mulr_sat(a, b), rounding);
}

// ---- Narrowing. Neon wraps where it is not told to saturate, but those values always fit here.

#define vqmovun_s16(a) wasm_u8x16_narrow_i16x8(a, a)
#define vqshrn_n_s16(a, bits) wasm_i8x16_narrow_i16x8(wasm_i16x8_shr(a, bits), wasm_i16x8_shr(a, bits))
#define vshrn_n_u16(a, bits) vqmovun_s16(wasm_u16x8_shr(a, bits))
#define vrshrn_n_u16(a, bits) vshrn_n_u16(wasm_i16x8_add(a, wasm_i16x8_splat(1 << ((bits) - 1))), bits)

static inline v128_t vrshrn_n_s32(v128_t a, int bits) {
  const v128_t shifted = wasm_i32x4_shr(wasm_i32x4_add(a, wasm_i32x4_splat(1 << (bits - 1))), bits);
  return wasm_i16x8_narrow_i32x4(shifted, shifted);
}

// ---- Shuffles

static inline int32x4x2_t vzipq_s32(v128_t a, v128_t b) {
  return (int32x4x2_t){{wasm_i32x4_shuffle(a, b, 0, 4, 1, 5), wasm_i32x4_shuffle(a, b, 2, 6, 3, 7)}};
}
static inline int32x4x2_t vtrnq_s32(v128_t a, v128_t b) {
  return (int32x4x2_t){{wasm_i32x4_shuffle(a, b, 0, 4, 2, 6), wasm_i32x4_shuffle(a, b, 1, 5, 3, 7)}};
}
static inline int16x8x2_t vtrnq_s16(v128_t a, v128_t b) {
  return (int16x8x2_t){{wasm_i16x8_shuffle(a, b, 0, 8, 2, 10, 4, 12, 6, 14),
                        wasm_i16x8_shuffle(a, b, 1, 9, 3, 11, 5, 13, 7, 15)}};
}
static inline uint8x16x2_t vtrnq_u8(v128_t a, v128_t b) {
  return (uint8x16x2_t){
      {wasm_i8x16_shuffle(a, b, 0, 16, 2, 18, 4, 20, 6, 22, 8, 24, 10, 26, 12, 28, 14, 30),
       wasm_i8x16_shuffle(a, b, 1, 17, 3, 19, 5, 21, 7, 23, 9, 25, 11, 27, 13, 29, 15, 31)}};
}
#define vzipq_u32 vzipq_s32
#define vtrnq_u16 vtrnq_s16

// ---- Loads and stores

#define vld1_u8 wasm_v128_load64_zero
#define vld1_s16 wasm_v128_load64_zero
#define vld1q_u8 wasm_v128_load
#define vld1q_s16 wasm_v128_load
#define vst1q_u8 wasm_v128_store
#define vst1q_lane_u64 wasm_v128_store64_lane

static inline void vst2q_u8(uint8_t* to, uint8x16x2_t from) {
  const v128_t a = from.val[0], b = from.val[1];
  wasm_v128_store(to, wasm_i8x16_shuffle(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23));
  wasm_v128_store(to + 16,
                  wasm_i8x16_shuffle(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31));
}

// Byte i of the result is byte i / 3 of vector i % 3. A swizzle gives 0 for an index past 15.
#define SOURCE(i, vector) ((i) % 3 == (vector) ? (i) / 3 : 128)
#define FOUR_SOURCES(i, vector) \
  SOURCE(i, vector), SOURCE(i + 1, vector), SOURCE(i + 2, vector), SOURCE(i + 3, vector)
#define SPREAD(from, i, vector)                                                              \
  wasm_i8x16_swizzle(from.val[vector],                                                       \
                     (v128_t)(__u8x16){FOUR_SOURCES(i, vector), FOUR_SOURCES(i + 4, vector), \
                                       FOUR_SOURCES(i + 8, vector), FOUR_SOURCES(i + 12, vector)})
#define INTERLEAVED(from, i) (SPREAD(from, i, 0) | SPREAD(from, i, 1) | SPREAD(from, i, 2))

static inline void vst3q_u8(uint8_t* to, uint8x16x3_t from) {
  wasm_v128_store(to, INTERLEAVED(from, 0));
  wasm_v128_store(to + 16, INTERLEAVED(from, 16));
  wasm_v128_store(to + 32, INTERLEAVED(from, 32));
}
static inline void vst3_u8(uint8_t* to, uint8x8x3_t from) {
  wasm_v128_store(to, INTERLEAVED(from, 0));
  wasm_v128_store64_lane(to + 16, INTERLEAVED(from, 16), 0);
}
#define vst3_lane_u8(to, from, lane) \
  for (int i = 0; i < 3; ++i) (to)[i] = wasm_u8x16_extract_lane((from).val[i], lane)

// ---- Only for RGBA and RGB565, which must compile though the linker drops them.

#define UNUSED(...) (__builtin_trap(), wasm_i8x16_splat(0))
#define vqshluq_n_s16 UNUSED
#define vsriq_n_u16 UNUSED
#define vst1q_u16 UNUSED
#define vst1q_lane_u16 UNUSED
#define vst4_u8 UNUSED
#define vst4q_u8 UNUSED
#define vst4_lane_u8 UNUSED
