// The records of groups that a chunk's end has cut. A box's own records, of `k` places, are merged
// with those of its groups into `merged`, which is then copied back. In the end they become fields.
#include "kernels/common/box.h"
#include "kernels/common/topk.h"
#include "kernels/lib/types.cuh"

DEVICE u64 &count_of(char *record) { return *reinterpret_cast<u64 *>(record); }

// Item `rank` of one record goes after those of the other that precede it.
DEVICE void merge_item(TopOrder order, char *own, char *other, u32 rank, char *merged) {
  if (rank >= count_of(own))
    return;
  const Placed item = top_items(own)[count_of(own) - 1 - rank];
  const u32 count = u32(count_of(other)), total = min(u32(count_of(own)) + count, order.length);
  u32 before = 0;
#pragma unroll 1
  for (u32 left = count + 1; left > 1; left -= left / 2)
    before +=
        placed_precedes(order, top_items(other)[count - before - left / 2], item) ? left / 2 : 0;
  if (rank + before < total)
    top_items(merged)[total - 1 - rank - before] = item;
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    topk_records(const __grid_constant__ Box box, const __grid_constant__ TopPass pass, int phase,
                 char *records, const __grid_constant__ Outputs outputs) {
  const TopOrder order = pass.order;
  const u64 bytes = top_record_bytes(order.length);
#pragma unroll 1
  for (u64 i = u64(blockIdx.x) * BLOCK_THREADS + threadIdx.x; i < u64(box.groups) * order.length;
       i += u64(gridDim.x) * BLOCK_THREADS) {
    const u32 number = u32(i / order.length), rank = u32(i % order.length);
    if (phase == RECORDS_FINISH) {
      top_finish(&outputs, order, records ? records + number * bytes : nullptr,
                 box.first_group + number, rank);
      continue;
    }
    char *record = records + box_group(&box, number).group * bytes,
         *added = pass.records + number * top_record_bytes(pass.k),
         *merged = static_cast<char *>(pass.to) + number * bytes;
    if (phase == RECORDS_MERGE) {
      merge_item(order, record, added, rank, merged);
      merge_item(order, added, record, rank, merged);
      if (!rank)
        count_of(merged) = min(count_of(record) + count_of(added), u64{order.length});
    } else if (rank < count_of(merged)) {
      top_items(record)[rank] = top_items(merged)[rank];
      if (!rank)
        count_of(record) = count_of(merged);
    }
  }
}
