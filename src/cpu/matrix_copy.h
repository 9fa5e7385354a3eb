// The copy kernel, called with the executor's index type.
#pragma once

#include "kernels/kernels.h"

namespace fuselane {

template <class T>
struct MatrixAt {
  T* data;
  Index row_stride;
  Index column_stride = 1;
};

inline void copy_matrix(const Kernels& kernels, MatrixAt<const void> from, MatrixAt<void> to, Index rows,
                        Index columns) {
  if (rows <= 0 || columns <= 0) return;
  using P = ptrdiff_t;
  kernels.copy({static_cast<const Word*>(from.data), P(from.row_stride), P(from.column_stride),
                static_cast<Word*>(to.data), P(to.row_stride), P(to.column_stride), P(rows), P(columns)});
}

inline void zero_matrix(const Kernels& kernels, MatrixAt<void> to, Index rows, Index columns) {
  copy_matrix(kernels, {kZeros.data(), 0, 0}, to, rows, columns);
}

}  // namespace fuselane
