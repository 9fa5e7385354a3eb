#include "ops/build.h"

#include <bit>
#include <cmath>

namespace fuselane::build {

uint32_t bits_of(double value, DType dtype) {
  if (dtype == DType::kFloat32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  if (dtype == DType::kBool) return value != 0 ? 1 : 0;
  return std::isnan(value) ? 0 : static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

Result<Operand> scalar(Graph& graph, double value, DType dtype) {
  FL_ASSIGN(Operand result, graph.allocate(dtype, {}));
  *result.value->buffer().as<Word>() = bits_of(value, dtype);
  return result;
}

Result<Operand> broadcast(Graph& graph, const Operand& x, const Shape& shape) {
  FL_TRY(check_shape(shape));
  if (x.shape.count() == shape.count()) return x.as(shape);
  const Shape padded = with_rank(x.shape, shape.rank());
  primitive::Slice repeat{Dims::filled(shape.rank(), 0), {}};
  for (const Index dim : padded) repeat.step.push_back(dim == 1 ? 0 : 1);
  return graph.record(repeat, {x.as(padded)}, shape, x.dtype());
}

Result<Operand> fill(Graph& graph, const Shape& shape, double value, DType dtype) {
  FL_ASSIGN(const Operand element, scalar(graph, value, dtype));
  return broadcast(graph, element, shape);
}

Result<Operand> cast(Graph& graph, const Operand& x, DType dtype) {
  if (x.dtype() == dtype) return x;
  MapOp op = dtype == DType::kFloat32 ? MapOp::kToFloat : MapOp::kToBool;
  if (dtype == DType::kInt32) op = x.dtype() == DType::kBool ? MapOp::kCopy : MapOp::kToInt;
  return map(graph, op, {x}, dtype);
}

Result<Operand> transpose(Graph& graph, const Operand& x, const Dims& perm) {
  const Shape shape = permute(x.shape, perm);
  if (!moves_data(x.shape, perm)) return x.as(shape);
  return graph.record(primitive::Transpose{perm}, {x}, shape, x.dtype());
}

Result<Operand> map(Graph& graph, MapOp op, std::vector<Operand> operands, DType result) {
  Shape shape = operands[0].shape;
  for (const Operand& operand : std::span(operands).subspan(1)) {
    const std::optional<Shape> joint = broadcast_shapes(shape, operand.shape);
    if (!joint) return invalid("shapes ", shape, " and ", operand.shape, " do not broadcast");
    shape = *joint;
  }
  return graph.record(primitive::Map{op}, std::move(operands), shape, result);
}

Result<Operand> gather(Graph& graph, const Operand& x, const Operand& indices) {
  const Shape shape{x.shape[0], x.shape[1], indices.shape[1], x.shape[3]};
  return graph.record(primitive::Gather{}, {x, indices}, shape, x.dtype());
}

}  // namespace fuselane::build
