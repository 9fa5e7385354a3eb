// Elementwise arithmetic as a graph, which prints as a WGSL function of any width.
#pragma once

#include <memory>
#include <vector>

#include "wgsl/text.h"

namespace fuselane::wgsl {

struct Expression;
using Term = std::shared_ptr<const Expression>;

struct Expression {
  // $0 to $2 stand for the operands. $3 to $6 stand for the f32, i32, u32 and bool types of the width.
  std::string pattern;
  std::vector<Term> operands;
  // A scalar function that the pattern, which is then its name, applies to each lane.
  const char* definition = nullptr;
};

Term term(std::string pattern, std::vector<Term> operands = {}, const char* definition = nullptr);

struct Function {
  std::string body;
  std::vector<const char*> definitions;  // Of the functions that it calls.
};

Function print(const Term& result, int lanes);

}  // namespace fuselane::wgsl
