#include "host/base/number.h"
#include "host/base/decimal.h"
#include "tests/support/harness.h"

#include <math.h>
#include <stdio.h>

static Number parsed(const char *text) {
  Number number;
  if (!number_parse(text, strlen(text), &number))
    FAIL_TEST("'%s' was refused", text);
  return number;
}

TEST(whole_numbers_are_exact) {
  static const char *const cases[][2] = {{"0", "0"},
                                         {"+7", "7"},
                                         {"010", "10"},
                                         {"1_000_000", "1000000"},
                                         {"2.5e6", "2500000"},
                                         {"1.024E3", "1024"},
                                         {"100e-2", "1"},
                                         {"2 ^ 20", "1048576"},
                                         {"2**10", "1024"},
                                         {"-2^7", "-128"},
                                         {"1k", "1024"},
                                         {"1.5K", "1536"},
                                         {"64 MiB", "67108864"},
                                         {"1t", "1099511627776"},
                                         {"0xFF", "255"},
                                         {"0e999999999999", "0"},
                                         {"2^64", "18446744073709551616"},
                                         {"9007199254740993", "9007199254740993"},
                                         {"1.8446744073709551615e19", "18446744073709551615"}};
  EACH(pair, cases) {
    assert_true(parsed((*pair)[0]).is_whole);
    assert_string_equal(numeral_of_whole(parsed((*pair)[0]).whole).text, (*pair)[1]);
  }
}

TEST(reals_are_not_whole) {
  static const struct {
    const char *text;
    double value;
  } cases[] = {{"0.1", 0.1},     {"-.5", -0.5},      {"1e-3", 1e-3},      {"2^-3", 0.125},
               {"1e300", 1e300}, {"2^200", 0x1p200}, {"-INF", -INFINITY}, {"1e999", INFINITY}};
  EACH(known, cases) {
    assert_false(parsed(known->text).is_whole);
    assert_true(parsed(known->text).real == known->value);
  }
  assert_true(isnan(parsed("NaN").real));
}

TEST(junk_is_no_number) {
  static const char *const cases[] = {"",   "-",     ".",     "16x",   "1,000",    "1 000", "_1",
                                      "1_", "1e",    "2^",    "^2",    "--1",      "0x",    "1KK",
                                      "K",  "1.2.3", "0x1p3", "2^3^4", "16 -DX=1", "2^0x3"};
  Number number;
  EACH(text, cases) {
    if (number_parse(*text, strlen(*text), &number))
      FAIL_TEST("'%s' was accepted", *text);
  }
}

TEST(reals_print_so_that_they_read_back) {
  assert_string_equal(numeral_of_real(0.1).text, "0.1");
  assert_string_equal(numeral_of_real(2).text, "2.0");
  assert_string_equal(numeral_of_real(-0.0).text, "-0.0");
  assert_string_equal(numeral_of_real(-INFINITY).text, "-inf");
  assert_string_equal(numeral_of_real(-NAN).text, "nan");
  for (int i = 0; i < 10000; i++) {
    double value = real_from_bits(F64, random_bits());
    assert_true(isnan(value) || strtod(numeral_of_real(value).text, NULL) == value);
  }
}

TEST(reals_of_a_moderate_size_print_as_printf_would) {
  for (int i = 0; i < 60000; i++) {
    // Long and short decimals, f32s, which may be ties, and the neighbours of powers of ten.
    double power = pow(10, (int)(random_bits() % 21) - 5), value = power * (random_share() - 0.5);
    value = i % 4 == 1   ? strtod(format("%.*g", i % 16, value), NULL)
            : i % 4 == 2 ? (float)value
                         : value;
    value = i % 40 == 3 ? nextafter(power, i % 3 ? 0 : INFINITY) : i % 40 == 7 ? power : value;
    char wanted[64];
    for (int digits = 15;
         snprintf(wanted, sizeof wanted, "%.*g", digits, value) && strtod(wanted, NULL) != value;)
      digits++;
    assert_string_equal(numeral_of_real(value).text,
                        strpbrk(wanted, ".e") ? wanted : format("%s.0", wanted));
  }
}

TEST(decimals_are_rounded_as_by_strtod) {
  for (int i = 0; i < 100000; i++) {
    uint64_t digits = random_bits() >> random_bits() % 64;
    int exponent = (int)(random_bits() % (2 * DECIMAL_EXPONENT + 1)) - DECIMAL_EXPONENT;
    // Halfway between two f64s, or just beside that.
    if (i % 2) {
      exponent = -(i / 2 % 5);
      digits = (random_bits() >> 11 | 1ULL << 53 | 1) * power_of_five(-exponent) + i % 3 - 1;
    }
    char text[64];
    snprintf(text, sizeof text, "%llue%d", (unsigned long long)digits, exponent);
    if (decimal_to_real(digits, exponent) != strtod(text, NULL))
      FAIL_TEST("%s", text);
  }
}

TEST(the_widest_integers_print) {
  Wide greatest = (Wide)(~(unsigned __int128)0 >> 1);
  assert_string_equal(numeral_of_whole(greatest).text, "170141183460469231731687303715884105727");
  assert_string_equal(numeral_of_whole(-greatest - 1).text,
                      "-170141183460469231731687303715884105728");
  assert_string_equal(numeral_of_whole(parsed("1e19").whole).text, "10000000000000000000");
}

TEST(half_floats_round_to_nearest_even) {
  assert_true(real_from_bits(F16, 0x3c00) == 1 && real_from_bits(F16, 0x7bff) == 65504);
  assert_true(real_from_bits(F16, 0x8001) == -0x1p-24 && real_from_bits(BF16, 0x4049) == 3.140625);
  for (Type type = F16; type <= BF16; type++)
    for (uint64_t bits = 0; isfinite(real_from_bits(type, bits + 1)); bits++) {
      double value = real_from_bits(type, bits), next = real_next(type, value, true);
      assert_int_equal(real_to_bits(type, value), bits);
      assert_int_equal(real_to_bits(type, (value + next) / 2), bits + bits % 2);
    }
}
