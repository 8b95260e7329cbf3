// `where` and `map`: which elements a primitive takes, and as what values.
#ifndef GPUPRIM_HOST_EXPRESSION_SELECTION_H
#define GPUPRIM_HOST_EXPRESSION_SELECTION_H

#include "host/expression/expression.h"
#include "runtime/kernel.h"

#define WHERE_OPTION                                                                               \
  { "where", OPTION_TEXT, .help = "which elements to take, as in x > 0" }
#define MAP_OPTION                                                                                 \
  { "map", OPTION_TEXT, .help = "what each becomes, as in x * x" }

typedef struct {
  Expression where, map;
  Type element;
  Type value; // after `map`: I64, U64, F32 or F64
} Selection;

// Either setting may be NULL. Free the selection even if this fails.
Status selection_parse(Selection *selection, Type element, const Setting *where,
                       const Setting *map);
void selection_free(Selection *selection);
// The macros that kernels/load/loader.cuh reads.
void selection_define(const Selection *selection, Kernel *kernel);

// False if `where` drops element `i`.
static inline bool selection_take(const Selection *selection, const void *data, size_t i,
                                  Scalar *value) {
  const Expression *where = &selection->where;
  *value = scalar_at(selection->element, data, i);
  if (where->steps && !scalar_is_true(expression_type(where), expression_evaluate(where, value)))
    return false;
  if (selection->map.steps)
    *value = expression_evaluate(&selection->map, value);
  return true;
}

#endif
