/* Fuselane's C ABI. docs/ops.md lists the ops, their inputs and their attributes.
 *
 * All state hangs on a context. One thread may use a context at a time, and contexts share nothing. */
#ifndef FUSELANE_FUSELANE_H_
#define FUSELANE_FUSELANE_H_

/* NOLINTBEGIN(modernize-*, performance-enum-size): this header is C. */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum fl_status {
  FL_OK = 0,
  FL_INVALID_ARGUMENT = 1,
  FL_NOT_FOUND = 2, /* No such tensor or op. */
  FL_OUT_OF_MEMORY = 3,
  FL_UNSUPPORTED = 4,
  FL_WAITING = 5,     /* Only with a GPU: the call needs data from it. See gpu.h. */
  FL_DEVICE_ERROR = 6 /* Only with a GPU: it failed, or was lost. */
} fl_status;

/* Every element takes four bytes: an FL_BOOL is an int32_t that is 0 or 1. */
typedef int32_t fl_dtype;
enum { FL_FLOAT32 = 0, FL_INT32 = 1, FL_BOOL = 2 };

/* Values of the attributes "padding", "rounding", "layout" and "activation". */
enum { FL_PADDING_EXPLICIT = 0, FL_PADDING_SAME = 1 };
enum { FL_ROUND_FLOOR = 0, FL_ROUND_NEAREST = 1, FL_ROUND_CEIL = 2 };
enum { FL_NHWC = 0, FL_NCHW = 1 };
enum {
  FL_LINEAR = 0,
  FL_RELU = 1,
  FL_RELU6 = 2,
  FL_PRELU = 3,
  FL_LEAKY_RELU = 4,
  FL_ELU = 5,
  FL_SIGMOID = 6
};

/* Values of the attribute "border": what lies outside an image. */
enum { FL_BORDER_CONSTANT = 0, FL_BORDER_REFLECT = 1, FL_BORDER_WRAP = 2, FL_BORDER_NEAREST = 3 };

/* Values of the attribute "partitions": how each tensor cuts a ragged tensor into rows. */
enum { FL_PARTITION_ROW_SPLITS = 0, FL_PARTITION_VALUE_ROW_IDS = 1, FL_PARTITION_FIRST_DIM_SIZE = 2 };

enum { FL_MAX_RANK = 12, FL_MAX_RESULTS = 16, FL_MAX_THREADS = 256 };

typedef struct fl_context fl_context;

/* A context never gives the same handle out twice. 0 is no tensor. */
typedef uint64_t fl_tensor;

typedef struct fl_shape {
  const int64_t* dims;
  size_t rank;
} fl_shape;

/* ---- Contexts ---- */

/* Zero or NULL selects each field's default. */
typedef struct fl_context_options {
  int32_t threads;            /* The caller's included. Default: the cores that the process may use. */
  const char* isa;            /* A name from fl_isa_name. Default: the fastest. */
  size_t packed_weight_limit; /* In bytes. Default: 512 MiB. */
} fl_context_options;

typedef struct fl_stats {
  const char* isa;
  int32_t threads;
  size_t tensors;        /* Registered tensors. */
  size_t packed_weights; /* Entries in the packed-weight cache. */
  size_t packed_bytes;   /* Their size. */
  size_t bytes;          /* Tensor data and packed weights. */
  size_t spare_bytes;    /* Freed memory that is kept for reuse. */
  size_t pending;        /* Recorded primitives that have not run. */
  size_t plans;          /* Plans in the plan cache. */
  uint64_t plans_built;  /* Running totals from here on. */
  uint64_t weights_packed;
  uint64_t steps_run;    /* Primitives run, after fusion. */
  uint64_t worker_tasks; /* Tasks run by threads other than the caller's. */
} fl_stats;

/* The instruction sets that this machine can run, fastest first; NULL past the last. */
const char* fl_isa_name(size_t index);

/* `options` may be NULL. Fails with FL_UNSUPPORTED for an `isa` that this machine lacks, and with
 * FL_INVALID_ARGUMENT for `threads` outside 0 to FL_MAX_THREADS. */
fl_status fl_context_create(const fl_context_options* options, fl_context** context);

/* Disposes every tensor, and stops the threads. */
void fl_context_destroy(fl_context* context);

/* Why the context's last failed call failed. Valid until the next failure. */
const char* fl_last_error(const fl_context* context);

/* Makes the context refuse memory past this many bytes of tensors, packed weights and workspace. 0 lifts
 * the limit. */
fl_status fl_context_limit_memory(fl_context* context, size_t bytes);

/* How many more bytes Linux would let the process use, by the machine's memory and the limits of its control
 * groups. A context refuses what would not fit. On other systems it is more than any machine has. */
uint64_t fl_available_memory(void);

fl_status fl_context_stats(const fl_context* context, fl_stats* stats);

#ifdef __wasm__
/* WebAssembly cannot start threads, so its host lends them: each calls this with its own index from 1 to
 * threads - 1, and stays in it until the host ends the thread. */
void fl_context_serve(fl_context* context, int32_t thread);
#endif

/* ---- Tensors: immutable, dense and row-major ---- */

typedef struct fl_tensor_info {
  fl_dtype dtype;
  fl_shape shape; /* Valid until the tensor is disposed. */
  size_t elements;
} fl_tensor_info;

/* Registers a tensor with a copy of `data`. */
fl_status fl_tensor_create(fl_context* context, fl_dtype dtype, fl_shape shape, const void* data,
                           fl_tensor* tensor);

/* Registers a tensor whose elements the caller writes to `*data` before the tensor's first use. */
fl_status fl_tensor_allocate(fl_context* context, fl_dtype dtype, fl_shape shape, void** data,
                             fl_tensor* tensor);

/* Registers a float32 or int32 tensor that reads `data` where it lies. The data must stay as it is until the
 * tensor is disposed and all that was made from it is computed or disposed. A result that needs no
 * arithmetic, such as a reshape, may share it. FL_READ_SLACK bytes past its end must be readable, and may
 * hold anything. */
enum { FL_READ_SLACK = 64 };
fl_status fl_tensor_borrow(fl_context* context, fl_dtype dtype, fl_shape shape, const void* data,
                           fl_tensor* tensor);

fl_status fl_tensor_lookup(fl_context* context, fl_tensor tensor, fl_tensor_info* info);

/* Runs the recorded work that the tensor depends on. `*data` is valid until the tensor is disposed. */
fl_status fl_tensor_read(fl_context* context, fl_tensor tensor, const void** data);

size_t fl_tensor_count(const fl_context* context);

/* Work that was already recorded on the tensor still runs. */
fl_status fl_tensor_dispose(fl_context* context, fl_tensor tensor);

void fl_tensor_dispose_all(fl_context* context);

/* Hooks run once, in the order added, after the tensor has left the registry. A hook may call into the
 * context, but not destroy it. */
typedef void (*fl_dispose_hook)(fl_tensor tensor, void* user_data);
fl_status fl_tensor_on_dispose(fl_context* context, fl_tensor tensor, fl_dispose_hook hook, void* user_data);

/* ---- Ops ---- */

/* The ops, in alphabetical order; NULL past the last. */
const char* fl_op_name(size_t index);

typedef struct fl_input {
  fl_tensor tensor;      /* 0 leaves an optional input out. */
  const fl_shape* shape; /* NULL, or another shape of the same size to read the tensor as. */
} fl_input;

typedef struct fl_attribute {
  const char* name;
  const double* values;
  size_t count;
} fl_attribute;

typedef struct fl_call {
  const char* op;
  const fl_input* inputs;
  size_t input_count;
  const fl_attribute* attributes;
  size_t attribute_count;
} fl_call;

/* Checks the call, records it and registers its first result. The arithmetic waits for a read. */
fl_status fl_apply(fl_context* context, const fl_call* call, fl_tensor* result);

typedef struct fl_results {
  fl_tensor tensors[FL_MAX_RESULTS];
  size_t count;
} fl_results;

/* The same, and registers every result of an op that has several. */
fl_status fl_apply_all(fl_context* context, const fl_call* call, fl_results* results);

/* Runs all recorded work. */
fl_status fl_flush(fl_context* context);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* FUSELANE_FUSELANE_H_ */
