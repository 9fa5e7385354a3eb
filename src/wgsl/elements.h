// The primitives that can give any one element on demand.
#pragma once

#include "wgsl/writer.h"

namespace fuselane::wgsl {

// The body of a function of `i` that returns the node's element there, before any epilogue. Nothing if four
// lanes cannot be had together.
std::optional<std::string> element_body(Writer& writer, const Node& node, int lanes);

// The overloads that it picks from, by file.
using Body = std::optional<std::string>;

// movement.cc
Body element(Writer& writer, const Node& node, const primitive::Slice& slice, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Transpose& transpose, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Pad& pad, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Concat& concat, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Gather& gather, int lanes);

// windows.cc
Body element(Writer& writer, const Node& node, const primitive::Pool& pool, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Depthwise& depthwise, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Resize& resize, int lanes);

// taps.cc
Body element(Writer& writer, const Node& node, const primitive::WindowPeak& peak, int lanes);
Body element(Writer& writer, const Node& node, const primitive::Spread& spread, int lanes);

template <class P>
concept HasElements =
    requires(Writer& writer, const Node& node, const P& primitive) { element(writer, node, primitive, 1); };

// Statements that split `i` into `n`, `y`, `x` and `c`, for an image of that shape.
std::string pixel_of(const Shape& image);

// The column and row that `tap_x` and `tap_y` of the window at `x` and `y` read. One before the image wraps
// around, so one comparison tests both edges.
std::string source_of_tap(const Windows& windows);

// Loops over the taps of the window at `y` and `x`. `each` sees the `tap`'s number, whether it is `inside`
// the image, and the index `at` of its element, which for padding is that of the image's first pixel.
std::string for_each_tap(const Shape& image, const Windows& windows, std::string_view each);

}  // namespace fuselane::wgsl
