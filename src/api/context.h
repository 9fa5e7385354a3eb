// What is behind the C ABI's handle: all of one engine's state.
#pragma once

#include "core/exhaustion.h"
#include "core/registry.h"
#include "graph/graph.h"

// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of construction.
struct fl_context {
  fl_context(const fuselane::Kernels& kernels, int threads, size_t packed_weight_limit);
  fl_context(const fl_context&) = delete;
  fl_context& operator=(const fl_context&) = delete;
  ~fl_context() { registry.dispose_all(); }

  // Registers as many of the results as there is room for, and returns how many that is.
  fuselane::Result<size_t> apply(const fl_call& call, std::span<fl_tensor> results);
  fuselane::Status flush() { return graph.evaluate(registry.pending()); }
  // With no tensor left there is nothing to keep memory for.
  void release_if_idle() {
    if (registry.count() == 0) allocator.release_spares();
    if (fuselane::Accelerator* device = graph.accelerator()) {
      (void)fuselane::within_memory([&] { device->release_spares(registry.count() == 0); });
    }
  }
  // Sets `last_error`, for when there was no memory even for a Status.
  void note_exhaustion();

  // Each depends only on those above it.
  fuselane::Allocator allocator;
  fuselane::Cpu cpu;
  fuselane::Graph graph;
  fuselane::Registry registry;
  std::string last_error;
  // The last one started. A shared_ptr needs only a declaration of it.
  std::shared_ptr<fuselane::Profiler> profiler;

 private:
  // These fail only with FL_WAITING.
  fuselane::Status bound_backlog();
  fuselane::Status run_what_fits();

  fuselane::Backlog stuck_;  // What the last forced flush could not run.
};

namespace fuselane {

Result<Shape> to_shape(const fl_shape& shape);

}  // namespace fuselane
