// The tile that a product gets by default, and those that the tuner tries. The defaults are reasoned for real
// GPUs: a load feeds as many multiply-adds as it can while there are still enough invocations.
#include <bit>
#include <utility>

#include "wgsl/gemm.h"

namespace fuselane::wgsl {
namespace {

constexpr uint32_t kAny = 1 << 20;

struct Sizes {
  explicit Sizes(const Gemm& gemm)
      : rows(gemm.rows),
        width(ceil_div(gemm.columns, 4)),
        run(ceil_div(gemm.channels, 4)),
        depth(gemm.taps * run),
        results(gemm.batches * rows * width) {}

  Index rows;
  Index width, run, depth, results;  // In vectors.
};

// The size here is a workload.
Launch by_default(const Sizes& sizes, bool costly_input) {
  const auto [rows, width, run, depth, results] = sizes;
  const auto share = [&](Index most) { return extent(even_share(width, most)); };
  // As many parts of the depth as make up for too few invocations.
  const auto parts = [&](Index tile) {
    return std::bit_floor(extent(std::min({kEnoughInvocations / 4 * tile / results, run / 4, Index{16}})));
  };

  if (costly_input) {
    if (4 * width <= kMaxColumnsOfTile) return {{1, kAny, 1}, {1, extent(width), 0}};
    const Index vectors = ceil_div(width, 8);
    return {{extent(ceil_div(width, vectors)), kAny, 1},
            {results >= 4 * kEnoughInvocations ? 2U : 1U, extent(vectors), 1}};
  }
  // Staging pays where each operand is reused across a block of 64 by 64, and there are enough such blocks.
  if (rows >= 64 && width >= 16 && depth >= 64 && results >= 4 * kEnoughInvocations) {
    return {{width % 32 == 0 ? 16U : 8U, kAny, 1}, {results >= 8 * kEnoughInvocations ? 8U : 4U, 2, 1}};
  }
  // Few rows: the weights are read once, by neighbouring invocations.
  if (rows < 32) {
    const uint32_t tile = extent(even_share(rows, 4));
    return {{share(128 / parts(tile)), parts(tile) > 1 ? 1 : extent(ceil_div(rows, tile)), parts(tile)},
            {tile, 1, 0}};
  }
  // Otherwise a workgroup takes one strip of columns, whose weights the hardware broadcasts.
  const uint32_t vectors = share(results >= kEnoughInvocations / 2 ? 4 : 2);
  const uint32_t tile = results >= 2 * kEnoughInvocations && rows >= 256 ? 2 : 1;
  const uint32_t cut = std::min(parts(tile * vectors), 4U);
  return {{1, extent(even_share(ceil_div(rows, tile), 128 / cut)), cut}, {tile, vectors, 0}};
}

std::vector<Launch> candidates(const Sizes& sizes, bool costly_input) {
  std::vector<Launch> launches;
  const auto add = [&](uint32_t x, uint32_t y, uint32_t z, uint32_t rows, uint32_t vectors, uint32_t shared) {
    if (std::cmp_greater(z, sizes.run)) return;
    const fl_tile tile{extent(even_share(sizes.rows, rows)), extent(even_share(sizes.width, vectors)),
                       shared};
    const fl_uint3 size{extent(even_share(ceil_div(sizes.width, tile.vectors), x)),
                        extent(even_share(ceil_div(sizes.rows, tile.rows), y)), z};
    launches.push_back({size, tile});
  };
  add(1, 64, 1, 1, 8, 0);
  if (costly_input) {
    add(16, 8, 1, 1, 2, 1);
    return launches;
  }
  add(1, 64, 1, 2, 4, 0);
  add(8, 16, 1, 4, 2, 0);
  if (sizes.results < kEnoughInvocations) {
    add(1, 32, 4, 1, 2, 0);
    add(8, 2, 16, 2, 1, 0);
    add(32, 4, 1, 2, 1, 0);
    return launches;
  }
  add(1, 128, 1, 4, 4, 0);
  add(32, 4, 1, 4, 1, 0);
  if (sizes.depth < 16 || sizes.width < 8) return launches;
  add(8, 16, 1, 4, 2, 1);
  add(16, 16, 1, 8, 2, 1);
  return launches;
}

}  // namespace

Scheme gemm_scheme(const Task& task, std::string key, Gemm gemm) {
  const Sizes sizes(gemm);
  const bool costly = task.group.costly_input;
  const Launch usual = by_default(sizes, costly);
  Scheme scheme{costly ? "depthwise+" + key : std::move(key), usual.size, {}, usual.tile};
  if (sizes.depth > kMaxLoop) {
    scheme.required = {extent(std::min<Index>(sizes.width, 2)), 1, kPartsOfDeepProduct};
    scheme.tile = {extent(std::min<Index>(sizes.rows, 4)), 1, 0};
  }
  scheme.candidates = [sizes, costly] { return candidates(sizes, costly); };
  scheme.write = [task, gemm = std::move(gemm)](Writer& writer, const Launch& launch) {
    return write_gemm(writer, task, gemm, launch);
  };
  return scheme;
}

}  // namespace fuselane::wgsl
