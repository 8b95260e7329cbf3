// The short ways to functions, remainders and quotients must round as the C library does.
#include "host/base/number.h"
#include "tests/support/backend.h"

#include <math.h>

static double to_2_5(double x) { return pow(x, 2.5); }
static double to_7_5(double x) { return pow(x, 7.5); }
static double to_minus_1_5(double x) { return pow(x, -1.5); }
static double to_2_25(double x) { return pow(x, 2.25); }
static double to_minus_70(double x) { return pow(x, -70); }

// Two libraries may round otherwise if the true value is this near the middle between two f32s.
static bool is_in_doubt(double value) {
  return (float)(value * (1 - 0x1p-50)) != (float)(value * (1 + 0x1p-50));
}

static bool is_hard(double value) {
  return fabs(value) > 0x1p-126 && (float)(value * (1 - 0x1p-38)) != (float)(value * (1 + 0x1p-38));
}

// Special values; then any bits, usual sizes, and values whose results are hard to round.
static float *arguments_for(double (*function)(double), size_t count) {
  static const float specials[] = {0,      -0.0F,    1,         -1,       4,         10,
                                   1000,   INFINITY, -INFINITY, NAN,      0x1p-149F, -0x1p-149F,
                                   -86.9F, -87.5F,   -103.9F,   -104.1F,  88.7F,     88.8F,
                                   9.01F,  9.02F,    0x1p-12F,  0x1p-13F, 3.4e38F,   0x1p-126F};
  enum { HARD = 100 };
  float *values = allocate(count * sizeof *values);
  memcpy(values, specials, sizeof specials);
  for (size_t i = LENGTH(specials); i < count - HARD; i++)
    values[i] = (float)(i % 2 ? real_from_bits(F32, random_bits()) : 24 * random_share() - 12);
  for (size_t i = count - HARD; i < count; i += is_hard(function(values[i])))
    values[i] = (float)(0.3 + 3 * random_share());
  return values;
}

TEST(results_have_the_bits_of_the_rounded_f64_function) {
  static const struct {
    const char *map;
    double (*function)(double);
  } cases[] = {{"log(x)", log},       {"log2(x)", log2},        {"log10(x)", log10},
               {"exp(x)", exp},       {"tanh(x)", tanh},        {"x^2.5", to_2_5},
               {"x^7.5", to_7_5},     {"x^-1.5", to_minus_1_5}, {"x^2.25", to_2_25},
               {"x^-70", to_minus_70}};
  size_t count = is_exhaustive() ? 1 << 20 : 1 << 14;
  EACH(known, cases) {
    const float *values = arguments_for(known->function, count);
    // A group of one element has that as its greatest.
    gpuprim_plan *plan = plan_of(
        format("input.type=f32;input.shape=%zu,1;reduce.axis=1;reduce.ops=max;reduce.map=%s", count,
               known->map));
    const double *found = field_of(compute(plan, F32, values, count, 0), "max").values;
    for (size_t i = 0; i < count; i++) {
      double exact = known->function(values[i]), wanted = (float)exact;
      if (isnan(wanted)
              ? !isnan(found[i])
              : real_to_bits(F64, found[i]) != real_to_bits(F64, wanted) && !is_in_doubt(exact))
        FAIL_TEST("%s of %a is %a, not %a", known->map, values[i], found[i], wanted);
    }
  }
}

// Near multiples of the divisor, where a rounded quotient is one too many or too few.
TEST(remainders_have_the_bits_of_fmod) {
  enum { COUNT = 4096 };
  static const float divisors[] = {3, -49, 0.1F, 0x1p-140F, 3e38F};
  gpuprim_plan *plan = plan_of("input.type=f32;input.shape=4096,1;reduce.axis=1;reduce.ops=max;"
                               "reduce.map=x % 1.5");
  float *values = allocate(COUNT * sizeof *values);
  EACH(divisor, divisors) {
    assert_ok(
        gpuprim_plan_set(plan, "reduce.map", format("x %% %s", numeral_of_real(*divisor).text)));
    for (size_t i = 0; i < COUNT; i++) {
      float multiple = *divisor * (float)((int32_t)random_bits() >> random_bits() % 32) / 2;
      values[i] = i % 4 ? nextafterf(multiple, multiple * (float)(i % 4 - 1))
                        : (float)real_from_bits(F32, random_bits());
    }
    const double *found = field_of(compute(plan, F32, values, COUNT, 0), "max").values;
    for (size_t i = 0; i < COUNT; i++) {
      float rest = fmodf(values[i], *divisor);
      rest = rest == 0 ? copysignf(0, *divisor) : rest + ((rest < 0) != (*divisor < 0)) * *divisor;
      if (isnan(rest) ? !isnan(found[i]) : real_to_bits(F64, found[i]) != real_to_bits(F64, rest))
        FAIL_TEST("%a %% %a is %a, not %a", values[i], *divisor, found[i], rest);
    }
  }
}

// A divisor whose bits are all ones has the worst inverse.
TEST(quotients_by_a_number_are_correctly_rounded) {
  enum { COUNT = 4096 };
  static const double divisors[] = {3,        -255, 0.1, 0x1.fffffep5, 0x1.fffffffffffffp0,
                                    0x1p-140, 3e38, 0};
  for (Type type = F32; type <= F64; type++) {
    gpuprim_plan *plan = plan_of(
        format("input.type=%s;input.shape=4096,1;reduce.axis=1;reduce.ops=max;reduce.map=x / 1.5",
               type_name(type)));
    void *values = random_elements(type, COUNT);
    for (size_t i = 0; i < COUNT; i += 2)
      set_bits_at(type, values, i, i < 4 ? real_to_bits(type, i ? -0.0 : 0) : random_bits());
    EACH(divisor, divisors) {
      assert_ok(
          gpuprim_plan_set(plan, "reduce.map", format("x / %s", numeral_of_real(*divisor).text)));
      const double *found = field_of(compute(plan, type, values, COUNT, 0), "max").values;
      for (size_t i = 0; i < COUNT; i++) {
        double x = real_from_bits(type, bits_at(type, values, i)),
               wanted = type == F32 ? (float)x / (float)*divisor : x / *divisor;
        if (isnan(wanted) ? !isnan(found[i])
                          : real_to_bits(F64, found[i]) != real_to_bits(F64, wanted))
          FAIL_TEST("%a / %a is %a, not %a", x, *divisor, found[i], wanted);
      }
    }
  }
}
