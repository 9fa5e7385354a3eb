// The tensors that a context's user holds, by handle.
#pragma once

#include <unordered_map>
#include <vector>

#include "core/value.h"

namespace fuselane {

class Registry {
 public:
  struct Entry {
    Operand operand;
    DisposalHooks hooks;
  };

  fl_tensor add(Operand operand);
  // The entry stays where it is until the tensor is disposed.
  Result<Entry*> find(fl_tensor tensor);
  size_t count() const { return entries_.size(); }
  Status dispose(fl_tensor tensor);
  void dispose_all();

  // The values of the tensors that have not been computed, oldest first.
  std::vector<Value*> pending() const;

 private:
  std::unordered_map<fl_tensor, Entry> entries_;
  fl_tensor last_handle_ = 0;
};

}  // namespace fuselane
