// From the summaries of threads to that of a block, and from blocks to the grid. `operators` is a
// set with each(), as in ops/statistics.cuh.
#ifndef GPUPRIM_KERNELS_SCHEDULE_MERGE_CUH
#define GPUPRIM_KERNELS_SCHEDULE_MERGE_CUH

#include "kernels/common/reduce.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"

// Thread 0 gets the block's. A tree needs `shared` memory for one part a thread.
template <bool AS_TREE, class Operators>
DEVICE void merge_block(Operators &operators, Summary &summary, void *shared) {
  operators.each([&](auto &merge) {
    auto &part = merge.of(summary);
    part = AS_TREE ? tree_reduce(part, merge, shared) : block_reduce(part, merge);
  });
}

// That of summary `i`, for one operator.
template <class Merge> DEVICE auto mailbox_of(Merge &merge, SummaryRack *racks, u32 i) {
  Summary layout;
  const u32 word = reinterpret_cast<u32 *>(&merge.of(layout)) - reinterpret_cast<u32 *>(&layout);
  return Mailbox<decltype(merge.part()), RACK_SUMMARIES>{
      &racks[i / RACK_SUMMARIES].words[word][i % RACK_SUMMARIES]};
}

template <class Operators>
DEVICE void post_summary(Operators &operators, Summary &summary, SummaryRack *racks, u32 i) {
  operators.each([&](auto &merge) { mailbox_of(merge, racks, i).post(merge.of(summary)); });
}

// The thread's share of the summaries before `end`, from `first` on in steps of `stride`. Their
// blocks are running or done.
template <class Operators>
DEVICE Summary gather_summaries(Operators &operators, SummaryRack *racks, u32 first, u32 end,
                                u32 stride) {
  Summary total{};
  operators.each([&](auto &merge) {
#pragma unroll 1
    for (u32 i = first; i < end; i += stride) {
      const auto next = mailbox_of(merge, racks, i).take();
      merge.of(total) = i == first ? next : merge(merge.of(total), next);
    }
  });
  return total;
}

#endif
