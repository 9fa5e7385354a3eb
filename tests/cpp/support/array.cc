#include "support/array.h"

#include <numeric>

namespace fltest {

Index element_count(const Shape& shape) {
  Index count = 1;
  for (const Index size : shape) count *= size;
  return count;
}

std::string to_text(const Shape& shape) {
  std::string text = "[";
  for (const Index size : shape) text += (text.size() > 1 ? "," : "") + std::to_string(size);
  return text + "]";
}

void advance(Shape& position, const Shape& shape) {
  for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
    if (++position[axis] < shape[axis]) return;
    position[axis] = 0;
  }
}

Array Array::filled(const Shape& shape, double value, fl_dtype dtype) {
  return {.shape = shape, .values = std::vector<double>(element_count(shape), value), .dtype = dtype};
}

Index Array::offset(const Shape& position) const {
  const Index skipped = std::ssize(position) - rank();
  Index flat = 0;
  for (Index axis = 0; axis < rank(); ++axis) {
    if (shape[axis] != 1) flat = flat * shape[axis] + position[skipped + axis];
  }
  return flat;
}

Attributes operator+(Attributes a, const Attributes& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

uint64_t Random::bits() {
  uint64_t z = state_ += 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31U);
}

Index Random::between(Index low, Index high) {
  return low + static_cast<Index>(bits() >> 1U) % (high - low + 1);
}

double Random::uniform(double low, double high) {
  return low + (high - low) * static_cast<double>(bits() >> 11U) * 0x1p-53;
}

Index Random::pick(std::initializer_list<Index> choices) {
  return std::data(choices)[between(0, std::ssize(choices) - 1)];
}

Shape Random::shape(Index rank, Index max_size) {
  Shape sizes(rank);
  for (Index& size : sizes) size = between(1, max_size);
  return sizes;
}

Shape Random::permutation(Index rank) {
  Shape order(rank);
  std::iota(order.begin(), order.end(), 0);
  for (Index i = rank - 1; i > 0; --i) std::swap(order[i], order[between(0, i)]);
  return order;
}

Shape Random::broadcastable(const Shape& target) {
  Shape sizes(target.begin() + (coin() ? 0 : between(0, std::ssize(target))), target.end());
  for (Index& size : sizes) {
    if (between(0, 2) == 0) size = 1;
  }
  return sizes;
}

}  // namespace fltest
