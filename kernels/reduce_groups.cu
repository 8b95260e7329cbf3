// Any set of statistics for each group of some boxes. A group that one team has read is finished at
// once; the pieces of any other go to reduce_merge.
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/groups.cuh"
#include "kernels/schedule/teams.cuh"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    reduce_groups(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                  Reduction reduction, Numbers numbers) {
  extern __shared__ u64 shared[];
  const Loader loader(nullptr, numbers);
  for_each_task(boxes, TASKS, [&](const Box &box, u32 task) {
    const auto start = [&](const Piece &) { return GroupOperators{{numbers}}; };
    take_task(box, task, loader, start, [&](GroupOperators &operators, const Piece &piece) {
      Summary summary = operators.summary();
      if (COLUMNS || STAGED)
        merge_by_tree<PART_MEMBERS>(operators, summary, piece,
                                    reinterpret_cast<char *>(shared) + STAGE_BYTES);
      else if (TOGETHER == 1 && piece.lanes > WARP)
        merge_whole_block(operators, summary);
      else
        merge_by_shuffles(operators, summary, piece);
      if (!piece.is_real || piece.lane)
        return;
      if (box.share.merge_lanes)
        summary_store(&summary, partial_of(targets, box, piece.number, piece.split), PART_MEMBERS);
      else
        finish_group(targets, reduction, box, piece.number, summary);
    });
  });
}
