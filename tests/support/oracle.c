#include "tests/support/oracle.h"

#include "host/array/result.h"
#include "host/expression/loader.h"
#include "host/io/input.h"
#include "tests/support/backend.h"

#include <float.h>
#include <math.h>

// It holds any 64-bit integer and any f64, and the square of either.
typedef long double Long;

typedef struct {
  const char *settings;
  const Config *config;
  const Result *result;
  bool is_real;
  size_t count; // of the values that `where` takes
  Long *values;
  size_t *positions;
} Case;

static void expect(const Case *test, bool holds, const char *name) {
  if (!holds)
    FAIL_TEST("%.900s: the oracle finds %s wrong: %.200s", test->settings, name,
              text_of(test->result, name));
}

static Long value_of(const gpuprim_field *field, uint64_t i) {
  const Wide *exact = field->exact;
  if (exact && exact[i] != NULL_WHOLE)
    return (Long)exact[i];
  return field->type == GPUPRIM_FIELD_F64   ? ((const double *)field->values)[i]
         : field->type == GPUPRIM_FIELD_U64 ? (Long)((const uint64_t *)field->values)[i]
                                            : (Long)((const Wide *)field->values)[i];
}

// Where the result has such a field. It is null if no value took part.
static void expect_near(const Case *test, const char *name, bool is_null, Long wanted,
                        Long tolerance) {
  const gpuprim_field *field = result_field(test->result, name);
  if (field)
    expect(test, (field->type == GPUPRIM_FIELD_NULL) == is_null, name);
  if (!field || is_null)
    return;
  Long got = value_of(field, 0);
  wanted = field->type == GPUPRIM_FIELD_F64 ? (double)wanted : wanted;
  expect(test,
         got == wanted || (isnan(got) && isnan(wanted)) ||
             (isfinite(wanted) && fabsl(got - wanted) <= tolerance),
         name);
}

static void check_extreme(const Case *test, const char *name, const char *position, int sign) {
  size_t best = 0;
  for (size_t i = 1; i < test->count && !isnan(test->values[best]); i++)
    best = isnan(test->values[i]) || sign * test->values[i] > sign * test->values[best] ? i : best;
  expect_near(test, name, !test->count, test->values[best], 0);
  expect_near(test, position, !test->count, test->positions[best], 0);
}

static void check_reduction(Case *test) {
  size_t nans = 0, count = 0;
  Long sum = 0, size = 0, shift = 0, squares = 0;
  Wide whole_sum = 0;
  bool omits = config_count(test->config, "reduce.nan", 0);
  for (size_t i = 0; i < test->count; i++) {
    nans += isnan(test->values[i]) != 0;
    test->positions[count] = test->positions[i];
    test->values[count] = test->values[i];
    count += !(omits && isnan(test->values[i]));
  }
  test->count = count;
  for (size_t i = 0; i < count; i++) {
    sum += test->values[i];
    size += fabsl(test->values[i]);
    shift += (test->values[i] - test->values[0]) / count;
    whole_sum += test->is_real ? 0 : (Wide)test->values[i];
  }
  for (size_t i = 0; i < count; i++)
    squares +=
        (test->values[i] - test->values[0] - shift) * (test->values[i] - test->values[0] - shift);
  Long var = squares / (count - MIN(count, config_count(test->config, "reduce.ddof", 0)));
  Long error = size * (DBL_EPSILON + count * LDBL_EPSILON) + DBL_TRUE_MIN;
  expect_near(test, "nan_count", false, nans, 0);
  if (test->is_real)
    expect_near(test, "sum", false, sum, error);
  else if (result_field(test->result, "sum"))
    expect(test, *(const Wide *)result_field(test->result, "sum")->values == whole_sum, "sum");
  expect_near(test, "mean", !count, sum / count, error / count + DBL_TRUE_MIN);
  expect_near(test, "var", !count, var, 1e-9 * var + DBL_TRUE_MIN);
  expect_near(test, "std", !count, sqrtl(var), 1e-9 * sqrtl(var) + DBL_TRUE_MIN);
  check_extreme(test, "min", "argmin", -1);
  check_extreme(test, "max", "argmax", 1);
}

static void check_histogram(const Case *test) {
  const gpuprim_field *edges = result_field(test->result, "edges");
  size_t bins = edges->length - 1, channels = result_field(test->result, "below")->length;
  const Setting *range = config_find(test->config, "histogram.range");
  bool is_by_value = !range && !config_find(test->config, "histogram.edges") && !test->is_real;
  bool is_auto = range ? strcasecmp(range->text, "auto") == 0
                       : !is_by_value && !config_find(test->config, "histogram.edges");
  static const char *const names[] = {"counts", "below", "above", "nan"};
  uint64_t *wanted[LENGTH(names)];
  for (size_t i = 0; i < LENGTH(names); i++)
    wanted[i] = allocate(channels * (i ? 1 : bins) * sizeof(uint64_t));
  for (size_t i = 0; i < test->count; i++) {
    Long value = test->values[i], top = value_of(edges, bins);
    size_t channel = test->positions[i] % channels, low = 0, high = bins;
    int outside = isnan(value)                                   ? 3
                  : value > top || (is_by_value && value == top) ? 2
                                                                 : value < value_of(edges, 0);
    expect(test, !(is_auto && outside && isfinite(value)), "edges");
    while (high - low > 1)
      *(value_of(edges, (low + high) / 2) <= value ? &low : &high) = (low + high) / 2;
    wanted[outside][outside ? channel : channel * bins + low]++;
  }
  for (size_t i = 0; i < LENGTH(names); i++) {
    const gpuprim_field *field = result_field(test->result, names[i]);
    expect(test, memcmp(field->values, wanted[i], field_bytes(field)) == 0, names[i]);
  }
}

void check_by_oracle(const char *settings, const void *data, size_t count,
                     const gpuprim_result *result) {
  const Config *config = config_of(settings);
  const Heading heading = {config_op(config)->section, ""};
  const Setting *where = config_find_under(config, &heading, "where");
  Case test = {settings, config, result, .values = allocate((count + 1) * sizeof(Long)),
               .positions = allocate((count + 1) * sizeof(size_t))};
  Type type;
  Loader loader = {0};
  Code code = {0};
  assert_ok(input_configured_type(config, &type));
  assert_ok(loader_open(&loader, &(Variables){.count = 1, .names = {"x"}, .types = {type}}, config,
                        &code));
  assert_ok(loader_add_map(&loader, config));
  loader_define(&loader, &code);
  test.is_real = type_is_real(*loader.values);
  // One value at a time, which shares no loop with the CPU backend.
  for (size_t i = 0; i < count; i++) {
    Scalar value = scalar_at(type, data, i);
    if (where &&
        !scalar_is_true(expression_type(&loader.where), expression_evaluate(&loader.where, &value)))
      continue;
    value = loader.map.steps ? expression_evaluate(&loader.map, &value) : value;
    test.values[test.count] = test.is_real ? value.real : (Long)value.whole;
    test.positions[test.count++] = i;
  }
  loader_free(&loader);
  text_free(&code.macros);
  assert_int_equal(result->info.elements, count);
  assert_int_equal(result->info.left_out, where ? count - test.count : UINT64_MAX);
  if (strcmp(heading.section->name, "histogram") == 0)
    check_histogram(&test);
  else if (strcmp(heading.section->name, "reduce") == 0)
    check_reduction(&test);
  else
    expect_near(&test, "count", false, test.count, 0);
}
