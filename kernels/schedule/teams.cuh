// From the summaries of a team's lanes to that of its first. All threads of the block call these.
#ifndef GPUPRIM_KERNELS_SCHEDULE_TEAMS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_TEAMS_CUH

#include "kernels/common/reduce.h"
#include "kernels/lib/block.cuh"
#include "kernels/schedule/boxes.cuh"

// For lanes that are neighbours within a warp.
template <class Operators>
DEVICE void merge_by_shuffles(Operators &operators, Summary &summary, const Piece &piece) {
#pragma unroll 1
  for (u32 step = piece.lanes / 2; step; step /= 2)
    operators.each([&](auto &merge) {
      merge.of(summary) = merge(merge.of(summary), shuffle_down(merge.of(summary), step));
    });
}

// For a team that is the whole block.
template <class Operators> DEVICE void merge_whole_block(Operators &operators, Summary &summary) {
  operators.each([&](auto &merge) { merge.of(summary) = block_reduce(merge.of(summary), merge); });
  __syncthreads();
}

// For any lanes. `room` is shared memory for the MEMBERS of a summary a thread.
template <u32 MEMBERS, class Operators>
DEVICE void merge_by_tree(Operators &operators, Summary &summary, const Piece &piece, char *room) {
  const u32 bytes = member_offset(MEMBERS, EXACT_SUM);
#pragma unroll 1
  for (u32 left = piece.lanes; left > 1; left -= left / 2) {
    const u32 half = left - left / 2;
    if (piece.lane >= half && piece.lane < left)
      summary_store(&summary, room + threadIdx.x * bytes, MEMBERS);
    __syncthreads();
    if (piece.lane + half < left) {
      Summary other{};
      summary_load(&other, room + (threadIdx.x + half * piece.spacing) * bytes, MEMBERS);
      operators.merge(summary, other);
    }
  }
  if (piece.lanes > 1)
    __syncthreads();
}

#endif
