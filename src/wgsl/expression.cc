#include "wgsl/expression.h"

#include <map>

namespace fuselane::wgsl {
namespace {

class Printer {
 public:
  explicit Printer(int lanes) : lanes_(lanes) {}

  // Equal text gets one name, so a term that is used twice is computed once.
  std::string name_of(const Term& term) {
    if (const auto known = names_.find(term.get()); known != names_.end()) return known->second;
    std::array<std::string, 4> operands;
    for (size_t i = 0; i < term->operands.size(); ++i) operands[i] = name_of(term->operands[i]);
    const bool one = lanes_ == 1;
    const std::string value =
        term->definition != nullptr
            ? by_lane(*term, operands)
            : text(term->pattern, operands[0], operands[1], operands[2], one ? "f32" : "vec4f",
                   one ? "i32" : "vec4i", one ? "u32" : "vec4u", one ? "bool" : "vec4<bool>");
    const auto [place, is_new] = values_.try_emplace(value, text("t#0", values_.size()));
    if (is_new) function.body += text("  let $0 = $1;\n", place->second, value);
    return names_[term.get()] = place->second;
  }

  Function function;

 private:
  std::string by_lane(const Expression& call, const std::array<std::string, 4>& operands) {
    function.definitions.push_back(call.definition);
    std::string calls;
    for (int lane = 0; lane < lanes_; ++lane) {
      calls += call.pattern + "(";
      for (size_t i = 0; i < call.operands.size(); ++i)
        calls += text(lanes_ == 1 ? "$0," : "$0[#1],", operands[i], lane);
      calls += lanes_ == 1 ? ")" : "),";
    }
    return lanes_ == 1 ? calls : text("vec4($0)", calls);
  }

  int lanes_;
  std::map<const Expression*, std::string> names_;
  std::map<std::string, std::string> values_;
};

}  // namespace

Term term(std::string pattern, std::vector<Term> operands, const char* definition) {
  return std::make_shared<const Expression>(Expression{std::move(pattern), std::move(operands), definition});
}

Function print(const Term& result, int lanes) {
  Printer printer(lanes);
  const std::string name = printer.name_of(result);
  printer.function.body += text("  return $0;\n", name);
  return std::move(printer.function);
}

}  // namespace fuselane::wgsl
