#include "wgsl/writer.h"

#include "wgsl/elements.h"
#include "wgsl/map_function.h"

namespace fuselane::wgsl {
namespace {

size_t place_of(std::vector<int>& list, int node) {
  const size_t place = std::ranges::find(list, node) - list.begin();
  if (place == list.size()) list.push_back(node);
  return place;
}

}  // namespace

std::string offset_in(std::string_view index, const Shape& shape, const Dims& strides) {
  std::string sum;
  for (Index axis = 0; axis < shape.rank(); ++axis) {
    if (strides[axis] == 0 || shape[axis] == 1) continue;
    std::string term = text("($0)", index);
    if (const Index inner = shape.count(axis + 1, shape.rank()); inner > 1) term += text(" / $0", inner);
    if (axis > 0) term += text(" % $0", shape[axis]);
    if (strides[axis] != 1) term += text(" * $0", strides[axis]);
    sum += sum.empty() ? term : " + " + term;
  }
  return sum.empty() ? "0u" : sum;
}

void Writer::declare(const std::string& declaration) {
  if (declared_.insert(declaration).second) module_ += declaration;
}

std::string Writer::read(const Use& use, int lanes, std::string_view index) {
  return text("$0($1)", function_for(use.node, use.dtype, lanes), index);
}

std::string Writer::compute_root(int lanes, std::string_view index) {
  return read({group_.root, {}, program_.nodes[group_.root].dtype}, lanes, index);
}

std::string Writer::read_strided(const Use& use, int lanes, std::string_view index, Shape shape, Dims strides,
                                 Index start) {
  Dims dense = dense_strides(shape);
  collapse(shape, strides, dense);
  const auto at = [&](std::string_view element) {
    return offset_in(element, shape, strides) + (start != 0 ? text(" + $0", start) : "");
  };
  if (lanes == 1) return read(use, 1, at(index));

  const bool whole_rows = shape.rank() <= 1 || shape.back() % 4 == 0;
  const Index step = shape.rank() == 0 ? 0 : strides.back();
  if (whole_rows && step == 0) return text("vec4($0)", read(use, 1, at(index)));
  const auto is_aligned = [](Index offset) { return offset % 4 == 0; };
  if (whole_rows && step == 1 && is_aligned(start) &&
      std::all_of(strides.begin(), strides.end() - 1, is_aligned)) {
    return read(use, 4, at(index));
  }
  std::string parts;
  for (int lane = 0; lane < 4; ++lane) parts += read(use, 1, at(text("$0 + $1", index, lane))) + ", ";
  return text("vec4($0)", parts);
}

// Functions are numbered as they are needed, so that two layers of one shape get the same source.
std::string Writer::function_for(int node, DType dtype, int lanes) {
  if (const auto known = functions_.find({node, lanes}); known != functions_.end()) return known->second;
  const std::string name = functions_[{node, lanes}] = text("node#0", names_++);
  const std::string type = type_of(dtype, lanes);
  std::string body;
  if (program_.nodes[node].is_immediate()) {
    const size_t place = place_of(immediates_, node);
    body = text("  return $0(bitcast<$1>(job.scalars[#2][#3]));\n", type, type_of(dtype, 1), place / 4,
                place % 4);
  } else if (node == group_.root || std::ranges::find(group_.inlined, node) != group_.inlined.end()) {
    body = computed(program_.nodes[node], name, lanes);
  } else {
    body = text("  return load#0x#1(i);\n", place_of(buffers_, node), lanes);
  }
  module_ += text("fn $0(i: u32) -> $1 {\n$2}\n", name, type, body);
  return name;
}

std::string Writer::computed(const Node& node, const std::string& name, int lanes) {
  const int index = static_cast<int>(&node - program_.nodes.data());
  if (node.as<primitive::Map>() != nullptr)
    return "  return " + run_chain(node.code, node.inputs, {lanes}) + ";\n";
  const std::optional<std::string> body = element_body(*this, node, lanes);
  if (!body) {
    // The last element stands in for the padding, where a gather would find no index.
    return text("  return vec4($0(i), $0(min(i + 1u, $1)), $0(min(i + 2u, $1)), $0(min(i + 3u, $1)));\n",
                function_for(index, node.dtype, 1), node.shape.count() - 1);
  }
  if (node.epilogue.empty()) return *body;
  module_ += text("fn $0_plain(i: u32) -> $1 {\n$2}\n", name, type_of(node.dtype, lanes), *body);
  return text("  let value = $0_plain(i);\n  return $1;\n", name, run_epilogue(index, {lanes}));
}

Writer::Typed Writer::call(MapOp op, DType dtype, int lanes, std::span<const std::string> arguments) {
  const bool integer = dtype != DType::kFloat32;
  const MapFunction traced = map_function(op, integer);
  const std::string name = text("$0_$1", describe(op).name, type_of(dtype, lanes));
  std::string parameters;
  std::string list;
  for (size_t i = 0; i < arguments.size(); ++i) {
    parameters += text("a#0: $1, ", i, type_of(dtype, lanes));
    list += arguments[i] + ", ";
  }
  if (declared_.insert(name).second) {
    const Function function = print(traced.result, lanes);
    for (const char* definition : function.definitions) declare(definition);
    module_ +=
        text("fn $0($1) -> $2 {\n$3}\n", name, parameters, type_of(traced.dtype, lanes), function.body);
  }
  return {text("$0($1)", name, list), traced.dtype};
}

// Declares the chain as a function, and returns a call of it.
std::string Writer::run_chain(const MapCode& code, std::span<const Use> inputs, const Site& site) {
  std::string body;
  std::vector<Typed> values;
  const auto keep = [&](const Typed& value) {
    values.push_back({text("v#0", values.size()), value.dtype});
    body += text("  let $0 = $1;\n", values.back().expression, value.expression);
  };
  std::string parameters = "i: u32";
  std::string arguments = "i";
  if (site.channels > 0) {
    parameters += ", channel: u32";
    arguments += ", channel";
  }
  if (site.source >= 0) {
    parameters += ", value: " + type_of(program_.nodes[site.source].dtype, site.lanes);
    arguments += ", value";
  }

  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto& [shape, strides] = code.accesses[i];
    const bool by_channel =
        strides == Dims{0, 1} && shape[1] == site.channels && site.channels % site.lanes == 0;
    keep({inputs[i].node == site.source ? "value"
          : by_channel                  ? read(inputs[i], site.lanes, "channel")
                                        : read_strided(inputs[i], site.lanes, "i", shape, strides),
          inputs[i].dtype});
  }
  for (const auto& [op, integer, places] : code.instructions) {
    // Only `select` takes floats as integers: it moves their bits.
    const bool moves_floats = op == MapOp::kSelect && values[places[1]].dtype == DType::kFloat32;
    std::vector<std::string> operands(describe(op).arity);
    for (size_t i = 0; i < operands.size(); ++i) {
      operands[i] = text(moves_floats ? "bitcast<$1>($0)" : "$0", values[places[i]].expression,
                         type_of(DType::kInt32, site.lanes));
    }
    const Typed result = call(op, integer ? DType::kInt32 : DType::kFloat32, site.lanes, operands);
    keep(moves_floats
             ? Typed{text("bitcast<$0>($1)", type_of(DType::kFloat32, site.lanes), result.expression),
                     DType::kFloat32}
             : result);
  }
  const std::string name = text("chain#0", names_++);
  module_ += text("fn $0($1) -> $2 {\n$3  return $4;\n}\n", name, parameters,
                  type_of(values.back().dtype, site.lanes), body, values.back().expression);
  return text("$0($1)", name, arguments);
}

std::string Writer::run_epilogue(int index, const Site& site) {
  const Node& node = program_.nodes[index];
  if (node.epilogue.empty()) return "value";
  const Shape rows{node.shape.count() / node.shape.back(), node.shape.back()};
  MapCode code{{{}}, {}};
  std::vector<Use> inputs{{index, node.shape, node.dtype}};
  for (const auto& [op, extent, first] : node.epilogue) {
    code.instructions.push_back(
        {op, false, {0, static_cast<int>(inputs.size()), static_cast<int>(inputs.size()) + 1}});
    for (int i = 1; i < describe(op).arity; ++i) {
      inputs.push_back(node.inputs[first + i - 1]);
      code.accesses.push_back(
          {rows, {extent == Extent::kFull ? rows[1] : 0, extent == Extent::kScalar ? 0 : 1}});
    }
  }
  for (size_t i = 1; i < code.instructions.size(); ++i)
    code.instructions[i].arguments[0] = static_cast<int>(inputs.size() + i - 1);
  return run_chain(code, inputs, {site.lanes, index, site.channels});
}

std::string Writer::write(int lanes, std::string_view index, std::string_view value,
                          std::string_view channel) {
  written_lanes_ = lanes;
  const std::string_view slot = lanes == 1 ? "" : " >> 2u";
  if (group_.anchor < 0) return text("result[($0)$1] = $2;\n", index, slot, value);
  const Node& anchor = program_.nodes[group_.anchor];
  const Index channels = anchor.shape.rank() > 0 ? anchor.shape.back() : 1;
  if (declared_.insert("store").second) {
    // A new block lets each step's result take the name that the next one reads.
    std::string body = text("  let value = first;\n  { let value = $0;\n",
                            run_epilogue(group_.anchor, {lanes, -1, channels}));
    int source = group_.anchor;
    for (const int follower : group_.followers) {
      const Node& node = program_.nodes[follower];
      body += text("  { let value = $0;\n", run_chain(node.code, node.inputs, {lanes, source, channels}));
      source = follower;
    }
    module_ += text("fn store(i: u32, channel: u32, first: $0) {\n$1  result[i$2] = value;\n  $3\n}\n",
                    type_of(anchor.dtype, lanes), body, slot, std::string(group_.followers.size() + 1, '}'));
  }
  return text("store($0, $1, $2);\n", index,
              channel.empty() ? text("($0) % $1", index, channels) : std::string(channel), value);
}

std::string Writer::bindings() const {
  std::string source =
      text(R"(struct Job { groups: u32, count: u32, zero: u32, unused: u32, scalars: array<vec4u, #0> }
@group(0) @binding(0) var<uniform> job: Job;
fn rolled(bound: u32) -> u32 { return select(bound | job.zero, bound, bound == 1u); }
@group(0) @binding(1) var<storage, read_write> result: array<$1>;
)",
           kMaxImmediates / 4, type_of(program_.nodes[group_.root].dtype, written_lanes_));
  for (size_t i = 0; i < buffers_.size(); ++i) {
    const DType dtype = program_.nodes[buffers_[i]].dtype;
    const bool wide = functions_.contains({buffers_[i], 4});
    source += text("@group(0) @binding(#0) var<storage, read> input#1: array<$2>;\n", i + 2, i,
                   type_of(dtype, wide ? 4 : 1));
    if (wide)
      source += text("fn load#0x4(i: u32) -> $1 { return input#0[i >> 2u]; }\n", i, type_of(dtype, 4));
    source += text("fn load#0x1(i: u32) -> $1 { return input#0$2; }\n", i, type_of(dtype, 1),
                   wide ? "[i >> 2u][i & 3u]" : "[i]");
  }
  return source;
}

std::string Writer::finish(const fl_uint3& size, std::string_view body) {
  // An automatic layout leaves out a binding that the code never reaches.
  std::string used;
  for (size_t i = 0; i < buffers_.size(); ++i) used += text("  _ = &input#0;\n", i);
  return bindings() + module_ +
         text(R"(const X = $0;
const Y = $1;
const Z = $2;
@compute @workgroup_size(#0, #1, #2)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(num_workgroups) grid: vec3u,
        @builtin(local_invocation_id) local: vec3u, @builtin(local_invocation_index) lane: u32) {
$3  let group = id.y * grid.x + id.x;
  if (group >= job.groups) { return; }
$4}
)",
              size.x, size.y, size.z, used, body);
}

}  // namespace fuselane::wgsl
