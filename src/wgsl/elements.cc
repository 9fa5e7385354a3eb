#include "wgsl/elements.h"

namespace fuselane::wgsl {

std::optional<std::string> element_body(Writer& writer, const Node& node, int lanes) {
  const auto body = [&]<class P>(const P& primitive) -> Body {
    if constexpr (HasElements<P>) return element(writer, node, primitive, lanes);
    return {};
  };
  return std::visit(body, node.primitive);
}

std::string pixel_of(const Shape& image) {
  return text("  let c = i % $0;\n  let x = i / $0 % $1;\n  let y = i / $2 % $3;\n  let n = i / $4;\n",
              image[3], image[2], image.count(2, 4), image[1], image.count(1, 4));
}

std::string source_of_tap(const Windows& windows) {
  const auto source = [](std::string_view axis, const Window& window) {
    return text("$0 * $1 + tap_$0 * $2 - $3", axis, window.stride, window.dilation, window.pad);
  };
  return text("vec2($0, $1)", source("x", windows.x), source("y", windows.y));
}

std::string for_each_tap(const Shape& image, const Windows& windows, std::string_view each) {
  return text(R"(  for (var tap_y = 0u; tap_y < rolled($0); tap_y++) {
    for (var tap_x = 0u; tap_x < $1; tap_x++) {
      let tap = tap_y * $1 + tap_x;
      let source = $2;
      let inside = all(source < vec2($3, $4));
      let at = (n * $5 + select(0u, source.y * $3 + source.x, inside)) * $6 + c;
      $7
    }
  }
)",
              windows.y.taps, windows.x.taps, source_of_tap(windows), image[2], image[1], image.count(1, 3),
              image[3], each);
}

}  // namespace fuselane::wgsl
