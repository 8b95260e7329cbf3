// Gives each rank of an ordered job the state that the ranks before it lead up to. In a first pass
// without outputs, each goes over as much of its share as later ranks depend on.
#ifndef GPUPRIM_ENGINE_CARRY_H
#define GPUPRIM_ENGINE_CARRY_H

#include "host/engine/accumulator.h"
#include "host/engine/team.h"

// The items of that pass, among `count` in all.
Share carry_share(const Accumulator *accumulator, const Team *team, uint64_t count);
// After the pass: makes the states that this rank begins with, which the caller frees.
Status carry_exchange(Accumulator *accumulator, const Team *team, uint64_t count, CUstream stream,
                      void **states);
// Resets the accumulator to those states, or to empty ones if that is NULL.
Status carry_resume(Accumulator *accumulator, const void *states, CUstream stream);

#endif
