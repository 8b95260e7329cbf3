// The rounds of a search on the CPU.
#include "host/base/pool.h"
#include "host/engine/quantiles/search_steps.h"

#include <stdlib.h>

#define NO_BIN UINT64_MAX

static uint64_t bin_of(const RadixSearch *radix, KeyFormat format, uint64_t group, uint64_t key) {
  if (format.kind == KIND_REAL && key == top_bits(format.bits))
    return radix->known ? NO_BIN : search_nan_bin(radix, (unsigned)group);
  uint64_t histogram = group * search_histograms_each(radix), mask = top_bits(radix->known);
  if (radix->known) {
    histogram += first_at_least(radix->keys + histogram, radix->targets, key & mask);
    if (radix->keys[histogram] != (key & mask))
      return NO_BIN;
  }
  return histogram << radix->digit | key << radix->known >> (64 - radix->digit);
}

static uint64_t listed_key(const KeyList *list, KeyFormat format, uint64_t at) {
  return format.bits > 32 ? ((const uint64_t *)list->keys)[at]
                          : (uint64_t)((const uint32_t *)list->keys)[at] << 32;
}

static void list_key(const KeyList *list, KeyFormat format, uint64_t at, uint64_t group,
                     uint64_t key) {
  if (format.bits > 32)
    ((uint64_t *)list->keys)[at] = key;
  else
    ((uint32_t *)list->keys)[at] = (uint32_t)(key >> 32);
  if (list->groups)
    list->groups[at] = (unsigned)group;
}

// The keys that match move to the front, so that the next round need look at no others.
static void count_list(ValueSearch *value) {
  const KeyList *list = &value->list;
  KeyFormat format = value->value->wanted.format;
  uint64_t end = MIN(MIN(*list->stored, list->capacity), value->active), front = 0;
  for (uint64_t at = 0; at < end; at++) {
    uint64_t key = listed_key(list, format, at), group = list->groups ? list->groups[at] : 0,
             bin = bin_of(&value->radix, format, group, key);
    if (bin == NO_BIN)
      continue;
    value->radix.bins[bin]++;
    list_key(list, format, at, list->groups ? list->groups[front] : 0,
             listed_key(list, format, front));
    list_key(list, format, front++, group, key);
  }
  value->active = front;
}

typedef struct {
  const QuantileSearch *search;
  const ValueSearch *value;
  const Batch *batch;
  unsigned long long *bins; // of each share but the first
  uint64_t words;
} Reading;

// Threads share the list, a block of keys at a time.
static void keep(const ValueSearch *value, const uint64_t *groups, const uint64_t *keys,
                 size_t count) {
  const KeyList *list = &value->list;
  uint64_t at = __atomic_fetch_add(list->stored, count, __ATOMIC_RELAXED);
  for (size_t i = 0; i < count && at + i < list->capacity; i++)
    list_key(list, value->value->wanted.format, at + i, groups[i], keys[i]);
}

static Status read_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Reading *reading = context;
  const ValueSearch *value = reading->value;
  const RadixSearch radix = value->radix;
  const KeyFormat format = value->value->wanted.format;
  const SearchStage stage = value->stage;
  const Loader *loader = search_job(reading->search)->quantiles.loader;
  unsigned long long *bins =
      share && reading->bins ? reading->bins + (share - 1) * reading->words : radix.bins;
  Items items[loader->value_count];
  const Items *own = &items[value->value->value];
  uint64_t groups[MOST_ITEMS], keys[MOST_ITEMS], passed = 0;
  for (; begin < end; begin += MOST_ITEMS) {
    keyed_read(reading->search->keyed, loader, reading->batch, begin, end, &passed, items, groups);
    size_t kept = 0;
    for (size_t i = 0; i < own->count; i++) {
      // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all values have as many items
      uint64_t group = groups[i], key = order_key(format, own->values[i].bits);
      uint64_t bin = group >= radix.groups ? NO_BIN
                     : stage == KEEPS_ALL  ? 0
                                           : bin_of(&radix, format, group, key);
      if (bin != NO_BIN && stage == COUNTS_DIGIT) {
        bins[bin]++;
      } else if (bin != NO_BIN) {
        groups[kept] = group;
        keys[kept++] = key;
      }
    }
    if (kept)
      keep(value, groups, keys, kept);
  }
  return OK;
}

Status search_read_on_cpu(const QuantileSearch *search, ValueSearch *value, const Batch *batch) {
  if (value->from == FROM_LIST) {
    count_list(value);
    return OK;
  }
  Reading reading = {search, value, batch,
                     .words = value->stage == COUNTS_DIGIT ? search_bins_used(&value->radix) : 0};
  size_t shares = pool_shares(batch->count, MAX(ELEMENTS_WORTH_A_THREAD, reading.words / 2));
  if (shares > 1 && reading.words &&
      !(reading.bins = calloc(shares - 1, reading.words * sizeof *reading.bins)))
    return OUT_OF_MEMORY();
  Status status = pool_run(shares, batch->count, read_share, &reading);
  for (size_t share = 0; reading.bins && share + 1 < shares; share++)
    for (uint64_t i = 0; i < reading.words; i++)
      value->radix.bins[i] += reading.bins[share * reading.words + i];
  free(reading.bins);
  return status;
}

static void start_targets(const ValueSearch *value, unsigned group) {
  const RadixSearch *radix = &value->radix;
  const unsigned long long *bins = radix->bins + ((uint64_t)group << radix->digit);
  Census census = {.nans = radix->bins[search_nan_bin(radix, group)]};
  for (unsigned bin = 0; bin < 1U << radix->digit; bin++)
    census.numbers += bins[bin];
  radix->censuses[group] = census;
  for (unsigned target = 0; target < radix->targets; target++)
    search_start_target(radix, &value->value->wanted, group, target, census.numbers);
}

static void move_targets(const RadixSearch *radix, unsigned group) {
  const unsigned long long *bins = radix->bins;
  uint64_t first = (uint64_t)group * radix->targets, digits = 0;
  BinPlace place = {0};
  for (uint64_t at = first; at < first + radix->targets && radix->belows[at] != SETTLED; at++) {
    if (at == first || radix->keys[at] != digits) {
      bins = radix->bins + ((radix->known ? at : group) << radix->digit);
      digits = radix->keys[at];
      place = (BinPlace){0};
    }
    place = search_move_target(radix, at, bins, place);
    radix->header->matches +=
        at == first || radix->keys[at] != radix->keys[at - 1] ? bins[place.bin] : 0;
  }
}

void search_narrow_on_cpu(const ValueSearch *value) {
  const RadixSearch *radix = &value->radix;
  for (unsigned group = 0; group < radix->groups; group++) {
    if (!radix->known)
      start_targets(value, group);
    move_targets(radix, group);
  }
  memset(radix->bins, 0, search_bins_used(radix) * sizeof *radix->bins);
}
