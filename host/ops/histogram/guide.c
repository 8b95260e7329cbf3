// Makes the guide table of kernels/common/guide.h for a list of edges.
#include "host/ops/histogram/histogram.h"

#include <float.h>

enum {
  CELLS_A_BIN = 64,    // so that hardly any warp meets a cell with two edges
  FEW_CELLS = 1 << 14, // past them, a table in shared memory has fewer for each bin
  CELLS_A_BIN_IN_L2 = 16,
  LEAST_CELLS_A_BIN = 8,
  SHARED_BYTES = 222 << 10,   // for it and the counters
  MOST_GUIDE_CELLS = 1 << 22, // they stay in L2
  LOOKS = 256,                // pairs of edges that a knee is judged by
  EXACT_WHOLES = 1 << 24,     // of f32
};

// The least sample that passes each edge, as the nearest f64. Any further edges no sample passes.
typedef struct {
  const Binning *binning;
  const Rule *rule;
  unsigned count;
} Thresholds;

// A sample on the last edge has not passed it.
static Thresholds thresholds_of(const Binning *binning, const Rule *rule) {
  bool has_above = rule->is_whole ? rule->last < UINT64_MAX : rule->top < INFINITY;
  unsigned lower =
      rule->is_whole ? MIN((unsigned)(rule->greatest_bin + 1), binning->bins) : binning->bins;
  return (Thresholds){binning, rule, lower + has_above};
}

static double threshold(const Thresholds *all, unsigned i) {
  const Rule *rule = all->rule;
  int samples = all->binning->samples;
  bool is_last = i == all->binning->bins;
  if (rule->is_whole)
    return real_of_code(
        is_last ? rule->last + (rule->least_bin < 0) : ((const uint64_t *)rule->table)[i], samples);
  if (samples == F32_SAMPLES)
    return is_last ? nextafterf((float)rule->top, INFINITY) : ((const float *)rule->table)[i];
  double edge = is_last ? rule->top : ((const double *)rule->table)[i];
  if (samples == F64_SAMPLES)
    return is_last ? nextafter(edge, INFINITY) : edge;
  return is_last ? floor(edge) + 1 : ceil(edge);
}

static float rounded(const Thresholds *all, const Guide *guide, unsigned i) {
  return (float)(threshold(all, i) - guide->origin);
}

// There is a spare cell at each end, so that infinite edges crowd no other.
static void span(Guide *guide, float low, float high, float knee) {
  double least = guide_position(low, knee), width = guide_position(high, knee) - least,
         margin = 1.5 * width / guide->last + fabs(least) * FLT_EPSILON + 1;
  guide->knee = knee;
  guide->per_span = (float)(1 / (width + 2 * margin));
  guide->offset = (float)((margin - least) * guide->per_span);
}

// The share of a cell that neighbours lack of being a cell apart is their chance to meet in one.
static double crowding(const Thresholds *all, const Guide *guide) {
  double sum = 0;
  for (unsigned i = 1; i < all->count; i += all->count / LOOKS + 1) {
    double gap = (double)guide_position(rounded(all, guide, i), guide->knee) -
                 guide_position(rounded(all, guide, i - 1), guide->knee);
    double cells = gap * guide->per_span * guide->last;
    sum += cells < 1 ? 1 - cells : 0;
  }
  return sum;
}

static bool are_small_wholes(const Thresholds *all, unsigned first, unsigned end) {
  return all->binning->samples >= SIGNED_SAMPLES && first < end &&
         threshold(all, first) > -EXACT_WHOLES && threshold(all, end - 1) < EXACT_WHOLES;
}

unsigned guide_cells(unsigned bins) {
  if (bins > MOST_BINS_OF_NARROW_GUIDE)
    return (unsigned)MIN((uint64_t)CELLS_A_BIN_IN_L2 * bins, MOST_GUIDE_CELLS);
  unsigned room = (SHARED_BYTES - 2 * guide_edge_bytes(bins)) / (unsigned)sizeof(uint16_t);
  return MAX(MIN(CELLS_A_BIN * bins, FEW_CELLS), MIN(LEAST_CELLS_A_BIN * bins, room));
}

Guide guide_plan(const Binning *binning, const Rule *rule, bool has_long_samples) {
  Thresholds all = thresholds_of(binning, rule);
  Guide guide = {.last = guide_cells(binning->bins) - 1};
  unsigned first = 0, end = all.count;
  while (first < end && isinf(threshold(&all, first)))
    first++;
  while (first < end && isinf(threshold(&all, end - 1)))
    end--;
  guide.ties_are_exact = binning->samples == F32_SAMPLES || are_small_wholes(&all, first, end);
  double low = first < end ? threshold(&all, first) : 0,
         high = first < end ? threshold(&all, end - 1) : 0;
  // Times lie far from 0, and close together.
  if (has_long_samples && !guide.ties_are_exact && high - low < fabs(low))
    guide.origin = low;
  float least = (float)fmin(fmax(low - guide.origin, -FLT_MAX), FLT_MAX),
        greatest = (float)fmin(fmax(high - guide.origin, -FLT_MAX), FLT_MAX);

  // From even cells to logarithmic ones.
  static const float shares[] = {1, 0x1p-2F, 0x1p-4F, 0x1p-7F, 0x1p-11F, 0x1p-16F, 0x1p-24F, 0};
  int exponent;
  frexpf(fmaxf(fabsf(least), fabsf(greatest)), &exponent);
  Guide best = guide;
  double best_crowding = INFINITY;
  for (size_t i = 0; i < LENGTH(shares) && best_crowding > 0; i++) {
    span(&guide, least, greatest, ldexpf(shares[i], MIN(exponent, FLT_MAX_EXP - 2)));
    double own = crowding(&all, &guide);
    best = own < best_crowding ? guide : best;
    best_crowding = fmin(own, best_crowding);
  }
  return best;
}

static void set_cell(void *cells, unsigned bins, unsigned at, unsigned cell) {
  if (bins <= MOST_BINS_OF_NARROW_GUIDE)
    ((uint16_t *)cells)[at] = (uint16_t)cell;
  else
    ((uint32_t *)cells)[at] = cell;
}

void guide_write(const Binning *binning, const Rule *rule, float *edges) {
  Thresholds all = thresholds_of(binning, rule);
  const Guide *guide = &rule->guide;
  void *cells = (char *)edges + guide_edge_bytes(binning->bins);
  unsigned filled = 0, first_in_cell = 0;
  for (unsigned i = 0; i < all.count; i++) {
    unsigned own = guide_cell(guide, edges[i] = rounded(&all, guide, i));
    first_in_cell = own < filled ? first_in_cell : i;
    for (; filled <= own; filled++)
      set_cell(cells, binning->bins, filled, i * GUIDE_STEP);
    set_cell(cells, binning->bins, own,
             first_in_cell * GUIDE_STEP + (first_in_cell < i ? HAS_MORE_EDGES : HAS_ONE_EDGE));
  }
  for (unsigned i = 0; i < SPARE_EDGES; i++)
    edges[all.count + i] = NAN;
  for (; filled <= guide->last + 1; filled++)
    set_cell(cells, binning->bins, filled, all.count * GUIDE_STEP);
}
