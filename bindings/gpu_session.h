// The part of the protocol that js/webgpu/engine.ts adds. It calls nothing but the C ABI.
#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "fuselane/gpu.h"
#include "mailbox.h"

namespace fuselane {

class GpuSession {
 public:
  // `data` becomes what the host is to copy, either way.
  fl_status dispatch(fl_context* context, Mailbox& mailbox, std::span<std::byte>& data);
  // Why the last command failed, if the context does not know.
  const char* take_error() { return std::exchange(error_, nullptr); }

 private:
  fl_status attach(fl_context* context, Mailbox& mailbox);
  fl_status keep(fl_context* context, Mailbox& mailbox);
  fl_status save(Mailbox& mailbox);
  fl_status on_file(fl_status status);

  std::vector<std::string> names_;
  fl_gpu_device device_{};
  std::unique_ptr<fl_workgroups, void (*)(fl_workgroups*)> file_{nullptr, fl_workgroups_destroy};
  std::vector<uint32_t> words_;
  std::span<const uint32_t> outgoing_;
  const char* error_ = nullptr;
};

}  // namespace fuselane
