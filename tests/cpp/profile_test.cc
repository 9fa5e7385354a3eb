// The profiler's C ABI. tests/cli/profile.test.mjs has the counts of each kernel, on both engines.
#include "fuselane/profile.h"

#include "support/harness.h"

namespace fltest {
namespace {

class Profile : public ContextTest {
 protected:
  void run_dense() {
    const Twin y = apply("relu", {apply("matmul", {floats({3, 5}), floats({5, 7})})});
    EXPECT_TRUE(matches(y));
  }
};

TEST_F(Profile, SumsTheStepsBetweenStartAndStop) {
  run_dense();
  const uint64_t plans = stats().plans_built;
  ASSERT_EQ(fl_profile_start(raw()), FL_OK);
  run_dense();
  run_dense();
  fl_profile profile{};
  ASSERT_EQ(fl_profile_stop(raw(), &profile), FL_OK);
  run_dense();

  ASSERT_EQ(profile.step_count, 1U);
  const fl_profiled_step& step = profile.steps[0];
  EXPECT_STREQ(step.kernel, "matmul");
  ASSERT_EQ(step.fused_count, 1U);
  EXPECT_STREQ(step.fused[0], "relu");
  ASSERT_EQ(step.input_count, 2U);
  EXPECT_EQ(step.inputs[1].dims[0], 5);
  EXPECT_EQ(step.output.dims[1], 7);
  EXPECT_EQ(step.multiply_adds, 3 * 5 * 7);
  EXPECT_EQ(step.bytes, 4 * (15 + 35 + 21));
  EXPECT_EQ(step.calls, 2U);
  EXPECT_GT(step.seconds, 0);
  EXPECT_EQ(stats().plans_built, plans);
}

TEST_F(Profile, RefusesCallsOutOfTurn) {
  fl_profile profile{};
  fl_limits limits{};
  EXPECT_EQ(fl_profile_start(nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_profile_stop(raw(), &profile), FL_INVALID_ARGUMENT);
  ASSERT_EQ(fl_profile_start(raw()), FL_OK);
  EXPECT_EQ(fl_profile_start(raw()), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_measure_limits(raw(), &limits), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_profile_stop(raw(), nullptr), FL_INVALID_ARGUMENT);
  ASSERT_EQ(fl_profile_stop(raw(), &profile), FL_OK);
  EXPECT_EQ(profile.step_count, 0U);

  ASSERT_EQ(fl_context_limit_memory(raw(), 1 << 20), FL_OK);
  EXPECT_EQ(fl_measure_limits(raw(), &limits), FL_OUT_OF_MEMORY);
  EXPECT_EQ(stats().bytes, 0U);
}

}  // namespace
}  // namespace fltest
