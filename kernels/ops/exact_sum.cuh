// Two ways for a block to add reals without rounding, each at nearly one speed on any data. Every
// thread makes an adder on the block's shared memory, adds its values, and drains it into an
// ExactSum.
#ifndef GPUPRIM_KERNELS_OPS_EXACT_SUM_CUH
#define GPUPRIM_KERNELS_OPS_EXACT_SUM_CUH

#include "kernels/common/exact_sum.h"
#include "kernels/lib/block.cuh"
#include "kernels/lib/ptx.cuh"

DEVICE void add_to_limb(ExactSum *sum, u32 limb, i64 units) {
  if (units)
    atomicAdd(reinterpret_cast<u64 *>(sum->limbs) + limb, u64(units));
}

// `rough` is a sum of the values that cannot overflow, so it is finite only if they all were.
DEVICE void note_if_not_finite(ExactSum *sum, f64 rough) {
  if (!is_finite(rough))
    atomicOr(&sum->seen, u64(seen_in(rough)));
}

// For f32. A thread has a double for each value of the exponent's top four bits. What goes into one
// spans 24 + 15 bits, so 2^14 additions cannot round. SKIPS_UNUSED costs a register, and saves up
// to a microsecond in draining. Where f64 is slow, a bucket is an integer in units of its least
// bit.
template <bool SKIPS_UNUSED> struct BucketAdder {
  static constexpr i32 LEAST_BIT = -150, BUCKET_BITS = 16;
  static constexpr u32 FIRST_LIMB = (LEAST_BIT + EXACT_BIAS) / 32, LIMBS = BUCKETS / 2 + 3;
  static constexpr bool HAS_REGISTER = !SLOW_F64;
  using Bucket = Either<SLOW_F64, i64, f64>;
  Bucket *buckets;
  f32 own_rough = 0;                 // integers cannot tell of an infinity
  u32 used = SKIPS_UNUSED ? 0 : ~0U; // a bit for each bucket
  f64 in_register = 0;

  DEVICE explicit BucketAdder(void *shared) : buckets(static_cast<Bucket *>(shared)) {
#pragma unroll
    for (u32 i = 0; i < BUCKETS; i++)
      buckets[i * BLOCK_THREADS + threadIdx.x] = 0;
  }

  static DEVICE i64 units_of(f32 value) {
    const u32 size = bit_cast<u32>(value) & 0x7fffffff, exponent = max(size >> 23, 1U);
    const i32 mantissa = i32(size - ((exponent - 1) << 23));
    return i64(value < 0 ? -mantissa : mantissa) * (1 << exponent % BUCKET_BITS);
  }

  DEVICE void add(f32 value) {
    const u32 bucket = bit_cast<u32>(value) >> 27 & 15;
    (buckets + threadIdx.x)[bucket * BLOCK_THREADS] +=
        SLOW_F64 ? Bucket(units_of(value)) : Bucket(value);
    own_rough = SLOW_F64 ? fma(value, 0x1p-64F, own_rough) : 0;
    used |= 1U << bucket;
  }

  // On most data one double has room for all the bits, and needs no shared memory. Additions that
  // round up and down agree only if they were exact.
  template <u32 N> DEVICE bool takes_in_register(const f32 (&values)[N]) {
    f64 down = in_register, up = in_register;
#pragma unroll
    for (const f32 value : values) {
      down = __dadd_rd(down, value);
      up = __dadd_ru(up, value);
    }
    const bool is_exact = (down == up) & (fabs(up) < 0x1p127);
    in_register = is_exact ? up : in_register;
    return is_exact;
  }

  DEVICE void empty_register() {
#pragma unroll 1
    for (f32 piece; in_register != 0; in_register -= piece)
      add(piece = f32(in_register));
  }

  // A warp takes one bucket of all threads. In units of its least bit, they add up inside 63 bits.
  DEVICE void drain(ExactSum *sum) {
    __shared__ u32 used_by_warp[WARPS];
    empty_register();
    const u32 lane = threadIdx.x % WARP,
              used_here = warp_reduce(used, [](u32 a, u32 b) { return a | b; });
    if (lane == 0)
      used_by_warp[threadIdx.x / WARP] = used_here;
    __syncthreads();
    if (SLOW_F64)
      note_if_not_finite(sum, own_rough);
    for (u32 bucket = threadIdx.x / WARP; bucket < BUCKETS; bucket += WARPS) {
      if (!__any_sync(ALL_LANES, used_by_warp[lane % WARPS] >> bucket & 1))
        continue;
      const i32 least_bit = LEAST_BIT + BUCKET_BITS * i32(bucket);
      const f64 to_units = bit_cast<f64>(u64(1023 - least_bit) << 52);
      u64 own = 0;
      f64 rough = 0;
#pragma unroll 4
      for (u32 warp = 0; warp < WARPS; warp++) {
        const Bucket part = buckets[bucket * BLOCK_THREADS + warp * WARP + lane];
        own += SLOW_F64 ? i64(part) : __double2ll_rn(f64(part) * to_units);
        rough += SLOW_F64 ? 0 : f64(part);
      }
      note_if_not_finite(sum, rough);
      const i64 units = i64(__shfl_sync(ALL_LANES, warp_reduce(own, Plus()), 0));
      const u32 limb = (least_bit + EXACT_BIAS) / 32, shift = (least_bit + EXACT_BIAS) % 32;
      if (lane < 3)
        add_to_limb(sum, limb + lane,
                    lane == 0   ? u32(u64(units) << shift)
                    : lane == 1 ? u32(units >> (32 - shift))
                                : units >> (64 - shift));
    }
    __syncthreads();
  }
};

// For f64. The block has two long integers for each lane, one for each sign, in 32-bit digits,
// since only those have a native shared atomic. A lane's digits all lie in its own bank.
struct DigitAdder {
  static constexpr u32 FIRST_LIMB = 0, LIMBS = EXACT_LIMBS;
  static constexpr u32 NEGATIVES = EXACT_LIMBS * WARP, CARRIES = 2 * NEGATIVES;
  u32 *digits;
  f64 rough = 0;

  DEVICE explicit DigitAdder(void *shared) : digits(static_cast<u32 *>(shared)) {
    for (u32 i = threadIdx.x; i < DIGIT_BYTES_PER_BLOCK / 8; i += BLOCK_THREADS)
      static_cast<u64 *>(shared)[i] = 0;
    __syncthreads();
  }

  DEVICE void add(f64 value) {
    rough = fma(value, 0x1p-64, rough);
    add_for_lane(value, threadIdx.x % WARP);
  }

  DEVICE void add_times(f64 value, u32 times) {
    rough = fma(value, 0x1p-64, rough);
#pragma unroll 1
    for (; times; times &= times - 1)
      add_for_lane(value, threadIdx.x % WARP, __ffs(int(times)) - 1);
  }

  DEVICE void add_for_lane(f64 value, u32 lane, u32 doublings = 0) const {
    const u32 low = u32(bit_cast<u64>(value)), top = bit_cast<u64>(value) >> 32;
    // Lowering the exponent field to 1 leaves the mantissa with its leading bit, if it has one.
    const u32 exponent = max(top >> 20 & 0x7ff, 1U), bit = exponent + doublings, shift = bit % 32;
    const u32 high = (top & 0x7fffffff) - ((exponent - 1) << 20);
    u32 *digit = digits + lane + (bit / 32 + (top >> 31) * EXACT_LIMBS) * WARP;
    u64 rest = u64(__funnelshift_l(high, 0, shift)) << 32 | __funnelshift_l(low, high, shift);
    rest = plus_carry(rest, atomicAdd(digit, low << shift), low << shift);
    u32 last = plus_carry(rest >> 32, atomicAdd(digit + WARP, u32(rest)), u32(rest));
    // This carry is rare. It is counted apart, where it cannot carry again: with a loop here, warps
    // that split stayed split.
    if (atomicAdd(digit + 2 * WARP, last) > ~last)
      atomicAdd(digit + CARRIES + 3 * WARP, 1U);
  }

  DEVICE void drain(ExactSum *sum, bool takes_this_lane = true) const {
    __syncthreads();
#pragma unroll 1
    for (u32 limb = threadIdx.x / WARP; limb < EXACT_LIMBS; limb += WARPS) {
      const u32 *digit = digits + limb * WARP + threadIdx.x % WARP;
      i64 units = i64(digit[0]) + digit[CARRIES] - digit[NEGATIVES] - digit[CARRIES + NEGATIVES];
      units = takes_this_lane ? units : 0;
      if (!__any_sync(ALL_LANES, units != 0))
        continue;
      units = warp_reduce(u64(units), Plus());
      if (threadIdx.x % WARP == 0)
        add_to_limb(sum, limb, units);
    }
    note_if_not_finite(sum, rough);
    __syncthreads();
  }
};

// A DigitAdder takes longer for a value than a narrow element takes to read. But the values that
// such elements become nearly always add up in a pair of doubles.
struct PairAdder : DigitAdder {
  static constexpr bool HAS_REGISTER = !SLOW_F64 && sizeof(TYPE) < 8;
  f64 high = 0, low = 0;

  using DigitAdder::DigitAdder;

  template <class Value, u32 N> DEVICE bool takes_in_register(const Value (&values)[N]) {
    f64 sum = high, down = low, up = low;
#pragma unroll
    for (const f64 value : values) {
      const f64 error = error_of_sum(sum, value);
      sum += value;
      down = __dadd_rd(down, error);
      up = __dadd_ru(up, error);
    }
    const bool is_exact = up - down == 0;
    high = is_exact ? sum : high;
    low = is_exact ? up : low;
    return is_exact;
  }

  DEVICE void drain(ExactSum *sum) {
    if (HAS_REGISTER) {
      add(high);
      add(low);
    }
    DigitAdder::drain(sum);
  }
};

// Several sums in the memory of one. Each has the digits of its own few lanes. The lanes take the
// sums in turn, each group from another start, so that they still meet in no bank.
template <u32 SUMS> struct SplitAdder {
  static constexpr u32 LANES = WARP / SUMS;
  DigitAdder adder;

  DEVICE explicit SplitAdder(void *shared) : adder(shared) {}

  // sum_of(k) is where sum k goes. A rough sum for each would take too many registers.
  template <class SumOf> DEVICE void add(const f64 (&values)[SUMS], SumOf sum_of) {
    if constexpr (SUMS == 1)
      return adder.add(*values);
    const u32 lane = threadIdx.x % WARP;
#pragma unroll
    for (u32 turn = 0; turn < SUMS; turn++) {
      const u32 sum = (lane / LANES + turn) % SUMS;
      f64 value = *values;
#pragma unroll
      for (u32 k = 1; k < SUMS; k++)
        value = k == sum ? values[k] : value;
      note_if_not_finite(sum_of(sum), value);
      adder.add_for_lane(value, sum * LANES + lane % LANES);
    }
  }

  template <class SumOf> DEVICE void drain(SumOf sum_of) const {
#pragma unroll 1
    for (u32 sum = 0; sum < SUMS; sum++)
      adder.drain(sum_of(sum), threadIdx.x % WARP / LANES == sum);
  }
};

// Limb i once each has handed its excess on to the next, which keeps them small.
DEVICE i64 carried_limb(const ExactSum &sum, u32 i) {
  return (i == EXACT_LIMBS - 1 ? sum.limbs[i] : i64(u32(sum.limbs[i]))) +
         (i ? sum.limbs[i - 1] >> 32 : 0);
}

// One whole warp calls it.
DEVICE UsedDigits find_used_digits(const ExactSum *sum) {
  UsedDigits used;
#pragma unroll
  for (u32 i = 0; i < USED_WORDS; i++)
    used.words[i] =
        __ballot_sync(ALL_LANES, exact_digit(sum, i32(i * WARP + threadIdx.x % WARP)) != 0);
  return used;
}

#endif
