// When recorded work runs, and the cache of its plans.
#include <algorithm>

#include "support/harness.h"

namespace fltest {
namespace {

using Deferral = ContextTest;
using PlanCache = ContextTest;

TEST_F(Deferral, AReadRunsOnlyItsDependencies) {
  const Twin x = floats({9, 7});
  const Twin product = apply("matmul", {x, weights({7, 5}, 7)});
  const Twin later = apply("softmax", {product});
  const Twin unrelated = apply("exp", {x});
  EXPECT_EQ(later.tensor->shape(), (Shape{9, 5}));
  EXPECT_EQ(stats().steps_run, 0U);
  EXPECT_EQ(stats().pending, 3U);

  EXPECT_EQ(steps_to_read(x), 0U);
  EXPECT_EQ(steps_to_read(product), 1U);
  EXPECT_EQ(stats().pending, 2U);
  EXPECT_EQ(steps_to_read(product), 0U);
  EXPECT_EQ(steps_to_read(later), 1U);
  EXPECT_EQ(steps_to_read(unrelated), 1U);
  EXPECT_EQ(stats().pending, 0U);
}

TEST_F(Deferral, FlushRunsEverything) {
  const Twins results{apply("exp", {floats({9})}), apply("softmax", {floats({9})})};
  ASSERT_EQ(fl_flush(raw()), FL_OK);
  EXPECT_EQ(stats().pending, 0U);
  for (const Twin& result : results) EXPECT_EQ(steps_to_read(result), 0U);
}

TEST_F(Deferral, DroppedWorkNeverRuns) {
  Twin y = apply("softmax", {apply("exp", {floats({9})})});
  EXPECT_EQ(stats().pending, 2U);
  y = {};
  EXPECT_EQ(stats().pending, 0U);
  ASSERT_EQ(fl_flush(raw()), FL_OK);
  EXPECT_EQ(stats().steps_run, 0U);
  EXPECT_EQ(stats().bytes, 0U);
}

TEST_F(Deferral, DisposedInputsAreFreedByTheRead) {
  const Twin y = apply("max", {floats({100'000})});
  EXPECT_EQ(stats().tensors, 1U);
  EXPECT_GE(stats().bytes, 400'000U);
  EXPECT_TRUE(matches(y));
  EXPECT_LT(stats().bytes, 1000U);
}

TEST_F(Deferral, AFinishedResultIsNeverOverwritten) {
  const Twin filter = weights({19, 19}, 19);
  Twins results;
  for (int run = 0; run < 3; ++run) {
    results.push_back(apply("softmax", {apply("matmul", {floats({50, 19}), filter})}));
    results.push_back(apply("neg", {results.back()}));
    EXPECT_TRUE(matches(results.back()));
  }
  for (const Twin& result : results) EXPECT_TRUE(matches(result));
}

// The first value must outlive every buffer that the plan reuses after it.
TEST_F(Deferral, ALongSkipConnection) {
  Twin y = apply("softmax", {floats({40, 19}, -3, 3)});
  Twins skips;
  for (const Index width : {33, 7, 64, 19, 5, 33}) {
    skips.push_back(y);
    y = apply("matmul", {y, weights({y.shape()[1], width}, 3 * y.shape()[1]), floats({width})});
  }
  skips.push_back(y);
  y = apply("concat", skips, {{"axis", 1}});
  skips.clear();
  EXPECT_TRUE(matches(y));
}

TEST_F(Deferral, ALoopThatNeverReadsStaysBounded) {
  constexpr int kSteps = 100'000;
  const fl::Tensor one = context().floats({}, {1});
  fl::Tensor y = context().floats({3}, {0, 1, 2});
  size_t most = 0;
  for (int step = 0; step < kSteps; ++step) {
    y = context().apply("add", {y, one});
    most = std::max(most, stats().pending);
  }
  EXPECT_LE(most, 20'000U);
  EXPECT_EQ(read(y).values, (std::vector<double>{kSteps, kSteps + 1, kSteps + 2}));
}

TEST_F(Deferral, ALoopThatNeverReadsFreesItsInputs) {
  constexpr Index kElements = 4 << 20;
  constexpr int kSteps = 48;  // 768 MiB in all.
  const std::vector<float> ones(kElements, 1);
  fl::Tensor total = context().floats({1}, {0});
  size_t most = 0;
  for (int step = 0; step < kSteps; ++step) {
    const fl::Tensor batch = context().floats({kElements}, ones);
    const fl::Tensor sample = context().apply("slice", {batch}, {{"start", {1}}, {"size", {1}}});
    total = context().apply("add", {total, sample});
    most = std::max(most, stats().bytes);
  }
  EXPECT_LE(most, size_t{384} << 20U);
  EXPECT_EQ(total.floats()[0], kSteps);
}

// The workspace of the last run is kept as spare memory, which shows how large it was.
TEST_F(Deferral, ARunningSumDoesNotKeepAllItsTerms) {
  constexpr Index kElements = 1 << 18;
  constexpr int kTerms = 200;
  const fl::Tensor x = context().floats({kElements}, std::vector<float>(kElements, 1));
  fl::Tensor total = context().apply("softmax", {x});
  for (int i = 1; i < kTerms; ++i) {
    const fl::Tensor term = context().apply("softmax", {x});
    total = context().apply("add", {term, total});
  }
  EXPECT_EQ(total.floats()[0], float{kTerms} / kElements);
  EXPECT_GT(stats().spare_bytes, 0U);
  EXPECT_LE(stats().spare_bytes, size_t{32} << 20U);
}

TEST_F(Deferral, AnEpilogueDoesNotKeepItsProducersInputWaiting) {
  constexpr Index kElements = 1 << 18;
  constexpr int kTerms = 200;
  const fl::Tensor x = context().floats({1, kElements}, std::vector<float>(kElements, 1));
  const fl::Tensor w = context().floats({kElements, 1}, std::vector<float>(kElements, 1));
  std::vector<fl::Tensor> terms(kTerms);
  for (fl::Tensor& term : terms) {
    const fl::Tensor wide = context().apply("softmax", {x});
    term = context().apply("matmul", {wide, w});
  }
  fl::Tensor total = context().floats({1, 1}, {0});
  for (fl::Tensor& term : terms) {
    const fl::Tensor peak = context().apply("softmax", {total});
    total = context().apply("add", {term, peak});
    term = {};
  }
  EXPECT_EQ(total.floats()[0], 2);
  EXPECT_GT(stats().spare_bytes, 0U);
  EXPECT_LE(stats().spare_bytes, size_t{80} << 20U);
}

TEST_F(PlanCache, ARepeatWithNewValuesBuildsNothing) {
  const auto run = [&] {
    Twin y = apply("conv2d", {floats({1, 6, 6, 3}), weights({3, 3, 3, 5}, 27), floats({5})});
    y = apply("mul", {y, scalar(random().uniform(1, 2))});
    y = apply("clip", {y}, {{"min", random().uniform(-1, 0)}, {"max", random().uniform(0, 1)}});
    y = apply("gather", {y, ints({3}, 0, 3)}, {{"axis", 1}});
    y = apply("softmax", {y});
    EXPECT_TRUE(matches(y));
  };
  run();
  const fl_stats first = stats();
  EXPECT_GE(first.plans_built, 1U);
  for (int repeat = 0; repeat < 5; ++repeat) run();
  EXPECT_EQ(stats().plans_built, first.plans_built);
  EXPECT_EQ(stats().plans, first.plans);
}

TEST_F(PlanCache, GraphsThatDifferInOneDetailGetTheirOwnPlans) {
  const Twin a = floats({1, 4, 4, 4});
  const Twin b = floats({1, 4, 4, 4});
  for (int repeat = 0; repeat < 2; ++repeat) {
    check("sub", {a, a});
    check("sub", {a, b});
    check("add", {a, b});
    check("add", {ints(a.shape()), ints(a.shape())});
    check("add", {a, floats({4})});
    check("add", {a, floats({4, 1})});
    for (const Index axis : {1, 2, 3}) check("sum", {a}, {{"axes", axis}});
    for (const Index start : {0, 1})
      check("slice", {a}, {{"start", {0, start, 0, 0}}, {"size", {1, 2, 2, 2}}});
    for (const double value : {0, 1})
      check("pad", {a}, {{"pads", {0, 0, 1, 0, 0, 0, 0, 0}}, {"value", value}});
    for (const double slope : {0.25, 0.5}) check("leaky_relu", {a}, {{"slope", slope}});
    check("max_pool", {a}, {{"window", 2}, {"pads", {1, 0, 0, 0}}});
    check("max_pool", {a}, {{"window", 2}, {"pads", {0, 1, 0, 0}}});
  }
}

TEST_F(PlanCache, HoldingAnIntermediateChangesThePlan) {
  for (const bool hold : {false, true, false, true}) {
    Twin product = apply("matmul", {floats({9, 7}), weights({7, 5}, 7)});
    const Twin y = apply("relu", {product});
    if (!hold) product = {};
    EXPECT_TRUE(matches(y));
    if (hold) EXPECT_TRUE(matches(product));
  }
}

TEST_F(PlanCache, KeepsFewPlansOfManyInputs) {
  const fl::Tensor one = context().floats({1}, {1});
  std::vector<std::reference_wrapper<const fl::Tensor>> parts(5000, one);
  for (int run = 0; run < 40; ++run) {
    parts.emplace_back(one);
    ASSERT_EQ(context().apply("concat", parts, {{"axis", {0}}}).floats().size(), parts.size());
  }
  EXPECT_LE(stats().plans, 20U);
}

TEST_F(PlanCache, IsBounded) {
  constexpr Index kShapes = 3000;
  for (Index i = 0; i < kShapes; ++i) {
    const fl::Tensor x = context().floats({1, 1}, {2});
    const fl::Tensor y = context().apply("pad", {x}, {{"pads", {0, 0, static_cast<double>(i + 1), 0}}});
    ASSERT_EQ(y.floats().back(), 2);
  }
  EXPECT_EQ(stats().plans_built, uint64_t{kShapes});
  EXPECT_LE(stats().plans, 1024U);
}

}  // namespace
}  // namespace fltest
