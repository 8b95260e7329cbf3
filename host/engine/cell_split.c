#include "host/engine/cell_split.h"

#include "host/base/rounding.h"
#include "host/engine/keyed.h"
#include "host/engine/op.h"

enum {
  LEAST_PARTS = 16,
  MOST_PARTS = 256,
  MOST_PART_KEYS = 1 << 15,
  MOST_RECORD_BYTES = 18,
  TILE = 8192,
};

// The parts are a power of two, so that few numbers of groups need a new kernel.
CellSplit cell_split_plan(const Job *job, unsigned cells, unsigned fitting, unsigned table_words) {
  const CellTotals *totals = &job->totals;
  unsigned keys = MIN(power_of_two_up(fitting + 1ULL) / 2, MOST_PART_KEYS);
  SplitShape shape = {MAX(power_of_two_up(quotient_up(cells, keys)), LEAST_PARTS), sizeof(uint16_t),
                      TILE};
  uint64_t carried = 0;
  for (const Total *total = totals->items; total < totals->items + totals->count; total++) {
    if (total->kind == TOTAL_TAKEN || total->kind == TOTAL_MAGNITUDE || carried >> total->value & 1)
      continue;
    carried |= 1ULL << total->value;
    shape.record_bytes += (unsigned)type_size(totals->loader->values[total->value]);
  }
  bool is_possible = shape.parts <= MOST_PARTS && shape.record_bytes <= MOST_RECORD_BYTES &&
                     carried <= INT32_MAX &&
                     split_shared_bytes(shape) <= table_words * sizeof(uint32_t);
  return is_possible ? (CellSplit){shape, keys, (unsigned)carried} : (CellSplit){0};
}

static Variant variant_of(const Job *job, CellSplit split, int phase, unsigned threads,
                          unsigned items) {
  return (Variant){job->op->cells->kernel, threads, items,
                   .macros = {{"PHASE", phase},
                              {"CACHED", false},
                              {"SLICED", phase == PHASE_ADD_PARTS},
                              {"ITEMS_PER_THREAD", (int)items},
                              {"PARTS", (int)split.shape.parts},
                              {"SPLIT_TILE", (int)split.shape.tile},
                              {"CURSOR_COPIES", (int)split_cursor_copies(split.shape)},
                              {"PART_KEYS", (int)split.part_keys},
                              {"CARRIED_VALUES", (int)split.carried_values}},
                   .reads = true};
}

// A thread holds its elements of a tile in registers.
Variant cell_split_variant(const Job *job, CellSplit split) {
  unsigned items = job_element_bytes(job) <= 8 && split.shape.record_bytes <= 6 ? 16 : 8;
  Variant variant = variant_of(job, split, PHASE_SPLIT, TILE / items, items);
  variant.shared_bytes = split_shared_bytes(split.shape);
  variant_define(&variant, "TABLE_WORDS", 0);
  variant_define(&variant, "LEAST_BLOCKS", (int)(MOST_BLOCK_THREADS / variant.block_threads));
  return variant;
}

// A second bundle of values would spill.
Variant cell_parts_variant(const Job *job, CellSplit split, unsigned threads,
                           unsigned table_words) {
  Variant variant = variant_of(job, split, PHASE_ADD_PARTS, threads, split.carried_values ? 1 : 2);
  variant.shared_bytes = table_words * (unsigned)sizeof(uint32_t);
  variant_define(&variant, "TABLE_WORDS", (int)table_words);
  variant_define(&variant, "LEAST_BLOCKS", 1);
  return variant;
}
