// Writes a reduction's fields where the caller wants them, with the bits that the host would give.
#include "kernels/common/reduce.h"
#include "kernels/lib/answer.cuh"
#include "kernels/ops/exact_sum.cuh"

struct Writer {
  const Answer &answer;
  bool is_empty;

  DEVICE void put_real(u32 field, f64 value) const {
    put(answer, field, is_empty ? not_a_number() : value);
  }

  DEVICE void put_value(u32 field, ValueBits bits, u32 kind) const {
    if (kind == KIND_REAL)
      return put_real(field, bit_cast<f64>(bits));
    put(answer, field, is_empty ? 0 : bits);
    put(answer, field,
        is_empty              ? NULL_HIGH_HALF
        : kind == KIND_SIGNED ? u64(i64(bits) >> 63)
                              : 0,
        1);
  }
};

// One warp calls it. A mean may be finite where the sum is not.
DEVICE void write_real_sums(const Writer &writer, const ReduceState &state, f64 count) {
  const f64 total = round_exact_sum(&state.exact), fast_sum = state.summary.fast_sum;
  const f64 mean =
      is_finite(total) ? total / count : round_exact_sum(&state.exact, -64) / count * 0x1p64;
  if (threadIdx.x != 0)
    return;
  put(writer.answer, FIELD_SUM, total + fast_sum);
  writer.put_real(FIELD_MEAN, mean + fast_sum / count);
}

DEVICE void write_others(const Writer &writer, const Summary &summary, const Kinds &kinds,
                         u64 count) {
  if (kinds.value != KIND_REAL) {
    put(writer.answer, FIELD_SUM, summary.integer_sum.low);
    put(writer.answer, FIELD_SUM, summary.integer_sum.high, 1);
    writer.put_real(FIELD_MEAN, integer_mean(summary.integer_sum, f64(count)));
  }
  const f64 freedom = f64(count - min(count, kinds.ddof));
  writer.put_real(FIELD_VAR, moments_spread(summary.moments, freedom, false));
  writer.put_real(FIELD_STD, moments_spread(summary.moments, freedom, true));
  writer.put_value(FIELD_MIN, summary.least.value, kinds.value);
  writer.put_value(FIELD_MAX, summary.greatest.value, kinds.value);
  put(writer.answer, FIELD_ARGMIN, summary.least.place - 1);
  put(writer.answer, FIELD_ARGMAX, summary.greatest.place - 1);
  put(writer.answer, FIELD_NAN_COUNT, summary.counts.nans);
  writer.put_value(FIELD_COMBINE, summary.combined.value, kinds.combined);
}

extern "C" __global__ void __launch_bounds__(BLOCK_THREADS)
    reduce_finish(Answer answer, Kinds kinds) {
  const ReduceState &state = *static_cast<const ReduceState *>(answer.state);
  const u64 count = answer.count - state.summary.counts.dropped;
  const Writer writer{answer, count == 0};
  if (threadIdx.x < WARP && kinds.value == KIND_REAL)
    write_real_sums(writer, state, f64(count));
  if (threadIdx.x == WARP)
    write_others(writer, state.summary, kinds, count);
}
