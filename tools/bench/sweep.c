// The rows that look for places where a peer is ahead.
#include "tools/bench/rows.h"

#include <stdio.h>

// The pool has 2^32 bytes. CUB keeps a copy of the bins for each block, so it is spared the most.
enum {
  POOL_POWER = 32,
  LEAST_POWER = 10,
  MOST_BINS_POWER = 24,
  MOST_CUB_POWER = 21,
  DIMENSIONS = 16
};

static Row swept[256];
static size_t row_count;

static void add_sizes(const char *name, Row row) {
  for (int power = LEAST_POWER; element_bytes(&row.data) << power <= 1ULL << POOL_POWER;
       power += 2) {
    row.data.count = 1ULL << power;
    snprintf(row.name, sizeof row.name, "%s, 2^%d", name, power);
    if (row.kind == WRITES)
      snprintf(row.settings, sizeof row.settings, "sobol.dimensions=%d;sobol.points=%llu",
               DIMENSIONS, (1ULL << power) / DIMENSIONS);
    swept[row_count++] = row;
  }
}

static void add_bins(int power) {
  Row *row = &swept[row_count++];
  bool has_cub = power <= MOST_CUB_POWER;
  *row = (Row){.data = {"f32", 1 << 28, 1U << power, UNIFORM},
               .peer = has_cub ? cub_histogram : histogram_by_global_atomics};
  snprintf(row->name, sizeof row->name, "2^%d bins%s", power, has_cub ? "" : ", against atomics");
  snprintf(row->settings, sizeof row->settings, "histogram.bins=2^%d;histogram.range=0 2^%d", power,
           power);
}

#define SIZES(name, text, type, bins, ...)                                                         \
  add_sizes(name, (Row){.settings = text, .data = {type, .span = (bins)}, __VA_ARGS__})

const Row *sweep_rows(void) {
  SIZES("histogram u8", "histogram.bins=256", "u8", 256, cub_histogram);
  SIZES("histogram f32", "histogram.bins=256;histogram.range=0 256", "f32", 256, cub_histogram);
  SIZES("exact sum f32", "reduce", "f32", 1, cub_sum);
  SIZES("exact sum f64", "reduce", "f64", 1, cub_sum);
  SIZES("fast sum f32", "reduce.precision=fast", "f32", 1, cub_sum);
  SIZES("count i32", "count.where=x == 3", "i32", 10, cub_count_threes);
  SIZES("Sobol f32", "", "f32", DIMENSIONS, curand_points, .kind = WRITES);
  for (int power = 1; power <= MOST_BINS_POWER; power++)
    add_bins(power);
  return swept;
}

const Row *width_rows(void) {
  static const unsigned widths[] = {1,   2,   3,    4,    5,     7,     8,       12,     16,  17,
                                    24,  31,  33,   48,   63,    65,    100,     127,    129, 200,
                                    257, 500, 1001, 4097, 10007, 65537, 1000003, 1 << 22};
  static const struct {
    const char *op, *type;
    int axis;
  } works[] = {{"sum", "f32", 1},     {"sum", "f32", 0}, {"absmax", "bf16", 1},
               {"absmax", "bf16", 0}, {"sum", "u8", 1},  {"sum", "u8", 0}};
  for (size_t work = 0; work < sizeof works / sizeof *works; work++)
    for (size_t i = 0; i < sizeof widths / sizeof *widths; i++) {
      Row *row = &swept[row_count++];
      *row = (Row){.data = {works[work].type, .span = widths[i], NORMAL},
                   .kind = MATRIX,
                   .fields = works[work].op};
      row->data.count = (1 << 30) / element_bytes(&row->data) / widths[i] * widths[i];
      snprintf(row->name, sizeof row->name, "%s %s, %s, width %u", works[work].op, works[work].type,
               works[work].axis ? "rows" : "columns", widths[i]);
      snprintf(row->settings, sizeof row->settings, "reduce.ops=%s;reduce.axis=%d", works[work].op,
               works[work].axis);
    }
  return swept;
}
