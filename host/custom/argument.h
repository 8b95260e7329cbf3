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
  const Setting *heading, *file, *count, *save, *expect;
  const char *name;
  bool is_buffer;
  bool is_null;   // a scalar that may stand for a null pointer
  bool is_output; // it is saved or checked
  double tolerance;
  Type type; // TYPE_COUNT if its file is to tell
} Argument;

// Start from {0}.
typedef struct {
  Type type;
  uint64_t count;
  bool is_there; // otherwise it is all zeros, or not yet read
  Text elements;
  Text recipe; // the numbers that it was made from
} Values;

// Checks what can be checked without opening a file.
Status argument_configure(Argument *argument, const Setting *heading, const Constants *constants);
// Leaves values alone that were made from the same numbers. Its file is added to `files`.
Status argument_load(const Argument *argument, const Constants *constants, Values *values,
                     Strings *files, Warnings *warnings);
// Reads the file of `expect`, as `type` if it is raw.
Status argument_load_expected(const Argument *argument, Type type, Values *expected);
// Gives the value's bits in another type. False if that holds integers, and not this one.
bool argument_convert(Type from, Scalar value, Type to, uint64_t *bits);
void values_free(Values *values);

static inline size_t values_bytes(const Values *values) {
  return values->count * type_size(values->type);
}

#endif
