// The matrix product behind convolution, transposed convolution and matmul.
#pragma once

#include "wgsl/scheme.h"

namespace fuselane::wgsl {

// Each of `batches` products multiplies `rows` rows by weights of `columns` columns. A row is `taps` runs of
// `channels` elements of the node's first input. The weights, its second, are padded with zeros to whole
// vectors in both their channels and their columns.
struct Gemm {
  Index batches;
  Index rows;
  Index taps;
  Index channels;
  Index columns;
  Index weight_pitch;   // From one channel's weights to the next's.
  bool has_padding;     // Whether `run_of` can be NOWHERE,
  bool has_spare_rows;  // and whether `result_of` can.
  // These WGSL functions, which give element indices:
  //   place_of(batch: u32, row: u32) -> vec3u              what the next needs to know of a row
  //   run_of(batch: u32, place: vec3u, tap: u32) -> u32    where a run starts
  //   weights_of(batch: u32, tap: u32) -> u32              where its weights do
  //   result_of(batch: u32, row: u32) -> u32               where a row's results do
  //   channel_of(batch: u32) -> u32                        and that place on the result's last axis
  std::string addressing;
};

// The most columns that one invocation covers, and one workgroup, when they read a costly input.
constexpr Index kMaxColumnsOfTile = 32;
constexpr Index kMaxColumnsAtOnce = 128;

// Products deeper than kMaxLoop vectors require their depth to be cut in this many parts.
constexpr uint32_t kPartsOfDeepProduct = 64;

Scheme gemm_scheme(const Task& task, std::string key, Gemm gemm);

// The shader for any size and tile.
Main write_gemm(Writer& writer, const Task& task, const Gemm& gemm, const Launch& launch);

}  // namespace fuselane::wgsl
