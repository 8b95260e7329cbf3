// [reduce], between its options (reduce.c), its kernel (launch.c), its kernels for groups
// (groups.c) and for keys (cells.c), [fields] (fields.c), quantiles (quantiles.c), its arithmetic
// on the CPU (reference.c), and its tolerances (tolerance.c).
//
// Aggregates inside one another take a job for each stage. All declare the same values and fields,
// and each finds only the values of its own stage.
#ifndef GPUPRIM_HOST_OPS_REDUCE_REDUCE_H
#define GPUPRIM_HOST_OPS_REDUCE_REDUCE_H

#include "host/engine/op.h"
#include "host/expression/loader.h"

#include <math.h>

#include "host/expression/combine.h"
#include "kernels/common/formulas.h"
#include "kernels/common/reduce_cells.h"

enum {
  OP_SUM = 1 << FIELD_SUM,
  OP_MEAN = 1 << FIELD_MEAN,
  OP_VAR = 1 << FIELD_VAR,
  OP_STD = 1 << FIELD_STD,
  OP_MIN = 1 << FIELD_MIN,
  OP_MAX = 1 << FIELD_MAX,
  OP_ARGMIN = 1 << FIELD_ARGMIN,
  OP_ARGMAX = 1 << FIELD_ARGMAX,
  OP_NAN_COUNT = 1 << FIELD_NAN_COUNT,
  OP_COUNT = 1 << FIELD_COUNT,
  OP_ABSMAX = 1 << FIELD_ABSMAX,
  OP_NORM = 1 << FIELD_NORM,
  OP_MEDIAN = 1 << FIELD_MEDIAN,
  OP_QUANTILES = 1 << FIELD_QUANTILES,
  OP_RANKED = 1 << (FIELD_MAGNITUDE + 1), // it has quantile(), each with a slot of its own
  NEEDS_ORDER = OP_MEDIAN | OP_QUANTILES | OP_RANKED,
  NEEDS_SUM = OP_SUM | OP_MEAN,
  NEEDS_MOMENTS = OP_VAR | OP_STD,
  NEEDS_LEAST = OP_MIN | OP_ARGMIN,
  NEEDS_GREATEST = OP_MAX | OP_ARGMAX,
};

enum { OP_COMBINE = 1 << FIELD_COMBINE, NO_SLOT = -1 };
// The words after those of the fields. The first is the sum of another value.
enum { WORD_INF_COUNT = FIELD_MEDIAN + 1, WORD_QUANTILE };

// What is found of one of the loader's values.
typedef struct {
  unsigned ops, stage;
  Type type;
  double noise;                   // as loader_noise
  int slots[FIELD_MAGNITUDE + 1]; // of its fields in the job
  Reduction reduction, of_group;  // by the state of a whole array, and by a group's record
  unsigned part_members;          // that the threads of a group find
  unsigned record_offset;
  TotalNumbers totals;
} ReducedValue;

// The fields that are worked out from aggregates.
typedef struct {
  Expression expression;
  unsigned count, aggregate_count;
  int steps[MOST_AGGREGATES], slots[MOST_AGGREGATES];
  struct {
    unsigned value;
    int field;
    double fraction; // if the field is FIELD_QUANTILES
    AggregateSlot place;
  } aggregates[MOST_AGGREGATES];
} Formulas;

typedef struct {
  bool omit_nan, is_fast;
  Loader loader;
  Combine combine; // of the first value
  unsigned declared_count, value_count, part_bytes;
  ReducedValue declared[MOST_VALUES]; // of all stages
  ReducedValue values[MOST_VALUES];   // of this one; a whole array's state has only the first
  Formulas formulas;
} Reduce;

static inline bool value_has(const ReducedValue *value, int member) {
  return value->reduction.members >> member & 1;
}

static inline bool reduce_has(const Reduce *reduce, int member) {
  bool any = false;
  for (unsigned i = 0; i < reduce->value_count; i++)
    any |= value_has(&reduce->values[i], member);
  return any;
}

extern const char *const reduce_field_names[]; // of the aggregates

// Begins the next of the loader's values. The fields of `ops` are shown under their own names.
void reduce_add_value(Job *job, unsigned ops);
// The next slot of the job that is free.
Status reduce_take_slot(Job *job, const Setting *setting, int *slot);
// Of a value's field, as GPUPRIM_MEANS_TIME.
int reduce_meaning(const Job *job, const ReducedValue *value, int field);
// Once all values are there: declares the state, the rest of the fields and the macros.
Status reduce_declare(Job *job);

// Adds the op `inf_count` of the first value, before that.
Status reduce_add_inf_count(Job *job, int step);
// Reads [fields] likewise.
Status reduce_read_fields(Job *job);
// After it has given all aggregates their slots.
void reduce_declare_formulas(Job *job);
Status reduce_derive(const Job *job, Launcher *launcher, const Outputs *outputs, uint64_t groups,
                     CUstream stream);
// The values of its aggregates in so many groups from `first` on, MOST_ITEMS lanes for each.
void formulas_load(const Formulas *formulas, const Outputs *outputs, uint64_t first, size_t count,
                   Lane *lanes, const Lane **variables);

extern const char *const quantile_methods[];
// The type of the field of a quantile.
int reduce_quantile_type(const Job *job, const ReducedValue *value);
Status reduce_check_fraction(const Setting *setting, double fraction);
// Once all values have their fields.
Status reduce_declare_quantiles(Job *job);
void reduce_write_table(const Job *job, void *table);
Status reduce_label_quantiles(const Job *job, Result *result);

extern const CellOp reduce_cell_op;
Status reduce_declare_cells(Job *job);
void reduce_release(Job *job);

Status reduce_specialise(const Job *job, Launcher *launcher);
Status reduce_launch(const Job *job, Launcher *launcher, Batch batch, CUstream stream);
Status reduce_launch_finish(const Job *job, Launcher *launcher, Outputs outputs, CUstream stream);
Status reduce_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                        uint64_t end);
void reduce_merge(const Job *job, void *state, const void *other);
void reduce_annotate(const Job *job, const void *state, Result *result);

extern const GroupOp reduce_group_op;
void reduce_add_stretch(const Job *job, void *context, void *record, const Stretch *stretch);
void reduce_merge_records(const Job *job, void *record, const void *other);
Status reduce_annotate_groups(const Job *job, const Outputs *outputs, uint64_t groups,
                              Result *result);

#endif
