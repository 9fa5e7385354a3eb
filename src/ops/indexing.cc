// Gathers and scatters. Their indices are computed at the call, so that one out of range is an error there.
// A gather on a GPU is spared that wait if its indices cannot be out of range.
#include "ops/build.h"
#include "ops/ops.h"
#include "ops/ranges.h"
#include "ops/row_sums.h"

namespace fuselane::ops {
namespace {

// Checks `count` points in a space of `shape`, and returns their flat positions as [1, count].
Result<Operand> flatten(Graph& graph, const Operand& indices, Index count, const Shape& shape) {
  FL_TRY(build::check_indices(indices));
  FL_ASSIGN(const int32_t* index, graph.read<int32_t>(indices));
  FL_ASSIGN(Operand flat, graph.allocate(DType::kInt32, {1, count}));
  auto* out = flat.value->buffer().as<int32_t>();
  for (Index i = 0; i < count; ++i) {
    Index position = 0;
    for (const Index size : shape) {
      if (*index < 0 || *index >= size) {
        return invalid("the index value ", *index, " is not in [0, ", size - 1, "]");
      }
      position = position * size + *index++;
    }
    out[i] = static_cast<int32_t>(position);
  }
  return flat;
}

bool need_no_check(const Graph& graph, const Operand& indices, const Shape& shape) {
  if (graph.accelerator() == nullptr || indices.value->recipe() == nullptr ||
      indices.dtype() != DType::kInt32)
    return false;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    const Range range = range_of(indices, shape.rank(), axis);
    if (range.least < 0 || range.most >= shape[axis]) return false;
  }
  return true;
}

// The same, but the result may be pending.
Result<Operand> flatten_lazily(Graph& graph, const Operand& indices, Index count, const Shape& shape) {
  if (!need_no_check(graph, indices, shape)) return flatten(graph, indices, count, shape);
  const auto column = [&](Index axis) {
    return build::crop(graph, indices.as({count, shape.rank()}), {0, axis}, {count, 1});
  };
  FL_ASSIGN(Operand flat, column(0));
  for (Index axis = 1; axis < shape.rank(); ++axis) {
    FL_ASSIGN(flat, build::map_with(graph, MapOp::kMul, flat, static_cast<double>(shape[axis])));
    FL_ASSIGN(const Operand next, column(axis));
    FL_ASSIGN(flat, build::map(graph, MapOp::kAdd, {flat, next}, DType::kInt32));
  }
  return flat.as({1, count});
}

// Of points that each stand for an `item`. Where both are empty, no data bounds their number.
Index count_points(const Shape& picks, const Shape& space, const Shape& item) {
  return space.rank() == 0 && item.count() == 0 ? 0 : picks.count();
}

using build::joined;

Result<Operand> gather_as(Graph& graph, const Operand& x, const Operand& indices, const Shape& shape) {
  if (shape.count() == 0) return graph.allocate(x.dtype(), shape);
  FL_ASSIGN(const Operand y, build::gather(graph, x, indices));
  return y.as(shape);
}

Result<Operand> gather(Call& call) {
  const Shape& in = call.inputs[0].shape;
  const Operand& indices = call.inputs[1];
  FL_ASSIGN(const Index axis, call.axis(in, 0));
  FL_ASSIGN(Index batch, call.integer("batch_dims", 0));
  if (batch < 0) batch += indices.rank();
  if (batch < 0 || batch > std::min(axis, indices.rank()) ||
      in.range(0, batch) != indices.shape.range(0, batch)) {
    return invalid("x ", in, " and indices ", indices.shape, " do not share ", batch,
                   " batch axes before axis ", axis);
  }
  const Shape picks = indices.shape.range(batch, indices.rank());
  FL_ASSIGN(Shape shape, joined(in.range(0, axis), picks));
  FL_ASSIGN(shape, joined(shape, in.range(axis + 1, in.rank())));
  FL_ASSIGN(const Operand flat, flatten_lazily(call.graph, indices, indices.shape.count(), {in[axis]}));
  const Shape split{in.count(0, batch), in.count(batch, axis), in[axis], in.count(axis + 1, in.rank())};
  return gather_as(call.graph, call.inputs[0].as(split), flat.as({split[0], picks.count()}), shape);
}

Result<Operand> gather_nd(Call& call) {
  const Shape& in = call.inputs[0].shape;
  const Operand& indices = call.inputs[1];
  if (indices.rank() == 0 || indices.shape.back() > in.rank()) {
    return invalid("the last axis of indices ", indices.shape, " does not hold points in x ", in);
  }
  const Shape picks = indices.shape.range(0, indices.rank() - 1);
  const Shape space = in.range(0, indices.shape.back());
  const Shape item = in.range(space.rank(), in.rank());
  FL_ASSIGN(const Shape shape, joined(picks, item));
  FL_ASSIGN(const Operand flat, flatten_lazily(call.graph, indices, count_points(picks, space, item), space));
  return gather_as(call.graph, call.inputs[0].as({1, 1, space.count(), item.count()}), flat, shape);
}

Result<Operand> sparse_to_dense(Call& call) {
  Graph& graph = call.graph;
  const Operand& indices = call.inputs[0];
  const Operand& values = call.inputs[1];
  FL_ASSIGN(const Shape shape, call.dims("shape"));
  FL_TRY(check_shape(shape));
  const Index count = indices.rank() > 0 ? indices.shape[0] : 1;
  if (indices.rank() > 2 || (indices.rank() == 2 ? indices.shape[1] : 1) != shape.rank()) {
    return invalid("indices ", indices.shape, " do not hold points in ", shape);
  }
  if (values.rank() > 0 && values.shape != Shape{count}) {
    return invalid("values ", values.shape, " do not fit indices ", indices.shape);
  }
  if (call.inputs[2].shape.count() != 1)
    return invalid("the default ", call.inputs[2].shape, " must be a scalar");

  FL_ASSIGN(const Operand flat, flatten(graph, indices, count, shape));
  FL_ASSIGN(Operand base, build::cast(graph, call.inputs[2].as({}), values.dtype()));
  FL_ASSIGN(base, build::broadcast(graph, base, {shape.count(), 1}));
  FL_ASSIGN(base, build::scatter(graph, base, flat, values));
  return base.as(shape);
}

// Updates [count, inner] for the rows `indices` of a result that is read as [rows, inner].
struct Updates {
  Operand indices;
  Operand values;
  Index rows;

  static Result<Updates> of(Graph& graph, const Operand& indices, const Operand& values, const Shape& shape) {
    // A vector of indices holds points of one axis.
    const Shape picks = indices.rank() > 1 ? indices.shape.range(0, indices.rank() - 1) : indices.shape;
    const Index axes = indices.rank() > 1 ? indices.shape.back() : 1;
    if (axes > shape.rank()) return invalid("indices ", indices.shape, " do not hold points in ", shape);
    const Shape item = shape.range(axes, shape.rank());
    FL_ASSIGN(const Shape expected, joined(picks, item));
    if (values.shape != expected) {
      return invalid("indices ", indices.shape, " in ", shape, " need updates ", expected, ", not ",
                     values.shape);
    }
    const Shape space = shape.range(0, axes);
    FL_ASSIGN(const Operand flat, flatten(graph, indices, count_points(picks, space, item), space));
    return Updates{flat, values.as({flat.shape.count(), item.count()}), shape.count(0, axes)};
  }
};

Result<Operand> scatter_update(Call& call) {
  const Operand& base = call.inputs[0];
  if (call.inputs[2].dtype() != base.dtype()) {
    return invalid("updates of ", call.inputs[2].dtype(), " do not fit a tensor of ", base.dtype());
  }
  FL_ASSIGN(const Updates updates, Updates::of(call.graph, call.inputs[1], call.inputs[2], base.shape));
  const Operand rows = base.as({updates.rows, updates.values.shape[1]});
  FL_ASSIGN(const Operand y, build::scatter(call.graph, rows, updates.indices, updates.values));
  return y.as(base.shape);
}

Result<Operand> scatter_nd(Call& call) {
  FL_ASSIGN(const Shape shape, call.dims("shape"));
  FL_TRY(check_shape(shape));
  FL_ASSIGN(const Updates updates, Updates::of(call.graph, call.inputs[0], call.inputs[1], shape));
  const auto* targets = updates.indices.value->buffer().as<int32_t>();
  const Index count = updates.values.shape[0];
  FL_ASSIGN(const Operand y,
            sum_rows(call.graph, updates.values, 0, updates.rows, count, [&](const auto& add) {
              for (Index i = 0; i < count; ++i) add(targets[i], i);
            }));
  return build::cast(call.graph, y.as(shape), updates.values.dtype());
}

constexpr std::array kOps{
    Op{"scatter_nd", 2, 2, scatter_nd},
    Op{"scatter_update", 3, 3, scatter_update},
    Op{"gather", 2, 2, gather},
    Op{"gather_nd", 2, 2, gather_nd},
    Op{"sparse_to_dense", 3, 3, sparse_to_dense},
};

}  // namespace

OpList indexing_ops() { return kOps; }

}  // namespace fuselane::ops
