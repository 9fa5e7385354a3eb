// Convolutions and matmul.
#include <utility>

#include "support/reference.h"

namespace fltest::reference {
namespace {

Array finish(const Call& call, Array y) {
  const auto lined_up = [&](Array operand) {
    if (call.integer("layout") == FL_NCHW && operand.rank() == 1) operand.shape = {operand.shape[0], 1, 1};
    return operand;
  };
  const auto then = [&](const char* op, const Array* operand = nullptr) {
    Call next{.op = op, .inputs = {&y}, .attributes = call.attributes};
    if (operand != nullptr) next.inputs.push_back(operand);
    y = elementwise(next);
  };
  if (call.optional(2) != nullptr) {
    const Array bias = lined_up(call.input(2));
    then("add", &bias);
  }
  const Index activation = call.integer("activation");
  if (activation == FL_RELU) then("relu");
  if (activation == FL_RELU6) then("relu6");
  if (activation == FL_LEAKY_RELU) then("leaky_relu");
  if (activation == FL_ELU) then("elu");
  if (activation == FL_SIGMOID) then("sigmoid");
  if (activation == FL_PRELU) {
    const Array alpha = lined_up(call.input(3));
    then("prelu", &alpha);
  }
  return y;
}

// A pixel of a convolution's input, a pixel of its result, and the tap that joins them, as flat indices.
struct Link {
  Index input;
  Index output;
  Index tap;
};

template <class Function>
void for_each_link(Index batch, const Slide& rows, const Slide& columns, const Function& function) {
  for (Index output = 0; output < batch * rows.outputs * columns.outputs; ++output) {
    const Index image = output / columns.outputs / rows.outputs;
    for (Index tap = 0; tap < rows.taps * columns.taps; ++tap) {
      const Index y = rows.source(output / columns.outputs % rows.outputs, tap / columns.taps);
      const Index x = columns.source(output % columns.outputs, tap % columns.taps);
      if (y < 0 || x < 0) continue;
      function(Link{.input = (image * rows.size + y) * columns.size + x, .output = output, .tap = tap});
    }
  }
}

}  // namespace

Array conv2d(const Call& call) {
  const Array x = to_nhwc(call, call.input(0));
  const Array& filter = call.input(1);
  const Slide rows = slide(call, {.axis = 0, .size = x.shape[1], .taps = filter.shape[0]});
  const Slide columns = slide(call, {.axis = 1, .size = x.shape[2], .taps = filter.shape[1]});

  // A depthwise filter [h, w, in, multiplier] is a grouped one [h, w, 1, in * multiplier].
  const bool depthwise = call.op == "depthwise_conv2d";
  const Index in = x.shape[3];
  const Index out = depthwise ? in * filter.shape[3] : filter.shape[3];
  const Index group_in = depthwise ? 1 : filter.shape[2];
  const Index group_out = depthwise ? filter.shape[3] : out / call.integer("groups", 1);

  Array y = Array::filled({x.shape[0], rows.outputs, columns.outputs, out}, 0);
  for_each_link(x.shape[0], rows, columns, [&](const Link& link) {
    for (Index c = 0; c < in; ++c) {
      const double value = x.values[link.input * in + c];
      const double* weights = filter.values.data() + (link.tap * group_in + c % group_in) * out;
      double* sums = y.values.data() + link.output * out;
      const Index first = c / group_in * group_out;
      for (Index o = first; o < first + group_out; ++o) sums[o] += value * weights[o];
    }
  });
  return finish(call, from_nhwc(call, y));
}

// The gradient's definition: each link of the forward convolution, walked backwards.
Array conv2d_transpose(const Call& call) {
  const Array x = to_nhwc(call, call.input(0));
  const Array& filter = call.input(1);
  const Shape size = call.list("size");
  const Slide rows = slide(call, {.axis = 0, .size = size[0], .taps = filter.shape[0]});
  const Slide columns = slide(call, {.axis = 1, .size = size[1], .taps = filter.shape[1]});
  const Index out = filter.shape[2];
  const Index in = filter.shape[3];

  Array y = Array::filled({x.shape[0], size[0], size[1], out}, 0);
  for_each_link(x.shape[0], rows, columns, [&](const Link& link) {
    for (Index o = 0; o < out; ++o) {
      const double* values = x.values.data() + link.output * in;
      const double* weights = filter.values.data() + (link.tap * out + o) * in;
      double sum = 0;
      for (Index c = 0; c < in; ++c) sum += values[c] * weights[c];
      y.values[link.input * out + o] += sum;
    }
  });
  return finish(call, from_nhwc(call, y));
}

Array matmul(const Call& call) {
  const auto operand = [&](size_t index, const char* flag) {
    const Array& x = call.input(index);
    Shape perm;
    for (Index axis = 0; axis < x.rank(); ++axis) perm.push_back(axis);
    if (call.integer(flag) != 0) std::swap(perm[x.rank() - 1], perm[x.rank() - 2]);
    return permute(x, perm);
  };
  const Array a = operand(0, "transpose_a");
  const Array b = operand(1, "transpose_b");
  const Index m = a.shape[a.rank() - 2];
  const Index k = a.shape.back();
  const Index n = b.shape.back();
  const Array a_batch{.shape = {a.shape.begin(), a.shape.end() - 2}, .values = {}};
  const Array b_batch{.shape = {b.shape.begin(), b.shape.end() - 2}, .values = {}};
  const Shape batch = broadcast(a_batch.shape, b_batch.shape);

  Shape shape = batch;
  shape.insert(shape.end(), {m, n});
  Array y = Array::filled(shape, 0);
  Shape position(batch.size());
  for (Index matrix = 0; matrix < element_count(batch); ++matrix, advance(position, batch)) {
    const double* left = a.values.data() + a_batch.offset(position) * m * k;
    const double* right = b.values.data() + b_batch.offset(position) * k * n;
    double* sums = y.values.data() + matrix * m * n;
    for (Index i = 0; i < m; ++i) {
      for (Index d = 0; d < k; ++d) {
        const double value = left[i * k + d];
        for (Index j = 0; j < n; ++j) sums[i * n + j] += value * right[d * n + j];
      }
    }
  }
  return finish(call, y);
}

}  // namespace fltest::reference
