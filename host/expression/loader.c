#include "host/expression/loader.h"

Status loader_configure(Loader *loader, Type element, const Config *config, Code *code) {
  const Setting *where = config_find_op_key(config, "where"),
                *map = config_find_op_key(config, "map");
  Scope scope = {{"x"}, .real = type_real(element)};
  scope.type = type_is_real(element) ? scope.real : element == U64 ? U64 : I64;
  *loader = (Loader){.element = element, .value = scope.type};
  code->has_narrow_values = type_size(element) <= 2;
  if (where) {
    TRY(expression_parse(&loader->where, where, scope));
    code_define_expression(code, "WHERE", &loader->where);
  }
  if (map) {
    TRY(expression_parse(&loader->map, map, scope));
    code_define_expression(code, "MAP", &loader->map);
    loader->value = expression_type(&loader->map);
  }
  return OK;
}

void loader_free(Loader *loader) {
  expression_free(&loader->where);
  expression_free(&loader->map);
}

// Without a branch, which half of the elements would mispredict.
static size_t keep_selected(const Expression *where, size_t count, Items *items) {
  Lane truths[MOST_ITEMS];
  expression_evaluate_lanes(where, (const Lane *[]){items->values}, count, truths);
  uint64_t mask = truth_mask(expression_type(where));
  size_t kept = 0;
  for (size_t i = 0; i < count; i++) {
    items->values[kept] = items->values[i];
    items->places[kept] = (uint16_t)i;
    kept += (truths[i].bits & mask) != 0;
  }
  return kept;
}

void loader_read(const Loader *loader, const void *data, uint64_t first, uint64_t end,
                 Items *items) {
  size_t count = MIN(end - first, MOST_ITEMS);
  lanes_read(loader->element, (const char *)data + first * type_size(loader->element), count,
             items->values);
  items->count = loader->where.steps ? keep_selected(&loader->where, count, items) : count;
  for (uint16_t i = 0; !loader->where.steps && i < (uint16_t)count; i++)
    items->places[i] = i;
  if (loader->map.steps)
    expression_evaluate_lanes(&loader->map, (const Lane *[]){items->values}, items->count,
                              items->values);
}
