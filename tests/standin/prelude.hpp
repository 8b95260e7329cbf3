// CUDA's built-ins, and kernels/lib/ptx.cuh, in plain C++. It stands before every kernel, after
// abi.hpp, and includes no standard header, since those would take most of the compile time.
#ifndef GPUPRIM_TESTS_STANDIN_PRELUDE_HPP
#define GPUPRIM_TESTS_STANDIN_PRELUDE_HPP

namespace standin {

inline Machine *machine;
inline unsigned long static_shared_bytes;

// nvrtc.cpp turns each __shared__ declaration into a struct of its own and a call of get().
template <class Variable> struct Shared {
  static inline const unsigned long end = static_shared_bytes += sizeof(Variable);
  static Variable &get() {
    return *static_cast<Variable *>(machine->static_shared(&end, sizeof(Variable)));
  }
};

template <auto KERNEL> struct Binding;
template <class... Arguments, void (*KERNEL)(Arguments...)> struct Binding<KERNEL> {
  static constexpr unsigned long bytes[] = {sizeof(Arguments)..., 0};
  struct InOrder {
    explicit InOrder(Arguments... arguments) { KERNEL(arguments...); }
  };
  static void call(Machine *on, void **arguments) {
    machine = on;
    InOrder{*static_cast<Arguments *>(*arguments++)...};
  }
  static constexpr Entry entry(unsigned bound = 1024, unsigned = 0) {
    return {call, bytes, bound, &static_shared_bytes};
  }
};

inline unsigned lane() { return machine->rank % 32; }

template <class T> T shuffle(unsigned mask, T value, unsigned from) {
  unsigned long long bits = 0;
  static_assert(sizeof value <= sizeof bits);
  __builtin_memcpy(&bits, &value, sizeof value);
  const unsigned long long *lanes = machine->exchange(mask, bits);
  if (from < 32 && !(mask >> from & 1))
    machine->fault("a shuffle reads a lane outside its mask");
  __builtin_memcpy(&value, &lanes[from < 32 ? from : lane()], sizeof value);
  return value;
}

// Threads change only where one waits, so a plain update is atomic.
template <class T> T replace(T *address, T value) {
  const T before = *address;
  *address = value;
  return before;
}

} // namespace standin

#define __global__
#define __device__
#define __grid_constant__
#define __shared__ thread_local // for clang-tidy, which would miss what other threads write
#define __forceinline__ inline
#define __noinline__ inline
#define __launch_bounds__(...)
#define __builtin_assume(fact) ((fact) ? void() : standin::machine->fault("assumed: " #fact))
#define threadIdx (standin::machine->thread)
#define blockIdx (standin::machine->block)
#define blockDim (standin::machine->block_size)
#define gridDim (standin::machine->grid_size)
#define __syncthreads() void(standin::machine->barrier(__LINE__, false))
#define __syncthreads_or(vote) (standin::machine->barrier(__LINE__, vote) != 0)
#define __trap() standin::machine->fault("trap")
#define memcpy __builtin_memcpy
#define memset __builtin_memset

struct alignas(16) uint4 {
  unsigned x, y, z, w;
};

template <class T> T min(T a, T b) { return b < a ? b : a; }
template <class T> T max(T a, T b) { return a < b ? b : a; }
inline unsigned long long __umul64hi(unsigned long long a, unsigned long long b) {
  return static_cast<unsigned __int128>(a) * b >> 64;
}
inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
  const unsigned long long bytes = static_cast<unsigned long long>(high) << 32 | low;
  unsigned picked = 0;
  for (unsigned i = 0; i < 4; i++)
    picked |= (bytes >> 8 * (selector >> 4 * i & 7) & 255) << 8 * i;
  return picked;
}

inline unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) << shift % 32 >> 32;
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
  return (static_cast<unsigned long long>(high) << 32 | low) >> shift % 32;
}
template <class Word> Word __dp4a(Word a, Word b, Word sum) {
  const auto byte = [](Word word, unsigned i) {
    return Word(unsigned(word) << (24 - 8 * i)) >> 24;
  };
  for (unsigned i = 0; i < 4; i++)
    sum += byte(a, i) * byte(b, i);
  return sum;
}
inline unsigned __vmaxu2(unsigned a, unsigned b) {
  return max(a >> 16, b >> 16) << 16 | max(a & 0xffff, b & 0xffff);
}

// The sum's error, which is exact, tells on which side of the true sum the nearest one lies.
inline double next_up(double x) { return __builtin_nextafter(x, __builtin_inf()); }
inline float next_up(float x) { return __builtin_nextafterf(x, __builtin_inff()); }
template <class T> T sum_rounded_up(T a, T b) {
  const T sum = a + b, from_b = sum - a, error = (a - (sum - from_b)) + (b - from_b);
  const bool overflowed_down = sum == -__builtin_inf() && a != sum && b != sum;
  return error > 0 || overflowed_down ? next_up(sum) : sum;
}
inline float __fadd_ru(float a, float b) { return sum_rounded_up(a, b); }
inline float __fadd_rd(float a, float b) { return -sum_rounded_up(-a, -b); }
// The product of two f32s is exact in f64.
inline float __fmaf_rd(float a, float b, float c) {
  const double sum = -sum_rounded_up(-double(a) * b, -double(c));
  return float(sum) > sum ? -next_up(-float(sum)) : float(sum);
}
inline double __dadd_ru(double a, double b) { return sum_rounded_up(a, b); }
inline double __dadd_rd(double a, double b) { return -__dadd_ru(-a, -b); }

template <class T> T __ldcs(const T *address) {
  if (reinterpret_cast<unsigned long>(address) % sizeof *address)
    standin::machine->fault("a load is misaligned");
  return *address;
}
template <class T> T __ldg(const T *address) { return *address; }
inline unsigned __umulhi(unsigned a, unsigned b) { return (unsigned long long)a * b >> 32; }
inline int __clz(int bits) { return __builtin_clz(bits); }
inline double ldexp(double x, int power) { return __builtin_ldexp(x, power); }
inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline float fma(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
inline float __expf(float x) { return __builtin_expf(x); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(unsigned long long bits) { return __builtin_ffsll(bits); }
inline unsigned long long __brevll(unsigned long long bits) {
  unsigned long long reversed = 0;
  for (int i = 0; i < 64; i++)
    reversed = reversed << 1 | (bits >> i & 1);
  return reversed;
}
inline unsigned __brev(unsigned bits) { return __brevll(bits) >> 32; }
template <class T> T normcdf(T x) { return T(__builtin_erfcl(-x / __builtin_sqrtl(2)) / 2); }
// For p <= 1/2, by Newton's method on the logarithm, which is concave.
inline double normcdfinv(double p) {
  double z = -__builtin_sqrt(-2 * __builtin_log(2 * p));
  for (double step = 1; __builtin_fabs(step) > 1e-9; z += step) {
    const double below = __builtin_erfc(-z * 0.7071067811865475244) / 2;
    step = __builtin_log(p / below) * below * __builtin_exp(z * z / 2) * 2.5066282746310005024;
  }
  return z;
}
inline float __saturatef(float x) { return x > 1 ? 1 : x > 0 ? x : 0; }
inline int __double2int_rn(double x) {
  return x >= 0x7fffffff ? 0x7fffffff : x > -0x1p31 ? int(__builtin_rint(x)) : -0x7fffffff - 1;
}
inline long long __double2ll_rn(double x) {
  return x >= 0x1p63 ? ~0ULL >> 1 : x > -0x1p63 ? (long long)__builtin_rint(x) : 1ULL << 63;
}
#define DIRECTED(name, Type, past, toward)                                                         \
  inline double name(Type whole) {                                                                 \
    const double near = double(whole);                                                             \
    return __int128(near) past whole ? __builtin_nextafter(near, toward) : near;                   \
  }
DIRECTED(__ll2double_rd, long long, >, -0x1p99)
DIRECTED(__ll2double_ru, long long, <, 0x1p99)
DIRECTED(__ull2double_rd, unsigned long long, >, -0x1p99)
DIRECTED(__ull2double_ru, unsigned long long, <, 0x1p99)

#define FROM_LIBM(name)                                                                            \
  template <class T, class... More> T name(T x, More... more) {                                    \
    return __builtin_##name(x, more...);                                                           \
  }
// clang-format off
FROM_LIBM(fabs) FROM_LIBM(floor) FROM_LIBM(ceil) FROM_LIBM(fmod) FROM_LIBM(copysign) FROM_LIBM(fma)
FROM_LIBM(fmin) FROM_LIBM(fmax) FROM_LIBM(sqrt) FROM_LIBM(pow) FROM_LIBM(exp) FROM_LIBM(log)
FROM_LIBM(log2) FROM_LIBM(log10) FROM_LIBM(sin) FROM_LIBM(cos) FROM_LIBM(tan) FROM_LIBM(tanh)
FROM_LIBM(erf) FROM_LIBM(rint) FROM_LIBM(fabsf) FROM_LIBM(fmaf) FROM_LIBM(copysignf)

template <class T> T __shfl_sync(unsigned mask, T value, unsigned from) {
  return standin::shuffle(mask, value, from % 32);
}
// clang-format on
template <class T> T __shfl_xor_sync(unsigned mask, T value, unsigned flip) {
  return standin::shuffle(mask, value, standin::lane() ^ flip);
}
template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned step) {
  return standin::shuffle(mask, value, standin::lane() - step);
}
template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned step) {
  return standin::shuffle(mask, value, standin::lane() + step);
}
inline unsigned __ballot_sync(unsigned mask, bool vote) {
  const unsigned long long *lanes = standin::machine->exchange(mask, vote);
  unsigned votes = 0;
  for (unsigned i = 0; i < 32; i++)
    votes |= unsigned(lanes[i] != 0) << i;
  return votes & mask;
}
inline bool __any_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) != 0; }
inline bool __all_sync(unsigned mask, bool vote) { return __ballot_sync(mask, vote) == mask; }
inline void __syncwarp(unsigned mask = ~0U) { standin::machine->exchange(mask, 0); }

template <class T> T atomicAdd(T *at, T value) { return standin::replace(at, T(*at + value)); }
template <class T> T atomicOr(T *at, T value) { return standin::replace(at, T(*at | value)); }
template <class T> T atomicAnd(T *at, T value) { return standin::replace(at, T(*at & value)); }
template <class T> T atomicMax(T *at, T value) { return standin::replace(at, max(*at, value)); }
template <class T> T atomicCAS(T *at, T expected, T value) {
  return standin::replace(at, *at == expected ? value : *at);
}
template <class T> T atomicExch(T *at, T value) { return standin::replace(at, value); }
inline unsigned atomicInc(unsigned *at, unsigned wrap_after) {
  return standin::replace(at, *at >= wrap_after ? 0 : *at + 1);
}

// What follows takes the place of kernels/lib/ptx.cuh.
#define GPUPRIM_PTX_CUH

inline uint4 load_streaming(const uint4 *address) {
  if (reinterpret_cast<unsigned long>(address) % sizeof *address)
    standin::machine->fault("a 16-byte load is misaligned");
  return *address;
}

inline uint4 load_through_l2(const uint4 *address) { return load_streaming(address); }

inline float greater_or_nan(float a, float b) {
  return a != a || a > b || (a == b && __builtin_signbit(b)) ? a : b;
}
inline float lesser_or_nan(float a, float b) { return -greater_or_nan(-a, -b); }

inline void prefetch_to_l2(const void *address) {
  (void)*static_cast<const volatile char *>(address);
}

template <unsigned WIDTH> unsigned lanes_with_same(unsigned value) {
  const unsigned long long *values = standin::machine->exchange(~0U, value);
  unsigned lanes = 0;
  for (unsigned i = 0; i < 32; i++)
    lanes |= unsigned((values[i] ^ value) % (1U << WIDTH) == 0) << i;
  return lanes;
}

template <unsigned STRIDE> void shared_increment(unsigned *counters, unsigned index) {
  counters[index * STRIDE]++;
}

inline unsigned warp_or(unsigned word) {
  const unsigned long long *words = standin::machine->exchange(~0U, word);
  for (unsigned i = 0; i < 32; i++)
    word |= unsigned(words[i]);
  return word;
}

template <unsigned STEP = 1> void count_if(bool condition, unsigned &count) {
  count += condition ? STEP : 0;
}

inline float one_if_less(float a, float b) { return a < b ? 1 : 0; }

template <class T> struct SharedPlace {
  T *address;

  explicit SharedPlace(T *place) : address(place) {}
  unsigned bytes_after(SharedPlace other) const { return (address - other.address) * sizeof(T); }
  template <unsigned STRIDE> void increment(unsigned index) const { address[index * STRIDE]++; }
  template <unsigned STRIDE> unsigned add(unsigned index, unsigned amount) const {
    return atomicAdd(address + index * STRIDE, amount);
  }
  template <unsigned STEP> void push_if(bool condition, T value) {
    if (condition)
      *standin::replace(&address, address + STEP) = value;
  }
};

inline void add_to_global(unsigned long long *address, unsigned long long value) {
  atomicAdd(address, value);
}

inline unsigned long long plus_carry(unsigned long long value, unsigned a, unsigned b) {
  return value + (a + b < a);
}

inline unsigned load_acquire(const unsigned *address) {
  standin::machine->poll();
  return *address;
}

// A thread is waiting if it finds nothing, or asks twice in a row.
inline unsigned long long load_relaxed(const unsigned long long *address) {
  static const unsigned long long nothing = 0, *latest = &nothing;
  if (standin::replace(&latest, address) == address || !*address)
    standin::machine->poll();
  return *address;
}

inline void store_relaxed(unsigned long long *address, unsigned long long value) {
  *address = value;
}

inline unsigned increment_ordered(unsigned *address, unsigned wrap_after) {
  return atomicInc(address, wrap_after);
}

inline float approximate_log2(float x) { return __builtin_log2f(x); }
inline float approximate_sqrt(float x) { return __builtin_sqrtf(x); }
// As the hardware, they neither read nor write the low word.
inline double without_low_word(double x) {
  return __builtin_bit_cast(double, __builtin_bit_cast(unsigned long long, x) >> 32 << 32);
}
inline double approximate_inverse(double x) { return without_low_word(1 / without_low_word(x)); }
inline double approximate_inverse_root(double x) {
  return without_low_word(1 / __builtin_sqrt(without_low_word(x)));
}

inline float float_from_half(unsigned bits) {
  const unsigned exponent = bits >> 10 & 31, fraction = bits & 1023;
  const float size = exponent == 31  ? (fraction ? __builtin_nanf("") : __builtin_inff())
                     : exponent == 0 ? fraction * 0x1p-24F
                                     : (1024 + fraction) * 0x1p-25F * (1U << exponent);
  return bits >> 15 ? -size : size;
}

// Finite values only: the nearest half by search, ties to even.
inline unsigned short half_from(double value) {
  const auto size_of = [](unsigned bits) -> double { return float_from_half(bits); };
  const double size = __builtin_fabs(value);
  unsigned bits = 0;
  for (unsigned step = 0x4000; step; step /= 2)
    bits += bits + step < 0x7c00 && size_of(bits + step) <= size ? step : 0;
  const double middle = (size_of(bits) + size_of(bits + 1)) / 2;
  bits += size > middle || (size == middle && bits % 2);
  return bits | (__builtin_signbit(value) ? 0x8000 : 0);
}

#endif
