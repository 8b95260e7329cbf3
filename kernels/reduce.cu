// Any set of statistics in one pass over the data: the loader, the operators of ops/statistics.cuh,
// and the flat schedule.
#include "kernels/ops/statistics.cuh"
#include "kernels/schedule/exact_share.cuh"
#include "kernels/schedule/flat.cuh"
#include "kernels/schedule/merge.cuh"
#if COUNTS_BYTES
#include "kernels/schedule/bytes.cuh"
#endif

using Operators = Statistics<Values, STATE_MEMBERS, false>;
constexpr bool EXACT = Operators::is_wanted(EXACT_SUM);
// A plain sum has the registers to spare.
constexpr bool REFILLS = is_real<TYPE> && sizeof(TYPE) >= 4 && !HAS_MAP && !HAS_WHERE &&
                         !(STATE_MEMBERS & ~(Operators::PLAIN_SUM | 1 << FAST_SUM));

struct NoAdder {
  static constexpr u32 FIRST_LIMB = 0, LIMBS = 0;
  static constexpr bool HAS_REGISTER = false;
  DEVICE explicit NoAdder(void *) {}
  DEVICE void add(Values) const {}
  DEVICE void drain(ExactSum *) const {}
};
using Adder = Either<BUCKETED, BucketAdder<!Operators::is_wanted(MOMENTS)>,
                     Either<EXACT, PairAdder, NoAdder>>;

// An exact sum runs 1,024 threads a multiprocessor, and need save no registers for more.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, EXACT ? 1 + (BLOCK_THREADS == 512) : 0)
    reduce(Batch batch, MergeLevel level, Numbers numbers) {
  extern __shared__ u64 shared[];
  __shared__ ExactSum exact;
  const Loader loader(batch.data, numbers);
  Operators statistics{{numbers}};
  const ExactShare<Adder> share{exact, static_cast<u64 *>(batch.mailboxes)};
  auto *racks =
      reinterpret_cast<SummaryRack *>(static_cast<char *>(batch.mailboxes) + RACKS_OFFSET);
  const bool reads_data = !MULTI_PASS || level.inputs == 0, meets = !MULTI_PASS && gridDim.x > 1;
  LastBlock<false> last_block{{batch.sync}};
  Summary summary;
  if (reads_data)
    prefetch_start(loader, batch.count);
  if (EXACT)
    share.clear(exact);
  if (reads_data) {
#if COUNTS_BYTES
    const ByteCounts bytes(batch, shared);
    Adder adder(shared);
    bytes.each(loader,
               [&](const auto &item, u32 count) { statistics.add_times(item, count, adder); });
#else
    Adder adder(shared);
    for_each_items<Operators::ROUNDS ? EVENLY : ON_DEMAND, REFILLS>(
        loader, batch.count, {batch.sync},
        [&](const auto &items) { statistics.add(items, adder); });
#endif
    summary = statistics.summary();
    // The ticket is on its way while the block drains and merges.
    if (meets)
      last_block.arrive();
    adder.drain(&exact);
    if (EXACT && gridDim.x > 1)
      share.send();
  } else {
    summary = gather_summaries(
        statistics, racks, level.output - level.inputs + blockIdx.x * BLOCK_THREADS + threadIdx.x,
        level.output, level.inputs);
  }

#pragma unroll 1
  for (bool is_total = gridDim.x == 1;; is_total = true) {
    // Every block merges its threads' summaries. Then one block merges the blocks': at once, by the
    // same instructions, which are still in the cache; or in later launches.
    merge_block<MULTI_PASS>(statistics, summary, shared);
    if (is_total)
      break;
    if (threadIdx.x == 0)
      post_summary(statistics, summary, racks, level.output + blockIdx.x);
    if (MULTI_PASS || !last_block.falls_to_this_block())
      return;
    summary = gather_summaries(statistics, racks, threadIdx.x, gridDim.x, BLOCK_THREADS);
  }

  if (EXACT && (meets || !reads_data))
    share.collect(meets ? gridDim.x : 0);
  if (EXACT)
    share.add_to(*static_cast<ExactSum *>(state_member(batch.state, STATE_MEMBERS, EXACT_SUM)),
                 batch.fresh);
  if (threadIdx.x == 0)
    statistics.commit(summary, loader, batch);
#if FINISHES
  if (batch.result && threadIdx.x < WARP) {
    const f64 total = exact_round(&exact, find_used_digits(&exact), 0);
    if (threadIdx.x == 0)
      *static_cast<f64 *>(batch.result) = total;
  }
#endif
}
