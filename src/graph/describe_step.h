// What a profile says of one fused node.
#pragma once

#include <string>

#include "core/program.h"

namespace fuselane {

struct StepDescription {
  std::string kernel;
  std::string detail;
  std::vector<const char*> fused;
  std::vector<Shape> inputs;
  Shape output;
  double multiply_adds = 0;
  double bytes = 0;

  // Equal for steps that are alike.
  std::string key() const;
};

// `recorded` is the node that `node` started as, before the passes.
StepDescription describe_step(const Node& node, const Node& recorded);

}  // namespace fuselane
