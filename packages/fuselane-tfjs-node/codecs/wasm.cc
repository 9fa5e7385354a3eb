// The exports of the WebAssembly module, for src/image/wasm-host.ts.
#include "codecs.h"

[[noreturn]] [[clang::import_module("env")]] [[clang::import_name("fail")]] void throw_in_host(
    const char* message);

namespace codecs {
namespace {

// An instance has one thread and serves one host, so its state is global.
double slots[kSlots];
Buffer input;
size_t input_size;
Buffer output;
size_t output_size;

}  // namespace

void leave(const char* message) { throw_in_host(message); }

void* allocate_output(size_t bytes) {
  output = allocate_buffer(bytes);
  output_size = bytes;
  return output.get();
}

[[clang::export_name("slots")]] double* export_slots() { return slots; }

[[clang::export_name("input")]] uint8_t* export_input(size_t bytes) {
  output.reset();
  input = allocate_buffer(bytes);
  input_size = bytes;
  return input.get();
}

[[clang::export_name("run")]] uint8_t* export_run() {
  run(slots, {input.get(), input_size});
  input.reset();
  return output.get();
}

[[clang::export_name("output_size")]] size_t export_output_size() { return output_size; }

}  // namespace codecs
