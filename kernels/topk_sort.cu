// A merge sort of each group's long list, and the delivery of its first k. `phase` is the step.
#include "kernels/lib/sort.cuh"
#include "kernels/ops/top_entry.cuh"

DEVICE void sort_tile(Entry *list, u32 count) {
  __shared__ Entry tile[SORT_TILE];
  __syncthreads();
#pragma unroll 1
  for (u32 i = threadIdx.x; i < count; i += BLOCK_THREADS)
    tile[i] = list[i];
  __syncthreads();
  block_sort(tile, count, [](Entry a, Entry b) { return precedes(a, b); });
#pragma unroll 1
  for (u32 i = threadIdx.x; i < count; i += BLOCK_THREADS)
    list[i] = tile[i];
}

// No two entries are equal, so one's place in the merge of two runs is its place in its own, plus
// those of the other that precede it. The searches of a thread take their steps together.
DEVICE void merge_tile(const Entry *from, Entry *to, u32 first, u32 count, u32 run) {
  constexpr u32 EACH = SORT_TILE / BLOCK_THREADS;
  const u32 own = first / run * run, other = own ^ run;
  const u32 length = min(count - min(other, count), run);
  Entry entries[EACH];
  u32 before[EACH] = {};
#pragma unroll
  for (u32 i = 0; i < EACH; i++)
    entries[i] = from[min(first + i * BLOCK_THREADS + threadIdx.x, count - 1)];
#pragma unroll 1
  for (u32 left = length + 1; left > 1; left -= left / 2)
#pragma unroll
    for (u32 i = 0; i < EACH; i++)
      before[i] += precedes(from[other + before[i] + left / 2 - 1], entries[i]) ? left / 2 : 0;
#pragma unroll
  for (u32 i = 0; i < EACH; i++)
    if (const u32 at = first + i * BLOCK_THREADS + threadIdx.x; at < count)
      to[min(own, other) + at - own + before[i]] = entries[i];
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    topk_sort(const __grid_constant__ Box box, const __grid_constant__ TopPass pass, int phase,
              u32 run, const __grid_constant__ Outputs outputs, Numbers numbers) {
  const Loader loader(nullptr, numbers);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < box.groups * pass.pieces; task += gridDim.x) {
    const u32 group = task / pass.pieces, first = task % pass.pieces * SORT_TILE;
    const TopLimit *limits = pass.searches[group].limits;
    const u32 count = min(
        limits[sample_served(pass, group) ? LIMIT_OF_SAMPLE : LIMIT_OF_ALL].stored, pass.capacity);
    Entry *list = static_cast<Entry *>(pass.from) + u64(group) * pass.capacity;
    if (phase == SORT_DELIVER) {
      const GroupReader reader(loader, box, group);
#pragma unroll 2
      for (u32 rank = first + threadIdx.x; rank < min(first + SORT_TILE, delivered_length(pass));
           rank += BLOCK_THREADS)
        deliver(pass, outputs, reader, group, list, min(count, pass.k), rank);
    } else if (first < count && phase == SORT_TILES) {
      sort_tile(list + first, min(count - first, u32{SORT_TILE}));
    } else if (first < count) {
      merge_tile(list, static_cast<Entry *>(pass.to) + u64(group) * pass.capacity, first, count,
                 run);
    }
  }
}
