// The path for cards with slow f64, forced on any card, must be as exact as the other.
#include "tests/support/backend.h"

#include <math.h>

#define FORCED "kernel.slow_f64=yes;kernel.block_threads=64;kernel.max_blocks=2;"

enum { COUNT = 40 * 256, KINDS = 9 };

static double value_of_kind(int kind, size_t i) {
  double unit = 2 * random_share() - 1;
  switch (kind) {
  case 0:
    return unit;
  case 1: // any exponent
    return ldexp(unit, (int)(random_bits() % 277) - 149);
  case 2: // a spread of a few last places, far from 0
    return 1e7 + 2 * unit;
  case 3: // the squares underflow
    return ldexp(unit, -100);
  case 4: // subnormals
    return ldexp(unit, -130);
  case 5: // the sums and the squares overflow
    return 3.3e38 * fabs(unit);
  case 6: // a thread's first value is far from all its others
    return i < 256 ? 0.001 * unit : 1000 + unit;
  case 7:
    return i == 777 ? -INFINITY : unit * (i % 64 < 32);
  default:
    return i % 1000 == 500 ? NAN : i == 3 ? INFINITY : unit;
  }
}

static void check_every_kind(Type type, const char *settings) {
  double *values = allocate(COUNT * sizeof *values);
  for (int kind = 0; kind < KINDS; kind++) {
    for (size_t i = 0; i < COUNT; i++)
      values[i] = value_of_kind(kind, i);
    compute_verified(format(FORCED "%s", settings), type, elements_of(type, values, COUNT), COUNT,
                     0);
  }
}

TEST(sums_and_moments) {
  need_kernels();
  check_every_kind(F32, "reduce.ops=sum std norm");
  check_every_kind(BF16, "reduce.ops=sum std norm min max nan_count;reduce.nan=omit");
  check_every_kind(F32, "reduce.precision=fast;reduce.where=x != 0");
  check_every_kind(F32, "reduce.ops=sum var;reduce.axis=1;input.shape=40,256");
}

TEST(even_bins) {
  need_kernels();
  enum { BINS = 70 };
  static const char *const rules[] = {"range=0,0.7", "range=0,0.7;histogram.edge_type=f64",
                                      "range=auto"};
  float values[3 * BINS];
  for (int i = 0; i < 3 * BINS; i++) {
    int edge = i / 3 + 1;
    values[i] = i ? (float)real_from_bits(F32, real_to_bits(F32, 0.01 * edge) + i % 3 - 2) : 0;
  }
  EACH(rule, rules) {
    compute_verified(format(FORCED "histogram.bins=%d;histogram.%s", BINS, *rule), F32, values,
                     LENGTH(values), 0);
  }
}

static bool avoids_f64(const char *architecture, const char *settings) {
  gpuprim_device *device;
  gpuprim_plan *plan;
  gpuprim_kernel_info kernel = {.size = sizeof kernel};
  assert_ok(gpuprim_device_describe(&device, architecture));
  assert_ok(gpuprim_plan_create(
      &plan, config_of(format("input.type=f32;count.where=x;%s", settings)), device, NULL));
  assert_ok(gpuprim_plan_get_kernel(plan, 0, &kernel));
  bool avoids = strstr(kernel.macros, "SLOW_F64");
  assert_ok(gpuprim_plan_destroy(plan));
  assert_ok(gpuprim_device_close(device));
  return avoids;
}

TEST(the_device_chooses_unless_the_config_does) {
  need_kernels();
  assert_true(avoids_f64("sm_89", "kernel.slow_f64=auto"));
  assert_false(avoids_f64("sm_89", "kernel.slow_f64=no"));
  assert_false(avoids_f64("sm_90", "kernel.slow_f64=auto"));
  assert_true(avoids_f64("sm_90", "kernel.slow_f64=yes"));
}
