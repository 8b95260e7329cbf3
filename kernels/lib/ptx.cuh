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

// Both give NaN if either is one, and take -0 for less than 0.
__device__ __forceinline__ float greater_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fmaxf(a, b);
#endif
}

__device__ __forceinline__ float lesser_or_nan(float a, float b) {
#if __CUDA_ARCH__ >= 800
  asm("min.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
#else
  return a != a || b != b ? a + b : fminf(a, b);
#endif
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

// The OR of all lanes' words.
__device__ __forceinline__ unsigned warp_or(unsigned word) {
#if __CUDA_ARCH__ >= 800
  return __reduce_or_sync(0xffffffff, word);
#else
#pragma unroll
  for (unsigned flip = 16; flip; flip /= 2)
    word |= __shfl_xor_sync(0xffffffff, word, flip);
  return word;
#endif
}

// The compiler, left to itself, adds and then selects.
template <unsigned STEP = 1>
__device__ __forceinline__ void count_if(bool condition, unsigned &count) {
  asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.u32 %0, %0, %2; }"
               : "+r"(count)
               : "r"(unsigned(condition)), "n"(STEP));
}

// 1 or 0, without a predicate, of which there are only seven.
__device__ __forceinline__ float one_if_less(float a, float b) {
  asm("set.lt.f32.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
  return a;
}

// An address in shared memory that stays in a register. The compiler, left to itself, works out
// that of an array anew under every condition, in five instructions.
template <class T> struct SharedPlace {
  unsigned address;

  __device__ __forceinline__ explicit SharedPlace(T *place, bool stays = true)
      : address(unsigned(__cvta_generic_to_shared(place))) {
    if (stays)
      asm volatile("" : "+r"(address));
  }
  __device__ __forceinline__ unsigned bytes_after(SharedPlace other) const {
    return address - other.address;
  }

  // Adds 1 to the word that is index * STRIDE further on. Adding 1 without a result is an
  // instruction of its own, which equal addresses do not slow. The address takes one more here; the
  // compiler, left to itself, spends three.
  template <unsigned STRIDE> __device__ __forceinline__ void increment(unsigned index) const {
    asm volatile("{ .reg .u32 at; mad.lo.u32 at, %1, %2, %0; red.shared.add.u32 [at], 1; }"
                 :
                 : "r"(address), "r"(index), "n"(4 * STRIDE)
                 : "memory");
  }

  // Gives that word's value before.
  template <unsigned STRIDE>
  __device__ __forceinline__ unsigned add(unsigned index, unsigned amount) const {
    unsigned before;
    asm volatile("{ .reg .u32 at; mad.lo.u32 at, %2, %3, %1; atom.shared.add.u32 %0, [at], %4; }"
                 : "=r"(before)
                 : "r"(address), "r"(index), "n"(4 * STRIDE), "r"(amount)
                 : "memory");
    return before;
  }

  // Stores, and moves on by STEP.
  template <unsigned STEP> __device__ __forceinline__ void push_if(bool condition, T value) {
    if constexpr (sizeof(T) == 1)
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.shared.b8 [%0], %2;"
                   "  @p add.u32 %0, %0, %3; }"
                   : "+r"(address)
                   : "r"(unsigned(condition)), "r"(unsigned(value)), "n"(STEP)
                   : "memory");
    else if constexpr (sizeof(T) == 2)
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.shared.b16 [%0], %2;"
                   "  @p add.u32 %0, %0, %3; }"
                   : "+r"(address)
                   : "r"(unsigned(condition)), "h"(value), "n"(STEP * 2)
                   : "memory");
    else if constexpr (sizeof(T) == 4)
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.shared.b32 [%0], %2;"
                   "  @p add.u32 %0, %0, %3; }"
                   : "+r"(address)
                   : "r"(unsigned(condition)), "r"(value), "n"(STEP * 4)
                   : "memory");
    else
      asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p st.shared.b64 [%0], %2;"
                   "  @p add.u32 %0, %0, %3; }"
                   : "+r"(address)
                   : "r"(unsigned(condition)), "l"(value), "n"(STEP * 8)
                   : "memory");
  }
};

template <unsigned STRIDE>
__device__ __forceinline__ void shared_increment(unsigned *counters, unsigned index) {
  SharedPlace<unsigned>(counters, false).increment<STRIDE>(index);
}

// Where the compiler has lost sight of the address's origin, an atomicAdd also tries shared memory.
__device__ __forceinline__ void add_to_global(unsigned long long *address,
                                              unsigned long long value) {
  asm volatile("red.global.add.u64 [%0], %1;" : : "l"(address), "l"(value) : "memory");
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

// Both are within 2^-19, for a normal number whose inverse is one too.
__device__ __forceinline__ double approximate_inverse(double x) {
  asm("rcp.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

__device__ __forceinline__ double approximate_inverse_root(double x) {
  asm("rsqrt.approx.ftz.f64 %0, %0;" : "+d"(x));
  return x;
}

__device__ __forceinline__ float float_from_half(unsigned short bits) {
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
}

#if __CUDA_ARCH__ >= 890
#define HAS_FP8_CONVERSIONS
// Two f8e4m3 in 16 bits become two f16 in 32.
__device__ __forceinline__ unsigned halves_from_e4m3(unsigned short pair) {
  unsigned halves;
  asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(pair));
  return halves;
}
#endif

__device__ __forceinline__ unsigned short half_from(float value) {
  unsigned short bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
}

__device__ __forceinline__ unsigned short half_from(double value) {
  unsigned short bits;
  asm("cvt.rn.f16.f64 %0, %1;" : "=h"(bits) : "d"(value));
  return bits;
}

#endif
