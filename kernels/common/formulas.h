// The fields that are worked out from aggregates. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_FORMULAS_H
#define GPUPRIM_KERNELS_COMMON_FORMULAS_H

#include "kernels/common/reduce.h"

enum { STORED_F64, STORED_U64, STORED_I64, STORED_I128 };

// Where an aggregate stands in Outputs.
typedef struct {
  int slot, stored; // the slot is -1 if only a later stage has it
  int count_slot;   // the elements of each group, if it is null without any; else -1
} AggregateSlot;

static inline double aggregate_at(const Outputs *outputs, AggregateSlot place,
                                  unsigned long long group) {
  if (place.slot < 0 || (place.count_slot >= 0 &&
                         !((const unsigned long long *)outputs->fields[place.count_slot])[group]))
    return f64_of_bits(NAN_BITS);
  const unsigned long long *words = (const unsigned long long *)outputs->fields[place.slot];
  if (place.stored != STORED_I128)
    return place.stored == STORED_F64   ? f64_of_bits(words[group])
           : place.stored == STORED_U64 ? (double)words[group]
                                        : (double)(long long)words[group];
  const IntegerSum whole = {words[2 * group], words[2 * group + 1]};
  return integer_mean(whole, 1);
}

#endif
