// The second half of common/split.h. Each block takes an equal share of the work, so a part that
// holds most of the records gets most of the blocks.
#ifndef GPUPRIM_KERNELS_SCHEDULE_PARTS_CUH
#define GPUPRIM_KERNELS_SCHEDULE_PARTS_CUH

#include "kernels/lib/block.cuh"
#include "kernels/load/array.cuh"
#include "kernels/schedule/planes.cuh"

// Neighbouring records, which one lane loads.
template <class Record> struct Bundle {
  static constexpr u32 BYTES = bytes_before<Record, SIZE_OF<Record>>(), SIZE = BYTES < 8 ? 8 : 4;
  uint4 vectors[SIZE_OF<Record>][2];
  u32 wanted; // a bit for each

  DEVICE void load(const Split &split, u32 at) {
    each_plane<Record>([&](auto plane) {
      using Own = decltype(plane);
      constexpr u32 EACH = SIZE * Own::BYTES < sizeof(uint4) ? SIZE * Own::BYTES : sizeof(uint4);
#pragma unroll
      for (u32 i = 0; i < SIZE * Own::BYTES / EACH; i++)
        vectors[Own::NUMBER][i] = load_bytes<EACH>(plane.in(split) + at + i * EACH / Own::BYTES);
    });
  }

  template <u32 N> DEVICE Items<Record, N> items_from(u32 first) const {
    Items<Record, N> items{};
#pragma unroll
    for (u32 i = 0; i < N; i++) {
      each_plane<Record>([&](auto plane) {
        using Member = typename decltype(plane)::Member;
        get<decltype(plane)::NUMBER>(items.values[i]) =
            element_of<Member>(vectors[plane.NUMBER][(first + i) / PER_VECTOR<Member>],
                               (first + i) % PER_VECTOR<Member>);
      });
      items.selected[i] = wanted >> (first + i) & 1;
    }
    return items;
  }
};

// The turns from `first` to `last` of one part, each of which is a tile. Their order is scattered,
// so that even in sorted data every stretch of turns has its share of the part's records.
struct PartShare {
  const Split &split;
  u32 part, first, last;

  // Each lane brings a segment [begin, end) of the records. The warp deals out the bundles of all
  // 32 evenly, however long or short each is. An empty one counts as a bundle, so that a bit for
  // each start tells whose a bundle is.
  template <class Record, u32 BUNDLES, class Visit, class Leave>
  DEVICE void read_segments(u32 begin, u32 end, Visit visit, Leave leave) const {
    constexpr u32 PER = Bundle<Record>::SIZE, FEW = 4;
    if (!__any_sync(ALL_LANES, begin < end))
      return;
    if (begin == end)
      begin = end = 0;
    const u32 lane = threadIdx.x % WARP, own = max((end + PER - 1) / PER - begin / PER, 1U);
    const u32 before = warp_scan(own) - own, total = __shfl_sync(ALL_LANES, before + own, WARP - 1);
    const u32 origin = begin / PER - before, ends = end * PER + begin % PER;
    u32 begun = 0; // segments, in the bundles so far
#pragma unroll 1
    for (u32 done = 0; done < total; done += BUNDLES * WARP) {
      Bundle<Record> bundles[BUNDLES];
#pragma unroll
      for (u32 i = 0; i < BUNDLES; i++) {
        const u32 lead = before - done - i * WARP, starts = warp_or(lead < WARP ? 1U << lead : 0);
        const u32 owner = begun + __popc(starts << (WARP - 1 - lane)) - 1,
                  turn = done + i * WARP + lane;
        begun += __popc(starts);
        const u32 at = (__shfl_sync(ALL_LANES, origin, owner) + min(turn, total - 1)) * PER,
                  its_ends = __shfl_sync(ALL_LANES, ends, owner),
                  skipped = starts >> lane & 1 ? its_ends % PER : 0;
        bundles[i].load(split, at);
        bundles[i].wanted =
            turn < total ? (1U << min(its_ends / PER - at, PER)) - (1U << skipped) : 0;
      }
#pragma unroll
      for (u32 i = 0; i < BUNDLES * PER; i += FEW)
        visit(bundles[i / PER].template items_from<FEW>(i % PER));
      leave();
    }
  }

  // Whole warps call visit(items) a few times, and then leave(). Items that are not selected may
  // hold any record.
  template <class Record, u32 BUNDLES, class Visit, class Leave>
  DEVICE void read(Visit visit, Leave leave) const {
    struct Segment {
      u32 tile, begin, end;
    };
    const auto segment_at = [&](u32 base) {
      const u32 turn = base + threadIdx.x % WARP * WARPS,
                tile = min(turn, last - 1) * split.scatter % split.tiles;
      const u16 *offsets = split.offsets + tile * (PARTS + 1) + part;
      return Segment{tile * SPLIT_TILE, offsets[0], offsets[turn < last]};
    };
    u32 base = first + threadIdx.x / WARP;
    // Short segments would wait as long for their offsets as for their keys, so those come ahead.
    Segment next = segment_at(base);
#pragma unroll 1
    while (base < last) {
      const Segment segment = next;
      next = segment_at(base += BLOCK_THREADS);
      read_segments<Record, BUNDLES>(segment.tile + segment.begin, segment.tile + segment.end,
                                     visit, leave);
    }
  }
};

// Calls take(share), and then waits at a barrier. Work is measured in records. A block that goes on
// to another part must set up its shared memory again, so each part begins with a stretch of
// CHANGE_OF_PART that has no tiles.
template <u32 CHANGE_OF_PART, class Take> DEVICE void for_each_part(const Split &split, Take take) {
  constexpr u32 LOOK_INTO_TILE = 56;
  const auto work_of = [&](u32 part) {
    const u32 size = split.part_sizes[part];
    return size ? CHANGE_OF_PART + size + LOOK_INTO_TILE * split.tiles : 0;
  };
  u64 total = 0;
  for (u32 part = 0; part < PARTS; part++)
    total += work_of(part);
  const u64 begin = total * blockIdx.x / gridDim.x, end = total * (blockIdx.x + 1) / gridDim.x;

  u64 start = 0, stop = 0;
#pragma unroll 1
  for (u32 part = 0; start < end; part++, start = stop) {
    stop = start + work_of(part);
    const u64 from = start + CHANGE_OF_PART;
    if (min(end, stop) <= max(begin, from))
      continue;
    const u32 first = (max(begin, from) - from) * split.tiles / (stop - from);
    const u32 last = (min(end, stop) - from) * split.tiles / (stop - from);
    if (first == last)
      continue;
    take(PartShare{split, part, first, last});
    __syncthreads();
  }
}

#endif
