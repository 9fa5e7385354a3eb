// The recorded work that some values depend on.
#pragma once

#include <span>
#include <vector>

#include "core/program.h"
#include "core/value.h"

namespace fuselane {

// Equal for two traces just when one plan serves both.
using PlanKey = std::vector<Index>;

class Trace {
 public:
  // The roots must be pending.
  explicit Trace(std::span<Value* const> roots);

  const PlanKey& key() const { return key_; }
  // The finished values that the work reads.
  std::span<Value* const> inputs() const { return inputs_; }
  // The roots, and each other value that a tensor or some work outside the trace still needs.
  std::span<Value* const> outputs() const { return outputs_; }
  Program program() const;

  struct Entry {
    Value* value;
    long outside_owners;
  };
  std::span<const Entry> entries() const { return entries_; }
  std::span<const int> edges() const { return edges_; }

 private:
  static void find_pending(std::span<Value* const> roots, std::vector<Entry>& found);
  void add(const Entry& entry);

  std::vector<Entry> entries_;  // A value comes after those that it reads.
  std::vector<int> edges_;      // Each entry's inputs in turn.
  std::vector<Value*> inputs_;
  std::vector<Value*> outputs_;
  PlanKey key_;
};

}  // namespace fuselane
