#include "wgsl/text.h"

#include <bit>
#include <cmath>

namespace fuselane::wgsl {

std::string fill_in(std::string_view pattern, std::span<const Part> parts) {
  std::string result;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char letter = pattern[i];
    if (letter != '$' && letter != '#') {
      result += letter;
      continue;
    }
    const Part& part = parts[pattern[++i] - '0'];
    result +=
        part.is_number ? std::to_string(part.number) + (letter == '$' ? "u" : "") : std::string(part.string);
  }
  return result;
}

std::string type_of(DType dtype, int lanes) {
  if (dtype == DType::kFloat32) return lanes == 1 ? "f32" : "vec4f";
  return lanes == 1 ? "i32" : "vec4i";
}

std::string constant(DType dtype, int lanes, uint32_t bits) {
  // WGSL refuses a constant that is infinite or NaN, and may lose the sign of a zero. It cannot know that
  // `job.zero` is one.
  const bool plain = dtype != DType::kFloat32 || bits == 0 || std::isnormal(std::bit_cast<float>(bits));
  return text("$0(bitcast<$1>($2$3))", type_of(dtype, lanes), type_of(dtype, 1), bits,
              plain ? "" : " | job.zero");
}

}  // namespace fuselane::wgsl
