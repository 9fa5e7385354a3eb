// Turns what an entry point of the C ABI does into a code and the context's message.
#pragma once

#include "api/context.h"

namespace fuselane {

// One copy of the handler serves every entry point.
[[gnu::noinline]] inline fl_status report(fl_context& context, const void* state,
                                          Status (*body)(const void* state)) {
  context.allocator.forget_ceiling();
  fl_status code = FL_OK;
  const bool finished = within_memory([&] {
    const Status status = body(state);
    if (!status.ok()) context.last_error = status.message();
    code = status.code();
  });
  if (finished) return code;
  context.note_exhaustion();
  return FL_OUT_OF_MEMORY;
}

template <class Body, class... Pointers>
fl_status guarded(fl_context* context, const Body& body, Pointers... required) {
  if (context == nullptr) return FL_INVALID_ARGUMENT;
  if (((required == nullptr) || ...)) {
    return report(*context, nullptr, [](const void*) { return invalid("an argument is a null pointer"); });
  }
  return report(*context, &body, [](const void* state) { return (*static_cast<const Body*>(state))(); });
}

}  // namespace fuselane
