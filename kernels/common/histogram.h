// What the histogram's kernels and its host side agree on. Both C and CUDA read this.
//
// The state has, for each channel, a 64-bit counter for each slot: below, the bins, above, NaN.
// An Extent follows them. A key numbers the counters of all channels.
#ifndef GPUPRIM_KERNELS_COMMON_HISTOGRAM_H
#define GPUPRIM_KERNELS_COMMON_HISTOGRAM_H

#include "kernels/common/edges.h"

enum { EXTRA_SLOTS = 3, STAGGER_BELOW_COPIES = 16 };

// The index of counter i in shared memory. The gaps put counters 32 or 1,024 apart in other banks.
#define STAGGERED(i) (1057 * (i) / 1024)

enum { FIELD_COUNTS, FIELD_EDGES, FIELD_BELOW, FIELD_ABOVE, FIELD_NAN, FIELD_EXACT_EDGES };

// Between histogram_split and histogram_parts, in the scratch. A part is PART_KEYS keys.
typedef struct {
  unsigned *part_sizes;    // PARTS of them
  unsigned short *offsets; // for each tile, where each part starts in it, and where the last ends
  unsigned short
      *keys; // for each tile, its keys in the order of their parts, less the part's first
  unsigned tiles;
  unsigned scatter; // coprime to `tiles`: multiples of it visit them all, far apart
} Split;

#endif
