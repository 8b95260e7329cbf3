// tools/build/sobol_table.py describes the format. direction_numbers.LICENSE has the credit.
#include "host/ops/sobol/directions.h"

__asm__(".pushsection .rodata\n"
        "packed_directions: .incbin \"host/ops/sobol/direction_numbers.bin\"\n"
        ".popsection");
extern __attribute__((visibility("hidden"))) const unsigned char packed_directions[];

static uint64_t take(DirectionReader *reader, unsigned width) {
  const unsigned char *bytes = packed_directions + sizeof "gpuprim-sobol 1";
  uint64_t number = 0;
  for (unsigned i = 0; i < width; i++, reader->bit++)
    number |= (uint64_t)(bytes[reader->bit / 8] >> reader->bit % 8 & 1) << i;
  return number;
}

void directions_next(DirectionReader *reader, uint64_t directions[64]) {
  unsigned degree = reader->dimension++ ? (unsigned)take(reader, 5) : 0;
  // Bit i is the coefficient of x^i, without the leading one.
  uint64_t polynomial = degree ? take(reader, degree - 1) << 1 | 1 : 0;
  for (unsigned k = 0; k < 64; k++) {
    if (!degree || k < degree) {
      directions[k] = ((degree ? take(reader, k) << 1 : 0) | 1) << (63 - k);
      continue;
    }
    directions[k] = directions[k - degree] >> degree;
    for (unsigned i = 0; i < degree; i++)
      directions[k] ^= polynomial >> i & 1 ? directions[k - degree + i] : 0;
  }
}
