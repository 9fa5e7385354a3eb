// How a fuzz target reports a finding.
#pragma once

#include <cstdio>
#include <cstdlib>

namespace flfuzz {

inline void require(bool promise, const char* what) {
  if (promise) return;
  std::fprintf(stderr, "Broken promise: %s\n", what);
  std::abort();
}

}  // namespace flfuzz
