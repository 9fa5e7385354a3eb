// A clock that never goes back.
#pragma once

#ifdef __EMSCRIPTEN__
#include <emscripten/emscripten.h>
#else
#include <chrono>
#endif

namespace fuselane {

inline double seconds_now() {
#ifdef __EMSCRIPTEN__
  // The standard clock would need imports that the host does not give.
  return emscripten_get_now() / 1000;
#else
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
#endif
}

}  // namespace fuselane
