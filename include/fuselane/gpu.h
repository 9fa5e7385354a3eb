/* Runs a context's work on a WebGPU device. The engine calls no GPU API and never waits: it writes commands,
 * and the host takes them, runs them in order, and delivers what they read. js/webgpu/runner.ts is such a
 * host.
 *
 * A call that needs a tensor's elements while they are on the device asks for them, and fails with
 * FL_WAITING. Take the commands, deliver the reads, and make the same call again. */
#ifndef FUSELANE_GPU_H_
#define FUSELANE_GPU_H_

/* NOLINTBEGIN(modernize-*, performance-enum-size): this header is C. */
#include "fuselane/workgroups.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A command is its code, the number of words that follow, and these words. No id is used twice. */
enum {
  FL_GPU_CREATE_BUFFER = 0,   /* buffer, size in words. For storage, uniforms and copies. */
  FL_GPU_DESTROY_BUFFER = 1,  /* buffer */
  FL_GPU_WRITE = 2,           /* buffer, the words for its start */
  FL_GPU_READ = 3,            /* buffer, words, ticket */
  FL_GPU_CREATE_PIPELINE = 4, /* pipeline, its WGSL in ASCII, padded with spaces. Its layout is automatic. */
  FL_GPU_DROP_PIPELINE = 5,   /* pipeline */
  FL_GPU_CREATE_BINDINGS =
      6, /* bind group, pipeline, offset, buffers. The first is bound there, for 256 bytes. */
  FL_GPU_DROP_BINDINGS = 7, /* Of all bind groups. */
  FL_GPU_DISPATCH = 8       /* pipeline, bind group, workgroups in x, and in y */
};

/* From now on the context's work runs on the device. Tensors of up to `cpu_elements` elements that the host
 * is likely to read, such as shapes, are computed on the CPU if their inputs are there. */
fl_status fl_gpu_attach(fl_context* context, const fl_gpu_device* device, size_t cpu_elements);

/* Takes a copy. NULL returns to the default sizes. */
fl_status fl_gpu_use_workgroups(fl_context* context, const fl_workgroups* workgroups);

typedef struct fl_gpu_batch {
  uint64_t number; /* Rises by one with each batch that has words. */
  const uint32_t* words;
  size_t count;
} fl_gpu_batch;

/* The commands since the last call. They are valid until the next. */
fl_status fl_gpu_take(fl_context* context, fl_gpu_batch* batch);

/* The words that an FL_GPU_READ gave. A ticket that is no longer needed is ignored. */
fl_status fl_gpu_deliver(fl_context* context, uint32_t ticket, const uint32_t* words, size_t count);

/* Says that this batch failed. The results of it and of all later ones are void, and using one fails with
 * FL_DEVICE_ERROR and the reason. If the device is `lost`, so does all that needs it. */
fl_status fl_gpu_fail(fl_context* context, uint64_t batch, int32_t lost, const char* reason);

typedef struct fl_gpu_stats {
  size_t bytes;        /* Of tensors and packed weights on the device. */
  size_t spare_bytes;  /* Of free buffers that are kept for reuse. */
  size_t pipelines;    /* In the cache. */
  size_t plans;        /* The same. */
  uint64_t dispatches; /* Running totals from here on. */
  uint64_t flushes;    /* Plans run. */
  uint64_t weights_packed;
  uint64_t uploads;
  uint64_t uploaded_bytes;
  uint64_t downloads;
  uint64_t downloaded_bytes;
  uint64_t cpu_primitives; /* Primitives that ran on the CPU, */
  uint64_t cpu_products;   /* and the convolutions and matmuls among them. */
} fl_gpu_stats;

fl_status fl_gpu_get_stats(fl_context* context, fl_gpu_stats* stats);

/* ---- Tuning ---- */

enum { FL_SURVEY_START = 0, FL_SURVEY_STOP = 1, FL_SURVEY_FORGET = 2 };

/* Between a start and a stop, notes each distinct shader that runs. `count` may be NULL. */
fl_status fl_gpu_survey(fl_context* context, int32_t action, size_t* count);

typedef struct fl_gpu_surveyed {
  fl_shader shader;       /* Its key is valid until the survey is forgotten. */
  fl_workgroup workgroup; /* What it was dispatched with. */
  size_t candidates;      /* For the tuner. The first is `workgroup`, and the only one if it is required. */
} fl_gpu_surveyed;

fl_status fl_gpu_shader(fl_context* context, size_t shader, fl_gpu_surveyed* surveyed);

/* Gives a candidate of a noted shader, and writes `repeats` dispatches of it on spare buffers. */
fl_status fl_gpu_try(fl_context* context, size_t shader, size_t candidate, uint32_t repeats,
                     fl_workgroup* workgroup);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* FUSELANE_GPU_H_ */
