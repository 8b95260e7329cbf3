// Any set of statistics in one pass over the data.
#include "lib/block.cuh"
#include "lib/exact_sum.cuh"
#include "lib/grid.cuh"
#include "lib/statistics.cuh"
#include "lib/tiles.cuh"

constexpr bool EXACT = SUM == SUM_BUCKETS || SUM == SUM_DIGITS;

struct NoAdder {
  DEVICE explicit NoAdder(void *) {}
  DEVICE void add(Value) const {}
  DEVICE void drain(ExactSum *) const {}
};

// The thread's share of the data. Exact sums go straight to `exact`, as their order is no matter.
DEVICE Summary summarise(const Chunk &chunk, void *shared, ExactSum *exact) {
  Statistics statistics;
  Either<SUM == SUM_BUCKETS, BucketAdder, Either<EXACT, DigitAdder, NoAdder>> adder(shared);
  for_each_run(static_cast<const TYPE *>(chunk.data), chunk.count,
               [&](const auto &elements, u32 index) {
                 const Run<sizeof elements / sizeof(TYPE)> run(elements, index);
                 statistics.each([&](auto &statistic) { statistic.add(run); });
                 run.each([&](u32 i) { adder.add(run.kept_or(i, 0)); });
               });
  adder.drain(exact);
  Summary summary{};
  statistics.each([&](auto &statistic) { statistic.of(summary) = statistic.part(); });
  return summary;
}

// One warp merges the summaries of all blocks.
DEVICE void gather(Summary &total, Summary *of_block) {
  Statistics().each([&](auto &merge) {
    auto &part = merge.of(total) = {};
#pragma unroll 4
    for (u32 block = threadIdx.x; block < gridDim.x; block += WARP)
      part = merge(part, merge.of(of_block[block]));
    part = warp_reduce(part, merge);
  });
}

// One thread adds the chunk's summary to the state.
DEVICE void commit(Summary &total, const Chunk &chunk, Summary &state) {
  if (LEAST_VALUE)
    Seeking<true>::pinpoint(total.least, static_cast<const TYPE *>(chunk.data), chunk.first);
  if (GREATEST_VALUE)
    Seeking<false>::pinpoint(total.greatest, static_cast<const TYPE *>(chunk.data), chunk.first);
  Statistics().each([&](auto &merge) {
    merge.of(state) = chunk.fresh ? merge.of(total) : merge(merge.of(state), merge.of(total));
  });
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) reduce(Chunk chunk, Pass pass) {
  extern __shared__ u64 shared[];
  auto *state = static_cast<ReduceState *>(chunk.state);
  auto *exact = static_cast<ExactSum *>(chunk.scratch);
  Summary *of_block = reinterpret_cast<Summary *>(exact + 1) + pass.output;
  const bool reads_data = !MULTI_PASS || pass.inputs == 0;
  const u32 thread = blockIdx.x * BLOCK_THREADS + threadIdx.x;

  if (chunk.fresh && reads_data && blockIdx.x == 0)
    for (u32 i = threadIdx.x; i < sizeof *state / sizeof(u64); i += BLOCK_THREADS)
      static_cast<u64 *>(chunk.state)[i] = 0;

  // Each thread's summary.
  Summary summary{};
  if (reads_data)
    summary = summarise(chunk, shared, exact);
  else if (thread < pass.inputs)
    Statistics().each(
        [&](auto &merge) { merge.of(summary) = merge.of((of_block - pass.inputs)[thread]); });

  // Each block's. Its barriers also put the writes above before what follows.
  u32 barriers = EXACT;
  Statistics().each([&](auto &merge) {
    auto &part = merge.of(summary);
    part = MULTI_PASS ? tree_reduce(part, merge, shared) : block_reduce(part, merge);
    if (threadIdx.x == 0)
      merge.of(of_block[blockIdx.x]) = part;
    barriers++;
  });
  if (barriers == 0)
    __syncthreads();

  // The grid's: now, or in the pass that has one block.
  if (MULTI_PASS ? gridDim.x > 1 || threadIdx.x >= WARP : !is_closing_warp(chunk.sync))
    return;
  if (gridDim.x > 1)
    gather(summary, of_block);
  if (EXACT)
    move_exact_sum(exact, &state->exact);
  if (threadIdx.x == 0)
    commit(summary, chunk, state->summary);
}
