#include "graph/describe_step.h"

#include <span>

namespace fuselane {
namespace {

using namespace primitive;  // NOLINT(google-build-using-namespace)

const char* name_of(ReduceOp op) {
  return std::array{"sum", "prod", "max", "min", "arg_max", "arg_min"}[static_cast<size_t>(op)];
}

// A primitive that is missing here does not compile.
const char* name_of(const Input&) { return "input"; }
const char* name_of(const Map&) { return "map"; }
const char* name_of(const Conv&) { return "conv"; }
const char* name_of(const Depthwise&) { return "depthwise"; }
const char* name_of(const ConvTranspose&) { return "conv_transpose"; }
const char* name_of(const MatMul&) { return "matmul"; }
const char* name_of(const IntMatMul&) { return "int_matmul"; }
const char* name_of(const Pool& pool) { return pool.op == PoolOp::kMax ? "max_pool" : "avg_pool"; }
const char* name_of(const Reduce&) { return "reduce"; }
const char* name_of(const Scan&) { return "scan"; }
const char* name_of(const FoPool& pool) { return pool.gradient != 0 ? "fo_pool_gradient" : "fo_pool"; }
const char* name_of(const SumRows&) { return "sum_rows"; }
const char* name_of(const Softmax&) { return "softmax"; }
const char* name_of(const Resize&) { return "resize"; }
const char* name_of(const Transpose&) { return "transpose"; }
const char* name_of(const Slice&) { return "slice"; }
const char* name_of(const Pad&) { return "pad"; }
const char* name_of(const Concat&) { return "concat"; }
const char* name_of(const Gather&) { return "gather"; }
const char* name_of(const Scatter&) { return "scatter"; }
const char* name_of(const Fft&) { return "fft"; }
const char* name_of(const TopK&) { return "top_k"; }
const char* name_of(const Search&) { return "search"; }
const char* name_of(const Crop&) { return "crop"; }
const char* name_of(const Warp&) { return "warp"; }
const char* name_of(const WindowPeak&) { return "window_peak"; }
const char* name_of(const Spread&) { return "spread"; }
const char* name_of(const TapSums&) { return "tap_sums"; }
const char* name_of(const FilterGradient&) { return "filter_gradient"; }

const Windows* windows_of(const Node& node) {
  return std::visit(
      [](const auto& primitive) -> const Windows* {
        if constexpr (requires { primitive.windows; }) return &primitive.windows;
        return nullptr;
      },
      node.primitive);
}

void add_pair(std::string& text, const char* label, Index y, Index x) {
  if (y == 1 && x == 1) return;
  text += label + std::to_string(y);
  if (x != y) text += 'x' + std::to_string(x);
}

std::string detail_of(const Node& node) {
  if (const auto* reduce = node.as<Reduce>()) return name_of(reduce->op);
  if (const auto* scan = node.as<Scan>()) return name_of(scan->op);
  const Windows* windows = windows_of(node);
  if (windows == nullptr) return {};
  const auto& [y, x] = *windows;
  std::string text = std::to_string(y.taps) + 'x' + std::to_string(x.taps);
  add_pair(text, " stride ", y.stride, x.stride);
  add_pair(text, " dilation ", y.dilation, x.dilation);
  if (const auto* conv = node.as<Conv>()) add_pair(text, " groups ", conv->groups, conv->groups);
  return text;
}

double multiply_adds_of(const Node& node) {
  const auto product = [](Index a, Index b) { return static_cast<double>(a) * static_cast<double>(b); };
  const Index results = node.shape.count();
  const Shape& first = node.inputs[0].shape;
  if (node.as<MatMul>() != nullptr || node.as<IntMatMul>() != nullptr) return product(results, first.back());
  if (node.as<FoPool>() != nullptr) return product(first.count(), node.as<FoPool>()->gradient != 0 ? 3 : 1);
  const Windows* windows = windows_of(node);
  if (windows == nullptr) return 0;
  const Index taps = windows->taps();
  if (const auto* conv = node.as<Conv>()) return product(results, taps * (first.back() / conv->groups));
  if (node.as<Depthwise>() != nullptr) return product(results, taps);
  if (node.as<ConvTranspose>() != nullptr) return product(first.count(), taps * node.shape.back());
  if (node.as<FilterGradient>() != nullptr) return product(first.count(), taps * node.inputs[1].shape.back());
  const bool weighted = (node.as<Spread>() != nullptr && node.as<Spread>()->share == Share::kWeighted) ||
                        (node.as<TapSums>() != nullptr && node.as<TapSums>()->share == Share::kWeighted);
  return weighted ? product(first.count(), taps) : 0;
}

double bytes_of(const Node& node) {
  const Index results = node.shape.count();
  // These read only what they pick from their first input, and a crop picks four pixels for each.
  const Index most = node.as<Slice>() != nullptr || node.as<Gather>() != nullptr ? results
                     : node.as<Crop>() != nullptr                                ? 4 * results
                                                                                 : kMaxElements;
  Index elements = results + std::min(node.inputs[0].shape.count(), most);
  for (const Use& use : std::span(node.inputs).subspan(1)) elements += use.shape.count();
  return static_cast<double>(elements * kElementBytes);
}

}  // namespace

std::string StepDescription::key() const {
  std::string text = kernel + ' ' + detail;
  for (const char* op : fused) text.append(" ").append(op);
  for (const Shape& shape : inputs) append(text, shape);
  append(text, output);
  return text;
}

StepDescription describe_step(const Node& node, const Node& recorded) {
  StepDescription step{.kernel = std::visit([](const auto& kind) { return name_of(kind); }, node.primitive),
                       .detail = detail_of(node),
                       .fused = {},
                       .inputs = {},
                       .output = node.shape,
                       .multiply_adds = multiply_adds_of(node),
                       .bytes = bytes_of(node)};
  // Only folding a pad makes the image under a window smaller.
  if (windows_of(node) != nullptr && node.inputs[0].shape.count() < recorded.inputs[0].shape.count()) {
    step.fused.push_back("pad");
  }
  for (const EpilogueOp& op : node.epilogue) step.fused.push_back(describe(op.op).name);
  for (const MapCode::Instruction& op : node.code.instructions) step.fused.push_back(describe(op.op).name);
  for (const Use& use : node.inputs) step.inputs.push_back(use.shape);
  return step;
}

}  // namespace fuselane
