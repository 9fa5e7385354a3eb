// Ops that make lists of numbers: ranges, random draws and shapes.
#include <bit>
#include <cmath>
#include <limits>

#include "core/search.h"
#include "ops/build.h"
#include "ops/ops.h"
#include "ops/progression.h"

namespace fuselane::ops {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

Result<Operand> range(Call& call) {
  FL_ASSIGN(const double start, call.number("start", 0));
  FL_ASSIGN(const double stop, call.number("stop"));
  FL_ASSIGN(const double step, call.number("step", 1));
  FL_ASSIGN(const Index dtype, call.choice("dtype", FL_INT32));
  if (!std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step) || step == 0) {
    return invalid("'start', 'stop' and 'step' must be finite, and 'step' must not be 0");
  }
  const Progression terms{start, step};
  const double length = terms.length(stop, static_cast<DType>(dtype));
  if (!(length < 0x1p63))
    return fail(FL_OUT_OF_MEMORY, "the length is past the limit of ", kMaxElements, " elements");
  const auto count = static_cast<Index>(length);
  const auto [least, most] = std::minmax({start, start + (length - 1) * step});
  if (dtype == FL_INT32 && count > 0 && (least < INT32_MIN || most > INT32_MAX)) {
    return invalid("the range runs past the limits of int32");
  }
  FL_ASSIGN(const eager::Array out, eager::allocate(call.graph, {count}, static_cast<DType>(dtype)));
  terms.write(out, 0, count);
  return out.operand;
}

Result<Operand> linspace(Call& call) {
  FL_ASSIGN(const double start, call.number("start"));
  FL_ASSIGN(const double stop, call.number("stop"));
  FL_ASSIGN(const Shape shape, call.tuple("count", 1, 1));
  FL_ASSIGN(const eager::Array out, eager::allocate(call.graph, shape, DType::kFloat32));
  const Index last = shape[0] - 1;
  if (last > 0) Progression{start, (stop - start) / static_cast<double>(last)}.write(out, 0, last);
  out.as<float>()[last] = static_cast<float>(stop);
  out.as<float>()[0] = static_cast<float>(start);
  return out.operand;
}

// SplitMix64.
class Random {
 public:
  // Scrambled, so that the streams of similar seeds do not overlap.
  explicit Random(double seed) : state_(scramble(std::bit_cast<uint64_t>(seed))) {}

  // From 0 up to 1. Its product with a positive number rounds to less than that number.
  double next() { return static_cast<double>(scramble(state_ += 0x9e3779b97f4a7c15) >> 11) * 0x1p-53; }

 private:
  static uint64_t scramble(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
  }

  uint64_t state_;
};

// `totals` are the running sums of the outcomes' chances.
void draw(Random& random, std::span<const double> totals, std::span<int32_t> out) {
  std::array<double, 64> points;
  for (size_t at = 0; at < out.size(); at += points.size()) {
    const size_t count = std::min(points.size(), out.size() - at);
    for (size_t i = 0; i < count; ++i) points[i] = random.next() * totals.back();
    search_sorted<double, true>(totals.data(), totals.size(), points.data(), count, &out[at]);
  }
}

// As in TensorFlow, a logit that is not finite has no chance.
Result<Operand> chances_of(Graph& graph, const Operand& logits) {
  FL_ASSIGN(const Operand highest, build::scalar(graph, kInfinity));
  FL_ASSIGN(const Operand lowest, build::scalar(graph, -kInfinity));
  FL_ASSIGN(const Operand usable, build::map(graph, MapOp::kLess, {logits, highest}, DType::kBool));
  FL_ASSIGN(const Operand kept, build::map(graph, MapOp::kSelect, {usable, logits, lowest}));
  return graph.record(primitive::Softmax{}, {kept}, kept.shape, DType::kFloat32);
}

Result<Operand> multinomial(Call& call) {
  Graph& graph = call.graph;
  const Shape& in = call.inputs[0].shape;
  FL_ASSIGN(const Dims samples, call.tuple("samples", 1, 0));
  FL_ASSIGN(const double seed, call.number("seed"));
  FL_ASSIGN(const Index normalized, call.choice("normalized"));
  if (in.rank() != 2 || in[1] == 0) return invalid("logits ", in, " must be a matrix, with a column or more");
  FL_ASSIGN(const eager::Array out, eager::allocate(graph, {in[0], samples[0]}));
  if (out.ints.empty()) return out.operand;

  FL_ASSIGN(Operand chances, build::cast(graph, call.inputs[0], DType::kFloat32));
  if (normalized == 0) {
    FL_ASSIGN(chances, chances_of(graph, chances));
  }
  FL_ASSIGN(const float* chance, eager::read_derived<float>(graph, chances, call.inputs[0]));
  FL_ASSIGN(const eager::Array scratch, eager::allocate(graph, {in[1], 2}));
  const std::span totals(scratch.as<double>(), in[1]);
  Random random(seed);
  for (Index row = 0; row < in[0]; ++row) {
    double sum = 0;
    bool negative = false;
    for (double& total : totals) {
      negative |= *chance < 0;
      total = sum += *chance++;
    }
    if (negative || !(sum > 0 && sum < kInfinity)) {
      return invalid("row ", row,
                     normalized == 0 ? " has no finite logit"
                                     : " needs finite probabilities of 0 or more, and not all 0");
    }
    draw(random, totals, out.ints.subspan(row * samples[0], samples[0]));
  }
  return out.operand;
}

// These are not a tensor's shapes: they can have any length, and -1 for a size that is not known.
Result<Operand> broadcast_args(Call& call) {
  if (call.inputs[0].rank() != 1 || call.inputs[1].rank() != 1) {
    return invalid("takes two vectors, not ", call.inputs[0].shape, " and ", call.inputs[1].shape);
  }
  FL_ASSIGN(eager::Ints longer, eager::read_ints(call.graph, call.inputs[0], "a shape"));
  FL_ASSIGN(eager::Ints shorter, eager::read_ints(call.graph, call.inputs[1], "a shape"));
  if (longer.size() < shorter.size()) std::swap(longer, shorter);
  FL_ASSIGN(const eager::Array out, eager::allocate(call.graph, {std::ssize(longer)}));
  std::ranges::copy(longer, out.ints.begin());
  for (size_t i = 0, axis = longer.size() - shorter.size(); i < shorter.size(); ++i, ++axis) {
    if (shorter[i] == 1) continue;
    if (longer[axis] != 1 && longer[axis] != shorter[i]) {
      return invalid("sizes ", longer[axis], " and ", shorter[i], " do not broadcast, on axis ", axis);
    }
    out.ints[axis] = shorter[i];
  }
  return out.operand;
}

constexpr std::array kOps{
    Op{"broadcast_args", 2, 2, broadcast_args},
    Op{"linspace", 0, 0, linspace},
    Op{"multinomial", 1, 1, multinomial},
    Op{"range", 0, 0, range},
};

}  // namespace

OpList sequence_ops() { return kOps; }

}  // namespace fuselane::ops
