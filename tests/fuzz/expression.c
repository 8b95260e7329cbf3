// Parses the text in each kind of scope, then evaluates and prints it.
#include "tests/fuzz/target.h"

#include "host/expression/expression.h"

#include <math.h>

enum { DIMENSIONS = 3 };

static void use(const Setting *setting, Scope scope, const Scalar *variables) {
  Expression expression;
  Text code = {0};
  if (accepted(expression_parse(&expression, setting, scope))) {
    expression_evaluate(&expression, variables);
    expression_print(&expression, "F", &code);
    INSIST(code.size && strchr(code.data, '\n'));
  }
  text_free(&code);
  expression_free(&expression);
}

static void use_in_all_scopes(const Setting *setting) {
  const Scalar reals[DIMENSIONS] = {{.real = -0.75}, {.real = INFINITY}, {.real = NAN}};
  use(setting, (Scope){{"x", "b"}, I64, .real = F64},
      (Scalar[]){{.whole = INT64_MIN}, {.whole = -1}});
  use(setting, (Scope){{"x", "b"}, U64, .real = F64},
      (Scalar[]){{.whole = UINT64_MAX}, {.whole = 0}});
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
