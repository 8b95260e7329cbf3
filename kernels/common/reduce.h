// The state of a reduction. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_REDUCE_H
#define GPUPRIM_KERNELS_COMMON_REDUCE_H

#include "kernels/common/exact_sum.h"

// The values of SUM.
enum { SUM_NONE, SUM_INTEGER, SUM_FAST, SUM_BUCKETS, SUM_DIGITS };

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

// `unit` is no smaller than theirs.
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

typedef struct {
  Summary summary;
  ExactSum exact;
  double magnitude; // the sum of absolute values, which only the CPU keeps, for tolerances
} ReduceState;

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

// For reduce_answer, which is compiled once for all reductions.
typedef struct {
  unsigned value, combined;
  unsigned long long ddof;
} Kinds;

// A launch reads the data if `inputs` is 0, and otherwise that many summaries, which stand just
// before its own in the workspace. The workspace is an ExactSum, then racks.
typedef struct {
  unsigned inputs;
  unsigned output; // the index of the first summary it writes
} Pass;

#endif
