// The first half of common/split.h: a block sorts a tile's records by their parts, and writes them
// out. Elements that are not taken go to part number PARTS, which nobody reads.
#ifndef GPUPRIM_KERNELS_SCHEDULE_SPLIT_CUH
#define GPUPRIM_KERNELS_SCHEDULE_SPLIT_CUH

#include "kernels/lib/block.cuh"
#include "kernels/lib/ptx.cuh"
#include "kernels/schedule/planes.cuh"
#include "kernels/schedule/tile.cuh"

template <class Record> struct Splitter {
  // Lanes have their own cursors into each part, so that equal keys do not queue for one.
  static constexpr u32 CURSORS = (PARTS + 1) * CURSOR_COPIES;
  static constexpr u32 PITCH = (TILE + 63) / 64 * 64; // of a plane, which then is whole lines

  const Split &split;
  char *sorted;
  u32 *cursors = reinterpret_cast<u32 *>(sorted + PITCH * bytes_before<Record, SIZE_OF<Record>>());
  u32 *part_sizes = cursors + CURSORS;
  SharedPlace<u32> own_cursors{cursors + threadIdx.x % CURSOR_COPIES};

  DEVICE Splitter(const Split &to, void *shared) : split(to), sorted(static_cast<char *>(shared)) {
    __builtin_assume(threadIdx.x < BLOCK_THREADS);
    for (u32 i = threadIdx.x; i < CURSORS + PARTS; i += BLOCK_THREADS)
      cursors[i] = 0;
  }

  // Where a member of the tile's record number `at` stands. Lanes with equal keys write a 32nd of
  // the tile apart, which this spreads over the banks. It moves whole vectors, each within its
  // line.
  template <class Own> DEVICE char *place_of(Own, u32 at) const {
    constexpr u32 SHIFT = TILE >= 1 << 14 ? 5 : TILE >= 1 << 13 ? 4 : TILE >= 1 << 12 ? 3 : 2;
    return sorted + PITCH * Own::BEFORE + (at * Own::BYTES ^ (at >> SHIFT & 0x70));
  }

  template <class PartOf> DEVICE void set_cursors(u32 tile, PartOf part_of) const {
    __syncthreads();
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      own_cursors.increment<CURSOR_COPIES>(part_of(i));
    __syncthreads();
    block_scan<CURSORS>([&](u32 i) -> u32 & { return cursors[i]; });
#pragma unroll 1
    for (u32 part = threadIdx.x; part <= PARTS; part += BLOCK_THREADS) {
      split.offsets[tile * (PARTS + 1) + part] = u16(cursors[part * CURSOR_COPIES]);
      if (part < PARTS)
        part_sizes[part] += cursors[(part + 1) * CURSOR_COPIES] - cursors[part * CURSOR_COPIES];
    }
    __syncthreads();
  }

  // Both take the number of one of this thread's items.
  template <class PartOf, class RecordOf>
  DEVICE void write(u32 tile, PartOf part_of, RecordOf record_of) const {
    set_cursors(tile, part_of);
    // No atomic may pass a store, so a few are drawn at a time.
    constexpr u32 FEW = ITEMS_PER_THREAD % 8 ? 1 : 8;
#pragma unroll
    for (u32 first = 0; first < ITEMS_PER_THREAD; first += FEW) {
      u32 places[FEW];
#pragma unroll
      for (u32 i = 0; i < FEW; i++)
        places[i] = own_cursors.add<CURSOR_COPIES>(part_of(first + i), 1);
#pragma unroll
      for (u32 i = 0; i < FEW; i++)
        each_plane<Record>([&](auto plane) {
          using Own = decltype(plane);
          *reinterpret_cast<typename Own::Member *>(place_of(plane, places[i])) =
              copy_of<Own::NUMBER>(record_of(first + i));
        });
    }
    __syncthreads();

    each_plane<Record>([&](auto plane) {
      constexpr u32 PER = sizeof(uint4) / decltype(plane)::BYTES;
      for_each_below<TILE / PER>([&](u32 at) {
        reinterpret_cast<uint4 *>(plane.in(split) + tile * TILE)[at] =
            *reinterpret_cast<uint4 *>(place_of(plane, at * PER));
      });
    });
    for_each_below<CURSORS>([&](u32 i) { cursors[i] = 0; });
  }

  // After the block's last tile.
  DEVICE void finish() const {
    __syncthreads();
    for (u32 part = threadIdx.x; part < PARTS; part += BLOCK_THREADS)
      if (part_sizes[part])
        atomicAdd(split.part_sizes + part, part_sizes[part]);
  }
};

#endif
