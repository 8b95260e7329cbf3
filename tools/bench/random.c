// Rows drawn at random, to find the slow jobs that nobody has thought of.
#include "tools/bench/bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LARGE_BYTES = 256 << 20, MOST_RESULTS = 1 << 24 };

static unsigned short state[3];

static bool chance(double share) { return erand48(state) < share; }

// Each order of magnitude is as likely as any other.
static uint32_t size_up_to(double least, double most) {
  return (uint32_t)(least * pow(fmax(most, least) / least, erand48(state)));
}

// Half of all sizes in use are powers of two.
static uint32_t usual_size(double least, double most) {
  uint32_t size = size_up_to(least, most);
  return chance(0.5) ? size : 1U << ilogb(size);
}

#define ONE_OF(Type, ...)                                                                          \
  ((Type[]){__VA_ARGS__})[nrand48(state) % (sizeof((Type[]){__VA_ARGS__}) / sizeof(Type))]
#define WORD_OF(...) ONE_OF(const char *, __VA_ARGS__)

__attribute__((format(printf, 2, 3))) static void set(Row *row, const char *pattern, ...) {
  size_t used = strlen(row->settings);
  if (used)
    row->settings[used++] = ';';
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(row->settings + used, sizeof row->settings - used, pattern, arguments);
  va_end(arguments);
}

static bool has_type(const Row *row, const char *type) { return !strcmp(row->data.type, type); }
static bool is_real(const Row *row) { return strchr(row->data.type, 'f'); }
static bool is_plain(const Row *row) {
  return !strstr(row->settings, "where") && !strstr(row->settings, "map");
}

// The results of groups are checked bit for bit, so they get no transcendental function.
static void draw_expressions(Row *row, const char *section, bool is_exact) {
  if (chance(0.2))
    set(row, "%s.where=%s", section, WORD_OF("x > 1", "x != 0", "0.5 < x < 20"));
  if (chance(0.25))
    set(row, "%s.map=%s", section,
        is_exact || chance(0.5) ? WORD_OF("abs(x)", "x * x", "x / 3 + 1", "sqrt(abs(x))")
                                : WORD_OF("log10(x)", "exp(-x)", "tanh(x)", "sin(x)", "x^1.5"));
}

// Gives the number of groups.
static uint64_t draw_groups(Row *row, const char *section, uint32_t least_group) {
  uint64_t count = row->data.count;
  bool has_rows = chance(0.6);
  row->kind = MATRIX;
  row->offset = chance(0.2);
  uint32_t size = usual_size(least_group, (double)count / 4);
  row->width = has_rows ? size : (uint32_t)(count / size);
  set(row, "%s.axis=%d", section, has_rows);
  return count / size;
}

static void draw_reduction(Row *row) {
  row->fields = WORD_OF("sum", "sum", "absmax", "min max", "mean std", "norm", "argmax");
  set(row, "reduce.ops=%s", row->fields);
  bool has_groups = chance(0.6);
  draw_expressions(row, "reduce", has_groups);
  if (has_groups)
    draw_groups(row, "reduce", row->data.count / MOST_RESULTS + 2);
  if (!strcmp(row->fields, "sum") && is_plain(row) && !has_groups && !has_type(row, "bf16") &&
      !has_type(row, "f8e4m3"))
    row->peer = cub_sum;
  if (!strcmp(row->fields, "sum") && is_plain(row) && has_type(row, "f32") && !row->offset &&
      strstr(row->settings, "axis=1")) {
    row->data.span = row->width;
    row->data.count -= row->data.count % row->width;
    row->peer = cub_row_sums;
  }
}

static void draw_histogram(Row *row) {
  bool has_groups = chance(0.25), is_wide = element_bytes(&row->data) > 2;
  uint32_t bins = usual_size(2, has_groups || element_bytes(&row->data) == 1 ? 256
                                : is_wide                                    ? 1 << 20
                                                                             : 1 << 16);
  row->fields = "counts";
  row->data.span = has_type(row, "f8e4m3") ? row->data.span : bins;
  set(row, "histogram");
  if (chance(0.25))
    row->listed_bins = bins;
  else
    set(row, "histogram.bins=%u;histogram.range=0,%u", bins, row->data.span);
  draw_expressions(row, "histogram", true);
  if (has_groups)
    draw_groups(row, "histogram", (uint32_t)(bins * row->data.count / MOST_RESULTS) + 2);
  else if (!row->listed_bins && is_plain(row) && (is_wide || !is_real(row)))
    row->peer = cub_histogram;
}

static void draw_count(Row *row) {
  row->fields = "count";
  set(row, "count.where=%s", WORD_OF("x == 3", "abs(x) > 2", "x % 3 == 1", "x * x + x < 50"));
  if (chance(0.5))
    draw_groups(row, "count", row->data.count / MOST_RESULTS + 2);
}

static void draw_order(Row *row) {
  bool is_top = chance(0.5);
  row->kind = MATRIX;
  row->width = (uint32_t)row->data.count;
  row->fields = is_top ? "values positions" : "quantiles";
  uint64_t groups = chance(0.5) ? draw_groups(row, is_top ? "topk" : "reduce", 16) : 1;
  if (is_top)
    set(row, "topk.k=%u", size_up_to(1, fmin(4096, (double)row->data.count / (double)groups / 8)));
  else
    set(row, "reduce.quantiles=%s", WORD_OF("0.5", "0.999", "0.25,0.5,0.75"));
}

static void draw_array(Row *row) {
  row->kind = ARRAYS;
  if (chance(0.5)) {
    row->threshold = (float)(row->data.span * ONE_OF(double, 0.5, 0.9, 0.99));
    set(row, "select.where=x > %.9g;select.keep=values", row->threshold);
    row->peer = has_type(row, "f32") ? cub_select : NULL;
    return;
  }
  // Sums of other reals may differ in their last places.
  bool adds = has_type(row, "f32") || !is_real(row);
  set(row, "scan.op=%s", adds ? "sum" : "max");
  if (chance(0.5)) {
    set(row, "scan.axis=%d", chance(0.6));
    row->width = usual_size(2, (double)row->data.count / 4);
  } else if (has_type(row, "f32")) {
    row->peer = cub_scan;
  }
}

// The second half of the data is the values, or the weights.
static void draw_pair(Row *row) {
  bool has_keys = chance(0.5);
  row->kind = INPUTS;
  row->data.count = row->data.count * element_bytes(&row->data) / 4;
  row->data.type = has_keys ? "i32" : "f32";
  row->data.other_type = "f32";
  row->data.other_shape = NORMAL;
  // The peer takes every key for an address.
  row->data.shape = row->data.shape == NORMAL ? UNIFORM : row->data.shape;
  row->data.span = usual_size(2, 1 << 18);
  row->fields = has_keys ? WORD_OF("sum", "min max", "count") : "counts sums";
  if (has_keys)
    set(row, "reduce.by=x;reduce.map=y;reduce.groups=%u;reduce.ops=%s", row->data.span,
        row->fields);
  else
    set(row, "histogram.weights=y;histogram.bins=%u;histogram.range=0,%u", row->data.span,
        row->data.span);
  set(row, "input.y.type=f32");
  row->peer = strstr(row->fields, "sum") ? sums_by_global_atomics : NULL;
}

static void draw(Row *row, bool is_small) {
  typedef void Draw(Row *);
  *row = (Row){.data.type = WORD_OF("f32", "f32", "f32", "bf16", "bf16", "f64", "f8e4m3", "u8",
                                    "u16", "i32")};
  row->data.span = 100;
  row->data.shape = ONE_OF(Shape, UNIFORM, UNIFORM, NORMAL, NORMAL, SKEWED, ZIPF, SORTED, CONSTANT);
  row->data.count = is_small ? 1U << ilogb(size_up_to(1 << 10, 1 << 23))
                             : LARGE_BYTES / element_bytes(&row->data);
  ONE_OF(Draw *, draw_reduction, draw_reduction, draw_reduction, draw_histogram, draw_histogram,
         draw_count, draw_order, draw_array, draw_pair)
  (row);
  char edges[32] = "";
  if (row->listed_bins)
    snprintf(edges, sizeof edges, ", %u uneven bins", row->listed_bins);
  uint64_t width = row->width ? row->width : row->data.count;
  snprintf(row->name, sizeof row->name, "%s, %llu x %llu%s%s: %.110s", row->data.type,
           (unsigned long long)((row->data.count - row->offset) / width), (unsigned long long)width,
           row->offset ? ", unaligned" : "", edges, row->settings);
}

const Row *random_rows(unsigned count, unsigned seed, bool are_small) {
  Row *drawn = allocate((count + 1ULL) * sizeof *drawn);
  memcpy(state, (unsigned short[]){1, (unsigned short)seed, (unsigned short)(seed >> 16)},
         sizeof state);
  for (unsigned i = 0; i < count; i++)
    draw(&drawn[i], are_small);
  drawn[count] = (Row){0};
  return drawn;
}
