// fuselane/gpu.h on a mock host. tests/webgpu checks what the shaders compute.
#include <algorithm>
#include <cstring>

#include "support/harness.h"
#include "support/mock_gpu.h"

namespace fltest {
namespace {

class Gpu : public ContextTest {
 protected:
  Gpu() { EXPECT_EQ(fl_gpu_attach(raw(), &kLeastGpu, 4), FL_OK); }

  fl::Tensor ones(const std::vector<int64_t>& shape) const {
    size_t count = 1;
    for (const int64_t size : shape) count *= size;
    return context().floats(shape, std::vector<float>(count, 1));
  }
  fl::Tensor op(const char* name, const fl::Context::Inputs& inputs) const {
    return context().apply(name, inputs);
  }
  fl::Tensor dense(const fl::Tensor& weights) const {
    const fl::Tensor x = ones({16, 32});
    const fl::Tensor product = op("matmul", {x, weights});
    return op("relu", {product});
  }
  void serve() { EXPECT_EQ(host_.serve(raw()), ""); }
  fl_status try_read(const fl::Tensor& tensor) const {
    const void* data = nullptr;
    return fl_tensor_read(raw(), tensor.handle(), &data);
  }
  fl_status finish(const fl::Tensor& tensor) {
    for (int trips = 0; trips < 4 && try_read(tensor) == FL_WAITING; ++trips) serve();
    return try_read(tensor);
  }
  void flush() {
    EXPECT_EQ(fl_flush(raw()), FL_OK) << fl_last_error(raw());
    serve();
  }
  fl_gpu_stats gpu() const {
    fl_gpu_stats stats{};
    EXPECT_EQ(fl_gpu_get_stats(raw(), &stats), FL_OK);
    return stats;
  }
  bool says(const char* part) const { return std::strstr(fl_last_error(raw()), part) != nullptr; }

  MockGpu host_{kLeastGpu};
};

TEST_F(Gpu, AttachesOnceAndOnlyToADeviceWithWebGpusLimits) {
  EXPECT_EQ(fl_gpu_attach(raw(), &kLeastGpu, 0), FL_INVALID_ARGUMENT);
  const fl::Context other(options_for({.isa = nullptr, .threads = 1}));
  fl_gpu_device weak = kLeastGpu;
  weak.max_storage_buffers = 3;
  EXPECT_EQ(fl_gpu_attach(other.get(), &weak, 0), FL_UNSUPPORTED);
  EXPECT_EQ(fl_gpu_attach(other.get(), nullptr, 0), FL_INVALID_ARGUMENT);
  fl_gpu_batch batch{};
  EXPECT_EQ(fl_gpu_take(other.get(), &batch), FL_INVALID_ARGUMENT);
}

TEST_F(Gpu, AReadWaitsAndThenGivesWhatWasDelivered) {
  const fl::Tensor x = ones({5});
  const fl::Tensor y = op("neg", {x});
  ASSERT_EQ(try_read(y), FL_WAITING);
  fl_gpu_batch batch{};
  ASSERT_EQ(fl_gpu_take(raw(), &batch), FL_OK);
  const std::span last = std::span(batch.words, batch.count).last(5);
  ASSERT_EQ(last[0], FL_GPU_READ);
  ASSERT_EQ(last[3], 5);
  const std::vector<uint32_t> words{1, 2, 3, 4, 5};
  EXPECT_EQ(fl_gpu_deliver(raw(), last[4], words.data(), 4), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_gpu_deliver(raw(), last[4] + 1000, words.data(), 5), FL_OK);
  EXPECT_EQ(try_read(y), FL_WAITING);
  EXPECT_EQ(fl_gpu_deliver(raw(), last[4], words.data(), 5), FL_OK);
  EXPECT_TRUE(std::ranges::equal(std::as_bytes(y.floats()), std::as_bytes(std::span(words))));
}

TEST_F(Gpu, ATensorMayBeDisposedWhileItsReadIsOnTheWay) {
  EXPECT_EQ(try_read(dense(ones({32, 8}))), FL_WAITING);
  serve();
  EXPECT_EQ(gpu().bytes, 0);
}

TEST_F(Gpu, SmallTensorsMakeNoTrip) {
  const fl::Tensor shape = context().ints({2}, {3, 4});
  EXPECT_EQ(op("add", {shape, shape}).ints()[1], 8);
  serve();
  EXPECT_TRUE(host_.counts.empty());
}

TEST_F(Gpu, ALaterRunMakesNothingNewAndIsOneDispatch) {
  const fl::Tensor weights = ones({32, 30});
  for (int run = 0; run < 2; ++run) ASSERT_EQ(finish(dense(weights)), FL_OK);
  const fl_gpu_stats before = gpu();
  EXPECT_EQ(before.dispatches, host_.dispatched.size());
  host_.counts.clear();
  ASSERT_EQ(finish(dense(weights)), FL_OK);
  const std::map<uint32_t, size_t> expected{{FL_GPU_WRITE, 2}, {FL_GPU_READ, 1}, {FL_GPU_DISPATCH, 1}};
  EXPECT_EQ(host_.counts, expected);
  EXPECT_EQ(gpu().dispatches, before.dispatches + 1);
  EXPECT_EQ(gpu().cpu_products, 0);
}

TEST_F(Gpu, AChainOfManyInputsIsSplitToFitTheBindings) {
  fl::Tensor sum = ones({64});
  for (int i = 0; i < 20; ++i) {
    const fl::Tensor term = ones({64});
    sum = op("add", {sum, term});
  }
  EXPECT_EQ(finish(sum), FL_OK);
  EXPECT_GE(host_.dispatched.size(), 3);
  EXPECT_EQ(gpu().cpu_primitives, 0);
}

TEST_F(Gpu, RandomGraphsKeepTheRules) {
  const std::vector<const char*> unary{"relu", "sigmoid", "exp", "tanh"};
  const std::vector<const char*> binary{"add", "matmul", "maximum", "matmul"};
  uint32_t state = 1;
  const auto below = [&](size_t count) { return ((state = state * 1664525 + 1013904223) >> 16) % count; };
  for (const int64_t side : {3, 8, 33}) {
    std::vector<fl::Tensor> live(6);
    for (fl::Tensor& tensor : live) tensor = ones({side, side});
    for (int step = 0; step < 120; ++step) {
      const fl::Tensor& a = live[below(6)];
      const fl::Tensor& b = live[below(6)];
      fl::Tensor result = below(3) == 0 ? op(unary[below(4)], {a}) : op(binary[below(4)], {a, b});
      if (below(12) == 0) ASSERT_EQ(finish(result), FL_OK);
      live[below(6)] = std::move(result);
    }
    flush();
  }
  EXPECT_EQ(gpu().dispatches, host_.dispatched.size());
  EXPECT_EQ(gpu().bytes, 0);
}

TEST_F(Gpu, ABufferPastTheLimitIsAnErrorThatLeavesItUsable) {
  const fl::Tensor column = ones({1024, 1});
  const fl::Tensor row = ones({1, 1024});
  const auto read_sum = [&] { op("add", {column, row}).floats(); };
  EXPECT_THROW(read_sum(), fl::Error);
  EXPECT_TRUE(says("limit")) << fl_last_error(raw());
  EXPECT_EQ(finish(op("neg", {row})), FL_OK);
}

TEST_F(Gpu, AFailureVoidsItsBatchAndLaterOnesOnly) {
  const fl::Tensor weights = ones({32, 30});
  const fl::Tensor earlier = dense(weights);
  flush();
  const fl::Tensor failed = dense(weights);
  flush();
  const uint64_t batch = host_.last_batch;
  const fl::Tensor later = op("neg", {failed});
  flush();
  ASSERT_EQ(fl_gpu_fail(raw(), batch, 0, "no memory left"), FL_OK);
  EXPECT_EQ(finish(failed), FL_DEVICE_ERROR);
  EXPECT_EQ(finish(later), FL_DEVICE_ERROR);
  EXPECT_TRUE(says("no memory left"));
  EXPECT_EQ(finish(earlier), FL_OK);
  EXPECT_EQ(finish(dense(weights)), FL_OK);
}

TEST_F(Gpu, ALostDeviceFailsAllThatNeedsIt) {
  const fl::Tensor weights = ones({32, 8});
  const fl::Tensor read = dense(weights);
  ASSERT_EQ(finish(read), FL_OK);
  const fl::Tensor unread = dense(weights);
  flush();
  ASSERT_EQ(fl_gpu_fail(raw(), host_.last_batch + 1, 1, "unplugged"), FL_OK);
  EXPECT_EQ(finish(unread), FL_DEVICE_ERROR);
  EXPECT_EQ(finish(dense(weights)), FL_DEVICE_ERROR);
  EXPECT_TRUE(says("unplugged"));
  EXPECT_EQ(finish(read), FL_OK);
}

TEST_F(Gpu, EachCandidateThatIsSetIsTheSizeDispatched) {
  const fl::Tensor weights = ones({32, 64});
  size_t shaders = 0;
  ASSERT_EQ(fl_gpu_survey(raw(), FL_SURVEY_START, nullptr), FL_OK);
  ASSERT_EQ(finish(dense(weights)), FL_OK);
  ASSERT_EQ(fl_gpu_survey(raw(), FL_SURVEY_STOP, &shaders), FL_OK);
  fl_gpu_surveyed last{};
  EXPECT_NE(fl_gpu_shader(raw(), shaders, &last), FL_OK);
  ASSERT_EQ(fl_gpu_shader(raw(), shaders - 1, &last), FL_OK);
  ASSERT_GT(last.candidates, 1);

  const std::unique_ptr<fl_workgroups, void (*)(fl_workgroups*)> sizes(fl_workgroups_create(),
                                                                       fl_workgroups_destroy);
  const auto was_dispatched = [&](const fl_uint3& size) {
    const auto [x, y, z] = host_.dispatched.back();
    return x == size.x && y == size.y && z == size.z;
  };
  std::vector<fl_workgroup> candidates(last.candidates);
  for (size_t i = 0; i < candidates.size(); ++i) {
    ASSERT_EQ(fl_gpu_try(raw(), shaders - 1, i, 2, &candidates[i]), FL_OK);
    serve();
    EXPECT_TRUE(was_dispatched(candidates[i].size));
  }
  for (const fl_workgroup& candidate : candidates) {
    ASSERT_EQ(fl_workgroups_set(sizes.get(), &kLeastGpu, &last.shader, &candidate), FL_OK);
    ASSERT_EQ(fl_gpu_use_workgroups(raw(), sizes.get()), FL_OK);
    ASSERT_EQ(finish(dense(weights)), FL_OK);
    EXPECT_TRUE(was_dispatched(candidate.size));
  }
  ASSERT_EQ(fl_gpu_use_workgroups(raw(), nullptr), FL_OK);
  ASSERT_EQ(finish(dense(weights)), FL_OK);
  EXPECT_TRUE(was_dispatched(last.workgroup.size));
}

}  // namespace
}  // namespace fltest
