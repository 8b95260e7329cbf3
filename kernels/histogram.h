// What the histogram's kernels and its host side agree on. Both C and CUDA read this.
//
// The state has, for each channel, a 64-bit counter for each slot: below, the bins, above, NaN.
// An Extent follows them. A key numbers the counters of all channels.
#ifndef GPUPRIM_KERNELS_HISTOGRAM_H
#define GPUPRIM_KERNELS_HISTOGRAM_H

enum { EXTRA_SLOTS = 3, STAGGER_BELOW_COPIES = 16 };

// The values of BINNING.
enum {
  BY_VALUE,
  BY_NEAREST_EDGE, // even bins, where Rule.reach is 0
  BY_SEARCH,       // even bins, where it is not
  BY_EXTENT,       // even bins over the Extent, so either
  BY_TABLE,
};

// The index of counter i in shared memory. The gaps put counters 32 or 1,024 apart in other banks.
#define STAGGERED(i) (1057 * (i) / 1024)

// The least and greatest finite sample, each as a code that is larger the further out it is.
typedef struct {
  unsigned long long least, greatest; // 0: none
} Extent;

// Edge i is stretch * (start + i * step), but never above `high`, and the last is `high`.
typedef struct {
  double start, step, stretch, high;
  double per_step;
  float per_span;    // 1 / (step * (bins - 1))
  unsigned reach;    // by how many bins a product may miss; 0 if by less than half of one
  const void *table; // BY_TABLE: the edges instead, on the device
} Rule;

// `narrow`: the samples, and so the edges, are f32.
static inline Rule rule_of_range(double low, double high, unsigned bins, int narrow) {
  const double stretch = high / 2 - low / 2 < 0x1p1023 ? 1 : 2; // the width may overflow
  const double start = low / stretch, width = high / stretch - start, step = width / bins;
  const double size = -low > high ? -low : high, limit = narrow ? 0x1p100 : 0x1p900;
  // The rounding of the edges, and of the three operations that estimate a sample's place.
  const double miss =
      size * (narrow ? 0x1p-23 : 0x1p-50) / step + bins * (narrow ? 0x1p-22 : 0x1p-50);
  Rule rule = {start, step, stretch, high, 0, 0, bins, 0};
  if (size < limit && step > 1 / limit && miss < bins) {
    rule.per_step = 1 / step;
    rule.per_span = bins > 1 ? (float)(rule.per_step / (bins - 1)) : 0;
    rule.reach = miss < 0.45 ? 0 : (unsigned)miss + 2;
  }
  return rule;
}

static inline double real_of_code(unsigned long long code) {
  double real;
  code = code >> 63 ? code << 1 >> 1 : ~code;
  memcpy(&real, &code, sizeof real);
  return real;
}

// As NumPy, equal ends move apart by a half each; further, if that is lost in rounding.
static inline Rule rule_of_extent(Extent extent, unsigned bins, int narrow) {
  const double largest = 0x1.fffffffffffffp1023;
  double low = extent.least ? real_of_code(~extent.least) : 0;
  double high = extent.greatest ? real_of_code(extent.greatest) : 1;
  if (low == high) {
    const double size = low < 0 ? -low : low, margin = size < 0x1p52 ? 0.5 : size * 0x1p-52;
    low = low - margin < -largest ? -largest : low - margin;
    high = high + margin > largest ? largest : high + margin;
  }
  return rule_of_range(low, high, bins, narrow);
}

enum { FIELD_COUNTS, FIELD_EDGES, FIELD_BELOW, FIELD_ABOVE, FIELD_NAN };

// For histogram_answer, which is compiled once for all histograms.
typedef struct {
  unsigned bins, channels;
  int method, narrow;
} Binning;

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
