// The data behind a tensor: a finished buffer, or the recipe that will fill one.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/allocator.h"
#include "core/primitives.h"

namespace fuselane {

class DisposalHooks {
 public:
  void add(std::function<void()> hook) { hooks_.push_back(std::move(hook)); }
  void run() {
    for (const auto& hook : std::exchange(hooks_, {})) hook();
  }

 private:
  std::vector<std::function<void()>> hooks_;
};

class Value;

// A value, read under some shape of its size. That is all that a reshape is.
struct Operand {
  std::shared_ptr<Value> value;
  Shape shape;

  explicit operator bool() const { return value != nullptr; }
  DType dtype() const;
  Index rank() const { return shape.rank(); }
  Operand as(const Shape& other) const { return {value, other}; }
};

struct Recipe {
  Primitive primitive;
  std::vector<Operand> inputs;
  Shape shape;
  uint64_t serial;  // Rises in the order of recording.
  std::unique_ptr<Recipe> next_doomed = nullptr;
};

// What deferring work is costing a context.
struct Backlog {
  size_t recipes = 0;
  size_t operands = 0;      // Of those recipes.
  size_t pinned_bytes = 0;  // Of tensors that were disposed, but that a recipe still needs.
};

// A finished value's elements on an accelerator.
class DeviceCopy {
 public:
  DeviceCopy() = default;
  DeviceCopy(const DeviceCopy&) = delete;
  DeviceCopy& operator=(const DeviceCopy&) = delete;
  virtual ~DeviceCopy() = default;
};

class Value {
 public:
  Value(Backlog& backlog, DType dtype, Buffer buffer);
  Value(Backlog& backlog, DType dtype, std::unique_ptr<Recipe> recipe);
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
  ~Value();

  DType dtype() const { return dtype_; }
  const Buffer& buffer() const { return buffer_; }
  // Null once the value is finished.
  const Recipe* recipe() const { return recipe_.get(); }
  // Also for a value that had finished on the device, when its elements arrive.
  void finish(Buffer buffer);
  void finish_on_device(std::unique_ptr<DeviceCopy> copy, size_t bytes);

  // Whether `buffer` holds the elements.
  bool on_host() const { return on_host_; }
  size_t bytes() const { return bytes_; }
  std::unique_ptr<DeviceCopy>& device_copy() { return device_copy_; }

  // Several tensors can share a value. Its hooks run when the last of them is disposed.
  bool registered() const { return tensors_ > 0; }
  void add_tensor();
  void remove_tensor();
  DisposalHooks& hooks() { return hooks_; }

  // The value's number in the graph that is being traced, or -1.
  int trace_index = -1;

 private:
  size_t pinned_bytes() const { return registered() ? 0 : bytes_; }
  void set_finished(size_t bytes);
  void drop_recipe();

  Backlog& backlog_;
  DType dtype_;
  bool on_host_ = false;
  int tensors_ = 0;
  size_t bytes_ = 0;
  Buffer buffer_;
  std::unique_ptr<DeviceCopy> device_copy_;
  std::unique_ptr<Recipe> recipe_;
  DisposalHooks hooks_;
};

inline DType Operand::dtype() const { return value->dtype(); }

}  // namespace fuselane
