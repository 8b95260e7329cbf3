// Parses the text in each kind of scope, then evaluates and prints it.
#include "tests/fuzz/target.h"

#include "host/expression/code.h"

#include <math.h>

enum { DIMENSIONS = 3 };

// Evaluating by lanes must give what evaluating one value does.
static void evaluate(const Expression *expression, Scope scope, const Scalar *variables) {
  Lane given[DIMENSIONS], got;
  for (unsigned i = 0; i < DIMENSIONS; i++)
    given[i] = lane_of_scalar(scope.type, variables[i]);
  expression_evaluate_lanes(expression, (const Lane *[]){given, given + 1, given + 2}, 1, &got);
  if (scope.dimensions)
    return;
  Type type = expression_type(expression);
  Lane wanted = lane_of_scalar(type, expression_evaluate(expression, variables));
  INSIST(got.bits == wanted.bits || (type_is_real(type) && isnan(got.real) && isnan(wanted.real)));
}

static void use(const Setting *setting, Scope scope, const Scalar *variables) {
  Expression expression;
  Code code = {0};
  if (accepted(expression_parse(&expression, setting, scope))) {
    evaluate(&expression, scope, variables);
    code_define_expression(&code, "F", &expression);
    INSIST(code.macros.size && strchr(code.macros.data, '\n'));
  }
  text_free(&code.macros);
  expression_free(&expression);
}

static void use_in_all_scopes(const Setting *setting) {
  const Scalar reals[DIMENSIONS] = {{.real = -0.75}, {.real = INFINITY}, {.real = NAN}};
  use(setting, (Scope){{"x", "b"}, I64, .real = F64},
      (Scalar[DIMENSIONS]){{.whole = INT64_MIN}, {.whole = -1}});
  use(setting, (Scope){{"x", "b"}, U64, .real = F64},
      (Scalar[DIMENSIONS]){{.whole = UINT64_MAX}, {.whole = 0}});
  use(setting, (Scope){{"x", "b"}, F32, .real = F32}, reals);
  use(setting, (Scope){.type = F64, .real = F64, .dimensions = DIMENSIONS}, reals);
  accepted(expression_number(setting, NULL, 0, &(Number){0}));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  Config *config;
  char *text = strndup((const char *)bytes, size);
  INSIST(text && gpuprim_config_create(&config) == OK);
  INSIST(gpuprim_config_set(config, "define.N", "7") == OK);
  if (accepted(gpuprim_config_set(config, "reduce.map", text)))
    use_in_all_scopes(config_find(config, "reduce.map"));
  gpuprim_config_destroy(config);
  free(text);
  return 0;
}
