// A graph of primitives that names no tensors: what the fusions rewrite, and what an executor is given.
#pragma once

#include <array>
#include <vector>

#include "core/primitives.h"

namespace fuselane {

// An earlier node's result, read under some shape of its size.
struct Use {
  int node = -1;
  Shape shape;
  DType dtype = DType::kFloat32;

  Use as(const Shape& other) const { return {node, other, dtype}; }
};

// How an epilogue's operand lines up with the result.
enum class Extent : uint8_t { kScalar, kChannel, kFull };

// An elementwise op that a convolution or matmul applies to its result. That result is the op's first
// operand, and the others are the node's inputs from `operand` on.
struct EpilogueOp {
  MapOp op;
  Extent extent;
  int operand;
};

constexpr size_t kMaxEpilogueOps = 8;

// Whether the op is applied in registers. Any other unary op can end an epilogue, and is applied to each
// block of the result while that is in the cache.
constexpr bool runs_in_registers(MapOp op) {
  return describe(op).arity > 1 || op == MapOp::kRelu || op == MapOp::kRelu6;
}

// A chain of elementwise ops, run as one.
struct MapCode {
  // Where an input keeps the element for each flat index of the result.
  struct Access {
    Shape shape;
    Dims strides;
    bool operator==(const Access&) const = default;
  };
  // An argument numbers an input or, past those, an earlier instruction. Unused ones are 0.
  struct Instruction {
    MapOp op;
    bool integer;
    std::array<int, 3> arguments;
  };

  std::vector<Access> accesses;
  std::vector<Instruction> instructions;
};

constexpr size_t kMaxMapInstructions = 24;

struct Node {
  Primitive primitive;
  std::vector<Use> inputs;
  Shape shape;
  DType dtype = DType::kFloat32;
  std::vector<EpilogueOp> epilogue = {};
  MapCode code = {};  // Of a Map, in place of its own op, once the maps are fused.
  int origin = 0;  // Which of the flush's primitives it starts with, counting from 0 as they were recorded.

  template <class P>
  P* as() {
    return std::get_if<P>(&primitive);
  }
  template <class P>
  const P* as() const {
    return std::get_if<P>(&primitive);
  }
  bool is_immediate() const {
    const auto* input = as<primitive::Input>();
    return input != nullptr && input->immediate != 0;
  }
};

// Where each node's result lives during a run.
struct Placement {
  enum class Space : uint8_t { kInput, kOutput, kWorkspace };
  struct Place {
    Space space;
    Index at;  // An input's slot, an output's number, or a byte offset.
    // Of a slice that is read where it lies, and so has no step: how many bytes into that place it starts.
    std::optional<Index> within = {};
  };

  std::vector<Place> places;
  Index workspace_bytes = 0;
};

struct Program {
  std::vector<Node> nodes;   // A node comes after its inputs.
  std::vector<int> outputs;  // Distinct nodes, none of them an Input.
  // The most buffers that one fused node may read. A GPU's shader has few.
  std::optional<size_t> max_buffers = {};
};

}  // namespace fuselane
