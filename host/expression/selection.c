#include "host/expression/selection.h"

Status selection_parse(Selection *selection, Type element, const Setting *where,
                       const Setting *map) {
  Scope scope = {{"x"}, .real = type_real(element)};
  scope.type = type_is_real(element) ? scope.real : element == U64 ? U64 : I64;
  *selection = (Selection){.element = element, .value = scope.type};
  if (where)
    TRY(expression_parse(&selection->where, where, scope));
  if (map) {
    TRY(expression_parse(&selection->map, map, scope));
    selection->value = expression_type(&selection->map);
  }
  return OK;
}

void selection_free(Selection *selection) {
  expression_free(&selection->where);
  expression_free(&selection->map);
}

void selection_define(const Selection *selection, Kernel *kernel) {
  if (selection->element == BOOL)
    kernel_define(kernel, "BOOLS", "1");
  if (selection->where.steps)
    expression_print(&selection->where, "WHERE", &kernel->macros);
  if (selection->map.steps)
    expression_print(&selection->map, "MAP", &kernel->macros);
}
