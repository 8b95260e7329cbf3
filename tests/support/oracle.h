// A check of a result that shares no arithmetic with the library's CPU reference, so that the
// tests mean something on the CPU backend too. It trusts only expressions, which have their own.
#ifndef GPUPRIM_TESTS_SUPPORT_ORACLE_H
#define GPUPRIM_TESTS_SUPPORT_ORACLE_H

#include "tests/support/harness.h"

// Fails the test unless `result` is that of a histogram, reduction or count of this data. It takes
// a histogram's edges from the result, and leaves `combine` unchecked.
void check_by_oracle(const char *settings, const void *data, size_t count,
                     const gpuprim_result *result);

#endif
