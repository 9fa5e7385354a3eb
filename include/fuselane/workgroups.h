/* Workgroup sizes for compute shaders, and the files that hold them for each device. docs/gpu.md has the
 * format. Nothing here needs a context or a GPU. */
#ifndef FUSELANE_WORKGROUPS_H_
#define FUSELANE_WORKGROUPS_H_

/* NOLINTBEGIN(modernize-*, performance-enum-size): this header is C. */
#include "fuselane/fuselane.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { FL_MAX_WORKGROUPS_BYTES = 4 << 20 };

typedef struct fl_uint3 {
  uint32_t x, y, z;
} fl_uint3;

/* A string may be NULL or empty where the platform hides it. */
typedef struct fl_gpu_device {
  const char* name;
  const char* description; /* A second name, which also matches a file's `gpu_info`. */
  const char* vendor;
  const char* architecture;
  fl_uint3 max_size;        /* Of a workgroup, on each axis, */
  uint32_t max_invocations; /* and in all. */
  /* Only gpu.h reads the rest. */
  uint32_t max_shared_bytes;
  uint32_t max_storage_buffers; /* Of one shader. */
  uint64_t max_buffer_bytes;    /* That a shader can bind. */
} fl_gpu_device;

/* The results that one invocation computes. All zero: the shader's default. */
typedef struct fl_tile {
  uint32_t rows;    /* From 1 to 16. */
  uint32_t vectors; /* Of four columns each, from 1 to 8. */
  uint32_t shared;  /* 1 if the operands pass through workgroup memory. */
} fl_tile;

typedef struct fl_shader {
  uint32_t node;     /* The index of its first node. */
  const char* key;   /* Its kernel and shapes, or NULL. */
  fl_uint3 workload; /* How many invocations it can use on each axis. */
  fl_uint3 required; /* Zero unless it works at one size only. */
} fl_shader;

typedef enum fl_workgroup_source {
  FL_FROM_SHADER = 0,
  FL_FROM_FILE = 1,
  FL_FROM_RULE = 2
} fl_workgroup_source;

typedef struct fl_workgroup {
  fl_uint3 size;
  fl_tile tile;
  fl_workgroup_source source;
} fl_workgroup;

/* The contents of a file. One thread may change it, or any number read it. */
typedef struct fl_workgroups fl_workgroups;

/* An empty one, or NULL if memory has run out. */
fl_workgroups* fl_workgroups_create(void);
void fl_workgroups_destroy(fl_workgroups* workgroups);

/* Why its last failed call failed. */
const char* fl_workgroups_error(const fl_workgroups* workgroups);

/* Verifies a file, and replaces the contents with it. After a failure they are as they were. */
fl_status fl_workgroups_load(fl_workgroups* workgroups, const void* bytes, size_t size);

/* `*bytes` is valid until the next call that takes `workgroups` without const. */
fl_status fl_workgroups_save(fl_workgroups* workgroups, const void** bytes, size_t* size);

/* Sets the size and tile of a shader on this device: by its key if it has one, or else by its node. With a
 * NULL `workgroup`, removes them. */
fl_status fl_workgroups_set(fl_workgroups* workgroups, const fl_gpu_device* device, const fl_shader* shader,
                            const fl_workgroup* workgroup);

/* The first of: the shader's requirement, the file's entry, and the default rule. Always clamped to the
 * device. `workgroups` may be NULL. Fails only for a null pointer or a limit of zero. */
fl_status fl_workgroups_choose(const fl_workgroups* workgroups, const fl_gpu_device* device,
                               const fl_shader* shader, fl_workgroup* workgroup);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, performance-enum-size) */

#endif /* FUSELANE_WORKGROUPS_H_ */
