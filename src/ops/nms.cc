// Non-maximum suppression. The result's size depends on the values, so it runs at the call.
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "ops/build.h"
#include "ops/eager.h"
#include "ops/ops.h"

namespace fuselane::ops {
namespace {

struct Box {
  // Either pair of opposite corners will do.
  explicit Box(const float* corners)
      : top(std::min(corners[0], corners[2])),
        left(std::min(corners[1], corners[3])),
        bottom(std::max(corners[0], corners[2])),
        right(std::max(corners[1], corners[3])) {}

  float top, left, bottom, right;
  float area = (bottom - top) * (right - left);
};

// Kept boxes, side by side so that the compiler vectorises the loop over them. Zeros overlap nothing.
struct Block {
  static constexpr int kSize = 16;
  using Column = std::array<float, kSize>;

  void set(Index at, const Box& box) {
    top[at] = box.top;
    left[at] = box.left;
    bottom[at] = box.bottom;
    right[at] = box.right;
    area[at] = box.area;
  }

  // Fills in each intersection over union, and says whether one is above `bar`. A box that is empty or
  // not finite gives 0 or NaN, which are above no bar.
  bool overlaps(const Box box, float bar, Column& ratios) const {
    int above = 0;
#pragma GCC unroll 1  // So that it is vectorised as a loop.
    for (int i = 0; i < kSize; ++i) {
      const float height = least(bottom[i], box.bottom) - most(top[i], box.top);
      const float width = least(right[i], box.right) - most(left[i], box.left);
      const float shared = positive_part(height) * positive_part(width);
      ratios[i] = shared / (box.area + area[i] - shared);
      above |= -static_cast<int>(ratios[i] > bar);
    }
    return above != 0;
  }

  Column top, left, bottom, right, area;

 private:
  // By value and with no branch, which std::min and std::max do not promise.
  static float least(float a, float b) { return b < a ? b : a; }
  static float most(float a, float b) { return a < b ? b : a; }
  static float positive_part(float a) { return std::bit_cast<float>(std::max(std::bit_cast<int32_t>(a), 0)); }
};

// A heap of boxes: the highest score first, and of equals the lowest index. It orders only those that are
// asked for, which are few when the result fills early.
class Queue {
 public:
  Queue(uint64_t* memory, std::span<const float> scores, float threshold) : keys_(memory) {
    for (size_t i = 0; i < scores.size(); ++i) {
      keys_[size_] = key_of(scores[i], static_cast<int32_t>(i));
      size_ += scores[i] > threshold ? 1 : 0;
    }
    for (size_t at = size_ / 2; at-- > 0;) sink(at, keys_[at]);
  }

  bool empty() const { return size_ == 0; }
  int32_t first() const { return static_cast<int32_t>(~keys_[0]); }
  void drop_first() { sink(0, keys_[--size_]); }
  void rescore_first(float score) { sink(0, key_of(score, first())); }

 private:
  static uint64_t key_of(float score, int32_t index) {
    const auto bits = std::bit_cast<int32_t>(score + 0.0F);  // -0 ties with 0.
    const auto rank = static_cast<uint32_t>(bits ^ (bits >> 31 | INT32_MIN));
    return uint64_t{rank} << 32 | static_cast<uint32_t>(~index);
  }

  // Most keys belong near the leaves, so the gap goes all the way down, with no branch to mispredict, and
  // the key then rises.
  void sink(size_t root, uint64_t key) {
    size_t at = root;
    for (size_t child = 2 * at + 1; child < size_; child = 2 * at + 1) {
      child += static_cast<size_t>(keys_[std::min(child + 1, size_ - 1)] > keys_[child]);
      keys_[at] = keys_[child];
      at = child;
    }
    for (; at > root && keys_[(at - 1) / 2] < key; at = (at - 1) / 2) keys_[at] = keys_[(at - 1) / 2];
    keys_[at] = key;
  }

  uint64_t* keys_;
  size_t size_ = 0;
};

struct Rules {
  float iou_threshold;
  float score_threshold;
  float sigma;

  bool soft() const { return sigma > 0; }
};

// A box's score, once the first `seen` kept boxes have had their effect on it.
struct Standing {
  float score;
  int32_t seen;
};

// The score after the rest of the `count` kept boxes. They go newest first, as in TensorFlow, whose
// products then round alike. A box that is out gets a score that is not above the threshold.
float rescore(const Rules& rules, const Box& box, Standing standing, const Block* kept, Index count) {
  Block::Column ratios;
  for (Index end = count; end > standing.seen;) {
    const Index start = (end - 1) / Block::kSize * Block::kSize;
    if (kept[start / Block::kSize].overlaps(box, rules.soft() ? 0 : rules.iou_threshold, ratios)) {
      if (!rules.soft()) return std::numeric_limits<float>::quiet_NaN();
      for (Index i = end - 1; i >= std::max<Index>(start, standing.seen); --i) {
        const float ratio = ratios[i - start];
        if (ratio > 0) standing.score *= std::exp(-0.5F / rules.sigma * ratio * ratio);
        if (standing.score <= rules.score_threshold) return standing.score;
      }
    }
    end = start;
  }
  return standing.score;
}

template <class T>
Result<eager::Array> array_of(Graph& graph, Index count) {
  return eager::allocate(graph, {count, sizeof(T) / kElementBytes});
}

// Writes the index and the score of up to `limit` boxes, and returns how many.
Result<Index> select(Graph& graph, const Rules& rules, const float* boxes, std::span<const float> scores,
                     Index limit, int32_t* kept_indices, float* kept_scores) {
  FL_ASSIGN(const eager::Array queue_memory, array_of<uint64_t>(graph, std::ssize(scores)));
  FL_ASSIGN(const eager::Array standing_memory, array_of<Standing>(graph, std::ssize(scores)));
  FL_ASSIGN(const eager::Array kept_memory, array_of<Block>(graph, ceil_div(limit, Block::kSize)));
  auto* const standings = standing_memory.as<Standing>();
  auto* const kept = kept_memory.as<Block>();
  std::ranges::transform(scores, standings, [](float score) { return Standing{score, 0}; });

  Queue queue(queue_memory.as<uint64_t>(), scores, rules.score_threshold);
  Index count = 0;
  while (count < limit && !queue.empty()) {
    const int32_t index = queue.first();
    const Box box(boxes + Index{4} * index);
    const float score = rescore(rules, box, standings[index], kept, count);
    if (score == standings[index].score) {
      if (count % Block::kSize == 0) kept[count / Block::kSize] = {};
      kept[count / Block::kSize].set(count % Block::kSize, box);
      kept_indices[count] = index;
      kept_scores[count++] = score;
    } else if (score > rules.score_threshold) {
      standings[index] = {score, static_cast<int32_t>(count)};
      queue.rescore_first(score);
      continue;
    }
    queue.drop_first();
  }
  return count;
}

// The first `count` elements of x, and zeros up to `size`.
Result<Operand> cut(Graph& graph, const eager::Array& x, Index count, Index size) {
  FL_ASSIGN(const eager::Array y, eager::allocate(graph, {size}, x.operand.dtype()));
  std::memcpy(y.ints.data(), x.ints.data(), count * kElementBytes);
  std::ranges::fill(y.ints.subspan(count), 0);
  return y.operand;
}

Result<Rules> rules_of(Call& call) {
  FL_ASSIGN(const double iou, call.number("iou_threshold", 0.5));
  FL_ASSIGN(const double score, call.number("score_threshold", -std::numeric_limits<double>::infinity()));
  FL_ASSIGN(const double sigma, call.number("sigma", 0));
  if (!(iou >= 0 && iou <= 1)) return invalid("'iou_threshold' must be from 0 to 1");
  if (!(sigma >= 0)) return invalid("'sigma' must be 0 or more");
  return Rules{static_cast<float>(iou), static_cast<float>(score), static_cast<float>(sigma)};
}

Result<Operand> non_max_suppression(Call& call) {
  Graph& graph = call.graph;
  FL_ASSIGN(const Rules rules, rules_of(call));
  FL_ASSIGN(const Dims max_size, call.tuple("max_size", 1, 0));
  FL_ASSIGN(const Index pad, call.choice("pad"));
  FL_ASSIGN(const Operand boxes, build::cast(graph, call.inputs[0], DType::kFloat32));
  FL_ASSIGN(const Operand scores, build::cast(graph, call.inputs[1], DType::kFloat32));
  if (scores.rank() != 1 || boxes.shape != Shape{scores.shape[0], 4}) {
    return invalid("boxes ", boxes.shape, " and scores ", scores.shape, " must be [n,4] and [n]");
  }
  FL_ASSIGN(const float* box_data, eager::read_derived<float>(graph, boxes, call.inputs[0]));
  FL_ASSIGN(const float* score_data, eager::read_derived<float>(graph, scores, call.inputs[1]));

  const Index limit = std::min(max_size[0], scores.shape[0]);
  FL_ASSIGN(const eager::Array kept_indices, eager::allocate(graph, {limit}));
  FL_ASSIGN(const eager::Array kept_scores, eager::allocate(graph, {limit}, DType::kFloat32));
  FL_ASSIGN(const Index count, select(graph, rules, box_data, {score_data, score_data + scores.shape[0]},
                                      limit, kept_indices.ints.data(), kept_scores.as<float>()));
  const Index size = pad != 0 ? max_size[0] : count;
  FL_ASSIGN(Operand indices, cut(graph, kept_indices, count, size));
  FL_ASSIGN(const Operand final_scores, cut(graph, kept_scores, count, size));
  FL_ASSIGN(const Operand valid, build::scalar(graph, static_cast<double>(count), DType::kInt32));
  call.more_results = {final_scores, valid};
  return indices;
}

constexpr std::array kOps{
    Op{"non_max_suppression", 2, 2, non_max_suppression},
};

}  // namespace

OpList nms_ops() { return kOps; }

}  // namespace fuselane::ops
