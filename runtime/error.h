// Statuses, and the per-thread message that goes with one.
#ifndef GPUPRIM_RUNTIME_ERROR_H
#define GPUPRIM_RUNTIME_ERROR_H

#include <stddef.h>

typedef int Status;
enum { OK, MISMATCH, INVALID, FAILED, NO_GPU, INTERRUPTED };

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))
#define LENGTH(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

// The arguments may include error_message(), to put context around it.
PRINTF_LIKE(1) void error_format(const char *format, ...);
const char *error_message(void);

#define FAIL(status, ...) (error_format(__VA_ARGS__), (status))
#define OUT_OF_MEMORY() FAIL(FAILED, "out of host memory")

#define TRY(call)                                                                                  \
  do {                                                                                             \
    Status tried_ = (call);                                                                        \
    if (tried_ != OK)                                                                              \
      return tried_;                                                                               \
  } while (0)

#endif
