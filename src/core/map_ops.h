// The one list of elementwise operations. It drives the op table, the typing rules and the kernel table;
// arithmetic/ops.h holds each one's definition.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace fuselane {

enum class Typing : uint8_t {
  kFloat,     // Computes in float32.
  kNumber,    // Computes in the widest dtype of its inputs, int32 at least.
  kWidest,    // Keeps bool too, as it takes 0 and 1 to 0 or 1.
  kCompare,   // Computes in the widest dtype, and gives bool.
  kLogical,   // Takes and gives bool.
  kBitwise,   // Takes int32 or bool, and gives the wider.
  kInternal,  // Has no op of its own: another op's lowering types it.
};

// X(type, name, arity, typing)
#define FL_MAP_OPS(X)                                    \
  X(Abs, "abs", 1, kWidest)                              \
  X(Acos, "acos", 1, kFloat)                             \
  X(Acosh, "acosh", 1, kFloat)                           \
  X(Add, "add", 2, kNumber)                              \
  X(Asin, "asin", 1, kFloat)                             \
  X(Asinh, "asinh", 1, kFloat)                           \
  X(Atan, "atan", 1, kFloat)                             \
  X(Atan2, "atan2", 2, kFloat)                           \
  X(Atanh, "atanh", 1, kFloat)                           \
  X(BitwiseAnd, "bitwise_and", 2, kBitwise)              \
  X(Ceil, "ceil", 1, kFloat)                             \
  X(Clamp, "clamp", 3, kInternal)                        \
  X(Copy, "copy", 1, kInternal)                          \
  X(Cos, "cos", 1, kFloat)                               \
  X(Cosh, "cosh", 1, kFloat)                             \
  X(Div, "div", 2, kFloat)                               \
  X(Elu, "elu", 1, kFloat)                               \
  X(EluGrad, "elu_grad", 2, kFloat)                      \
  X(Equal, "equal", 2, kCompare)                         \
  X(Erf, "erf", 1, kFloat)                               \
  X(Exp, "exp", 1, kFloat)                               \
  X(Expm1, "expm1", 1, kFloat)                           \
  X(Floor, "floor", 1, kFloat)                           \
  X(FloorDiv, "floor_div", 2, kNumber)                   \
  X(Greater, "greater", 2, kCompare)                     \
  X(GreaterEqual, "greater_equal", 2, kCompare)          \
  X(Hypot, "hypot", 2, kFloat)                           \
  X(IsFinite, "is_finite", 1, kCompare)                  \
  X(IsInf, "is_inf", 1, kCompare)                        \
  X(IsNan, "is_nan", 1, kCompare)                        \
  X(Less, "less", 2, kCompare)                           \
  X(LessEqual, "less_equal", 2, kCompare)                \
  X(Log, "log", 1, kFloat)                               \
  X(Log1p, "log1p", 1, kFloat)                           \
  X(LogicalAnd, "logical_and", 2, kLogical)              \
  X(LogicalNot, "logical_not", 1, kLogical)              \
  X(LogicalOr, "logical_or", 2, kLogical)                \
  X(Maximum, "maximum", 2, kNumber)                      \
  X(Minimum, "minimum", 2, kNumber)                      \
  X(Mod, "mod", 2, kWidest)                              \
  X(Mul, "mul", 2, kWidest)                              \
  X(Neg, "neg", 1, kNumber)                              \
  X(NormScale, "norm_scale", 3, kInternal)               \
  X(NotEqual, "not_equal", 2, kCompare)                  \
  X(Pow, "pow", 2, kWidest)                              \
  X(Prelu, "prelu", 2, kFloat)                           \
  X(Reciprocal, "reciprocal", 1, kFloat)                 \
  X(Relu, "relu", 1, kWidest)                            \
  X(Relu6, "relu6", 1, kWidest)                          \
  X(Round, "round", 1, kWidest)                          \
  X(Rsqrt, "rsqrt", 1, kFloat)                           \
  X(Select, "select", 3, kInternal)                      \
  X(Selu, "selu", 1, kFloat)                             \
  X(Sigmoid, "sigmoid", 1, kFloat)                       \
  X(Sign, "sign", 1, kWidest)                            \
  X(Sin, "sin", 1, kFloat)                               \
  X(Sinh, "sinh", 1, kFloat)                             \
  X(Softplus, "softplus", 1, kFloat)                     \
  X(Sqrt, "sqrt", 1, kFloat)                             \
  X(Square, "square", 1, kWidest)                        \
  X(SquaredDifference, "squared_difference", 2, kWidest) \
  X(Step, "step", 2, kInternal)                          \
  X(Sub, "sub", 2, kNumber)                              \
  X(Tan, "tan", 1, kFloat)                               \
  X(Tanh, "tanh", 1, kFloat)                             \
  X(ToBool, "to_bool", 1, kInternal)                     \
  X(ToFloat, "to_float", 1, kInternal)                   \
  X(ToInt, "to_int", 1, kInternal)

#define FL_ENUMERATE(type, name, arity, typing) k##type,
enum class MapOp : uint8_t { FL_MAP_OPS(FL_ENUMERATE) };
#undef FL_ENUMERATE

struct MapOpInfo {
  const char* name;
  int arity;
  Typing typing;
};

#define FL_DESCRIBE(type, name, arity, typing) MapOpInfo{name, arity, Typing::typing},
inline constexpr std::array kMapOps{FL_MAP_OPS(FL_DESCRIBE)};
#undef FL_DESCRIBE

constexpr const MapOpInfo& describe(MapOp op) { return kMapOps[static_cast<size_t>(op)]; }

}  // namespace fuselane
