// From elements to values: which ones `where` takes, and what `map` makes of them. This is the
// CPU's side of kernels/load/loader.cuh.
#ifndef GPUPRIM_HOST_EXPRESSION_LOADER_H
#define GPUPRIM_HOST_EXPRESSION_LOADER_H

#include "host/expression/code.h"

#define WHERE_OPTION                                                                               \
  { "where", OPTION_TEXT, "which elements to take, as in x > 0", .change = CHANGES_FREELY }
#define MAP_OPTION                                                                                 \
  { "map", OPTION_TEXT, "what each becomes, as in x * x", .change = CHANGES_FREELY }

// Start from {0}.
typedef struct {
  Expression where, map;
  Type element;
  Type value; // after `map`: I64, U64, F32 or F64
} Loader;

// Reads `where` and `map` of the config's primitive, and adds the macros for its kernels. Free the
// loader even if this fails.
Status loader_configure(Loader *loader, Type element, const Config *config, Code *code);
void loader_free(Loader *loader);

enum { MOST_ITEMS = 1024 };

// The values that are taken from a block of elements, each with its place in the block.
typedef struct {
  size_t count;
  Lane values[MOST_ITEMS];
  uint16_t places[MOST_ITEMS];
} Items;

// Elements `first` to `end` of `data`, or the first MOST_ITEMS of those.
void loader_read(const Loader *loader, const void *data, uint64_t first, uint64_t end,
                 Items *items);

#endif
