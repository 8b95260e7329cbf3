// The one pass over a whole array, given BRACKETS pairs of keys that a sample has put around the
// quantiles. It counts what lies under each bracket, and stores what lies inside.
//
// Nearly every load of a warp has some value in a bracket, so a branch for those would always be
// taken. Each thread only pushes them on a queue in shared memory, which the warp empties now and
// then.
#include "kernels/common/batch.h"
#include "kernels/common/radix_search.h"
#include "kernels/ops/order_key.cuh"
#include "kernels/schedule/runs.cuh"

constexpr u32 TILE_ITEMS = ITEMS_PER_THREAD * Loader::WIDTH;
constexpr u32 COUNTS_USED = BRACKETS * BRACKET_COUNTS, NANS = COUNTS_USED, TAKEN = NANS + 1;

// Several brackets would run out of predicates, and keep the integer unit too busy.
constexpr bool COUNTS_IN_REALS = is_same<Ordered, f32> && BRACKETS > 1;

struct Brackets {
  Key *queue; // its items are BLOCK_THREADS apart
  const KeyList &list;
  Ordered ends[2 * BRACKETS];
  u32 counts[TAKEN + 1] = {};
  f32 under_in_tile[BRACKETS] = {};
  SharedPlace<Key> bottom{queue}, top = bottom;

  DEVICE u32 length() const { return top.bytes_after(bottom) / (BLOCK_THREADS * sizeof(Key)); }

  // A NaN is neither under a bracket nor over it, so it goes to the queue too.
  DEVICE void add(Ordered value, bool is_selected) {
    bool is_queued = false;
#pragma unroll
    for (u32 i = 0; i < BRACKETS; i++) {
      const bool is_under = value < ends[2 * i];
      if (COUNTS_IN_REALS)
        under_in_tile[i] += is_selected ? one_if_less(f32(value), f32(ends[2 * i])) : 0;
      else
        count_if(is_selected && is_under, counts[i * BRACKET_COUNTS + UNDER]);
      is_queued |= !is_under && !(value > ends[2 * i + 1]);
    }
    if (HAS_WHERE)
      count_if(is_selected, counts[TAKEN]);
    top.push_if<BLOCK_THREADS>(is_selected && is_queued, bit_cast<Key>(value));
  }

  DEVICE void end_tile() {
#pragma unroll
    for (u32 i = 0; COUNTS_IN_REALS && i < BRACKETS; i++) {
      counts[i * BRACKET_COUNTS + UNDER] += u32(under_in_tile[i]);
      under_in_tile[i] = 0;
    }
    if (__any_sync(ALL_LANES, length() > QUEUE_LENGTH - TILE_ITEMS))
      drain();
  }

  // Values at the ends are only counted, so no number of equal ones can fill the list.
  DEVICE bool count_queued(Ordered value) {
    bool is_inside = false;
#pragma unroll
    for (u32 i = 0; i < BRACKETS; i++) {
      const bool is_past_low = value > ends[2 * i],
                 lies_in = is_past_low && value < ends[2 * i + 1];
      count_if(value == ends[2 * i], counts[i * BRACKET_COUNTS + AT_LOW]);
      count_if(lies_in, counts[i * BRACKET_COUNTS + INSIDE]);
      count_if(is_past_low && value == ends[2 * i + 1], counts[i * BRACKET_COUNTS + AT_HIGH]);
      is_inside |= lies_in;
    }
    count_if(is_nan(value), counts[NANS]);
    return is_inside;
  }

  DEVICE void drain() {
    const u32 queued = length();
    top = bottom;
#pragma unroll 2
    for (u32 i = 0; i < queued; i++) {
      const Key bits = queue[i * BLOCK_THREADS];
      top.push_if<BLOCK_THREADS>(count_queued(bit_cast<Ordered>(bits)), bits);
    }
    const u32 inside = length();
    top = bottom;
    if (!__any_sync(ALL_LANES, inside))
      return;
    const u64 to = warp_reserve(list.stored, inside);
#pragma unroll 1
    for (u32 i = 0; i < inside && to + inside <= list.capacity; i++)
      static_cast<Key *>(list.keys)[to + i] = key_of(bit_cast<Ordered>(queue[i * BLOCK_THREADS]));
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    quantile_bracket(Batch batch, const __grid_constant__ RadixSearch search,
                     const __grid_constant__ KeyList list, Numbers numbers) {
  extern __shared__ Key queues[];
  __shared__ u32 totals[TAKEN + 1];
  const Loader loader(batch.data, numbers);
  Brackets brackets{queues + threadIdx.x, list, {}};
#pragma unroll
  for (u32 i = 0; i < 2 * BRACKETS; i++)
    brackets.ends[i] = ordered_at(short_key(search.keys[i]));
  if (threadIdx.x <= TAKEN)
    totals[threadIdx.x] = threadIdx.x == TAKEN && !HAS_WHERE && !blockIdx.x ? batch.count : 0;
  __syncthreads();

  const auto visit = [&](const auto &items) {
#pragma unroll
    for (u32 i = 0; i < sizeof items.selected; i++)
      brackets.add(ordered_of(items.values[i]), items.selected[i]);
  };
  for_each_run(
      loader, batch, [](u32, u32, bool) { return true; }, visit, visit,
      [&] { brackets.end_tile(); });
  brackets.drain();

#pragma unroll
  for (u32 i = 0; i <= TAKEN; i++)
    if (const u32 sum = warp_reduce(brackets.counts[i], Plus()); threadIdx.x % WARP == 0 && sum)
      atomicAdd(totals + i, sum);
  __syncthreads();
  SearchHeader *header = search.header;
  if (threadIdx.x <= TAKEN)
    add_to_global(threadIdx.x == TAKEN  ? &header->taken
                  : threadIdx.x == NANS ? &header->nans
                                        : header->counts + threadIdx.x,
                  totals[threadIdx.x]);
}
