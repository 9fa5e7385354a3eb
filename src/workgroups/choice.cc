#include "workgroups/choice.h"

#include <algorithm>

namespace fuselane::workgroups {
namespace {

std::string_view text(const char* string) { return string != nullptr ? string : ""; }

std::string_view name_of(const fl_gpu_device& device) {
  return text(text(device.name).empty() ? device.description : device.name);
}

// Dawn reports "Adreno (TM) 640" as "adreno-tm-640".
std::string in_dawns_spelling(std::string_view name) {
  std::string result;
  for (const char letter : name) {
    const char lower = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
    if ((lower >= 'a' && lower <= 'z') || (lower >= '0' && lower <= '9')) {
      result += lower;
    } else if (!result.empty() && result.back() != '-') {
      result += '-';
    }
  }
  return result;
}

bool has_name(const fl_gpu_device& device, const Section& section) {
  if (section.name.empty()) return false;
  return section.name == text(device.name) || section.name == text(device.description) ||
         (!text(device.name).empty() && in_dawns_spelling(section.name) == device.name);
}

// What stands for the name of a device that hides it.
std::string family_of(const fl_gpu_device& device) {
  const std::string vendor(text(device.vendor));
  return text(device.architecture).empty() ? vendor : vendor + " " + device.architecture;
}

bool has_family(const fl_gpu_device& device, const Section& section) {
  // An empty name is only that of a device that hides everything.
  if (section.name.empty() && !name_of(device).empty()) return false;
  return section.name == family_of(device) ||
         (!section.vendor.empty() && section.vendor == text(device.vendor) &&
          section.architecture == text(device.architecture));
}

const Section* section_of(const File& file, const fl_gpu_device& device) {
  for (const auto matches : {has_name, has_family}) {
    for (const Section& section : file) {
      if (matches(device, section)) return &section;
    }
  }
  return nullptr;
}

const Entry* entry_of(const Section& section, const fl_shader& shader) {
  const Entry* by_node = nullptr;
  for (const Entry& entry : section.entries) {
    if (!entry.key.empty()) {
      if (entry.key == text(shader.key)) return &entry;
    } else if (by_node == nullptr && std::ranges::find(entry.nodes, shader.node) != entry.nodes.end()) {
      by_node = &entry;
    }
  }
  return by_node;
}

// Desktop GPUs hide latency with a few warps for each workgroup. Phones run out of registers sooner.
uint32_t preferred_invocations(const fl_gpu_device& device) {
  const std::string_view vendor = text(device.vendor);
  const bool mobile = vendor == "arm" || vendor == "qualcomm" || vendor == "img-tec" || vendor == "broadcom";
  return mobile ? 64 : 128;
}

// Each axis in turn takes what it can use of the invocations that are left.
fl_uint3 by_rule(const fl_uint3& workload, const fl_gpu_device& device) {
  uint32_t left = preferred_invocations(device);
  const auto take = [&](uint32_t extent) {
    const uint32_t size = std::clamp(extent, 1U, left);
    left /= size;
    return size;
  };
  return {take(workload.x), take(workload.y), take(workload.z)};
}

}  // namespace

Status check(const fl_gpu_device& device) {
  const auto [x, y, z] = device.max_size;
  if (x == 0 || y == 0 || z == 0 || device.max_invocations == 0) return invalid("a limit of the device is 0");
  return {};
}

fl_uint3 clamp(fl_uint3 size, const fl_gpu_device& device) {
  while (size.x > device.max_size.x) size.x /= 2;
  while (size.y > device.max_size.y) size.y /= 2;
  while (size.z > device.max_size.z) size.z /= 2;
  // In doubles, because three axes can overflow any integer.
  while (static_cast<double>(size.x) * size.y * size.z > device.max_invocations) {
    (size.x >= size.y && size.x >= size.z ? size.x : size.y >= size.z ? size.y : size.z) /= 2;
  }
  return size;
}

fl_workgroup choose(const File& file, const fl_gpu_device& device, const fl_shader& shader) {
  if (const auto [x, y, z] = shader.required; x != 0 && y != 0 && z != 0) {
    return {clamp(shader.required, device), {}, FL_FROM_SHADER};
  }
  if (const Section* section = section_of(file, device)) {
    if (const Entry* entry = entry_of(*section, shader))
      return {clamp(entry->size, device), entry->tile, FL_FROM_FILE};
  }
  return {clamp(by_rule(shader.workload, device), device), {}, FL_FROM_RULE};
}

Status set(File& file, const fl_gpu_device& device, const fl_shader& shader, const fl_workgroup* workgroup) {
  if (workgroup != nullptr) FL_TRY(check(workgroup->size, workgroup->tile));
  std::string name(name_of(device));
  const bool named = !name.empty();
  if (!named) name = family_of(device);
  // Another card of the same family keeps a section of its own.
  auto section = std::ranges::find_if(
      file, [&](const Section& other) { return other.name == name || has_name(device, other); });
  if (section == file.end()) {
    if (workgroup == nullptr) return {};
    // A device with no name reads the first section of its family, so its own goes before the others.
    section =
        file.insert(named ? file.end() : file.begin(),
                    {name, std::string(text(device.vendor)), std::string(text(device.architecture)), {}});
  }

  const std::string key(text(shader.key));
  std::erase_if(section->entries, [&](Entry& entry) {
    return entry.key == key &&
           (!key.empty() || (std::erase(entry.nodes, shader.node) > 0 && entry.nodes.empty()));
  });
  if (workgroup != nullptr)
    section->entries.push_back({workgroup->size, {shader.node}, key, workgroup->tile});
  return {};
}

}  // namespace fuselane::workgroups
