/* A convolution, a matrix product and fo-pooling, through the C ABI. */
#include <fuselane/fo_pool.h>
#include <fuselane/fuselane.h>
#include <stdio.h>
#include <stdlib.h>

static void check(const fl_context* context, fl_status status) {
  if (status == FL_OK) return;
  fputs(fl_last_error(context), stderr);
  exit(EXIT_FAILURE);
}

static void print(const char* name, const float* values, size_t count) {
  printf("%s:", name);
  for (size_t i = 0; i < count; ++i) printf(" %g", values[i]);
  printf("\n");
}

static fl_tensor floats(fl_context* context, const int64_t* dims, size_t rank, const float* values) {
  fl_tensor tensor = 0;
  check(context, fl_tensor_create(context, FL_FLOAT32, (fl_shape){dims, rank}, values, &tensor));
  return tensor;
}

static void apply_and_print(fl_context* context, const char* op, fl_tensor a, fl_tensor b) {
  const fl_input inputs[] = {{.tensor = a}, {.tensor = b}};
  const fl_attribute relu = {"activation", (double[]){FL_RELU}, 1};
  const fl_call call = {op, inputs, 2, &relu, 1};
  fl_tensor result = 0;
  check(context, fl_apply(context, &call, &result));

  fl_tensor_info info;
  const void* data = NULL;
  check(context, fl_tensor_lookup(context, result, &info));
  check(context, fl_tensor_read(context, result, &data)); /* The work runs here. */
  print(op, data, info.elements);
}

int main(void) {
  fl_context* context = NULL;
  if (fl_context_create(NULL, &context) != FL_OK) return EXIT_FAILURE;

  const fl_tensor image = floats(context, (int64_t[]){1, 3, 3, 1}, 4, (float[]){1, 2, 3, 4, 5, 6, 7, 8, 9});
  const fl_tensor filter = floats(context, (int64_t[]){2, 2, 1, 1}, 4, (float[]){1, 0, 0, 2});
  apply_and_print(context, "conv2d", image, filter);

  const fl_tensor a = floats(context, (int64_t[]){2, 2}, 2, (float[]){1, 2, 3, 4});
  const fl_tensor b = floats(context, (int64_t[]){2, 2}, 2, (float[]){5, 6, 7, -4});
  apply_and_print(context, "matmul", a, b);

  const float x[] = {2, 4, 8};
  const float forget[] = {0.5F, 0.5F, 0.5F};
  const fl_fo_pool_call pool = {
      .dtype = FL_FLOAT32, .batch = 1, .steps = 3, .channels = 1, .x = x, .forget = forget};
  float c[3];
  check(context, fl_fo_pool(context, &pool, c));
  print("fo_pool", c, 3);

  fl_context_destroy(context); /* It disposes the tensors. */
  return EXIT_SUCCESS;
}
