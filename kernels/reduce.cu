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
  for_each_run(static_cast<const TYPE *>(chunk.data), chunk.count, {},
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

// That of summary `i`, for one statistic.
template <class Merge> DEVICE auto mailbox_of(Merge &merge, SummaryRack *racks, u32 i) {
  Summary layout;
  const u32 word = reinterpret_cast<u32 *>(&merge.of(layout)) - reinterpret_cast<u32 *>(&layout);
  return Mailbox<decltype(merge.part()), RACK_SUMMARIES>{
      &racks[i / RACK_SUMMARIES].words[word][i % RACK_SUMMARIES]};
}

// The thread's share of the summaries before `end`, from `first` on in steps of `stride`. Their
// blocks are running or done.
DEVICE Summary gather(SummaryRack *racks, u32 first, u32 end, u32 stride) {
  Summary total{};
  Statistics().each([&](auto &merge) {
#pragma unroll 1
    for (u32 i = first; i < end; i += stride) {
      const auto next = mailbox_of(merge, racks, i).take();
      merge.of(total) = i == first ? next : merge(merge.of(total), next);
    }
  });
  return total;
}

// Thread 0 gets the block's. There is always a barrier in it.
DEVICE void merge_block(Summary &summary, void *shared) {
  bool any = false;
  Statistics().each([&](auto &merge) {
    auto &part = merge.of(summary);
    part = MULTI_PASS ? tree_reduce(part, merge, shared) : block_reduce(part, merge);
    any = true;
  });
  if (!any)
    __syncthreads();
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
  auto *racks = reinterpret_cast<SummaryRack *>(static_cast<char *>(chunk.scratch) + RACKS_OFFSET);
  Summary summary =
      !MULTI_PASS || pass.inputs == 0
          ? summarise(chunk, shared, exact)
          : gather(racks, pass.output - pass.inputs + blockIdx.x * BLOCK_THREADS + threadIdx.x,
                   pass.output, pass.inputs);
  // Without a fence, the ticket can be on its way while the block merges.
  Closing<EXACT> closing{{chunk.sync}};
  if (!EXACT && !MULTI_PASS && gridDim.x > 1)
    closing.arrive();

#pragma unroll 1
  for (bool is_total = gridDim.x == 1;; is_total = true) {
    // Every block merges its threads' summaries. Then one block merges the blocks': at once, by the
    // same instructions, which are still in the cache; or in later launches.
    merge_block(summary, shared);
    if (is_total)
      break;
    if (threadIdx.x == 0)
      Statistics().each([&](auto &merge) {
        mailbox_of(merge, racks, pass.output + blockIdx.x).post(merge.of(summary));
      });
    if (EXACT && !MULTI_PASS)
      closing.arrive();
    if (MULTI_PASS || !closing.falls_to_this_block())
      return;
    summary = gather(racks, threadIdx.x, gridDim.x, BLOCK_THREADS);
  }

  if (chunk.fresh) {
#pragma unroll 1
    for (u32 i = threadIdx.x; i < sizeof *state / sizeof(u64); i += BLOCK_THREADS)
      static_cast<u64 *>(chunk.state)[i] = 0;
    __syncthreads();
  }
  if (EXACT && threadIdx.x < WARP)
    move_exact_sum(exact, &state->exact);
  if (threadIdx.x == 0)
    commit(summary, chunk, state->summary);
#if ANSWERS
  if (chunk.answer && threadIdx.x < WARP) {
    __syncwarp();
    const f64 total = round_exact_sum(&state->exact);
    if (threadIdx.x == 0)
      *static_cast<f64 *>(chunk.answer) = total;
  }
#endif
}
