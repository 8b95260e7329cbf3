// Cells on the CPU. Every value goes straight to its cell's planes, as one long integer.
#include "host/base/pool.h"
#include "host/engine/keyed.h"
#include "host/engine/op.h"
#include "kernels/common/reduce.h"

#include <stdlib.h>

// A finite value is size * 2^bit, in the bits of a sum.
typedef struct {
  unsigned __int128 size;
  unsigned bit;
  bool is_negative;
} LongValue;

static LongValue long_value(Type type, Lane value, bool is_squared) {
  LongValue own = {value.bits, EXACT_BIAS, type != U64 && value.whole < 0};
  if (type_is_real(type)) {
    unsigned exponent = value.bits >> 52 & 0x7ff;
    own.size = (value.bits << 12 >> 12) | (uint64_t)(exponent != 0) << 52;
    own.bit = MAX(exponent, 1);
  } else if (own.is_negative) {
    own.size = -value.bits;
  }
  unsigned zeros = own.size ? (unsigned)__builtin_ctzll((uint64_t)own.size) : 0;
  own.size >>= zeros;
  own.bit += zeros;
  return is_squared ? (LongValue){own.size * own.size, 2 * own.bit, false} : own;
}

static bool is_finite(Type type, Lane value) { return !type_is_real(type) || isfinite(value.real); }

static void add_to_sum(const Cells *cells, Total total, unsigned cell, Type type, Lane value) {
  if (!is_finite(type, value)) {
    *cell_word(cells, total.plane, cell) |=
        seen_in(total.kind == TOTAL_SQUARES ? fabs(value.real) : value.real);
    return;
  }
  LongValue own = long_value(type, value, total.kind == TOTAL_SQUARES);
  for (unsigned plane = total.plane + 1 + own.bit / 32 - total.first_limb, shift = own.bit % 32;
       own.size; plane++, shift = 0) {
    uint64_t digit = (uint32_t)((uint32_t)own.size << shift);
    *cell_word(cells, plane, cell) += own.is_negative ? -digit : digit;
    own.size >>= 32 - shift;
  }
}

static inline void merge_word(const Job *job, int kind, unsigned long long *word, uint64_t more) {
  *word = kind <= TOTAL_NANS       ? *word + more
          : kind <= TOTAL_LARGEST  ? MAX(*word, more)
          : kind == TOTAL_COMBINED ? job->op->cells->combine(job, *word, more)
          : kind <= TOTAL_FAST_SUM ? bits_of_f64(f64_of_bits(*word) + f64_of_bits(more))
                                   : *word | more;
}

static void merge_extreme(const Cells *cells, Total total, unsigned cell, Bound bound,
                          uint64_t place) {
  unsigned long long *best = cell_word(cells, total.plane, cell),
                     *its_place = cell_word(cells, total.plane + 1, cell);
  if (bound > *best || (bound == *best && place > *its_place)) {
    *best = bound;
    *its_place = place;
  }
}

static unsigned kind_of(Type type) {
  return type_is_real(type) ? KIND_REAL : type == U64 ? KIND_UNSIGNED : KIND_SIGNED;
}

static uint64_t word_for(const Job *job, int kind, Type type, Lane value) {
  if (kind == TOTAL_MAGNITUDE) {
    double real = scalar_convert(type, F64, scalar_of_lane(type, value)).real;
    return bits_of_f64(isfinite(real) ? fabs(real) : 0);
  }
  return kind == TOTAL_NANS      ? type_is_real(type) && isnan(value.real)
         : kind <= TOTAL_LARGEST ? bound_of(LOWEST + kind - TOTAL_LOWEST, kind_of(type), value.bits)
         : kind == TOTAL_COMBINED ? job->op->cells->combined_word(job, value)
                                  : value.bits;
}

static void count_taken(const Cells *cells, Total total, const uint64_t *of_item, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (of_item[i] != NO_GROUP) // NOLINT(clang-analyzer-core.UndefinedBinaryOperatorResult)
      ++*cell_word(cells, total.plane, (unsigned)of_item[i]);
}

static void add_to_total(const Job *job, const Cells *cells, Total total, const Items *items,
                         const uint64_t *of_item, uint64_t position) {
  Type type = job->totals.loader->values[total.value];
  bool omits = job->totals.omits_nan && type_is_real(type) && total.kind > TOTAL_NANS;
  for (size_t i = 0; i < items->count; i++) {
    Lane value = items->values[i];
    // NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all values have as many items
    unsigned cell = (unsigned)of_item[i];
    if (of_item[i] == NO_GROUP || (omits && isnan(value.real)))
      continue;
    if (total.kind >= TOTAL_SUM)
      add_to_sum(cells, total, cell, type, value);
    else if (total.kind == TOTAL_LEAST || total.kind == TOTAL_GREATEST)
      merge_extreme(cells, total, cell,
                    bound_of(LOWEST + total.kind - TOTAL_LEAST, kind_of(type),
                             type_is_real(type) && value.real == 0 ? 0 : value.bits),
                    ~(position + items->places[i]));
    else
      merge_word(job, total.kind, cell_word(cells, total.plane, cell),
                 word_for(job, total.kind, type, value));
  }
}

void cells_merge(const Job *job, const Cells *cells, const uint64_t *other_words) {
  Cells other = *cells;
  other.words = (unsigned long long *)other_words;
  *cells->words += *other.words;
  for (const Total *total = cells->totals; total < cells->totals + cells->total_count; total++) {
    for (unsigned cell = 0; cell < cells->cells; cell++)
      if (total->kind == TOTAL_LEAST || total->kind == TOTAL_GREATEST)
        merge_extreme(cells, *total, cell, *cell_word(&other, total->plane, cell),
                      *cell_word(&other, total->plane + 1, cell));
      else
        merge_word(job, total->kind, cell_word(cells, total->plane, cell),
                   *cell_word(&other, total->plane, cell));
    for (unsigned plane = total->plane + 1; plane <= total->plane + total->limbs; plane++)
      for (unsigned cell = 0; cell < cells->cells; cell++)
        *cell_word(cells, plane, cell) += *cell_word(&other, plane, cell);
  }
}

typedef struct {
  const Keyed *keyed;
  const Batch *batch;
  uint64_t *words; // the cells of each share but the first, or the survey of each
  size_t each;
} Sharing;

static void add_range(const Sharing *sharing, const Cells *cells, void *context, uint64_t begin,
                      uint64_t end) {
  const Job *job = sharing->keyed->job;
  Items items[job->totals.loader->value_count];
  uint64_t of_item[MOST_ITEMS], passed = 0;
  unsigned slots[MOST_ITEMS] = {0};
  for (; begin < end; begin += MOST_ITEMS) {
    uint64_t position = sharing->batch->first + begin;
    keyed_read(sharing->keyed, job->totals.loader, sharing->batch, begin, end, &passed, items,
               of_item);
    if (job->op->cells->find_slots)
      job->op->cells->find_slots(job, context, items, position, slots);
    uint64_t groups = cells->groups, group_cells = job->totals.group_cells, outside = 0;
    for (size_t i = 0, count = items->count; i < count; i++) {
      outside += of_item[i] >= groups;
      of_item[i] = of_item[i] < groups ? of_item[i] * group_cells + slots[i] : NO_GROUP;
    }
    *cells->words += outside;
    for (const Total *total = cells->totals; total < cells->totals + cells->total_count; total++)
      if (total->kind == TOTAL_TAKEN)
        count_taken(cells, *total, of_item, items->count);
      else
        add_to_total(job, cells, *total, &items[total->value], of_item, position);
  }
}

static Status add_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Sharing *sharing = context;
  const Job *job = sharing->keyed->job;
  Cells cells = sharing->keyed->cells;
  void *own = NULL;
  if (share)
    cells.words = (unsigned long long *)sharing->words + (share - 1) * sharing->each;
  if (job->op->cells->find_slots)
    TRY(job->op->groups->prepare(job, sharing->batch->state, end - begin, &own));
  add_range(sharing, &cells, own, begin, end);
  free(own);
  return OK;
}

Status cells_add_on_cpu(const Keyed *keyed, const Batch *batch) {
  Sharing sharing = {keyed, batch, .each = cells_words(&keyed->cells)};
  size_t shares = pool_shares(batch->count, MAX(ELEMENTS_WORTH_A_THREAD, sharing.each));
  if (shares > 1 && !(sharing.words = calloc(shares - 1, sharing.each * sizeof(uint64_t))))
    return OUT_OF_MEMORY();
  Status status = pool_run(shares, batch->count, add_share, &sharing);
  for (size_t i = 0; i + 1 < shares; i++)
    cells_merge(keyed->job, &keyed->cells, sharing.words + i * sharing.each);
  free(sharing.words);
  return status;
}

static void survey_total(Total total, Type type, const Items *items, uint64_t *found) {
  for (size_t i = 0; i < items->count; i++) {
    LongValue own = long_value(type, items->values[i], false);
    if (!own.size || !is_finite(type, items->values[i]))
      continue;
    unsigned power = total.kind == TOTAL_SQUARES ? 2 : 1,
             length = 64 - (unsigned)__builtin_clzll((uint64_t)own.size);
    found[0] = MAX(found[0], ~(power * own.bit));
    found[1] = MAX(found[1], (uint64_t)power * (own.bit + length));
  }
}

static Status survey_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Sharing *sharing = context;
  const Job *job = sharing->keyed->job;
  const CellTotals *totals = &job->totals;
  const Loader *loader = totals->loader;
  uint64_t *found = sharing->words + share * SURVEY_WORDS;
  Items items[loader->value_count];
  uint64_t groups[MOST_ITEMS], passed = 0;
  for (; begin < end; begin += MOST_ITEMS) {
    keyed_read(sharing->keyed, loader, sharing->batch, begin, end, &passed, items, groups);
    uint64_t most = *found;
    for (size_t i = 0; job->grouping.kind == BY_KEYS && i < items->count; i++)
      most = MAX(most, groups[i] + 1);
    *found = most;
    for (size_t i = 0; i < totals->count; i++)
      if (totals->items[i].limbs)
        survey_total(totals->items[i], loader->values[totals->items[i].value],
                     &items[totals->items[i].value], found + 1 + 2 * i);
  }
  return OK;
}

Status cells_survey_on_cpu(const Keyed *keyed, const Batch *batch, uint64_t *survey) {
  size_t shares = pool_shares(batch->count, ELEMENTS_WORTH_A_THREAD);
  Sharing sharing = {keyed, batch, .words = calloc(shares * SURVEY_WORDS, sizeof *survey)};
  if (!sharing.words)
    return OUT_OF_MEMORY();
  Status status = pool_run(shares, batch->count, survey_share, &sharing);
  for (size_t i = 0; i < shares * SURVEY_WORDS; i++)
    survey[i % SURVEY_WORDS] = MAX(survey[i % SURVEY_WORDS], sharing.words[i]);
  free(sharing.words);
  return status;
}
