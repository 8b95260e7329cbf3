// Writes a reduction's fields where the caller wants them, with the bits that the host would give.
#include "answer.h"
#include "lib/types.cuh"
#include "reduce.h"

// An exact sum's size in 32-bit digits, times `sign`. It is right if that is not negative.
struct Digits {
  u32 *at;
  i32 top = -1, bottom = EXACT_LIMBS; // the outermost that are not 0
  bool is_negative;

  DEVICE Digits(const i64 *limbs, i64 sign, u32 *room) : at(room) {
    i64 carry = 0;
#pragma unroll 4
    for (i32 i = 0; i < EXACT_LIMBS; i++) {
      carry += sign * limbs[i];
      at[i] = u32(carry);
      top = u32(carry) ? i : top;
      bottom = u32(carry) ? min(i, bottom) : bottom;
      carry >>= 32;
    }
    is_negative = carry < 0;
  }

  // The top 64 bits, with the last set if any below is, round as the whole does.
  DEVICE f64 rounded(i32 scale) const {
    if (top < 0)
      return 0;
    const u32 second = top > 0 ? at[top - 1] : 0, third = top > 1 ? at[top - 2] : 0;
    const i32 shift = __clz(i32(at[top]));
    const u64 lower = u64(third) << shift;
    const u64 bits =
        (u64(at[top]) << 32 | second) << shift | lower >> 32 | (u32(lower) || bottom < top - 2);
    return ldexp(f64(bits), 32 * (top - 1) - shift - EXACT_BIAS + scale);
  }

  // A mean may be finite where the sum is not.
  DEVICE f64 divided_by(f64 count) const {
    const f64 total = rounded(0);
    return is_finite(total) ? total / count : ldexp(rounded(-64) / count, 64);
  }
};

struct Writer {
  const Answer &answer;
  bool is_empty;

  template <class T> DEVICE void put(u32 field, T value, u32 at = 0) const {
    if (answer.fields[field])
      static_cast<T *>(answer.fields[field])[at] = value;
  }

  DEVICE void put_real(u32 field, f64 value) const {
    put(field, is_empty ? not_a_number() : value);
  }

  DEVICE void put_value(u32 field, ValueBits bits, u32 kind) const {
    if (kind == KIND_REAL)
      return put_real(field, bit_cast<f64>(bits));
    put(field, is_empty ? 0 : bits);
    put(field, is_empty ? NULL_HIGH_HALF : kind == KIND_SIGNED ? u64(i64(bits) >> 63) : 0, 1);
  }

  static DEVICE f64 not_a_number() { return bit_cast<f64>(0x7ff8ULL << 48); }
};

// Two threads take the two signs, and the one whose size is not negative writes.
DEVICE void write_real_sums(const Writer &writer, const ReduceState &state, f64 count) {
  __shared__ i64 limbs[EXACT_LIMBS];
  __shared__ u32 digits[2][EXACT_LIMBS];
  const u64 seen = state.exact.seen;
  const f64 fast_sum = state.summary.fast_sum;
  if (threadIdx.x < EXACT_LIMBS)
    limbs[threadIdx.x] = state.exact.limbs[threadIdx.x];
  __syncthreads();
  if (threadIdx.x >= 2)
    return;
  const i64 sign = threadIdx.x ? -1 : 1;
  const Digits size(limbs, sign, digits[threadIdx.x]);
  if (size.is_negative || (threadIdx.x && size.top < 0))
    return;
  const auto share = [&](f64 divisor) {
    const f64 exact = !seen                         ? f64(sign) * size.divided_by(divisor)
                      : seen == SEEN_PLUS_INFINITY  ? infinity<f64>()
                      : seen == SEEN_MINUS_INFINITY ? -infinity<f64>()
                                                    : Writer::not_a_number();
    return exact + fast_sum / divisor;
  };
  writer.put(FIELD_SUM, share(1));
  if (writer.answer.fields[FIELD_MEAN])
    writer.put_real(FIELD_MEAN, share(count));
}

DEVICE void write_others(const Writer &writer, const Summary &summary, const Kinds &kinds,
                         u64 count) {
  if (kinds.value != KIND_REAL) {
    writer.put(FIELD_SUM, summary.integer_sum.low);
    writer.put(FIELD_SUM, summary.integer_sum.high, 1);
    writer.put_real(FIELD_MEAN, integer_mean(summary.integer_sum, f64(count)));
  }
  const Moments &moments = summary.moments;
  const f64 variance = is_finite(moments.mean) ? (moments.squares < 0 ? 0 : moments.squares) /
                                                     f64(count - min(count, kinds.ddof))
                                               : Writer::not_a_number();
  writer.put_real(FIELD_VAR, variance);
  writer.put_real(FIELD_STD, sqrt(variance));
  writer.put_value(FIELD_MIN, summary.least.value, kinds.value);
  writer.put_value(FIELD_MAX, summary.greatest.value, kinds.value);
  writer.put(FIELD_ARGMIN, summary.least.place - 1);
  writer.put(FIELD_ARGMAX, summary.greatest.place - 1);
  writer.put(FIELD_NAN_COUNT, summary.counts.nans);
  writer.put_value(FIELD_COMBINE, summary.combined.value, kinds.combined);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_answer(Answer answer, Kinds kinds) {
  const ReduceState &state = *static_cast<const ReduceState *>(answer.state);
  const u64 count = answer.count - state.summary.counts.dropped;
  const Writer writer{answer, count == 0};
  if (kinds.value == KIND_REAL)
    write_real_sums(writer, state, f64(count));
  if (threadIdx.x == WARP && kinds.wants_others)
    write_others(writer, state.summary, kinds, count);
}
