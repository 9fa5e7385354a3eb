// Builds the source of one shader, around the body that a scheme gives it.
#pragma once

#include <map>
#include <set>

#include "core/map_ops.h"
#include "fuselane/workgroups.h"
#include "wgsl/group.h"
#include "wgsl/text.h"

namespace fuselane::wgsl {

// Tensors are read and written by flat index, one element or four at a time. Four start at a multiple of
// four, and may reach into the padding after the last element.
class Writer {
 public:
  Writer(const Program& program, const Group& group) : program_(program), group_(group) {}

  // These give expressions.
  std::string read(const Use& use, int lanes, std::string_view index);
  // Element `index` of `shape`, which lies in the use at `start` plus its coordinates times `strides`.
  std::string read_strided(const Use& use, int lanes, std::string_view index, Shape shape, Dims strides,
                           Index start = 0);
  // The root of a group that has no anchor.
  std::string compute_root(int lanes, std::string_view index);
  std::string apply(MapOp op, DType dtype, int lanes, std::initializer_list<std::string> arguments) {
    return call(op, dtype, lanes, {arguments.begin(), arguments.size()}).expression;
  }

  // A statement that stores the anchor's result, or the root of a group that has none. `channel` is the
  // index on its last axis, where the scheme knows that without dividing. All writes have the same lanes.
  std::string write(int lanes, std::string_view index, std::string_view value, std::string_view channel = {});

  // Adds to the module, unless the same text is there.
  void declare(const std::string& declaration);

  // The body sees `group`, which is below `job.groups`; `local` and its flat form `lane`; and X, Y and Z.
  // A loop up to `rolled(n)` is not unrolled, which for a large body would multiply the time to compile.
  std::string finish(const fl_uint3& size, std::string_view body);

  // The nodes that it reads: from bindings 2 on, and from `job.scalars`. The job is 0, and the result 1.
  const std::vector<int>& buffers() const { return buffers_; }
  const std::vector<int>& immediates() const { return immediates_; }

 private:
  struct Typed {
    std::string expression;
    DType dtype;
  };
  // Where a chain runs: on which element, and with what in hand.
  struct Site {
    int lanes;
    int source = -1;     // The node whose element is the variable `value`.
    Index channels = 0;  // If the variable `channel` is the index modulo this.
  };

  std::string function_for(int node, DType dtype, int lanes);
  std::string computed(const Node& node, const std::string& name, int lanes);
  Typed call(MapOp op, DType dtype, int lanes, std::span<const std::string> arguments);
  std::string run_chain(const MapCode& code, std::span<const Use> inputs, const Site& site);
  std::string run_epilogue(int node, const Site& site);
  std::string bindings() const;

  const Program& program_;
  const Group& group_;
  std::vector<int> buffers_;
  std::vector<int> immediates_;
  std::map<std::pair<int, int>, std::string> functions_;  // By node and lanes.
  std::set<std::string> declared_;
  std::string module_;
  int written_lanes_ = 1;
  int names_ = 0;
};

// Where element `index` of `shape` lies under `strides`.
std::string offset_in(std::string_view index, const Shape& shape, const Dims& strides);

}  // namespace fuselane::wgsl
