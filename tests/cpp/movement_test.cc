// Ops that move data. Each must keep every bit of every dtype.
#include <array>
#include <bit>

#include "support/harness.h"

namespace fltest {
namespace {

constexpr std::array<fl_dtype, 3> kDTypes{FL_FLOAT32, FL_INT32, FL_BOOL};

class Movement : public KernelTest {
 protected:
  // Random int32 values include the bit patterns of signalling NaNs.
  Twin any(const Shape& shape) { return of_dtype(shape, kDTypes[random().pick({0, 1, 1, 2})]); }
};
FL_ON_EVERY_ISA(Movement);

using LargeMovement = Movement;
FL_ON_EVERY_ISA_WITH_THREADS(LargeMovement);

TEST_P(Movement, Fill) {
  for (const Shape& shape : std::vector<Shape>{{}, {0, 3}, {1}, {3, 7}, {2051}}) {
    for (const double value : {0.1, -kInf, kNan}) check("fill", {}, {{"shape", shape}, {"value", value}});
    check("fill", {}, {{"shape", shape}, {"value", INT32_MAX}, {"dtype", FL_INT32}});
    check("fill", {}, {{"shape", shape}, {"value", 1}, {"dtype", FL_BOOL}});
  }
}

TEST_P(Movement, Reshape) {
  for (const fl_dtype dtype : kDTypes) {
    check("reshape", {of_dtype({2, 3, 4}, dtype)}, {{"shape", {4, 1, 6}}});
    check("reshape", {of_dtype({1, 1}, dtype)}, {{"shape", Shape{}}});
    check("reshape", {of_dtype({0, 3}, dtype)}, {{"shape", {5, 0}}});
  }
}

TEST_P(Movement, TransposeTails) {
  for (const Index rows : {1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 67}) {
    for (const Index columns : {1, 2, 3, 4, 7, 8, 9, 16, 31, 65}) {
      check("transpose", {ints({2, rows, columns})}, {{"perm", {0, 2, 1}}});
    }
  }
}

TEST_P(Movement, TransposeSweep) {
  for (int round = 0; round < 120; ++round) {
    const Index rank = random().between(0, 6);
    const Twin x = any(random().shape(rank, rank > 4 ? 4 : 9));
    check("transpose", {x}, {{"perm", random().permutation(rank)}});
  }
  check("transpose", {ints(Shape(FL_MAX_RANK, 2))}, {{"perm", random().permutation(FL_MAX_RANK)}});
  check("transpose", {floats({3, 0, 2})}, {{"perm", {2, 0, 1}}});
}

TEST_P(Movement, Slice) {
  const Twin x = ints({4, 37});
  check("slice", {x}, {{"start", {0, 0}}, {"size", {4, 37}}});
  check("slice", {x}, {{"start", {1, 0}}, {"size", {2, 37}}});
  check("slice", {x}, {{"start", {3, 36}}, {"size", {4, 37}}, {"step", {-1, -1}}});
  check("slice", {x}, {{"start", {4, 2}}, {"size", {0, 5}}});
  check("slice", {x}, {{"start", {2, 5}}, {"size", {1, 1}}, {"step", {1000, -1000}}});
  for (Index size = 1; size <= 36; ++size) check("slice", {x}, {{"start", {0, 1}}, {"size", {4, size}}});
}

TEST_P(Movement, SliceSweep) {
  for (int round = 0; round < 150; ++round) {
    const Index rank = random().between(1, 5);
    const Shape shape = random().shape(rank, rank > 2 ? 6 : 40);
    Shape start;
    Shape size;
    Shape step;
    for (const Index extent : shape) {
      start.push_back(random().coin() ? 0 : random().between(0, extent - 1));
      step.push_back(random().pick({1, 1, 1, 2, 3, -1, -2}));
      const Index most = (step.back() > 0 ? extent - 1 - start.back() : -start.back()) / step.back() + 1;
      size.push_back(random().coin() ? most : random().between(1, most));
    }
    check("slice", {any(shape)}, {{"start", start}, {"size", size}, {"step", step}});
  }
}

TEST_P(Movement, Tile) {
  for (int round = 0; round < 60; ++round) {
    const Index rank = random().between(1, 4);
    const Twin x = any(random().shape(rank, 4));
    check("tile", {x}, {{"reps", random().shape(rank, 3)}});
  }
  check("tile", {ints({3, 1})}, {{"reps", {1, 37}}});
  check("tile", {ints({2, 3})}, {{"reps", {0, 2}}});
  check("tile", {ints({2, 1, 2, 2, 1, 2, 2, 2})}, {{"reps", {2, 2, 2, 2, 2, 2, 2, 2}}});
}

TEST_P(Movement, Pad) {
  for (int round = 0; round < 120; ++round) {
    const Index rank = random().between(1, 5);
    const Twin x = any(random().shape(rank, rank > 2 ? 4 : 20));
    Shape pads(2 * rank);
    for (Index& pad : pads) pad = random().pick({0, 0, 0, 1, 2, rank > 2 ? 1 : 19});
    check("pad", {x}, {{"pads", pads}, {"value", random().between(0, 1)}});
  }
  check("pad", {floats({2, 3})}, {{"pads", {1, 0, 0, 2}}});
  check("pad", {floats({2, 3})}, {{"pads", {1, 0, 0, 2}}, {"value", -kInf}});
  check("pad", {ints({2})}, {{"pads", {1, 1}}, {"value", 16'777'217}});
  check("pad", {floats({0, 3})}, {{"pads", {1, 2, 1, 0}}, {"value", 2.5}});
  check("pad", {floats({2, 0})}, {{"pads", {0, 1, 1, 1}}, {"value", 2.5}});
}

TEST_P(Movement, Concat) {
  for (int round = 0; round < 100; ++round) {
    const Index rank = random().between(1, 4);
    const Index axis = random().between(0, rank - 1);
    const fl_dtype dtype = kDTypes[round % 3];
    Shape shape = random().shape(rank, 4);
    Twins parts(random().between(1, 5));
    for (Twin& part : parts) {
      shape[axis] = random().pick({0, 1, 1, 2, 3, 8, 17});
      part = of_dtype(shape, dtype);
    }
    check("concat", parts, {{"axis", random().coin() ? axis : axis - rank}});
  }
  check("concat", Twins(300, ints({2, 3})), {{"axis", 1}});
}

TEST_P(Movement, Gather) {
  for (int round = 0; round < 120; ++round) {
    const Index rank = random().between(1, 4);
    const Shape shape = random().shape(rank, rank > 2 ? 5 : 20);
    const Index axis = random().between(0, rank - 1);
    const Index batch = random().between(0, axis);
    Shape index_shape = random().shape(random().between(0, 2), 5);
    index_shape.insert(index_shape.begin(), shape.begin(), shape.begin() + batch);
    check("gather", {any(shape), ints(index_shape, 0, shape[axis] - 1)},
          {{"axis", random().coin() ? axis : axis - rank}, {"batch_dims", batch}});
  }
  check("gather", {floats({4, 3}), ints({0})});
  check("gather", {floats({4, 0}), ints({2}, 0, 3)});
}

TEST_P(Movement, GatherNd) {
  const Twin x = ints({4, 5, 6, 7});
  for (Index depth = 1; depth <= 4; ++depth) {
    for (const Shape& shape : std::vector<Shape>{{depth}, {9, depth}, {2, 3, depth}, {0, depth}}) {
      check("gather_nd", {x, ints(shape, 0, 3)});
    }
  }
  check("gather_nd", {x, values({1, 4}, {3, 4, 5, 6}, FL_INT32)});
}

TEST_P(Movement, SparseToDense) {
  const Twin pairs = values({3, 2}, {0, 1, 1, 18, 2, 0}, FL_INT32);
  for (const fl_dtype dtype : kDTypes) {
    const Twin rest = of_dtype({}, dtype);
    check("sparse_to_dense", {pairs, of_dtype({3}, dtype), rest}, {{"shape", {3, 19}}});
    check("sparse_to_dense", {pairs, of_dtype({}, dtype), rest}, {{"shape", {3, 19}}});
    check("sparse_to_dense", {values({2}, {4, 0}, FL_INT32), of_dtype({2}, dtype), rest}, {{"shape", 5}});
    check("sparse_to_dense", {scalar(2, FL_INT32), of_dtype({}, dtype), rest}, {{"shape", 5}});
    check("sparse_to_dense", {ints({0, 2}), of_dtype({0}, dtype), rest}, {{"shape", {2, 2}}});
  }
}

TEST_P(Movement, IndicesMayBePending) {
  Twin indices = apply("argmax", {floats({700, 9})}, {{"axis", 1}});
  indices = apply("add", {indices, scalar(1, FL_INT32)});
  check("gather", {floats({10, 3}), indices});
}

TEST_P(Movement, NegativeZeroKeepsItsSign) {
  const auto bits = [](const fl::Tensor& tensor) { return std::bit_cast<uint32_t>(tensor.floats()[0]); };
  EXPECT_EQ(bits(record("fill", {}, {{"shape", 3}, {"value", -0.0}})), 0x80000000U);
  EXPECT_EQ(bits(record("pad", {floats({2})}, {{"pads", {1, 0}}, {"value", -0.0}})), 0x80000000U);
}

TEST_P(LargeMovement, LargeTensors) {
  const Twin x = ints({3, 131, 259});
  check("transpose", {x}, {{"perm", {2, 0, 1}}});
  check("transpose", {x}, {{"perm", {1, 0, 2}}});
  check("slice", {x}, {{"start", {2, 1, 3}}, {"size", {3, 129, 255}}, {"step", {-1, 1, 1}}});
  check("pad", {x}, {{"pads", {0, 0, 2, 1, 3, 5}}, {"value", 7}});
  check("concat", {x, ints({3, 131, 5})}, {{"axis", 2}});
  check("gather", {x, ints({140}, 0, 130)}, {{"axis", 1}});
}

}  // namespace
}  // namespace fltest
