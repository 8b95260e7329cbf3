#include "host/expression/combine.h"

static Status read_identity(const Setting *setting, Type real, Type *type, Scalar *value) {
  Expression constant;
  Status status = expression_parse(&constant, setting, (Scope){.real = real});
  if (status == OK) {
    *type = expression_type(&constant);
    *value = expression_evaluate(&constant, NULL);
  }
  expression_free(&constant);
  return status;
}

// `a` and `b` have the type of the values, or are reals if the operator makes reals.
static Status read_both(Combine *read, const Loader *loader, const Setting *combine,
                        const Setting *identity) {
  Scope scope = {{"a", "b"}, *loader->values, .real = loader->real};
  TRY(expression_parse(&read->expression, combine, scope));
  if (type_is_real(expression_type(&read->expression)) && !type_is_real(scope.type)) {
    expression_free(&read->expression);
    scope.type = scope.real;
    TRY(expression_parse(&read->expression, combine, scope));
  }
  TRY(expression_convert(&read->expression, scope.type));

  Type type;
  Scalar value;
  TRY(read_identity(identity, scope.real, &type, &value));
  if (type_is_real(type) && !type_is_real(scope.type)) {
    if (value.real != floor(value.real))
      return REFUSE(identity, "combine works on integers here, so it must be one, or inf or -inf");
    Wide whole = (Wide)fmin(fmax(value.real, -0x1p64), 0x1p64);
    value.whole = MIN(MAX(whole, integer_least(scope.type)), integer_greatest(scope.type));
    type = scope.type;
  }
  read->identity = scalar_convert(type, scope.type, value);
  // Each thread starts from it, so a false identity would make the result depend on the grid.
  Scalar twice = expression_evaluate(&read->expression, (Scalar[]){read->identity, read->identity});
  if (type_is_real(scope.type) ? twice.real != read->identity.real && !isnan(read->identity.real)
                               : twice.whole != read->identity.whole)
    return REFUSE(identity, "no identity of combine: combine it with itself changes it");
  return OK;
}

Status combine_read(Combine *read, const Config *config, const Loader *loader, Code *code) {
  const Setting *combine = config_find_op_key(config, "combine");
  const Setting *identity = config_find_op_key(config, "identity");
  if (combine && !identity)
    return REFUSE(combine, "it needs its identity: add a line such as identity = 0");
  if (identity && !combine)
    return REFUSE(identity, "it needs its operator: add a line such as combine = a | b");
  if (!combine)
    return OK;
  TRY(read_both(read, loader, combine, identity));
  Type type = expression_type(&read->expression);
  code_define_expression(code, "COMBINE", &read->expression);
  code_define(code, "COMBINE_TYPE", "%s", type_name(type));
  code_define_number(code, "IDENTITY", type, read->identity);
  return OK;
}
