// Two ways for a block to add reals without rounding, each at one speed on any data. Every thread
// makes an adder on the block's shared memory, adds its values, and drains it into an ExactSum.
#ifndef GPUPRIM_EXACT_SUM_CUH
#define GPUPRIM_EXACT_SUM_CUH

#include "exact_sum.h"
#include "lib/block.cuh"
#include "lib/ptx.cuh"

DEVICE void add_to_limb(ExactSum *sum, u32 limb, i64 units) {
  if (units)
    atomicAdd(reinterpret_cast<u64 *>(sum->limbs) + limb, u64(units));
}

DEVICE u32 seen_bit(f64 not_finite) {
  return is_nan(not_finite) ? SEEN_NAN : not_finite > 0 ? SEEN_PLUS_INFINITY : SEEN_MINUS_INFINITY;
}

DEVICE void report_seen(ExactSum *sum, u32 seen) {
  seen = warp_reduce(seen, [](u32 a, u32 b) { return a | b; });
  if (seen && threadIdx.x % WARP == 0)
    atomicOr(&sum->seen, u64(seen));
}

// For f32. A thread has a double for each value of the exponent's top four bits. What goes into one
// spans 24 + 15 bits, so 2^14 additions cannot round.
struct BucketAdder {
  f64 *buckets;

  DEVICE explicit BucketAdder(void *shared) : buckets(static_cast<f64 *>(shared)) {
#pragma unroll
    for (u32 i = 0; i < BUCKETS; i++)
      buckets[i * BLOCK_THREADS + threadIdx.x] = 0;
  }

  DEVICE void add(f32 value) const {
    (buckets + threadIdx.x)[(bit_cast<u32>(value) >> 27 & 15) * BLOCK_THREADS] += f64(value);
  }

  // A warp takes one bucket of all threads. In units of its least bit, they add up inside 63 bits.
  DEVICE void drain(ExactSum *sum) const {
    __syncthreads();
    u32 seen = 0;
    for (u32 bucket = threadIdx.x / WARP; bucket < BUCKETS; bucket += WARPS) {
      const i32 least_bit = i32(16 * bucket) - 150;
      const f64 to_units = bit_cast<f64>(u64(1023 - least_bit) << 52);
      i64 units = 0;
#pragma unroll 4
      for (u32 thread = threadIdx.x % WARP; thread < BLOCK_THREADS; thread += WARP) {
        const f64 part = buckets[bucket * BLOCK_THREADS + thread];
        units += is_finite(part) ? i64(part * to_units) : 0;
        seen |= is_finite(part) ? 0 : seen_bit(part);
      }
      units = warp_reduce(u64(units), Plus());
      const u32 limb = (least_bit + EXACT_BIAS) / 32, shift = (least_bit + EXACT_BIAS) % 32;
      if (threadIdx.x % WARP == 0) {
        add_to_limb(sum, limb, u32(u64(units) << shift));
        add_to_limb(sum, limb + 1, u32(units >> (32 - shift)));
        add_to_limb(sum, limb + 2, units >> (64 - shift));
      }
    }
    report_seen(sum, seen);
    __syncthreads();
  }
};

// For f64. The block has two long integers for each lane, one for each sign, in 32-bit digits,
// since only those have a native shared atomic. A lane's digits all lie in its own bank.
struct DigitAdder {
  static constexpr u32 NEGATIVES = EXACT_LIMBS * WARP, CARRIES = 2 * NEGATIVES;
  u32 *digits;
  f64 scaled = 0; // too small to overflow, so it is finite only if every value was

  DEVICE explicit DigitAdder(void *shared) : digits(static_cast<u32 *>(shared)) {
    for (u32 i = threadIdx.x; i < DIGIT_BYTES_PER_BLOCK / 4; i += BLOCK_THREADS)
      digits[i] = 0;
    __syncthreads();
  }

  DEVICE void add(f64 value) {
    scaled = fma(value, 0x1p-64, scaled);
    const u32 low = u32(bit_cast<u64>(value)), top = bit_cast<u64>(value) >> 32;
    // Lowering the exponent field to 1 leaves the mantissa with its leading bit, if it has one.
    const u32 exponent = max(top >> 20 & 0x7ff, 1U), shift = exponent % 32;
    const u32 high = (top & 0x7fffffff) - ((exponent - 1) << 20);
    u32 *digit = digits + threadIdx.x % WARP + (exponent / 32 + (top >> 31) * EXACT_LIMBS) * WARP;
    u64 rest = u64(__funnelshift_l(high, 0, shift)) << 32 | __funnelshift_l(low, high, shift);
    rest = plus_carry(rest, atomicAdd(digit, low << shift), low << shift);
    u32 last = plus_carry(rest >> 32, atomicAdd(digit + WARP, u32(rest)), u32(rest));
    // This carry is rare. It is counted apart, where it cannot carry again: with a loop here, warps
    // that split stayed split.
    if (atomicAdd(digit + 2 * WARP, last) > ~last)
      atomicAdd(digit + CARRIES + 3 * WARP, 1U);
  }

  DEVICE void drain(ExactSum *sum) const {
    __syncthreads();
#pragma unroll 1
    for (u32 limb = threadIdx.x / WARP; limb < EXACT_LIMBS; limb += WARPS) {
      const u32 *digit = digits + limb * WARP + threadIdx.x % WARP;
      i64 units = i64(digit[0]) + digit[CARRIES] - digit[NEGATIVES] - digit[CARRIES + NEGATIVES];
      if (!__any_sync(ALL_LANES, units != 0))
        continue;
      units = warp_reduce(u64(units), Plus());
      if (threadIdx.x % WARP == 0)
        add_to_limb(sum, limb, units);
    }
    report_seen(sum, is_finite(scaled) ? 0 : seen_bit(scaled));
    __syncthreads();
  }
};

// One warp adds `from` to `to` and empties it. Each limb hands its excess on to the next, which
// keeps them small however many launches follow.
DEVICE void move_exact_sum(ExactSum *from, ExactSum *to) {
  constexpr u32 ROUNDS = (EXACT_LIMBS + WARP - 1) / WARP;
  const auto total = [&](u32 limb) { return from->limbs[limb] + to->limbs[limb]; };
  i64 limbs[ROUNDS];
#pragma unroll
  for (u32 i = 0; i < ROUNDS; i++) {
    const u32 limb = min(i * WARP + threadIdx.x, u32(EXACT_LIMBS - 1));
    limbs[i] = (limb == EXACT_LIMBS - 1 ? total(limb) : i64(u32(total(limb)))) +
               (limb ? total(limb - 1) >> 32 : 0);
  }
  const u64 seen = from->seen | to->seen;
  __syncwarp();
#pragma unroll
  for (u32 i = 0; i < ROUNDS; i++)
    if (const u32 limb = i * WARP + threadIdx.x; limb < EXACT_LIMBS) {
      to->limbs[limb] = limbs[i];
      from->limbs[limb] = 0;
    }
  if (threadIdx.x == 0) {
    to->seen = seen;
    from->seen = 0;
  }
}

// One warp rounds a sum that move_exact_sum has left, times 2^scale.
DEVICE f64 round_exact_sum(const ExactSum *sum, i32 scale = 0) {
  // Digits from about -2^31 to 2^31 need no chain of carries, and the highest that is not 0 gives
  // the sign of all up to it.
  const auto limb = [&](i32 i) { return u32(i) < EXACT_LIMBS ? sum->limbs[i] : 0; };
  const auto carry = [&](i32 i) { return (limb(i) + (1LL << 31)) >> 32; };
  const auto digit = [&](i32 i) { return limb(i) - carry(i) * (1LL << 32) + carry(i - 1); };
  constexpr u32 ROUNDS = (EXACT_LIMBS + WARP) / WARP;
  const u64 seen = sum->seen;
  u32 used[ROUNDS];
#pragma unroll
  for (u32 i = 0; i < ROUNDS; i++)
    used[i] = __ballot_sync(ALL_LANES, digit(i32(i * WARP + threadIdx.x % WARP)) != 0);
  const auto highest_below = [&](i32 end) {
    i32 found = -1;
#pragma unroll
    for (i32 i = 0, first = 0; i < i32(ROUNDS); i++, first += WARP)
      if (const u32 below = used[i] & u32((1ULL << min(max(end - first, 0), i32(WARP))) - 1))
        found = first + 31 - __clz(i32(below));
    return found;
  };

  // Three digits, and a half for any below them, are added with one rounding.
  const i32 top = highest_below(ROUNDS * WARP);
  const i64 rest = digit(highest_below(top - 2));
  const f64 high = f64(digit(top)) * 0x1p64, middle = f64(digit(top - 1)) * 0x1p32,
            upper = high + middle;
  const f64 units =
      upper + ((middle - (upper - high)) + (f64(digit(top - 2)) + 0.5 * ((rest > 0) - (rest < 0))));
  const i32 power = 32 * (top - 2) - EXACT_BIAS + scale;
  const auto two_to = [](i32 exponent) { return bit_cast<f64>(u64(1023 + exponent) << 52); };
  const f64 infinite = seen == SEEN_PLUS_INFINITY    ? infinity<f64>()
                       : seen == SEEN_MINUS_INFINITY ? -infinity<f64>()
                                                     : not_a_number();
  return seen ? infinite : units * two_to(power / 2) * two_to(power - power / 2);
}

#endif
