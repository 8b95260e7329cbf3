// Counts what histogram_split wrote, a part at a time in shared memory. Each block takes an equal
// share of the work, so a part that holds most of the keys gets most of the blocks.
#include "kernels/common/batch.h"
#include "kernels/lib/block.cuh"
#include "kernels/load/array.cuh"
#include "kernels/ops/counters.cuh"

using PartCounters = Counters<PART_KEYS, 1>;
constexpr u32 PER = PER_VECTOR<u16>, KEY_LOADS = 4;

struct Segment {
  u32 tile, begin, end;
};

// Each lane brings a segment [begin, end) of the keys. The warp deals out the vectors of all 32
// evenly, however long or short each is.
DEVICE void count_segments(const u16 *keys, u32 begin, u32 end, PartCounters counters) {
  const u32 lane = threadIdx.x % WARP;
  const u32 own = begin < end ? (end + PER - 1) / PER - begin / PER : 0;
  const u32 before = warp_scan(own) - own, total = __shfl_sync(ALL_LANES, before + own, WARP - 1);
#pragma unroll 1
  for (u32 done = 0; done < total; done += KEY_LOADS * WARP) {
    uint4 loaded[KEY_LOADS];
    u32 wanted[KEY_LOADS]; // a bit for each key of the vector
#pragma unroll
    for (u32 i = 0; i < KEY_LOADS; i++) {
      const u32 turn = done + i * WARP + lane, taken = min(turn, total - 1);
      u32 owner = 0;
#pragma unroll
      for (u32 step = WARP / 2; step; step /= 2)
        owner += __shfl_sync(ALL_LANES, before, owner + step) <= taken ? step : 0;
      const u32 from = __shfl_sync(ALL_LANES, begin, owner),
                to = __shfl_sync(ALL_LANES, end, owner);
      const u32 at = (from / PER + taken - __shfl_sync(ALL_LANES, before, owner)) * PER;
      loaded[i] = load_streaming(reinterpret_cast<const uint4 *>(keys + at));
      wanted[i] = turn < total ? (1U << min(to - at, PER)) - (1U << (max(from, at) - at)) : 0;
    }
#pragma unroll
    for (u32 i = 0; i < KEY_LOADS * PER; i++)
      counters.increment(wanted[i / PER] >> i % PER & 1 ? element_of<u16>(loaded[i / PER], i % PER)
                                                        : PART_KEYS);
  }
}

// Turns `first` to `last` of the tiles. Their order is scattered, so that even in sorted data every
// stretch of turns has its share of the part's keys.
DEVICE void count_part(const Split &split, u32 part, u32 first, u32 last, PartCounters counters) {
  const auto segment_at = [&](u32 base) {
    const u32 turn = base + threadIdx.x % WARP * WARPS,
              tile = min(turn, last - 1) * split.scatter % split.tiles;
    const u16 *offsets = split.offsets + tile * (PARTS + 1) + part;
    return Segment{tile * SPLIT_TILE, offsets[0], offsets[turn < last]};
  };
  u32 base = first + threadIdx.x / WARP;
  // Short segments would wait as long for their offsets as for their keys, so those come ahead.
  Segment next = segment_at(base);
#pragma unroll 1
  while (base < last) {
    const Segment segment = next;
    next = segment_at(base += BLOCK_THREADS);
    count_segments(split.keys, segment.tile + segment.begin, segment.tile + segment.end, counters);
  }
}

// Work is measured in keys. A block that goes on to another part must clear and drain the counters
// again, so each part begins with a stretch that has no tiles.
constexpr u32 CHANGE_OF_PART = 3 * PART_KEYS, LOOK_INTO_TILE = 7 * PER;

DEVICE u32 work_of(const Split &split, u32 part) {
  const u32 size = split.part_sizes[part];
  return size ? CHANGE_OF_PART + size + LOOK_INTO_TILE * split.tiles : 0;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    histogram_parts(Batch batch, Split split) {
  extern __shared__ u32 shared[];
  const PartCounters counters{shared};
  u64 total = 0;
  for (u32 part = 0; part < PARTS; part++)
    total += work_of(split, part);
  const u64 begin = total * blockIdx.x / gridDim.x, end = total * (blockIdx.x + 1) / gridDim.x;

  u64 start = 0, stop = 0;
#pragma unroll 1
  for (u32 part = 0; start < end; part++, start = stop) {
    stop = start + work_of(split, part);
    const u64 from = start + CHANGE_OF_PART;
    if (min(end, stop) <= max(begin, from))
      continue;
    const u32 first = (max(begin, from) - from) * split.tiles / (stop - from);
    const u32 last = (min(end, stop) - from) * split.tiles / (stop - from);
    if (first == last)
      continue;
    counters.clear();
    __syncthreads();
    count_part(split, part, first, last, counters);
    __syncthreads();
    u64 *totals = static_cast<u64 *>(batch.state) + part * PART_KEYS;
    counters.drain([&](u32 i, u32 count) { atomicAdd(totals + i, u64(count)); });
    __syncthreads();
  }
}
