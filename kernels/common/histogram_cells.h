// The fields of a histogram, from the totals of a cell: its count, then any weights, then any
// squares of those. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_HISTOGRAM_CELLS_H
#define GPUPRIM_KERNELS_COMMON_HISTOGRAM_CELLS_H

#include "kernels/common/cell_sums.h"
#include "kernels/common/histogram.h"

static inline void histogram_finish_cell(const Outputs *outputs, const Cells *cells, unsigned bins,
                                         int has_whole_weights, unsigned cell) {
  const CountPlace place =
      histogram_place(bins, cell / (bins + EXTRA_SLOTS), cell % (bins + EXTRA_SLOTS));
  output_word(outputs, place.field, place.at, *cell_word(cells, cells->totals->plane, cell));
  ROLLED
  for (unsigned number = 1; place.field == FIELD_COUNTS && number < cells->total_count; number++) {
    const Total total = cells->totals[number];
    const int field = FIELD_COUNTS + (int)number;
    if (total.kind == TOTAL_MAGNITUDE) {
      output_word(outputs, FIELD_WEIGHT_SIZES, place.at, *cell_word(cells, total.plane, cell));
    } else if (field == FIELD_SUMS && has_whole_weights) {
      const IntegerSum sum = cell_integer_sum(cells, total, cell);
      output_word(outputs, field, 2 * place.at, sum.low);
      output_word(outputs, field, 2 * place.at + 1, sum.high);
    } else {
      output_real(outputs, field, place.at, cell_quotient(cells, total, cell, 1));
    }
  }
}

#endif
