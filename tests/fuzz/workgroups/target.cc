// The libFuzzer target for the reader of workgroup files.
#include <algorithm>
#include <memory>
#include <vector>

#include "../require.h"
#include "fuselane/workgroups.h"

namespace flfuzz {
namespace {

using Bytes = std::vector<uint8_t>;
using Workgroups = std::unique_ptr<fl_workgroups, void (*)(fl_workgroups*)>;

constexpr fl_gpu_device kDevices[] = {{"gpu-a", nullptr, "v", "a", {256, 256, 64}, 256, 0, 0, 0},
                                      {nullptr, nullptr, "v", "b", {7, 128, 2}, 100, 0, 0, 0}};
constexpr fl_shader kShaders[] = {{0, "gemm", {64, 64, 1}, {}}, {1, nullptr, {1000, 1, 1}, {}}};

Bytes saved(const Workgroups& workgroups) {
  const void* bytes = nullptr;
  size_t size = 0;
  require(fl_workgroups_save(workgroups.get(), &bytes, &size) == FL_OK, "a small file can be saved");
  return {static_cast<const uint8_t*>(bytes), static_cast<const uint8_t*>(bytes) + size};
}

// It has every field.
Workgroups example() {
  Workgroups workgroups(fl_workgroups_create(), fl_workgroups_destroy);
  const fl_workgroup workgroup{{8, 4, 2}, {4, 2, 1}, FL_FROM_FILE};
  for (const fl_gpu_device& device : kDevices) {
    for (const fl_shader& shader : kShaders)
      fl_workgroups_set(workgroups.get(), &device, &shader, &workgroup);
  }
  return workgroups;
}

const Bytes& example_file() {
  static const Bytes kFile = saved(example());
  return kFile;
}

void check_choice(const Workgroups& workgroups, const fl_gpu_device& device, const fl_shader& shader) {
  fl_workgroup chosen{};
  require(fl_workgroups_choose(workgroups.get(), &device, &shader, &chosen) == FL_OK, "a size is chosen");
  const auto [x, y, z] = chosen.size;
  require(x <= device.max_size.x && y <= device.max_size.y && z <= device.max_size.z && x * y * z >= 1 &&
              x * y * z <= device.max_invocations,
          "the size fits the device");
  require(chosen.tile.rows <= 16 && chosen.tile.vectors <= 8, "the tile is in range");
  require(fl_workgroups_set(workgroups.get(), &device, &shader, &chosen) == FL_OK,
          "a chosen size can be set");
}

void read(const uint8_t* data, size_t size) {
  const Workgroups workgroups = example();
  if (fl_workgroups_load(workgroups.get(), data, size) != FL_OK) {
    require(*fl_workgroups_error(workgroups.get()) != 0, "a refusal has a reason");
    return require(saved(workgroups) == example_file(), "a refusal changes nothing");
  }
  const Bytes file = saved(workgroups);
  require(fl_workgroups_load(workgroups.get(), file.data(), file.size()) == FL_OK, "a saved file loads");
  require(saved(workgroups) == file, "loading loses nothing");
  for (const fl_gpu_device& device : kDevices) {
    for (const fl_shader& shader : kShaders) check_choice(workgroups, device, shader);
  }
}

}  // namespace
}  // namespace flfuzz

extern "C" {

size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t max_size);

// Random bytes never pass the verifier, so some inputs start again from a whole file.
size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t max_size, unsigned seed) {
  if (const auto& file = flfuzz::example_file(); seed % 8 == 0 && file.size() <= max_size) {
    std::ranges::copy(file, data);
    size = file.size();
  }
  return LLVMFuzzerMutate(data, size, max_size);
}

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  flfuzz::read(data, size);
  return 0;
}

}  // extern "C"
