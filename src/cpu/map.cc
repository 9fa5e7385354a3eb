// A chain of elementwise ops, run a chunk at a time so that its intermediates stay in L1.
#include <numeric>

#include "cpu/matrix_copy.h"
#include "cpu/step.h"

namespace fuselane {
namespace {

constexpr Index kChunk = 1024;
// A gap between the scratch chunks keeps them out of each other's cache sets.
constexpr Index kChunkPitch = kChunk + 5 * kMaxLanes;
constexpr size_t kMaxInputs = 2 * kMaxMapInstructions + 1;

// Returns `count` elements of a broadcast input, from the result's flat index `at` on: in place if they
// lie together, and otherwise copied to `to`.
const Word* fetch(const Kernels& kernels, const MapCode::Access& access, const Word* from, Index at,
                  Index count, Word* to) {
  const auto& [shape, strides] = access;
  const Index last = shape.rank() - 1;
  const Index width = shape[last];
  if (strides[last] == 1 && at % width + count <= width) return from + offset_of(at, shape, strides);
  for (Index done = 0; done < count;) {
    const Index index = at + done;
    const Index columns = std::min(width - index % width, count - done);
    const Index rows =
        columns < width ? 1
                        : std::min((count - done) / width, shape[last - 1] - index / width % shape[last - 1]);
    copy_matrix(kernels, {from + offset_of(index, shape, strides), strides[last - 1], strides[last]},
                {to + done, width}, rows, columns);
    done += rows * columns;
  }
  return to;
}

// After how many elements an input repeats.
Index period_of(const MapCode::Access& access) {
  Index axis = 0;
  while (axis < access.shape.rank() && (access.strides[axis] == 0 || access.shape[axis] == 1)) ++axis;
  return access.shape.count(axis, access.shape.rank());
}

class MapStep final : public Step {
 public:
  MapStep(const Cpu& cpu, const Node& node) : count_(node.shape.count()) {
    plan_inputs(cpu.kernels, node);
    plan_instructions(cpu.kernels, node.code);
  }

  Index scratch_size() const override { return slots_ * kChunkPitch; }

  Status run(Cpu& cpu, const Frame& frame) const override {
    const double work = work_of(count_, Cpu::kMoveWork + 4 * std::ssize(instructions_));
    cpu.parallel_for(ceil_div(count_, chunk_), work, [&](Index begin, Index end, int thread) {
      run_range(cpu.kernels, frame, begin * chunk_, std::min(end * chunk_, count_),
                reinterpret_cast<Word*>(frame.scratch_of(thread)));
    });
    return {};
  }

 private:
  enum class Mode : uint8_t { kDense, kSameInEachChunk, kFetched };
  struct Input {
    MapCode::Access access;
    Mode mode;
    Index slot;
  };
  struct Instruction {
    MapKernel kernel;
    std::array<int, 3> arguments;
    Index slot;
  };

  void plan_inputs(const Kernels& kernels, const Node& node) {
    // Where chunks are a multiple of an input's period, that input is fetched only once.
    Index unit = 1;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const MapCode::Access& raw = node.code.accesses[i];
      const Index rank = std::max<Index>(raw.shape.rank(), 2);
      Input input{{with_rank(raw.shape, rank), with_rank(raw.strides, rank)}, Mode::kDense, 0};
      if (node.inputs[i].shape.count() != count_) {
        const Index joint = std::lcm(unit, period_of(input.access));
        if (joint <= kChunk) unit = joint;
        input.mode = joint <= kChunk ? Mode::kSameInEachChunk : Mode::kFetched;
        input.slot = slots_++;
      }
      inputs_.push_back(input);
    }
    if (const Index whole_vectors = std::lcm(unit, kernels.lanes); whole_vectors <= kChunk)
      unit = whole_vectors;
    chunk_ = kChunk / unit * unit;
  }

  // Gives each result a scratch chunk, reusing those whose last reader has run.
  void plan_instructions(const Kernels& kernels, const MapCode& code) {
    const int first = static_cast<int>(inputs_.size());
    const int count = static_cast<int>(code.instructions.size());
    std::vector<int> last_reader(first + count);
    for (int i = 0; i < count; ++i) {
      for (const int argument : code.instructions[i].arguments) last_reader[argument] = i;
    }
    std::vector<Index> free;
    for (int i = 0; i < count; ++i) {
      const MapCode::Instruction& instruction = code.instructions[i];
      for (const int argument : instruction.arguments) {
        if (argument < first || last_reader[argument] != i) continue;
        last_reader[argument] = -1;  // It may be named twice.
        free.push_back(instructions_[argument - first].slot);
      }
      if (free.empty()) free.push_back(slots_++);
      instructions_.push_back(
          {kernels.map(instruction.op, instruction.integer), instruction.arguments, free.back()});
      free.pop_back();
    }
  }

  void run_range(const Kernels& kernels, const Frame& frame, Index begin, Index end, Word* scratch) const {
    std::array<const void*, kMaxInputs + kMaxMapInstructions> values;
    for (Index at = begin; at < end; at += chunk_) {
      const Index count = std::min(chunk_, end - at);
      size_t next = 0;
      for (const Input& input : inputs_) {
        const Word* data = frame.inputs[next].words();
        if (input.mode == Mode::kDense) {
          values[next] = data + at;
        } else if (input.mode == Mode::kFetched || at == begin) {
          values[next] = fetch(kernels, input.access, data, at, count, scratch + input.slot * kChunkPitch);
        }
        ++next;
      }
      for (const Instruction& instruction : instructions_) {
        const auto& [a, b, c] = instruction.arguments;
        const std::array operands{values[a], values[b], values[c]};
        const bool last = &instruction == &instructions_.back();
        Word* out = last ? frame.words() + at : scratch + instruction.slot * kChunkPitch;
        instruction.kernel(operands.data(), out, count);
        values[next++] = out;
      }
    }
  }

  Index count_;
  Index chunk_ = kChunk;
  Index slots_ = 0;
  std::vector<Input> inputs_;
  std::vector<Instruction> instructions_;
};

}  // namespace

StepPtr make_step(const Cpu& cpu, const Node& node, const primitive::Map& /*map*/) {
  return std::make_unique<MapStep>(cpu, node);
}

}  // namespace fuselane
