#include "host/engine/accumulator.h"

#include "host/base/interrupt.h"
#include "host/base/pool.h"
#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <stdlib.h>

enum { GATHERED_BYTES = 32 << 20, ELEMENTS_BETWEEN_CHECKS = 1 << 22 };

Status accumulator_create(Accumulator *accumulator, const Job *job, Launcher *launcher) {
  *accumulator = (Accumulator){job, launcher, .axis = FLAT_LAYOUT, .fresh = true};
  if (!launcher && job->gpu_only_reason)
    return FAIL(INVALID, "%s", job->gpu_only_reason);
  if (!launcher || launcher->device->context)
    TRY(memory_allocate(accumulator_device(accumulator), job->state_bytes, &accumulator->state));
  accumulator->grouped = (Grouped){job, launcher, .outputs.state = accumulator->state};
  accumulator->keyed = (Keyed){job, launcher, accumulator->state, .shape = &accumulator->grouped};
  accumulator->search.keyed = &accumulator->keyed;
  accumulator->search.grouped = &accumulator->grouped;
  return OK;
}

void accumulator_reset(Accumulator *accumulator) {
  accumulator->count = accumulator->position = 0;
  accumulator->fresh = true;
  accumulator->places = (Places){0};
  accumulator->is_stale = accumulator->keyed.is_begun = false;
  grouped_reset(&accumulator->grouped);
  search_reset(&accumulator->search);
}

void accumulator_clear(Accumulator *accumulator) {
  accumulator_reset(accumulator);
  grouped_clear(&accumulator->grouped);
  accumulator->axis = FLAT_LAYOUT;
  accumulator->keyed.offset_count = 0;
  accumulator->search.is_expected = false;
  accumulator->inherited.is_there = false;
}

Status accumulator_clear_now(Accumulator *accumulator, CUstream stream) {
  const Job *job = accumulator->job;
  accumulator_clear(accumulator);
  if (!accumulator->launcher || !job_adds_up_replays(job))
    return OK;
  if (job_has_cells(job))
    return keyed_begin(&accumulator->keyed, stream);
  accumulator->fresh = false;
  return groups_zero(accumulator->launcher, accumulator->state, job->state_bytes, stream);
}

void accumulator_aim(Accumulator *accumulator, const Operands *operands) {
  accumulator->grouped.operands = operands;
  if (operands && accumulator->launcher)
    launcher_aim(accumulator->launcher, accumulator->job, operands);
}

Status accumulator_set_shape(Accumulator *accumulator, const Shape *shape) {
  const Grouping *along = &accumulator->job->arrays.along;
  AxisLayout layout;
  TRY(grouping_axis_layout(along, shape, &layout));
  if (!shape_count(shape, 0))
    return OK;
  if (accumulator->position && memcmp(&layout, &accumulator->axis, sizeof layout) != 0)
    return FAIL(INVALID,
                "an array of the shape %s cannot follow those before it: reset the plan first",
                shape_text(shape).text);
  accumulator->axis = layout;
  return OK;
}

Status accumulator_place(Accumulator *accumulator, Places places, CUstream stream) {
  RowCounts *rows = accumulator->state;
  accumulator->places = places;
  return accumulator->job->arrays.is_sparse && !accumulator->fresh
             ? memory_copy(accumulator_device(accumulator), &rows->before, &rows->count,
                           sizeof rows->count, stream)
             : OK;
}

Status accumulator_states(Accumulator *accumulator, void **states) {
  size_t bytes;
  *states = accumulator->state;
  if (accumulator->axis.inner == 1)
    return OK;
  if (__builtin_mul_overflow(accumulator->axis.inner, accumulator->job->state_bytes, &bytes))
    return OUT_OF_MEMORY();
  TRY(workspace_reserve(accumulator->launcher, &accumulator->column_states, bytes));
  *states = accumulator->column_states.own;
  return OK;
}

// Kernels need no states for columns that begin and end within one launch.
static Status find_states(Accumulator *accumulator, Batch *batch) {
  uint64_t period = axis_period(accumulator->axis);
  bool needs_none = accumulator->launcher && accumulator->axis.inner > 1 &&
                    batch->first % period == 0 && batch->count % period == 0;
  return needs_none ? OK : accumulator_states(accumulator, &batch->state);
}

// Sparse rows find their places by the state.
static void move_places_on(Accumulator *accumulator, uint64_t rows) {
  const ArrayFields *arrays = &accumulator->job->arrays;
  Places *places = &accumulator->places;
  for (unsigned i = 0; !arrays->is_sparse && i < arrays->count; i++)
    if (places->arrays[i])
      places->arrays[i] = (char *)places->arrays[i] + rows * array_row_bytes(arrays, i);
  if (places->bounds)
    places->bounds += rows;
}

typedef struct {
  const Job *job;
  const Batch *batch;
  char *states; // for each share but the first
} Shares;

static bool can_be_shared(const Job *job) { return job->op->merge || !job->state_bytes; }

static Status add_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  const Shares *shares = context;
  const Job *job = shares->job;
  void *state = share ? shares->states + (share - 1) * job->state_bytes : shares->batch->state;
  uint64_t most = can_be_shared(job) ? MAX(ELEMENTS_BETWEEN_CHECKS / job->item_cost + 1,
                                           job->op->reads == READS_INPUT ? job->state_bytes : 0)
                                     : end;
  do {
    uint64_t stop = begin + MIN(most, end - begin);
    TRY(interrupt_check());
    TRY(job->op->reference(job, shares->batch, state, begin, stop));
    begin = stop;
  } while (begin < end);
  return OK;
}

static Status add_on_cpu(const Job *job, const Batch *batch) {
  if (batch->fresh)
    memset(batch->state, 0, job->state_bytes);
  uint64_t grain = MAX(ELEMENTS_WORTH_A_THREAD, job->state_bytes / 16) / job->item_cost + 1;
  size_t count = can_be_shared(job) ? pool_shares(batch->count, grain) : 1;
  Shares shares = {job, batch, count > 1 ? calloc(count - 1, MAX(job->state_bytes, 1)) : NULL};
  if (count > 1 && !shares.states)
    return OUT_OF_MEMORY();
  Status status = pool_run(count, batch->count, add_share, &shares);
  for (size_t i = 0; job->op->merge && i + 1 < count; i++)
    job->op->merge(job, batch->state, shares.states + i * job->state_bytes);
  free(shares.states);
  return status;
}

static Status add_on_gpu(const Job *job, Launcher *launcher, Batch batch, CUstream stream) {
  TRY(workspace_update_table(launcher, job, stream));
  TRY(workspace_borrow(launcher, &launcher->scratch,
                       workspace_scratch_bytes(launcher, job, batch.count), stream));
  batch.sync = launcher->sync;
  batch.mailboxes = launcher->mailboxes;
  batch.scratch = launcher->scratch.memory;
  return workspace_return(&launcher->scratch, stream,
                          job->op->launch(job, launcher, batch, stream));
}

Status accumulator_check(const Accumulator *accumulator) {
  if (accumulator->job->stage && !accumulator->inherited.is_there)
    return FAIL(INVALID, "an aggregate inside another needs the data again: use a compute call, or "
                         "give the same updates for as long as gpuprim_plan_end_pass asks");
  return accumulator->is_stale ? FAIL(INVALID, "the plan's state is from before gpuprim_plan_set "
                                               "changed its meaning: reset the plan first")
                               : OK;
}

static Status check_turn(const Accumulator *accumulator, unsigned pass, uint64_t count) {
  const Job *job = accumulator->job;
  TRY(accumulator_check(accumulator));
  if (pass + 1 < job->passes && accumulator->count)
    return FAIL(INVALID, "a survey cannot follow an update: reset the plan first");
  if (pass && accumulator->fresh)
    return FAIL(INVALID, "call gpuprim_plan_survey first: %s", job->passes_reason);
  if (count > job->most_items - accumulator->position)
    return FAIL(INVALID, "that runs past the end of the sequence");
  return OK;
}

static void move_on(Accumulator *accumulator, uint64_t count) {
  accumulator->count += count;
  accumulator->position += count;
}

Status accumulator_add_view(Accumulator *accumulator, size_t index, View view, uint64_t count,
                            CUstream stream) {
  const GroupedArray *array = grouped_array(&accumulator->grouped, index);
  TRY(check_turn(accumulator, accumulator->job->passes - 1, count));
  view.origin = accumulator->position - array->first;
  if (count > array->count - view.origin)
    return FAIL(INVALID, "that is more elements than a group can have");
  uint64_t first = view.origin;
  if (first && view.strides) {
    Shape shape;
    grouped_shape(&accumulator->grouped, array, &shape);
    view.origin = first / shape_count(&shape, 1) * (uint64_t)view.strides[0];
  }
  TRY(grouped_add_view(&accumulator->grouped, array, view, first, count, stream));
  move_on(accumulator, count);
  return OK;
}

Status accumulator_prepare(Accumulator *accumulator, const void *data, uint64_t count) {
  Launcher *launcher = accumulator->launcher;
  TRY(search_prepare(&accumulator->search, count));
  if (job_has_cells(accumulator->job))
    return keyed_prepare(&accumulator->keyed, count, launcher->stream);
  if (!accumulator_has_groups(accumulator)) {
    if (launcher->own_count)
      TRY(launcher_reader(launcher, accumulator->job, 0, &(Kernel *){NULL}));
    // The pool takes a while to grow.
    TRY(workspace_borrow(launcher, &launcher->scratch,
                         workspace_scratch_bytes(launcher, accumulator->job, count),
                         launcher->stream));
    return workspace_return(&launcher->scratch, launcher->stream, OK);
  }
  accumulator->grouped.only_builds = true;
  Status status = grouped_add_chunk(&accumulator->grouped, data, accumulator->position, count,
                                    launcher->stream);
  accumulator->grouped.only_builds = false;
  return status;
}

Status accumulator_add(Accumulator *accumulator, unsigned pass, const void *data, uint64_t count,
                       CUstream stream) {
  const Job *job = accumulator->job;
  Launcher *launcher = accumulator->launcher;
  bool is_last = pass + 1 == job->passes;
  const Operands *operands = accumulator->grouped.operands;
  const Batch all = {data, .operands = operands, .first = accumulator->position};
  if (pass >= job->passes) {
    TRY(accumulator_check(accumulator));
    accumulator->position += count;
    return search_add(&accumulator->search, all, count, stream);
  }
  TRY(check_turn(accumulator, pass, count));
  if (is_last && (job_has_cells(job) || accumulator_has_groups(accumulator))) {
    TRY(job_has_cells(job)
            ? keyed_add(&accumulator->keyed, all, count, stream)
            : grouped_add_chunk(&accumulator->grouped, data, all.first, count, stream));
    move_on(accumulator, count);
    return search_add(&accumulator->search, all, count, stream);
  }
  // No items still make a batch when fresh, so that a captured graph empties the state too.
  for (uint64_t done = 0; done < count || accumulator->fresh;) {
    Batch batch = {.data = data ? (const char *)data + done * type_size(job->type) : NULL,
                   .operands = operands,
                   .axis = &accumulator->axis,
                   .bounds = accumulator->places.bounds,
                   .result = accumulator->result,
                   .first = accumulator->position,
                   .count = (unsigned)MIN(count - done,
                                          launcher ? launcher->most_per_launch : BATCH_MAX_COUNT),
                   .pass = pass,
                   .fresh = accumulator->fresh};
    memcpy((void *)batch.outs, (void *)accumulator->places.arrays, sizeof batch.outs);
    TRY(find_states(accumulator, &batch));
    TRY(launcher ? add_on_gpu(job, launcher, batch, stream) : add_on_cpu(job, &batch));
    done += batch.count;
    accumulator->fresh = false;
    move_on(accumulator, is_last ? batch.count : 0);
    move_places_on(accumulator, is_last ? batch.count : 0);
  }
  return OK;
}

Status accumulator_generate(Accumulator *accumulator, uint64_t first, uint64_t count, void *out,
                            CUstream stream) {
  accumulator_reset(accumulator);
  accumulator->position = first;
  *accumulator->places.arrays = out;
  return accumulator_add(accumulator, 0, NULL, count, stream);
}

static Status gather(Launcher *launcher, const Array *array, uint64_t first, unsigned count,
                     void *out, CUstream stream) {
  if (!launcher) {
    array_gather(array, first, count, out);
    return OK;
  }
  Kernel *kernel;
  TRY(launcher_helper(launcher, "gather", array->type, &kernel));
  return kernel_launch(
      kernel, count / kernel->block_threads + 1, stream,
      (void *[]){(void *)&array->layout, (void *)&array->data, &first, &count, &out});
}

static Status add_gathered(Accumulator *accumulator, unsigned pass, const Array *array,
                           void *buffer, CUstream stream) {
  for (uint64_t first = 0, count; first < array->count; first += count) {
    count = MIN(array->count - first, GATHERED_BYTES / type_size(array->type));
    TRY(gather(accumulator->launcher, array, first, (unsigned)count, buffer, stream));
    TRY(accumulator_add(accumulator, pass, buffer, count, stream));
  }
  return OK;
}

Status accumulator_add_array(Accumulator *accumulator, unsigned pass, const Array *array,
                             CUstream stream) {
  if (array_is_dense(array))
    return accumulator_add(accumulator, pass, array->data, array->count, stream);
  Launcher *launcher = accumulator->launcher;
  size_t bytes = MIN(array->count * type_size(array->type), GATHERED_BYTES);
  if (!launcher) {
    void *buffer;
    TRY(memory_allocate(NULL, bytes, &buffer));
    return memory_free(NULL, buffer, add_gathered(accumulator, pass, array, buffer, NULL));
  }
  TRY(workspace_borrow(launcher, &launcher->gathered, bytes, stream));
  return workspace_return(
      &launcher->gathered, stream,
      add_gathered(accumulator, pass, array, launcher->gathered.memory, stream));
}

Status accumulator_destroy(Accumulator *accumulator, Status so_far) {
  so_far = search_destroy(&accumulator->search, so_far);
  so_far = memory_free(accumulator_device(accumulator), accumulator->inherited.store.own, so_far);
  so_far = memory_free(accumulator_device(accumulator), accumulator->column_states.own, so_far);
  return memory_free(
      accumulator_device(accumulator), accumulator->state,
      grouped_destroy(&accumulator->grouped, keyed_destroy(&accumulator->keyed, so_far)));
}
