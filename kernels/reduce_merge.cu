// Merges the pieces of each group, always in the same order, and records or finishes the group.
// Each value has its own row of blocks.
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/teams.cuh"

// A 1 stops the compiler from spilling registers for the sake of more blocks.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, VALUE_COUNT > 1)
    reduce_merge(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                 Reduction reduction, Numbers numbers) {
  extern __shared__ u64 shared[];

  for_each_task(boxes, MERGE_TASKS, [&](const Box &box, u32 task) {
    const u32 lanes = box.share.merge_lanes, teams = BLOCK_THREADS / lanes;
    const u32 team = threadIdx.x % teams, number = task * teams + team;
    const Piece piece = {number < box.groups, number, 0, team, threadIdx.x / teams, lanes, teams};
    each_value([&](auto result, auto k) {
      if (decltype(k)::VALUE != blockIdx.y)
        return;
      using Result = decltype(result);
      typename Result::Operators operators{{numbers}};
      // Several loads in flight pay only where a merge is short.
      [[maybe_unused]] constexpr u32 UNROLLED = Result::Operators::is_wanted(MOMENTS) ? 1 : 4;
      Summary summary{};
#pragma unroll UNROLLED
      for (u32 split = piece.lane; piece.is_real && split < box.share.splits.value;
           split += lanes) {
        Summary other{};
        summary_load(&other, Result::partial_of(targets, box, number, split), Result::PART_MEMBERS);
        operators.merge(summary, other);
      }
      merge_by_tree<Result::PART_MEMBERS>(operators, summary, piece,
                                          reinterpret_cast<char *>(shared));
      if (!piece.is_real || piece.lane)
        return;
      if (targets.records)
        Result::record(targets, operators, box, number, summary);
      else
        Result::finish(targets, reduction, box, number, summary);
    });
  });
}
