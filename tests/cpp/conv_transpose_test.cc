// conv2d_transpose.
#include "support/harness.h"
#include "support/reference.h"

namespace fltest {
namespace {

constexpr const char* kOp = "conv2d_transpose";

class ConvTranspose : public KernelTest {
 protected:
  // Operands for a result of shape `y`: x has the shape that the forward convolution gives.
  Twins operands(const Shape& y, const Shape& filter, const Attributes& attributes) {
    const reference::Call call{.op = kOp, .inputs = {}, .attributes = attributes};
    const Index height = reference::slide(call, {.axis = 0, .size = y[1], .taps = filter[0]}).outputs;
    const Index width = reference::slide(call, {.axis = 1, .size = y[2], .taps = filter[1]}).outputs;
    return {floats({y[0], height, width, filter[3]}), weights(filter, filter[0] * filter[1] * filter[3])};
  }

  void check_result(const Shape& y, const Shape& filter, const Attributes& attributes) {
    Twins inputs = operands(y, filter, attributes);
    inputs.push_back(floats({y[3]}));
    check(kOp, inputs, attributes + Attributes{{"size", {y[1], y[2]}}});
  }
};
FL_ON_EVERY_ISA(ConvTranspose);

using LargeConvTranspose = ConvTranspose;
FL_ON_EVERY_ISA_WITH_THREADS(LargeConvTranspose);

// Worked by hand, so it checks the reference too.
TEST_P(ConvTranspose, OverlappingTapsAdd) {
  const Twin y = apply(kOp, {values({1, 1, 2, 1}, {1, 10}), values({1, 3, 1, 1}, {1, 2, 3})},
                       {{"strides", 2}, {"size", {1, 5}}});
  EXPECT_EQ(y.expected->values, (std::vector<double>{1, 2, 13, 20, 30}));
  EXPECT_TRUE(matches(y));
}

// A stride larger than the kernel leaves pixels that only the bias reaches.
TEST_P(ConvTranspose, KernelsAndStrides) {
  for (const Index taps : {1, 2, 3, 4, 5}) {
    for (const Shape& strides : std::vector<Shape>{{1, 1}, {2, 2}, {3, 2}, {6, 4}, {20, 20}}) {
      check_result({2, 9, 12, 5}, {taps, taps, 5, 3}, {{"strides", strides}});
      check_result({2, 9, 12, 5}, {taps, taps, 5, 3}, {{"strides", strides}, {"padding", FL_PADDING_SAME}});
    }
  }
}

TEST_P(ConvTranspose, Dilations) {
  for (const Index dilation : {2, 3, 4, 15, 1'000'000}) {
    for (const Index stride : {1, 2, 3, 6}) {
      check_result({1, 11, 13, 4}, {3, 3, 4, 3},
                   {{"dilations", dilation}, {"strides", stride}, {"padding", FL_PADDING_SAME}});
    }
  }
}

TEST_P(ConvTranspose, TileTails) {
  for (const Index out : {1, 3, 8, 15, 17, 33, 64, 67}) {
    for (const Index width : {1, 2, 7, 15, 18, 33}) {
      check_result({1, 4, width, out}, {4, 4, out, 5}, {{"strides", 2}, {"padding", FL_PADDING_SAME}});
    }
  }
}

TEST_P(ConvTranspose, Activations) {
  const Attributes attributes{{"strides", {3, 2}}, {"padding", FL_PADDING_SAME}, {"size", {5, 7}}};
  const Twins inputs = operands({2, 5, 7, 18}, {2, 3, 18, 4}, attributes);
  for (const Shape& bias : std::vector<Shape>{{18}, {}, {7, 1}, {2, 5, 7, 18}}) {
    check_activations(kOp, inputs, bias, attributes);
  }
  check_activations(kOp, {floats({2, 4, 2, 4}), weights({2, 3, 7, 4}, 24)}, {7},
                    attributes + Attributes{{"layout", FL_NCHW}});
}

TEST_P(ConvTranspose, NanAndInfinityStayInTheirReceptiveField) {
  for (const Index taps : {1, 2, 3, 4}) {
    check(kOp, {with_specials({1, 6, 7, 3}), weights({taps, taps, 5, 3}, 12)},
          {{"strides", 2}, {"padding", FL_PADDING_SAME}, {"size", {12, 13}}});
  }
}

TEST_P(ConvTranspose, EmptyTensors) {
  check_result({0, 4, 4, 2}, {3, 3, 2, 3}, {});
  check_result({1, 4, 4, 0}, {3, 3, 0, 3}, {});
  check_result({1, 4, 4, 2}, {3, 3, 2, 0}, {});
  check_result({1, 4, 2, 2}, {3, 3, 2, 3}, {});
}

TEST_P(ConvTranspose, RandomSweep) {
  for (int round = 0; round < 150; ++round) {
    const Shape size = random().shape(2, 14);
    const Shape taps = random().shape(2, 5);
    const Shape y{random().between(1, 2), size[0], size[1], random().between(1, 20)};
    const Shape filter{taps[0], taps[1], y[3], random().between(1, 9)};
    check_result(y, filter, window(size, taps));
  }
}

TEST_P(LargeConvTranspose, TallWideAndDeep) {
  const Attributes attributes{{"strides", 2}, {"padding", FL_PADDING_SAME}, {"activation", FL_ELU}};
  check_result({2, 151, 66, 3}, {4, 4, 3, 24}, attributes);
  check_result({1, 3, 12'001, 2}, {3, 3, 2, 16}, attributes);
  check_result({1, 6, 7, 19}, {4, 4, 19, 531}, attributes);
}

TEST_P(ConvTranspose, AStrideFarLargerThanTheFilter) {
  check("conv2d_transpose", {floats({1, 1, 2, 3}), weights({2, 2, 1, 3}, 3), floats({1})},
        {{"size", {500, 1000}}, {"strides", 500}, {"padding", FL_PADDING_SAME}});
}

}  // namespace
}  // namespace fltest
