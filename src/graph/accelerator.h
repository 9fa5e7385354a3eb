// A device that takes over a graph's evaluation, and hands back to the CPU what it cannot run.
#pragma once

#include <span>

#include "core/value.h"

namespace fuselane {

// Nothing here blocks. A call that needs data from the device asks for it and fails with FL_WAITING, and
// can be made again once that has arrived.
class Accelerator {
 public:
  Accelerator() = default;
  Accelerator(const Accelerator&) = delete;
  Accelerator& operator=(const Accelerator&) = delete;
  virtual ~Accelerator() = default;

  // Finishes these pending values, on either side.
  virtual Status evaluate(std::span<Value* const> values) = 0;
  // Brings a finished value to the host.
  virtual Status fetch(Value& value) = 0;
  // Gives back the freed memory past what is worth keeping, or all of it.
  virtual void release_spares(bool all) = 0;
};

}  // namespace fuselane
