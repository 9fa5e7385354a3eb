// The packed-weight cache.
#include "support/harness.h"

namespace fltest {
namespace {

// One op that packs its second input.
struct Layer {
  const char* op;
  Shape x;
  Shape filter;
  Attributes attributes;
};

std::ostream& operator<<(std::ostream& stream, const Layer& layer) { return stream << layer.op; }

constexpr Index kChannels = 19;

std::vector<Layer> layers() {
  return {
      {.op = "conv2d", .x = {1, 5, 6, 4}, .filter = {3, 3, 4, kChannels}, .attributes = {}},
      {.op = "depthwise_conv2d", .x = {1, 5, 6, kChannels}, .filter = {3, 3, kChannels, 1}, .attributes = {}},
      {.op = "conv2d_transpose",
       .x = {1, 3, 4, 4},
       .filter = {3, 3, kChannels, 4},
       .attributes = {{"size", {5, 6}}}},
      {.op = "matmul", .x = {9, 7}, .filter = {7, kChannels}, .attributes = {}},
  };
}

class WeightCacheOfOp : public testing::TestWithParam<Layer>, public Harness {
 protected:
  WeightCacheOfOp() : Harness(options_for({.isa = nullptr, .threads = 1})) {}

  Twin filter() { return weights(GetParam().filter, 36); }
  Twin layer(const Twin& filter, const Twin& bias = {}) {
    return apply(GetParam().op, {floats(GetParam().x), filter, bias}, GetParam().attributes);
  }
};
INSTANTIATE_TEST_SUITE_P(, WeightCacheOfOp, testing::ValuesIn(layers()), testing::PrintToStringParamName());

TEST_P(WeightCacheOfOp, PacksOnceForEveryInput) {
  const Twin w = filter();
  const Twin bias = floats({kChannels});
  for (int run = 0; run < 3; ++run) {
    EXPECT_TRUE(matches(layer(w, bias)));
    EXPECT_EQ(stats().weights_packed, 1U);
    EXPECT_EQ(stats().packed_weights, 1U);
  }
  EXPECT_GE(stats().packed_bytes, sizeof(float) * element_count(w.shape()));
}

TEST_P(WeightCacheOfOp, DiesWithItsFilterOrBias) {
  for (const size_t first : {0, 1}) {
    Twins sources{filter(), floats({kChannels})};
    const size_t unpacked = stats().bytes;
    EXPECT_TRUE(matches(layer(sources[0], sources[1])));
    ASSERT_EQ(stats().packed_weights, 1U);
    EXPECT_EQ(stats().bytes, unpacked + stats().packed_bytes);
    sources[first] = {};
    EXPECT_EQ(stats().packed_weights, 0U);
    EXPECT_EQ(stats().packed_bytes, 0U);
    sources.clear();
    EXPECT_EQ(stats().bytes, 0U);
  }
}

// New weights tend to take the address of those just freed.
TEST_P(WeightCacheOfOp, NeverServesOtherWeights) {
  const Twin kept = filter();
  const Twins biases{floats({kChannels}), floats({kChannels}), {}};
  for (int run = 0; run < 3; ++run) {
    for (const Twin& bias : biases) {
      EXPECT_TRUE(matches(layer(filter(), bias)));
      EXPECT_TRUE(matches(layer(kept, bias)));
      EXPECT_TRUE(matches(layer(kept, floats({kChannels}))));
    }
  }
  EXPECT_EQ(stats().packed_weights, 1U);
}

// As the state of a recurrent layer is.
TEST_P(WeightCacheOfOp, ABiasThatChangesCostsNoRepacking) {
  const Twin w = filter();
  Twins held;
  for (int run = 0; run < 5; ++run) EXPECT_TRUE(matches(layer(w, held.emplace_back(floats({kChannels})))));
  EXPECT_EQ(stats().weights_packed, 1U);
  held.clear();
  for (int run = 0; run < 5; ++run) {
    const Twin bias = floats({kChannels});
    EXPECT_TRUE(matches(layer(w, bias)));
  }
  EXPECT_EQ(stats().weights_packed, 2U);
}

TEST_P(WeightCacheOfOp, KeepsNothingForWeightsDisposedBeforeTheRead) {
  Twin y = layer(filter(), floats({kChannels}));
  EXPECT_TRUE(matches(y));
  EXPECT_EQ(stats().packed_weights, 0U);
  y = {};
  EXPECT_EQ(stats().bytes, 0U);
}

TEST_P(WeightCacheOfOp, WeightsMayBePending) {
  const Twin base = filter();
  for (const double scale : {0.5, -1.0}) {
    const Twin held = apply("mul", {base, scalar(scale)});
    EXPECT_TRUE(matches(layer(held)));
    EXPECT_TRUE(matches(layer(held)));
    const Twin y = layer(apply("mul", {base, scalar(scale)}), apply("neg", {floats({kChannels})}));
    EXPECT_TRUE(matches(y));
  }
  EXPECT_EQ(stats().packed_weights, 0U);
}

using WeightCache = ContextTest;

TEST_F(WeightCache, OneBufferUnderSeveralShapesAndOps) {
  Twin w = floats({36});
  const auto as = [&](const Shape& shape) { return apply("reshape", {w}, {{"shape", shape}}); };
  const Twin image = floats({1, 4, 4, 2});
  const auto run = [&] {
    check("matmul", {floats({3, 2}), as({2, 18})});
    check("matmul", {floats({3, 18}), as({18, 2})});
    check("matmul", {floats({3, 6}), as({6, 6})});
    check("matmul", {floats({3, 6}), as({6, 6})}, {{"transpose_b", 1}});
    check("matmul", {floats({3, 6}), as({2, 6, 3})});
    check("conv2d", {image, as({3, 3, 2, 2})});
    check("conv2d", {floats({1, 4, 4, 4}), as({3, 3, 2, 2})}, {{"groups", 2}});
    check("depthwise_conv2d", {image, as({3, 3, 2, 2})});
    check("conv2d_transpose", {image, as({3, 3, 2, 2})}, {{"size", {6, 6}}});
    check("conv2d_transpose", {image, as({3, 3, 2, 2})}, {{"size", {8, 8}}, {"dilations", 2}});
    check("conv2d_transpose", {image, as({3, 3, 2, 2})}, {{"size", {9, 9}}, {"strides", 2}});
    check("conv2d_transpose", {image, as({3, 3, 2, 2})}, {{"size", {7, 7}}, {"strides", 2}, {"pads", 1}});
  };
  run();
  const uint64_t packed = stats().weights_packed;
  run();
  EXPECT_EQ(stats().weights_packed, packed);
  w = {};
  EXPECT_EQ(stats().packed_weights, 0U);
}

// Whether a window's taps lie side by side decides between panels of vectors and single columns.
TEST_F(WeightCache, OneFilterUnderBothKindsOfPanel) {
  for (const Index channels : {1, 2, 3, 5}) {
    const Twins inputs{floats({1, 2, 40, channels}), weights({1, 64, channels, 1}, 64 * channels)};
    for (const Index dilation : {1, 2}) {
      check("conv2d", inputs, {{"padding", FL_PADDING_SAME}, {"dilations", dilation}});
    }
  }
}

// On the smallest images, some taps never land.
TEST_F(WeightCache, OneFilterOnImagesOfChangingSize) {
  const Twin filter = weights({3, 3, 2, 2}, 18);
  const Attributes same{{"padding", FL_PADDING_SAME}, {"strides", 2}};
  for (const Shape& size : std::vector<Shape>{{1, 1}, {5, 4}, {1, 7}, {7, 1}, {8, 8}, {2, 2}, {1, 1}}) {
    const Twin x = floats({1, size[0], size[1], 2});
    check("conv2d", {x, filter}, same);
    check("depthwise_conv2d", {x, filter}, same);
    for (const Index odd : {0, 1}) {
      check("conv2d_transpose", {x, filter},
            same + Attributes{{"size", {2 * size[0] - odd, 2 * size[1] - odd}}});
    }
  }
}

TEST_F(WeightCache, OneTensorAsFilterAndBias) {
  Twin w = floats({1, kChannels});
  check("matmul", {floats({5, 1}), w, w});
  EXPECT_EQ(stats().packed_weights, 1U);
  w = {};
  EXPECT_EQ(stats().packed_weights, 0U);
}

TEST(WeightCacheLimit, DropsOnlyWhatHasFallenOutOfUse) {
  constexpr size_t kLimit = 40'000;  // Two matrices of 16 KiB fit, and three do not.
  Harness harness({.threads = 1, .isa = nullptr, .packed_weight_limit = kLimit});
  const Twins matrices{harness.weights({64, 64}, 64), harness.weights({64, 64}, 64),
                       harness.weights({64, 64}, 64), harness.weights({64, 256}, 64)};
  const auto packs = [&](size_t index) {
    const uint64_t before = harness.stats().weights_packed;
    harness.check("matmul", {harness.floats({9, 64}), matrices[index]});
    EXPECT_LE(harness.stats().packed_bytes, kLimit);
    return harness.stats().weights_packed > before;
  };
  // Going round more than fits repacks only the excess.
  for (int round = 0; round < 20; ++round) {
    EXPECT_EQ(packs(0), round == 0);
    EXPECT_EQ(packs(1), round == 0);
    EXPECT_TRUE(packs(2));
  }
  for (int round = 0; round < 10; ++round) {
    EXPECT_FALSE(packs(0));
    packs(2);
  }
  EXPECT_FALSE(packs(2));
  // One that can never fit evicts nothing.
  EXPECT_TRUE(packs(3));
  EXPECT_TRUE(packs(3));
  EXPECT_FALSE(packs(0));
  EXPECT_FALSE(packs(2));
  EXPECT_TRUE(packs(1));
}

TEST(WeightCacheLimit, OnePlanMayNeedMoreThanFits) {
  Harness harness({.threads = 1, .isa = nullptr, .packed_weight_limit = 20'000});
  Twins matrices(4);
  for (Twin& matrix : matrices) matrix = harness.weights({64, 64}, 192);
  for (int run = 0; run < 2; ++run) {
    Twin y = harness.floats({9, 64});
    for (const Twin& matrix : matrices) y = harness.apply("matmul", {y, matrix});
    EXPECT_TRUE(matches(y));
    EXPECT_EQ(harness.stats().packed_weights, 1U);
  }
}

}  // namespace
}  // namespace fltest
