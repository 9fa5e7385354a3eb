// The commands that wait for the host. include/fuselane/gpu.h lists them.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>
#include <vector>

#include "fuselane/gpu.h"

namespace fuselane::gpu {

using Id = uint32_t;

class Commands {
 public:
  // Adds all of a command or, if memory runs out, none. The last word of `rest` is padded with spaces.
  void add(uint32_t code, std::initializer_list<uint32_t> head, std::span<const std::byte> rest = {}) {
    const size_t start = words_.size();
    const size_t count = head.size() + (rest.size() + 3) / 4;
    words_.resize(start + 2 + count, 0x20202020);
    words_[start] = code;
    words_[start + 1] = static_cast<uint32_t>(count);
    uint32_t* const end = std::ranges::copy(head, words_.data() + start + 2).out;
    if (!rest.empty()) std::memcpy(end, rest.data(), rest.size());
  }

  Id new_id() { return ++last_id_; }

  // The number of the batch that commands go into now.
  uint64_t batch() const { return batch_; }

  fl_gpu_batch take() {
    // A batch that held a model's weights must not keep that much.
    constexpr size_t kMaxKeptWords = 2 << 20;
    if (taken_.capacity() > kMaxKeptWords) taken_ = std::vector<uint32_t>();
    taken_.clear();
    if (words_.empty()) return {batch_, nullptr, 0};
    taken_.swap(words_);
    return {batch_++, taken_.data(), taken_.size()};
  }

 private:
  std::vector<uint32_t> words_;
  std::vector<uint32_t> taken_;
  uint64_t batch_ = 1;
  Id last_id_ = 0;
};

}  // namespace fuselane::gpu
