// From elements to values: which ones `where` takes, and what `map` and other expressions make of
// them. This is the CPU's side of kernels/load/loader.cuh.
#ifndef GPUPRIM_HOST_EXPRESSION_LOADER_H
#define GPUPRIM_HOST_EXPRESSION_LOADER_H

#include "host/expression/code.h"

#define EXPRESSION_OPTION(name, help)                                                              \
  { name, OPTION_TEXT, help, .change = CHANGES_FREELY, .reads_inputs = true }
#define WHERE_OPTION EXPRESSION_OPTION("where", "which elements to take, as in x > 0")
#define MAP_OPTION EXPRESSION_OPTION("map", "what each becomes, as in x * x")

// The inputs whose elements are read side by side.
typedef struct {
  unsigned count;
  Key names[MOST_INPUTS];
  Type types[MOST_INPUTS];
  Meaning meanings[MOST_INPUTS];
} Variables;

// The first of the widest.
Type variables_widest(const Variables *variables);
// Of one element of each.
size_t variables_bytes(const Variables *variables);

// The number of the one that means a key; -1 if there is none.
int variables_key(const Variables *variables);

// What an earlier stage has found for each group, as the CPU reads it.
typedef struct {
  unsigned count; // 0 in the first stage
  uint64_t groups;
  const double *of[MOST_GROUP_VALUES]; // NULL for those that are not known yet
} GroupValues;

// Start from {0}.
typedef struct {
  Variables inputs;
  Type input_values[MOST_INPUTS]; // what each is in an expression
  Type element;                   // the widest
  Type real;
  Expression where, map; // `map` has the steps of all values; none if the one value is the element
  unsigned value_count;
  int steps[MOST_VALUES];
  Type values[MOST_VALUES];            // I64, U64, F32 or F64
  bool kernels_skip_last[MOST_VALUES]; // they get the argument of that value's last function
  Strings *texts;                      // the code's, while expressions are added
  GroupValues group_values;
} Loader;

// Reads `where` of the config's primitive. Free the loader even if this fails.
Status loader_open(Loader *loader, const Variables *inputs, const Config *config, Code *code);
Scope loader_scope(const Loader *loader);
// Each gives an element one more value. `text` stands for the setting.
Status loader_add(Loader *loader, const Setting *setting, const char *text);
Status loader_add_step(Loader *loader, const Setting *setting, int step);
Status loader_add_input(Loader *loader, const Setting *setting, int number);
// The primitive's `map`, or else the first input.
Status loader_add_map(Loader *loader, const Config *config);
// For a job that asks only which elements are taken. The value may be that of a column of text.
Status loader_add_any(Loader *loader, const Config *config);
// For an op that then reads x.
void loader_imply_x_without_map(const Config *config, InputNames *names);
// Whether the one value is the element as it is, for which kernels have shortcuts.
static inline bool loader_is_plain(const Loader *loader) {
  return !loader->map.steps ||
         (loader->inputs.count == 1 && loader->value_count == 1 &&
          loader->map.steps[*loader->steps].op == VARIABLE && !loader->group_values.count);
}
// Once all values are added: adds the macros for the kernels.
void loader_define(Loader *loader, Code *code);
void loader_free(Loader *loader);

// As expression_noise.
static inline double loader_noise(const Loader *loader, unsigned value) {
  return expression_noise_at(&loader->map, loader->steps[value], TRANSCENDENTAL);
}

enum { MOST_ITEMS = 1024 };

// The values that are taken from a block of elements, each with its place in the block.
typedef struct {
  size_t count;
  Lane values[MOST_ITEMS];
  uint16_t places[MOST_ITEMS];
} Items;

// Elements side by side, or those of several arrays that `data` stands for.
typedef struct {
  const void *data;
  const Operands *operands;
  bool is_listed; // with operands: `data` has the 64-bit index of each element
  // For group values: the group of all, or that of each that is taken.
  uint64_t group;
  const uint64_t *groups;
} Elements;

static inline Elements batch_elements(const Batch *batch) {
  return (Elements){batch->data, .operands = batch->operands};
}

// Elements `first` to `end`, or the first MOST_ITEMS of those. There are Items for each value.
void loader_read(const Loader *loader, Elements elements, uint64_t first, uint64_t end,
                 Items *items);

#endif
