// Element types, shapes and the index arithmetic on them.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>

#include "core/status.h"

namespace fuselane {

using Index = int64_t;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }
constexpr Index round_up(Index a, Index b) { return ceil_div(a, b) * b; }
// The size of the fewest even pieces, of `limit` at most, that cover `total`.
constexpr Index even_share(Index total, Index limit) { return ceil_div(total, ceil_div(total, limit)); }

enum class DType : uint8_t { kFloat32 = FL_FLOAT32, kInt32 = FL_INT32, kBool = FL_BOOL };

// Every dtype has the same size, so one kernel moves them all.
constexpr Index kElementBytes = 4;
constexpr Index kMaxRank = FL_MAX_RANK;
// An int32 can index any tensor, and a tensor's bytes fit a size_t.
constexpr Index kMaxElements = sizeof(size_t) == 4 ? (Index{1} << 29) - 1 : INT32_MAX;

// One number for each axis: a shape, strides or a permutation.
class Dims {
 public:
  Dims() = default;
  Dims(std::initializer_list<Index> values) {
    for (const Index value : values) push_back(value);
  }
  static Dims filled(Index rank, Index value) {
    Dims dims;
    while (dims.rank() < rank) dims.push_back(value);
    return dims;
  }

  Index rank() const { return rank_; }
  Index& operator[](Index axis) { return values_[axis]; }
  Index operator[](Index axis) const { return values_[axis]; }
  Index& back() { return values_[rank_ - 1]; }
  Index back() const { return values_[rank_ - 1]; }
  const Index* begin() const { return values_.data(); }
  const Index* end() const { return begin() + rank_; }
  void push_back(Index value) { values_[rank_++] = value; }

  // The axes from `first` up to `last`, and their product.
  Dims range(Index first, Index last) const;
  Index count(Index first, Index last) const {
    Index product = 1;
    for (Index axis = first; axis < last; ++axis) product *= values_[axis];
    return product;
  }
  Index count() const { return count(0, rank_); }

  bool operator==(const Dims& other) const { return std::ranges::equal(*this, other); }

 private:
  Index rank_ = 0;
  std::array<Index, kMaxRank> values_{};  // Zero past the rank: plan keys compare the bytes.
};

using Shape = Dims;

void append(std::string& text, const Dims& dims);
void append(std::string& text, DType dtype);

// Refuses a shape that no tensor can have. Arithmetic on one that passes cannot overflow.
Status check_shape(const Shape& shape);

Dims dense_strides(const Shape& shape);
// The strides that read a dense `shape` as the larger `target`.
Dims broadcast_strides(const Shape& shape, const Shape& target);
std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b);
// `shape` with ones in front, up to `rank`.
Shape with_rank(const Shape& shape, Index rank);
// result[i] = dims[perm[i]]
Dims permute(const Dims& dims, const Dims& perm);
Dims inverse(const Dims& perm);
Dims identity_perm(Index rank);
Dims swap_last_axes(Index rank);
// False where a transpose only moves axes of size 1, and so is a reshape.
bool moves_data(const Shape& shape, const Dims& perm);
// The axes of `a` and then those of `b`.
Dims join(Dims a, const Dims& b);

// Drops axes of size 1, and merges neighbours that both sets of strides walk as one.
void collapse(Shape& shape, Dims& a, Dims& b);

// Where the element at a flat `index` of `shape` lies under `strides`.
inline Index offset_of(Index index, const Shape& shape, const Dims& strides) {
  Index offset = 0;
  for (Index axis = shape.rank() - 1; axis >= 0 && index > 0; --axis) {
    offset += index % shape[axis] * strides[axis];
    index /= shape[axis];
  }
  return offset;
}

}  // namespace fuselane
