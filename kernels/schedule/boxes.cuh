// What the schedules for groups share: finding a task's box, and the piece that a team has.
#ifndef GPUPRIM_KERNELS_SCHEDULE_BOXES_CUH
#define GPUPRIM_KERNELS_SCHEDULE_BOXES_CUH

#include "kernels/common/box.h"
#include "kernels/lib/types.cuh"

// The box that has this number of that numbering. The macro MANY says that there is a table.
DEVICE const Box &box_with(const Boxes &boxes, int numbering, u32 number) {
  if (!MANY)
    return boxes.first;
  const auto entry = [&](u32 i) -> const Box & {
    return *reinterpret_cast<const Box *>(boxes.table + u64(i) * boxes.entry_bytes);
  };
  u32 low = 0;
#pragma unroll 1
  for (u32 left = boxes.count; left > 1; left -= left / 2)
    low += entry(low + left / 2).firsts[numbering] <= number ? left / 2 : 0;
  return entry(low);
}

// Calls use(box, task) for the block's tasks, each by its number within its box.
template <class Use> DEVICE void for_each_task(const Boxes &boxes, int numbering, Use use) {
#pragma unroll 1
  for (u32 task = blockIdx.x; task < boxes.totals[numbering]; task += gridDim.x) {
    const Box &box = box_with(boxes, numbering, task);
    use(box, task - box.firsts[numbering]);
  }
}

// One thread's view of its team's work. A thread without work still takes part in every merge.
struct Piece {
  bool is_real;
  u32 number, split; // of the group in its box, and of the piece in its group
  u32 team, lane, lanes;
  u32 spacing; // from one lane's thread to the next one's
};

template <class Loader>
DEVICE typename Loader::InGroup loader_of(const Loader &loader, const Box &box,
                                          const Piece &piece) {
  return loader.in_group(box_group_in_all(&box, box_group(&box, piece.is_real ? piece.number : 0)));
}

#endif
