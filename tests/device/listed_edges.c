// The kernels' shortcuts among listed edges: the guide table, even lists, and moved edges.
#include "host/base/number.h"
#include "tests/support/backend.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "kernels/common/guide.h"

enum { FAMILIES = 9, FEW_EDGES = 41 };

// Edge i of so many, in no order. `size` is the greatest that the type has.
static double edge_of_family(int family, unsigned i, unsigned count, double size) {
  switch (family) {
  case 0:
    return i * 0.25 - 3;
  case 1:
    return 2000 * random_share() - 1000;
  case 2:
    return pow(size, 2.0 * i / count - 1);
  case 3:
    return (i % 2 ? -1 : 1) * pow(size, random_share());
  case 4: // all but the ends in one cell, and some the same
    return i < 2 ? (i - 0.5) * 2e6 : 7 + (double)(random_bits() % 20) * FLT_EPSILON;
  case 5: // times
    return fmin(size / 2, 1.7e18) * (1 + 1e-6 * random_share());
  case 6:
    return i < 2 ? (i - 0.5) * INFINITY : (double)(random_bits() % 100) - 50;
  case 7: // beyond the type
    return (i - count / 2.0) / count * fmin(8 * size, DBL_MAX);
  default:
    return i % 3 ? 0 : -0.0;
  }
}

static int by_value(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static uint64_t bits_near(Type type, double value, int step) {
  if (!type_is_real(type)) {
    Wide whole = (Wide)fmax(fmin(value, 0x1p70), -0x1p70) + step;
    return (uint64_t)MAX(MIN(whole, integer_greatest(type)), integer_least(type));
  }
  value = real_from_bits(type, real_to_bits(type, value));
  return real_to_bits(type, step && isfinite(value) ? real_next(type, value, step > 0) : value);
}

// There are at least so many samples.
static void check_samples(Type type, const double *edges, unsigned count, const char *more,
                          size_t least) {
  size_t length = MAX(4 * count + 3, least);
  void *data = random_elements(type, length);
  Text list = {0};
  for (unsigned i = 0; i < count; i++) {
    text_printf(&list, "%s ", numeral_of_real(edges[i]).text);
    for (int step = -1; step <= 1; step++)
      set_bits_at(type, data, 4 * i + 1 + step, bits_near(type, edges[i], step));
  }
  set_bits_at(type, data, length - 3, bits_near(type, -INFINITY, 0));
  set_bits_at(type, data, length - 2, bits_near(type, INFINITY, 0));
  set_bits_at(type, data, length - 1, bits_near(type, type_is_real(type) ? NAN : 0, 0));
  const char *settings =
      format("kernel.items_per_thread=1;histogram.edges=%s%s", text_string(&list), more);
  text_free(&list);
  compute_verified(settings, type, data, length, 0);
}

static void check_edges(Type type, const double *edges, unsigned count, const char *more) {
  check_samples(type, edges, count, more, 0);
}

static const double *edges_of_family(Type type, int family, unsigned count) {
  double size = type == F64 ? 1e300 : type == F32 ? 1e38 : (double)integer_greatest(type);
  double *edges = allocate(count * sizeof *edges);
  for (unsigned i = 0; i < count; i++)
    edges[i] = edge_of_family(family, i, count, size);
  qsort(edges, count, sizeof *edges, by_value);
  return edges;
}

static void check_family(Type type, int family, unsigned count) {
  check_edges(type, edges_of_family(type, family, count), count, "");
}

TEST(samples_on_and_beside_edges_of_every_spacing) {
  need_kernels();
  static const Type types[] = {F32, F64, I32, I64, U64};
  EACH(type, types) {
    for (int round = 0; round < 3 * FAMILIES; round++)
      check_family(*type, round % FAMILIES, FEW_EDGES);
  }
}

TEST(a_guide_that_does_not_fit_in_shared_memory) {
  need_kernels();
  for (int family = 0; family < FAMILIES; family++) {
    check_family(F32, family, 20001);
    // Integers are never split by value, so they use this guide on any device.
    check_family(I32, family, 20001);
  }
}

// Where a device has few multiprocessors, the samples beside the edges are enough for a split. With
// 16,385 bins the last part has one of its own, and with 20,480 it overlaps none.
TEST(samples_split_among_very_many_edges) {
  need_kernels();
  size_t least = getenv("STANDIN_DEVICE") ? 0 : 1 << 20;
  for (int family = 0; family < FAMILIES; family++) {
    check_samples(F32, edges_of_family(F32, family, 16386), 16386, "", least);
    check_samples(F64, edges_of_family(F64, family, 20481), 20481, ";histogram.where=x != 7",
                  least);
  }
}

TEST(the_longest_guide_with_cells_of_16_bits) {
  need_kernels();
  for (int family = 0; family < FAMILIES; family++)
    check_family(F32, family, MOST_BINS_OF_NARROW_GUIDE + 1);
}

TEST(whole_edges_that_f64_cannot_tell_apart) {
  static const int64_t start = 1700000000000000000;
  const int64_t times[] = {start - 1, start, start + 2, start + 3, start + 9, start + 10, -start};
  const gpuprim_result *result = compute_verified(
      "histogram.edges=1700000000000000000 1700000000000000003 1700000000000000009", I64, times,
      LENGTH(times), 0);
  assert_string_equal(text_of(result, "below"), "2");
  assert_string_equal(text_of(result, "counts"), "2 2");
  assert_string_equal(text_of(result, "above"), "1");
}

// A run of f32s shares each logarithm, so the samples walk across the place where it changes.
static void check_logarithm(const char *map, double base, const char *bins, int low, int high) {
  enum { WALK = 90 };
  static const float specials[] = {0, -0.0F, -1, -0x1p-149F, 0x1p-149F, INFINITY, -INFINITY, NAN};
  size_t count = LENGTH(specials);
  float *data = allocate(sizeof specials + (size_t)(high - low + 1) * 2 * WALK * sizeof *data);
  memcpy(data, specials, sizeof specials);
  for (int power = low; power <= high; power++)
    for (int step = -WALK; step < WALK; step++)
      set_bits_at(F32, data, count++, real_to_bits(F32, pow(base, power)) + step);
  compute_verified(format("histogram.map=%s;histogram.%s", map, bins), F32, data, count, 0);
}

TEST(the_edges_of_a_logarithm_are_moved_exactly) {
  need_kernels();
  check_logarithm("log10(x)", 10, "bins=60;histogram.range=-30,30", -31, 31);
  check_logarithm("log10(x)", 10, "bins=60;histogram.range=-60,60", -40, 38);
  check_logarithm("log10(x)", 10, "bins=60;histogram.range=100,160", 30, 38);
  check_logarithm("log2(abs(x))", 2, "edges=-inf -140 -3 0 0 7 inf", -140, 8);
  check_logarithm("log2(abs(x))", 2, "bins=40;histogram.range=-20,20", -21, 21);
  check_logarithm("log(x)", M_E, "edges=-50 -3 0 1 2 7 80", -51, 81);
}

// A list that is even but for one edge must not be taken for a range.
static void check_even_list(Type type, const char *more, double low, double high, int moved) {
  double edges[FEW_EDGES];
  for (int i = 0; i < FEW_EDGES; i++)
    edges[i] = i + 1 == FEW_EDGES ? high : low + i * ((high - low) / (FEW_EDGES - 1));
  if (moved >= 0)
    edges[moved] = type_is_real(type) ? real_next(type, (float)edges[moved], true)
                                      : nextafter(edges[moved], INFINITY);
  check_edges(type, edges, FEW_EDGES, more);
}

TEST(an_even_list_and_one_that_is_nearly_even) {
  need_kernels();
  static const Type types[] = {F32, F64, I32};
  static const int moved[] = {-1, 1, FEW_EDGES / 2, FEW_EDGES - 2};
  EACH(type, types) {
    EACH(at, moved) {
      check_even_list(*type, "", -80, 80, *at);
      check_even_list(*type, "", 0.1, 977.3, *at);
    }
  }
  EACH(at, moved) { check_even_list(F32, ";histogram.edge_type=f64", -0.7, 0.3, *at); }
}

// Each dimension's tables follow those of the one before, on the device and in shared memory.
TEST(tables_of_several_dimensions_and_of_other_kernels) {
  need_kernels();
  static const char *const jobs[] = {
      "dimension.a.map=log2(x);dimension.a.edges=-9 -2 -1.5 0;dimension.b.map=x * 7 % 1;"
      "dimension.b.bins=5;dimension.b.range=0.1,0.9;dimension.c.map=x * 100 % 3;"
      "dimension.c.edges=0 0.1 2 2.5;kernel.slow_f64=yes",
      "histogram.map=log10(x);histogram.bins=9;histogram.range=-3,0;histogram.weights=log10(x);"
      "histogram.sums2=yes",
      "dimension.a.map=log(x);dimension.a.edges=-3 -1 0;dimension.b.map=log(x);dimension.b.bins=4",
      "histogram.map=log(x);histogram.edges=-5 -1 -0.5 0;histogram.axis=1;input.shape=10,900"};
  EACH(job, jobs) {
    run_verified(format("histogram;input.type=f32;input.generate=random;input.low=-0.1;input.high="
                        "1.1;input.count=9000;%s",
                        *job),
                 0);
  }
}

TEST(a_live_plan_moves_its_new_edges) {
  static const float values[] = {0.5F, 2, 20, 200, 300};
  gpuprim_plan *plan =
      plan_of("input.type=f32;histogram.map=log10(x);histogram.bins=2;histogram.range=0,2");
  assert_string_equal(text_of(compute(plan, F32, values, 5, 0), "counts"), "1 1");
  assert_ok(gpuprim_plan_set(plan, "histogram.range", "-1, 3"));
  assert_string_equal(text_of(compute(plan, F32, values, 5, 0), "counts"), "2 3");
  assert_refused(gpuprim_plan_set(plan, "histogram.map", "log2(x)"), "other kernels");
}
