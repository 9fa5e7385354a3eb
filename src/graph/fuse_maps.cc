#include "graph/passes.h"

namespace fuselane {
namespace {

bool has_room(const Program& program, const std::vector<int>& chain, int joiner) {
  if (chain.size() >= kMaxMapInstructions) return false;
  if (!program.max_buffers) return true;
  std::vector<Use> inputs;
  for (const int member : chain) {
    inputs.insert(inputs.end(), program.nodes[member].inputs.begin(), program.nodes[member].inputs.end());
  }
  std::vector<int> within = chain;
  within.push_back(joiner);
  return may_read(program, inputs, program.nodes[joiner].inputs, within);
}

// For each Map that ends a chain, the chain's nodes in order. A Map joins the chain that holds all of its
// readers, unless they broadcast it: nothing is ever computed twice.
std::vector<std::vector<int>> find_chains(const Program& program) {
  constexpr int kUnread = -1;
  constexpr int kShared = -2;
  std::vector<int> read_by(program.nodes.size(), kUnread);
  for (const int output : program.outputs) read_by[output] = kShared;

  std::vector<std::vector<int>> chains(program.nodes.size());
  for (int i = static_cast<int>(program.nodes.size()) - 1; i >= 0; --i) {
    const Node& node = program.nodes[i];
    int chain = kShared;
    if (node.as<primitive::Map>() != nullptr) {
      const int reader = read_by[i];
      const bool joins = reader >= 0 && reader - i <= kMaxDelay && has_room(program, chains[reader], i) &&
                         program.nodes[reader].shape.count() == node.shape.count();
      chain = joins ? reader : i;
      chains[chain].insert(chains[chain].begin(), i);
    }
    for (const Use& use : node.inputs) {
      int& reader = read_by[use.node];
      reader = reader == kUnread || reader == chain ? chain : kShared;
    }
  }
  return chains;
}

class ChainBuilder {
 public:
  ChainBuilder(const Program& program, const std::vector<int>& chain) : program_(program), chain_(chain) {}

  Node build() && {
    // Instructions are numbered after the inputs, so the inputs are all found first.
    for (const int member : chain_) {
      const Node& node = program_.nodes[member];
      for (const Use& use : node.inputs) argument(use, node.shape);
    }
    for (const int member : chain_) {
      const Node& node = program_.nodes[member];
      MapCode::Instruction instruction{
          node.as<primitive::Map>()->op, node.inputs[0].dtype != DType::kFloat32, {}};
      for (size_t i = 0; i < node.inputs.size(); ++i)
        instruction.arguments[i] = argument(node.inputs[i], node.shape);
      code_.instructions.push_back(instruction);
    }
    const Node& last = program_.nodes[chain_.back()];
    const int origin = program_.nodes[chain_.front()].origin;
    return {last.primitive, std::move(inputs_), last.shape, last.dtype, {}, std::move(code_), origin};
  }

 private:
  int argument(Use use, const Shape& result) {
    if (const auto member = std::ranges::find(chain_, use.node); member != chain_.end()) {
      return static_cast<int>(std::ssize(inputs_) + (member - chain_.begin()));
    }
    // A filled tensor is read as the scalar that it repeats.
    const Node& producer = program_.nodes[use.node];
    if (producer.as<primitive::Slice>() != nullptr && producer.inputs[0].shape.count() == 1) {
      use = producer.inputs[0].as({});
    }
    MapCode::Access access{result, broadcast_strides(use.shape, result)};
    Dims dense = dense_strides(result);
    collapse(access.shape, access.strides, dense);
    for (size_t i = 0; i < inputs_.size(); ++i) {
      if (inputs_[i].node == use.node && code_.accesses[i] == access) return static_cast<int>(i);
    }
    inputs_.push_back(use);
    code_.accesses.push_back(access);
    return static_cast<int>(inputs_.size()) - 1;
  }

  const Program& program_;
  const std::vector<int>& chain_;
  std::vector<Use> inputs_;
  MapCode code_;
};

}  // namespace

void fuse_maps(Program& program) {
  const std::vector<std::vector<int>> chains = find_chains(program);
  for (size_t i = 0; i < chains.size(); ++i) {
    if (!chains[i].empty()) program.nodes[i] = ChainBuilder(program, chains[i]).build();
  }
}

}  // namespace fuselane
