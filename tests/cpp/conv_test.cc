// conv2d.
#include "support/harness.h"

namespace fltest {
namespace {

class Conv : public KernelTest {
 protected:
  Twins operands(const Shape& x, const Shape& filter) {
    return {floats(x), weights(filter, filter[0] * filter[1] * filter[2])};
  }
};
FL_ON_EVERY_ISA(Conv);

using LargeConv = Conv;
FL_ON_EVERY_ISA_WITH_THREADS(LargeConv);

// Worked by hand, so it checks the reference too. The odd cell of padding goes at the end.
TEST_P(Conv, GivesKnownValues) {
  const Twin x = values({1, 2, 3, 1}, {1, 2, 3, 4, 5, 6});
  const Twin filter = values({2, 2, 1, 1}, {1, 10, 100, 1000});
  const Twin y = apply("conv2d", {x, filter}, {{"padding", FL_PADDING_SAME}});
  EXPECT_EQ(y.expected->values, (std::vector<double>{5421, 6532, 603, 54, 65, 6}));
  EXPECT_TRUE(matches(y));
}

TEST_P(Conv, PointwiseAtEveryTileTail) {
  for (Index pixels = 1; pixels <= 17; ++pixels) {
    for (const Index out : {1, 3, 4, 5, 8, 9, 15, 16, 17, 33, 48, 63, 64, 65, 129}) {
      check("conv2d", operands({1, 1, pixels, 5}, {1, 1, 5, out}));
    }
  }
}

TEST_P(Conv, KernelsAndStrides) {
  for (const Shape& taps : std::vector<Shape>{{1, 1}, {2, 2}, {3, 3}, {1, 7}, {7, 1}, {2, 5}, {7, 7}}) {
    const Twins inputs = operands({2, 9, 12, 3}, {taps[0], taps[1], 3, 7});
    for (const Shape& strides : std::vector<Shape>{{1, 1}, {2, 2}, {1, 3}, {4, 3}, {20, 20}}) {
      check("conv2d", inputs, {{"strides", strides}});
      check("conv2d", inputs, {{"strides", strides}, {"padding", FL_PADDING_SAME}});
    }
  }
}

TEST_P(Conv, Dilations) {
  const Twins inputs = operands({1, 11, 14, 5}, {3, 3, 5, 18});
  check("conv2d", inputs, {{"dilations", 2}});
  check("conv2d", inputs, {{"dilations", {5, 1}}});
  check("conv2d", inputs, {{"dilations", {2, 3}}, {"strides", {3, 2}}, {"padding", FL_PADDING_SAME}});
}

// Only the centre tap lands on the image, and a padded copy would not fit in memory.
TEST_P(Conv, DilationsFarLargerThanTheImage) {
  const Twins inputs = operands({1, 6, 7, 4}, {3, 3, 4, 9});
  for (const Index dilation : {12, 1000, 1'000'000, 500'000'000}) {
    check("conv2d", inputs, {{"dilations", dilation}, {"padding", FL_PADDING_SAME}});
    check("conv2d", inputs, {{"dilations", {1, dilation}}, {"padding", FL_PADDING_SAME}});
  }
  check("conv2d", inputs, {{"strides", 1'000'000}, {"pads", 1'000'000}});
}

TEST_P(Conv, ExplicitPadding) {
  for (const Index taps : {1, 3}) {
    Twins inputs = operands({2, 4, 5, 3}, {taps, taps, 3, 10});
    inputs.push_back(floats({10}));
    for (const Shape& pads : std::vector<Shape>{{1}, {6}, {0, 2, 1, 0}, {5, 0, 0, 7}, {0, 9, 4, 0}}) {
      check("conv2d", inputs, {{"pads", pads}});
      check("conv2d", inputs, {{"pads", pads}, {"strides", 2}});
    }
  }
}

TEST_P(Conv, OutputWidthComesFromTheKernelWidth) {
  const Twin y = apply("conv2d", operands({1, 4, 4, 1}, {2, 1, 1, 1}), {{"pads", 0}});
  EXPECT_EQ(y.tensor->shape(), (Shape{1, 3, 4, 1}));
  EXPECT_TRUE(matches(y));
}

TEST_P(Conv, Rounding) {
  // Before rounding, the result is 2.25 high and 2.5 wide.
  const Twins inputs = operands({1, 8, 9, 2}, {3, 3, 2, 5});
  const std::vector<Shape> shapes{{1, 2, 2, 5}, {1, 2, 3, 5}, {1, 3, 3, 5}};
  for (const int rounding : {FL_ROUND_FLOOR, FL_ROUND_NEAREST, FL_ROUND_CEIL}) {
    const Twin y = apply("conv2d", inputs, {{"strides", 4}, {"rounding", rounding}});
    EXPECT_EQ(y.tensor->shape(), shapes[rounding]);
    EXPECT_TRUE(matches(y));
  }
}

TEST_P(Conv, Groups) {
  for (const Index groups : {2, 3, 8}) {
    for (const Index in : {1, 3}) {
      for (const Index out : {1, 2, 17, 66}) {
        Twins inputs = operands({2, 4, 5, groups * in}, {3, 2, in, groups * out});
        inputs.push_back(floats({groups * out}));
        check("conv2d", inputs, {{"groups", groups}, {"padding", FL_PADDING_SAME}, {"activation", FL_RELU}});
      }
    }
  }
  check_activations("conv2d", operands({1, 3, 5, 12}, {1, 1, 4, 15}), {15}, {{"groups", 3}});
}

TEST_P(Conv, Activations) {
  const Twins inputs = operands({2, 5, 6, 3}, {3, 3, 3, 19});
  for (const Shape& bias : std::vector<Shape>{{19}, {}, {1, 1, 19}, {4, 1}, {2, 1, 1, 1}, {2, 3, 4, 19}}) {
    check_activations("conv2d", inputs, bias);
  }
}

// The width equals the channel count, so a bias along the wrong axis would still broadcast.
TEST_P(Conv, ChannelsFirst) {
  const Twins inputs = operands({2, 3, 6, 7}, {3, 3, 3, 5});
  for (const Shape& bias : std::vector<Shape>{{5}, {}, {5, 1, 1}, {1, 5}, {2, 5, 4, 5}}) {
    check_activations("conv2d", inputs, bias, {{"layout", FL_NCHW}});
  }
}

TEST_P(Conv, ConvertsIntegersAndBools) {
  check("conv2d", {ints({1, 4, 5, 3}, -3, 3), weights({2, 2, 3, 5}, 12), ints({5}, -3, 3)});
  check("conv2d", {bools({1, 4, 5, 3}), ints({2, 2, 3, 5}, -3, 3)});
}

TEST_P(Conv, EmptyTensors) {
  check("conv2d", operands({0, 3, 3, 1}, {2, 2, 1, 2}));
  check("conv2d", operands({1, 3, 3, 2}, {2, 2, 2, 0}));
  check("conv2d", operands({1, 5, 2, 2}, {3, 3, 2, 2}), {{"strides", 2}});
  check("conv2d", operands({1, 0, 4, 2}, {3, 3, 2, 2}), {{"padding", FL_PADDING_SAME}});
  // Nothing to sum, but a result all the same.
  check("conv2d", {floats({1, 3, 3, 0}), floats({2, 2, 0, 5}), floats({5})});
  check("conv2d", {floats({1, 0, 3, 2}), floats({1, 1, 2, 5}), floats({5})}, {{"pads", 1}});
}

TEST_P(Conv, NanAndInfinityStayInTheirReceptiveField) {
  for (const Index in : {1, 3, 16}) {
    const Twins inputs{with_specials({1, 12, 13, in}), weights({3, 3, in, 18}, 9 * in)};
    check_activations("conv2d", inputs, {18}, {{"padding", FL_PADDING_SAME}, {"strides", 2}});
    check("conv2d", inputs, {{"padding", FL_PADDING_SAME}});
  }
  check("conv2d", {with_specials({1, 5, 5, 12}), weights({1, 1, 3, 20}, 3)}, {{"groups", 4}});
}

TEST_P(Conv, RandomSweep) {
  for (int round = 0; round < 150; ++round) {
    const Shape size = random().shape(2, 12);
    const Shape taps = random().shape(2, 4);
    const Index groups = random().pick({1, 1, 1, 2, 3});
    const Index in = random().between(1, 9);
    const Index out = groups * random().pick({1, 2, 5, 8, 13, 16, 23, 35});
    const Index batch = random().between(1, 2);
    const bool first = random().between(0, 3) == 0;
    const Shape x =
        first ? Shape{batch, groups * in, size[0], size[1]} : Shape{batch, size[0], size[1], groups * in};
    Twins inputs = operands(x, {taps[0], taps[1], in, out});
    inputs.push_back(random().coin() ? floats({out}) : Twin{});
    const Attributes attributes{{"groups", groups},
                                {"layout", first ? FL_NCHW : FL_NHWC},
                                {"activation", random().pick({FL_LINEAR, FL_LEAKY_RELU, FL_ELU})}};
    check("conv2d", inputs, attributes + window(size, taps));
  }
}

// The bias and activation must wait for the last block of the depth.
TEST_P(LargeConv, DepthInSeveralBlocks) {
  for (const Shape& filter :
       std::vector<Shape>{{1, 1, 1025, 67}, {3, 3, 257, 19}, {2, 1, 1100, 9}, {7, 7, 43, 5}}) {
    Twins inputs = operands({1, 4, 5, filter[2]}, filter);
    inputs.push_back(floats({filter[3]}));
    check("conv2d", inputs, {{"padding", FL_PADDING_SAME}, {"activation", FL_RELU6}});
  }
}

TEST_P(LargeConv, OnePixelOrOneChannel) {
  check_activations("conv2d", operands({1, 3, 3, 131}, {3, 3, 131, 37}), {37});
  const Attributes same{{"padding", FL_PADDING_SAME}};
  check_activations("conv2d", operands({1, 4, 5, 131}, {3, 3, 131, 1}), {1, 4, 5, 1}, same);
  check("conv2d", operands({1, 4, 5, 131}, {3, 3, 131, 2}), same + Attributes{{"dilations", 2}});
  check("conv2d", operands({1, 4, 5, 90}, {3, 3, 30, 3}), same + Attributes{{"groups", 3}});
}

TEST_P(LargeConv, TallImages) {
  check("conv2d", operands({2, 301, 83, 3}, {3, 3, 3, 9}), {{"padding", FL_PADDING_SAME}, {"strides", 2}});
  check("conv2d", operands({1, 201, 37, 40}, {3, 2, 40, 2}), {{"pads", {3, 1, 0, 2}}, {"dilations", {2, 1}}});
  check("conv2d", operands({1, 97, 61, 17}, {1, 1, 17, 21}), {{"activation", FL_SIGMOID}});
}

TEST_P(LargeConv, WideRows) {
  check("conv2d", operands({1, 2, 9001, 16}, {3, 3, 16, 2}), {{"padding", FL_PADDING_SAME}});
  check("conv2d", operands({1, 1, 50'003, 3}, {1, 5, 3, 3}), {{"strides", 3}, {"pads", {0, 0, 7, 2}}});
}

TEST_P(LargeConv, ManyChannelsWithAResidual) {
  Twins inputs = operands({3, 7, 7, 33}, {3, 3, 11, 393});
  inputs.push_back(floats({3, 7, 7, 393}));
  check("conv2d", inputs, {{"padding", FL_PADDING_SAME}, {"groups", 3}, {"activation", FL_ELU}});
}

}  // namespace
}  // namespace fltest
