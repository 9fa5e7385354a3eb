// Batched matrix multiplication.
#include "cpu/gemm.h"
#include "cpu/weighted_step.h"

namespace fuselane {
namespace {

Shape batch_of(const Shape& shape) { return shape.range(0, shape.rank() - 2); }

// One B for the whole batch makes it one tall product.
GemmSize size_of(const Node& node) {
  const Index rank = node.shape.rank();
  const Index rows = node.shape.count(batch_of(node.inputs[1].shape).count() == 1 ? 0 : rank - 2, rank - 1);
  const Index depth = node.inputs[0].shape.back();
  return {rows, depth, node.shape.back(), depth};
}

class MatMulStep final : public WeightedStep {
 public:
  MatMulStep(const Cpu& cpu, const Node& node, bool transpose_b)
      : WeightedStep(node), panels_(cpu.kernels, size_of(node)), rows_(size_of(node).rows) {
    const Shape b_batch = batch_of(node.inputs[1].shape);
    if (b_batch.count() > 1) {
      batch_ = batch_of(node.shape);
      a_strides_ = broadcast_strides(batch_of(node.inputs[0].shape), batch_);
      b_strides_ = broadcast_strides(b_batch, batch_);
    }

    const Index k = panels_.depth();
    const Index n = panels_.columns();
    blocking_ = choose_blocking(cpu, panels_, batch_.count(), rows_, k);
    for (Index row = 0; row < std::min(blocking_.rows, rows_); ++row) {
      a_rows_.push_back(row * k);
      sink_rows_.push_back(row * n);
    }

    packing_ = {{Packing::kMatMul, b_batch.count(), k, n, transpose_b},
                b_batch.count() * panels_.packed_size(),
                n,
                b_batch.count() * panels_.count(),
                [this, k, n, transpose_b](const Kernels& kernels, Index part, const float* b, float* packed) {
                  const Index matrix = part / panels_.count();
                  panels_.pack(kernels, part % panels_.count(),
                               {b + matrix * k * n, transpose_b ? 1 : n, transpose_b ? k : 1, 0, k},
                               packed + matrix * panels_.packed_size());
                }};
  }

 private:
  Status compute(Cpu& cpu, const Frame& frame, const PackedWeights& packed,
                 const Epilogue& epilogue) const override {
    const Index blocks = ceil_div(rows_, blocking_.rows);
    const double work = work_of(batch_.count() * rows_, panels_.packed_size());
    cpu.parallel_for(batch_.count() * blocks * blocking_.parts, work, [&](Index begin, Index end, int) {
      for (Index task = begin; task < end; ++task) {
        const Index matrix = task / blocking_.parts / blocks;
        const Index row = task / blocking_.parts % blocks * blocking_.rows;
        const Index a_row = offset_of(matrix, batch_, a_strides_) * rows_ + row;
        multiply(panels_,
                 {.a = frame.inputs[0].floats() + a_row * panels_.depth(),
                  .a_rows = std::span(a_rows_).first(std::min(blocking_.rows, rows_ - row)),
                  .segments = kWholeRow,
                  .packed = packed.weights + offset_of(matrix, batch_, b_strides_) * panels_.packed_size(),
                  .bias = packed.bias,
                  .part = task % blocking_.parts,
                  .parts = blocking_.parts,
                  .origin = (matrix * rows_ + row) * panels_.columns(),
                  .sink_rows = sink_rows_.data(),
                  .first_channel = 0,
                  .run_tail = blocking_.parts == 1},
                 epilogue);
      }
    });
    if (blocking_.parts > 1) epilogue.run_tail_on_all(cpu);
    return {};
  }

  Panels panels_;
  Index rows_;
  Shape batch_;
  Dims a_strides_, b_strides_;  // In matrices.
  Blocking blocking_;
  std::vector<size_t> a_rows_, sink_rows_;
};

}  // namespace

StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::MatMul& matmul) {
  return std::make_unique<MatMulStep>(cpu, node, matmul.transpose_b != 0);
}

}  // namespace fuselane
