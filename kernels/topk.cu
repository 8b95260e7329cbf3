// One pass over a piece of a group. The entries that pass a limit gather in shared memory. When
// they are more than SLACK, the block keeps the best k and tightens the limit, after which hardly
// any pass. The first limit comes from the best that each thread has in the first tile.
//   FROM_LISTS  it reads the best of each piece, which an earlier launch has left
//   LONG_LIST   the limit is that of topk_limit.cu, and all that pass go to the group's list
#include "kernels/lib/sort.cuh"
#include "kernels/ops/block_select.cuh"
#include "kernels/ops/top_entry.cuh"

constexpr u32 WIDTH = FROM_LISTS ? 1 : VECTOR, TILE = LOADS * BLOCK_THREADS;
// To select among so few in the end takes longer than to sort them all. It is at most SLACK.
constexpr u32 SORTED_AS_THEY_ARE = 32;

struct ElementSource {
  using Vector = GroupReader::Vector;
  const GroupReader &reader;
  u32 vectors;

  DEVICE ElementSource(const GroupReader &group, const TopPass &, u32)
      : reader(group), vectors(group.vectors) {}
  DEVICE Vector load(u32 at) const { return reader.load(at); }

  DEVICE Key best_in(const Vector &vector, u32 at) const {
    const auto items = reader.decode(vector, at);
    Key best = LAST_KEY;
#pragma unroll
    for (u32 i = 0; i < VECTOR; i++)
      best = min(best, entry_of(items, i).key);
    return best;
  }

  // The worst value that may pass from vector `at` on. Past the limit's index, its equals do not.
  DEVICE Ordered bound_from(u32 at, Entry limit) const {
    const bool is_past = at * VECTOR > u64(limit.index) + reader.overhang && limit.key;
    return ordered_at(in_order(limit.key - is_past));
  }

  // One comparison of values turns nearly all away. A NaN is left to the entries.
  template <class Take>
  DEVICE void offer(const Vector &vector, u32 at, Ordered bound, Take take) const {
    const auto items = reader.decode(vector, at);
    Ordered values[VECTOR];
    const auto may_pass = [&](u32 i) {
      return !(DESCENDING ? values[i] < bound : values[i] > bound);
    };
    bool any = false;
#pragma unroll
    for (u32 i = 0; i < VECTOR; i++) {
      values[i] = ordered_of(items.values[i]);
      any |= (!HAS_WHERE || items.selected[i]) && may_pass(i);
    }
    if (!any)
      return;
    u32 left = 0;
#pragma unroll
    for (u32 i = 0; i < VECTOR; i++)
      left |= u32(items.selected[i] && may_pass(i)) << i;
#pragma unroll 1
    for (; left; left &= left - 1) {
      const u32 i = __ffs(int(left)) - 1;
      take(entry_of(pick<VECTOR>(values, i), items.index + i));
    }
  }
};

struct ListSource {
  using Vector = Entry;
  const Entry *list;
  u32 vectors;

  DEVICE ListSource(const GroupReader &, const TopPass &pass, u32 group)
      : list(static_cast<const Entry *>(pass.from) + u64(group) * pass.from_length),
        vectors(pass.from_length) {}
  DEVICE Entry load(u32 at) const { return at < vectors ? list[at] : no_entry(); }
  DEVICE Key best_in(Entry entry, u32) const { return entry.key; }
  DEVICE Ordered bound_from(u32, Entry) const { return 0; }
  template <class Take> DEVICE void offer(Entry entry, u32, Ordered, Take take) const {
    take(entry);
  }
};

using Source = Either<FROM_LISTS, ListSource, ElementSource>;

// A piece has one in so many tiles. It takes them in bit-reversed order, so that in sorted data too
// only a few are better than all before them.
struct TileOrder {
  u32 first, step, count, shift;
  u32 turn = 0;

  DEVICE TileOrder(u32 piece, u32 pieces, u32 tiles)
      : first(piece), step(pieces), count((tiles + pieces - 1 - piece) / pieces),
        shift(__clz(int(max(count, 2U) - 1))) {}
  DEVICE u32 tile() const { return first + (__brev(turn) >> shift) * step; }
  DEVICE bool advance() {
    do
      turn++;
    while (!(turn >> (32 - shift)) && __brev(turn) >> shift >= count);
    return !(turn >> (32 - shift));
  }
};

struct Gathering {
  Entry *entries;
  u32 *counters; // of `entries`, and one to spare
  Entry limit;   // the worst that passes

  DEVICE bool passes(Entry entry) const {
    return entry.index != NO_INDEX && !precedes(limit, entry);
  }

  // Gives whether there are too many now.
  DEVICE bool add(Entry entry) const {
    if (!passes(entry))
      return false;
    const u32 at = atomicAdd(counters, 1U);
    entries[at] = entry;
    return at >= SLACK;
  }

  // Lets all keys pass that begin so.
  DEVICE void limit_to(const Selection<Key> &found) {
    limit = {(found.key | ((Key{1} << found.shift) - 1)) & LAST_KEY, NO_INDEX};
  }

  // At least k entries are as good as the k-th of the threads' best. A few too many do no harm.
  DEVICE void start_from(BlockSelect &select, Key own_best, u32 k) {
    Selection<Key> found{0, KEY_WIDTH, k - 1, BLOCK_THREADS};
#pragma unroll 1
    do
      select.add_digit(found, [&](auto use) { use(own_best); });
    while (found.shift > KEY_PADDING && found.equal > found.rank + 2 + k / 4);
    limit_to(found);
  }

  template <class Use> DEVICE void each(u32 count, Use use) const {
#pragma unroll 4
    for (u32 i = threadIdx.x; i < count; i += BLOCK_THREADS)
      use(entries[i]);
  }

  // It stops at a digit that cuts off exactly k.
  DEVICE void tighten(BlockSelect &select, u32 count, u32 k, u32 group_size) {
    Selection<Key> by_key{0, KEY_WIDTH, k - 1, count};
#pragma unroll 1
    while (by_key.shift > KEY_PADDING && by_key.equal > by_key.rank + 1)
      select.add_digit(by_key,
                       [&](auto use) { each(count, [&](Entry entry) { use(entry.key); }); });
    limit_to(by_key);
    if (by_key.equal == by_key.rank + 1)
      return;
    const u32 unused = __clz(int(group_size));
    Selection<u32> by_index{0, 32, by_key.rank, by_key.equal};
#pragma unroll 1
    while (by_index.shift > unused && by_index.equal > by_index.rank + 1)
      select.add_digit(by_index, [&](auto use) {
        each(count, [&](Entry entry) {
          if (entry.key == limit.key)
            use(entry.index << unused);
        });
      });
    limit.index = (by_index.key | u32((u64{1} << by_index.shift) - 1)) >> unused;
  }

  // There are more than k.
  DEVICE void keep_best(BlockSelect &select, u32 k, u32 group_size) {
    Entry *spare = entries + TILE * WIDTH + SLACK;
    const u32 count = counters[0];
    tighten(select, count, k, group_size);
    each(count, [&](Entry entry) {
      if (passes(entry))
        spare[atomicAdd(counters + 1, 1U)] = entry;
    });
    __syncthreads();
    const u32 kept = counters[1];
#pragma unroll 1
    for (u32 i = threadIdx.x; i < kept; i += BLOCK_THREADS)
      entries[i] = spare[i];
    if (threadIdx.x == 0)
      counters[0] = kept;
    __syncthreads();
    if (threadIdx.x == 0)
      counters[1] = 0;
  }

  DEVICE void move_to(Entry *list, u32 *stored, u32 capacity) const {
    const u32 count = counters[0];
    if (threadIdx.x == 0)
      counters[1] = count ? atomicAdd(stored, count) : 0;
    __syncthreads();
#pragma unroll 1
    for (u32 i = threadIdx.x; i < count && counters[1] + i < capacity; i += BLOCK_THREADS)
      list[counters[1] + i] = entries[i];
    if (threadIdx.x == 0)
      counters[0] = 0;
    __syncthreads();
  }
};

// make_room() comes between barriers.
template <class MakeRoom>
DEVICE void gather(const Source &source, TileOrder order, BlockSelect &select, u32 k,
                   Gathering &gathering, MakeRoom make_room) {
  Source::Vector loaded[LOADS];
  u32 first = order.tile() * TILE;
  const auto place_of = [&](u32 i) { return first + i * BLOCK_THREADS + threadIdx.x; };
  const auto load_tile = [&] {
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      loaded[i] = source.load(place_of(i));
  };
  load_tile();
  __syncthreads();
  if (threadIdx.x < 2)
    gathering.counters[threadIdx.x] = 0;
  __syncthreads();
  if (!LONG_LIST && k < BLOCK_THREADS) {
    Key best = LAST_KEY;
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      best = min(best, source.best_in(loaded[i], place_of(i)));
    gathering.start_from(select, best, k);
  }
#pragma unroll 1
  for (bool goes_on = true; goes_on;) {
    const Ordered bound = source.bound_from(first, gathering.limit);
    bool is_full = false;
#pragma unroll
    for (u32 i = 0; i < LOADS; i++)
      source.offer(loaded[i], place_of(i), bound,
                   [&](Entry entry) { is_full |= gathering.add(entry); });
    goes_on = order.advance();
    first = order.tile() * TILE;
    if (goes_on)
      load_tile();
    if (__syncthreads_or(is_full) || !goes_on)
      make_room();
  }
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    topk(const __grid_constant__ Box box, const __grid_constant__ TopPass pass,
         const __grid_constant__ Outputs outputs, Numbers numbers) {
  extern __shared__ Entry entries[];
  __shared__ u32 counters[2];
  const Loader loader(nullptr, numbers);
  BlockSelect select;
#pragma unroll 1
  for (u32 task = blockIdx.x; task < box.groups * pass.pieces; task += gridDim.x) {
    const u32 group = task / pass.pieces;
    const GroupReader reader(loader, box, group);
    const Source source(reader, pass, group);
    const TileOrder order(task % pass.pieces, pass.pieces, (source.vectors + TILE - 1) / TILE);
    Gathering gathering{entries, counters, no_entry()};
    Entry *to = static_cast<Entry *>(pass.to);
    if (LONG_LIST) {
      if (pass.stage == LIMIT_OF_ALL && sample_served(pass, group))
        continue;
      TopLimit *limit = pass.searches[group].limits + pass.stage;
      gathering.limit = {short_key(limit->key) & LAST_KEY, limit->index};
      gather(source, order, select, pass.k, gathering, [&] {
        gathering.move_to(to + u64(group) * pass.capacity, &limit->stored, pass.capacity);
      });
      continue;
    }
    gather(source, order, select, pass.k, gathering, [&] {
      if (counters[0] > max(pass.k, to ? 0 : SORTED_AS_THEY_ARE))
        gathering.keep_best(select, pass.k, box.size);
    });
    if (!to)
      block_sort(entries, counters[0], [](Entry a, Entry b) { return precedes(a, b); });
    const u32 count = min(counters[0], pass.k);
#pragma unroll 1
    for (u32 rank = threadIdx.x; rank < (to ? pass.k : delivered_length(pass));
         rank += BLOCK_THREADS)
      if (to)
        to[u64(task) * pass.k + rank] = rank < count ? entries[rank] : no_entry();
      else
        deliver(pass, outputs, reader, group, entries, count, rank);
  }
}
