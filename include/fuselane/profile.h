/* The time of each fused step that a context runs on the CPU, and the machine's limits to hold it against. */
#ifndef FUSELANE_PROFILE_H_
#define FUSELANE_PROFILE_H_

/* NOLINTBEGIN(modernize-*): this header is C. */
#include "fuselane/fuselane.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Steps that are alike in all but their data share one of these. */
typedef struct fl_profiled_step {
  const char* kernel;       /* Such as "conv", "winograd", "matmul" or "map". */
  const char* detail;       /* Such as "3x3 stride 2". It may be empty. */
  const char* const* fused; /* The ops that ran within it, in order. */
  size_t fused_count;
  const fl_shape* inputs; /* As the kernel reads them, which may be with axes merged. */
  size_t input_count;
  fl_shape output;
  double multiply_adds; /* Of one call, by the direct method. 0 where the kernel sums no products. */
  double bytes;         /* Of one call: each input read once, and the output written once. */
  uint64_t calls;
  double seconds; /* Of all the calls. */
} fl_profiled_step;

typedef struct fl_profile {
  const fl_profiled_step* steps; /* In the order of their first calls. */
  size_t step_count;
} fl_profile;

/* Times every step from now on, whenever its ops were recorded. Fails if a profile is being taken. */
fl_status fl_profile_start(fl_context* context);

/* Runs no recorded work. `*profile` is valid until the next start, or the end of the context. */
fl_status fl_profile_stop(fl_context* context, fl_profile* profile);

typedef struct fl_limits {
  double flops_per_second; /* Of a large matmul. A multiply-add counts as two. */
  double bytes_per_second; /* Read and written, by an elementwise op on tensors too large for the caches. */
} fl_limits;

/* Runs both on the context's own kernels and threads, and gives the best of several runs. It takes about a
 * third of a second, and 128 MiB for that time. Fails if a profile is being taken. */
fl_status fl_measure_limits(fl_context* context, fl_limits* limits);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif /* FUSELANE_PROFILE_H_ */
