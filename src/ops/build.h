// The small steps that ops are lowered with. These trust their callers to have checked the arguments.
#pragma once

#include "graph/graph.h"

namespace fuselane::build {

// A number as an element of `dtype`, converted as `cast` does.
uint32_t bits_of(double value, DType dtype);

Result<Operand> scalar(Graph& graph, double value, DType dtype = DType::kFloat32);
Result<Operand> broadcast(Graph& graph, const Operand& x, const Shape& shape);
Result<Operand> fill(Graph& graph, const Shape& shape, double value, DType dtype = DType::kFloat32);
Result<Operand> cast(Graph& graph, const Operand& x, DType dtype);
Result<Operand> transpose(Graph& graph, const Operand& x, const Dims& perm);

// The operands must have the dtypes that the op computes in. Fails if they do not broadcast.
Result<Operand> map(Graph& graph, MapOp op, std::vector<Operand> operands, DType result = DType::kFloat32);

// x [batch, outer, n, inner] at indices [batch, m] that lie in [0, n).
Result<Operand> gather(Graph& graph, const Operand& x, const Operand& indices);

// The dtype that can hold both.
constexpr DType widest(DType a, DType b) { return std::min(a, b); }

}  // namespace fuselane::build
