// Lays out workgroup files word by word, from the FlatBuffers format and without its library or our schema.
#pragma once

#include <cstdint>
#include <cstring>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace fltest::flat {

struct Object;
using Ref = std::shared_ptr<const Object>;
// A null Ref is a field that is left out.
using Slot = std::variant<Ref, uint32_t>;

struct Object {
  enum class Kind : uint8_t { kTable, kList, kText } kind;
  std::vector<Slot> slots;
  std::string text;
};

inline Ref table(std::vector<Slot> fields) {
  return std::make_shared<Object>(Object{Object::Kind::kTable, std::move(fields), {}});
}
inline Ref list(std::vector<Slot> items) {
  return std::make_shared<Object>(Object{Object::Kind::kList, std::move(items), {}});
}
inline Ref text(std::string string) {
  return std::make_shared<Object>(Object{Object::Kind::kText, {}, std::move(string)});
}

// Objects are written in the order that they are met. One that two parents of one depth share is written
// once.
inline std::vector<uint8_t> file(const Ref& root, const char* identifier = "AFFL") {
  std::vector<uint8_t> bytes;
  const auto append = [&](auto value) {
    bytes.resize(bytes.size() + sizeof value);
    std::memcpy(&bytes[bytes.size() - sizeof value], &value, sizeof value);
  };
  const auto align = [&] { bytes.resize((bytes.size() + 3) / 4 * 4); };
  const auto here = [&] { return static_cast<uint32_t>(bytes.size()); };
  append(0U);
  bytes.insert(bytes.end(), identifier, identifier + 4);

  std::vector<std::pair<uint32_t, Ref>> offsets{{0, root}};
  std::map<Ref, uint32_t> places;
  const auto write = [&](const Object& object) {
    align();
    const uint32_t vtable = here();
    if (object.kind == Object::Kind::kTable) {
      append(static_cast<uint16_t>(4 + 2 * object.slots.size()));
      append(static_cast<uint16_t>(4 + 4 * object.slots.size()));
      for (size_t i = 0; i < object.slots.size(); ++i)
        append(static_cast<uint16_t>(object.slots[i] == Slot() ? 0 : 4 + 4 * i));
      align();
    }
    const uint32_t start = here();
    append(object.kind == Object::Kind::kTable
               ? start - vtable
               : static_cast<uint32_t>(object.slots.size() + object.text.size()));
    if (object.kind == Object::Kind::kText)
      bytes.insert(bytes.end(), object.text.c_str(), object.text.c_str() + object.text.size() + 1);
    for (const Slot& slot : object.slots) {
      const Ref* child = std::get_if<Ref>(&slot);
      if (child != nullptr && *child) offsets.emplace_back(here(), *child);
      append(child != nullptr ? 0U : std::get<uint32_t>(slot));
    }
    return start;
  };
  for (size_t i = 0; i < offsets.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
    const auto [at, object] = offsets[i];
    if (!places.contains(object)) places[object] = write(*object);
    const uint32_t distance = places[object] - at;
    std::memcpy(&bytes[at], &distance, sizeof distance);
  }
  return bytes;
}

}  // namespace fltest::flat
