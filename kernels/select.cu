// Writes the matches in order. A warp reads its span of a tile in rounds, and keeps only their
// matches while the block looks back, so a tile can be larger than the shared memory. Where more
// match than there is room for, the last rounds are read again.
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

  // To row `row` of the outputs and on. The stores of a warp begin on a line.
  DEVICE void write(const SelectPass &pass, u64 row, u32 count, u64 span_position) const {
    __syncwarp();
#pragma unroll 4
    for (i32 i = i32(threadIdx.x % WARP) - i32(row % WARP); i < i32(count); i += WARP) {
      if (KEEPS_VALUES && pass.values && i >= 0)
        static_cast<Kept *>(pass.values)[row + i] = values[i];
      if (KEEPS_POSITIONS && pass.positions && i >= 0)
        pass.positions[row + i] = i64(span_position + offsets[i]);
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

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    select(Batch batch, const __grid_constant__ SelectPass pass, Numbers numbers) {
  extern __shared__ uint4 kept_matches[];
  __shared__ u32 of_warp[WARPS];
  const Loader loader(batch.data, numbers);
  const Source source(loader, batch, pass.overhang);
  const Matches matches(kept_matches, pass.room);
  const u32 warp = threadIdx.x / WARP, lane = threadIdx.x % WARP, span = pass.rounds * ROUND;
  const RowCounts earlier =
      pass.chain.carried ? *static_cast<const RowCounts *>(pass.chain.carried) : RowCounts{};
  // The rows that this launch may write.
  const u32 most = u32(min(pass.limit - min(earlier.count, pass.limit), u64(batch.count)));
  Tickets tickets(pass.chain);
#pragma unroll 1
  for (u32 tile; (tile = tickets.take()) < pass.chain.tiles;) {
    const u32 first = (tile * WARPS + warp) * span;
    u32 count = 0, kept = 0, kept_offset = 0;
#pragma unroll 1
    for (u32 offset = 0; offset < span && first + offset < source.end_index; offset += ROUND) {
      const Round round(source, first + offset);
      count += round.count;
      if (count > pass.room || !most)
        continue;
      if (round.count)
        round.keep(loader, matches, kept, offset);
      kept = count;
      kept_offset = offset + ROUND;
    }
    if (lane == 0)
      of_warp[warp] = count;
    __syncthreads();

    const u32 in_tile = warp_scan(lane < WARPS ? of_warp[lane] : 0);
    const u32 total = __shfl_sync(ALL_LANES, in_tile, WARP - 1);
    u32 row = __shfl_sync(ALL_LANES, in_tile, warp) - count;
    row += look_back(pass.chain, tile, 0, 0, 0U, Plus(), [&] { return total; });
    tickets.draw();
    if (tile == pass.chain.tiles - 1 && threadIdx.x == 0) {
      const u64 all = earlier.count + row + total;
      *static_cast<RowCounts *>(batch.state) = {all, earlier.before};
      if (batch.result)
        *static_cast<u64 *>(batch.result) = all;
    }

#pragma unroll 1
    for (const u32 end = min(row + count, most); row < end; kept_offset += ROUND) {
      matches.write(pass, earlier.count - earlier.before + row, min(kept, end - row),
                    batch.first + first - pass.overhang);
      if ((row += kept) >= end)
        break;
      const Round round(source, first + kept_offset);
      if ((kept = round.count))
        round.keep(loader, matches, 0, kept_offset);
    }
  }
}
