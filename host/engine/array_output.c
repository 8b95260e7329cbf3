#include "host/engine/array_output.h"

#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { DEVICE_CHUNK_BYTES = 1 << 30, HOST_CHUNK_BYTES = 64 << 20 };

static bool comes_to_host(const ArrayOutput *array) {
  return array->is_checked || array->is_written;
}

static size_t copy_bytes(const ArrayOutput *array) {
  return sizeof(Share) + (array->capacity * job_row_bytes(&array->plan->job) + 7) / 8 * 8;
}

Status array_output_open(ArrayOutput *array, Plan *plan, const gpuprim_run_options *options,
                         uint64_t row_count) {
  const ArrayField *field = &plan->job.array;
  array->most_rows = UINT64_MAX;
  if (!field->name)
    return OK;
  uint64_t is_written = options->output != NULL;
  if (is_written && options->team && options->team->rank)
    return FAIL(INVALID, "only rank 0 writes %s", field->name);
  TRY(team_unite(options->team, &is_written));
  *array = (ArrayOutput){plan, options->team, options->verify, is_written, .row_count = row_count};
  uint64_t bytes = config_count(plan->config, "input.chunk", DEVICE_CHUNK_BYTES);
  if (comes_to_host(array) || !plan->device)
    bytes = MIN(bytes, HOST_CHUNK_BYTES / team_ranks(array->team));
  array->most_rows = MIN(MAX(bytes / job_row_bytes(&plan->job), 1), BATCH_MAX_COUNT);
  uint64_t shape[] = {row_count, MAX(field->width, 1)};
  array->file = (MatrixFile){options->output, field->type, shape[field->is_by_column],
                             shape[!field->is_by_column], .is_vector = !field->width};
  return options->output ? matrix_file_open(&array->file) : OK;
}

static Status free_buffers(ArrayOutput *array, Status so_far) {
  so_far = memory_free(array->plan->device, array->rows, so_far);
  free(array->expected);
  free(array->copy);
  free(array->gathered);
  array->rows = array->expected = array->copy = array->gathered = NULL;
  return so_far;
}

Status array_output_reserve(ArrayOutput *array, uint64_t count) {
  if (!array->plan || (array->rows && count <= array->capacity))
    return OK;
  Plan *plan = array->plan;
  TRY(free_buffers(array, OK));
  // Ranks gather equal buffers.
  array->capacity =
      array->team ? MIN(array->most_rows, team_share_of(array->team, 0, array->row_count).count)
                  : count;
  size_t bytes = array->capacity * job_row_bytes(&plan->job);
  TRY(memory_allocate(plan->device, bytes, &array->rows));
  if (array->is_checked && plan->device)
    TRY(workspace_poison(&plan->launcher, array->rows, bytes));
  if (array->is_checked)
    TRY(memory_allocate(NULL, bytes, &array->expected));
  if (comes_to_host(array) && !(array->copy = calloc(1, copy_bytes(array))))
    return OUT_OF_MEMORY();
  return array->team && array->file.output
             ? memory_allocate(NULL, team_ranks(array->team) * copy_bytes(array), &array->gathered)
             : OK;
}

static void note_mismatch(ArrayOutput *array, Share chunk, uint64_t i, Scalar got, Scalar wanted) {
  const ArrayField *field = &array->plan->job.array;
  uint64_t width = MAX(field->width, 1), row = field->is_by_column ? i % chunk.count : i / width;
  char column[32] = "";
  if (field->width)
    snprintf(column, sizeof column, ", %" PRIu64,
             field->is_by_column ? i / chunk.count : i % width);
  snprintf(array->findings.mismatch, sizeof array->findings.mismatch,
           "verification failed: %s[%" PRIu64 "%s] is %s, but the reference gives %s", field->name,
           chunk.first + row, column, numeral_of(field->type, got).text,
           numeral_of(field->type, wanted).text);
}

static void check(ArrayOutput *array, Share chunk, const void *values) {
  const ArrayField *field = &array->plan->job.array;
  Type type = field->type;
  for (uint64_t i = 0; i < chunk.count * MAX(field->width, 1); i++) {
    if (bits_at(type, values, i) == bits_at(type, array->expected, i))
      continue;
    Scalar got = scalar_at(type, values, i), wanted = scalar_at(type, array->expected, i);
    double error =
        fabs(type_is_real(type) ? got.real - wanted.real : (double)(got.whole - wanted.whole));
    array->findings.total_error += error;
    if (!*array->findings.mismatch &&
        !(field->tolerance > 0 && error <= field->tolerance * MAX(1, fabs(wanted.real))))
      note_mismatch(array, chunk, i, got, wanted);
  }
}

static Status write_chunk(ArrayOutput *array, const Share *chunk) {
  const ArrayField *field = &array->plan->job.array;
  const char *values = (const char *)(chunk + 1);
  uint64_t width = MAX(field->width, 1);
  if (!field->is_by_column)
    return matrix_file_write(&array->file, chunk->first * width, values, chunk->count * width);
  for (uint64_t i = 0; i < width; i++)
    TRY(matrix_file_write(&array->file, i * array->row_count + chunk->first,
                          values + i * chunk->count * type_size(field->type), chunk->count));
  return OK;
}

Status array_output_deliver(ArrayOutput *array, Share chunk) {
  if (!array->plan || !comes_to_host(array))
    return OK;
  Plan *plan = array->plan;
  Share *copy = array->copy;
  *copy = chunk;
  if (chunk.count)
    TRY(memory_fetch(plan->device, copy + 1, array->rows, chunk.count * job_row_bytes(&plan->job),
                     plan->launcher.stream));
  if (array->is_checked)
    check(array, chunk, copy + 1);
  if (array->team && array->is_written)
    TRY(team_gather(array->team, copy, copy_bytes(array), array->gathered));
  const char *chunks = array->team ? array->gathered : array->copy;
  for (unsigned rank = 0; array->file.output && rank < team_ranks(array->team); rank++)
    TRY(write_chunk(array, (const Share *)(chunks + rank * copy_bytes(array))));
  return OK;
}

static void merge_findings(const void *job, void *state, const void *other) {
  (void)job;
  Findings *to = state;
  const Findings *from = other;
  to->total_error += from->total_error;
  if (*from->mismatch)
    memcpy(to->mismatch, from->mismatch, sizeof to->mismatch);
}

Status array_output_describe(ArrayOutput *array, Result *result) {
  if (!array->is_checked)
    return OK;
  void *mean_error;
  TRY(team_combine(array->team, &array->findings, sizeof array->findings, merge_findings, NULL));
  TRY(result_add(result, (Field){"l1_error", .type = GPUPRIM_FIELD_F64}, &mean_error));
  *(double *)mean_error = array->findings.total_error / (double)MAX(result->info.elements, 1);
  return *array->findings.mismatch ? FAIL(MISMATCH, "%s", array->findings.mismatch) : OK;
}

Status array_output_close(ArrayOutput *array, Status so_far) {
  return array->plan ? matrix_file_close(&array->file, free_buffers(array, so_far)) : so_far;
}
