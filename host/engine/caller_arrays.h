// Adds arrays in the caller's memory to a plan, whole or by groups.
#ifndef GPUPRIM_HOST_ENGINE_CALLER_ARRAYS_H
#define GPUPRIM_HOST_ENGINE_CALLER_ARRAYS_H

#include "host/engine/plan.h"

// A checked array of the plan's type.
typedef struct {
  Array array;
  const gpuprim_array *described; // NULL for flat data, which has the shape of input.shape
  const Operands *operands;       // if it stands for several arrays
  const Array *offsets;           // if the job has any
} CallerArray;

Status caller_array_shape(const Plan *plan, const CallerArray *given, Shape *shape);
// Tells that to the accumulator of a job whose arrays go along an axis.
Status caller_array_set_shape(Plan *plan, const CallerArray *given, bool is_only_call);
// Tells the plan of its operands, and of its offsets if it needs them now.
Status caller_array_aim(Plan *plan, const CallerArray *given, bool is_only_call, CUstream stream);
// In any pass, after the arrays before it.
Status caller_array_add(Plan *plan, unsigned pass, const CallerArray *given, CUstream stream);

// Gives the array with that index. It is asked for each several times.
typedef Status CallerArrays(const void *context, size_t index, CallerArray *given);
// All passes over so many arrays, whose groups go straight to `outputs`.
Status caller_arrays_compute(Plan *plan, CallerArrays *arrays, const void *context, size_t count,
                             Outputs *outputs, CUstream stream);

#endif
