// The state of a reduction, and the fields that it gives. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_REDUCE_H
#define GPUPRIM_KERNELS_COMMON_REDUCE_H

#include "kernels/common/exact_sum.h"

enum {
  // The host cuts launches so that an average thread has no more elements, and so none has 2^14.
  // Buckets and 32-bit sums rely on it.
  MOST_PER_THREAD = 1 << 13,
  // The error of a thread's squares grows as this squared, if its origin is an outlier.
  MOST_PER_THREAD_FOR_MOMENTS = 1 << 11,
};

// A value as an i64, a u64 or an f64.
typedef unsigned long long ValueBits;

typedef struct {
  unsigned long long dropped; // by `where`, or as NaN
  unsigned long long nans;
} Counts;

typedef struct {
  unsigned long long low, high; // two's complement
} IntegerSum;

// The sum is split into a double and its error, so that the quotient is rounded only once.
static inline double integer_mean(IntegerSum sum, double count) {
  const double top = (double)(long long)sum.high * 0x1p64,
               middle = (double)(sum.low >> 32) * 0x1p32;
  const double bottom = (double)(unsigned)sum.low, upper = top + middle, near = upper + bottom;
  const double error = (middle - (upper - top)) + (bottom - (near - upper)),
               quotient = near / count;
  return quotient + (fma(-quotient, count, near) + error) / count;
}

// The square of an f64 may overflow or vanish. So distances are measured in a unit that suits
// the values: those under 2^-400 count 2^600 times over, and those from 2^400 on, 2^-600 times.
enum { TINY_UNIT = -1, PLAIN_UNIT, HUGE_UNIT };
static inline int unit_for(double size) {
  return size < 0x1p-400 ? TINY_UNIT : size < 0x1p400 ? PLAIN_UNIT : HUGE_UNIT;
}
static inline double per_unit(long long unit) {
  return unit == TINY_UNIT ? 0x1p600 : unit == PLAIN_UNIT ? 1 : 0x1p-600;
}

// Measured from one of the values, so that a large mean costs no precision.
typedef struct {
  unsigned long long count;
  ValueBits origin;
  double mean;    // of the distances from the origin
  double squares; // the sum of squared distances from the mean
  long long unit; // of both
} Moments;

// They stay as they are if their own unit is the larger.
static inline Moments moments_in(Moments moments, long long unit) {
  for (; moments.unit < unit; moments.unit++) {
    moments.mean *= 0x1p-600;
    moments.squares = moments.squares * 0x1p-600 * 0x1p-600;
  }
  return moments;
}

// The variance, or its root. Either overflows only if it must.
static inline double moments_spread(Moments moments, double freedom, int as_root) {
  const double unit = per_unit(-moments.unit);
  // The mean is not finite if a value was not; 0 times that is NaN.
  const double variance = (moments.squares < 0 ? 0 : moments.squares) / freedom + 0 * moments.mean;
  return as_root ? sqrt(variance) * unit : variance * unit * unit;
}

typedef struct {
  ValueBits value;
  unsigned long long place; // its position plus 1; 0 if there is none
} Extreme;

typedef struct {
  ValueBits value;
  unsigned long long is_set;
} Combined;

// What a thread or a block has found. Members that the job does not need are never touched.
typedef struct {
  Counts counts;
  IntegerSum integer_sum;
  double fast_sum;
  Moments moments;
  Extreme least, greatest;
  Combined combined;
} Summary;

enum { RACK_SUMMARIES = 32, RACKS_OFFSET = (sizeof(ExactSum) + 127) / 128 * 128 };

// Summaries on their way to another block, in the mailboxes of lib/grid.cuh. Their words
// interleave, so that a warp reads whole lines.
typedef struct {
  unsigned long long words[sizeof(Summary) / 4][RACK_SUMMARIES];
} SummaryRack;

// A state has only the members that its ops need, in this order. The magnitude is the sum of
// absolute values, which only the CPU keeps, for tolerances.
enum {
  COUNTS,
  INTEGER_SUM,
  FAST_SUM,
  MOMENTS,
  LEAST,
  GREATEST,
  COMBINED,
  MAGNITUDE,
  EXACT_SUM,
  STATE_END
};

// `members` has a bit for each that is there.
static inline unsigned member_offset(unsigned members, int member) {
  const unsigned before = members & ((1U << member) - 1);
  return (before >> COUNTS & 1) * sizeof(Counts) +
         (before >> INTEGER_SUM & 1) * sizeof(IntegerSum) +
         (before >> FAST_SUM & 1) * sizeof(double) + (before >> MOMENTS & 1) * sizeof(Moments) +
         (before >> LEAST & 1) * sizeof(Extreme) + (before >> GREATEST & 1) * sizeof(Extreme) +
         (before >> COMBINED & 1) * sizeof(Combined) + (before >> MAGNITUDE & 1) * sizeof(double) +
         (before >> EXACT_SUM & 1) * sizeof(ExactSum);
}

// NULL if it is not there.
static inline void *state_member(const void *state, unsigned members, int member) {
  return members >> member & 1 ? (char *)state + member_offset(members, member) : (char *)0;
}

// The ops in the order of their words, then `combine`.
enum {
  FIELD_SUM,
  FIELD_MEAN,
  FIELD_VAR,
  FIELD_STD,
  FIELD_MIN,
  FIELD_MAX,
  FIELD_ARGMIN,
  FIELD_ARGMAX,
  FIELD_NAN_COUNT,
  FIELD_COMBINE
};

enum { KIND_REAL, KIND_SIGNED, KIND_UNSIGNED };

// What finishing must know, so that it is compiled once for all reductions.
typedef struct {
  unsigned members;
  unsigned value_kind, combined_kind;
  unsigned long long ddof;
} Reduction;

static inline void output_value(const Outputs *outputs, int field, unsigned kind, ValueBits bits,
                                int is_null) {
  output_word(outputs, field, 0, !is_null ? bits : kind == KIND_REAL ? 0x7ff8ULL << 48 : 0);
  if (kind != KIND_REAL)
    output_word(outputs, field, 1,
                is_null               ? NULL_HIGH_HALF
                : kind == KIND_SIGNED ? -(bits >> 63)
                                      : 0);
}

static inline void output_statistic(const Outputs *outputs, int field, double value, double count) {
  output_value(outputs, field, KIND_REAL, bits_of_f64(value), count == 0);
}

static inline void finish_sums(const Outputs *outputs, unsigned members, UsedDigits used,
                               double count) {
  const IntegerSum *whole = (const IntegerSum *)state_member(outputs->state, members, INTEGER_SUM);
  const double *fast = (const double *)state_member(outputs->state, members, FAST_SUM);
  const ExactSum *exact = (const ExactSum *)state_member(outputs->state, members, EXACT_SUM);
  if (whole) {
    output_word(outputs, FIELD_SUM, 0, whole->low);
    output_word(outputs, FIELD_SUM, 1, whole->high);
    output_statistic(outputs, FIELD_MEAN, integer_mean(*whole, count), count);
  } else if (fast || exact) {
    output_real(outputs, FIELD_SUM, 0, fast ? 0 + *fast : exact_round(exact, used, 0));
    output_statistic(outputs, FIELD_MEAN,
                     fast ? 0 + *fast / count : exact_quotient(exact, used, count), count);
  }
}

// `used` is that of the exact sum, if there is one. Gives a bit for each field that is null.
static inline unsigned reduce_finish_fields(const Outputs *outputs, Reduction reduction,
                                            UsedDigits used) {
  const unsigned members = reduction.members;
  const Counts *counts = (const Counts *)state_member(outputs->state, members, COUNTS);
  const Moments *moments = (const Moments *)state_member(outputs->state, members, MOMENTS);
  const Combined *combined = (const Combined *)state_member(outputs->state, members, COMBINED);
  const unsigned long long count = outputs->count - (counts ? counts->dropped : 0);
  const double freedom = count > reduction.ddof ? (double)(count - reduction.ddof) : 0;
  finish_sums(outputs, members, used, (double)count);
  for (int as_root = 0; moments && as_root < 2; as_root++)
    output_statistic(outputs, FIELD_VAR + as_root, moments_spread(*moments, freedom, as_root),
                     (double)count);
  for (int side = 0; side < 2; side++) {
    const Extreme *extreme = (const Extreme *)state_member(outputs->state, members, LEAST + side);
    if (extreme) {
      output_value(outputs, FIELD_MIN + side, reduction.value_kind, extreme->value, !count);
      output_word(outputs, FIELD_ARGMIN + side, 0, extreme->place - 1);
    }
  }
  output_word(outputs, FIELD_NAN_COUNT, 0, counts ? counts->nans : 0);
  if (combined)
    output_value(outputs, FIELD_COMBINE, reduction.combined_kind, combined->value, !count);
  return count ? 0 : ~(1U << FIELD_SUM | 1U << FIELD_NAN_COUNT);
}

// A launch reads the data if `inputs` is 0, and otherwise that many summaries, which stand just
// before its own in the mailboxes. Those are an ExactSum, then racks.
typedef struct {
  unsigned inputs;
  unsigned output; // the index of the first summary it writes
} MergeLevel;

#endif
