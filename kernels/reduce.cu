// Any set of statistics in one pass over the data.
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"
#include "kernels/ops/statistics.cuh"
#include "kernels/schedule/exact_share.cuh"
#include "kernels/schedule/flat.cuh"

constexpr bool EXACT = SUM == SUM_BUCKETS || SUM == SUM_DIGITS;
// If a result rounds on the way, a thread must get the same elements in every run.
constexpr Sharing SHARING =
    MOMENTS || SUM == SUM_FAST || is_real<UserCombine::Type> ? EVENLY : ON_DEMAND;

struct NoAdder {
  static constexpr u32 FIRST_LIMB = 0, LIMBS = 0;
  DEVICE explicit NoAdder(void *) {}
  DEVICE void add(Value) const {}
  DEVICE void drain(ExactSum *) const {}
};

using Adder = Either<SUM == SUM_BUCKETS, BucketAdder<!MOMENTS>, Either<EXACT, DigitAdder, NoAdder>>;

// The thread's share of the data. An exact sum goes to the adder instead.
DEVICE Summary summarise(const Batch &batch, Adder &adder) {
  Statistics statistics;
  for_each_run<SHARING>(static_cast<const TYPE *>(batch.data), batch.count, {batch.sync},
                        [&](const auto &elements, u32 index) {
                          const Run<sizeof elements / sizeof(TYPE)> run(elements, index);
                          statistics.each([&](auto &statistic) { statistic.add(run); });
                          run.each([&](u32 i) { adder.add(run.kept_or(i, 0)); });
                        });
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

// Thread 0 gets the block's.
DEVICE void merge_block(Summary &summary, void *shared) {
  Statistics().each([&](auto &merge) {
    auto &part = merge.of(summary);
    part = MULTI_PASS ? tree_reduce(part, merge, shared) : block_reduce(part, merge);
  });
}

// One thread adds the batch's summary to the state.
DEVICE void commit(Summary &total, const Batch &batch, ReduceState &state) {
  if (LEAST_VALUE)
    ArgExtreme<true>::pinpoint(total.least, static_cast<const TYPE *>(batch.data), batch.first);
  if (GREATEST_VALUE)
    ArgExtreme<false>::pinpoint(total.greatest, static_cast<const TYPE *>(batch.data), batch.first);
  if (!batch.fresh)
    Statistics().each(
        [&](auto &merge) { merge.of(total) = merge(merge.of(state.summary), merge.of(total)); });
  state.summary = total;
  state.magnitude = 0;
}

// A 1 stops the compiler from saving registers, and loads in flight, for more blocks.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, EXACT) reduce(Batch batch, Pass pass) {
  extern __shared__ u64 shared[];
  __shared__ ExactSum exact;
  const ExactShare<Adder> share{exact, static_cast<u64 *>(batch.scratch)};
  auto *racks = reinterpret_cast<SummaryRack *>(static_cast<char *>(batch.scratch) + RACKS_OFFSET);
  const bool reads_data = !MULTI_PASS || pass.inputs == 0, meets = !MULTI_PASS && gridDim.x > 1;
  LastBlock<false> last_block{{batch.sync}};
  Summary summary;
  if (reads_data)
    prefetch_start(batch);
  if (EXACT)
    share.clear(exact);
  if (reads_data) {
    Adder adder(shared);
    summary = summarise(batch, adder);
    // The ticket is on its way while the block drains and merges.
    if (meets)
      last_block.arrive();
    adder.drain(&exact);
    if (EXACT && gridDim.x > 1)
      share.send();
  } else {
    summary = gather(racks, pass.output - pass.inputs + blockIdx.x * BLOCK_THREADS + threadIdx.x,
                     pass.output, pass.inputs);
  }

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
    if (MULTI_PASS || !last_block.falls_to_this_block())
      return;
    summary = gather(racks, threadIdx.x, gridDim.x, BLOCK_THREADS);
  }

  ReduceState &state = *static_cast<ReduceState *>(batch.state);
  if (EXACT && (meets || !reads_data))
    share.collect(meets ? gridDim.x : 0);
  if (EXACT)
    share.add_to(state.exact, batch.fresh);
  else if (batch.fresh)
    share.clear(state.exact);
  if (threadIdx.x == 0)
    commit(summary, batch, state);
#if ANSWERS
  if (batch.answer && threadIdx.x < WARP) {
    const f64 total = round_exact_sum(&exact);
    if (threadIdx.x == 0)
      *static_cast<f64 *>(batch.answer) = total;
  }
#endif
}
