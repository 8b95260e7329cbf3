// Numbers as people write them, and as we print them. Neither depends on the locale.
#ifndef GPUPRIM_HOST_BASE_NUMBER_H
#define GPUPRIM_HOST_BASE_NUMBER_H

#include "host/base/types.h"
#include "host/gpuprim.h"

typedef struct {
  bool is_whole; // `whole` holds the value exactly
  Wide whole;
  double real; // the nearest f64
} Number;

// Reads 12, -0.5, 1_000, 2.5e6, 0xff, 2^20, 4K, inf or nan, and nothing more, from `length` bytes.
bool number_parse(const char *text, size_t length, Number *number);

// The remainder of a whole number of any size: digits, hexadecimal digits, or a power as in 2^200.
bool number_parse_remainder(const char *text, uint64_t divisor, uint64_t *remainder);

// Reads all of `text` as strtod does.
bool real_parse(const char *text, double *value);

typedef struct {
  char text[GPUPRIM_NUMBER_BYTES];
} Numeral;

Numeral numeral_of_whole(Wide value);
// The fewest of 15, 16 or 17 digits that read back as `value`, always with a point or an exponent.
Numeral numeral_of_real(double value);
static inline Numeral numeral_of(Type type, Scalar value) {
  return type_is_real(type) ? numeral_of_real(value.real) : numeral_of_whole(value.whole);
}
Numeral numeral_rounded(double value, int digits);

#endif
