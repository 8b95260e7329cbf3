// Writes a histogram's fields where the caller wants them.
#include "answer.h"
#include "histogram.h"
#include "lib/types.cuh"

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
  const auto put = [&](u32 field, u64 at, auto value) {
    if (answer.fields[field])
      static_cast<decltype(value) *>(answer.fields[field])[at] = value;
  };
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i <= bins;
       i += gridDim.x * BLOCK_THREADS) {
    put(FIELD_EDGES, i, edge_at(binning, rule, i));
#pragma unroll 1
    for (u64 channel = 0; channel < binning.channels; channel++) {
      const u64 *counters = state + channel * slots;
      if (i < bins) {
        put(FIELD_COUNTS, channel * bins + i, counters[1 + i]);
        continue;
      }
      put(FIELD_BELOW, channel, counters[0]);
      put(FIELD_ABOVE, channel, counters[bins + 1]);
      put(FIELD_NAN, channel, counters[bins + 2]);
    }
  }
}
