// The fields of a reduction, from the totals of a cell. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_REDUCE_CELLS_H
#define GPUPRIM_KERNELS_COMMON_REDUCE_CELLS_H

#include "kernels/common/cell_sums.h"
#include "kernels/common/reduce_fields.h"

// The number of one value's total of each kind; -1 if it has none.
typedef struct {
  signed char of[TOTAL_KINDS];
} TotalNumbers;

static inline unsigned long long word_of_total(const Cells *cells, int number, unsigned plane,
                                               unsigned cell) {
  return number < 0 ? 0 : *cell_word(cells, cells->totals[number].plane + plane, cell);
}

static inline void reduce_finish_cell(const Outputs *outputs, const Reduction *reduction,
                                      const Cells *cells, const TotalNumbers *numbers,
                                      int omits_nan, unsigned cell) {
  const signed char *of = numbers->of;
  Summary summary;
  memset(&summary, 0, sizeof summary);
  summary.counts.nans = word_of_total(cells, of[TOTAL_NANS], 0, cell);
  // Without a count, no field needs one.
  const unsigned long long count =
      word_of_total(cells, of[TOTAL_TAKEN], 0, cell) - (omits_nan ? summary.counts.nans : 0);
  summary.lowest = word_of_total(cells, of[TOTAL_LOWEST], 0, cell);
  summary.highest = word_of_total(cells, of[TOTAL_HIGHEST], 0, cell);
  summary.largest = word_of_total(cells, of[TOTAL_LARGEST], 0, cell);
  summary.least.place = ~word_of_total(cells, of[TOTAL_LEAST], 1, cell) + 1;
  summary.greatest.place = ~word_of_total(cells, of[TOTAL_GREATEST], 1, cell) + 1;
  summary.combined.value = word_of_total(cells, of[TOTAL_COMBINED], 0, cell) ^ reduction->identity;
  summary.magnitude = f64_of_bits(word_of_total(cells, of[TOTAL_MAGNITUDE], 0, cell));
  summary.fast_sum = f64_of_bits(word_of_total(cells, of[TOTAL_FAST_SUM], 0, cell));
  if (reduction->members >> INTEGER_SUM & 1)
    summary.integer_sum = cell_integer_sum(cells, cells->totals[of[TOTAL_SUM]], cell);
  if (reduction->members >> SQUARES & 1)
    summary.squares = cell_squares(cells, cells->totals[of[TOTAL_SQUARES]], cell);
  if (reduction->members >> MOMENTS & 1)
    summary.moments = cell_moments(cells, cells->totals[of[TOTAL_SUM]],
                                   cells->totals[of[TOTAL_SQUARES]], cell, count);
  const Finishing to = {outputs, *reduction, cell, count};
  finish_summary(&to, &summary);
  if (reduction->members >> EXACT_SUM & 1) {
    const Leading digits = cell_leading(cells, cells->totals[of[TOTAL_SUM]], cell);
    const unsigned long long seen = word_of_total(cells, of[TOTAL_SUM], 0, cell);
    finish_real_sum(&to, leading_round(digits, seen, 0),
                    leading_quotient(digits, seen, (double)count));
  }
}

#endif
