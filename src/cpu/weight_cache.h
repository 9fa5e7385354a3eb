// Packed weights, for every op. Values never change, so an entry is right for as long as its sources live,
// and it goes when either of them is disposed.
#pragma once

#include <list>
#include <unordered_map>
#include <vector>

#include "core/value.h"

namespace fuselane {

class WeightCache {
 public:
  // Everything but the weights' data that decides how they are packed.
  using Layout = std::vector<Index>;

  // There is one for some weights and a layout, whatever biases they meet.
  struct Entry {
    Value* weights;
    Value* bias;  // The one that was packed with them, or null. Both must be registered.
    Layout layout;
    Buffer packed;
  };

  explicit WeightCache(size_t limit) : limit_(limit) {}
  WeightCache(const WeightCache&) = delete;
  WeightCache& operator=(const WeightCache&) = delete;

  // Null for a miss. Valid until the next `make_room` or disposal.
  const Entry* find(Value* weights, const Layout& layout);
  // Whether these weights have outlived a bias. Their next bias is then likely to be short-lived too.
  bool bias_changes(Value* weights) const;
  // Evicts what it may. If it returns true, an entry of that size can be inserted.
  bool make_room(size_t bytes);
  void insert(Entry entry);
  void clear();

  size_t count() const { return slots_.size(); }
  size_t bytes() const { return bytes_; }

 private:
  struct Slot {
    Entry entry;
    uint64_t last_use;
  };
  using Position = std::list<Slot>::iterator;
  struct Source {
    std::vector<Position> slots;
    bool bias_changes = false;
  };

  void erase(Position slot);
  void forget(Value* value);

  size_t limit_;
  size_t bytes_ = 0;
  uint64_t clock_ = 0;     // Counts the bytes of weights that have been asked for.
  std::list<Slot> slots_;  // Least recently used first.
  // A value is a key here from when it gets our one hook until that runs.
  std::unordered_map<Value*, Source> sources_;
};

}  // namespace fuselane
