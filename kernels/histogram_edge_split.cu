// The first of two kernels for more listed edges than shared memory holds. It splits the samples at
// every BINS_OF_PART-th edge, and writes them out for histogram_edge_parts.
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/split.cuh"

using Sample = Dimension<0>::Sample;

DEVICE constexpr u32 steps_among(u32 parts) {
  return parts > 1 ? 1 + steps_among((parts + 1) / 2) : 0;
}
constexpr u32 STEPS = steps_among(PARTS);

// Binary searches that take their steps together. A NaN passes no start, and so belongs to the
// first part.
template <u32 N>
DEVICE void find_parts(const Sample *starts, const Sample (&samples)[N], u32 (&parts)[N]) {
  u32 bytes[N] = {};
  each_index<STEPS>([&](auto number) {
    constexpr u32 STEP = 1 << (STEPS - 1 - decltype(number)::VALUE);
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      const char *start =
          reinterpret_cast<const char *>(starts + STEP) + (number.VALUE ? bytes[i] : 0);
      count_if<STEP * sizeof(Sample)>(samples[i] >= *reinterpret_cast<const Sample *>(start),
                                      bytes[i]);
    }
  });
#pragma unroll
  for (u32 i = 0; i < N; i++)
    parts[i] = bytes[i] / sizeof(Sample);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    histogram_edge_split(Batch batch, Split split, Rules rules, Numbers numbers) {
  extern __shared__ uint4 shared[];
  __shared__ Sample starts[1 << STEPS];
  const Splitter<Sample> splitter(split, shared);
  const Loader loader(batch.data, numbers);
  for (u32 part = threadIdx.x; part < 1 << STEPS; part += BLOCK_THREADS)
    starts[part] = part < PARTS ? static_cast<const Sample *>(rules.of->table)[part * BINS_OF_PART]
                                : Sample(not_a_number());
  __syncthreads();
#pragma unroll 1
  for (u32 tile = blockIdx.x; tile < split.tiles; tile += gridDim.x) {
    u32 parts[ITEMS_PER_THREAD];
    Sample samples[ITEMS_PER_THREAD];
    load_tile(loader, batch.count, tile, parts, PARTS, [&](const auto &items) {
      // The search leaves the memory idle, unlike the work of other kernels that split.
      if (const u32 ahead = (tile + gridDim.x) * TILE + threadIdx.x * ITEMS_PER_THREAD;
          ahead < batch.count)
        loader.prefetch(ahead);
      find_parts(starts, items.values, parts);
#pragma unroll
      for (u32 i = 0; i < ITEMS_PER_THREAD; i++) {
        samples[i] = items.values[i];
        parts[i] = items.selected[i] ? parts[i] : PARTS;
      }
    });
    splitter.write(
        tile, [&](u32 i) { return parts[i]; }, [&](u32 i) { return samples[i]; });
  }
  splitter.finish();
}
