// Finds one more digit of the limit for a long list, in a sample or in all elements. The last block
// of a group to arrive picks the digit. Once a limit is final, later launches do nothing.
#include "kernels/common/sample.h"
#include "kernels/lib/block.cuh"
#include "kernels/ops/top_entry.cuh"

constexpr u32 LIMIT_BINS = 1 << LIMIT_DIGIT;

// `before` has the elements in the bins before each.
DEVICE void pick_digit(const TopRound &round, const TopLimit &old, const u32 *before,
                       TopLimit *limit) {
  if (old.passing + before[LIMIT_BINS] < round.least && threadIdx.x == 0)
    *limit = {~0ULL, NO_INDEX, 0, true, true, 0};
#pragma unroll 1
  for (u32 bin = threadIdx.x; bin < LIMIT_BINS; bin += BLOCK_THREADS) {
    const u32 passing = old.passing + before[bin], with_bin = old.passing + before[bin + 1];
    if (passing >= round.least || with_bin < round.least)
      continue;
    const bool is_final = with_bin <= round.most;
    const Key digit = Key(bin + is_final) << round.shift;
    // A final limit lets the whole bin pass.
    *limit = round.is_of_index
                 ? TopLimit{old.key, old.index + u32(digit) - is_final, passing, is_final, false, 0}
                 : TopLimit{old.key + long_key(digit) - is_final,
                            is_final ? NO_INDEX : 0,
                            passing,
                            is_final,
                            false,
                            0};
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    topk_limit(const __grid_constant__ Box box, const __grid_constant__ TopPass pass,
               const __grid_constant__ TopRound round, Numbers numbers) {
  __shared__ u32 bins[LIMIT_BINS + 1];
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < box.groups * pass.pieces; task += gridDim.x) {
    const u32 group = task / pass.pieces, piece = task % pass.pieces;
    TopSearch *search = pass.searches + group;
    const TopLimit old = search->limits[pass.stage];
    if (old.is_final || (pass.stage == LIMIT_OF_ALL && sample_served(pass, group)))
      continue;
    __syncthreads();
#pragma unroll 1
    for (u32 bin = threadIdx.x; bin <= LIMIT_BINS; bin += BLOCK_THREADS)
      bins[bin] = 0;
    __syncthreads();

    const GroupReader reader(loader, box, group);
    const auto count = [&](const auto &items) {
#pragma unroll
      for (u32 i = 0; i < sizeof items.selected; i++) {
        const Entry entry = entry_of(items, i);
        if (entry.index != NO_INDEX &&
            (entry.key & short_key(round.known_key)) == short_key(old.key) &&
            (entry.index & round.known_index) == old.index)
          shared_increment<1>(bins,
                              u32((round.is_of_index ? entry.index : entry.key) >> round.shift) &
                                  ((1U << round.bits) - 1));
      }
    };
    if (pass.stage == LIMIT_OF_ALL)
      reader.read_tiles<BLOCK_THREADS>(threadIdx.x, piece, pass.pieces, count);
    else
#pragma unroll 2
      for (u32 i = piece * BLOCK_THREADS + threadIdx.x; i < box.size / round.stride;
           i += pass.pieces * BLOCK_THREADS)
        count(reader.item(u32(sample_position(i, round.stride))));
    __syncthreads();

#pragma unroll 1
    for (u32 bin = threadIdx.x; bin < LIMIT_BINS; bin += BLOCK_THREADS)
      if (bins[bin])
        atomicAdd(search->bins + bin, bins[bin]);
    __syncthreads();
    if (!__syncthreads_or(threadIdx.x == 0 &&
                          increment_ordered(&search->arrivals, pass.pieces - 1) == pass.pieces - 1))
      continue;
#pragma unroll 4
    for (u32 bin = threadIdx.x; bin < LIMIT_BINS; bin += BLOCK_THREADS)
      bins[bin] = atomicExch(search->bins + bin, 0U);
    __syncthreads();
    block_scan<LIMIT_BINS + 1>([&](u32 bin) -> u32 & { return bins[bin]; });
    pick_digit(round, old, bins, search->limits + pass.stage);
  }
}
