// Aligned, counted memory for tensors, packed weights and a plan's workspace.
#pragma once

#include <cstddef>
#include <deque>
#include <utility>

#include "core/shape.h"

namespace fuselane {

// Buffers start on a cache line, and a kernel may read (never write) this far past their end.
constexpr Index kVectorBytes = 64;

class Allocator;

class Buffer {
 public:
  Buffer() = default;
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~Buffer();

  explicit operator bool() const { return block_ != nullptr; }
  size_t bytes() const { return bytes_; }

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  friend class Allocator;
  void swap(Buffer& other) noexcept {
    std::swap(owner_, other.owner_);
    std::swap(block_, other.block_);
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
  }

  Allocator* owner_ = nullptr;
  void* block_ = nullptr;
  void* data_ = nullptr;
  size_t bytes_ = 0;
};

// malloc hands large blocks back to the system, and the page faults on getting them again cost as much as
// a small model's arithmetic. So large blocks are kept for reuse, up to a limit.
class Allocator {
 public:
  Allocator() = default;
  Allocator(const Allocator&) = delete;
  Allocator& operator=(const Allocator&) = delete;
  ~Allocator() { release_spares(); }

  Result<Buffer> allocate(Index bytes);
  void release_spares() { trim(0); }

  size_t live_bytes() const { return live_bytes_; }
  size_t spare_bytes() const { return spare_bytes_; }

 private:
  friend class Buffer;
  struct Spare {
    void* block;
    size_t size;
  };

  void* take_spare(size_t size);
  void recycle(void* block, size_t bytes);
  void trim(size_t limit);

  std::deque<Spare> spares_;  // Oldest first.
  size_t live_bytes_ = 0;
  size_t spare_bytes_ = 0;
};

}  // namespace fuselane
