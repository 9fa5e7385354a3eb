// The numbers that a command comes in, and that its reply replaces. A list is its length and then its items.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

namespace fuselane {

// Users' shapes arrive unchecked. What is not a size becomes one that the engine refuses.
inline int64_t to_size(double value) {
  if (!(value >= 0)) return -1;
  const auto whole = static_cast<int64_t>(std::min(value, 0x1p53));
  return value > 0x1p53 || static_cast<double>(whole) == value ? whole : -1;
}

// Never reads or writes outside the mailbox, whatever is in it.
class Mailbox {
 public:
  explicit Mailbox(std::span<double> slots) : slots_(slots) {}

  size_t size() const { return slots_.size(); }
  uint64_t take() { return taken_ < size() ? std::max<int64_t>(to_size(slots_[taken_++]), 0) : 0; }
  size_t take_count() {
    const uint64_t count = take();
    return std::min<uint64_t>(count, size() - taken_);
  }
  std::span<const double> take_list() {
    const size_t count = take_count();
    taken_ += count;
    return slots_.subspan(taken_ - count, count);
  }
  std::string take_text() {
    std::string text;
    for (const double byte : take_list()) text += static_cast<char>(to_size(byte));
    return text;
  }
  void reply(auto... values) { (put(static_cast<double>(values)), ...); }
  void reply_list(const auto& values) {
    reply(values.size());
    for (const auto value : values) reply(value);
  }

 private:
  void put(double value) {
    if (replied_ < size()) slots_[replied_++] = value;
  }

  std::span<double> slots_;
  size_t taken_ = 0;
  size_t replied_ = 0;
};

}  // namespace fuselane
