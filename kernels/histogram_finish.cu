// Writes a histogram's fields where the caller wants them.
#include "kernels/common/histogram.h"
#include "kernels/lib/answer.cuh"

struct Edge {
  f64 real;
  u64 low = 0, high = NULL_HIGH_HALF; // as an I128, if it is whole
};

DEVICE Edge edge_at(const Binning &binning, const Rule &rule, u32 i) {
  const u32 bins = binning.bins;
  if (binning.method == BY_VALUE)
    return {f64(i)};
  if (rule.table) {
    const f64 real = static_cast<const f64 *>(rule.table)[bins + 1 + i];
    const u64 *whole = static_cast<const u64 *>(rule.table) + 2 * (u64(bins) + 1 + i);
    return binning.method == BY_TABLE ? Edge{real} : Edge{real, whole[0], whole[1]};
  }
  if (!rule.is_whole)
    return {rule_edge(&rule, i, bins)};
  const u64 code = i < bins ? rule.first + rule_offset(&rule, i, bins) : rule.last;
  const u64 zero = code_of_zero(binning.samples),
            low = code - zero + (i == bins && rule.overshoots);
  return {real_of_code(code, binning.samples), low, code < zero ? ~0ULL : u64(low < code - zero)};
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_finish(Answer answer, Binning binning, Rule rule) {
  const u64 *state = static_cast<const u64 *>(answer.state);
  const u32 bins = binning.bins, slots = bins + EXTRA_SLOTS;
  if (binning.method == BY_EXTENT)
    rule = rule_of_extent(*reinterpret_cast<const Extent *>(state + u64(binning.channels) * slots),
                          binning);
  for (u32 i = blockIdx.x * BLOCK_THREADS + threadIdx.x; i <= bins;
       i += gridDim.x * BLOCK_THREADS) {
    const Edge edge = edge_at(binning, rule, i);
    put(answer, FIELD_EDGES, edge.real, i);
    put(answer, FIELD_EXACT_EDGES, edge.low, 2 * i);
    put(answer, FIELD_EXACT_EDGES, edge.high, 2 * i + 1);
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
