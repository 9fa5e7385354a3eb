// Chains of elementwise ops that run as one pass.
#include <array>

#include "support/harness.h"

namespace fltest {
namespace {

using Chain = KernelTest;
FL_ON_EVERY_ISA_WITH_THREADS(Chain);

TEST_P(Chain, RunsAsOneStep) {
  for (const Index rows : {1, 27, 28, 1000}) {
    Twin y = floats({rows, 37});
    y = apply("mul", {y, scalar(3)});
    y = apply("sub", {floats({37}), y});
    y = apply("tanh", {y});
    y = apply("add", {y, floats({rows, 37})});
    y = apply("prelu", {y, floats({rows, 1})});
    EXPECT_LE(steps_to_read(y), 1U);
  }
}

TEST_P(Chain, ADiamondRunsAsOneStep) {
  Twin y = apply("mul", {floats({61, 37}), scalar(8)});
  // Hard swish, then swish.
  y = apply("mul", {y, apply("div", {apply("relu6", {apply("add", {y, scalar(3)})}), scalar(6)})});
  y = apply("mul", {y, apply("sigmoid", {y})});
  EXPECT_EQ(steps_to_read(y), 1U);
}

TEST_P(Chain, ALongChainIsCutIntoFewSteps) {
  for (const uint64_t length : {23, 24, 25, 48, 49, 100}) {
    Twin y = ints({1100});
    for (uint64_t i = 0; i < length; ++i) y = apply(i % 2 == 0 ? "mul" : "sub", {ints({1100}), y});
    EXPECT_EQ(steps_to_read(y), (length + 23) / 24) << length << " ops";
  }
}

// Each value is used twice, so a fusion that copied shared work would take 2^60 instructions.
TEST_P(Chain, RepeatedDoubling) {
  Twin y = ints({1100});
  for (int i = 0; i < 60; ++i) y = apply("sub", {apply("square", {y}), y});
  EXPECT_LE(steps_to_read(y), 6U);
}

TEST_P(Chain, ManyValuesAreLiveAtOnce) {
  Twins terms{floats({1100})};
  for (int i = 0; i < 11; ++i) terms.push_back(apply("tanh", {terms.back()}));
  Twin y = terms.back();
  for (const Twin& term : terms) y = apply("sub", {term, y});
  terms.clear();
  EXPECT_EQ(steps_to_read(y), 1U);
}

TEST_P(Chain, DTypesChangeAlongTheWay) {
  const Twin x = floats({61, 37}, -100, 100);
  Twin y = apply("cast", {x}, {{"dtype", FL_INT32}});
  y = apply("mul", {y, scalar(16'777'217, FL_INT32)});
  y = apply("select", {apply("logical_not", {apply("less", {x, scalar(0)})}), y, ints({37})});
  y = apply("add", {y, bools({61, 37})});
  EXPECT_EQ(steps_to_read(y), 1U);
}

TEST_P(Chain, NanAndInfinitySurviveClamps) {
  Twin y = apply("relu", {with_specials({61, 37})});
  y = apply("maximum", {with_specials({61, 37}), y});
  y = apply("clip", {y}, {{"min", 0.25}, {"max", 7}});
  y = apply("relu6", {y});
  EXPECT_EQ(steps_to_read(y), 1U);
}

TEST_P(Chain, ReshapesAndBroadcastsInTheMiddle) {
  Twin y = apply("sub", {floats({60, 1}), floats({35})});
  y = apply("reshape", {y}, {{"shape", {35, 60}}});
  y = apply("sub", {y, apply("exp", {floats({35, 1})})});
  y = apply("reshape", {y}, {{"shape", {7, 1, 300}}});
  y = apply("sub", {y, floats({3, 1})});
  EXPECT_TRUE(matches(y));
}

TEST_P(Chain, OneValueUnderTwoShapes) {
  Twin y = apply("tanh", {floats({41})});
  y = apply("sub", {y, apply("reshape", {y}, {{"shape", {41, 1}}})});
  EXPECT_TRUE(matches(y));
}

TEST_P(Chain, HeldAndSharedIntermediatesStayReadable) {
  const Twin x = floats({61, 37});
  const Twin held = apply("exp", {x});
  Twin shared = apply("add", {held, scalar(1)});
  const Twin first = apply("log", {shared});
  const Twin second = apply("sum", {shared}, {{"axes", 1}});
  shared = {};
  for (const Twin& twin : {first, held, second, x}) EXPECT_TRUE(matches(twin));
}

// Integer arithmetic is exact, so that any graph of it has one right answer.
TEST_P(Chain, RandomGraphs) {
  constexpr std::array kOps{"add", "sub", "mul", "maximum", "floor_div", "squared_difference"};
  for (int round = 0; round < 20; ++round) {
    const Shape shape = random().shape(3, 14);
    Twins live{ints(shape), ints(random().broadcastable(shape)), ints(random().broadcastable(shape))};
    const auto any = [&] { return live.begin() + random().between(0, std::ssize(live) - 1); };
    for (int i = 0; i < 40; ++i) {
      const char* op = kOps[random().between(0, kOps.size() - 1)];
      live.push_back(apply(op, {live.back(), *any()}));
      if (random().between(0, 3) > 0) live.erase(any());
      if (random().between(0, 15) == 0) ASSERT_TRUE(matches(*any())) << "round " << round;
    }
    if (random().coin()) ASSERT_EQ(fl_flush(raw()), FL_OK);
    for (const Twin& twin : live) ASSERT_TRUE(matches(twin)) << "round " << round;
  }
}

}  // namespace
}  // namespace fltest
