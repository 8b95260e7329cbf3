// The formulas of [define].
#include "host/base/names.h"
#include "host/expression/expression.h"

static const Setting *define_named(const Setting *user, const char *name, size_t length) {
  const Setting *each = NULL;
  while ((each = config_next_key(user->config, &define_section, each)) && each != user)
    if (strncmp(each->key, name, length) == 0 && !each->key[length])
      return each;
  return NULL;
}

// A formula takes after the names in it: it is a part if one is, and a real if one is.
static void inherit(Setting *formula, bool has_points) {
  const char *at = formula->text;
  for (size_t length; *(at += strcspn(at, NAME_LETTERS)); at += length) {
    length = strspn(at, NAME_LETTERS);
    const Setting *used = define_named(formula, at, length);
    formula->value.is_part |=
        (has_points && length == 1 && strchr("xdi", *at)) || (used && used->value.is_part);
    formula->value.stays_real |= used && define_is_real(used);
  }
}

Status defines_evaluate(Config *config, bool has_points) {
  for (Setting *each = config->settings; each; each = each->next) {
    if (!each->value.is_formula)
      continue;
    if (strlen(each->text) > LONGEST_EXPRESSION)
      return REFUSE(each, "too long: the limit is %d characters", LONGEST_EXPRESSION);
    each->value.is_part = false;
    inherit(each, has_points);
    if (!each->value.is_part)
      TRY(expression_number(each, NULL, 0, &each->value.number));
  }
  return OK;
}
