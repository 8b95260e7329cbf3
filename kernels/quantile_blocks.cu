// The quantiles of groups that a block takes whole. It selects for each quantile.
//   COLUMNS   it takes 32 neighbours at once, so that its loads are whole lines
//   RESIDENT  the keys stay in registers; otherwise each digit reads the group again, and the
//             census counts the first
//   SORTS     there are so many quantiles that one sort in shared memory is quicker
#include "kernels/lib/sort.cuh"
#include "kernels/ops/column_select.cuh"
#include "kernels/ops/group_keys.cuh"

using Team = Either<COLUMNS, ColumnSelect, BlockSelect>;
constexpr u32 KEYS = LOADS * VECTOR;
// To compare so few candidates with each other is quicker than to count their other digits.
constexpr u32 FEW = !COLUMNS ? 32 : RESIDENT ? 2 * WARPS : 96;

struct GroupKeys {
  Team &team;
  const GroupReader &reader;
  Key keys[KEYS];
  bool has_first_digit = !RESIDENT;

  DEVICE Census take_census() {
    CensusTaker taker;
    if (RESIDENT)
      taker.read<LOADS>(reader, Team::sharer(), Team::SHARERS, keys);
    else
      team.count_digit(Selection<Key>{}, [&](auto use) {
        read_again([&](const auto &items) { taker.add(items); }, use);
      });
    if (HAS_WHERE)
      taker.taken = team.reduce(taker.taken, Plus());
    if (KEYS_ARE_REAL && __syncthreads_or(taker.nans))
      taker.nans = team.reduce(taker.nans, Plus());
    return taker.census(reader.box);
  }

  template <class Visit, class Use> DEVICE void read_again(Visit visit, Use use) const {
    reader.read_tiles<Team::SHARERS>(Team::sharer(), 0, 1, [&](const auto &items) {
      visit(items);
#pragma unroll
      for (u32 i = 0; i < VECTOR; i++)
        use(key_or_last(items, i));
    });
  }

  template <class Use> DEVICE void each(Use use) const {
    if (!RESIDENT)
      return read_again([](const auto &) {}, use);
#pragma unroll
    for (const Key key : keys)
      use(key);
  }

  // If there is one. It also calls use(key) for each of this thread's.
  template <class Use> DEVICE Key least_above(Key key, Use use) const {
    Key gap = ~Key{0};
    each([&](Key other) {
      gap = min(gap, other + ~key);
      use(other);
    });
    return key + 1 + team.reduce(gap, [](Key a, Key b) { return min(a, b); });
  }

  // Sets the keys at found.rank and at the next, if at most FEW have the digits so far.
  DEVICE void rank_candidates(const Selection<Key> &found, Key &first, Key &next) const {
    constexpr u32 STEP = Team::COLUMNS_AT_ONCE;
    __shared__ u32 lengths[STEP];
    Key *listed = team.room<Key, FEW + 2>(), *ranked = listed + FEW * STEP;
    u32 *length = lengths + Team::column();
    if (!Team::sharer())
      *length = 0;
    __syncthreads();
    const Key span = (Key{1} << found.shift) - 1;
    // The input may have changed since the digits were counted.
    const Key above = least_above(found.key + span, [&](Key key) {
      if (key - found.key <= span)
        listed[min(atomicAdd(length, 1U), FEW - 1) * STEP] = key;
    });
    if (WARPS == 1)
      __syncthreads();
#pragma unroll 1
    for (u32 own = Team::sharer(); own < found.equal; own += Team::SHARERS) {
      const Key key = listed[own * STEP];
      u32 before = 0;
#pragma unroll 2
      for (u32 other = 0; other < found.equal; other++)
        before += listed[other * STEP] < key || (listed[other * STEP] == key && other < own);
      if (before - found.rank < 2)
        ranked[(before - found.rank) * STEP] = key;
    }
    __syncthreads();
    first = *ranked;
    next = found.rank + 1 < found.equal ? ranked[STEP] : above;
  }

  DEVICE void select(Neighbours both, Key &first, Key &second) {
    Selection<Key> found{0, KEY_WIDTH, u32(both.first), 0};
#pragma unroll 1
    do {
      if (!has_first_digit)
        team.count_digit(found, [&](auto use) { each(use); });
      has_first_digit = false;
      team.pick_digit(found);
    } while (found.shift > KEY_PADDING && !Team::in_all_columns(found.equal <= FEW));
    const bool has_second = both.second > both.first;
    Key next = first = found.key;
    if (found.shift > KEY_PADDING) {
      rank_candidates(found, first, next);
    } else if (const bool is_last = found.rank + 1 == found.equal;
               !Team::in_all_columns(!has_second || !is_last)) {
      const Key above = least_above(first, [](Key) {});
      next = is_last ? above : first;
    }
    second = has_second ? next : first;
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
      if (!SORTS)
        return group.select(both, first, second);
      first = sorted[both.first];
      second = sorted[both.second];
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
