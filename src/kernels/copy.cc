// A strided copy of one matrix: rows, fills and transposes.
#include "kernels/simd.h"

HWY_BEFORE_NAMESPACE();
namespace fuselane::FL_ISA {
namespace {

constexpr ptrdiff_t kStep = kLanes;

template <bool kRepeat>
void copy_rows(const CopyArgs args) {
  const hn::ScalableTag<uint32_t> d;
  for (ptrdiff_t row = 0; row < args.rows; ++row) {
    const Word* from = args.from + row * args.from_row;
    Word* to = args.to + row * args.to_row;
    const auto repeated = hn::Set(d, *from);
    ptrdiff_t at = 0;
    for (; at + kStep <= args.columns; at += kStep)
      store(kRepeat ? repeated : hn::LoadU(d, from + at), to + at);
    if (at < args.columns) store(kRepeat ? repeated : hn::LoadU(d, from + at), to + at, args.columns - at);
  }
}

void copy_elements(CopyArgs args) {
  if (args.rows > args.columns) {  // The longer side makes the inner loop.
    std::swap(args.rows, args.columns);
    std::swap(args.from_row, args.from_column);
    std::swap(args.to_row, args.to_column);
  }
  for (ptrdiff_t row = 0; row < args.rows; ++row) {
    const Word* from = args.from + row * args.from_row;
    Word* to = args.to + row * args.to_row;
    for (ptrdiff_t at = 0; at < args.columns; ++at) to[at * args.to_column] = from[at * args.from_column];
  }
}

// Reads four elements from each of four columns, and writes the first `rows` rows of them.
HWY_INLINE void transpose_block(const Word* from, ptrdiff_t pitch, Word* to, ptrdiff_t to_row,
                                ptrdiff_t rows) {
  const hn::Full128<uint32_t> d;
  const auto a = hn::LoadU(d, from);
  const auto b = hn::LoadU(d, from + pitch);
  const auto c = hn::LoadU(d, from + 2 * pitch);
  const auto e = hn::LoadU(d, from + 3 * pitch);
  const auto low_ac = hn::InterleaveLower(d, a, c);
  const auto low_be = hn::InterleaveLower(d, b, e);
  const auto high_ac = hn::InterleaveUpper(d, a, c);
  const auto high_be = hn::InterleaveUpper(d, b, e);
  hn::StoreU(hn::InterleaveLower(d, low_ac, low_be), d, to);
  if (rows > 1) hn::StoreU(hn::InterleaveUpper(d, low_ac, low_be), d, to + to_row);
  if (rows > 2) hn::StoreU(hn::InterleaveLower(d, high_ac, high_be), d, to + 2 * to_row);
  if (rows > 3) hn::StoreU(hn::InterleaveUpper(d, high_ac, high_be), d, to + 3 * to_row);
}

void transpose(const CopyArgs args) {
  // A strip is one cache line of the result wide, so that each line on either side is touched once.
  constexpr ptrdiff_t kStrip = 16;
  const ptrdiff_t columns = args.columns / 4 * 4;
  for (ptrdiff_t strip = 0; strip < columns; strip += kStrip) {
    const ptrdiff_t end = HWY_MIN(strip + kStrip, columns);
    for (ptrdiff_t row = 0; row < args.rows; row += 4) {
      for (ptrdiff_t column = strip; column < end; column += 4) {
        transpose_block(args.from + column * args.from_column + row, args.from_column,
                        args.to + row * args.to_row + column, args.to_row, args.rows - row);
      }
    }
  }
  if (columns == args.columns) return;
  CopyArgs rest = args;
  rest.from += columns * args.from_column;
  rest.to += columns;
  rest.columns -= columns;
  copy_elements(rest);
}

}  // namespace

void copy(const CopyArgs& args) {
  if (args.to_column == 1) {
    if (args.from_column == 1) return copy_rows<false>(args);
    if (args.from_column == 0) return copy_rows<true>(args);
    if (args.from_row == 1) return transpose(args);
  }
  copy_elements(args);
}

}  // namespace fuselane::FL_ISA
HWY_AFTER_NAMESPACE();
