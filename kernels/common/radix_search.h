// Finds the keys at given ranks in every group, a digit in each round. A round counts the next
// digit of the keys that begin as a target does, and then each target moves into the bin that has
// its rank. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_RADIX_SEARCH_H
#define GPUPRIM_KERNELS_COMMON_RADIX_SEARCH_H

#include "kernels/common/quantiles.h"

enum { MOST_BRACKETS = 4 };

// In `belows`, for a target that needs no more digits.
#define SETTLED (~0ULL)

// The numbers under a bracket of two keys, equal to its ends, and between those.
enum { UNDER, AT_LOW, INSIDE, AT_HIGH, BRACKET_COUNTS };

// All zeros at first.
typedef struct {
  unsigned long long stored;  // keys, with any that had no room
  unsigned long long matches; // the keys in the targets' bins, added up over all rounds
  // For a pass with brackets.
  unsigned long long counts[MOST_BRACKETS * BRACKET_COUNTS], nans, taken;
  unsigned long long hit; // every target lies in a bracket, and all keys inside those are stored
} SearchHeader;

// Keys of 32 bits if their format has no more, and else of 64.
typedef struct {
  void *keys;
  unsigned *groups; // NULL if all are of group 0
  unsigned long long capacity;
  unsigned long long *stored; // NULL if it is full
} KeyList;

typedef struct {
  SearchHeader *header;
  Census *censuses;
  // Of each group's targets, whose ranks rise: the digits so far, and the keys that are less.
  unsigned long long *keys, *ranks, *belows;
  // Neighbours with the same digits share the first one's bins. Those are zero between rounds.
  unsigned long long *bins;
  unsigned groups, targets;
  unsigned known, digit; // bits
} RadixSearch;

// What the first round does before its targets move.
enum { RANKS_ARE_SET, RANKS_OF_QUANTILES, RANKS_OF_BRACKETS };

// Where a round finds its keys.
enum { FROM_INPUT, FROM_LIST, FROM_LIST_IF_HIT };

static inline unsigned search_histograms_each(const RadixSearch *search) {
  return search->known ? search->targets : 1;
}

// After the first round's bins, each group has one for its NaNs.
static inline unsigned search_nan_bin(const RadixSearch *search, unsigned group) {
  return (search->groups << search->digit) + group;
}

static inline unsigned long long search_bins_used(const RadixSearch *search) {
  return ((unsigned long long)search->groups * search_histograms_each(search) << search->digit) +
         (search->known ? 0 : search->groups);
}

// The first of so many rising words that is at least `word`, or else the last.
static inline unsigned first_at_least(const unsigned long long *words, unsigned count,
                                      unsigned long long word) {
  unsigned low = 0;
  ROLLED
  for (; count > 1; count -= count / 2)
    low += words[low + count / 2 - 1] < word ? count / 2 : 0;
  return low;
}

static inline void search_start_target(const RadixSearch *search, const Quantiles *wanted,
                                       unsigned group, unsigned target, unsigned long long count) {
  const unsigned long long at = (unsigned long long)group * search->targets + target;
  search->keys[at] = 0;
  search->ranks[at] = count ? quantiles_rank(wanted, target, count) : 0;
  search->belows[at] = count ? 0 : SETTLED;
}

// A bin, and the keys in those before it.
typedef struct {
  unsigned bin;
  unsigned long long before;
} BinPlace;

// Looks for the target's bin from `place` on. It stays within the bins even if the input has
// changed since the last round.
static inline BinPlace search_move_target(const RadixSearch *search, unsigned long long at,
                                          const unsigned long long *bins, BinPlace place) {
  const unsigned long long rank = search->ranks[at] - search->belows[at];
  ROLLED
  while (place.bin + 1 < 1U << search->digit && place.before + bins[place.bin] <= rank)
    place.before += bins[place.bin++];
  search->keys[at] |= (unsigned long long)place.bin << (64 - search->known - search->digit);
  search->belows[at] += place.before;
  return place;
}

// Once all digits are known: writes quantile `number` of a group, and with the first its counts.
static inline void search_finish(const Outputs *outputs, const Quantiles *wanted,
                                 const RadixSearch *search, unsigned group, unsigned number) {
  const Quantile quantile = wanted->items[number];
  const Census census = search->censuses[group];
  const unsigned long long first = (unsigned long long)group * search->targets,
                           *ranks = search->ranks + first, *keys = search->keys + first;
  ValueBits value = quantile_lacking(wanted, quantile);
  if (census_has_quantiles(wanted, census)) {
    const Neighbours both = quantile_neighbours(quantile, census.numbers);
    value = quantile_value(wanted, quantile, both.weight,
                           keys[first_at_least(ranks, search->targets, both.first)],
                           keys[first_at_least(ranks, search->targets, both.second)]);
  }
  quantile_write(outputs, quantile, group, value);
  if (!number)
    census_write(outputs, wanted, group, census);
}

#endif
