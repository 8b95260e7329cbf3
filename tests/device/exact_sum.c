// The sum of reals is the true sum, rounded once, however it is computed.
#include "tests/support/backend.h"

#include <float.h>
#include <math.h>

static double real_of(const gpuprim_result *result, const char *name) {
  return *(const double *)field_of(result, name).values;
}

#define assert_same_real(got, wanted)                                                              \
  assert_int_equal(real_to_bits(F64, got), real_to_bits(F64, wanted))

TEST(hard_cases) {
  static const struct {
    Type type;
    double values[5], sum;
  } cases[] = {
      {F32, {0x1p25, 1, -0x1p25, 1}, 2},
      {F32, {FLT_MAX, FLT_MAX, 0x1p-149, -FLT_MAX, -FLT_MAX}, 0x1p-149},
      {F32, {FLT_MAX, FLT_MAX}, 2.0 * FLT_MAX},
      {F32, {-1, -0x1p-53, -0x1p-149}, -1 - 0x1p-52},
      {F32, {1, INFINITY}, INFINITY},
      {F32, {-INFINITY, FLT_MAX}, -INFINITY},
      {F64, {1, 0x1p-53}, 1},                     // a tie, to even
      {F64, {1 + 0x1p-52, 0x1p-53}, 1 + 0x1p-51}, // the same, upward
      {F64, {1, 0x1p-53, 0x1p-1074}, 1 + 0x1p-52},
      {F64, {1, -0x1p-54, -0x1p-1074}, 1 - 0x1p-53},
      {F64, {DBL_MAX, DBL_MAX, -DBL_MAX}, DBL_MAX},
      {F64, {DBL_MAX, 0x1p970}, INFINITY},
      {F64, {DBL_MAX, 0x1p970, -0x1p-1074}, DBL_MAX},
      {F64, {0x1p-1022, -0x1p-1074, -0x3p-1074}, 0x1p-1022 - 0x4p-1074},
      {F64, {-0.0, -0.0}, 0},
      {F64, {-INFINITY, 1}, -INFINITY},
  };
  gpuprim_plan *plans[] = {plan_of("input.type=f32;reduce"), plan_of("input.type=f64;reduce")};
  EACH(known, cases) {
    const void *data = elements_of(known->type, known->values, 5);
    assert_same_real(real_of(compute(plans[known->type == F64], known->type, data, 5, 0), "sum"),
                     known->sum);
  }
  for (Type type = F32; type <= F64; type++) {
    const void *data = elements_of(type, (double[]){NAN, INFINITY, -INFINITY}, 3);
    assert_string_equal(text_of(compute(plans[type == F64], type, data, 2, 0), "sum"), "nan");
    assert_string_equal(
        text_of(compute(plans[type == F64], type, (const char *)data + type_size(type), 2, 0),
                "sum"),
        "nan");
  }
}

// Values of every exponent that cancel in pairs, around whole numbers whose sum 128 bits can hold.
TEST(the_same_bits_under_any_tuning) {
  enum { PAIRS = 40000, COUNT = 3 * PAIRS };
  static const char *const tunings[] = {
      "", "kernel.block_threads=1024;kernel.cooperative=yes",
      "kernel.block_threads=96;kernel.items_per_thread=5",
      "kernel.block_threads=32;kernel.max_blocks=1",
      "kernel.algorithm=multi_pass;kernel.block_threads=32;kernel.items_per_thread=1"};
  for (Type type = F32; type <= F64; type++) {
    double *values = allocate(COUNT * sizeof *values);
    Wide sum = 0;
    for (size_t i = 0; i < PAIRS; i++) {
      double any = real_from_bits(type, random_bits());
      values[i] = isfinite(any) ? any : 0;
      values[COUNT - 1 - i] = -values[i];
      values[PAIRS + i] =
          ldexp((double)(random_bits() % (1 << 24)) - 0x1p23, (int)(random_bits() % 80));
      sum += (Wide)values[PAIRS + i];
    }
    const void *data = elements_of(type, values, COUNT);
    EACH(tuning, tunings) {
      gpuprim_plan *plan = plan_of(format("input.type=%s;reduce;%s", type_name(type), *tuning));
      assert_same_real(real_of(compute(plan, type, data, COUNT, 1), "sum"), (double)sum);
    }
  }
}

// The cube of an f32 is an f64 with all its digits. Values of few exponents fit in a thread's
// registers; those of many do not, and nor do those whose sum overflows on the way.
TEST(narrow_elements_that_become_f64) {
  enum { COUNT = 30001 };
  static const int spreads[] = {1, 20, 250};
  float *values = allocate(COUNT * sizeof *values);
  const char *settings = "reduce.map=f64(x) * x * x * 1.5e194;kernel.block_threads=32;"
                         "kernel.max_blocks=2;kernel.items_per_thread=1";
  EACH(spread, spreads) {
    for (int top = 0; top <= 126; top += 126) {
      for (size_t i = 0; i < COUNT / 2; i++) {
        values[i] = ldexpf(1 + (float)random_share() / 8, top - (int)(random_bits() % *spread));
        values[COUNT - 1 - i] = -values[i];
      }
      values[COUNT / 2] = 0x1p-100F;
      assert_same_real(real_of(compute_verified(settings, F32, values, COUNT, 0), "sum"),
                       0x1p-300 * 1.5e194);
    }
  }
  values[COUNT / 3] = INFINITY;
  assert_same_real(real_of(compute_verified(settings, F32, values, COUNT, 0), "sum"), INFINITY);
  compute_verified("reduce.map=x / 255", U8, random_elements(U8, COUNT), COUNT, 1);
  // Beside a maximum, bytes are added one by one and not counted.
  compute_verified("reduce.map=x / 255;reduce.ops=sum max", U8, random_elements(U8, COUNT), COUNT,
                   1);
}

// Byte b comes 3b times. The first map overflows if it is multiplied by that, and the last is NaN
// for 7.
TEST(bytes_that_become_f64_count_as_often_as_they_come) {
  enum { COUNT = 3 * 255 * 256 / 2 };
  uint8_t *bytes = allocate(COUNT), *next = bytes;
  for (int byte = 0; byte < 256; byte++)
    next = (uint8_t *)memset(next, byte, 3 * (size_t)byte) + 3 * (size_t)byte;
  const gpuprim_result *result =
      compute(plan_of("input.type=u8;reduce.ops=sum absmax;reduce.map=(x == 200) * 1.5e308 - (x == "
                      "100) * 1.5e308 "
                      "- (x == 101) * 1.5e308 + (x == 1) * 1.5e308 + (x == 2) * 0.25"),
              U8, bytes, COUNT, 5);
  assert_same_real(real_of(result, "sum"), 1.5);
  assert_same_real(real_of(result, "absmax"), 1.5e308);
  result = compute(
      plan_of("input.type=u8;reduce.ops=sum count nan_count;reduce.nan=omit;reduce.where=x < 9;"
              "reduce.map=x * (x - 7) / (x - 7) / 2;kernel.block_threads=96"),
      U8, bytes, COUNT, 0);
  assert_same_real(real_of(result, "sum"), 1.5 * (1 + 4 + 9 + 16 + 25 + 36 + 64));
  assert_string_equal(text_of(result, "count"), "87");
  assert_string_equal(text_of(result, "nan_count"), "21");
}

// All ones in the mantissa at a bucket's top, and a last bit at its bottom: the most that one
// thread's buckets can be asked to hold, and a carry in every digit.
TEST(a_long_run_in_one_thread_does_not_round) {
  enum { COUNT = 1 << 21 };
  double *values = allocate(COUNT * sizeof *values);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = i % 61 ? 0x1.fffffep16 : 0x1.000002p1;
  for (Type type = F32; type <= F64; type++)
    compute_verified("reduce.map=x;kernel.block_threads=32;kernel.max_blocks=1", type,
                     elements_of(type, values, COUNT), COUNT, 0);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = i < 128 ? ldexp(1 - 0x1p-53, 53 * (int)(i % 4)) : i < 256 ? 0x1p-53 : -0.1;
  compute_verified("reduce;kernel.block_threads=32;kernel.max_blocks=1", F64, values, 256, 0);
  assert_same_real(real_of(compute_verified("reduce", F64, values + 256, 1 << 20, 0), "sum"),
                   -0.1 * 0x1p20);
}

// The same values, where a block that starts first could take the tiles of all the others.
TEST(an_early_block_takes_no_more_than_it_can_add_exactly) {
  enum { COUNT = 16 * 32 << 13 };
  float *values = allocate(COUNT * sizeof *values);
  // Neighbouring threads' sums nearly cancel, so that a lost bit shows in the rounded total.
  for (size_t i = 0; i < COUNT; i++)
    values[i] = i % 61 ? copysignf(0x1.fffffep16F, i / 4 % 2 ? -1 : 1) : 0x1.000002p1F;
  compute_verified("reduce;kernel.block_threads=32;kernel.max_blocks=16", F32, values, COUNT, 0);
}

TEST(what_is_not_finite_in_one_block_reaches_the_result_and_no_later_one) {
  enum { COUNT = 50000 };
  static const char *const algorithms[] = {"single_pass", "multi_pass"};
  static const struct {
    double early, late;
    const char *sum;
  } cases[] = {{INFINITY, 0, "inf"},
               {0, -INFINITY, "-inf"},
               {INFINITY, -INFINITY, "nan"},
               {0, NAN, "nan"},
               {0.5, -3, "-2.5"}};
  double *values = memset(allocate(COUNT * sizeof *values), 0, COUNT * sizeof *values);
  for (Type type = F32; type <= F64; type++)
    EACH(algorithm, algorithms) {
      gpuprim_plan *plan =
          plan_of(format("input.type=%s;reduce;kernel.block_threads=64;kernel.algorithm=%s",
                         type_name(type), *algorithm));
      EACH(known, cases) {
        values[700] = known->early;
        values[COUNT - 9000] = known->late;
        assert_string_equal(
            text_of(compute(plan, type, elements_of(type, values, COUNT), COUNT, 0), "sum"),
            known->sum);
      }
    }
}

TEST(a_mean_survives_a_sum_that_overflows) {
  const gpuprim_result *result =
      compute_verified("reduce.ops=sum mean", F64, (double[]){DBL_MAX, DBL_MAX}, 2, 0);
  assert_same_real(real_of(result, "sum"), INFINITY);
  assert_same_real(real_of(result, "mean"), DBL_MAX);
}
