#include "graph/profiler.h"

#include "graph/passes.h"

namespace fuselane {
namespace {

fl_shape view_of(const Shape& shape) { return {shape.begin(), static_cast<size_t>(shape.rank())}; }

}  // namespace

Result<std::vector<Buffer>> Profiler::run(Cpu& cpu, const Trace& trace, const Executable& executable) {
  const auto describe = [&]() -> Result<std::vector<size_t>> { return rows_of(trace, executable); };
  FL_ASSIGN(const std::vector<size_t>* rows, plans_.plan_for(trace.key(), describe));
  std::vector<double> seconds(rows->size());
  FL_ASSIGN(std::vector<Buffer> outputs, executable.run(cpu, trace.inputs(), seconds));
  for (size_t i = 0; i < seconds.size(); ++i) {
    fl_profiled_step& step = steps_[(*rows)[i]];
    ++step.calls;
    step.seconds += seconds[i];
  }
  return outputs;
}

// The passes depend on nothing but the trace, so they give again the nodes that the steps were made from.
std::vector<size_t> Profiler::rows_of(const Trace& trace, const Executable& executable) {
  Program program = trace.program();
  std::vector<Node> recorded = program.nodes;
  std::erase_if(recorded, [](const Node& node) { return node.as<primitive::Input>() != nullptr; });
  optimize(program);
  std::vector<size_t> rows;
  for (size_t i = 0; i < executable.steps(); ++i) {
    const Node& node = program.nodes[executable.node_of(i)];
    StepDescription description = describe_step(node, recorded[node.origin]);
    if (const char* method = executable.step(i).method()) description.kernel = method;
    rows.push_back(row_of(std::move(description)));
  }
  return rows;
}

size_t Profiler::row_of(StepDescription description) {
  std::string key = description.key();
  if (const auto found = numbers_.find(key); found != numbers_.end()) return found->second;
  auto& [step, inputs] = rows_.emplace_back(Row{std::move(description), {}});
  for (const Shape& shape : step.inputs) inputs.push_back(view_of(shape));
  steps_.push_back({.kernel = step.kernel.c_str(),
                    .detail = step.detail.c_str(),
                    .fused = step.fused.data(),
                    .fused_count = step.fused.size(),
                    .inputs = inputs.data(),
                    .input_count = inputs.size(),
                    .output = view_of(step.output),
                    .multiply_adds = step.multiply_adds,
                    .bytes = step.bytes,
                    .calls = 0,
                    .seconds = 0});
  return numbers_[std::move(key)] = steps_.size() - 1;
}

}  // namespace fuselane
