// The quantiles of a box on the CPU. A record collects the keys of one group, and a quickselect
// puts those at the wanted ranks in their places.
#include "host/engine/box_work.h"
#include "host/engine/quantiles/boxes.h"

#include <stdlib.h>

enum { FEW_KEYS = 12, MOST_PARTITIONS = 96 };

typedef struct {
  Census census;
  uint64_t keys[];
} Collected;

// A record has the size of its group, and then a Collected with that room for each value.
static size_t collected_bytes(uint64_t size) { return sizeof(Collected) + size * sizeof(uint64_t); }

static Collected *collected_in(const void *record, unsigned number) {
  const uint64_t *size = record;
  return (Collected *)((char *)(size + 1) + number * collected_bytes(*size));
}

static void collect(const OrderedValue *value, const Items *items, Collected *into) {
  KeyFormat format = value->wanted.format;
  Census census = into->census;
  for (size_t i = 0; i < items->count; i++) {
    bool is_nan = format.kind == KIND_REAL && isnan(items->values[i].real);
    into->keys[census.numbers] = order_key(format, items->values[i].bits);
    census.numbers += !is_nan;
    census.nans += is_nan;
  }
  into->census = census;
}

static void add(const Job *job, void *context, void *record, const Stretch *stretch) {
  (void)context;
  const JobQuantiles *quantiles = &job->quantiles;
  Items items[quantiles->loader->value_count];
  *(uint64_t *)record = stretch->box->size;
  for (uint64_t done = 0; done < stretch->count; done += MOST_ITEMS) {
    loader_read(quantiles->loader, stretch->elements, done, stretch->count, items);
    for (unsigned i = 0; i < quantiles->count; i++)
      collect(&quantiles->items[i], &items[quantiles->items[i].value], collected_in(record, i));
  }
}

static void merge(const Job *job, void *record, const void *other) {
  for (unsigned i = 0; i < job->quantiles.count; i++) {
    Collected *into = collected_in(record, i);
    const Collected *more = collected_in(other, i);
    memcpy(into->keys + into->census.numbers, more->keys, more->census.numbers * sizeof(uint64_t));
    into->census.numbers += more->census.numbers;
    into->census.nans += more->census.nans;
  }
}

static int compare_keys(const void *left, const void *right) {
  uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
  return (a > b) - (a < b);
}

static void insertion_sort(uint64_t *keys, uint64_t count) {
  for (uint64_t i = 1; i < count; i++) {
    uint64_t key = keys[i], at = i;
    for (; at && keys[at - 1] > key; at--)
      keys[at] = keys[at - 1];
    keys[at] = key;
  }
}

// Moves the keys up to `most` to the front, and gives where they end. It has no branch to
// mispredict.
static uint64_t partition(uint64_t *keys, uint64_t begin, uint64_t end, uint64_t most) {
  for (uint64_t i = begin; i < end; i++) {
    uint64_t key = keys[i];
    keys[i] = keys[begin];
    keys[begin] = key;
    begin += key <= most;
  }
  return begin;
}

typedef struct {
  const uint64_t *first, *end; // they rise
} Ranks;

// Only a run of bad pivots ends in a sort, which bounds the time.
static void select_ranks(uint64_t *keys, uint64_t begin, uint64_t end, Ranks ranks,
                         unsigned partitions) {
  for (; ranks.first < ranks.end; partitions++) {
    uint64_t count = end - begin;
    if (count <= FEW_KEYS || partitions == MOST_PARTITIONS) {
      if (count <= FEW_KEYS)
        insertion_sort(keys + begin, count);
      else
        qsort(keys + begin, count, sizeof *keys, compare_keys);
      return;
    }
    uint64_t a = keys[begin + count / 4], b = keys[begin + count / 2], c = keys[end - count / 4];
    uint64_t pivot = MAX(MIN(a, b), MIN(MAX(a, b), c)), high = partition(keys, begin, end, pivot);
    // If the pivot is the greatest, its equals are set apart, and are in their places.
    uint64_t low = high < end ? high : pivot ? partition(keys, begin, end, pivot - 1) : begin;
    Ranks left = {ranks.first, ranks.first};
    while (left.end < ranks.end && *left.end < low)
      left.end++;
    select_ranks(keys, begin, low, left, partitions + 1);
    ranks.first = high < end ? left.end : ranks.end;
    begin = high;
  }
}

static void finish_value(const Quantiles *wanted, const Outputs *outputs, Collected *collected,
                         uint64_t group) {
  const Census census = collected->census;
  bool has_any = census_has_quantiles(wanted, census);
  uint64_t ranks[2 * MOST_QUANTILES];
  unsigned rank_count = has_any ? 2 * wanted->count : 0;
  for (unsigned i = 0; i < rank_count; i++)
    ranks[i] = quantiles_rank(wanted, i, census.numbers);
  select_ranks(collected->keys, 0, census.numbers, (Ranks){ranks, ranks + rank_count}, 0);
  census_write(outputs, wanted, group, census);
  for (const Quantile *each = wanted->items; each < wanted->items + wanted->count; each++) {
    Neighbours both = has_any ? quantile_neighbours(*each, census.numbers) : (Neighbours){0};
    quantile_write(outputs, *each, group,
                   has_any ? quantile_value(wanted, *each, both.weight, collected->keys[both.first],
                                            collected->keys[both.second])
                           : quantile_lacking(wanted, *each));
  }
}

static void finish(const Job *job, const Outputs *outputs, const void *record, uint64_t group) {
  for (unsigned i = 0; i < job->quantiles.count; i++)
    finish_value(&job->quantiles.items[i].wanted, outputs, collected_in(record, i), group);
}

Status quantiles_of_box_on_cpu(const Job *job, const Operands *operands, const Box *box,
                               const Outputs *outputs) {
  static const GroupOp op = {.add = add, .merge = merge, .finish = finish};
  return box_reference(job, &op,
                       sizeof(uint64_t) + job->quantiles.count * collected_bytes(box->size),
                       operands, &(Targets){.outputs = *outputs}, box);
}
