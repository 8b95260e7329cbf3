// The steps that search.c puts together.
#ifndef GPUPRIM_HOST_ENGINE_QUANTILES_SEARCH_STEPS_H
#define GPUPRIM_HOST_ENGINE_QUANTILES_SEARCH_STEPS_H

#include "host/engine/quantiles/ordering.h"
#include "host/engine/quantiles/search.h"

// search_memory.c

// The bytes that one value may keep of the elements.
uint64_t search_room(const QuantileSearch *search);
// Of one key in the list.
size_t search_item_bytes(const QuantileSearch *search, const ValueSearch *value);
// The least that it takes for so many groups.
Wide search_least_bytes(const Job *job, uint64_t groups);
// Makes the targets and the bins for a first round. With `is_from_list`, rounds are cheap.
Status search_lay_out(QuantileSearch *search, ValueSearch *value, bool is_from_list,
                      CUstream stream);
// Sets the length of the next digit.
void search_choose_digit(const QuantileSearch *search, ValueSearch *value, bool is_from_list);
// Makes the list hold so many keys. It keeps the first `kept`.
Status search_reserve_list(QuantileSearch *search, ValueSearch *value, uint64_t capacity,
                           uint64_t kept, CUstream stream);
// Points a search's targets into that memory, and gives its size.
size_t search_place_targets(RadixSearch *radix, void *memory);

// search_launch.c, and search_reference.c, which is the CPU backend and the reference.

// Counts or keeps the keys of a batch, by the value's stage, or counts those of its list.
Status search_launch_read(QuantileSearch *search, ValueSearch *value, Batch batch, CUstream stream);
Status search_launch_narrow(QuantileSearch *search, ValueSearch *value, CUstream stream);
Status search_launch_finish(QuantileSearch *search, ValueSearch *value, const Outputs *outputs,
                            CUstream stream);
Status search_build(QuantileSearch *search, const OrderedValue *value, bool keeps, bool samples);

// The sample, and the keys between its brackets, as long as they are in the device's scratch.
typedef struct {
  unsigned stride;
  KeyList sample, inside;
} Sampling;

// Whether a sample is to guide the search of so many elements that are at hand.
bool search_samples(const QuantileSearch *search, const OrderedValue *value, uint64_t count);
// Gives the bytes that it needs. `memory` may be NULL.
size_t search_place_sampling(const OrderedValue *value, uint64_t count, char *memory,
                             Sampling *sampling);
Status search_launch_sample(QuantileSearch *search, ValueSearch *value, const void *data,
                            Sampling sampling, CUstream stream);
Status search_launch_bracket(QuantileSearch *search, ValueSearch *value, Batch batch,
                             CUstream stream);
Status search_launch_check(QuantileSearch *search, ValueSearch *value, CUstream stream);

Status search_read_on_cpu(const QuantileSearch *search, ValueSearch *value, const Batch *batch);
void search_narrow_on_cpu(const ValueSearch *value);

#endif
