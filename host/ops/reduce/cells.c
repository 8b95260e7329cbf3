// A reduction by keys or offsets: which totals its ops need, and its fields from those.
#include "host/ops/reduce/reduce.h"

enum { FINISH_THREADS = 128 };

// A bit for each kind.
static unsigned totals_needed(const Reduce *reduce, const ReducedValue *value) {
  unsigned fields = value->reduction.fields, members = value->reduction.members;
  bool counts = fields >> FIELD_COUNT & 1, omits = reduce->omit_nan && type_is_real(value->type);
  return counts << TOTAL_TAKEN |
         (type_is_real(value->type) && (fields & OP_NAN_COUNT || (counts && omits))) << TOTAL_NANS |
         (members >> LOWEST & 1) << TOTAL_LOWEST | (members >> HIGHEST & 1) << TOTAL_HIGHEST |
         (members >> LARGEST & 1) << TOTAL_LARGEST | (members >> LEAST & 1) << TOTAL_LEAST |
         (members >> GREATEST & 1) << TOTAL_GREATEST | (members >> COMBINED & 1) << TOTAL_COMBINED |
         (members >> MAGNITUDE & 1) << TOTAL_MAGNITUDE |
         (members >> FAST_SUM & 1) << TOTAL_FAST_SUM |
         !!(members & (1U << INTEGER_SUM | 1U << EXACT_SUM | 1U << MOMENTS)) << TOTAL_SUM |
         !!(members & (1U << SQUARES | 1U << MOMENTS)) << TOTAL_SQUARES;
}

Status reduce_declare_cells(Job *job) {
  Reduce *reduce = job->options;
  int number, slot;
  for (unsigned i = 0; i < reduce->value_count; i++)
    for (int kind = 0; kind < TOTAL_KINDS; kind++) {
      number = -1;
      if (totals_needed(reduce, &reduce->values[i]) >> kind & 1)
        TRY(cells_declare_total(job, &reduce->loader, kind, i, &number));
      reduce->values[i].totals.of[kind] = (signed char)number;
    }
  if (!job_has_cells(job))
    TRY(cells_declare_total(job, &reduce->loader, TOTAL_TAKEN, 0, &number));
  TRY(reduce_take_slot(job, job->grouping.setting, &slot));
  cells_define(job, 1, reduce->omit_nan, slot, "outside");
  return OK;
}

static Scalar combined_value(const Reduce *reduce, uint64_t word) {
  return scalar_of_lane(expression_type(&reduce->combine.expression),
                        (Lane){.bits = word ^ reduce->values->reduction.identity});
}

static uint64_t word_of_pair(const Reduce *reduce, Scalar a, Scalar b) {
  return lane_of_scalar(expression_type(&reduce->combine.expression),
                        expression_evaluate(&reduce->combine.expression, (Scalar[]){a, b}))
             .bits ^
         reduce->values->reduction.identity;
}

static uint64_t combined_word(const Job *job, Lane value) {
  const Reduce *reduce = job->options;
  Type type = reduce->values->type;
  return word_of_pair(reduce, reduce->combine.identity,
                      scalar_convert(type, expression_type(&reduce->combine.expression),
                                     scalar_of_lane(type, value)));
}

static uint64_t combine(const Job *job, uint64_t a, uint64_t b) {
  const Reduce *reduce = job->options;
  return !a || !b ? a | b
                  : word_of_pair(reduce, combined_value(reduce, a), combined_value(reduce, b));
}

static void finish(const Job *job, const Outputs *outputs, const Cells *cells, unsigned cell) {
  const Reduce *reduce = job->options;
  for (const ReducedValue *value = reduce->values; value < reduce->values + reduce->value_count;
       value++)
    reduce_finish_cell(outputs, &value->reduction, cells, &value->totals, reduce->omit_nan, cell);
}

static Status launch_finish(const Job *job, Launcher *launcher, const Outputs *outputs,
                            const Cells *cells, CUstream stream) {
  const Reduce *reduce = job->options;
  Kernel *kernel;
  TRY(launcher_variants(launcher, job,
                        &(Variant){"reduce_cells_finish", FINISH_THREADS, .items_per_thread = 1}, 1,
                        &kernel));
  for (const ReducedValue *value = reduce->values; value < reduce->values + reduce->value_count;
       value++)
    TRY(kernel_launch(kernel, cells->cells / FINISH_THREADS + 1, stream,
                      (void *[]){(void *)outputs, (void *)cells, (void *)&value->reduction,
                                 (void *)&value->totals, &(int){reduce->omit_nan}}));
  return OK;
}

const CellOp reduce_cell_op = {
    .kernel = "reduce_cells",
    .combined_word = combined_word,
    .combine = combine,
    .finish = finish,
    .launch_finish = launch_finish,
};
