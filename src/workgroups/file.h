// A workgroups file in memory, and its bytes.
#pragma once

#include <span>
#include <vector>

#include "core/status.h"
#include "fuselane/workgroups.h"

namespace fuselane::workgroups {

struct Entry {
  fl_uint3 size;
  std::vector<uint32_t> nodes;
  std::string key;
  fl_tile tile;
};

struct Section {
  std::string name;
  std::string vendor;
  std::string architecture;
  std::vector<Entry> entries;
};

using File = std::vector<Section>;

// Refuses a size or a tile that no shader can have.
Status check(const fl_uint3& size, const fl_tile& tile);

Result<File> parse(std::span<const uint8_t> bytes);
// Fails only for a file that `parse` would find too large.
Result<std::vector<uint8_t>> serialize(const File& file);

}  // namespace fuselane::workgroups
