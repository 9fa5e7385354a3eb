// depthwise_conv2d.
#include "support/harness.h"

namespace fltest {
namespace {

constexpr const char* kOp = "depthwise_conv2d";

class Depthwise : public KernelTest {
 protected:
  Twins operands(const Shape& x, const Shape& filter) {
    return {floats(x), weights(filter, filter[0] * filter[1])};
  }
};
FL_ON_EVERY_ISA(Depthwise);

using LargeDepthwise = Depthwise;
FL_ON_EVERY_ISA_WITH_THREADS(LargeDepthwise);

// Worked by hand, so it checks the reference too.
TEST_P(Depthwise, EachChannelsMultiplesAreAdjacent) {
  const Twin y = apply(kOp, {values({1, 1, 1, 2}, {1, 10}), values({1, 1, 2, 3}, {1, 2, 3, 4, 5, 6})});
  EXPECT_EQ(y.expected->values, (std::vector<double>{1, 2, 3, 40, 50, 60}));
  EXPECT_TRUE(matches(y));
}

TEST_P(Depthwise, TunedKernelsAtEveryWidth) {
  for (const Index taps : {3, 5, 7}) {
    for (const Index stride : {1, 2}) {
      for (Index width = 1; width <= 26; ++width) {
        const Twins inputs = operands({1, taps + 1, width, 19}, {taps, taps, 19, 1});
        check(kOp, inputs, {{"strides", stride}, {"padding", FL_PADDING_SAME}});
        if (width >= taps) check(kOp, inputs, {{"strides", stride}});
      }
    }
  }
}

TEST_P(Depthwise, ChannelTails) {
  for (const Index channels : {1, 2, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 32, 33, 63, 64, 65, 130}) {
    for (const Shape& taps : std::vector<Shape>{{3, 3}, {2, 5}, {3, 4}, {8, 3}}) {
      Twins inputs = operands({2, 3, 9, channels}, {taps[0], taps[1], channels, 1});
      inputs.push_back(floats({channels}));
      check(kOp, inputs, {{"padding", FL_PADDING_SAME}});
    }
  }
}

TEST_P(Depthwise, Multipliers) {
  for (const Index multiplier : {2, 3, 8, 17}) {
    for (const Index channels : {1, 3, 9}) {
      Twins inputs = operands({2, 5, 6, channels}, {3, 3, channels, multiplier});
      inputs.push_back(floats({channels * multiplier}));
      check(kOp, inputs, {{"padding", FL_PADDING_SAME}, {"strides", {1, 2}}});
    }
  }
}

TEST_P(Depthwise, DilationsAndPadding) {
  const Twins inputs = operands({1, 9, 13, 10}, {3, 3, 10, 1});
  for (const Index dilation : {2, 4, 12, 1'000'000, 500'000'000}) {
    check(kOp, inputs, {{"dilations", dilation}, {"padding", FL_PADDING_SAME}});
    check(kOp, inputs, {{"dilations", {dilation, 1}}, {"padding", FL_PADDING_SAME}});
  }
  check(kOp, inputs, {{"pads", {5, 0, 0, 11}}});
  check(kOp, inputs, {{"pads", {0, 6, 11, 0}}, {"strides", 2}, {"rounding", FL_ROUND_CEIL}});
}

TEST_P(Depthwise, Activations) {
  const Twins inputs = operands({2, 4, 11, 19}, {3, 3, 19, 1});
  for (const Shape& bias : std::vector<Shape>{{19}, {}, {9, 1}, {2, 2, 9, 19}}) {
    check_activations(kOp, inputs, bias);
  }
  check_activations(kOp, operands({1, 3, 5, 8}, {3, 3, 3, 2}), {6}, {{"layout", FL_NCHW}});
}

TEST_P(Depthwise, NanAndInfinityStayInTheirReceptiveField) {
  for (const Index taps : {3, 4, 5}) {
    const Twins inputs{with_specials({1, 9, 14, 7}), weights({taps, taps, 7, 1}, taps * taps)};
    check_activations(kOp, inputs, {7}, {{"padding", FL_PADDING_SAME}});
  }
}

TEST_P(Depthwise, EmptyAndIntegerTensors) {
  check(kOp, operands({0, 4, 4, 3}, {3, 3, 3, 2}));
  check(kOp, operands({1, 4, 4, 0}, {3, 3, 0, 1}));
  check(kOp, operands({1, 4, 2, 3}, {3, 3, 3, 1}));
  check(kOp, {floats({1, 4, 0, 3}), floats({3, 3, 3, 1}), floats({3})}, {{"pads", 2}});
  check(kOp, {ints({1, 4, 4, 3}, -3, 3), weights({3, 3, 3, 1}, 9)});
}

TEST_P(Depthwise, RandomSweep) {
  for (int round = 0; round < 150; ++round) {
    const Shape size{random().between(1, 8), random().between(1, 22)};
    const Shape taps{random().between(1, 5), random().pick({1, 2, 3, 3, 4, 5, 5, 7})};
    const Index channels = random().between(1, 21);
    const Index multiplier = random().pick({1, 1, 1, 2, 3});
    Twins inputs = operands({random().between(1, 2), size[0], size[1], channels},
                            {taps[0], taps[1], channels, multiplier});
    inputs.push_back(random().coin() ? floats({channels * multiplier}) : Twin{});
    check(kOp, inputs, window(size, taps));
  }
}

TEST_P(LargeDepthwise, TallImages) {
  Twins inputs = operands({2, 75, 41, 19}, {3, 3, 19, 1});
  inputs.push_back(floats({2, 75, 41, 19}));
  check(kOp, inputs, {{"padding", FL_PADDING_SAME}, {"activation", FL_SIGMOID}});
  check(kOp, operands({1, 113, 35, 33}, {5, 5, 33, 1}), {{"padding", FL_PADDING_SAME}, {"strides", 2}});
}

TEST_P(LargeDepthwise, WideRowsAndManyChannels) {
  check(kOp, operands({1, 2, 9001, 9}, {3, 3, 9, 1}), {{"padding", FL_PADDING_SAME}});
  check(kOp, operands({1, 7, 7, 1283}, {3, 3, 1283, 1}), {{"padding", FL_PADDING_SAME}});
}

}  // namespace
}  // namespace fltest
