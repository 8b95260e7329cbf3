// After the pass with brackets: turns the targets from the brackets' ends into the quantiles'
// neighbours. If the brackets hold them all, the rounds that follow read only the stored keys. If
// not, those start afresh on the input. One warp does it, with a lane for each target.
#include "kernels/common/radix_search.h"
#include "kernels/lib/types.cuh"

struct Located {
  bool is_found;
  u64 key, below;
};

DEVICE Located locate(const RadixSearch &search, u64 rank) {
  u64 stored_before = 0;
#pragma unroll 1
  for (u32 end = 0; end < search.targets; end += 2) {
    const u64 *counts = search.header->counts + end / 2 * BRACKET_COUNTS;
    const u64 inside = counts[UNDER] + counts[AT_LOW], high = inside + counts[INSIDE];
    if (rank >= counts[UNDER] && rank < high + counts[AT_HIGH])
      return rank >= inside && rank < high
                 ? Located{true, 0, inside - stored_before}
                 : Located{true, search.keys[end + (rank >= high)], SETTLED};
    stored_before += counts[INSIDE];
  }
  return {};
}

// The end of an open bracket is beyond the infinities, but was taken for one.
DEVICE u64 within_numbers(KeyFormat format, u64 key) {
  const u64 greatest = order_key(format, bit_cast<u64>(infinity<f64>()));
  return format.kind == KIND_REAL ? min(max(key, -greatest), greatest) : key;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    quantile_check(const __grid_constant__ RadixSearch search,
                   const __grid_constant__ Quantiles wanted, u64 capacity) {
  SearchHeader *header = search.header;
  const Census census = {header->taken - header->nans, header->nans};
  const bool has_target = threadIdx.x < search.targets;
  const Located located = has_target && census_has_quantiles(&wanted, census)
                              ? locate(search, quantiles_rank(&wanted, threadIdx.x, census.numbers))
                              : Located{true, 0, SETTLED};
  const bool hit = __all_sync(ALL_LANES, located.is_found) && header->stored <= capacity;
  if (!has_target)
    return;
  search_start_target(&search, &wanted, 0, threadIdx.x, census.numbers);
  if (hit) {
    search.keys[threadIdx.x] =
        located.below == SETTLED ? within_numbers(wanted.format, located.key) : 0;
    search.belows[threadIdx.x] = located.below;
  }
  if (threadIdx.x == 0) {
    *search.censuses = census;
    header->hit = hit;
  }
}
