// The second half of a round of common/radix_search.h. A block takes one histogram, moves all
// targets that share it, and empties it.
#include "kernels/common/radix_search.h"
#include "kernels/common/sample.h"
#include "kernels/lib/block.cuh"

// In a sample of so many numbers, the targets are the ends of a bracket around each quantile. They
// rise, so brackets share at most an end. One that lies outside the sample is the least or the
// greatest key.
DEVICE void start_bracket_end(const RadixSearch &search, const Quantiles &wanted, u32 target,
                              u64 count) {
  f64 rank = -1;
#pragma unroll 1
  for (u32 i = 0; i <= target; i++) {
    const f64 fraction = wanted.items[i / 2].fraction, middle = f64(count) * fraction;
    const f64 margin = SAMPLE_MARGIN * (sqrt(middle * (1 - fraction)) + 2);
    rank = fmax(rank, i % 2 ? middle + margin : middle - margin);
  }
  const bool is_past = rank >= f64(count), is_outside = rank < 0 || is_past;
  search.keys[target] = is_past ? top_bits(wanted.format.bits) : 0;
  search.ranks[target] = is_outside ? 0 : u64(rank);
  search.belows[target] = is_outside ? SETTLED : 0;
}

DEVICE void start_targets(const RadixSearch &search, const Quantiles &wanted, int ranks, u32 group,
                          u64 count) {
  if (threadIdx.x == 0)
    search.censuses[group].numbers = count;
#pragma unroll 1
  for (u32 target = threadIdx.x; target < search.targets; target += BLOCK_THREADS)
    if (ranks == RANKS_OF_BRACKETS)
      start_bracket_end(search, wanted, target, count);
    else
      search_start_target(&search, &wanted, group, target, count);
  __syncthreads();
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    quantile_narrow(const __grid_constant__ RadixSearch search,
                    const __grid_constant__ Quantiles wanted, int ranks) {
  __shared__ u64 starts[BLOCK_THREADS + 1];
  const u32 each = search_histograms_each(&search), size = 1U << search.digit;
  const u32 share = (size + BLOCK_THREADS - 1) / BLOCK_THREADS;
  u64 matches = 0;
#pragma unroll 1
  for (u32 histogram = blockIdx.x; histogram < search.groups * each; histogram += gridDim.x) {
    const u32 group = histogram / each, first = group * search.targets + histogram % each;
    // Other blocks change only the digits below these.
    const auto shares = [&](u32 at) {
      return !((search.keys[at] ^ search.keys[first]) & top_bits(search.known));
    };
    if (histogram % each && shares(first - 1))
      continue;
    u64 *bins = search.bins + u64(histogram) * size, sum = 0;
#pragma unroll 8
    for (u32 i = 0; i < share; i++)
      sum += threadIdx.x * share + i < size ? bins[threadIdx.x * share + i] : 0;
    starts[threadIdx.x] = sum;
    __syncthreads();
    block_scan<BLOCK_THREADS>([&](u32 i) -> u64 & { return starts[i]; });
    if (threadIdx.x == BLOCK_THREADS - 1)
      starts[BLOCK_THREADS] = starts[threadIdx.x] + sum;
    __syncthreads();
    if (!search.known && threadIdx.x == 0) {
      const u64 nans = atomicExch(search.bins + search_nan_bin(&search, group), u64{0});
      if (ranks != RANKS_ARE_SET)
        search.censuses[group].nans = nans;
    }
    if (ranks != RANKS_ARE_SET)
      start_targets(search, wanted, ranks, group, starts[BLOCK_THREADS]);
#pragma unroll 1
    for (u32 at = first + threadIdx.x; at < (group + 1) * search.targets && shares(at);
         at += BLOCK_THREADS) {
      if (search.belows[at] == SETTLED)
        continue;
      // NOLINTNEXTLINE(clang-analyzer-core.DivideZero): there is at least one bin
      const u32 sharers = size / share;
      const u32 thread =
          first_at_least(starts + 1, sharers, search.ranks[at] - search.belows[at] + 1);
      const BinPlace place =
          search_move_target(&search, at, bins, {thread * share, starts[thread]});
      matches += at == first || search.ranks[at - 1] < search.belows[at] ? bins[place.bin] : 0;
    }
    __syncthreads();
#pragma unroll 1
    for (u32 i = threadIdx.x; i < size; i += BLOCK_THREADS)
      bins[i] = 0;
  }
  if (matches)
    atomicAdd(&search.header->matches, matches);
}
