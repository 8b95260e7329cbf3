// The kernels evaluate expressions as the CPU does, bit for bit.
#include "tests/support/backend.h"

#include <math.h>

#define PICK(...) pick((const char *[]){__VA_ARGS__}, LENGTH(((const char *[]){__VA_ARGS__})))
static const char *pick(const char *const *choices, size_t count) {
  return choices[random_bits() % count];
}

static const char *any_expression(Type type, int depth);

// Without negative constants, which some operators refuse beside a u64.
static const char *integer_expression(Type type, int depth) {
  if (depth == 0)
    return type_is_real(type) ? PICK("(x > 1)", "(x < 0)", "3", "64")
                              : PICK("x", "x", "x", "0", "3", "63", "2^40");
  const char *a = integer_expression(type, depth - 1),
             *b = integer_expression(type, (int)(random_bits() % depth));
  const char *varying = type_is_real(type) ? "(x < 2)" : "x";
  switch (random_bits() % 5) {
  case 0:
    return format("(%s %s %s)", any_expression(type, depth - 1),
                  PICK("<", "<=", ">", ">=", "==", "!=", "&&", "||"),
                  any_expression(type, depth - 1));
  case 1:
    return format("%s(%s)", PICK("abs", "isnan", "isinf", "isfinite", "floor"), a);
  case 2:
    return format("%s(%s, %s)", PICK("min", "max", "xor"), a, b);
  default:
    return format("((%s + %s) %s %s)", a, varying,
                  PICK("+", "-", "*", "%", "^", "&", "|", "<<", ">>"), b);
  }
}

static const char *any_expression(Type type, int depth) {
  if (depth == 0)
    return PICK("x", "x", "x", "0.1", "3", "pi", "1e30", "1e-30");
  const char *a = any_expression(type, depth - 1),
             *b = any_expression(type, (int)(random_bits() % depth));
  switch (random_bits() % 8) {
  case 0:
    return integer_expression(type, depth);
  case 1:
    return format("%s(%s * x)", PICK("-", "abs", "sqrt", "floor", "ceil"), a);
  case 2:
    return format("(%s ? %s : %s)", integer_expression(type, depth - 1), a, b);
  case 3:
    return format("%s(%s, (x + %s)^%s)", PICK("min", "max"), a, b,
                  PICK("2", "3", "-1", "-2", "0.5"));
  case 4:
    return format("(x * %s + %s)", a, b); // what a compiler would like to fuse
  default:
    return format("(%s %s (x - %s))", a, PICK("+", "-", "*", "/", "%"), b);
  }
}

// An exact sum of the finite values changes if any bit of any of them does.
TEST(random_expressions) {
  enum { COUNT = 3000 };
  static const double special[] = {0,        -0.0,      1,       -1,       2,  64,
                                   0x1p-149, 0x1p-1074, -0x1p63, INFINITY, NAN};
  // On the CPU this would compare the evaluator with itself; it still serves to compile the text.
  for (int round = 0; round < (is_exhaustive() ? 3 : 1); round++)
    for (Type type = 0; type < TYPE_COUNT; type++) {
      void *data = random_elements(type, COUNT);
      size_t specials = LENGTH(special) - (type_is_real(type) ? 0 : 2);
      memcpy(data, elements_of(type, special, specials), specials * type_size(type));
      const char *text = (round + type) % 3 || type_is_real(type) ? any_expression(type, 4)
                                                                  : integer_expression(type, 4);
      compute_verified(
          format("reduce.ops=sum nan_count;reduce.nan=omit;reduce.where=!isinf(%s);reduce.map=%s;"
                 "kernel.block_threads=64;kernel.items_per_thread=1",
                 text, text),
          type, data, COUNT, 0);
    }
  need_kernels();
}

TEST(comparisons_below_at_and_above_equality) {
  static const Type types[] = {I32, U64, F32, F64};
  EACH(type, types) {
    gpuprim_plan *plan = plan_of(
        format("input.type=%s;reduce.ops=max;kernel.items_per_thread=1;reduce.map=(x < 3) + "
               "2 * (x <= 3) + 4 * (x > 3) + 8 * (x >= 3) + 16 * (x == 3) + 32 * (x != 3)",
               type_name(*type)));
    for (int x = 2; x <= 4; x++)
      assert_string_equal(
          text_of(compute(plan, *type, elements_of(*type, (double[]){x}, 1), 1, 0), "max"),
          x == 2   ? "35"
          : x == 3 ? "26"
                   : "44");
  }
}

// Random expressions seldom meet small operands of each sign, or equal ones.
TEST(operators_on_every_pair_of_small_operands) {
#define A "(x % 16 - 8)"
#define B "(floor(x / 16) - 8)"
#define WHOLE_B "((x >> 4) - 8)"
  static const struct {
    Type type;
    const char *map;
  } cases[] = {{I32, "(x + 1) * (" A " % " WHOLE_B " + 3 * " A " ^ " WHOLE_B " + 5 * (" A
                     " << " WHOLE_B ") + 7 * (" A " >> " WHOLE_B ") + 11 * min(" A ", " WHOLE_B
                     ") + 13 * max(" A ", " WHOLE_B ") + 17 * abs" A ")"},
               {F64, "(x + 1) * (" A " % " B " + 11 * min(" A ", " B ") + 13 * max(" A ", " B
                     ") + 17 * abs" A " + (" A " + 0.5)^-2 + " B "^3)"}};
  double pairs[256];
  for (size_t i = 0; i < LENGTH(pairs); i++)
    pairs[i] = (double)i;
  EACH(each, cases) {
    compute_verified(format("reduce.nan=omit;kernel.items_per_thread=1;reduce.map=%s", each->map),
                     each->type, elements_of(each->type, pairs, LENGTH(pairs)), LENGTH(pairs), 0);
  }
  need_kernels();
}

TEST(transcendental_functions_agree_within_the_tolerance) {
  const char *settings =
      "reduce.ops=sum min max var;reduce.where=x > 0;kernel.items_per_thread=1;reduce.map="
      "exp(-x) + 2 * log(x) + 3 * log2(x) + 5 * log10(x) + 7 * sin(x) + 11 * cos(x) + "
      "tan(x / 99) + 13 * tanh(x) + 17 * erf(x) + 19 * normcdf(x) + x^1.5";
  for (Type type = F32; type <= F64; type++) {
    gpuprim_field sum = field_of(
        compute_verified(settings, type, elements_of(type, (double[]){2}, 1), 1, 0), "sum");
    assert_true(fabs(*(const double *)sum.values - 58.6834628) < 1e-5);
    compute_verified(settings, type, random_elements(type, 9000), 9000, 0);
  }
}
