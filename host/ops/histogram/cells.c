// A histogram with weights, keys or offsets: each slot of each group is a cell.
#include "host/ops/histogram/histogram.h"

#include "kernels/common/histogram_cells.h"

#include <stdlib.h>

Status histogram_read_weights(Job *job) {
  Histogram *histogram = job->options;
  Loader *loader = &histogram->loader;
  const Setting *weights = config_find(job->config, "histogram.weights"),
                *squares = config_find(job->config, "histogram.sums2");
  histogram->has_weights = weights;
  histogram->has_squares = squares && squares->value.count;
  histogram->is_fast = config_count(job->config, "histogram.precision", 0);
  if (!weights) {
    setting_warn_if_set(config_find(job->config, "histogram.precision"), &job->warnings,
                        "there are no weights");
    return histogram->has_squares
               ? REFUSE(squares, "there are no weights to square: add a line such as weights = w")
               : OK;
  }
  TRY(loader_add(loader, weights, weights->text));
  if (!histogram->has_squares)
    return OK;
  int step;
  if (expression_add_square(&loader->map, loader->steps[loader->value_count - 1], &step) != OK)
    return REFUSE(squares, "%s", error_message());
  return loader_add_step(loader, squares, step);
}

static int sum_kind(const Histogram *histogram, unsigned value) {
  return histogram->is_fast && type_is_real(histogram->loader.values[value]) ? TOTAL_FAST_SUM
                                                                             : TOTAL_SUM;
}

// How far a sum may differ between backends, in the sum of its terms' sizes.
static double noise_of(const Histogram *histogram, unsigned value) {
  return loader_noise(&histogram->loader, value) +
         (sum_kind(histogram, value) == TOTAL_FAST_SUM ? FAST_SUM_TOLERANCE : 0);
}

Status histogram_declare_cells(Job *job) {
  const Histogram *histogram = job->options;
  const Loader *loader = &histogram->loader;
  unsigned weights = histogram->binnings.rank;
  int number;
  TRY(cells_declare_total(job, loader, TOTAL_TAKEN, 0, &number));
  for (unsigned value = weights; value < weights + histogram->has_weights + histogram->has_squares;
       value++)
    TRY(cells_declare_total(job, loader, sum_kind(histogram, value), value, &number));
  if (histogram->has_weights && type_is_real(loader->values[weights]) &&
      noise_of(histogram, weights) > 0) {
    TRY(cells_declare_total(job, loader, TOTAL_MAGNITUDE, weights, &number));
    job->fields[FIELD_WEIGHT_SIZES] = job->fields[FIELD_SUMS];
    job->fields[FIELD_WEIGHT_SIZES].use = HIDDEN_ON_CPU_ALONE;
  }
  code_define(&job->code, "OMIT_NAN", "%d", false);
  cells_define(job, (unsigned)histogram_counters(histogram), false, FIELD_OUTSIDE_KEYS,
               histogram->binnings.rank > 1 ? "outside_keys" : "outside");
  return OK;
}

Status histogram_tolerate_sums(const Job *job, const Outputs *outputs, Result *result) {
  const Histogram *histogram = job->options;
  unsigned weights = histogram->binnings.rank;
  if (histogram->has_squares)
    result_tolerate_relative(result, "sums2", 0, 2 * noise_of(histogram, weights + 1));
  const double *sizes = outputs->fields[FIELD_WEIGHT_SIZES];
  if (!sizes)
    return OK;
  uint64_t count = result_field(result, "sums")->length;
  double *slacks = calloc(count + 1, sizeof *slacks), noise = noise_of(histogram, weights);
  if (!slacks)
    return OUT_OF_MEMORY();
  for (uint64_t i = 0; i < count; i++)
    slacks[i] = noise * sizes[i];
  result_tolerate_each(result, "sums", slacks);
  return OK;
}

_Static_assert(sizeof(Rules) <= MOST_CELL_ARGUMENT_BYTES, "they are the argument");

static void write_argument(const Job *job, const Launcher *launcher, void *argument) {
  Rules rules = histogram_rules_to_search(job, launcher);
  memcpy(argument, &rules, sizeof rules);
}

static int has_whole_weights(const Job *job) {
  return job->fields[FIELD_SUMS].type == GPUPRIM_FIELD_I128;
}

static void finish(const Job *job, const Outputs *outputs, const Cells *cells, unsigned cell) {
  histogram_finish_cell(outputs, cells, ((const Histogram *)job->options)->binnings.bins,
                        has_whole_weights(job), cell);
}

static Status launch_finish(const Job *job, Launcher *launcher, const Outputs *outputs,
                            const Cells *cells, CUstream stream) {
  Kernel *kernel;
  TRY(launcher_helper(launcher, "histogram_cells_finish", U8, &kernel));
  return kernel_launch(kernel, cells->cells / kernel->block_threads + 1, stream,
                       (void *[]){(void *)outputs, (void *)cells,
                                  &((Histogram *)job->options)->binnings.bins,
                                  &(int){has_whole_weights(job)}});
}

const CellOp histogram_cell_op = {
    .kernel = "histogram_cells",
    .write_argument = write_argument,
    .find_slots = histogram_find_slots,
    .finish = finish,
    .launch_finish = launch_finish,
};
