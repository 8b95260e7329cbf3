// Any set of statistics for each group of some boxes. A group that one team has read is finished at
// once; the pieces of any other go to reduce_merge.
#include "kernels/ops/group_result.cuh"
#include "kernels/schedule/groups.cuh"
#include "kernels/schedule/teams.cuh"

DEVICE auto operators_for(const Numbers &numbers) {
  return tuple_by<VALUE_COUNT>(
      [&](auto k) { return typename GroupResult<decltype(k)::VALUE>::Operators{{numbers}}; });
}

struct GroupOperators {
  decltype(operators_for(Numbers())) of;

  template <u32 N> DEVICE void add(const Items<Values, N> &items) {
    each_index<VALUE_COUNT>([&](auto k) {
      constexpr u32 K = decltype(k)::VALUE;
      get<K>(of).add(items_at<K>(items));
    });
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    reduce_groups(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                  Reduction reduction, Numbers numbers) {
  extern __shared__ u64 shared[];
  const Loader loader(nullptr, numbers);
  for_each_task(boxes, TASKS, [&](const Box &box, u32 task) {
    const auto start = [&](const Piece &) { return GroupOperators{operators_for(numbers)}; };
    take_task(box, task, loader, start, [&](GroupOperators &all, const Piece &piece) {
      each_value([&](auto result, auto k) {
        using Result = decltype(result);
        auto &operators = get<decltype(k)::VALUE>(all.of);
        Summary summary = operators.summary();
        if (COLUMNS || STAGED)
          merge_by_tree<Result::PART_MEMBERS>(operators, summary, piece,
                                              reinterpret_cast<char *>(shared) + STAGE_BYTES);
        else if (TOGETHER == 1 && piece.lanes > WARP)
          merge_whole_block(operators, summary);
        else
          merge_by_shuffles(operators, summary, piece);
        if (!piece.is_real || piece.lane)
          return;
        if (box.share.merge_lanes)
          summary_store(&summary, Result::partial_of(targets, box, piece.number, piece.split),
                        Result::PART_MEMBERS);
        else
          Result::finish(targets, reduction, box, piece.number, summary);
      });
    });
  });
}
