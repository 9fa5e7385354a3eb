// The device's buffers. The host runs commands in order, so a buffer that is free here can be reused at once.
#pragma once

#include <list>
#include <utility>

#include "core/shape.h"
#include "gpu/commands.h"

namespace fuselane::gpu {

class Buffers;

struct Block {
  Id id;
  Index bytes;
};

// Goes back to the pool at its end, which allocates nothing.
class DeviceBuffer {
 public:
  DeviceBuffer() = default;
  DeviceBuffer(DeviceBuffer&& other) noexcept
      : pool_(std::exchange(other.pool_, nullptr)), block_(other.block_) {}
  DeviceBuffer& operator=(DeviceBuffer other) noexcept {
    std::swap(pool_, other.pool_);
    std::swap(block_, other.block_);
    return *this;
  }
  ~DeviceBuffer();

  explicit operator bool() const { return pool_ != nullptr; }
  Id id() const { return block_->id; }

 private:
  friend class Buffers;
  DeviceBuffer(Buffers* pool, std::list<Block>::iterator block) : pool_(pool), block_(block) {}

  Buffers* pool_ = nullptr;
  std::list<Block>::iterator block_;
};

class Buffers {
 public:
  Buffers(Commands& commands, Index max_bytes) : commands_(commands), max_bytes_(max_bytes / 16 * 16) {}

  // Refuses a buffer that the device cannot bind.
  Status check(Index bytes) const;
  // Of a size that has been checked. It holds whole vectors, and anything at all.
  DeviceBuffer take(Index bytes);
  // Destroys the spares past what is worth keeping, or all of them.
  void release_spares(bool all);

  Index live_bytes() const { return live_bytes_; }
  Index spare_bytes() const { return spare_bytes_; }

 private:
  friend class DeviceBuffer;

  Commands& commands_;
  Index max_bytes_;
  std::list<Block> live_;
  std::list<Block> spares_;  // Longest unused first.
  Index live_bytes_ = 0;
  Index spare_bytes_ = 0;
  Index peak_bytes_ = 0;
};

}  // namespace fuselane::gpu
