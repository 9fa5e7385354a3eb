#include "c_client.h"

fl_status c_client_column_sums(float* sums) {
  const float values[] = {1, 2, 3, 4, 5, 6};
  const int64_t flat_dims[] = {6};
  const int64_t matrix_dims[] = {3, 2};
  const fl_shape flat = {flat_dims, 1};
  const fl_shape matrix = {matrix_dims, 2};
  const double axis = 0;
  const fl_attribute axes = {"axes", &axis, 1};
  fl_input input = {0, &matrix};
  const fl_call call = {"sum", &input, 1, &axes, 1};
  fl_context* context = NULL;
  fl_tensor result = 0;
  const void* data = NULL;

  fl_status status = fl_context_create(NULL, &context);
  if (status != FL_OK) return status;
  status = fl_tensor_create(context, FL_FLOAT32, flat, values, &input.tensor);
  if (status == FL_OK) status = fl_apply(context, &call, &result);
  if (status == FL_OK) status = fl_tensor_read(context, result, &data);
  for (int i = 0; status == FL_OK && i < 2; ++i) sums[i] = ((const float*)data)[i];
  fl_context_destroy(context);
  return status;
}
