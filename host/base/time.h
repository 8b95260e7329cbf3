// Times as nanoseconds since 1970 in UTC, and their text in ISO 8601.
#ifndef GPUPRIM_HOST_BASE_TIME_H
#define GPUPRIM_HOST_BASE_TIME_H

#include "host/base/number.h"
#include "runtime/error.h"

// A date with its year first, then perhaps a time of day after T or a blank, then perhaps Z or an
// offset.
bool time_parse(const char *text, size_t length, int64_t *time);
// The same, with an error that says what is wrong.
Status time_read(const char *text, size_t length, int64_t *time);
// Whether it is meant as a date, even one like 1/2/2026 that time_parse refuses.
bool time_is_meant(const char *text, size_t length);
// With as many decimals of a second as it has.
Numeral numeral_of_time(int64_t time);

// As 90s, 15min, 1.5h or 1d, in nanoseconds.
Status duration_read(const char *text, int64_t *duration);

#endif
