// Models converted from channels-first frameworks wrap every convolution in a pair of transposes. Here a
// transpose is only noted, and is emitted when an op that cannot work around it needs the result.
#include <optional>

#include "graph/passes.h"

namespace fuselane {
namespace {

class Sinker {
 public:
  explicit Sinker(const Program& program) : old_(program), states_(program.nodes.size()) {
    new_.max_buffers = program.max_buffers;
  }

  Program rewrite() && {
    for (size_t i = 0; i < old_.nodes.size(); ++i) {
      const Node& node = old_.nodes[i];
      origin_ = node.origin;
      std::optional<Transposed> sunk =
          std::visit([&](const auto& p) { return sink(node, p); }, node.primitive);
      if (!sunk) {
        states_[i].plain = copy(node);
      } else if (!moves_data(sunk->source.shape, sunk->perm)) {
        states_[i].plain = sunk->source.node;
      } else {
        states_[i].transposed = sunk;
      }
    }
    emit_outputs();
    return std::move(new_);
  }

 private:
  // transpose(source, perm), where the source is in the new program.
  struct Transposed {
    Use source;
    Dims perm;
  };
  struct State {
    std::optional<Transposed> transposed;
    int plain = -1;
  };

  Use emit(Node node) {
    const Use use{static_cast<int>(new_.nodes.size()), node.shape, node.dtype};
    node.origin = origin_;
    new_.nodes.push_back(std::move(node));
    return use;
  }

  Use plain(const Use& use) {
    State& state = states_[use.node];
    if (state.plain < 0 && state.transposed) {
      const auto& [source, perm] = *state.transposed;
      state.plain =
          emit({primitive::Transpose{perm}, {source}, permute(source.shape, perm), source.dtype}).node;
      new_.nodes.back().origin = old_.nodes[use.node].origin;
    }
    return {state.plain, use.shape, use.dtype};
  }

  // Null unless the use reads a noted transpose, without reshaping it.
  const Transposed* transposed(const Use& use) const {
    const std::optional<Transposed>& noted = states_[use.node].transposed;
    return noted && use.shape == old_.nodes[use.node].shape ? &*noted : nullptr;
  }

  int copy(Node node) {
    auto* matmul = node.as<primitive::MatMul>();
    const Transposed* b = matmul != nullptr ? transposed(node.inputs[1]) : nullptr;
    if (b != nullptr && b->perm == swap_last_axes(b->perm.rank())) {
      matmul->transpose_b ^= 1;
      node.inputs = {plain(node.inputs[0]), b->source};
    } else {
      for (Use& use : node.inputs) use = plain(use);
    }
    return emit(std::move(node)).node;
  }

  // Emits the node on the sources of its transposed inputs, if each other input can be reordered for free.
  // `reorder` takes the permutation from the node's axes to the sources', and returns the new primitive.
  template <class Reorder>
  std::optional<Transposed> sink_past(const Node& node, const Reorder& reorder) {
    const Index rank = node.shape.rank();
    const auto leads = [&](const Use& use) {
      return transposed(use) != nullptr && (node.as<primitive::Map>() == nullptr || use.shape == node.shape);
    };
    const auto leader = std::ranges::find_if(node.inputs, leads);
    if (leader == node.inputs.end()) return std::nullopt;
    const Dims perm = transposed(*leader)->perm;
    const Dims back = inverse(perm);
    const auto follows = [&](const Use& use) {
      return transposed(use) != nullptr && transposed(use)->perm == perm;
    };
    for (const Use& use : node.inputs) {
      if (!follows(use) && moves_data(with_rank(use.shape, rank), back)) return std::nullopt;
    }

    Node moved{reorder(back), {}, permute(node.shape, back), node.dtype};
    for (const Use& use : node.inputs) {
      moved.inputs.push_back(follows(use) ? transposed(use)->source
                                          : plain(use).as(permute(with_rank(use.shape, rank), back)));
    }
    return Transposed{emit(std::move(moved)), perm};
  }

  std::optional<Transposed> sink(const Node& node, const primitive::Transpose& transpose) {
    if (const Transposed* inner = transposed(node.inputs[0])) {
      return Transposed{inner->source, permute(inner->perm, transpose.perm)};
    }
    return Transposed{plain(node.inputs[0]), transpose.perm};
  }
  std::optional<Transposed> sink(const Node& node, const primitive::Map& map) {
    return sink_past(node, [&](const Dims&) { return map; });
  }
  std::optional<Transposed> sink(const Node& node, const primitive::Pad& pad) {
    return sink_past(
        node, [&](const Dims& back) { return primitive::Pad{permute(pad.before, back), pad.value_bits}; });
  }
  std::optional<Transposed> sink(const Node& node, const primitive::Concat& concat) {
    return sink_past(node, [&](const Dims& back) { return primitive::Concat{inverse(back)[concat.axis]}; });
  }
  std::optional<Transposed> sink(const Node& node, const primitive::Slice& slice) {
    if (node.shape.count() > node.inputs[0].shape.count()) return std::nullopt;
    return sink_past(node, [&](const Dims& back) {
      return primitive::Slice{permute(slice.start, back), permute(slice.step, back)};
    });
  }
  static std::optional<Transposed> sink(const Node& /*node*/, const auto& /*other*/) { return std::nullopt; }

  // Transposes that cancel can leave an output equal to an input or another output, and each needs a buffer.
  void emit_outputs() {
    std::vector<bool> taken;
    for (const int output : old_.outputs) {
      const Node& node = old_.nodes[output];
      origin_ = node.origin;
      Use use = plain({output, node.shape, node.dtype});
      taken.resize(new_.nodes.size() + 1);
      if (taken[use.node] || new_.nodes[use.node].as<primitive::Input>() != nullptr) {
        use = emit({primitive::Map{MapOp::kCopy}, {use}, use.shape, use.dtype});
      }
      taken[use.node] = true;
      new_.outputs.push_back(use.node);
    }
  }

  const Program& old_;
  std::vector<State> states_;
  Program new_;
  int origin_ = 0;  // Of the node that is being rewritten.
};

}  // namespace

void sink_transposes(Program& program) { program = Sinker(program).rewrite(); }

}  // namespace fuselane
