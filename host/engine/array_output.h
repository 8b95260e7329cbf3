// The array of a primitive that writes a value for each element, a chunk at a time. For any other
// primitive, these do nothing.
#ifndef GPUPRIM_HOST_ENGINE_ARRAY_OUTPUT_H
#define GPUPRIM_HOST_ENGINE_ARRAY_OUTPUT_H

#include "host/engine/accumulator.h"

// Lets the accumulator's updates of up to `count` elements emit, into memory of the emission's own.
// Start from {accumulator}, and close it even if this fails.
typedef struct {
  Accumulator *accumulator;
  uint64_t capacity;
  Text fetched;
} Emission;

Status emission_reserve(Emission *emission, uint64_t count);
// Waits for the last update, of `count` elements, and puts its values in `fetched`.
Status emission_fetch(Emission *emission, uint64_t count, CUstream stream);
// Bit for bit. MISMATCH names the first difference; the values began at position `first`.
Status emission_compare(const Emission *emission, const Text *reference, uint64_t first);
Status emission_close(Emission *emission, Status so_far);

#endif
