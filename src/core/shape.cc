#include "core/shape.h"

namespace fuselane {

Dims Dims::range(Index first, Index last) const {
  Dims part;
  for (Index axis = first; axis < last; ++axis) part.push_back(values_[axis]);
  return part;
}

void append(std::string& text, const Dims& dims) {
  text += '[';
  for (Index axis = 0; axis < dims.rank(); ++axis) {
    if (axis > 0) text += ',';
    append(text, dims[axis]);
  }
  text += ']';
}

void append(std::string& text, DType dtype) {
  constexpr std::array kNames{"float32", "int32", "bool"};
  text += kNames[static_cast<size_t>(dtype)];
}

Status check_shape(const Shape& shape) {
  // An empty tensor's other axes still get multiplied into strides, so they have a bound too.
  constexpr double kMaxExtent = 0x1p53;
  double extent = 1;
  bool empty = false;
  for (const Index dim : shape) {
    if (dim < 0) return invalid("shape ", shape, " has a negative size");
    empty |= dim == 0;
    extent *= static_cast<double>(std::max<Index>(dim, 1));
  }
  if (extent > (empty ? kMaxExtent : static_cast<double>(kMaxElements)) ||
      std::ranges::any_of(shape, [](Index dim) { return dim > INT32_MAX; })) {
    return fail(FL_OUT_OF_MEMORY, "shape ", shape, " is past the limit of ", kMaxElements, " elements");
  }
  return {};
}

Dims dense_strides(const Shape& shape) {
  Dims strides = Dims::filled(shape.rank(), 1);
  for (Index axis = shape.rank() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

Dims broadcast_strides(const Shape& shape, const Shape& target) {
  const Shape padded = with_rank(shape, target.rank());
  Dims strides = dense_strides(padded);
  for (Index axis = 0; axis < padded.rank(); ++axis) {
    if (padded[axis] == 1) strides[axis] = 0;
  }
  return strides;
}

std::optional<Shape> broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.rank() < b.rank()) return broadcast_shapes(b, a);
  Shape result = a;
  for (Index axis = 0; axis < b.rank(); ++axis) {
    Index& dim = result[a.rank() - b.rank() + axis];
    if (dim == 1) dim = b[axis];
    if (b[axis] != dim && b[axis] != 1) return std::nullopt;
  }
  return result;
}

Shape with_rank(const Shape& shape, Index rank) {
  Shape padded = Dims::filled(rank - shape.rank(), 1);
  for (const Index dim : shape) padded.push_back(dim);
  return padded;
}

Dims permute(const Dims& dims, const Dims& perm) {
  Dims result;
  for (const Index axis : perm) result.push_back(dims[axis]);
  return result;
}

Dims inverse(const Dims& perm) {
  Dims result = perm;
  for (Index axis = 0; axis < perm.rank(); ++axis) result[perm[axis]] = axis;
  return result;
}

Dims identity_perm(Index rank) {
  Dims perm;
  while (perm.rank() < rank) perm.push_back(perm.rank());
  return perm;
}

Dims swap_last_axes(Index rank) {
  Dims perm = identity_perm(rank);
  std::swap(perm[rank - 2], perm[rank - 1]);
  return perm;
}

bool moves_data(const Shape& shape, const Dims& perm) {
  Index previous = -1;
  for (const Index axis : perm) {
    if (shape[axis] == 1) continue;
    if (axis < previous) return true;
    previous = axis;
  }
  return false;
}

Dims join(Dims a, const Dims& b) {
  for (const Index value : b) a.push_back(value);
  return a;
}

void collapse(Shape& shape, Dims& a, Dims& b) {
  Shape new_shape;
  Dims new_a;
  Dims new_b;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    const Index size = shape[axis];
    if (size == 1) continue;
    if (new_shape.rank() > 0 && new_a.back() == a[axis] * size && new_b.back() == b[axis] * size) {
      new_shape.back() *= size;
      new_a.back() = a[axis];
      new_b.back() = b[axis];
    } else {
      new_shape.push_back(size);
      new_a.push_back(a[axis]);
      new_b.push_back(b[axis]);
    }
  }
  shape = new_shape;
  a = new_a;
  b = new_b;
}

}  // namespace fuselane
