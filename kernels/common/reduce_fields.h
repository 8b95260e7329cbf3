// The fields of a reduction, from its state. Both C and CUDA read this.
#ifndef GPUPRIM_KERNELS_COMMON_REDUCE_FIELDS_H
#define GPUPRIM_KERNELS_COMMON_REDUCE_FIELDS_H

#include "kernels/common/packed_sum.h"
#include "kernels/common/reduce.h"

// The ops in the order of their words, then `quantiles` and `combine`, then what only tolerances
// need.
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
  FIELD_COUNT,
  FIELD_ABSMAX,
  FIELD_NORM,
  FIELD_MEDIAN,
  FIELD_QUANTILES,
  FIELD_COMBINE,
  FIELD_MAGNITUDE,
  // Those that have a value even if no element took part.
  NEVER_NULL = 1 << FIELD_SUM | 1 << FIELD_NAN_COUNT | 1 << FIELD_COUNT | 1 << FIELD_NORM |
               1 << FIELD_MAGNITUDE
};

// What finishing must know, so that it can be compiled once for all reductions.
typedef struct {
  unsigned members;
  unsigned fields, long_fields; // a bit for each that there is, and for each that is an I128
  unsigned value_kind, combined_kind;
  LimbWindow window; // of a packed sum
  unsigned long long ddof;
  ValueBits identity;          // of `combine`
  unsigned long long slots[2]; // a byte for each field: its place in Outputs
} Reduction;

static inline int reduction_slot(const Reduction *reduction, int field) {
  return (int)(reduction->slots[field / 8] >> field % 8 * 8 & 255);
}

// One group's place in the fields.
typedef struct {
  const Outputs *outputs;
  Reduction reduction;
  unsigned long long at, count;
} Finishing;

static inline void finish_word(const Finishing *to, int field, unsigned long long word) {
  if (to->reduction.fields >> field & 1)
    output_word(to->outputs, reduction_slot(&to->reduction, field), to->at, word);
}

static inline void finish_long(const Finishing *to, int field, unsigned long long low,
                               unsigned long long high) {
  output_word(to->outputs, reduction_slot(&to->reduction, field), 2 * to->at, low);
  output_word(to->outputs, reduction_slot(&to->reduction, field), 2 * to->at + 1, high);
}

// A 64-bit integer has no null, so in an empty group it stays as it is given.
static inline void finish_value(const Finishing *to, int field, unsigned kind, ValueBits bits) {
  if (!(to->reduction.long_fields >> field & 1)) {
    finish_word(to, field, kind == KIND_REAL && !to->count ? NAN_BITS : bits);
    return;
  }
  finish_long(to, field, to->count ? bits : 0,
              !to->count            ? NULL_HIGH_HALF
              : kind == KIND_SIGNED ? -(bits >> 63)
                                    : 0);
}

static inline void finish_real_sum(const Finishing *to, double sum, double mean) {
  finish_word(to, FIELD_SUM, bits_of_f64(sum));
  finish_value(to, FIELD_MEAN, KIND_REAL, bits_of_f64(mean));
}

static inline void finish_exact_sum(const Finishing *to, const ExactSum *sum, UsedDigits used) {
  finish_real_sum(
      to, exact_round(sum, used, 0),
      to->reduction.fields >> FIELD_MEAN & 1 ? exact_quotient(sum, used, (double)to->count) : 0);
}

static inline void finish_packed_sum(const Finishing *to, const unsigned *packed) {
  ExactSum sum = {0, {0}};
  const UsedDigits used = packed_unpack(packed, to->reduction.window, &sum);
  finish_exact_sum(to, &sum, used);
}

static inline void finish_integer_sum(const Finishing *to, IntegerSum sum) {
  if (to->reduction.long_fields >> FIELD_SUM & 1)
    finish_long(to, FIELD_SUM, sum.low, sum.high);
  else
    finish_word(to, FIELD_SUM, sum.low);
  if (to->reduction.fields >> FIELD_MEAN & 1)
    finish_value(to, FIELD_MEAN, KIND_REAL, bits_of_f64(integer_mean(sum, (double)to->count)));
}

// `side` is 0 for the least and 1 for the greatest.
static inline void finish_extreme(const Finishing *to, int side, Extreme extreme, Bound bound) {
  const unsigned members = to->reduction.members, kind = to->reduction.value_kind;
  finish_word(to, FIELD_ARGMIN + side, extreme.place - 1);
  finish_value(to, FIELD_MIN + side, kind,
               members >> (LOWEST + side) & 1
                   ? value_of_bound(LOWEST + side, kind, to->count ? bound : 0)
                   : extreme.value);
}

// All but an exact sum.
static inline void finish_summary(const Finishing *to, const Summary *summary) {
  const Reduction *reduction = &to->reduction;
  const unsigned kind = reduction->value_kind;
  const double freedom = to->count > reduction->ddof ? (double)(to->count - reduction->ddof) : 0;
  if (reduction->members >> INTEGER_SUM & 1)
    finish_integer_sum(to, summary->integer_sum);
  if (reduction->members >> FAST_SUM & 1)
    finish_real_sum(to, 0 + summary->fast_sum, 0 + summary->fast_sum / (double)to->count);
  if (reduction->fields >> FIELD_VAR & 1)
    finish_value(to, FIELD_VAR, KIND_REAL,
                 bits_of_f64(moments_spread(summary->moments, freedom, 0)));
  if (reduction->fields >> FIELD_STD & 1)
    finish_value(to, FIELD_STD, KIND_REAL,
                 bits_of_f64(moments_spread(summary->moments, freedom, 1)));
  if (reduction->fields >> FIELD_NORM & 1)
    finish_word(to, FIELD_NORM, bits_of_f64(squares_root(summary->squares)));
  finish_extreme(to, 0, summary->least, summary->lowest);
  finish_extreme(to, 1, summary->greatest, summary->highest);
  finish_value(to, FIELD_ABSMAX, kind == KIND_REAL ? KIND_REAL : KIND_UNSIGNED,
               value_of_bound(LARGEST, kind, summary->largest));
  finish_value(to, FIELD_COMBINE, reduction->combined_kind,
               to->count ? summary->combined.value : reduction->identity);
  finish_word(to, FIELD_NAN_COUNT, summary->counts.nans);
  finish_word(to, FIELD_COUNT, to->count);
  finish_word(to, FIELD_MAGNITUDE, bits_of_f64(summary->magnitude));
}

// That of a whole array. `used` is that of the exact sum, if there is one. Gives a bit for each
// field that is null.
static inline unsigned reduce_finish_state(const Outputs *outputs, Reduction reduction,
                                           UsedDigits used) {
  Summary summary;
  memset(&summary, 0, sizeof summary);
  summary.counts.kept = outputs->count;
  summary_load(&summary, outputs->state, reduction.members);
  const Finishing to = {outputs, reduction, 0, summary.counts.kept};
  const ExactSum *exact =
      (const ExactSum *)state_member(outputs->state, reduction.members, EXACT_SUM);
  finish_summary(&to, &summary);
  if (exact)
    finish_exact_sum(&to, exact, used);
  return to.count ? 0 : ~(unsigned)NEVER_NULL;
}

// That of group `at`. `record` is NULL if the group has no elements.
static inline void reduce_finish_record(const Outputs *outputs, Reduction reduction,
                                        const void *record, unsigned long long at) {
  Summary summary;
  memset(&summary, 0, sizeof summary);
  summary_load(&summary, record, record ? reduction.members : 0);
  const Finishing to = {outputs, reduction, at, summary.counts.kept};
  finish_summary(&to, &summary);
  if (reduction.members >> PACKED_SUM & 1 && record)
    finish_packed_sum(&to, (const unsigned *)state_member(record, reduction.members, PACKED_SUM));
  else if (reduction.members >> PACKED_SUM & 1)
    finish_real_sum(&to, 0, 0);
}

#endif
