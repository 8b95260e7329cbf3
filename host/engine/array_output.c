#include "host/engine/array_output.h"

#include "host/engine/op.h"

#include <inttypes.h>

static bool emits(const Emission *emission) {
  return emission->accumulator->job && emission->accumulator->job->primitive->emits;
}

static Status give_back(Emission *emission, Status so_far) {
  void *memory = emission->accumulator->emitted;
  emission->accumulator->emitted = NULL;
  emission->capacity = 0;
  return memory_free(accumulator_device(emission->accumulator), memory, so_far);
}

Status emission_reserve(Emission *emission, uint64_t count) {
  Accumulator *accumulator = emission->accumulator;
  if (!emits(emission) || count <= emission->capacity)
    return OK;
  TRY(give_back(emission, OK));
  size_t bytes = count * type_size(accumulator->job->emitted_type);
  TRY(memory_allocate(accumulator_device(accumulator), bytes, &accumulator->emitted));
  emission->capacity = count;
  return accumulator->launcher ? launcher_poison(accumulator->launcher, accumulator->emitted, bytes)
                               : OK;
}

Status emission_fetch(Emission *emission, uint64_t count, CUstream stream) {
  const Accumulator *accumulator = emission->accumulator;
  emission->fetched.size = 0;
  if (!emits(emission) || !count)
    return OK;
  size_t bytes = count * type_size(accumulator->job->emitted_type);
  char *copy = text_extend(&emission->fetched, bytes);
  return copy ? memory_fetch(accumulator_device(accumulator), copy, accumulator->emitted, bytes,
                             stream)
              : OUT_OF_MEMORY();
}

Status emission_compare(const Emission *emission, const Text *reference, uint64_t first) {
  const Job *job = emission->accumulator->job;
  const char *got = emission->fetched.data;
  Type type = job->emitted_type;
  for (uint64_t i = 0; i < emission->fetched.size / type_size(type); i++)
    if (bits_at(type, got, i) != bits_at(type, reference->data, i))
      return FAIL(MISMATCH,
                  "verification failed: %s[%" PRIu64 "] is %s, but the reference gives %s",
                  job->primitive->emits, first + i, numeral_of(type, scalar_at(type, got, i)).text,
                  numeral_of(type, scalar_at(type, reference->data, i)).text);
  return OK;
}

Status emission_close(Emission *emission, Status so_far) {
  text_free(&emission->fetched);
  return emits(emission) ? give_back(emission, so_far) : so_far;
}
