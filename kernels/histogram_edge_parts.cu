// Counts what histogram_edge_split wrote, with one part's guide at a time in shared memory.
#include "kernels/ops/binning.cuh"
#include "kernels/ops/counters.cuh"
#include "kernels/schedule/parts.cuh"

using Part = Dimension<0, BINS_OF_PART>;
constexpr u32 PART_SLOTS = BINS_OF_PART + EXTRA_SLOTS;

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    histogram_edge_parts(Batch batch, Split split, Rules rules) {
  extern __shared__ uint4 table[];
  const Counters<PART_SLOTS, 1> counters{reinterpret_cast<u32 *>(table) +
                                         PART_GUIDE_BYTES / sizeof(u32)};
  // They follow the guide to all edges.
  const Guide &of_all = rules.of->guide;
  const char *guides = reinterpret_cast<const char *>(of_all.edges) + guide_bytes(&of_all, BINS);
  for_each_part<8 * BINS_OF_PART>(split, [&](const PartShare &share) {
    const PartGuide *own = reinterpret_cast<const PartGuide *>(
        guides + share.part * (sizeof(PartGuide) + PART_GUIDE_BYTES));
    const u32 first = first_bin_of_part(share.part, BINS);
    Rule rule = *rules.of;
    rule.table = static_cast<const Part::Sample *>(rule.table) + first;
    rule.top = own->top;
    rule.guide = own->guide;
    rule.guide.edges = reinterpret_cast<const f32 *>(own + 1);
    Part::put_table_in(table, rule);
    counters.clear();
    __syncthreads();
    share.read<Part::Sample, 2>(
        [&](const auto &samples) {
          i32 bins[sizeof samples.selected];
          Part::bins_by_guide(rule, samples.values, bins);
#pragma unroll
          for (u32 i = 0; i < sizeof samples.selected; i++)
            counters.increment(samples.selected[i] ? 1 + bins[i] : PART_SLOTS);
        },
        [] {});
    __syncthreads();
    counters.drain([&](u32 slot, u32 count) {
      const bool is_of_nan = slot == PART_SLOTS - 1;
      atomicAdd(static_cast<u64 *>(batch.state) + (is_of_nan ? SLOTS - 1 : first + slot),
                u64(count));
    });
  });
}
