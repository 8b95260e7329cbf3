// Fields that are left in the backend's memory have the bits that gpuprim_plan_finish gives.
#include "host/array/result.h"
#include "tests/support/backend.h"

#include <float.h>
#include <math.h>

#define ALL_OPS "reduce.ops=sum mean var std min max argmin argmax nan_count"

static void *poisoned(size_t bytes) {
  return (void *)upload(memset(allocate(bytes), 0x5a, bytes), bytes, 0);
}

static const char *null_as_text(int type) {
  return type == GPUPRIM_FIELD_F64   ? "nan"
         : type == GPUPRIM_FIELD_U64 ? "18446744073709551615"
                                     : "-170141183460469231731687303715884105728";
}

static void check_plan(gpuprim_plan *plan, Type type, const void *data, size_t count) {
  const Result *result = compute(plan, type, data, count, 0);
  const char *names[MOST_FIELDS];
  void *outs[MOST_FIELDS];
  gpuprim_field written[MOST_FIELDS];
  size_t fields = result->info.field_count;
  for (size_t i = 0; i < fields; i++) {
    written[i].size = sizeof *written;
    assert_ok(gpuprim_plan_describe_field(plan, names[i] = result->fields[i].name, &written[i]));
    outs[i] = poisoned(field_bytes(&written[i]));
  }
  assert_ok(gpuprim_plan_write_fields(plan, names, outs, fields, NULL));
  for (size_t i = 0; i < fields; i++) {
    gpuprim_field nearest = result->fields[i], *wanted = &nearest;
    nearest.exact = NULL; // that has a name of its own on the device
    written[i].values = download(outs[i], field_bytes(&written[i]));
    assert_int_equal(written[i].length, wanted->length);
    for (uint64_t at = 0; at < wanted->length; at++)
      assert_string_equal(format("%s %s", names[i], field_numeral(&written[i], at).text),
                          format("%s %s", names[i],
                                 wanted->type == GPUPRIM_FIELD_NULL
                                     ? null_as_text(written[i].type)
                                     : field_numeral(wanted, at).text));
  }
}

static void check(const char *settings, Type type) {
  gpuprim_plan *plan = plan_of(format("input.type=%s;%s", type_name(type), settings));
  static const size_t counts[] = {0, 3, 3003};
  EACH(count, counts) { check_plan(plan, type, random_elements(type, *count), *count); }
}

TEST(reductions) {
  static const Type types[] = {I8, U32, I64, U64, BF16, F64};
  EACH(type, types) {
    check(ALL_OPS ";reduce.ddof=3;reduce.combine=max(a, b);reduce.identity=-inf", *type);
  }
  check("reduce.ops=sum mean;reduce.precision=fast", F32);
  check("reduce.ops=min argmax mean;reduce.where=x > 999", I16);
  check("count.where=x > 0", I32);
}

TEST(histograms) {
  check("histogram.bins=700", I16);
  check("histogram.bins=7;histogram.channels=3", F32);
  check("histogram.bins=9;histogram.range=-1e308, 1e308", F64);
  check("histogram.edges=-1, 0.1, 0.1, inf", F16);
  check("histogram.edges=-1, 0.1, 7", I8);
}

TEST(exact_sums_round_as_on_the_host) {
  gpuprim_plan *plan = plan_of("input.type=f64;reduce.ops=sum mean");
  static const double known[][3] = {
      {1, 0x1p-53, 0},       {1, 0x1p-53, 0x1p-1074},  {-1, -0x3p-53, 0},
      {0x1p-1074, 0, 0},     {DBL_MIN, -0x1p-1074, 0}, {1, -1, -0.0},
      {DBL_MAX, 0x1p970, 0}, {-DBL_MAX, -DBL_MAX, 1},  {INFINITY, 1, 1},
      {-INFINITY, 1, 1},     {INFINITY, -INFINITY, 1}, {NAN, 1, 1}};
  EACH(values, known) { check_plan(plan, F64, *values, 3); }
  // A tie, which the third value breaks from any distance.
  for (int i = 0; i < 300; i++) {
    int power = (int)(random_bits() % 2000) - 1000;
    double values[] = {
        ldexp(random_bits() % 2 ? 1 + random_share() : -1, power), ldexp(1, power - 53),
        ldexp((double)(random_bits() % 3) - 1, power - 54 - (int)(random_bits() % 90))};
    check_plan(plan, F64, values, 3);
    // Digits on the border of a carry, with most of the sum cancelled.
    values[1] = -nextafter(values[0] = ldexp(random_bits() % 2 ? 1 : -1, power / 32 * 32 + 12), 0);
    check_plan(plan, F64, values, 3);
    check_plan(plan, F64, (double[]){values[0], values[2], -values[2] * 0x1p-40}, 3);
  }
}

TEST(a_sum_alone_is_written_by_its_own_launch) {
  static const char *const settings[] = {"", ";kernel.algorithm=multi_pass;kernel.block_threads=32",
                                         ";kernel.cooperative=yes",
                                         ";kernel.max_blocks=1;kernel.block_threads=32"};
  static const size_t counts[] = {0, 5, 300001};
  for (Type type = F32; type <= F64; type++)
    EACH(setting, settings) {
      gpuprim_plan *plan = plan_of(format("input.type=%s;reduce%s", type_name(type), *setting));
      EACH(count, counts) {
        const char *data = upload(random_elements(type, *count), *count * type_size(type), 0);
        void *out = poisoned(sizeof(double));
        assert_ok(gpuprim_plan_compute(plan, data, *count, (const char *[]){"sum"}, &out, 1, NULL));
        gpuprim_field wanted = field_of(finish(plan), "sum");
        assert_ok(gpuprim_plan_update(plan, data, *count, NULL));
        assert_memory_equal(download(out, sizeof(double)), wanted.values, sizeof(double));
      }
    }
}

TEST(the_mean_of_integers_is_rounded_once) {
  uint64_t large[] = {UINT64_MAX, UINT64_MAX - 3072, 1};
  assert_string_equal(
      text_of(compute(plan_of("input.type=u64;reduce.ops=mean"), U64, large, 3, 0), "mean"),
      "1.2297829382473034e+19");
  int32_t *values = allocate(2731 * sizeof *values);
  gpuprim_plan *plan = plan_of("input.type=i32;reduce.ops=mean");
  memset(values, 0, 2731 * sizeof *values);
  // Rounding 1 / 2731 to 64 bits first makes it a tie.
  for (values[0] = -2; values[0] <= 2; values[0]++)
    assert_true(*(const double *)field_of(compute(plan, I32, values, 2731, 0), "mean").values ==
                values[0] / 2731.0);
}

// The sum needs more bits than a double has, but the mean does not.
TEST(the_mean_of_equal_large_integers_is_that_integer) {
  gpuprim_plan *plan = plan_of("input.type=i64;reduce.ops=mean");
  int64_t values[40];
  for (size_t count = 3; count < LENGTH(values); count++) {
    values[0] = (int64_t)(random_bits() >> 11) * (count % 4 == 1 ? -1 : 1);
    for (size_t i = 1; i < count; i++)
      values[i] = values[0];
    assert_true(*(const double *)field_of(compute(plan, I64, values, count, 0), "mean").values ==
                (double)values[0]);
  }
}

TEST(one_call_starts_afresh_and_writes_only_what_is_named) {
  gpuprim_plan *plan = plan_of("input.type=i16;histogram.bins=2;histogram.range=auto");
  const int16_t values[] = {7, 9, 9, 100};
  const char *data = upload(values, sizeof values, 2);
  uint64_t *out = poisoned(3 * sizeof *out);
  for (uint64_t count = 4; count >= 3; count--)
    assert_ok(gpuprim_plan_compute(plan, data, count, (const char *[]){"counts"}, (void *[]){out},
                                   1, NULL));
  assert_memory_equal(download(out, 3 * sizeof *out), ((uint64_t[]){1, 2, 0x5a5a5a5a5a5a5a5a}),
                      3 * sizeof *out);
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_write_fields(plan, (const char *[]){"counts"}, (void *[]){out}, 1, NULL));
  assert_memory_equal(download(out, 2 * sizeof *out), ((uint64_t[]){0, 0}), 2 * sizeof *out);
}

TEST(refusals) {
  char *out = poisoned(16);
  gpuprim_plan *plan = plan_of("input.type=f32;reduce");
  assert_refused(
      gpuprim_plan_write_fields(plan, (const char *[]){"mean"}, (void *[]){out}, 1, NULL),
      "no field 'mean'");
  assert_refused(
      gpuprim_plan_write_fields(plan, (const char *[]){"sum"}, (void *[]){out + 4}, 1, NULL),
      "aligned");
  assert_refused(
      gpuprim_plan_compute(plan, out + 1, 1, (const char *[]){"sum"}, (void *[]){out}, 1, NULL),
      "aligned to 4");
  assert_refused(
      gpuprim_plan_compute(plan_of("input.type=u8;histogram.bins=1;histogram.channels=2"), out, 3,
                           (const char *[]){"nan"}, (void *[]){out}, 1, NULL),
      "do not divide");
  assert_refused(gpuprim_plan_write_fields(plan_of("integrate.f=1;integrate.dimensions=1"),
                                           (const char *[]){"estimate"}, (void *[]){out}, 1, NULL),
                 "only on the host");
}
