// Reductions, argmax and softmax.
#include <cmath>

#include "support/harness.h"

namespace fltest {
namespace {

class Reduce : public KernelTest {
 protected:
  void check_every_op(const Shape& shape, const Attributes& attributes) {
    // Positive for the sum, whose tolerance is relative, and of one sign so that a padding 0 would win.
    const Twin positive = floats(shape, 0.9, 1.1);
    for (const char* op : {"sum", "mean", "prod", "min"}) check(op, {positive}, attributes);
    check("max", {floats(shape, -2, -1)}, attributes);
    const Twin integers = ints(shape);
    for (const char* op : {"sum", "prod", "max", "min"}) check(op, {integers}, attributes);
  }
};
FL_ON_EVERY_ISA(Reduce);

using LargeReduce = Reduce;
FL_ON_EVERY_ISA_WITH_THREADS(LargeReduce);

using ArgMax = KernelTest;
FL_ON_EVERY_ISA(ArgMax);

using Softmax = KernelTest;
FL_ON_EVERY_ISA(Softmax);

TEST_P(Reduce, EveryTail) {
  for (Index n = 1; n <= 70; ++n) {
    check_every_op({3, n}, {{"axes", 1}});
    check_every_op({3, n}, {{"axes", 0}});
  }
}

TEST_P(Reduce, EverySetOfAxes) {
  for (unsigned mask = 1; mask < 16; ++mask) {
    Shape axes;
    for (unsigned axis = 0; axis < 4; ++axis) {
      if (((mask >> axis) & 1U) != 0) axes.push_back(axis);
    }
    check_every_op({2, 3, 5, 7}, {{"axes", axes}});
    check_every_op({3, 1, 2, 19}, {{"axes", axes}, {"keep_dims", 1}});
  }
  check_every_op({2, 3, 5}, {});
  check_every_op({2, 3, 5}, {{"axes", {-1, 0}}});
  check_every_op({2, 3, 5}, {{"axes", Shape{}}});
  check_every_op({}, {});
}

TEST_P(Reduce, OneElementDecidesAllAndAny) {
  constexpr Index kSize = 37;
  for (const double rest : {0, 1}) {
    // The last row and column have no odd element.
    Array x = Array::filled({kSize, kSize}, rest, FL_BOOL);
    for (Index i = 0; i + 1 < kSize; ++i) x.values[i * kSize + i] = 1 - rest;
    for (const char* op : {"all", "any"}) {
      for (const Index axis : {0, 1}) check(op, {put(x)}, {{"axes", axis}});
    }
  }
}

TEST_P(Reduce, NanAndInfinityInEveryLane) {
  constexpr Index kSize = 69;
  for (const double special : {kNan, kInf, -kInf}) {
    Array x = *floats({kSize, kSize}, 0.9, 1.1).expected;
    for (Index i = 0; i + 1 < kSize; ++i) x.values[i * kSize + i] = special;
    const Twin input = put(x);
    for (const char* op : {"sum", "mean", "prod", "max", "min"}) {
      for (const Index axis : {0, 1}) check(op, {input}, {{"axes", axis}});
    }
  }
  check("max", {put(Array::filled({5}, -kInf))});
  check("min", {put(Array::filled({5}, kInf))});
}

TEST_P(Reduce, IntegersAreExact) {
  EXPECT_EQ(record("sum", {values({3}, {16'777'217, 2, 2}, FL_INT32)}).ints()[0], 16'777'221);
  check("sum", {bools({3, 41})}, {{"axes", 1}});
  check("max", {values({2}, {INT32_MIN, INT32_MIN}, FL_INT32)});
  check("mean", {ints({3, 41}, INT32_MAX - 1000, INT32_MAX)}, {{"axes", 1}});
}

TEST_P(Reduce, EmptyTensors) {
  check_every_op({3, 0}, {{"axes", 1}});
  check_every_op({0, 19}, {{"axes", 0}});
  check_every_op({0, 3}, {{"axes", 1}});
  for (const char* op : {"all", "any"}) check(op, {bools({3, 0})}, {{"axes", 1}});
}

// Adding equal values one by one in float32 is off by a part in a thousand at these lengths.
TEST_P(LargeReduce, LongSumsStayAccurate) {
  constexpr float kValue = 200.1F;
  for (const Shape& shape : std::vector<Shape>{{1'048'579, 1}, {400'001, 3}, {100'003, 17}}) {
    const fl::Tensor x = context().floats(shape, std::vector<float>(element_count(shape), kValue));
    const double total = static_cast<double>(shape[0]) * kValue;
    for (const double sum : read(context().apply("sum", {x}, {{"axes", {0}}})).values) {
      EXPECT_NEAR(sum, total, total * kTolerance) << to_text(shape);
    }
    for (const double mean : read(context().apply("mean", {x}, {{"axes", {0}}})).values) {
      EXPECT_NEAR(mean, kValue, kValue * kTolerance) << to_text(shape);
    }
  }
}

TEST_P(LargeReduce, LargeTensors) {
  const Twin x = floats({5, 131, 211}, 0, 1);
  for (const Index axis : {0, 1, 2}) {
    check("mean", {x}, {{"axes", axis}});
    check("argmax", {x}, {{"axis", axis}});
  }
  check("max", {x});
  check("softmax", {x});
}

TEST_P(ArgMax, TheFirstOfEqualsWins) {
  for (Index n = 1; n <= 70; ++n) {
    const Twin integers = ints({5, n}, -6, -1);
    const Twin reals = values({5, n}, integers.expected->values);
    for (const char* op : {"argmax", "argmin"}) {
      for (const Index axis : {0, -1}) {
        check(op, {integers}, {{"axis", axis}});
        check(op, {reals}, {{"axis", axis}});
      }
    }
  }
}

TEST_P(ArgMax, NanNeverWins) {
  const Twin rows =
      values({5, 3}, {kNan, 1, 2, 2, kNan, 1, kNan, -kInf, kNan, kNan, kInf, kNan, kNan, kNan, kNan});
  const Twin columns = apply("transpose", {rows}, {{"perm", {1, 0}}});
  for (const char* op : {"argmax", "argmin"}) {
    check(op, {rows}, {{"axis", 1}});
    check(op, {columns}, {{"axis", 0}});
    for (const Index axis : {0, 1, 2}) check(op, {with_specials({3, 37, 21})}, {{"axis", axis}});
  }
}

TEST_P(ArgMax, IntegersAreExact) {
  const Twin x = ints({7, 45}, INT32_MAX - 40, INT32_MAX);
  for (const char* op : {"argmax", "argmin"}) {
    for (const Index axis : {0, 1}) check(op, {x}, {{"axis", axis}});
    check(op, {bools({9, 3})}, {{"axis", 1}});
    check(op, {floats({0, 3})}, {{"axis", 1}});
  }
}

TEST_P(Softmax, EveryTailAndAxis) {
  for (Index n = 1; n <= 70; ++n) check("softmax", {floats({3, n}, -3, 3)});
  for (const Index axis : {0, 1, 2, -2}) check("softmax", {floats({3, 5, 19}, -3, 3)}, {{"axis", axis}});
  check("softmax", {floats({0, 3})});
  check("softmax", {floats({3, 0})});
}

TEST_P(Softmax, ExtremeLogits) {
  check("softmax", {floats({3, 21}, 1000, 1004)});
  check("softmax", {floats({3, 21}, -1004, -1000)});
  check("softmax", {floats({3, 21}, -3e38, 3e38)});
  check("softmax", {values({4, 3}, {0, -kInf, 0, 1, kNan, 2, 1, 2, 3, -kInf, -kInf, -kInf})});
}

// The usual tolerance is absolute below 1, which says little about probabilities this small.
TEST_P(Softmax, SmallProbabilitiesKeepTheirPrecision) {
  const Twin y = apply("softmax", {floats({20'001}, -8, 8)});
  const Array actual = read(*y.tensor);
  for (size_t i = 0; i < actual.values.size(); ++i) {
    ASSERT_LE(std::abs(actual.values[i] / y.expected->values[i] - 1), kTolerance) << "at " << i;
  }
}

}  // namespace
}  // namespace fltest
