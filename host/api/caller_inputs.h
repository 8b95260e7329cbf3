// Checks the arrays that a caller describes against a plan.
#ifndef GPUPRIM_HOST_API_CALLER_INPUTS_H
#define GPUPRIM_HOST_API_CALLER_INPUTS_H

#include "host/engine/caller_arrays.h"

Status caller_check_alignment(Type type, const void *elements);
// For a plan that has one input, and no offsets.
Status caller_check_one_input(const Job *job);
Status caller_read_array(const Plan *plan, const gpuprim_array *array, CallerArray *read);

// `given` points into the rest.
typedef struct {
  CallerArray given;
  Operands operands;
  Array offsets;
  gpuprim_array whole;
  Shape shape;
} CallerInputs;

// With `only_shapes`, their data, types and devices are not looked at.
Status caller_read_inputs(const Plan *plan, const gpuprim_inputs *inputs, bool only_shapes,
                          CallerInputs *read);

// An error if it cannot be looked into.
Status caller_check_inputs(const gpuprim_inputs *inputs);

#endif
