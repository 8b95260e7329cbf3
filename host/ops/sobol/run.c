// All of a config's points, a chunk at a time: timed, and if asked checked and written.
#include "host/engine/stopwatch.h"
#include "host/io/output/matrix_file.h"
#include "host/ops/sobol/sobol.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { HOST_CHUNK_BYTES = 64 << 20, SHOWN_POINTS = 5, SHOWN_DIMENSIONS = 6 };

typedef struct {
  double total_error;
  char mismatch[248]; // the first
} Verdict;

typedef struct {
  Plan *plan;
  const Sobol *sobol;
  const gpuprim_run_options *options;
  const Team *team;
  Stopwatch stopwatch;
  MatrixFile *file;
  bool writes;       // some rank does
  uint64_t capacity; // points in a chunk
  size_t point_bytes;
  void *chunk, *copy, *reference, *gathered;
  Verdict verdict;
} Run;

// Relative to the value's size, or to 1 if that is more.
static double tolerance_of(const Sequence *sequence) {
  double normal = sequence->type == F32 ? 2e-6 : 1e-13;
  return sequence->distribution == UNIFORM_POINTS  ? 0
         : sequence->distribution == NORMAL_POINTS ? normal
                                                   : 4 * normal;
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
    run->verdict.total_error += error;
    if (!*run->verdict.mismatch &&
        !(tolerance > 0 && error <= tolerance * MAX(1, fabs(wanted.real))))
      snprintf(run->verdict.mismatch, sizeof run->verdict.mismatch,
               "verification failed: point %" PRIu64 " has %s, but the reference gives %s",
               first + (run->sobol->point_major ? i / sequence->dimensions : i % count),
               numeral_of(type, got).text, numeral_of(type, wanted).text);
  }
  return OK;
}

static void merge_verdicts(const void *job, void *state, const void *other) {
  (void)job;
  Verdict *to = state;
  const Verdict *from = other;
  to->total_error += from->total_error;
  if (*from->mismatch)
    memcpy(to->mismatch, from->mismatch, sizeof to->mismatch);
}

// What a rank makes in the round that begins `done` points into its share.
static Share chunk_of(const Run *run, unsigned rank, uint64_t done) {
  Share share = team_share_of(run->team, rank, run->sobol->points);
  return (Share){share.first + done, MIN(run->capacity, share.count - MIN(done, share.count))};
}

static Status write_chunk(const Run *run, Share chunk, const char *values) {
  uint64_t dimensions = run->sobol->sequence.dimensions,
           strip = chunk.count * type_size(run->file->type);
  if (run->sobol->point_major)
    return matrix_file_write(run->file, chunk.first * dimensions, values, chunk.count * dimensions);
  for (uint64_t i = 0; i < dimensions; i++)
    TRY(matrix_file_write(run->file, i * run->sobol->points + chunk.first, values + i * strip,
                          chunk.count));
  return OK;
}

static Status write_round(Run *run, uint64_t done) {
  size_t bytes = run->capacity * run->point_bytes;
  if (run->team)
    TRY(team_gather(run->team, run->copy, bytes, run->gathered));
  const char *chunks = run->team ? run->gathered : run->copy;
  for (unsigned rank = 0; run->file->output && rank < team_ranks(run->team); rank++)
    TRY(write_chunk(run, chunk_of(run, rank, done), chunks + rank * bytes));
  return OK;
}

static Status make_chunk(Run *run, uint64_t first, uint64_t count) {
  Plan *plan = run->plan;
  TRY(stopwatch_start(&run->stopwatch));
  TRY(sobol_generate(&plan->job, plan->accumulator.launcher, first, count, run->chunk,
                     plan->launcher.stream));
  return stopwatch_stop(&run->stopwatch);
}

static Status fetch(const Run *run, uint64_t count) {
  return memory_fetch(run->plan->device, run->copy, run->chunk, count * run->point_bytes,
                      run->plan->launcher.stream);
}

static Status deliver_chunk(Run *run, Share chunk) {
  TRY(make_chunk(run, chunk.first, chunk.count));
  TRY(fetch(run, chunk.count));
  return run->options->verify ? check(run, chunk.first, chunk.count) : OK;
}

static Status make_all(Run *run, bool deliver) {
  const gpuprim_run_options *options = run->options;
  uint64_t most = team_share_of(run->team, 0, run->sobol->points).count;
  for (uint64_t done = 0; done < most;) {
    Share chunk = chunk_of(run, run->team ? run->team->rank : 0, done);
    if (chunk.count)
      TRY(deliver ? deliver_chunk(run, chunk) : make_chunk(run, chunk.first, chunk.count));
    if (deliver && run->writes)
      TRY(write_round(run, done));
    done += MIN(run->capacity, most - done);
    if (deliver && options->progress)
      options->progress(options->progress_context, done * run->point_bytes,
                        most * run->point_bytes);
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
  unsigned ranks = team_ranks(run->team);
  uint64_t bytes = deliver || !run->plan->device ? MIN(sobol->chunk_bytes, HOST_CHUNK_BYTES / ranks)
                                                 : sobol->chunk_bytes;
  run->capacity = MIN(MAX(bytes / run->point_bytes, 1),
                      MIN(team_share_of(run->team, 0, sobol->points).count, BATCH_MAX_COUNT));
  bytes = run->capacity * run->point_bytes;
  TRY(memory_allocate(run->plan->device, bytes, &run->chunk));
  if (run->options->verify && run->plan->device)
    TRY(launcher_poison(&run->plan->launcher, run->chunk, bytes));
  if (!(run->copy = calloc(deliver ? run->capacity : 1, run->point_bytes)))
    return OUT_OF_MEMORY();
  if (run->team && run->writes && run->team->rank == 0)
    TRY(memory_allocate(NULL, ranks * bytes, &run->gathered));
  return run->options->verify ? memory_allocate(NULL, bytes, &run->reference) : OK;
}

static Status open_output(Run *run) {
  uint64_t writes = run->file->output != NULL;
  if (writes && run->team && run->team->rank)
    return FAIL(INVALID, "only rank 0 writes points");
  TRY(team_unite(run->team, &writes));
  run->writes = writes;
  return run->file->output ? matrix_file_open(run->file) : OK;
}

static Status execute(Run *run, Result **result) {
  const Sobol *sobol = run->sobol;
  const gpuprim_run_options *options = run->options;
  uint64_t values = sobol->points * sobol->sequence.dimensions;
  TRY(open_output(run));
  TRY(stopwatch_open(&run->stopwatch, run->plan));
  bool deliver = run->writes || options->verify;
  TRY(allocate_chunks(run, deliver));
  TRY(make_all(run, deliver));
  TRY(stopwatch_finish(&run->stopwatch, options->repeat, time_once, run));
  TRY(team_combine(run->team, &run->verdict, sizeof run->verdict, merge_verdicts, NULL));

  TRY(result_create(&run->plan->job, values, result));
  (*result)->info.kernel_us = run->stopwatch.microseconds;
  TRY(result_add_count(*result, "points", sobol->points));
  TRY(result_add_count(*result, "dimensions", sobol->sequence.dimensions));
  TRY(add_first_points(run, *result));
  if (options->verify)
    TRY(result_add_scalar(*result, "l1_error", F64,
                          &(Scalar){.real = run->verdict.total_error / (double)values}, 0));
  return *run->verdict.mismatch ? FAIL(MISMATCH, "%s", run->verdict.mismatch) : OK;
}

Status sobol_run(Plan *plan, const gpuprim_run_options *options, Result **result) {
  const Sobol *sobol = plan->job.options;
  uint64_t shape[] = {sobol->sequence.dimensions, sobol->points};
  MatrixFile file = {options->output, plan->job.type, .rows = shape[sobol->point_major],
                     .columns = shape[!sobol->point_major]};
  Run run = {plan,          sobol,
             options,       options->team,
             .file = &file, .point_bytes = sobol->sequence.dimensions * type_size(plan->job.type)};
  Status status = execute(&run, result);
  status = memory_free(plan->device, run.chunk, stopwatch_close(&run.stopwatch, status));
  free(run.copy);
  free(run.reference);
  free(run.gathered);
  return matrix_file_close(&file, status);
}
