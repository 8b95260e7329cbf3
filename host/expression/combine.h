// A user's own operator: the keys `combine` and `identity`.
#ifndef GPUPRIM_HOST_EXPRESSION_COMBINE_H
#define GPUPRIM_HOST_EXPRESSION_COMBINE_H

#include "host/expression/loader.h"

// clang-format off
#define COMBINE_OPTIONS(...)                                                                      \
  {"combine", OPTION_TEXT, .change = CHANGES_FREELY, __VA_ARGS__},                              \
  {"identity", OPTION_TEXT, .help = "the value that combine leaves any other unchanged by",        \
   .change = CHANGES_FREELY}
// clang-format on

// Start from {0}.
typedef struct {
  Expression expression; // it has no steps if the config has no operator
  Scalar identity;       // of the expression's type
} Combine;

// Of the loader's first value. It adds the macros COMBINE, COMBINE_TYPE and IDENTITY. Free the
// expression even if this fails.
Status combine_read(Combine *read, const Config *config, const Loader *loader, Code *code);

#endif
