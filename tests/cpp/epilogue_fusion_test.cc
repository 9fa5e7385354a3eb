// Elementwise work that joins the convolution or matmul before it.
#include <functional>

#include "support/harness.h"

namespace fltest {
namespace {

// Every producer gives this shape.
const Shape& result_shape() {
  static const Shape kShape{2, 5, 11, 19};
  return kShape;
}
constexpr Index kChannels = 19;

class Epilogue : public KernelTest {
 protected:
  // Runs `body` on a pending result of each op that takes an epilogue.
  void after_each_producer(const std::function<void(Twin&)>& body, bool specials = false) {
    const auto run = [&](const char* op, const Shape& x, const Twin& filter, const Attributes& attributes) {
      SCOPED_TRACE(std::string(op) + " by " + to_text(filter.shape()));
      Twin y = apply(op, {specials ? with_specials(x) : floats(x), filter}, attributes);
      body(y);
    };
    const Attributes same{{"padding", FL_PADDING_SAME}};
    run("conv2d", {2, 5, 11, 3}, weights({3, 3, 3, kChannels}, 9), same);
    run("conv2d", {2, 5, 11, 7}, weights({1, 1, 7, kChannels}, 2), {});
    run("depthwise_conv2d", result_shape(), weights({3, 3, kChannels, 1}, 3), same);
    run("conv2d_transpose", {2, 3, 6, 4}, weights({3, 3, kChannels, 4}, 4),
        same + Attributes{{"strides", 2}, {"size", {5, 11}}});
    run("matmul", {2, 5, 11, 7}, weights({7, kChannels}, 2), {});
    run("matmul", {2, 5, 11, 7}, weights({5, 7, kChannels}, 2), {});
  }

  Twin channels() { return floats({kChannels}, -2, 2); }
  Twin batch_norm(const Twin& y) {
    return apply("batch_norm", {y, channels(), floats({kChannels}, 1, 2), floats({kChannels}), channels()});
  }
};
FL_ON_EVERY_ISA(Epilogue);

TEST_P(Epilogue, BiasThenEachActivation) {
  for (const char* activation : {"relu", "relu6", "leaky_relu", "elu", "sigmoid", "tanh"}) {
    after_each_producer([&](Twin& y) {
      y = apply("add", {y, channels()});
      y = apply(activation, {y});
      EXPECT_EQ(steps_to_read(y), 1U) << activation;
    });
  }
}

TEST_P(Epilogue, BiasOnTheLeft) {
  after_each_producer([&](Twin& y) {
    y = apply("add", {channels(), y});
    y = apply("mul", {scalar(0.5), y});
    EXPECT_EQ(steps_to_read(y), 1U);
  });
}

TEST_P(Epilogue, BatchNormCostsOneSmallStep) {
  after_each_producer([&](Twin& y) {
    y = batch_norm(y);
    y = apply("relu6", {y});
    EXPECT_EQ(steps_to_read(y), 2U);
  });
}

TEST_P(Epilogue, Clamps) {
  after_each_producer([&](Twin& y) {
    y = apply("clip", {y}, {{"min", -1}, {"max", 2}});
    y = apply("maximum", {y, scalar(-0.5)});
    y = apply("minimum", {scalar(1.5), y});
    EXPECT_EQ(steps_to_read(y), 1U);
  });
}

TEST_P(Epilogue, AClampBeforeAGateAndAResidual) {
  after_each_producer([&](Twin& y) {
    y = apply("clip", {y}, {{"min", -0.5}, {"max", 1}});
    y = apply("mul", {y, floats(result_shape())});
    y = apply("add", {y, floats(result_shape())});
    EXPECT_EQ(steps_to_read(y), 1U);
  });
}

TEST_P(Epilogue, Prelu) {
  after_each_producer([&](Twin& y) {
    y = apply("add", {y, channels()});
    y = apply("prelu", {y, floats({1, 1, kChannels}, -2, 2)});
    EXPECT_EQ(steps_to_read(y), 1U);
  });
}

TEST_P(Epilogue, ResidualAdd) {
  after_each_producer([&](Twin& y) {
    y = apply("add", {y, channels()});
    y = apply("add", {floats(result_shape()), y});
    y = apply("relu", {y});
    EXPECT_EQ(steps_to_read(y), 1U);
  });
}

TEST_P(Epilogue, ResidualThatIsRecordedLater) {
  after_each_producer([&](Twin& y) {
    Twin shortcut = apply("matmul", {floats({2, 5, 11, 3}), weights({3, kChannels}, 3)});
    y = apply("add", {y, shortcut});
    shortcut = {};
    y = apply("relu", {y});
    EXPECT_EQ(steps_to_read(y), 2U);
  });
}

TEST_P(Epilogue, ResidualOfTheConvolutionsOwnInput) {
  const Twin x = floats(result_shape());
  const Twin filter = weights({3, 3, kChannels, 1}, 9);
  Twin y = apply("tanh", {x});
  for (int block = 0; block < 3; ++block) {
    y = apply("add", {y, apply("depthwise_conv2d", {y, filter}, {{"padding", FL_PADDING_SAME}})});
  }
  EXPECT_EQ(steps_to_read(y), 4U);
  EXPECT_TRUE(matches(x));
}

TEST_P(Epilogue, NanAndInfinitySurviveClamps) {
  for (const char* op : {"relu", "relu6", "sigmoid", "elu", "leaky_relu"}) {
    after_each_producer(
        [&](Twin& y) {
          y = apply(op, {y});
          EXPECT_EQ(steps_to_read(y), 1U) << op;
        },
        true);
  }
  after_each_producer(
      [&](Twin& y) {
        y = apply("maximum", {scalar(-2), y});
        y = apply("minimum", {y, scalar(2)});
        y = apply("clip", {y}, {{"min", -1}, {"max", 1}});
        EXPECT_EQ(steps_to_read(y), 1U);
      },
      true);
}

TEST_P(Epilogue, ABoundOfNanGivesNan) {
  for (const char* op : {"maximum", "minimum"}) {
    after_each_producer([&](Twin& y) {
      y = apply(op, {y, scalar(kNan)});
      EXPECT_EQ(steps_to_read(y), 1U) << op;
    });
  }
}

TEST_P(Epilogue, OperandOrderIsKept) {
  for (const char* op : {"sub", "prelu", "squared_difference", "minimum"}) {
    for (const Shape& shape : {Shape{}, Shape{kChannels}, result_shape()}) {
      after_each_producer([&](Twin& y) {
        y = apply(op, {floats(shape), y});
        EXPECT_TRUE(matches(y));
      });
    }
  }
  after_each_producer([&](Twin& y) {
    y = apply("sub", {y, channels()});
    y = apply("div", {y, floats({kChannels}, 1, 2)});
    EXPECT_TRUE(matches(y));
  });
}

TEST_P(Epilogue, OperandsThatLineUpNoOtherWay) {
  for (const Shape& shape :
       std::vector<Shape>{{11, 1}, {2, 1, 1, kChannels}, {11, kChannels}, {2, 1, 1, 1, 1}}) {
    after_each_producer([&](Twin& y) {
      y = apply("add", {y, floats(shape)});
      y = apply("relu", {y});
      EXPECT_TRUE(matches(y));
    });
  }
}

// After the reshape, the last axis is no longer the channels, though it may have their size.
TEST_P(Epilogue, BiasAfterAReshape) {
  for (const Shape& shape : std::vector<Shape>{{110, kChannels}, {kChannels, 110}, {55, 38}}) {
    for (const Shape& bias : {Shape{shape[1]}, Shape{shape[0], 1}, shape}) {
      after_each_producer([&](Twin& y) {
        y = apply("reshape", {y}, {{"shape", shape}});
        y = apply("add", {y, floats(bias)});
        EXPECT_TRUE(matches(y));
      });
    }
  }
}

TEST_P(Epilogue, ResultOnBothSides) {
  after_each_producer([&](Twin& y) {
    y = apply("add", {y, y});
    y = apply("mul", {y, apply("sigmoid", {y})});
    EXPECT_LE(steps_to_read(y), 2U);
  });
}

TEST_P(Epilogue, LongerThanAnEpilogueHolds) {
  after_each_producer([&](Twin& y) {
    for (int i = 0; i < 6; ++i) {
      y = apply("add", {y, channels()});
      y = apply("mul", {y, floats({kChannels})});
    }
    y = apply("sigmoid", {y});
    y = apply("sub", {y, channels()});
    EXPECT_LE(steps_to_read(y), 2U);
  });
}

TEST_P(Epilogue, EndsInAnotherDType) {
  const Twin a = ints({9, 7}, -3, 3);
  const Twin b = ints({7, kChannels}, -3, 3);
  // Small integers, so that the comparisons cannot turn on rounding.
  const Twins operands{values(a.shape(), a.expected->values), values(b.shape(), b.expected->values)};
  Twin y = apply("greater", {apply("matmul", operands), scalar(0.5)});
  EXPECT_TRUE(matches(y));
  y = apply("cast", {apply("matmul", operands)}, {{"dtype", FL_INT32}});
  y = apply("add", {y, ints({kChannels})});
  EXPECT_TRUE(matches(y));
}

TEST_P(Epilogue, AHeldIntermediateStaysReadable) {
  after_each_producer([&](Twin& y) {
    const Twin biased = apply("add", {y, channels()});
    const Twin activated = apply("relu", {biased});
    EXPECT_TRUE(matches(activated));
    EXPECT_TRUE(matches(y));
    EXPECT_TRUE(matches(biased));
  });
}

TEST_P(Epilogue, ASharedIntermediateServesBothUsers) {
  after_each_producer([&](Twin& y) {
    const Twin first = apply("relu", {y});
    const Twin second = apply("add", {y, channels()});
    y = {};
    EXPECT_TRUE(matches(first));
    EXPECT_EQ(steps_to_read(second), 1U) << "the producer should not run again";
  });
}

}  // namespace
}  // namespace fltest
