// An [arg.NAME] section: a scalar or a buffer for the user's kernel.
#ifndef GPUPRIM_HOST_CUSTOM_ARGUMENT_H
#define GPUPRIM_HOST_CUSTOM_ARGUMENT_H

#include "host/expression/expression.h"
#include "host/io/input.h"

enum { MOST_ARGUMENTS = 64 };

extern const Section argument_section;

// What the expressions of [custom] know beside [define].
typedef struct {
  Constant items[MOST_ARGUMENTS + 3];
  size_t count;
} Constants;

void constants_add(Constants *constants, const char *name, const char *suffix, uint64_t value);

typedef struct {
  const Setting *heading, *file, *save, *expect;
  const char *name;
  bool is_buffer;
  bool is_output; // it is saved or checked
  double tolerance;

  // Set by argument_load.
  Type type;
  uint64_t count;
  uint64_t bits; // of a scalar
  Input *input;  // NULL for a buffer of zeros
  Text elements;
} Argument;

// Checks what can be checked without opening a file, and finds a scalar's type.
Status argument_configure(Argument *argument, const Setting *heading, const Constants *constants);
// A warning is appended to `warning`.
Status argument_load(Argument *argument, const Constants *constants, Text *warning);
// Reads the file of `expect`, which may have another type, but not another length.
Status argument_load_expected(const Argument *argument, Argument *expected);
void argument_unload(Argument *argument);

static inline size_t argument_bytes(const Argument *argument) {
  return argument->count * type_size(argument->type);
}

#endif
