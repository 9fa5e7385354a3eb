#include "ops/ranges.h"

#include <span>

namespace fuselane {
namespace {

// Arithmetic that leaves int32 wraps, and could then be anything.
Range spanning(std::initializer_list<Index> ends) {
  const auto [least, most] = std::minmax(ends);
  return least < INT32_MIN || most > INT32_MAX ? Range{} : Range{least, most};
}

Index floor_div(Index a, Index b) { return (a - (a < 0 ? b - 1 : 0)) / b; }

const Recipe* map_of(const Operand& x, MapOp op) {
  const Recipe* recipe = x.value->recipe();
  const auto* map = recipe != nullptr ? std::get_if<primitive::Map>(&recipe->primitive) : nullptr;
  return map != nullptr && map->op == op ? recipe : nullptr;
}

class Prover {
 public:
  Range of(const Operand& x, Index columns = 1, Index column = 0) {
    if (x.dtype() == DType::kBool) return {0, 1};
    if (x.dtype() != DType::kInt32 || --visits_left_ < 0) return {};
    if (x.value->on_host()) return scan(x, columns, column);
    const Recipe* recipe = x.value->recipe();
    if (recipe == nullptr) return {};
    const Primitive& primitive = recipe->primitive;
    const Operand& first = recipe->inputs[0];
    if (const auto* map = std::get_if<primitive::Map>(&primitive)) return of_map(map->op, *recipe);
    if (const auto* concat = std::get_if<primitive::Concat>(&primitive))
      return of_concat(concat->axis, *recipe, columns, column);
    const auto* reduce = std::get_if<primitive::Reduce>(&primitive);
    const bool searches = reduce != nullptr && is_search(reduce->op);
    if (searches || std::holds_alternative<primitive::TopK>(primitive)) return {0, first.shape[1] - 1};
    const bool only_moves = std::holds_alternative<primitive::Slice>(primitive) ||
                            std::holds_alternative<primitive::Transpose>(primitive) ||
                            std::holds_alternative<primitive::Gather>(primitive);
    return only_moves ? of(first) : Range{};
  }

 private:
  static Range scan(const Operand& x, Index columns, Index column) {
    constexpr Index kMaxScanned = 64 << 10;
    if (x.shape.count() > kMaxScanned || x.shape.count() == 0) return {};
    const auto* data = x.value->buffer().as<const int32_t>();
    Range range{data[column], data[column]};
    for (Index i = column; i < x.shape.count(); i += columns)
      range = spanning({range.least, range.most, data[i]});
    return range;
  }

  Range of_concat(Index axis, const Recipe& recipe, Index columns, Index column) {
    const auto width_of = [&](const Shape& shape) { return shape.count(axis, shape.rank()); };
    if (width_of(recipe.shape) == columns) {
      for (const Operand& part : recipe.inputs) {
        if (column < width_of(part.shape)) return of(part, width_of(part.shape), column);
        column -= width_of(part.shape);
      }
    }
    Range all = of(recipe.inputs[0]);
    for (const Operand& part : std::span(recipe.inputs).subspan(1)) {
      const Range range = of(part);
      all = spanning({all.least, all.most, range.least, range.most});
    }
    return all;
  }

  // The divisor, if the difference is a - floor(a / divisor) * divisor: how a flat index is taken apart.
  std::optional<Index> divisor_of_remainder(const Recipe& difference) {
    const Recipe* product = map_of(difference.inputs[1], MapOp::kMul);
    if (product == nullptr) return {};
    const size_t side = map_of(product->inputs[0], MapOp::kFloorDiv) != nullptr ? 0 : 1;
    const Recipe* quotient = map_of(product->inputs[side], MapOp::kFloorDiv);
    const Operand& a = difference.inputs[0];
    // Nothing may be broadcast, or the two sides would not be of the same element.
    if (quotient == nullptr || quotient->inputs[0].value != a.value ||
        difference.shape.count() != a.shape.count())
      return {};
    const Range divisor = of(quotient->inputs[1]);
    const Range factor = of(product->inputs[1 - side]);
    const bool is_one_number =
        divisor.least == divisor.most && factor.least == divisor.least && factor.most == divisor.least;
    return is_one_number && divisor.least > 0 ? std::optional(divisor.least) : std::nullopt;
  }

  Range of_map(MapOp op, const Recipe& recipe) {
    if (const auto divisor = op == MapOp::kSub ? divisor_of_remainder(recipe) : std::nullopt)
      return {0, *divisor - 1};
    std::array<Range, 3> in;
    for (size_t i = 0; i < recipe.inputs.size(); ++i) in[i] = of(recipe.inputs[i]);
    const auto [a, b, c] = in;
    switch (op) {
      case MapOp::kCopy:
        return a;
      case MapOp::kAdd:
        return spanning({a.least + b.least, a.most + b.most});
      case MapOp::kSub:
        return spanning({a.least - b.most, a.most - b.least});
      case MapOp::kMul:
        return spanning({a.least * b.least, a.least * b.most, a.most * b.least, a.most * b.most});
      case MapOp::kFloorDiv:
        if (b.least <= 0) return {};
        return spanning({floor_div(a.least, b.least), floor_div(a.least, b.most), floor_div(a.most, b.least),
                         floor_div(a.most, b.most)});
      case MapOp::kMod:
        return b.least > 0 ? Range{0, b.most - 1} : Range{};
      case MapOp::kMaximum:
        return {std::max(a.least, b.least), std::max(a.most, b.most)};
      case MapOp::kMinimum:
        return {std::min(a.least, b.least), std::min(a.most, b.most)};
      case MapOp::kClamp:
        return {std::min(std::max(a.least, b.least), c.least), std::min(std::max(a.most, b.most), c.most)};
      case MapOp::kSelect:
        return spanning({b.least, b.most, c.least, c.most});
      default:
        return {};
    }
  }

  // Indices come of a few ops. This keeps the search off a long history.
  int visits_left_ = 64;
};

}  // namespace

Range range_of(const Operand& x, Index columns, Index column) { return Prover().of(x, columns, column); }

}  // namespace fuselane
