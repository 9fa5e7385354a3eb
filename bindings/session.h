// The protocol that js/engine.ts speaks, to the addon and to WebAssembly alike. A command is a list of
// numbers in a mailbox, and its reply replaces it. It calls nothing but the C ABI.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "fuselane/profile.h"
#include "mailbox.h"
#ifdef FL_GPU
#include "gpu_session.h"
#endif

namespace fuselane {

class Session {
 public:
  Session() = default;
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { fl_context_destroy(context_); }

  // Returns null, or why the command failed.
  const char* execute(std::span<double> mailbox);

  // The tensor data that the last command allocated or read, for the host to copy.
  std::span<std::byte> data() const { return data_; }
  fl_context* context() const { return context_; }

 private:
  fl_status dispatch(Mailbox& mailbox);
  fl_status open(Mailbox& mailbox);
  fl_status allocate(Mailbox& mailbox);
  fl_status read(Mailbox& mailbox);
  fl_status apply(Mailbox& mailbox);
  fl_status stats(Mailbox& mailbox) const;
  fl_status profile(Mailbox& mailbox);
  fl_status profiled_step(Mailbox& mailbox) const;
  void expose(fl_tensor tensor, void* data);
  fl_shape take_shape(Mailbox& mailbox);
  const char* take_name(Mailbox& mailbox) const;

  fl_context* context_ = nullptr;
  std::span<std::byte> data_;
  fl_profile profile_{};           // The last one that was stopped.
  std::deque<std::string> names_;  // Of ops and attributes: each is sent once, and numbered.

  // Kept between commands, so that a call allocates nothing here.
  std::vector<int64_t> dims_;
  std::vector<fl_shape> shapes_;
  std::vector<fl_input> inputs_;
  std::vector<fl_attribute> attributes_;

#ifdef FL_GPU
  GpuSession gpu_;
#endif
};

}  // namespace fuselane
