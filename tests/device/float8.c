// The 8-bit reals, against the formulas of the OCP specification.
#include "tests/support/backend.h"
#include "tests/support/reading.h"

static double decoded(Type type, unsigned byte) {
  int bits = type == F8E4M3 ? 3 : 2, bias = type == F8E4M3 ? 7 : 15;
  int fraction = (int)byte % (1 << bits), exponent = (int)(byte & 127) >> bits;
  double size = exponent ? ldexp((1 << bits) + fraction, exponent - bias - bits)
                         : ldexp(fraction, 1 - bias - bits);
  if (type == F8E4M3 ? (byte & 127) == 127 : exponent == 31)
    size = fraction ? NAN : INFINITY;
  return byte & 128 ? -size : size;
}

static double real_of(const gpuprim_result *result, const char *name) {
  return *(const double *)field_of(result, name).values;
}

TEST(every_byte_has_its_value) {
  for (Type type = F8E4M3; type <= F8E5M2; type++) {
    gpuprim_plan *plan = plan_of(
        format("input.type=%s;reduce.ops=sum max;kernel.block_threads=32", type_name(type)));
    for (unsigned byte = 0; byte < 256; byte++) {
      // Enough for some to be read singly, and some in vectors.
      enum { COUNT = 200 };
      const gpuprim_result *result =
          compute(plan, type, memset(allocate(COUNT), (int)byte, COUNT), COUNT, 1);
      double wanted = decoded(type, byte), greatest = real_of(result, "max"),
             sum = real_of(result, "sum");
      if (isnan(wanted) ? !isnan(greatest) || !isnan(sum)
                        : greatest != wanted || sum != COUNT * wanted)
        FAIL_TEST("%s %#x is %g with a sum of %g, not %g", type_name(type), byte, greatest, sum,
                  wanted);
    }
  }
}

// All sums of such values fit in an f64, so a plain one is exact.
TEST(a_sum_of_large_and_small_is_exact) {
  enum { COUNT = 70001 };
  for (Type type = F8E4M3; type <= F8E5M2; type++) {
    uint8_t *bytes = allocate(COUNT);
    double sum = 0;
    for (size_t i = 0; i < COUNT; i++) {
      do
        bytes[i] = (uint8_t)random_bits();
      while (!isfinite(decoded(type, bytes[i])));
      sum += decoded(type, bytes[i]);
    }
    assert_true(real_of(compute_verified("reduce", type, bytes, COUNT, 3), "sum") == sum);
  }
}

TEST(a_checkpoint_and_a_raw_file_hold_them) {
  write_safetensors("x.safetensors",
                    "{\"a\": {\"dtype\": \"F8_E4M3\", \"shape\": [2], \"data_offsets\": [0, 2]}, "
                    "\"b\": {\"dtype\": \"F8_E5M2\", \"shape\": [2], \"data_offsets\": [2, 4]}}",
                    "\x7e\x81\x7b\xfc", 4);
  assert_string_equal(values_of("input.file=x.safetensors;input.tensor=a"), "448.0 -0.001953125");
  assert_string_equal(values_of("input.file=x.safetensors;input.tensor=b"), "57344.0 -inf");
  write_text("x.bin", "\x38\x40\x40\x7f");
  assert_string_equal(
      text_of(run_verified("input.type=f8e4m3;input.file=x.bin;histogram.bins=2", 0), "counts"),
      "1 2");
}
