// Writes a histogram's fields where the caller wants them.
#include "histogram.h"
#include "lib/answer.cuh"

DEVICE f64 edge_at(const Binning &binning, const Rule &rule, u32 i) {
  if (binning.method == BY_VALUE)
    return i;
  if (binning.method == BY_TABLE)
    return binning.narrow ? static_cast<const f32 *>(rule.table)[i]
                          : static_cast<const f64 *>(rule.table)[i];
  const f64 even = rule.stretch * (rule.start + i * rule.step);
  const f64 edge = i < binning.bins && even < rule.high ? even : rule.high;
  return binning.narrow ? f32(edge) : edge;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_answer(Answer answer, Binning binning, Rule rule) {
  const u64 *state = static_cast<const u64 *>(answer.state);
  const u32 bins = binning.bins, slots = bins + EXTRA_SLOTS;
  if (binning.method == BY_EXTENT)
    rule = rule_of_extent(*reinterpret_cast<const Extent *>(state + u64(binning.channels) * slots),
                          bins, binning.narrow);
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i <= bins;
       i += gridDim.x * BLOCK_THREADS) {
    put(answer, FIELD_EDGES, edge_at(binning, rule, i), i);
#pragma unroll 1
    for (u64 channel = 0; channel < binning.channels; channel++) {
      const u64 *counters = state + channel * slots;
      if (i < bins) {
        put(answer, FIELD_COUNTS, counters[1 + i], channel * bins + i);
        continue;
      }
      put(answer, FIELD_BELOW, counters[0], channel);
      put(answer, FIELD_ABOVE, counters[bins + 1], channel);
      put(answer, FIELD_NAN, counters[bins + 2], channel);
    }
  }
}
