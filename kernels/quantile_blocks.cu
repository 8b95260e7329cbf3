// The quantiles of groups that a block takes whole. It selects for each quantile.
//   COLUMNS   it takes 32 neighbours at once, so that its loads are whole lines
//   RESIDENT  the keys stay in registers; otherwise each digit reads the group again
//   SORTS     there are so many quantiles that one sort in shared memory is quicker
#include "kernels/lib/sort.cuh"
#include "kernels/ops/column_select.cuh"
#include "kernels/ops/group_keys.cuh"

using Team = Either<COLUMNS, ColumnSelect, BlockSelect>;
constexpr u32 KEYS = LOADS * VECTOR;

struct GroupKeys {
  Team &team;
  const GroupReader &reader;
  Key keys[KEYS];

  DEVICE Census take_census() {
    CensusTaker taker;
    if (RESIDENT)
      taker.read<LOADS>(reader, Team::sharer(), Team::SHARERS, keys);
    else if (HAS_WHERE || KEYS_ARE_REAL)
      reader.read_tiles<Team::SHARERS>(Team::sharer(), 0, 1,
                                       [&](const auto &items) { taker.add(items); });
    if (HAS_WHERE)
      taker.taken = team.reduce(taker.taken, Plus());
    if (KEYS_ARE_REAL && __syncthreads_or(taker.nans))
      taker.nans = team.reduce(taker.nans, Plus());
    return taker.census(reader.box);
  }

  template <class Use> DEVICE void each(Use use) const {
    if (RESIDENT) {
#pragma unroll
      for (const Key key : keys)
        use(key);
      return;
    }
    reader.read_tiles<Team::SHARERS>(Team::sharer(), 0, 1, [&](const auto &items) {
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        use(key_or_last(items, i));
    });
  }

  // If there is one.
  DEVICE Key least_above(Key key) const {
    Key gap = ~Key{0};
    each([&](Key other) { gap = min(gap, other + ~key); });
    return key + 1 + team.reduce(gap, [](Key a, Key b) { return min(a, b); });
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    quantile_blocks(const __grid_constant__ Box box, const __grid_constant__ Quantiles wanted,
                    const __grid_constant__ Outputs outputs, Numbers numbers) {
  extern __shared__ Key sorted[];
  const Loader loader(nullptr, numbers);
  Team team;
#pragma unroll 1
  for (u32 task = blockIdx.x; task <= (box.groups - 1) / Team::COLUMNS_AT_ONCE; task += gridDim.x) {
    const u32 number = task * Team::COLUMNS_AT_ONCE + Team::column();
    const bool writes = number < box.groups && !Team::sharer();
    const GroupReader reader(loader, box, min(number, box.groups - 1));
    GroupKeys group{team, reader, {}};
    const Census census = group.take_census();
    if (SORTS) {
      u32 at = threadIdx.x;
      __syncthreads();
      group.each([&](Key key) {
        sorted[at] = key;
        at += BLOCK_THREADS;
      });
      __syncthreads();
      block_sort(sorted, KEYS * BLOCK_THREADS, [](Key a, Key b) { return a < b; });
    }
    const auto find = [&](Neighbours both, Key &first, Key &second) {
      if (SORTS) {
        first = sorted[both.first];
        second = sorted[both.second];
        return;
      }
      Selection<Key> found{0, KEY_WIDTH, u32(both.first), 0};
#pragma unroll 1
      while (found.shift > KEY_PADDING)
        team.add_digit(found, [&](auto use) { group.each(use); });
      first = second = found.key;
      const bool needs_next = both.second > both.first && found.rank + 1 == found.equal;
      if (COLUMNS ? __syncthreads_or(needs_next) : needs_next) {
        const Key next = group.least_above(first);
        second = needs_next ? next : first;
      }
    };
    if (writes)
      census_write(&outputs, &wanted, reader.place.group, census);
#pragma unroll 1
    for (u32 i = SORTS ? threadIdx.x : 0; i < wanted.count; i += SORTS ? BLOCK_THREADS : 1) {
      const ValueBits value = find_quantile(wanted, wanted.items[i], census, find);
      if (SORTS || writes)
        quantile_write(&outputs, wanted.items[i], reader.place.group, value);
    }
  }
}
