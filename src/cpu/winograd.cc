// A 3x3 convolution at stride 1 as one small matrix product for each point of a transformed tile.
#include "cpu/winograd.h"

#include "cpu/gemm.h"
#include "cpu/matrix_copy.h"
#include "cpu/weighted_step.h"

namespace fuselane {
namespace {

// The columns that go through the products and the output transform together, at most.
constexpr Index kPartColumns = 64;
// The output transform magnifies a sum's rounding error, so the sums are shorter than the GEMM's own.
constexpr size_t kDepthLimit = 256;

// The output, cut into square tiles of `side` pixels, and those into blocks that share a pass over the
// weights.
struct Tiling {
  Tiling(const Node& node, Index tile_side)
      : side(tile_side),
        down(ceil_div(node.shape[1], side)),
        across(ceil_div(node.shape[2], side)),
        tiles(node.shape[0] * down * across) {
    constexpr Index kBlockElements = 64 << 10;
    const Index elements = points * (node.inputs[0].shape[3] + std::min(node.shape[3], kPartColumns));
    block = std::clamp<Index>(kBlockElements / elements / kRowUnit, 1, 4) * kRowUnit;
    if (2 * tiles <= 3 * block) block = tiles;
  }

  // In multiply-adds. A transform and a pass over the enlarged weights are bound by memory instead.
  double work(const Kernels& kernels, Index inputs, Index outputs) const {
    constexpr Index kTransformWork = 12;
    const Index weights = inputs * round_up(outputs, kernels.lanes);
    return work_of(tiles * points, weights + kTransformWork * (inputs + outputs)) +
           work_of(ceil_div(tiles, block) * points, weights * kernels.lanes / 2);
  }

  Index side;
  Index points = (side + 2) * (side + 2);
  Index down, across, tiles, block;
};

class WinogradStep final : public WeightedStep {
 public:
  WinogradStep(const Cpu& cpu, const Node& node, const Windows& windows, bool transposed,
               const Tiling& tiling, StepPtr direct)
      : WeightedStep(node),
        in_(node.inputs[0].shape),
        out_(node.shape),
        windows_(windows),
        transposed_(transposed),
        tiling_(tiling),
        panels_(cpu.kernels, {tiling.tiles, in_[3], out_[3], in_[3]}),
        parts_(ceil_div(panels_.count(), kPartColumns / (cpu.kernels.panel_vectors * cpu.kernels.lanes))),
        input_row_(round_up(in_[3], kMaxLanes)),
        product_row_(std::min(round_up(out_[3], kMaxLanes), kPartColumns)),
        direct_(std::move(direct)) {
    for (Index tile = 0; tile < tiling_.block; ++tile) {
      input_rows_.push_back(tile * input_row_);
      product_rows_.push_back(tile * product_row_);
    }
    packing_ = {{Packing::kWinograd, tiling_.side, in_[3], out_[3], transposed ? 1 : 0},
                tiling_.points * panels_.packed_size(),
                out_[3],
                panels_.count(),
                [this](const Kernels& kernels, Index panel, const float* filter, float* packed) {
                  pack(kernels, panel, filter, packed);
                },
                in_[3]};
  }

  const char* method() const override { return transposed_ ? "winograd_transpose" : "winograd"; }

  Index scratch_size() const override {
    return std::max(direct_->scratch_size(), tiling_.points * (plane(input_row_) + plane(product_row_)));
  }

 private:
  Status compute(Cpu& cpu, const Frame& frame, const PackedWeights& packed,
                 const Epilogue& epilogue) const override {
    std::atomic<bool> accurate{true};
    const Index tasks = ceil_div(tiling_.tiles, tiling_.block) * parts_;
    // With few blocks, each extra task would transform a block's input once more.
    const Index shares = std::min(tasks, std::max<Index>(cpu.pool.threads(), tasks / parts_));
    cpu.parallel_for(shares, tiling_.work(cpu.kernels, in_[3], out_[3]),
                     [&](Index first, Index last, int thread) {
                       const Index begin = tasks * first / shares;
                       float* scratch = frame.scratch_of(thread);
                       for (Index task = begin; task < tasks * last / shares && accurate; ++task) {
                         const Index tile = task / parts_ * tiling_.block;
                         const Block block{tile, std::min(tiling_.block, tiling_.tiles - tile), scratch,
                                           scratch + tiling_.points * plane(input_row_)};
                         if (task == begin || task % parts_ == 0)
                           transform_input(cpu.kernels, block, frame.inputs[0].floats(), packed.zeros);
                         multiply_points(cpu.kernels, block, task % parts_, packed.weights);
                         if (!transform_output(cpu.kernels, block, task % parts_, packed.bias, epilogue))
                           accurate = false;
                       }
                     });
    if (!accurate) return direct_->run(cpu, frame);
    epilogue.run_tail_on_all(cpu);
    return {};
  }

  struct Block {
    Index first_tile;
    Index tiles;
    float* inputs;  // Each of these is one plane of [tile][channel] for every point.
    float* products;
  };
  struct Corner {
    Index image, y, x;
  };

  // The odd vector keeps the planes out of each other's cache sets.
  Index plane(Index row) const { return (tiling_.block * row) | Index{kMaxLanes}; }

  Corner corner_of(Index tile) const {
    const Index row = tile / tiling_.across;
    return {row / tiling_.down, row % tiling_.down * tiling_.side, tile % tiling_.across * tiling_.side};
  }

  // A packed matrix for every point.
  void pack(const Kernels& kernels, Index panel, const float* filter, float* packed) const {
    const Index first = panels_.first_column(panel);
    const Index width = panels_.first_column(panel + 1) - first;
    const Index columns = std::min(width, out_[3] - first);
    const Index tap = in_[3] * out_[3];
    std::array<float, 9 * kPartColumns> turned{};
    for (Index input = 0; input < in_[3]; ++input) {
      if (transposed_) {
        copy_matrix(kernels, {filter + 8 * tap + first * in_[3] + input, -tap, in_[3]},
                    {turned.data(), kPartColumns}, 9, columns);
      }
      kernels.winograd_filter(tiling_.side,
                              {.taps = transposed_ ? turned.data() : filter + input * out_[3] + first,
                               .tap_pitch = size_t(transposed_ ? kPartColumns : tap),
                               .columns = size_t(columns),
                               .planes = packed + first * in_[3] + input * width,
                               .plane_pitch = size_t(panels_.packed_size())});
    }
  }

  void transform_input(const Kernels& kernels, const Block& block, const float* input,
                       const float* zeros) const {
    for (Index i = 0; i < block.tiles; ++i) {
      const Corner at = corner_of(block.first_tile + i);
      kernels.winograd_input(tiling_.side, {.image = input + at.image * in_.count(1, 4),
                                            .zeros = zeros,
                                            .height = size_t(in_[1]),
                                            .width = size_t(in_[2]),
                                            .channels = size_t(in_[3]),
                                            .top = size_t(windows_.y.source(at.y, 0)),
                                            .left = size_t(windows_.x.source(at.x, 0)),
                                            .planes = block.inputs + i * input_row_,
                                            .plane_pitch = size_t(plane(input_row_))});
    }
  }

  void multiply_points(const Kernels& kernels, const Block& block, Index part, const float* weights) const {
    const Epilogue none(kernels, {},
                        {.inputs = {}, .out = block.products, .scratch = nullptr, .scratch_pitch = 0}, 0);
    const Index first = panels_.columns_of(part, parts_).first;
    for (Index point = 0; point < tiling_.points; ++point) {
      multiply(panels_,
               {.a = block.inputs + point * plane(input_row_),
                .a_rows = std::span(input_rows_).first(block.tiles),
                .segments = kWholeRow,
                .packed = weights + point * panels_.packed_size(),
                .bias = nullptr,
                .part = part,
                .parts = parts_,
                .origin = point * plane(product_row_),
                .sink_rows = product_rows_.data(),
                .first_channel = -first,
                .upcoming = weights + (point + 1) % tiling_.points * panels_.packed_size() + first * in_[3],
                .depth_limit = kDepthLimit},
               none);
    }
  }

  bool transform_output(const Kernels& kernels, const Block& block, Index part, const float* bias,
                        const Epilogue& epilogue) const {
    const auto [channel, columns] = panels_.columns_of(part, parts_);
    for (Index i = 0; i < block.tiles; ++i) {
      const Corner at = corner_of(block.first_tile + i);
      const WinogradOutputArgs args{
          .planes = block.products + i * product_row_,
          .plane_pitch = size_t(plane(product_row_)),
          .channel = size_t(channel),
          .columns = size_t(columns),
          .bias = bias,
          .sink = epilogue.sink(),
          .origin = size_t(((at.image * out_[1] + at.y) * out_[2] + at.x) * out_[3]),
          .height = size_t(std::min(tiling_.side, out_[1] - at.y)),
          .width = size_t(std::min(tiling_.side, out_[2] - at.x)),
          .row_pitch = size_t(out_.count(2, 4)),
          .pixel_pitch = size_t(out_[3])};
      if (!kernels.winograd_output(tiling_.side, args)) return false;
    }
    return true;
  }

  Shape in_, out_;
  Windows windows_;
  bool transposed_;
  Tiling tiling_;
  Panels panels_;
  Index parts_, input_row_, product_row_;
  std::vector<size_t> input_rows_, product_rows_;
  StepPtr direct_;
};

}  // namespace

StepPtr with_winograd(const Cpu& cpu, const Node& node, Windows windows, StepPtr direct) {
  // Below this the transforms cost more than they save. It also keeps image filters, which users expect
  // to be exact on whole numbers, on the direct path.
  constexpr Index kLeastChannels = 16;
  const Index inputs = node.inputs[0].shape[3];
  const Index outputs = node.shape[3];
  const auto suits = [](const Window& w) { return w.taps == 3 && w.stride == 1 && w.dilation == 1; };
  if (!suits(windows.y) || !suits(windows.x) || std::min(inputs, outputs) < kLeastChannels) {
    return direct;
  }
  const auto work = [&](const Tiling& tiling) { return tiling.work(cpu.kernels, inputs, outputs); };
  const Tiling best = std::ranges::min({Tiling(node, 2), Tiling(node, 4)}, {}, work);
  const double direct_work =
      work_of(node.shape.count(0, 3), 9 * inputs * round_up(outputs, cpu.kernels.lanes));
  if (work(best) > 0.8 * direct_work) return direct;
  // A transposed convolution at stride 1 is a plain one with the filter turned round.
  const bool transposed = node.as<primitive::ConvTranspose>() != nullptr;
  if (transposed) {
    for (Window* window : {&windows.y, &windows.x}) window->pad = 2 - window->pad;
  }
  return std::make_unique<WinogradStep>(cpu, node, windows, transposed, best, std::move(direct));
}

}  // namespace fuselane
