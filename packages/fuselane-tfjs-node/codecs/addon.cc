// The Node addon, for src/image/native-host.ts: run(slots, input, allocate) returns what allocate() gave it.
#include <node_api.h>

#include <stdexcept>

#include "codecs.h"

namespace codecs {
namespace {

struct Call {
  napi_env env;
  napi_value allocate;
  napi_value output;
};

// Worker threads share the addon.
thread_local Call current;

template <typename T>
std::span<T> elements(napi_value array, napi_typedarray_type expected) {
  napi_typedarray_type type{};
  size_t length = 0;
  void* data = nullptr;
  if (napi_get_typedarray_info(current.env, array, &type, &length, &data, nullptr, nullptr) != napi_ok ||
      type != expected) {
    leave("the codecs were given the wrong kind of array");
  }
  return {static_cast<T*>(data), length};
}

napi_value run_command(napi_env env, napi_callback_info info) {
  napi_value arguments[3];
  size_t count = std::size(arguments);
  napi_get_cb_info(env, info, &count, arguments, nullptr, nullptr);
  current = {env, arguments[2], nullptr};
  try {
    const auto slots = elements<double>(arguments[0], napi_float64_array);
    if (slots.size() < kSlots) leave("the codecs were given too few slots");
    run(slots.data(), elements<const uint8_t>(arguments[1], napi_uint8_array));
    return current.output;
  } catch (const std::exception& error) {
    napi_throw_error(env, nullptr, error.what());
    return nullptr;
  }
}

}  // namespace

void leave(const char* message) { throw std::runtime_error(message); }

void* allocate_output(size_t bytes) {
  napi_value size = nullptr;
  napi_create_double(current.env, static_cast<double>(bytes), &size);
  if (napi_call_function(current.env, size, current.allocate, 1, &size, &current.output) == napi_ok) {
    const auto output = elements<uint8_t>(current.output, napi_uint8_array);
    if (output.size() == bytes) return output.data();
  }
  // JavaScript's own error does not give the size.
  napi_value ignored = nullptr;
  napi_get_and_clear_last_exception(current.env, &ignored);
  fail("out of memory: cannot allocate %zu bytes", bytes);
}

}  // namespace codecs

NAPI_MODULE_INIT() {
  napi_value run = nullptr;
  napi_create_function(env, "run", NAPI_AUTO_LENGTH, codecs::run_command, nullptr, &run);
  napi_set_named_property(env, exports, "run", run);
  return exports;
}
