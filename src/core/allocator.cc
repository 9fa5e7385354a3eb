#include "core/allocator.h"

#include <bit>
#include <cstdlib>
#include <memory>

namespace fuselane {
namespace {

constexpr size_t kSmallestSpare = size_t{32} << 10;
constexpr size_t kSpareLimit = size_t{256} << 20;
constexpr size_t kMaxSpares = 256;
// Leaves room to round a size up without wrapping a 32-bit size_t.
constexpr Index kMaxBytes = sizeof(size_t) == 4 ? Index{3} << 30 : Index{1} << 46;

// With room to align the start and to read past the end. Large sizes fall into eight classes for each
// doubling, so that near misses reuse a block too.
size_t block_size(size_t bytes) {
  const size_t size = bytes + 2 * kVectorBytes;
  if (size < kSmallestSpare) return size;
  const size_t step = std::bit_floor(size) / 8;
  return (size + step - 1) / step * step;
}

}  // namespace

Buffer::~Buffer() {
  if (block_ != nullptr) owner_->recycle(block_, bytes_);
}

Result<Buffer> Allocator::allocate(Index bytes) {
  Buffer buffer;
  size_t size = 0;
  if (bytes <= kMaxBytes) {
    size = block_size(bytes);
    buffer.block_ = take_spare(size);
    if (!buffer) buffer.block_ = std::malloc(size);
    if (!buffer) {
      release_spares();
      buffer.block_ = std::malloc(size);
    }
  }
  if (!buffer) return fail(FL_OUT_OF_MEMORY, "out of memory: cannot allocate ", bytes, " bytes");
  buffer.owner_ = this;
  buffer.bytes_ = bytes;
  buffer.data_ = buffer.block_;
  std::align(kVectorBytes, bytes, buffer.data_, size);
  live_bytes_ += bytes;
  return buffer;
}

void* Allocator::take_spare(size_t size) {
  if (size < kSmallestSpare) return nullptr;
  // The newest is the likeliest to be in a cache.
  for (auto spare = spares_.end(); spare != spares_.begin();) {
    if ((--spare)->size != size) continue;
    void* block = spare->block;
    spare_bytes_ -= size;
    spares_.erase(spare);
    return block;
  }
  return nullptr;
}

void Allocator::recycle(void* block, size_t bytes) {
  live_bytes_ -= bytes;
  const size_t size = block_size(bytes);
  if (size < kSmallestSpare || size > kSpareLimit) {
    std::free(block);
    return;
  }
  spares_.push_back({block, size});
  spare_bytes_ += size;
  trim(kSpareLimit);
}

void Allocator::trim(size_t limit) {
  while (spare_bytes_ > limit || spares_.size() > kMaxSpares) {
    std::free(spares_.front().block);
    spare_bytes_ -= spares_.front().size;
    spares_.pop_front();
  }
}

}  // namespace fuselane
