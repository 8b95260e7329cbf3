// Reads an array of any length and alignment at the memory's speed.
#ifndef GPUPRIM_KERNELS_SCHEDULE_FLAT_CUH
#define GPUPRIM_KERNELS_SCHEDULE_FLAT_CUH

#include "kernels/common/batch.h"
#include "kernels/lib/ptx.cuh"
#include "kernels/lib/types.cuh"

template <class T> constexpr u32 PER_VECTOR = sizeof(uint4) / sizeof(T);

// One instruction, where a shift and a mask are two.
DEVICE u32 byte_of(u32 word, u32 i) {
  const u32 byte = __byte_perm(word, 0, 0x4440 + i);
  __builtin_assume(byte < 256);
  return byte;
}

template <class T> DEVICE T element_of(const uint4 &vector, u32 i) {
  const u32 words[] = {vector.x, vector.y, vector.z, vector.w};
  if constexpr (sizeof(T) == 8)
    return bit_cast<T>(u64(words[2 * i + 1]) << 32 | words[2 * i]);
  else if constexpr (sizeof(T) == 1)
    return T(byte_of(words[i / 4], i % 4));
  else
    return bit_cast<T>(Bits<T>(words[i * sizeof(T) / 4] >> (i * sizeof(T) % 4 * 8)));
}

// Sends for a thread's first data, so that it travels while the kernel sets itself up.
DEVICE void prefetch_start(const Batch &batch) {
  constexpr u32 SECTOR = 32;
  const u32 at = (blockIdx.x * BLOCK_THREADS + threadIdx.x) * (SECTOR / sizeof(TYPE));
  if (at < batch.count)
    prefetch_to_l2(static_cast<const TYPE *>(batch.data) + at);
}

enum Sharing {
  ON_DEMAND, // the fastest; which thread gets what differs from run to run
  EVENLY,
  EVENLY_AND_KEPT, // in L2, for others who read the same
};

// This block's number among those that share an array.
struct Reader {
  GridSync *sync; // needed ON_DEMAND
  u32 index = blockIdx.x, count = gridDim.x;
};

// Some multiprocessors get their data a third faster than others, so the last tiles go to whoever
// asks. A warp competes only with the warps in the same place of other blocks, for their part of a
// tile, so blocks need no barrier. One lane of it draws, until it gets `size`.
struct TilePool {
  u64 *counter; // the draws, and above bit 32 the warps that have used up their allowance
  u32 size, readers, allowance;

  // In two halves, so that the warp can work in between.
  DEVICE u64 ask() const { return atomicAdd(counter, allowance ? 1 : 1ULL << 32); }

  DEVICE u32 draw(u64 reply) {
    const u32 drawn = u32(reply);
    if (allowance-- && drawn < size)
      return drawn;
    const u32 left_before = max(drawn, size) - size + u32(reply >> 32);
    if (left_before == readers - 1)
      *counter = 0;
    return size;
  }
};

// Shares out the first of so many tiles, and gives how many. A round gives each reader one.
template <Sharing SHARING, class Visit>
DEVICE u32 for_each_tile(u32 tiles, Reader reader, Visit visit) {
  if (tiles < reader.count)
    return 0;
  const u32 rounds = tiles / reader.count, pooled = SHARING == ON_DEMAND ? rounds / 4 : 0;
  const u32 dealt = (rounds - pooled) * reader.count, end = pooled ? tiles : dealt;
  // The allowance keeps a thread within one and a half times the average.
  TilePool pool{pooled ? reader.sync->draws[threadIdx.x / WARP] : nullptr, end - dealt,
                reader.count, 3 * pooled};
#pragma unroll 1
  for (u32 tile = reader.index; tile < end;) {
    const bool draws = pooled && tile + reader.count >= dealt,
               asks = draws && threadIdx.x % WARP == 0;
    const u64 reply = asks ? pool.ask() : 0;
    visit(tile);
    tile = draws ? dealt + __shfl_sync(ALL_LANES, asks ? pool.draw(reply) : 0, 0)
                 : tile + reader.count;
  }
  return end;
}

// Shares the elements among the readers. Each thread gets its own in increasing order, through
// visit(values, index): an array of 1 or PER_VECTOR elements, and the index of the first.
template <Sharing SHARING, class T, class Visit>
DEVICE void for_each_run(const T *data, u32 count, Reader reader, Visit visit) {
  constexpr u32 LINE = 128, TILE_VECTORS = BLOCK_THREADS * ITEMS_PER_THREAD;
  const u32 thread = reader.index * BLOCK_THREADS + threadIdx.x;
  const u32 threads = reader.count * BLOCK_THREADS;
  // Vectors start on a cache line, so that no line is fetched by two warps.
  const u32 head = min(count, u32(-u64(data) % LINE / sizeof(T)));
  const u32 vector_count = (count - head) / PER_VECTOR<T>;
  const uint4 *vectors = reinterpret_cast<const uint4 *>(data + head);

  auto load = [](const uint4 *vector) {
    return SHARING == EVENLY_AND_KEPT ? load_through_l2(vector) : load_streaming(vector);
  };
  auto visit_singly = [&](u32 begin, u32 end) {
#pragma unroll 1
    for (u32 i = begin + thread; i < end; i += threads) {
      const T values[] = {data[i]};
      visit(values, i);
    }
  };
  auto visit_vector = [&](const uint4 &vector, u32 at) {
    T values[PER_VECTOR<T>];
#pragma unroll
    for (u32 i = 0; i < PER_VECTOR<T>; i++)
      values[i] = element_of<T>(vector, i);
    visit(values, head + at * PER_VECTOR<T>);
  };
  // All of a thread's loads are in flight before it uses the first.
  auto visit_tile = [&](u32 tile) {
    const u32 at = tile * TILE_VECTORS + threadIdx.x;
    uint4 loaded[ITEMS_PER_THREAD];
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      loaded[i] = load(vectors + at + i * BLOCK_THREADS);
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      visit_vector(loaded[i], at + i * BLOCK_THREADS);
  };

  visit_singly(0, head);
  const u32 done =
      TILE_VECTORS * for_each_tile<SHARING>(vector_count / TILE_VECTORS, reader, visit_tile);

  // Less than a round is left. It is dealt out evenly, so that no block finishes late.
#pragma unroll 1
  for (u32 at = done + thread; at < vector_count; at += 2 * threads) {
    const u32 next = at + threads < vector_count ? at + threads : at;
    const uint4 loaded[] = {load(vectors + at), load(vectors + next)};
    visit_vector(loaded[0], at);
    if (next != at)
      visit_vector(loaded[1], next);
  }

  visit_singly(head + vector_count * PER_VECTOR<T>, count);
}

// A batch on demand, an element at a time: visit(value, index).
template <class Visit> DEVICE void for_each(const Batch &batch, Visit visit) {
  for_each_run<ON_DEMAND>(static_cast<const TYPE *>(batch.data), batch.count, {batch.sync},
                          [&](const auto &values, u32 index) {
#pragma unroll
                            for (u32 i = 0; i < sizeof values / sizeof(TYPE); i++)
                              visit(values[i], index + i);
                          });
}

#endif
