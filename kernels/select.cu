// Writes the matches in order. A warp reads its span of a tile in rounds, and keeps only their
// matches while the block looks back, so a tile can be larger than the shared memory. Where more
// match than there is room for, the last rounds are read again. A tile with few matches waits in
// front of the next one's, and looks back after that.
//   KEEPS_POSITIONS, KEEPS_VALUES  what there is room for
//   KEEPS_ELEMENTS                 the values are the first input's elements, bit for bit
#include "kernels/common/select.h"
#include "kernels/load/loader.cuh"
#include "kernels/load/vector.cuh"
#include "kernels/schedule/look_back.cuh"

using Kept = Bits<RESULT_TYPE>;

constexpr u32 ROUND_LOADS = ITEMS_PER_THREAD, ROUND = ROUND_LOADS * WARP * VECTOR;
// The counts of several vectors share a word, so one scan across the warp serves them all.
constexpr u32 COUNT_BITS = WARP * VECTOR < 256 ? 8 : 16, COUNTS_A_WORD = 32 / COUNT_BITS;

// Indices count from the first vector, which may begin before the batch.
struct Source {
  const Loader &loader;
  const char *vectors, *begin, *end;
  u32 first_index, end_index;

  DEVICE Source(const Loader &given, const Batch &batch, u32 overhang)
      : loader(given), vectors(static_cast<const char *>(batch.data) - overhang * sizeof(TYPE)),
        begin(static_cast<const char *>(batch.data)), end(begin + u64(batch.count) * sizeof(TYPE)),
        first_index(overhang), end_index(overhang + batch.count) {}

  DEVICE const char *address(u32 index) const { return vectors + u64(index) * sizeof(TYPE); }
  // A bit for each element of that vector which is in the batch.
  DEVICE u32 inside(u32 index) const {
    const auto below = [&](u32 bound) {
      return (1U << min(bound - min(index, bound), u32(VECTOR))) - 1;
    };
    return below(end_index) & ~below(first_index);
  }
};

// A warp's matches in shared memory.
struct Matches {
  Kept *values;
  u16 *offsets; // in the span

  DEVICE Matches(void *shared, u32 room) {
    const u32 first = threadIdx.x / WARP * room;
    values = static_cast<Kept *>(shared) + first;
    offsets =
        reinterpret_cast<u16 *>(static_cast<Kept *>(shared) + KEEPS_VALUES * WARPS * room) + first;
  }

  DEVICE void move_to_front(u32 first, u32 count) const {
#pragma unroll 1
    for (u32 done = 0; first && done < count; done += WARP) {
      const u32 i = done + threadIdx.x % WARP;
      const Kept value = KEEPS_VALUES && i < count ? values[first + i] : 0;
      const u16 offset = KEEPS_POSITIONS && i < count ? offsets[first + i] : 0;
      __syncwarp();
      if (KEEPS_VALUES && i < count)
        values[i] = value;
      if (KEEPS_POSITIONS && i < count)
        offsets[i] = offset;
    }
  }

  // Those from place `at` on, to row `row` of the outputs and on. A warp's stores begin on a line.
  DEVICE void write(const SelectPass &pass, u32 at, u64 row, u32 count, u64 span_position) const {
    __syncwarp();
#pragma unroll 4
    for (i32 i = i32(threadIdx.x % WARP) - i32(row % WARP); i < i32(count); i += WARP) {
      if (KEEPS_VALUES && pass.values && i >= 0)
        static_cast<Kept *>(pass.values)[row + i] = values[at + i];
      if (KEEPS_POSITIONS && pass.positions && i >= 0)
        pass.positions[row + i] = i64(span_position + offsets[at + i]);
    }
    __syncwarp();
  }
};

struct Round {
  Loader::Vector loaded[ROUND_LOADS];
  u32 masks[ROUND_LOADS];
  u32 before[ROUND_LOADS]; // the matches of the round that come before each vector
  u32 count = 0;

  static DEVICE u32 offset_of(u32 load) { return (load * WARP + threadIdx.x % WARP) * VECTOR; }

  DEVICE Round(const Source &source, u32 first) {
    const bool is_whole = first >= source.first_index && first + ROUND <= source.end_index;
    if (is_whole) {
      const char *own = source.address(first + offset_of(0));
#pragma unroll
      for (u32 i = 0; i < ROUND_LOADS; i++)
        loaded[i] = source.loader.load_at<VECTOR>(own + i * WARP * VECTOR_BYTES);
    } else {
#pragma unroll
      for (u32 i = 0; i < ROUND_LOADS; i++)
        loaded[i] =
            source.inside(first + offset_of(i))
                ? load_aligned<true>(source.loader, source, source.address(first + offset_of(i)))
                : Loader::Vector{};
    }
    u32 any = 0;
#pragma unroll
    for (u32 i = 0; i < ROUND_LOADS; i++) {
      masks[i] = 0;
#pragma unroll
      for (u32 k = 0; k < VECTOR; k++)
        if (source.loader.transform.selects(Loader::element_in(loaded[i], k)))
          masks[i] |= 1U << k;
      any |= masks[i];
    }
    if (!__any_sync(ALL_LANES, any != 0))
      return;
    if (!is_whole)
#pragma unroll
      for (u32 i = 0; i < ROUND_LOADS; i++)
        masks[i] &= source.inside(first + offset_of(i));
    number_matches();
  }

  DEVICE void number_matches() {
    const auto count_at = [](u32 word, u32 k) {
      return word >> k * COUNT_BITS & ((1U << COUNT_BITS) - 1);
    };
#pragma unroll
    for (u32 i = 0; i < ROUND_LOADS; i += COUNTS_A_WORD) {
      u32 own = 0;
#pragma unroll
      for (u32 k = 0; k < COUNTS_A_WORD && i + k < ROUND_LOADS; k++)
        own += u32(__popc(masks[i + k])) << k * COUNT_BITS;
      const u32 so_far = warp_scan(own), all = __shfl_sync(ALL_LANES, so_far, WARP - 1);
#pragma unroll
      for (u32 k = 0; k < COUNTS_A_WORD && i + k < ROUND_LOADS; k++) {
        before[i + k] = count + count_at(so_far - own, k);
        count += count_at(all, k);
      }
    }
  }

  template <class Element> static DEVICE Kept value_of(const Loader &loader, Element element) {
    if constexpr (KEEPS_ELEMENTS)
      return bit_cast<Bits<TypeAt<0, Element>>>(get<0>(element));
    else
      return bit_cast<Kept>(
          Either<KEEPS_ELEMENTS, Kept, RESULT_TYPE>(loader.transform.value_of(element)));
  }

  // From place `at` on. The round begins at `offset` in its span.
  DEVICE void keep(const Loader &loader, const Matches &matches, u32 at, u32 offset) const {
#pragma unroll
    for (u32 i = 0; i < ROUND_LOADS; i++) {
      if (!masks[i])
        continue;
      SharedPlace<Kept> value(matches.values + at + before[i]);
      SharedPlace<u16> position(matches.offsets + at + before[i]);
#pragma unroll
      for (u32 k = 0; k < VECTOR; k++) {
        const bool is_match = masks[i] >> k & 1;
        if (KEEPS_VALUES)
          value.push_if<1>(is_match, value_of(loader, Loader::element_in(loaded[i], k)));
        if (KEEPS_POSITIONS)
          position.push_if<1>(is_match, u16(offset + offset_of(i) + k));
      }
    }
  }
};

// A warp's part of a tile.
struct Found {
  u32 tile, count = 0;
  u32 row = 0, total = 0;        // within the tile: the matches of the warps before, and of all
  u32 kept = 0, kept_offset = 0; // the matches that had room, and where the others begin
};

struct Selection {
  const Batch &batch;
  const SelectPass &pass;
  Source source;
  Matches matches;
  RowCounts earlier;
  u32 most; // the rows that this launch may write

  DEVICE Selection(const Batch &own, const SelectPass &given, const Loader &loader, void *shared)
      : batch(own), pass(given), source(loader, batch, pass.overhang), matches(shared, pass.room),
        earlier(pass.chain.carried ? *static_cast<const RowCounts *>(pass.chain.carried)
                                   : RowCounts{}),
        most(u32(min(pass.limit - min(earlier.count, pass.limit), u64(batch.count)))) {}

  DEVICE u32 span() const { return pass.rounds * ROUND; }
  DEVICE u32 first_of(const Found &found) const {
    return (found.tile * WARPS + threadIdx.x / WARP) * span();
  }

  // Keeps the matches from place `at` on, and publishes their count. Gives whether they leave the
  // next tile enough room.
  DEVICE bool find(Found &found, u32 at) const {
    __shared__ u32 of_warp[WARPS];
    const u32 first = first_of(found), warp = threadIdx.x / WARP, lane = threadIdx.x % WARP;
#pragma unroll 1
    for (u32 offset = 0; offset < span() && first + offset < source.end_index; offset += ROUND) {
      const Round round(source, first + offset);
      found.count += round.count;
      if (at + found.count > pass.room || !most)
        continue;
      if (round.count)
        round.keep(source.loader, matches, at + found.kept, offset);
      found.kept = found.count;
      found.kept_offset = offset + ROUND;
    }
    if (lane == 0)
      of_warp[warp] = found.count;
    const bool is_crowded =
        __syncthreads_or(most && found.count > min(pass.room - ROUND, pass.room / 2));
    const u32 in_tile = warp_scan(lane < WARPS ? of_warp[lane] : 0);
    found.total = __shfl_sync(ALL_LANES, in_tile, WARP - 1);
    found.row = __shfl_sync(ALL_LANES, in_tile, warp) - found.count;
    publish_tile(pass.chain, found.tile, 0, 0U, Plus(), [&] { return found.total; });
    if (is_crowded)
      prefetch_tile(source.loader, (found.tile + gridDim.x) * WARPS * span(), WARPS * span() / 4,
                    batch.count);
    return !is_crowded;
  }

  DEVICE void add_earlier_tiles(Found &found) const {
    found.row += look_back(pass.chain, found.tile, 0, 0U, Plus());
    if (found.tile < pass.chain.tiles - 1 || threadIdx.x)
      return;
    const u64 all = earlier.count + found.row + found.total;
    *static_cast<RowCounts *>(batch.state) = {all, earlier.before};
    if (batch.result)
      *static_cast<u64 *>(batch.result) = all;
  }

  DEVICE void write_kept(const Found &found, u32 at) const {
    matches.write(pass, at, earlier.count - earlier.before + found.row,
                  min(found.kept, most - min(found.row, most)),
                  batch.first + first_of(found) - pass.overhang);
  }

  DEVICE void write_all(Found found, u32 at) const {
#pragma unroll 1
    for (const u32 end = min(found.row + found.count, most); found.row < end; at = 0) {
      write_kept(found, at);
      if ((found.row += found.kept) >= end)
        return;
      const Round round(source, first_of(found) + found.kept_offset);
      if ((found.kept = round.count))
        round.keep(source.loader, matches, 0, found.kept_offset);
      found.kept_offset += ROUND;
    }
  }
};

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, LEAST_BLOCKS)
    select(const __grid_constant__ Batch batch, const __grid_constant__ SelectPass pass,
           Numbers numbers) {
  extern __shared__ uint4 kept_matches[];
  const Loader loader(batch.data, numbers);
  const Selection selection(batch, pass, loader, kept_matches);
  const u32 tiles = pass.chain.tiles;
  Tickets tickets(pass.chain);
#pragma unroll 1
  for (Found waiting{tiles};;) {
    Found found{tickets.take()};
    const u32 at = waiting.kept;
    const bool can_wait = found.tile < tiles && selection.find(found, at);
    if (waiting.tile < tiles)
      selection.add_earlier_tiles(waiting);
    if (can_wait)
      tickets.draw();
    if (waiting.tile < tiles)
      selection.write_kept(waiting, 0);
    if (found.tile >= tiles)
      return;
    if (can_wait) {
      selection.matches.move_to_front(at, found.kept);
      waiting = found;
      continue;
    }
    if (waiting.tile < tiles)
      __syncthreads();
    waiting = {tiles};
    selection.add_earlier_tiles(found);
    tickets.draw();
    selection.write_all(found, at);
  }
}
