#include "gpu/waves.h"

#include "gpu/passes.h"

namespace fuselane::gpu {
namespace {

struct Item {
  std::span<const int> inputs;
  bool may_use_cpu = false;  // With no transfer, or for want of a shader.
  bool on_cpu = false;
  bool is_root = false;
  int wave = -1;  // Even on the CPU.
};

bool is_small(const Recipe& recipe, Index limit) {
  if (recipe.shape.count() > limit || is_product(recipe.primitive)) return false;
  const bool reads_little = std::holds_alternative<primitive::Slice>(recipe.primitive) ||
                            std::holds_alternative<primitive::Gather>(recipe.primitive);
  return reads_little || std::ranges::all_of(recipe.inputs, [&](const Operand& input) {
           return input.shape.count() <= limit;
         });
}

// Small work stays on the CPU if the host may want its result: an integer, a scalar, or anything that a
// tensor holds. The rest of it, such as a batch norm's factors, would only have to be uploaded.
void choose_sides(const Trace& trace, Index cpu_elements, std::vector<Item>& items) {
  std::span<const int> edges = trace.edges();
  for (size_t i = 0; i < items.size(); ++i) {
    const auto& [value, outside_owners] = trace.entries()[i];
    Item& item = items[i];
    const Recipe* recipe = value->recipe();
    if (recipe == nullptr) {
      item.may_use_cpu = value->on_host();
      continue;
    }
    item.inputs = edges.first(recipe->inputs.size());
    edges = edges.subspan(item.inputs.size());
    item.is_root = outside_owners > 0;
    const bool must = !has_shader(*recipe);
    item.may_use_cpu =
        must || (is_small(*recipe, cpu_elements) &&
                 std::ranges::all_of(item.inputs, [&](int input) { return items[input].may_use_cpu; }));
    item.on_cpu = must || (item.may_use_cpu &&
                           (item.is_root || value->dtype() != DType::kFloat32 || recipe->shape.count() == 1));
  }
  for (size_t i = items.size(); i-- > 0;) {
    if (!items[i].on_cpu) continue;
    for (const int input : items[i].inputs) items[input].on_cpu = items[input].may_use_cpu;
  }
}

}  // namespace

std::vector<Wave> split_in_waves(const Trace& trace, Index cpu_elements) {
  std::vector<Item> items(trace.entries().size());
  choose_sides(trace, cpu_elements, items);

  std::vector<Wave> waves;
  for (size_t i = 0; i < items.size(); ++i) {
    const Recipe* recipe = trace.entries()[i].value->recipe();
    if (recipe == nullptr) continue;
    Item& item = items[i];
    item.wave = 0;
    for (const int input : item.inputs) {
      // What is on the device comes as from a first wave there, so that other work goes ahead of the wait.
      const bool is_remote = items[input].wave < 0 && !items[input].may_use_cpu;
      item.wave = std::max(item.wave, is_remote ? 1 : items[input].wave);
    }
    if ((item.wave % 2 == 0) != item.on_cpu) ++item.wave;
    waves.resize(std::max<size_t>(waves.size(), item.wave + 1));
    Wave& wave = waves[item.wave];
    wave.on_gpu = !item.on_cpu;
    ++wave.primitives;
    wave.products += is_product(recipe->primitive) ? 1 : 0;
    for (const int input : item.inputs) {
      if (items[input].wave == item.wave) continue;
      items[input].is_root = true;
      if (item.on_cpu) wave.inputs.push_back(trace.entries()[input].value);
    }
  }
  for (size_t i = 0; i < items.size(); ++i) {
    if (items[i].wave >= 0 && items[i].is_root)
      waves[items[i].wave].roots.push_back(trace.entries()[i].value);
  }
  std::erase_if(waves, [](const Wave& wave) { return wave.roots.empty(); });
  return waves;
}

}  // namespace fuselane::gpu
