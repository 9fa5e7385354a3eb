#include "wgsl/lines.h"

#include <bit>
#include <utility>

namespace fuselane::wgsl {

Scheme lines_scheme(std::string key, const Lines& lines) {
  // A part is worth its barriers from about 8 elements on. Past that, lines are cut until there are enough
  // invocations, until neighbours read neighbouring elements, and until a sum is short enough to be accurate.
  const Index wanted =
      std::max({kEnoughInvocations / lines.count, lines.contiguous ? Index{32} : 1, lines.length / 64});
  const Index most = lines.contiguous || lines.count < 8 ? 128 : 16;
  const uint32_t parts = std::bit_floor(extent(std::min({wanted, lines.length / 8, most})));
  Scheme scheme{std::move(key), {extent(std::min<Index>(lines.count, 128 / parts)), parts, 1}};
  if (lines.length > kMaxLoop) scheme.required = {1, kPartsOfLongLine, 1};
  scheme.candidates = [lines] {
    std::vector<Launch> launches;
    for (const uint32_t y : {1, 4, 16, 64, 256}) {
      if (std::cmp_less_equal(y, lines.length))
        launches.push_back({{extent(std::min<Index>(lines.count, (y < 16 ? 64 : 256) / y)), y, 1}, {}});
    }
    return launches;
  };
  return scheme;
}

std::string place_in_lines(Index count) {
  return text(R"(  const PARTS = Y * Z;
  let part = lane / X;
  let busy = group * X + local.x < $0;
  let line = min(group * X + local.x, $0 - 1u);
)",
              count);
}

int lanes_for(const Task& task, const Launch& launch, Index size, Index copies) {
  const bool fits = launch.invocations() * copies * 4 * kElementBytes <= task.device.max_shared_bytes;
  return size % 4 == 0 && fits ? 4 : 1;
}

}  // namespace fuselane::wgsl
