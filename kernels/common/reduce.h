// The state of a reduction. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_REDUCE_H
#define GPUPRIM_KERNELS_COMMON_REDUCE_H

#include "kernels/common/exact_sum.h"

enum {
  // The host cuts launches so that an average thread has no more elements, and so none has 2^14.
  // Buckets and 32-bit sums rely on it.
  MOST_PER_THREAD = 1 << 13,
  // The error of a thread's squares grows as this squared, if its origin is an outlier. Narrow
  // values have no origin.
  MOST_PER_THREAD_FOR_MOMENTS = 1 << 11,
};

typedef struct {
  unsigned long long kept; // by `where`, and not omitted as NaN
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
  ROLLED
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

// A sum of squares, in the unit of the largest value. It keeps the error of its merges, so that any
// number of them loses nothing.
typedef struct {
  double sum, error;
  long long unit;
} Squares;

static inline Squares squares_in(Squares squares, long long unit) {
  ROLLED
  for (; squares.unit < unit; squares.unit++) {
    squares.sum = squares.sum * 0x1p-600 * 0x1p-600;
    squares.error = squares.error * 0x1p-600 * 0x1p-600;
  }
  return squares;
}

static inline Squares squares_merge(Squares a, Squares b) {
  if (a.sum == 0 || b.sum == 0)
    return a.sum == 0 ? b : a;
  a = squares_in(a, b.unit);
  b = squares_in(b, a.unit);
  const double sum = a.sum + b.sum, from_b = sum - a.sum;
  const Squares both = {sum, a.error + b.error + ((a.sum - (sum - from_b)) + (b.sum - from_b)),
                        a.unit};
  return both;
}

static inline double squares_root(Squares squares) {
  const int is_finite = squares.sum - squares.sum == 0;
  return sqrt(squares.sum + (is_finite ? squares.error : 0)) * per_unit(-squares.unit);
}

// The true sum lies from high + below to high + above. `rough` is a sum of f64s that cannot
// overflow.
typedef struct {
  double high, below, above, rough;
} Bracket;

// An extreme without a position, coded so that the greater code wins and 0 is none.
typedef unsigned long long Bound;

// The enumerator, the type and the name. The magnitude is the sum of absolute values, which only
// the CPU keeps, for tolerances.
#define SUMMARY_MEMBERS(X)                                                                         \
  X(COUNTS, Counts, counts)                                                                        \
  X(INTEGER_SUM, IntegerSum, integer_sum)                                                          \
  X(FAST_SUM, double, fast_sum)                                                                    \
  X(MOMENTS, Moments, moments)                                                                     \
  X(LEAST, Extreme, least)                                                                         \
  X(GREATEST, Extreme, greatest)                                                                   \
  X(COMBINED, Combined, combined)                                                                  \
  X(MAGNITUDE, double, magnitude)                                                                  \
  X(SQUARES, Squares, squares)                                                                     \
  X(LOWEST, Bound, lowest)                                                                         \
  X(HIGHEST, Bound, highest)                                                                       \
  X(LARGEST, Bound, largest)                                                                       \
  X(BRACKET, Bracket, bracket)

// What a thread or a block has found. Members that the job does not need are never touched.
#define DECLARE_MEMBER(member, Type, name) Type name;
typedef struct {
  SUMMARY_MEMBERS(DECLARE_MEMBER)
} Summary;

enum { RACK_SUMMARIES = 32, RACKS_OFFSET = (sizeof(ExactSum) + 127) / 128 * 128 };

// Summaries on their way to another block, in the mailboxes of lib/grid.cuh. Their words
// interleave, so that a warp reads whole lines.
typedef struct {
  unsigned long long words[sizeof(Summary) / 4][RACK_SUMMARIES];
} SummaryRack;

// A state has only the members that its ops need, in this order. It ends with an ExactSum if it is
// that of a whole array, and with a packed sum if it is a group's record.
#define ENUMERATE_MEMBER(member, Type, name) member,
enum { SUMMARY_MEMBERS(ENUMERATE_MEMBER) EXACT_SUM, PACKED_SUM };
// Among the members, this bit says that values of f64 have the digits of an f32 at most, and that
// their sums cannot overflow. The next says that they are 0 or 1.
enum { SHORT_VALUES = PACKED_SUM + 1, TRUTH_VALUES };

// `members` has a bit for each that is there.
static inline unsigned member_offset(unsigned members, int member) {
  const unsigned before = members & ((1U << member) - 1);
  unsigned offset = (before >> EXACT_SUM & 1) * sizeof(ExactSum);
#define PASS_MEMBER(member, Type, name) offset += (before >> (member)&1) * sizeof(Type);
  SUMMARY_MEMBERS(PASS_MEMBER)
  return offset;
}

// NULL if it is not there.
static inline void *state_member(const void *state, unsigned members, int member) {
  return members >> member & 1 ? (char *)state + member_offset(members, member) : (char *)0;
}

static inline void summary_load(Summary *summary, const void *state, unsigned members) {
  const char *at = (const char *)state;
#define LOAD_MEMBER(member, Type, name)                                                            \
  if (members >> (member)&1)                                                                       \
    summary->name = *(const Type *)at;                                                             \
  at += (members >> (member)&1) * sizeof(Type);
  SUMMARY_MEMBERS(LOAD_MEMBER)
  (void)at;
}

static inline void summary_store(const Summary *summary, void *state, unsigned members) {
  char *at = (char *)state;
#define STORE_MEMBER(member, Type, name)                                                           \
  if (members >> (member)&1)                                                                       \
    *(Type *)at = summary->name;                                                                   \
  at += (members >> (member)&1) * sizeof(Type);
  SUMMARY_MEMBERS(STORE_MEMBER)
  (void)at;
}

// `member` is LOWEST, HIGHEST or LARGEST. A NaN beats any number, and -0 is less than 0.
static inline Bound bound_of(int member, unsigned kind, ValueBits value) {
  const unsigned long long sign = 1ULL << 63;
  if (kind == KIND_REAL && (value & ~sign) > 0x7ffULL << 52)
    return ~0ULL;
  if (member == LARGEST)
    return kind == KIND_REAL ? value & ~sign : kind == KIND_SIGNED && value >> 63 ? -value : value;
  value ^= kind == KIND_REAL ? -(value >> 63) | sign : kind == KIND_SIGNED ? sign : 0;
  return member == LOWEST ? ~value : value;
}

static inline ValueBits value_of_bound(int member, unsigned kind, Bound bound) {
  const unsigned long long sign = 1ULL << 63, code = member == LOWEST ? ~bound : bound;
  if (kind == KIND_REAL && bound == ~0ULL)
    return NAN_BITS;
  if (member == LARGEST)
    return bound;
  return code ^ (kind == KIND_REAL ? -(~code >> 63) | sign : kind == KIND_SIGNED ? sign : 0);
}

// A launch reads the data if `inputs` is 0, and otherwise that many summaries, which stand just
// before its own in the mailboxes. Those are an ExactSum, then racks.
typedef struct {
  unsigned inputs;
  unsigned output; // the index of the first summary it writes
} MergeLevel;

#endif
