/* A program in plain C, to show that the header is C. */
#ifndef FUSELANE_TESTS_C_CLIENT_H_
#define FUSELANE_TESTS_C_CLIENT_H_

#include "fuselane/fuselane.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Writes the two column sums of [[1, 2], [3, 4], [5, 6]]. */
fl_status c_client_column_sums(float* sums);

#ifdef __cplusplus
}
#endif

#endif /* FUSELANE_TESTS_C_CLIENT_H_ */
