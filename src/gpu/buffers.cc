#include "gpu/buffers.h"

#include <bit>

namespace fuselane::gpu {

DeviceBuffer::~DeviceBuffer() {
  if (pool_ == nullptr) return;
  pool_->live_bytes_ -= block_->bytes;
  pool_->spare_bytes_ += block_->bytes;
  pool_->spares_.splice(pool_->spares_.end(), pool_->live_, block_);
}

Status Buffers::check(Index bytes) const {
  if (bytes <= max_bytes_) return {};
  return fail(FL_OUT_OF_MEMORY, "out of memory: a tensor of ", bytes, " bytes is past this GPU's limit of ",
              max_bytes_, " for one buffer");
}

DeviceBuffer Buffers::take(Index bytes) {
  // Eight sizes between powers of two let tensors of nearly one size share buffers.
  const auto grain =
      std::max<Index>(256, static_cast<Index>(std::bit_floor(static_cast<uint64_t>(bytes)) / 8));
  const Index size = std::min(round_up(bytes, grain), max_bytes_);
  // The lowest id, so that each run of a plan gets the same buffers and finds its bind groups made.
  auto block = spares_.end();
  for (auto spare = spares_.begin(); spare != spares_.end(); ++spare) {
    if (spare->bytes == size && (block == spares_.end() || spare->id < block->id)) block = spare;
  }
  if (block == spares_.end()) {
    std::list<Block> made{{commands_.new_id(), size}};
    commands_.add(FL_GPU_CREATE_BUFFER, {made.front().id, static_cast<uint32_t>(size / kElementBytes)});
    live_.splice(live_.end(), made);
  } else {
    spare_bytes_ -= size;
    live_.splice(live_.end(), spares_, block);
  }
  live_bytes_ += size;
  peak_bytes_ = std::max(peak_bytes_, live_bytes_);
  return {this, std::prev(live_.end())};
}

void Buffers::release_spares(bool all) {
  // Enough for the largest plan to run again without a new buffer.
  constexpr Index kLeastKept = 64 << 20;
  constexpr size_t kMaxSpares = 2048;
  if (all) peak_bytes_ = live_bytes_;
  const Index kept = all ? 0 : std::max(kLeastKept, peak_bytes_ + peak_bytes_ / 2 - live_bytes_);
  while (spare_bytes_ > kept || spares_.size() > kMaxSpares) {
    commands_.add(FL_GPU_DESTROY_BUFFER, {spares_.front().id});
    spare_bytes_ -= spares_.front().bytes;
    spares_.pop_front();
  }
}

}  // namespace fuselane::gpu
