#include "cpu/weight_cache.h"

namespace fuselane {

const Buffer* WeightCache::find(const Sources& sources, const Layout& layout) {
  const auto candidates = by_source_.find(sources[0]);
  if (candidates == by_source_.end()) return nullptr;
  for (const Position entry : candidates->second) {
    if (entry->sources != sources || entry->layout != layout) continue;
    entries_.splice(entries_.end(), entries_, entry);
    return &entry->packed;
  }
  return nullptr;
}

void WeightCache::insert(const Sources& sources, const Layout& layout, Buffer packed) {
  while (packed.bytes() > limit_ - bytes_) erase(entries_.begin());
  bytes_ += packed.bytes();
  const auto entry = entries_.insert(entries_.end(), {sources, layout, std::move(packed)});
  for (Value* source : sources) {
    if (source == nullptr) continue;
    const auto [found, is_new] = by_source_.try_emplace(source);
    if (is_new) source->hooks().add([this, source] { forget(source); });
    found->second.push_back(entry);
  }
}

void WeightCache::clear() {
  while (!entries_.empty()) erase(entries_.begin());
}

void WeightCache::erase(Position entry) {
  for (Value* source : entry->sources) {
    if (source != nullptr) std::erase(by_source_[source], entry);
  }
  bytes_ -= entry->packed.bytes();
  entries_.erase(entry);
}

void WeightCache::forget(Value* source) {
  const std::vector<Position>& entries = by_source_[source];
  while (!entries.empty()) erase(entries.back());
  by_source_.erase(source);
}

}  // namespace fuselane
