// Counts keys with atomics on shared memory. If they do not fit, they are cut into SLICES: so many
// neighbouring blocks read the same data, the later ones from L2, and each counts its own slice.
#include "kernels/lib/block.cuh"
#include "kernels/lib/grid.cuh"
#include "kernels/ops/binning.cuh"
#include "kernels/ops/counters.cuh"
#include "kernels/schedule/flat.cuh"

constexpr u32 SLICE_KEYS = (KEYS + SLICES - 1) / SLICES;
using SliceCounters = Counters<SLICE_KEYS, COPIES>;

DEVICE void count_slice(const KeyLoader &loader, u32 count, const Binner &binner,
                        SliceCounters counters, u32 first_key, Reader reader) {
  binner.with_search([&](auto search) {
    constexpr bool REFILLS =
        SLICES == 1 && Binner::is_guided(decltype(search)::VALUE) && sizeof(TYPE) >= 4;
    for_each_items<SLICES == 1 ? ON_DEMAND : EVENLY_AND_KEPT, REFILLS>(
        loader, count, reader, [&](const auto &items) {
          binner.for_each_key<1, true>(items, search, [&](u32 i, u32 key) {
            const u32 own = items.selected[i] ? key - first_key : SLICE_KEYS;
            counters.increment(SLICES == 1 ? own : min(own, SLICE_KEYS));
          });
        });
  });
}

#if LOOKS_UP
// An element has one of 2^16 values. A block that has more elements than that finds the key of each
// value once.
DEVICE void count_by_looking_up(const KeyLoader &loader, const Batch &batch, const Binner &binner,
                                SliceCounters counters, u16 *keys) {
  binner.with_search([&](auto search) {
#pragma unroll 1
    for (u32 first = 4 * threadIdx.x; first < 1 << 16; first += 4 * BLOCK_THREADS) {
      TYPE elements[4];
#pragma unroll
      for (u32 i = 0; i < 4; i++)
        elements[i] = bit_cast<TYPE>(u16(first + i));
      const auto items = loader.decode(elements, 0);
      binner.for_each_key<1, true>(items, search, [&](u32 i, u32 key) {
        keys[first + i] = items.selected[i] ? key : SLICE_KEYS;
      });
    }
  });
  __syncthreads();
  for_each_items<ON_DEMAND>(ArrayLoader<RawBits>(batch.data), batch.count, {batch.sync},
                            [&](const auto &items) {
                              // All are looked up first, since no load may pass an increment.
                              constexpr u32 N = sizeof items.selected;
                              u32 found[N];
#pragma unroll
                              for (u32 i = 0; i < N; i++)
                                found[i] = keys[items.values[i]];
#pragma unroll
                              for (u32 i = 0; i < N; i++)
                                counters.increment(found[i]);
                            });
}
#endif

#define MAY_USE_HALVES (SLICES == 2 && COPIES == 1)
#if MAY_USE_HALVES
// Two slices fit in one block as 16-bit halves of a word. That is faster than reading twice, unless
// the lanes of a warp often want the same word. So of the commonest word, each lane has a copy,
// after the last. The choice of either changes only the speed.
constexpr u32 NO_WORD = ~0U, FIRST_COPY = SLICE_KEYS;
using HalfCounters = Counters<FIRST_COPY + WARP, 1>;

struct Halves {
  bool are_suited;
  u32 common_word;
};

// Where histogram_edge_split takes the large batches, halves would only take long to compile.
DEVICE constexpr bool suits_halves(Search search) {
  return !SPLITS_EDGES || !Binner::is_guided(search);
}

// Every block takes the same sample, and so decides alike.
DEVICE Halves sample_halves(const KeyLoader &loader, const Batch &batch, const Binner &binner) {
  constexpr u32 EACH = 2, PLACES = EACH * WARPS, SPAN = WARP * PER_VECTOR<TYPE>, WORD_BITS = 16;
  constexpr u32 COMMON = 5; // lanes of a warp
  bool is_suited = false;
  binner.with_search([&](auto search) { is_suited = suits_halves(search.VALUE); });
  if (batch.count < SPAN || !is_suited)
    return {false, NO_WORD};
  u32 words[EACH], lanes[EACH], commonest = 0, repeats = 0;
#pragma unroll
  for (u32 i = 0; i < EACH; i++) {
    const u32 place = i * WARPS + threadIdx.x / WARP, lane = threadIdx.x % WARP;
    const u32 index = (batch.count - SPAN) / PLACES * place + lane * PER_VECTOR<TYPE>;
    words[i] = FIRST_COPY + lane;
    binner.with_search([&](auto search) {
      binner.for_each_key(loader.item(index), search, [&](u32, u32 key) { words[i] = key / 2; });
    });
    lanes[i] = __popc(lanes_with_same<WORD_BITS>(words[i]));
    commonest = max(commonest, lanes[i] << WORD_BITS | words[i]);
  }
  commonest = block_reduce_to_all(commonest, [](u32 a, u32 b) { return max(a, b); });
  const u32 common_word = commonest >> WORD_BITS >= COMMON ? u16(commonest) : NO_WORD;
#pragma unroll
  for (u32 i = 0; i < EACH; i++)
    repeats += words[i] == common_word ? 0 : lanes[i] - 1;
  return {block_reduce_to_all(repeats, Plus()) < PLACES * WARP / 2, common_word};
}

// Whoever finds the top bit of a half set moves it to the totals, before adding any more. So a half
// gets past that bit by at most a vector for each thread, and never carries into the other.
constexpr u32 TOP_BIT = 0x8000, TOP_BITS = TOP_BIT << 16 | TOP_BIT;

DEVICE void move_top_bits(const Binner &binner, HalfCounters counters, u32 word, u32 even_key) {
  const u32 before = atomicAnd(counters.words + counters.place(word), ~TOP_BITS);
#pragma unroll 1
  for (u32 half = 0; half < 2; half++)
    if (before >> 16 * half & TOP_BIT)
      binner.add_to_total(even_key + half, TOP_BIT);
}

// place_of(even key) is twice the number of its word.
template <class PlaceOf>
DEVICE void count_in_halves(const KeyLoader &loader, const Batch &batch, const Binner &binner,
                            HalfCounters counters, PlaceOf place_of) {
  const auto count_items = [&](const auto &items, auto search) {
    constexpr u32 N = sizeof items.selected;
    u32 evens[N] = {}, before[N] = {}, all_before = 0;
    binner.for_each_key(items, search, [&](u32 i, u32 key) {
      const u32 one_in_its_half = key % 2 * 0xffff + 1;
      evens[i] = key & ~1U;
      all_before |= before[i] = counters.add_at_half(place_of(evens[i]), one_in_its_half);
    });
    if (!(all_before & TOP_BITS))
      return;
      // As a rolled loop this compiles sooner, but skewed data takes half as long again.
#pragma unroll
    for (u32 i = 0; i < N; i++)
      if (before[i] & TOP_BITS)
        move_top_bits(binner, counters, place_of(evens[i]) / 2, evens[i]);
  };
  binner.with_search([&](auto search) {
    if constexpr (suits_halves(decltype(search)::VALUE))
      for_each_items<ON_DEMAND, Dimension<0>::BINNING == BY_VALUE>(
          loader, batch.count, {batch.sync},
          [&](const auto &items) { count_items(items, search); });
  });
}

DEVICE void drain_halves(const Binner &binner, HalfCounters counters, u32 common_word) {
  for_each_in_turn<BLOCK_THREADS>(2 * (FIRST_COPY + WARP), [&](u32 half) {
    const u32 count = counters.words[counters.place(half / 2)] >> half % 2 * 16 & 0xffff,
              key = half / 2 < FIRST_COPY ? half : 2 * common_word + half % 2;
    if (count && key < KEYS)
      binner.add_to_total(key, count);
  });
}
#endif

// The 1 stops the compiler from saving registers, and loads in flight, for a second block.
extern "C" __global__ void __launch_bounds__(BLOCK_THREADS, 1)
    histogram(Batch batch, Rules rules, Numbers numbers) {
  extern __shared__ uint4 table[];
  u32 *shared = reinterpret_cast<u32 *>(table) + TABLE_BYTES / sizeof(u32);
  const KeyLoader loader(batch.data, numbers);
  prefetch_start(loader, batch.count);
  const SliceCounters counters{shared};
  Binner binner(batch, rules, numbers);
  if (HAS_SHARED_TABLES)
    binner.put_tables_in(table);
  const StateClearing clearing(batch, STATE_WORDS);

#if MAY_USE_HALVES
  if (const Halves halves = sample_halves(loader, batch, binner); halves.are_suited) {
    const HalfCounters pairs{shared};
    const u32 own_copy = FIRST_COPY + threadIdx.x % WARP;
    pairs.clear();
    clearing.wait();
    __syncthreads();
    if (halves.common_word == NO_WORD)
      count_in_halves(loader, batch, binner, pairs, [](u32 even) { return even; });
    else
      count_in_halves(loader, batch, binner, pairs, [&](u32 even) {
        return even == 2 * halves.common_word ? 2 * own_copy : even;
      });
    __syncthreads();
    drain_halves(binner, pairs, halves.common_word);
    return;
  }
#endif

  // A block has more than one task only if the grid is smaller than SLICES.
  const u32 readers = max(gridDim.x / SLICES, 1U);
#pragma unroll 1
  for (u32 task = blockIdx.x; task < readers * SLICES; task += gridDim.x) {
    const u32 first_key = task % SLICES * SLICE_KEYS;
    counters.clear();
    __syncthreads();
    binner.try_product(batch.count / readers);
#if LOOKS_UP
    if (!binner.product.fits && batch.count / gridDim.x >= 2 << 16)
      count_by_looking_up(loader, batch, binner, counters, reinterpret_cast<u16 *>(table));
    else
#endif
      count_slice(loader, batch.count, binner, counters, first_key,
                  {batch.sync, task / SLICES, readers});
    __syncthreads();
    clearing.wait();
    counters.drain([&](u32 i, u32 count) { binner.add_to_total(first_key + i, count); });
    if (SLICES == 1)
      break;
    __syncthreads();
  }
}
