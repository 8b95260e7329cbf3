// All of a config's points, a chunk at a time: timed, and if asked checked and written.
#include "host/io/matrix_file.h"
#include "host/primitives/sobol.h"
#include "host/stopwatch.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { HOST_CHUNK_BYTES = 64 << 20, SHOWN_POINTS = 5, SHOWN_DIMENSIONS = 6 };

typedef struct {
  Plan *plan;
  const Sobol *sobol;
  const gpuprim_run_options *options;
  Stopwatch stopwatch;
  MatrixFile file;
  uint64_t capacity; // points in a chunk
  void *chunk, *copy, *reference;
  double total_error;
  Text mismatch; // the first
} Run;

// Relative to the value's size, or to 1 if that is more.
static double tolerance_of(const Sequence *sequence) {
  double normal = sequence->type == F32 ? 2e-6 : 1e-13;
  return sequence->distribution == UNIFORM_POINTS  ? 0
         : sequence->distribution == NORMAL_POINTS ? normal
                                                   : 4 * normal;
}

static Numeral numeral_of(Type type, Scalar value) {
  return type_is_real(type) ? numeral_of_real(value.real) : numeral_of_whole(value.whole);
}

static Status check(Run *run, uint64_t first, uint64_t count) {
  const Sequence *sequence = &run->sobol->sequence;
  Type type = sequence->type;
  double tolerance = tolerance_of(sequence);
  TRY(sobol_generate(&run->plan->job, NULL, first, count, run->reference, NULL));
  for (uint64_t i = 0; i < count * sequence->dimensions; i++) {
    if (bits_at(type, run->copy, i) == bits_at(type, run->reference, i))
      continue;
    Scalar got = scalar_at(type, run->copy, i), wanted = scalar_at(type, run->reference, i);
    double error =
        fabs(type_is_real(type) ? got.real - wanted.real : (double)(got.whole - wanted.whole));
    run->total_error += error;
    if (!run->mismatch.size && !(tolerance > 0 && error <= tolerance * MAX(1, fabs(wanted.real))))
      text_printf(&run->mismatch,
                  "verification failed: point %" PRIu64 " has %s, but the reference gives %s",
                  first + (run->sobol->point_major ? i / sequence->dimensions : i % count),
                  numeral_of(type, got).text, numeral_of(type, wanted).text);
  }
  return text_check(&run->mismatch);
}

static Status write_chunk(Run *run, uint64_t first, uint64_t count) {
  uint64_t dimensions = run->sobol->sequence.dimensions, strip = count * type_size(run->file.type);
  if (run->sobol->point_major)
    return matrix_file_write(&run->file, first * dimensions, run->copy, count * dimensions);
  for (uint64_t i = 0; i < dimensions; i++)
    TRY(matrix_file_write(&run->file, i * run->sobol->points + first, (char *)run->copy + i * strip,
                          count));
  return OK;
}

static Status make_chunk(Run *run, uint64_t first, uint64_t count) {
  Plan *plan = run->plan;
  TRY(stopwatch_start(&run->stopwatch));
  TRY(sobol_generate(&plan->job, plan->tally.launcher, first, count, run->chunk,
                     plan->launcher.stream));
  return stopwatch_stop(&run->stopwatch);
}

static Status fetch(const Run *run, uint64_t count) {
  size_t bytes = count * run->sobol->sequence.dimensions * type_size(run->file.type);
  if (!run->plan->device) {
    memcpy(run->copy, run->chunk, bytes);
    return OK;
  }
  TRY(CUDA(MemcpyDtoHAsync, run->copy, device_address(run->chunk), bytes,
           run->plan->launcher.stream));
  return CUDA(StreamSynchronize, run->plan->launcher.stream);
}

static Status make_all(Run *run, bool deliver) {
  for (uint64_t first = 0, count; first < run->sobol->points; first += count) {
    count = MIN(run->capacity, run->sobol->points - first);
    TRY(make_chunk(run, first, count));
    if (deliver)
      TRY(fetch(run, count));
    if (deliver && run->options->verify)
      TRY(check(run, first, count));
    if (deliver && run->options->output)
      TRY(write_chunk(run, first, count));
  }
  return OK;
}

static Status time_once(void *run) { return make_all(run, false); }

// The first few points, made again by the same backend.
static Status add_first_points(Run *run, Result *result) {
  const Sobol *sobol = run->sobol;
  uint64_t points = MIN(sobol->points, SHOWN_POINTS),
           dimensions = MIN(sobol->sequence.dimensions, SHOWN_DIMENSIONS);
  Type type = sobol->sequence.type;
  void *values;
  TRY(result_add(result,
                 (gpuprim_field){.name = "first",
                                 .type = type_is_real(type) ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_U64,
                                 .rank = 2,
                                 .shape = {points, dimensions},
                                 .tolerance = tolerance_of(&sobol->sequence)},
                 &values));
  for (uint64_t point = 0; point < points; point++) {
    TRY(make_chunk(run, point, 1));
    TRY(fetch(run, 1));
    for (uint64_t i = 0; i < dimensions; i++)
      set_bits_at(U64, values, point * dimensions + i,
                  type_is_real(type) ? real_to_bits(F64, scalar_at(type, run->copy, i).real)
                                     : bits_at(type, run->copy, i));
  }
  return OK;
}

static Status allocate_chunks(Run *run, bool deliver) {
  const Sobol *sobol = run->sobol;
  size_t point_bytes = sobol->sequence.dimensions * type_size(run->file.type);
  uint64_t bytes = deliver || !run->plan->device ? MIN(sobol->chunk_bytes, HOST_CHUNK_BYTES)
                                                 : sobol->chunk_bytes;
  run->capacity = MIN(MAX(bytes / point_bytes, 1), MIN(sobol->points, CHUNK_MAX_COUNT));
  TRY(memory_allocate(run->plan->device, run->capacity * point_bytes, &run->chunk));
  TRY(memory_allocate(NULL, (deliver ? run->capacity : 1) * point_bytes, &run->copy));
  return run->options->verify ? memory_allocate(NULL, run->capacity * point_bytes, &run->reference)
                              : OK;
}

static Status execute(Run *run, Result **result) {
  const Sobol *sobol = run->sobol;
  const gpuprim_run_options *options = run->options;
  bool deliver = options->output || options->verify;
  uint64_t values = sobol->points * sobol->sequence.dimensions;
  if (options->output)
    TRY(matrix_file_open(&run->file));
  TRY(stopwatch_open(&run->stopwatch, run->plan));
  TRY(allocate_chunks(run, deliver));
  TRY(make_all(run, deliver));
  TRY(stopwatch_repeat(&run->stopwatch, options->repeat, time_once, run));

  TRY(result_create(&run->plan->job, values, result));
  (*result)->info.kernel_us = run->stopwatch.microseconds;
  TRY(result_add_count(*result, "points", sobol->points));
  TRY(result_add_count(*result, "dimensions", sobol->sequence.dimensions));
  TRY(add_first_points(run, *result));
  if (options->verify)
    TRY(result_add_scalar(*result, "l1_error", F64,
                          &(Scalar){.real = run->total_error / (double)values}, 0));
  return run->mismatch.size ? FAIL(MISMATCH, "%s", run->mismatch.data) : OK;
}

Status sobol_run(Plan *plan, const gpuprim_run_options *options, Result **result) {
  const Sobol *sobol = plan->job.options;
  uint64_t shape[] = {sobol->sequence.dimensions, sobol->points};
  Run run = {plan, sobol, options,
             .file = {options->output, plan->job.type, .rows = shape[sobol->point_major],
                      .columns = shape[!sobol->point_major]}};
  Status status = execute(&run, result);
  status = memory_free(plan->device, run.chunk, stopwatch_close(&run.stopwatch, status));
  free(run.copy);
  free(run.reference);
  text_free(&run.mismatch);
  return matrix_file_close(&run.file, status);
}
