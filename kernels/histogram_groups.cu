// A histogram for each group of some boxes, added to fields that are zero at first. With
// TEAM_COPIES, a team counts in shared memory; without, its groups are too small for that to pay,
// or have too many bins.
#include "kernels/ops/binning.cuh"
#include "kernels/schedule/groups.cuh"

constexpr u32 TEAM_COPIES = VARIANT, TEAM_WORDS = TEAM_COUNTERS(KEYS, TEAM_COPIES);

template <Search SEARCH> struct TeamCounter {
  const Binner &binner;
  const Outputs &outputs;
  u32 *words;
  u64 group;

  DEVICE void add_to_field(u32 key, u32 count) const {
    binner.with_slot(key, [&](u32 slot) {
      const CountPlace place = histogram_place(BINS, group, slot);
      if (void *field = outputs.fields[place.field])
        atomicAdd(static_cast<u64 *>(field) + place.at, u64(count));
    });
  }

  template <class V, u32 N> DEVICE void add(const Items<V, N> &items) const {
    binner.for_each_key<1, true>(items, Known<SEARCH>(), [&](u32 i, u32 key) {
      if (!items.selected[i])
        return;
      if constexpr (TEAM_COPIES > 0)
        shared_increment<TEAM_COPIES>(words, key);
      else
        add_to_field(key, 1);
    });
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    histogram_groups(const __grid_constant__ Boxes boxes, const __grid_constant__ Targets targets,
                     Rules rules, Numbers numbers) {
  extern __shared__ u32 shared[];
  constexpr u32 EACH = TEAM_COPIES ? TEAM_COPIES : 1;
  const KeyLoader loader(nullptr, numbers);
  Batch whole{};
  whole.state = const_cast<void *>(targets.outputs.state);
  const Binner binner(whole, rules, numbers);
  binner.with_search([&](auto search) {
    using Counter = TeamCounter<decltype(search)::VALUE>;
    for_each_task(boxes, TASKS, [&](const Box &box, u32 task) {
      const auto start = [&](const Piece &piece) {
        if (TEAM_COPIES) {
          __syncthreads();
          for (u32 i = threadIdx.x; i < box.share.teams.value * TEAM_WORDS; i += BLOCK_THREADS)
            shared[i] = 0;
          __syncthreads();
        }
        return Counter{binner, targets.outputs,
                       shared + piece.team * TEAM_WORDS + piece.lane % EACH,
                       u64(box_group(&box, piece.is_real ? piece.number : 0).group)};
      };
      take_task(box, task, loader, start, [&](const Counter &counter, const Piece &piece) {
        if (!TEAM_COPIES)
          return;
        __syncthreads();
#pragma unroll 1
        for (u32 key = piece.lane; piece.is_real && key < KEYS; key += piece.lanes) {
          u32 count = 0;
          // Lanes start at different copies, and so at different banks.
          for (u32 copy = 0; copy < TEAM_COPIES; copy++)
            count += shared[piece.team * TEAM_WORDS + key * TEAM_COPIES + (copy + key) % EACH];
          if (count)
            counter.add_to_field(key, count);
        }
      });
    });
  });
}
