#define BLOCK_THREADS 512
#define ITEMS_PER_THREAD 4
#define TYPE u32
#line 1 "evict.cu"
// Only reads a buffer of zeros. One larger than L2 leaves the next kernel to start cold; writing it
// instead would leave dirty lines for that kernel to pay for. Its time is also the tuner's ceiling.
#line 1 "lib/tiles.cuh"
// Reads an array of any length and alignment at the memory's speed.
#ifndef GPUPRIM_TILES_CUH
#define GPUPRIM_TILES_CUH

#line 1 "chunk.h"
// What the host passes to every primitive's kernel and CPU reference. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_CHUNK_H
#define GPUPRIM_KERNELS_CHUNK_H

// Longer data is split, so that kernels can index and count in 32 bits.
#define CHUNK_MAX_COUNT (1U << 31)

// Lets the blocks of one launch meet. Zero at first; every launch leaves it ready for the next.
typedef struct {
  unsigned arrivals;
  unsigned generation;
  unsigned long long findings[2]; // of all blocks, for the last to collect
  // For lib/tiles.cuh: a counter for each warp of a block, each at the start of its own row.
  unsigned long long draws[32][32];
} GridSync;

typedef struct {
  const void *data;
  void *emitted;        // for a primitive that emits: where the value for data[0] goes
  void *state;          // the primitive's mergeable state, to which this chunk is added
  const void *surveyed; // CPU only: the state that holds the first pass's findings
  GridSync *sync;       // GPU only
  void *scratch;        // GPU only; zero at first, then as the last launch left it
  void *answer;         // GPU only: if not NULL, where the result's one field goes after this chunk
  unsigned long long first; // the position of data[0] in the whole input
  unsigned count;
  unsigned surveying; // this is the first pass of a primitive that takes two
  unsigned fresh;     // the state is left over from an earlier run, and counts as empty
} Chunk;

#endif
#line 6 "lib/tiles.cuh"
#line 1 "lib/ptx.cuh"
// Every operation that only the hardware can do. No other file holds inline PTX.
#ifndef GPUPRIM_PTX_CUH
#define GPUPRIM_PTX_CUH

// Marked evict-first: data that is read once should not push anything out of the caches.
__device__ __forceinline__ uint4 load_streaming(const uint4 *address) {
  uint4 v;
  asm volatile("ld.global.cs.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(address));
  return v;
}

__device__ __forceinline__ uint4 load_through_l2(const uint4 *address) {
  uint4 v;
  asm volatile("ld.global.cg.v4.u32 {%0, %1, %2, %3}, [%4];"
               : "=r"(v.x), "=r"(v.y), "=r"(v.z), "=r"(v.w)
               : "l"(address));
  return v;
}

__device__ __forceinline__ void prefetch_to_l2(const void *address) {
  asm volatile("prefetch.global.L2 [%0];" : : "l"(address));
}

// The lanes whose `value` has the same low WIDTH bits as ours, at one cost whatever the values. The
// vote and the flip share a predicate, and the flip is a multiplication, since the logic unit is
// the busy one: by -gridDim.z, as the compiler would undo a plain -1.
template <unsigned WIDTH> __device__ __forceinline__ unsigned lanes_with_same(unsigned value) {
  unsigned same[WIDTH + 1], lanes;
#pragma unroll
  for (unsigned i = 0; i < WIDTH; i++)
    asm volatile("{ .reg .pred set; .reg .b32 t; and.b32 t, %1, %2; setp.ne.u32 set, t, 0;"
                 "  vote.sync.ballot.b32 t, set, 0xffffffff; @!set mad.lo.s32 t, t, %3, %3;"
                 "  mov.b32 %0, t; }"
                 : "=r"(same[i])
                 : "r"(value), "r"(1U << i), "r"(-gridDim.z));
  lanes = same[WIDTH] = same[0];
#pragma unroll
  for (unsigned i = 1; i < WIDTH; i += 2)
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(lanes) : "r"(same[i]), "r"(same[i + 1]));
  return lanes;
}

// Adds 1 to counters[index * STRIDE] in shared memory. Adding 1 without a result is an instruction
// of its own, which equal addresses do not slow. The address takes one more here; the compiler,
// left to itself, spends three.
template <unsigned STRIDE>
__device__ __forceinline__ void shared_increment(unsigned *counters, unsigned index) {
  asm volatile("{ .reg .u32 at; mad.lo.u32 at, %1, %2, %0; red.shared.add.u32 [at], 1; }"
               :
               : "r"(unsigned(__cvta_generic_to_shared(counters))), "r"(index), "n"(4 * STRIDE)
               : "memory");
}

// `value` plus the carry out of a + b.
__device__ __forceinline__ unsigned long long plus_carry(unsigned long long value, unsigned a,
                                                         unsigned b) {
  asm("{ .reg .u32 low, high, sum; mov.b64 {low, high}, %0; add.cc.u32 sum, %1, %2;"
      "  addc.cc.u32 low, low, 0; addc.u32 high, high, 0; mov.b64 %0, {low, high}; }"
      : "+l"(value)
      : "r"(a), "r"(b));
  return value;
}

// For polling: what the writer did before this value is visible afterwards.
__device__ __forceinline__ unsigned load_acquire(const unsigned *address) {
  unsigned value;
  asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(value) : "l"(address) : "memory");
  return value;
}

// For polling a word that says all there is to know. Neither orders any other access.
__device__ __forceinline__ unsigned long long load_relaxed(const unsigned long long *address) {
  unsigned long long value;
  asm volatile("ld.relaxed.gpu.global.u64 %0, [%1];" : "=l"(value) : "l"(address) : "memory");
  return value;
}

__device__ __forceinline__ void store_relaxed(unsigned long long *address,
                                              unsigned long long value) {
  asm volatile("st.relaxed.gpu.global.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
}

// atomicInc that both publishes earlier writes and sees those of earlier arrivals.
__device__ __forceinline__ unsigned increment_ordered(unsigned *address, unsigned wrap_after) {
  unsigned before;
  asm volatile("atom.acq_rel.gpu.global.inc.u32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(address), "r"(wrap_after)
               : "memory");
  return before;
}

// Both are within 2^-22, for normal numbers.
__device__ __forceinline__ float approximate_log2(float x) {
  asm("lg2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float approximate_sqrt(float x) {
  asm("sqrt.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

__device__ __forceinline__ float float_from_half(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

__device__ __forceinline__ unsigned short half_from_float(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

#endif
#line 7 "lib/tiles.cuh"
#line 1 "lib/types.cuh"
// The element types under their config names. TYPE is the input's.
#ifndef GPUPRIM_TYPES_CUH
#define GPUPRIM_TYPES_CUH

#define DEVICE __device__ __forceinline__

using u8 = unsigned char;
using i8 = signed char;
using u16 = unsigned short;
using i16 = short;
using u32 = unsigned;
using i32 = int;
using u64 = unsigned long long;
using i64 = long long;
using f32 = float;
using f64 = double;
struct f16 {
  u16 bits;
};
struct bf16 {
  u16 bits;
};

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;

template <class T>
constexpr bool is_real = is_same<T, f16> || is_same<T, bf16> || is_same<T, f32> || is_same<T, f64>;
template <class T>
constexpr bool is_signed = is_same<T, i8> || is_same<T, i16> || is_same<T, i32> || is_same<T, i64>;

template <bool FIRST, class A, class B> struct Choose { using Type = A; };
template <class A, class B> struct Choose<false, A, B> { using Type = B; };
template <bool FIRST, class A, class B> using Either = typename Choose<FIRST, A, B>::Type;

// The unsigned integer as wide as T.
template <class T>
using Bits =
    Either<sizeof(T) == 1, u8, Either<sizeof(T) == 2, u16, Either<sizeof(T) == 4, u32, u64>>>;

template <class To, class From> DEVICE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

template <class T> DEVICE bool is_nan(T value) { return is_real<T> && value != value; }
template <class T> DEVICE T infinity() { return T(bit_cast<f32>(0x7f800000)); }
DEVICE f64 not_a_number() { return bit_cast<f64>(0x7ff8ULL << 48); }
template <class T> DEVICE bool is_finite(T value) { return fabs(value) < infinity<T>(); }

constexpr u32 WARP = 32, ALL_LANES = ~0U;

#endif
#line 8 "lib/tiles.cuh"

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
DEVICE void prefetch_start(const Chunk &chunk) {
  constexpr u32 SECTOR = 32;
  const u32 at = (blockIdx.x * BLOCK_THREADS + threadIdx.x) * (SECTOR / sizeof(TYPE));
  if (at < chunk.count)
    prefetch_to_l2(static_cast<const TYPE *>(chunk.data) + at);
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

// A chunk on demand, an element at a time: visit(value, index).
template <class Visit> DEVICE void for_each(const Chunk &chunk, Visit visit) {
  for_each_run<ON_DEMAND>(static_cast<const TYPE *>(chunk.data), chunk.count, {chunk.sync},
                          [&](const auto &values, u32 index) {
#pragma unroll
                            for (u32 i = 0; i < sizeof values / sizeof(TYPE); i++)
                              visit(values[i], index + i);
                          });
}

#endif
#line 4 "evict.cu"

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS) evict(Chunk zeros) {
  u32 seen = 0;
  for_each(zeros, [&](u32 zero, u32) { seen |= zero; });
  // Never true, but the compiler cannot know, so the loads stay.
  if (seen)
    zeros.sync->findings[0] = seen;
}
