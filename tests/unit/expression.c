// Expected values are NumPy 2's.
#include "host/expression/loader.h"
#include "tests/support/backend.h"

static void release(void *loader) { loader_free(loader); }

static Status parse(const char *text, Type type, Loader **loader) {
  Config *config = config_of("define.N=2^20;define.half=0.5;define.Two=2.0");
  assert_ok(gpuprim_config_set(config, "reduce.map", text));
  *loader = keep(allocate(sizeof **loader), release);
  Code code = {0};
  Status status = loader_open(*loader, &(Variables){1, {"x"}, .types = {type}}, config, &code);
  if (status == OK && (status = loader_add_map(*loader, config)) == OK)
    loader_define(*loader, &code);
  text_free(&code.macros);
  return status;
}

typedef struct {
  Type type;
  double x;
  const char *text, *value;
} Known;

static void check(const Known *known) {
  Loader *loader;
  Items items;
  assert_ok(parse(known->text, known->type, &loader));
  loader_read(loader, (Elements){.data = elements_of(known->type, &known->x, 1)}, 0, 1, &items);
  Numeral got = numeral_of(*loader->values, scalar_of_lane(*loader->values, *items.values));
  if (strcmp(got.text, known->value) != 0)
    FAIL_TEST("%s at %g is %s, not %s", known->text, known->x, got.text, known->value);
}

TEST(precedence_is_python_s) {
  static const Known cases[] = {{I32, 3, "-x^2", "-9"},
                                {I32, 3, "2**x**2", "512"},
                                {I32, 2, "x^-1", "0.5"},
                                {I32, 3, "1 + 2 * x - 4 - 1", "2"},
                                {I32, 4, "x & 1 == 0", "1"},
                                {I32, 1, "x << 2 + 1 | 1", "9"},
                                {I32, 5, "0 < x < 3", "0"},
                                {I32, 2, "3 > x > 1 != 0", "1"},
                                {I32, 5, "!x == 3", "1"},
                                {I32, 5, "x || 0 && 0", "1"},
                                {I32, 5, "not x > 9 and x or 0", "1"},
                                {I32, 0, "x ? 1 : x - 1 ? 2 : 3", "2"},
                                {I32, 7, "min(9, x, 8) + max(x, 1)", "14"}};
  EACH(known, cases) { check(known); }
}

TEST(integers_are_64_bits_wide) {
  static const Known cases[] = {{U8, 200, "x * x - 2^16", "-25536"},
                                {I8, 3, "x / 2", "1.5"},
                                {I32, -7, "x % 3", "2"},
                                {I32, 7, "x % -3", "-2"},
                                {I32, 0, "7 % x", "0"},
                                {I64, -0x1p63, "x % -1", "0"},
                                {I64, -0x1p63, "abs(x)", "-9223372036854775808"},
                                {I64, 0x1p62, "x * 4 + 1", "1"},
                                {I32, -8, "x >> 1", "-4"},
                                {I32, -8, "x >> 64", "-1"},
                                {I32, 1, "x << 64", "0"},
                                {I32, 1, "x << -1", "0"},
                                {I32, 6, "xor(x, 3)", "5"},
                                {I32, 7, "floor(x)", "7"},
                                {I64, 0x1p53, "x + 1 == 9007199254740992", "0"},
                                {U64, 0x1p63, "x > -1", "1"},
                                {U64, 0, "x - 1 == 2^64 - 1", "1"},
                                {U64, 0, "x - 1 < 2^64", "1"},
                                {U64, 0, "x - 1 == -1", "0"},
                                {I64, -1, "x == 0xffffffffffffffff", "0"},
                                {I32, 2, "x^2^64", "inf"},
                                {I64, 0x1p40, "(2^64)^x", "inf"},
                                {U64, 0x1p63, "x >> 62", "2"}};
  EACH(known, cases) { check(known); }
}

TEST(reals_follow_the_input) {
  static const Known cases[] = {{F32, 0.1, "x == 0.1", "1"},
                                {F32, 0.1, "x == 1 / 10", "1"},
                                {F32, 1, "x / 3", "0.3333333432674408"},
                                {F16, 1, "x / 3", "0.3333333432674408"},
                                {F64, 1, "x / 3", "0.3333333333333333"},
                                {F32, 0x1p24, "x + 1", "16777216.0"},
                                {F64, -1, "x % 0.75", "0.5"},
                                {F64, 3, "x % -3", "-0.0"},
                                {F64, 1, "x % 0", "nan"},
                                {F64, 0, "max(1, x / x)", "nan"},
                                {F64, 0, "min(x, -x)", "-0.0"},
                                {F64, 0, "isinf(1 / x) + isnan(x / x) + isfinite(x)", "3"},
                                {F64, 9, "x^0.5", "3.0"},
                                {F64, -2, "pow(x, -3)", "-0.125"},
                                {F32, 1000, "log10(x)", "3.0"},
                                {F64, -1.5, "ceil(x)", "-1.0"},
                                {F64, 1, "x * pi", "3.141592653589793"},
                                {F64, 1, "x < inf", "1"},
                                {F64, 1, "x * 2^200", "1.6069380442589903e+60"}};
  EACH(known, cases) { check(known); }
}

TEST(round_goes_to_even_and_reals_can_change_width) {
  static const Known cases[] = {{F32, 2.5, "round(x)", "2.0"},
                                {F64, 3.5, "round(x)", "4.0"},
                                {F64, -0.5, "round(x)", "-0.0"},
                                {F64, 0x1p52 + 1, "round(x)", "4503599627370497.0"},
                                {I64, 0x1p62, "round(x + 1)", "4611686018427387905"},
                                {F32, 1, "f64(x) / 3", "0.3333333333333333"},
                                {F32, 0x1p24, "f64(x) + 1", "16777217.0"},
                                {F64, 0.1, "f32(x)", "0.10000000149011612"},
                                {F64, 1e300, "f32(x)", "inf"},
                                {I32, 0x1p24 + 1, "f32(x)", "16777216.0"},
                                {F8E4M3, 1, "x / 3", "0.3333333432674408"}};
  EACH(known, cases) { check(known); }
}

TEST(defined_names_keep_their_case_and_kind) {
  static const Known cases[] = {{I32, 1, "x + N", "1048577"},
                                {I32, 3, "x * half", "1.5"},
                                {I32, 3, "x * Two", "6.0"},
                                {I32, 3, "x + 1K", "1027"}};
  EACH(known, cases) { check(known); }
  assert_refused(gpuprim_config_set(config_of(""), "define.a b", "1"), "no name");
  assert_refused(gpuprim_config_set(config_of(""), "define.A", "1; asm()"), "not a number");
}

// The values are from tables of the normal distribution.
TEST(normcdf_keeps_its_digits_in_the_tail) {
  static const Known cases[] = {
      {F64, 0, "normcdf(x)", "0.5"},
      {F64, 1.96, "abs(normcdf(x) - 0.9750021048517795) < 2e-16", "1"},
      {F64, -30, "abs(normcdf(x) / 4.906713927148187e-198 - 1) < 1e-15", "1"}};
  EACH(known, cases) { check(known); }
}

TEST(errors_point_at_the_column) {
  static const char *const cases[][2] = {
      {"x = 3", "column 3: a lone = is no operator: to compare, write =="},
      {"1 + sinn(x)", "column 5: unknown function 'sinn': did you mean 'sin'?"},
      {"cuberoot(x)", "xor, sqrt, pow, exp, log,"},
      {"X > 1", "column 1: unknown name 'X': did you mean 'x'?"},
      {"two", "did you mean 'Two'?"},
      {"(x > 1", "column 7: expected an operator or ), but the expression ends"},
      {"x); asm(\"trap\"", "column 2: expected an operator\n    x); asm(\"trap\"\n     ^"},
      {"x & 1", "column 3: & needs integers"},
      {"2x", "column 1: not a number"},
      {"x > 1,5", "column 6"},
      {"x ? 1", "column 6"},
      {"2 * !x", "column 5: a negation"},
      {"min(x)", "two arguments or more"},
      {"abs(x, 1)", "abs takes one argument"},
      {"x +", "column 4"},
  };
  Loader *loader;
  EACH(known, cases) { assert_refused(parse((*known)[0], F32, &loader), (*known)[1]); }
  assert_refused(parse("x ? x : -1", U64, &loader), "-1.0");
}

static const char *repeated(const char *piece, int times, const char *end) {
  Text text = {0};
  while (times--)
    text_printf(&text, "%s", piece);
  text_printf(&text, "%s", end);
  return keep(text.data, free);
}

TEST(length_and_nesting_are_limited) {
  Loader *loader;
  check(&(Known){I32, 1, repeated("x == 7 || ", 600, "x"), "1"});
  check(&(Known){I32, 1, repeated("(", 64, repeated("x", 1, repeated(")", 64, ""))), "1"});
  static const char *const nestings[] = {"(", "-", "!", "x^", "abs(", "x?x:"};
  EACH(piece, nestings) {
    assert_refused(parse(repeated(*piece, 3000, "x"), I32, &loader), "64 levels");
  }
  assert_refused(parse(repeated("x+", 3000, "x"), I32, &loader), "2048 operators");
  assert_refused(parse(repeated("1+", 9000, "x"), I32, &loader), "16384 characters");
}
