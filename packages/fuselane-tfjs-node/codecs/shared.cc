// Limits, messages and memory, for every format.
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "codecs.h"

namespace codecs {
namespace {

// TensorFlow's limit for a JPEG, and libpng's for a side.
constexpr int64_t kMaxValues = (int64_t{1} << 29) - 1;
constexpr int64_t kMaxSide = 1'000'000;

}  // namespace

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks a printf format only in this form.
void fail(const char* format, ...) {
  char message[400];
  va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(message, sizeof(message), format, arguments);
  va_end(arguments);
  leave(message);
}

void fail_cut_short(const char* format_name, Bytes file) {
  fail("the %s is cut short: it ends after %zu bytes", format_name, file.size());
}

void check_size(const char* format_name, const Shape& shape) {
  const long long frames = shape.frames;
  const long long height = shape.height;
  const long long width = shape.width;
  if (frames <= 0 || height <= 0 || width <= 0) {
    fail("the %s is empty: it has %lld frames of %lld x %lld pixels", format_name, frames, width, height);
  }
  if (width > kMaxSide || height > kMaxSide) {
    fail("the %s of %lld x %lld pixels is past the limit of %lld for a side", format_name, width, height,
         static_cast<long long>(kMaxSide));
  }
  if (width * height * shape.channels > kMaxValues / frames) {
    fail("the %s of %lld x %lld pixels is past the limit of %lld values (channels: %d, frames: %lld)",
         format_name, width, height, static_cast<long long>(kMaxValues), shape.channels, frames);
  }
}

int32_t* allocate_picture(const char* format_name, const Shape& shape) {
  check_size(format_name, shape);
  return static_cast<int32_t*>(allocate_output(shape.frames * shape.frame_size() * sizeof(int32_t)));
}

void widen(const uint8_t* __restrict from, size_t count, int32_t* __restrict to) {
  for (size_t i = 0; i < count; ++i) to[i] = from[i];
}

void widen_rgba(const uint8_t* __restrict from, size_t count, int channels, int32_t* __restrict to) {
  if (channels == 4) return widen(from, 4 * count, to);
  // Four values are one vector, and the next pixel overwrites the fourth.
  for (; count > 1; --count, from += 4, to += 3) widen(from, 4, to);
  widen(from, 3 * count, to);
}

Buffer allocate_buffer(size_t bytes) {
  Buffer buffer(static_cast<uint8_t*>(std::malloc(bytes > 0 ? bytes : 1)));
  if (!buffer) fail("out of memory: cannot allocate %zu bytes", bytes);
  return buffer;
}

void FileWriter::append(Bytes bytes) {
  if (bytes.empty()) return;
  if (bytes.size() > capacity_ - size_) {
    capacity_ = size_ + size_ / 2 + bytes.size();
    Buffer larger = allocate_buffer(capacity_);
    if (buffer_) std::memcpy(larger.get(), buffer_.get(), size_);
    buffer_ = std::move(larger);
  }
  std::memcpy(buffer_.get() + size_, bytes.data(), bytes.size());
  size_ += bytes.size();
}

void FileWriter::finish() const { std::memcpy(allocate_output(size_), buffer_.get(), size_); }

}  // namespace codecs
