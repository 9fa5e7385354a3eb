// The standard library throws when it cannot allocate. That is the only exception in the engine.
#pragma once

#include <new>
#include <stdexcept>

namespace fuselane {

// Runs `body`, and returns false if it ran out of memory.
template <class Body>
[[nodiscard]] bool within_memory(const Body& body) {
  try {
    body();
    return true;
  } catch (const std::bad_alloc&) {
    return false;
  } catch (const std::length_error&) {
    return false;
  }
}

}  // namespace fuselane
