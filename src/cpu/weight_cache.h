// Packed weights, for every op. Values never change, so an entry is right for as long as its sources live,
// and it goes when either of them is disposed. Past the limit the least recently used go first.
#pragma once

#include <array>
#include <list>
#include <unordered_map>
#include <vector>

#include "core/value.h"

namespace fuselane {

class WeightCache {
 public:
  // The weights, and their bias or null. Both must be registered.
  using Sources = std::array<Value*, 2>;
  // Everything but the sources' data that decides what the packed bytes are.
  using Layout = std::vector<Index>;

  explicit WeightCache(size_t limit) : limit_(limit) {}
  WeightCache(const WeightCache&) = delete;
  WeightCache& operator=(const WeightCache&) = delete;

  // Null for a miss. Valid until the next `insert` or disposal.
  const Buffer* find(const Sources& sources, const Layout& layout);
  bool admits(size_t bytes) const { return bytes <= limit_; }
  void insert(const Sources& sources, const Layout& layout, Buffer packed);
  void clear();

  size_t count() const { return entries_.size(); }
  size_t bytes() const { return bytes_; }

 private:
  struct Entry {
    Sources sources;
    Layout layout;
    Buffer packed;
  };
  using Position = std::list<Entry>::iterator;

  void erase(Position entry);
  void forget(Value* source);

  size_t limit_;
  size_t bytes_ = 0;
  std::list<Entry> entries_;  // Least recently used first.
  // A value is a key here from when it gets our one hook until that runs.
  std::unordered_map<Value*, std::vector<Position>> by_source_;
};

}  // namespace fuselane
