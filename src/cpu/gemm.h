// Drives the GEMM kernel for one shape of weights: packs them into panels, and cuts work to fit the caches.
#pragma once

#include "cpu/epilogue.h"

namespace fuselane {

// The columns of B, cut into panels whose widths differ by a vector at most.
class Panels {
 public:
  Panels(const Kernels& kernels, Index depth, Index columns);

  Index depth() const { return depth_; }
  Index columns() const { return columns_; }
  Index count() const { return count_; }
  Index packed_size() const { return first_column(count_) * depth_; }
  Index first_column(Index panel) const { return (panel * vectors_ + std::min(panel, wider_)) * lanes_; }

  // Some rows of B, as they lie in the weights.
  struct Source {
    const float* data;
    Index row_stride;
    Index column_stride;
    Index first_row;
    Index rows;
  };
  void pack(const Kernels& kernels, Index panel, const Source& source, float* packed) const;

 private:
  Index depth_, columns_, lanes_;
  Index count_, vectors_, wider_;
};

// How a product is shared out: blocks of rows, each split into parts of the panels.
struct Blocking {
  Index rows;
  Index parts;
};

// For `matrices` products of `rows` rows, where a row brings `fresh` elements of A into the cache.
Blocking choose_blocking(const Cpu& cpu, const Panels& panels, Index matrices, Index rows, Index fresh);

struct GemmBlock {
  const float* a;
  std::span<const size_t> a_rows;
  std::span<const size_t> segments;  // Equal runs that make up the depth. See GemmArgs.
  const float* packed;
  const float* bias;  // For all the result's channels.
  Index part;
  Index parts;
  Index origin;
  const size_t* sink_rows;
  Index first_channel;
};

void multiply(const Kernels& kernels, const Panels& panels, const GemmBlock& block, const Epilogue& epilogue);

}  // namespace fuselane
