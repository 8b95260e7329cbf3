// The backend under test, which GPUPRIM_TEST_BACKEND names: cpu or cuda.
#ifndef GPUPRIM_TESTS_SUPPORT_BACKEND_H
#define GPUPRIM_TESTS_SUPPORT_BACKEND_H

#include "host/base/types.h"
#include "tests/support/harness.h"

const char *backend_name(void);
// NULL for the CPU. Fails the test if a GPU is wanted and there is none.
gpuprim_device *backend(void);
// Skips the test on the CPU backend.
void need_kernels(void);
// Skips the test on the CPU backend and on the stand-in.
void need_real_gpu(void);
// Skips the test unless GPUPRIM_TEST_BIG is set.
void need_big_sizes(void);

// Each combination of settings is a kernel to compile. So unless the run is exhaustive, a stand-in
// takes only those whose indices have a sum that three divides.
bool is_sampled(size_t sum_of_indices);

// All of these live until the test ends.
gpuprim_plan *plan_of(const char *settings);
// The backend's memory, which holds anything.
void *reserve(size_t bytes);
// A copy in the backend's memory that begins `offset` bytes into its allocation and ends with it.
const char *upload(const void *data, size_t bytes, size_t offset);
// A copy on the host, once the default stream has run.
void *download(const void *memory, size_t bytes);
const gpuprim_result *finish(gpuprim_plan *plan);
// Resets, updates with host data, and finishes.
const gpuprim_result *compute(gpuprim_plan *plan, Type type, const void *data, size_t count,
                              size_t offset_elements);
// Fails the test unless `result` is right for this data: by the CPU reference, or where that made
// the result, by the oracle.
void verify(const char *settings, const void *data, size_t count, const gpuprim_result *result);
// compute with a plan of its own, then verify.
const gpuprim_result *compute_verified(const char *settings, Type type, const void *data,
                                       size_t count, size_t offset_elements);
// Runs the settings' own input, verified.
const gpuprim_result *run_verified(const char *settings, unsigned repeat);
const gpuprim_result *run_unverified(const char *settings);

// `count` elements of `type`, from doubles or at random: integers of any size, reals about 0.
void *elements_of(Type type, const double *values, size_t count);
void *random_elements(Type type, size_t count);

gpuprim_result_info info_of(const gpuprim_result *result);
gpuprim_field field_of(const gpuprim_result *result, const char *name);
// The values as they are printed, joined by spaces.
const char *text_of(const gpuprim_result *result, const char *name);

#endif
