// Fills in pieces of WGSL.
#pragma once

#include <span>
#include <string>

#include "core/shape.h"

namespace fuselane::wgsl {

// An argument of `text`. A number is taken modulo 2^32, which is how WGSL's u32 wraps.
struct Part {
  Part(std::string_view part) : string(part) {}
  Part(const std::string& part) : string(part) {}
  Part(const char* part) : string(part) {}
  Part(std::integral auto part) : number(static_cast<uint32_t>(part)), is_number(true) {}

  std::string_view string;
  uint32_t number = 0;
  bool is_number = false;
};

std::string fill_in(std::string_view pattern, std::span<const Part> parts);

// Puts the parts where the pattern has $0 to $9. A number becomes a u32 literal, or bare digits at #0 to #9.
template <class... Parts>
std::string text(std::string_view pattern, const Parts&... parts) {
  const Part list[] = {Part(parts)...};
  return fill_in(pattern, list);
}

// Of a value of one element, or of four.
std::string type_of(DType dtype, int lanes);

// The least and the greatest that a dtype holds.
constexpr uint32_t lowest_bits(DType dtype) { return dtype == DType::kFloat32 ? 0xff800000 : 0x80000000; }
constexpr uint32_t highest_bits(DType dtype) { return dtype == DType::kFloat32 ? 0x7f800000 : 0x7fffffff; }

// A value with these bits in each lane.
std::string constant(DType dtype, int lanes, uint32_t bits);

}  // namespace fuselane::wgsl
