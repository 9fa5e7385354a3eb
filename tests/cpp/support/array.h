// Plain host-side tensors, attributes and random numbers. Nothing here touches the engine.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "fuselane/fuselane.h"

namespace fltest {

using Index = int64_t;
using Shape = std::vector<Index>;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInf = std::numeric_limits<double>::infinity();

Index element_count(const Shape& shape);
std::string to_text(const Shape& shape);

// Steps `position` through `shape` in row-major order.
void advance(Shape& position, const Shape& shape);

// A double holds every float32 and every int32 exactly.
struct Array {
  Shape shape;
  std::vector<double> values;
  fl_dtype dtype = FL_FLOAT32;

  static Array filled(const Shape& shape, double value, fl_dtype dtype = FL_FLOAT32);

  Index rank() const { return std::ssize(shape); }
  // Broadcasts: extra leading axes of `position` are ignored, and so are axes of size 1.
  Index offset(const Shape& position) const;
  double at(const Shape& position) const { return values[offset(position)]; }
};

struct Attribute {
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T>
  Attribute(std::string key, T value) : name(std::move(key)), values{static_cast<double>(value)} {}
  Attribute(std::string key, const Shape& list) : name(std::move(key)), values(list.begin(), list.end()) {}

  std::string name;
  std::vector<double> values;
};

using Attributes = std::vector<Attribute>;

Attributes operator+(Attributes a, const Attributes& b);

// SplitMix64. The standard distributions differ between libraries, and a failure should repeat anywhere.
class Random {
 public:
  explicit Random(uint64_t seed = 1) : state_(seed) {}

  uint64_t bits();
  Index between(Index low, Index high);  // Inclusive.
  double uniform(double low, double high);
  bool coin() { return between(0, 1) == 1; }
  Index pick(std::initializer_list<Index> choices);

  Shape shape(Index rank, Index max_size);
  Shape permutation(Index rank);
  // A shape that broadcasts to `target`.
  Shape broadcastable(const Shape& target);

 private:
  uint64_t state_;
};

}  // namespace fltest
