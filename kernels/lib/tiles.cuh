// Reads an array of any length and alignment at the memory's speed.
#ifndef GPUPRIM_TILES_CUH
#define GPUPRIM_TILES_CUH

#include "lib/ptx.cuh"
#include "lib/types.cuh"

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

// This block's number among those that share an array.
struct Reader {
  u32 index = blockIdx.x, count = gridDim.x;
};

// Shares the elements among the readers; if others READ_AGAIN, it lets L2 keep them. Each thread
// gets its own in increasing order, through visit(values, index): an array of 1 or PER_VECTOR
// elements, and the index of the first.
template <bool READ_AGAIN = false, class T, class Visit>
DEVICE void for_each_run(const T *data, u32 count, Reader reader, Visit visit) {
  constexpr u32 LINE = 128, TILE_VECTORS = BLOCK_THREADS * ITEMS_PER_THREAD;
  const u32 thread = reader.index * BLOCK_THREADS + threadIdx.x;
  const u32 threads = reader.count * BLOCK_THREADS;
  // Vectors start on a cache line, so that no line is fetched by two warps.
  const u32 head = min(count, u32(-u64(data) % LINE / sizeof(T)));
  const u32 vector_count = (count - head) / PER_VECTOR<T>;
  const uint4 *vectors = reinterpret_cast<const uint4 *>(data + head);

  auto load = [](const uint4 *vector) {
    return READ_AGAIN ? load_through_l2(vector) : load_streaming(vector);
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

  visit_singly(0, head);

  // A round gives each block a tile. All of a thread's loads are in flight before it uses the
  // first.
  const u32 round = reader.count * TILE_VECTORS;
  u32 done = 0;
#pragma unroll 1
  for (; done + round <= vector_count; done += round) {
    const u32 at = done + reader.index * TILE_VECTORS + threadIdx.x;
    uint4 loaded[ITEMS_PER_THREAD];
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      loaded[i] = load(vectors + at + i * BLOCK_THREADS);
#pragma unroll
    for (u32 i = 0; i < ITEMS_PER_THREAD; i++)
      visit_vector(loaded[i], at + i * BLOCK_THREADS);
  }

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

// The same, an element at a time: visit(value, index).
template <class T, class Visit> DEVICE void for_each(const T *data, u32 count, Visit visit) {
  for_each_run(data, count, {}, [&](const auto &values, u32 index) {
#pragma unroll
    for (u32 i = 0; i < sizeof values / sizeof(T); i++)
      visit(values[i], index + i);
  });
}

#endif
