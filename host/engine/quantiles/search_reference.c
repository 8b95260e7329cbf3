// The rounds of a search on the CPU.
#include "host/base/pool.h"
#include "host/engine/quantiles/search_steps.h"

#include <stdlib.h>

#define NO_BIN UINT64_MAX

static inline uint64_t bin_of(const RadixSearch *radix, KeyFormat format, uint64_t group,
                              uint64_t key) {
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

static void swap_listed(const KeyList *list, KeyFormat format, uint64_t a, uint64_t b) {
  uint64_t key = listed_key(list, format, a), group = list->groups ? list->groups[a] : 0;
  list_key(list, format, a, list->groups ? list->groups[b] : 0, listed_key(list, format, b));
  list_key(list, format, b, group, key);
}

typedef struct {
  const QuantileSearch *search;
  const ValueSearch *value;
  const Batch *batch;
  unsigned long long *bins; // of each share but the first
  uint64_t words;
  size_t shares;
  Share matches[MOST_SHARES]; // of each share of a list
} Reading;

static unsigned long long *bins_of(const Reading *reading, size_t share) {
  return share && reading->bins ? reading->bins + (share - 1) * reading->words
                                : reading->value->radix.bins;
}

// The keys that match move to the front, so that the next round need look at no others.
static Status count_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  Reading *reading = context;
  const KeyList list = reading->value->list;
  const RadixSearch radix = reading->value->radix;
  const KeyFormat format = reading->value->value->wanted.format;
  unsigned long long *bins = bins_of(reading, share);
  uint64_t front = begin;
  for (uint64_t at = begin; at < end; at++) {
    uint64_t bin =
        bin_of(&radix, format, list.groups ? list.groups[at] : 0, listed_key(&list, format, at));
    if (bin == NO_BIN)
      continue;
    bins[bin]++;
    if (front++ != at)
      swap_listed(&list, format, front - 1, at);
  }
  reading->matches[share] = (Share){begin, front - begin};
  return OK;
}

// One thread does this, so it waits until few are left.
static uint64_t gather_matches(const Reading *reading, uint64_t count) {
  enum { FEW = 8 };
  uint64_t front = reading->matches->count, all = 0;
  for (size_t share = 0; share < reading->shares; share++)
    all += reading->matches[share].count;
  if (all - front > count / FEW)
    return count;
  for (const Share *own = reading->matches + 1; own < reading->matches + reading->shares; own++)
    for (uint64_t i = 0; i < own->count; i++)
      swap_listed(&reading->value->list, reading->value->value->wanted.format, front++,
                  own->first + i);
  return front;
}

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
  unsigned long long *bins = bins_of(reading, share);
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

static Status merge_bins(void *context, size_t unused, uint64_t begin, uint64_t end) {
  (void)unused;
  const Reading *reading = context;
  for (size_t share = 1; share < reading->shares; share++)
    for (uint64_t i = begin; i < end; i++)
      reading->value->radix.bins[i] += bins_of(reading, share)[i];
  return OK;
}

Status search_read_on_cpu(const QuantileSearch *search, ValueSearch *value, const Batch *batch) {
  bool is_list = value->from == FROM_LIST;
  uint64_t count =
      is_list ? MIN(MIN(*value->list.stored, value->list.capacity), value->active) : batch->count;
  Reading reading = {search, value, batch,
                     .words = value->stage == COUNTS_DIGIT ? search_bins_used(&value->radix) : 0};
  size_t shares = reading.shares =
      pool_shares(count, MAX(ELEMENTS_WORTH_A_THREAD, reading.words / 2));
  if (shares > 1 && reading.words &&
      !(reading.bins = calloc(shares - 1, reading.words * sizeof *reading.bins)))
    return OUT_OF_MEMORY();
  Status status = pool_run(shares, count, is_list ? count_share : read_share, &reading);
  if (status == OK && reading.bins)
    status = pool_run(shares, reading.words, merge_bins, &reading);
  if (status == OK && is_list)
    value->active = gather_matches(&reading, count);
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
