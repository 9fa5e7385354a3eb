// The vector maths against libm, in units in the last place, across every magnitude of float.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "support/harness.h"
#include "support/reference.h"

namespace fltest {
namespace {

struct Bound {
  const char* op;
  double ulps;
  bool flushes = false;  // Gives 0 in place of a subnormal result, as TensorFlow does.
};

// 0.5 is correct rounding.
constexpr auto kBounds = std::to_array<Bound>({
    {.op = "abs", .ulps = 0},
    {.op = "neg", .ulps = 0},
    {.op = "sign", .ulps = 0},
    {.op = "relu", .ulps = 0},
    {.op = "relu6", .ulps = 0},
    {.op = "floor", .ulps = 0},
    {.op = "ceil", .ulps = 0},
    {.op = "round", .ulps = 0},
    {.op = "square", .ulps = 0.5},
    {.op = "sqrt", .ulps = 0.5},
    {.op = "reciprocal", .ulps = 0.5},
    {.op = "rsqrt", .ulps = 1.5},
    {.op = "exp", .ulps = 1.25, .flushes = true},
    {.op = "expm1", .ulps = 2},
    {.op = "elu", .ulps = 1},
    {.op = "log", .ulps = 1},
    {.op = "log1p", .ulps = 1.5},
    {.op = "sigmoid", .ulps = 2.5, .flushes = true},
    {.op = "tanh", .ulps = 2.5},
    {.op = "softplus", .ulps = 2, .flushes = true},
});

std::vector<float> sweep() {
  Random random;
  std::vector<float> inputs;
  const auto add = [&](uint32_t bits) {
    inputs.insert(inputs.end(), {std::bit_cast<float>(bits), -std::bit_cast<float>(bits)});
  };
  // Both ends of each power of two, and points between. That includes zero, subnormals, infinity and NaN.
  constexpr uint32_t kMantissa = (1U << 23U) - 1;
  for (uint32_t exponent = 0; exponent < 256; ++exponent) {
    for (const uint32_t mantissa : {0U, 1U, kMantissa / 2 + 1, kMantissa}) add((exponent << 23U) | mantissa);
    for (int i = 0; i < 24; ++i) add((exponent << 23U) | (random.bits() & kMantissa));
  }
  // Either side of the points where a result overflows, underflows or saturates.
  for (const float edge :
       {0.34657359F, 0.70710678F, 1.0F, 9.0109F, 17.32868F, 87.33655F, 88.72284F, 103.97208F}) {
    for (uint32_t step = 0; step < 32; ++step) add(std::bit_cast<uint32_t>(edge) - 16 + step);
  }
  for (const double reach : {1.0, 4.0, 20.0, 110.0}) {
    for (int i = 0; i < 10'000; ++i) inputs.push_back(static_cast<float>(random.uniform(-reach, reach)));
  }
  return inputs;
}

// Below the smallest normal float, the unit stays that of the subnormals.
double ulps_between(float actual, double exact) {
  if (std::isnan(exact) || std::isnan(actual)) return std::isnan(exact) == std::isnan(actual) ? 0 : kInf;
  if (std::isinf(actual) || std::isinf(exact)) return actual == static_cast<float>(exact) ? 0 : kInf;
  const int exponent = std::max(std::ilogb(exact), std::numeric_limits<float>::min_exponent - 1);
  return std::abs(actual - exact) / std::ldexp(1.0, exponent - 23);
}

using Math = KernelTest;
FL_ON_EVERY_ISA(Math);

TEST_P(Math, StaysWithinItsBound) {
  const std::vector<float> inputs = sweep();
  const fl::Tensor x = context().floats({std::ssize(inputs)}, inputs);
  for (const Bound& bound : kBounds) {
    const reference::Unary exact = reference::unary_function(bound.op);
    const fl::Tensor y = context().apply(bound.op, {x});
    const std::span<const float> outputs = y.floats();
    double worst = 0;
    size_t at = 0;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (bound.flushes && outputs[i] == 0 && exact(inputs[i]) < std::numeric_limits<float>::min()) continue;
      if (const double error = ulps_between(outputs[i], exact(inputs[i])); error > worst) {
        worst = error;
        at = i;
      }
    }
    // --gtest_output=json shows these.
    RecordProperty(bound.op, std::to_string(worst));
    EXPECT_LE(worst, bound.ulps) << bound.op << " of " << inputs[at] << " is " << outputs[at] << ", not "
                                 << exact(inputs[at]);
  }
}

TEST_P(Math, ArithmeticIsCorrectlyRounded) {
  const std::vector<float> inputs = sweep();
  const Twin a = values({std::ssize(inputs)}, {inputs.begin(), inputs.end()});
  const Twin b = floats(a.shape(), -3, 3);
  for (const char* op : {"add", "sub", "mul", "div"}) {
    Twin y = apply(op, {a, b});
    y.exact = true;
    EXPECT_TRUE(matches(y));
  }
}

TEST_P(Math, ZeroKeepsItsSign) {
  const Twin zeros = values({2}, {0.0, -0.0});
  for (const char* op : {"neg", "abs", "sqrt", "floor", "ceil", "round", "tanh", "expm1", "log1p"}) {
    const Twin y = apply(op, {zeros});
    for (const size_t i : {0, 1}) {
      EXPECT_EQ(std::signbit(y.tensor->floats()[i]), std::signbit(y.expected->values[i]))
          << op << " at " << i;
    }
  }
}

}  // namespace
}  // namespace fltest
