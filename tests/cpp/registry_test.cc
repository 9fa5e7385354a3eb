// The tensor registry, through the C ABI.
#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "support/harness.h"

namespace fltest {
namespace {

using Hook = std::function<void(fl_tensor)>;

class Registry : public ContextTest {
 protected:
  fl_tensor create(float value = 1) {
    fl_tensor tensor = 0;
    EXPECT_EQ(fl_tensor_create(raw(), FL_FLOAT32, {}, &value, &tensor), FL_OK);
    return tensor;
  }

  fl_status negate(fl_tensor tensor, fl_tensor* result) {
    const fl_input input{.tensor = tensor, .shape = nullptr};
    const fl_call call{
        .op = "neg", .inputs = &input, .input_count = 1, .attributes = nullptr, .attribute_count = 0};
    return fl_apply(raw(), &call, result);
  }

  // NaN if the read fails.
  double first_value(fl_tensor tensor) {
    const void* data = nullptr;
    return fl_tensor_read(raw(), tensor, &data) == FL_OK ? *static_cast<const float*>(data) : kNan;
  }

  static void run_hook(fl_tensor tensor, void* hook) { (*static_cast<Hook*>(hook))(tensor); }
  void on_dispose(fl_tensor tensor, Hook& hook) {
    ASSERT_EQ(fl_tensor_on_dispose(raw(), tensor, run_hook, &hook), FL_OK);
  }
};

TEST_F(Registry, CreateCopiesItsArguments) {
  std::array<int64_t, 2> dims{2, 1};
  std::array<int32_t, 2> data{7, 8};
  fl_tensor tensor = 0;
  ASSERT_EQ(fl_tensor_create(raw(), FL_INT32, {dims.data(), 2}, data.data(), &tensor), FL_OK);
  dims.fill(0);
  data.fill(0);

  fl_tensor_info info{};
  ASSERT_EQ(fl_tensor_lookup(raw(), tensor, &info), FL_OK);
  EXPECT_EQ(info.dtype, FL_INT32);
  EXPECT_EQ(info.elements, 2U);
  const void* stored = nullptr;
  ASSERT_EQ(fl_tensor_read(raw(), tensor, &stored), FL_OK);
  // Both pointers must outlast the registry's growth.
  for (int i = 0; i < 1000; ++i) create();
  EXPECT_EQ(Shape(info.shape.dims, info.shape.dims + info.shape.rank), (Shape{2, 1}));
  EXPECT_EQ(static_cast<const int32_t*>(stored)[1], 8);
}

TEST_F(Registry, AllocateLetsTheCallerWrite) {
  const int64_t size = 37;
  void* data = nullptr;
  fl_tensor tensor = 0;
  ASSERT_EQ(fl_tensor_allocate(raw(), FL_FLOAT32, {&size, 1}, &data, &tensor), FL_OK);
  std::fill_n(static_cast<float*>(data), size, 2.5F);
  fl_tensor negated = 0;
  ASSERT_EQ(negate(tensor, &negated), FL_OK);
  EXPECT_EQ(first_value(negated), -2.5);
}

TEST_F(Registry, CountsTensorsAndBytes) {
  const fl_tensor first = create();
  {
    const Twin x = floats({1000});
    const size_t bytes = stats().bytes;
    EXPECT_GE(bytes, 4004U);
    const Twin alias = apply("reshape", {x}, {{"shape", {10, 100}}});
    EXPECT_EQ(steps_to_read(alias), 0U);
    EXPECT_EQ(fl_tensor_count(raw()), 3U);
    EXPECT_EQ(stats().tensors, 3U);
    EXPECT_EQ(stats().bytes, bytes);
  }
  EXPECT_EQ(fl_tensor_count(raw()), 1U);
  EXPECT_EQ(fl_tensor_dispose(raw(), first), FL_OK);
  EXPECT_EQ(stats().bytes, 0U);
}

TEST_F(Registry, HandlesAreNeverReused) {
  std::set<fl_tensor> seen{0};
  for (int i = 0; i < 100; ++i) {
    const fl_tensor tensor = create();
    ASSERT_TRUE(seen.insert(tensor).second);
    if (i % 2 == 0) fl_tensor_dispose(raw(), tensor);
    if (i % 7 == 0) fl_tensor_dispose_all(raw());
  }
}

TEST_F(Registry, StaleHandlesAreNotFound) {
  const fl_tensor disposed = create();
  ASSERT_EQ(fl_tensor_dispose(raw(), disposed), FL_OK);
  const fl_tensor live = create(5);
  fl_tensor_info info{};
  const void* data = nullptr;
  fl_tensor result = 0;
  for (const fl_tensor tensor : {disposed, live + 1000, fl_tensor{UINT64_MAX}}) {
    EXPECT_EQ(fl_tensor_lookup(raw(), tensor, &info), FL_NOT_FOUND);
    EXPECT_EQ(fl_tensor_read(raw(), tensor, &data), FL_NOT_FOUND);
    EXPECT_EQ(fl_tensor_dispose(raw(), tensor), FL_NOT_FOUND);
    EXPECT_EQ(fl_tensor_on_dispose(raw(), tensor, run_hook, nullptr), FL_NOT_FOUND);
    EXPECT_EQ(negate(tensor, &result), FL_NOT_FOUND);
  }
  EXPECT_EQ(fl_tensor_lookup(raw(), 0, &info), FL_NOT_FOUND);
  EXPECT_EQ(first_value(live), 5);
}

TEST_F(Registry, DisposeAllLeavesAUsableContext) {
  fl_tensor pending = 0;
  ASSERT_EQ(negate(create(), &pending), FL_OK);
  fl_tensor_dispose_all(raw());
  EXPECT_EQ(stats().tensors, 0U);
  EXPECT_EQ(stats().pending, 0U);
  EXPECT_EQ(stats().bytes, 0U);
  check("neg", {floats({3})});
}

TEST_F(Registry, HooksRunOnceAndInOrder) {
  const fl_tensor tensor = create();
  std::string order;
  Hook first = [&](fl_tensor disposed) {
    fl_tensor_info info{};
    EXPECT_EQ(disposed, tensor);
    EXPECT_EQ(fl_tensor_lookup(raw(), disposed, &info), FL_NOT_FOUND);
    order += 'a';
  };
  Hook second = [&](fl_tensor /*disposed*/) { order += 'b'; };
  on_dispose(tensor, first);
  on_dispose(tensor, second);
  on_dispose(tensor, first);
  fl_tensor_dispose(raw(), create());
  EXPECT_EQ(order, "");
  fl_tensor_dispose(raw(), tensor);
  EXPECT_EQ(order, "aba");
  fl_tensor_dispose(raw(), tensor);
  fl_tensor_dispose_all(raw());
  EXPECT_EQ(order, "aba");
}

TEST_F(Registry, AHookBelongsToItsTensorAndNotToTheData) {
  int calls = 0;
  Hook hook = [&](fl_tensor /*disposed*/) { ++calls; };
  Twin x = floats({600});
  const Twin alias = apply("reshape", {x}, {{"shape", {2, 300}}});
  const Twin pending = apply("neg", {x});
  on_dispose(x.handle(), hook);
  x = {};
  EXPECT_EQ(calls, 1);
  EXPECT_TRUE(matches(pending));
  EXPECT_TRUE(matches(alias));
}

TEST_F(Registry, AHookMayCallIntoTheContext) {
  const fl_tensor tensor = create();
  const fl_tensor other = create(3);
  fl_tensor made = 0;
  Hook hook = [&](fl_tensor disposed) {
    EXPECT_EQ(fl_tensor_dispose(raw(), disposed), FL_NOT_FOUND);
    EXPECT_EQ(negate(other, &made), FL_OK);
    EXPECT_EQ(fl_tensor_dispose(raw(), other), FL_OK);
    EXPECT_EQ(first_value(made), -3);
  };
  on_dispose(tensor, hook);
  EXPECT_EQ(fl_tensor_dispose(raw(), tensor), FL_OK);
  EXPECT_EQ(fl_tensor_count(raw()), 1U);
  EXPECT_EQ(first_value(made), -3);
}

TEST_F(Registry, DisposeAllSurvivesHooksThatCreateAndDispose) {
  int calls = 0;
  Hook hook = [&](fl_tensor /*disposed*/) {
    for (int i = 0; i < 20; ++i) create();
    if (++calls % 3 == 0) fl_tensor_dispose_all(raw());
  };
  for (int i = 0; i < 10; ++i) on_dispose(create(), hook);
  fl_tensor_dispose_all(raw());
  EXPECT_EQ(calls, 10);
  EXPECT_EQ(fl_tensor_count(raw()), 0U);
}

TEST_F(Registry, DestroyingAContextRunsItsHooks) {
  fl_context* other = nullptr;
  ASSERT_EQ(fl_context_create(nullptr, &other), FL_OK);
  const float value = 1;
  fl_tensor tensor = 0;
  std::vector<size_t> counts;
  Hook hook = [&](fl_tensor /*disposed*/) { counts.push_back(fl_tensor_count(other)); };
  EXPECT_EQ(fl_tensor_create(other, FL_FLOAT32, {}, &value, &tensor), FL_OK);
  EXPECT_EQ(fl_tensor_on_dispose(other, tensor, run_hook, &hook), FL_OK);
  fl_context_destroy(other);
  EXPECT_EQ(counts, std::vector<size_t>{0});
}

TEST_F(Registry, RefusesShapesAndDTypesThatCannotBe) {
  const auto allocate = [&](const Shape& shape, fl_dtype dtype = FL_FLOAT32) {
    void* data = nullptr;  // NOLINT(misc-const-correctness): the call takes a void**.
    fl_tensor tensor = 0;
    return fl_tensor_allocate(raw(), dtype, {shape.data(), shape.size()}, &data, &tensor);
  };
  EXPECT_EQ(allocate({2}, 99), FL_INVALID_ARGUMENT);
  EXPECT_EQ(allocate({2}, -1), FL_INVALID_ARGUMENT);
  EXPECT_EQ(allocate({-2, -3}), FL_INVALID_ARGUMENT);
  EXPECT_NE(allocate(Shape(FL_MAX_RANK + 1, 1)), FL_OK);
  EXPECT_EQ(allocate({1'000'000, 1'000'000}), FL_OUT_OF_MEMORY);
  EXPECT_EQ(allocate(Shape(4, 65'536)), FL_OUT_OF_MEMORY) << "the product wraps to 0";
  EXPECT_EQ(fl_tensor_count(raw()), 0U);
}

TEST_F(Registry, RefusesNullArguments) {
  const fl_tensor tensor = create();
  const float value = 1;
  fl_tensor result = 0;
  void* data = nullptr;  // NOLINT(misc-const-correctness): the call takes a void**.
  fl_tensor_info info{};
  fl_stats stats{};
  EXPECT_EQ(fl_context_create(nullptr, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_context_stats(nullptr, &stats), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_context_stats(raw(), nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_create(nullptr, FL_FLOAT32, {}, &value, &result), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_create(raw(), FL_FLOAT32, {}, nullptr, &result), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_create(raw(), FL_FLOAT32, {}, &value, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_create(raw(), FL_FLOAT32, {nullptr, 2}, &value, &result), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_allocate(raw(), FL_FLOAT32, {}, nullptr, &result), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_allocate(raw(), FL_FLOAT32, {}, &data, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_lookup(nullptr, tensor, &info), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_lookup(raw(), tensor, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_read(raw(), tensor, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_dispose(nullptr, tensor), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_on_dispose(raw(), tensor, nullptr, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_apply(raw(), nullptr, &result), FL_INVALID_ARGUMENT);
  EXPECT_EQ(negate(tensor, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_flush(nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_tensor_count(nullptr), 0U);
  EXPECT_NE(fl_last_error(nullptr), nullptr);
  fl_tensor_dispose_all(nullptr);
  fl_context_destroy(nullptr);
  EXPECT_EQ(fl_tensor_count(raw()), 1U);
}

TEST_F(Registry, RefusesMalformedCalls) {
  fl_input input{.tensor = create(), .shape = nullptr};
  const double slope = 0.5;
  fl_attribute attribute{.name = "slope", .values = &slope, .count = 1};
  fl_call call{
      .op = "leaky_relu", .inputs = &input, .input_count = 1, .attributes = &attribute, .attribute_count = 1};
  fl_tensor result = 0;
  const auto status_with = [&]<class T>(T& field, std::type_identity_t<T> value) {
    std::swap(field, value);
    const fl_status status = fl_apply(raw(), &call, &result);
    field = value;
    return status;
  };
  const int64_t two = 2;
  const fl_shape larger{.dims = &two, .rank = 1};
  EXPECT_EQ(status_with(call.op, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(call.inputs, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(call.attributes, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(attribute.name, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(attribute.values, nullptr), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(attribute.count, 0), FL_INVALID_ARGUMENT);
  EXPECT_EQ(status_with(input.shape, &larger), FL_INVALID_ARGUMENT);
  EXPECT_EQ(fl_apply(raw(), &call, &result), FL_OK);
}

}  // namespace
}  // namespace fltest
