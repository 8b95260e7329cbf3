#include "host/engine/array_output.h"

#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <stdlib.h>

enum { DEVICE_SLICE_BYTES = 1 << 30, HOST_SLICE_BYTES = 32 << 20, WIDEST_VECTOR = 16 };

static const ArrayFields *fields_of(const ArrayOutput *array) { return &array->plan->job.arrays; }

// The rows before this one come to the host.
static uint64_t wanted_end(const ArrayOutput *array) {
  return array->is_checked || array->is_written ? UINT64_MAX : array->held.most;
}

static uint64_t most_rows(const ArrayOutput *array, uint64_t items) {
  return fields_of(array)->is_sparse ? MIN(items, fields_of(array)->limit) : items;
}

// Where that array begins in a parcel of so many rows. Past the last is the parcel's end.
static size_t parcel_offset(const ArrayOutput *array, uint64_t rows, unsigned which) {
  size_t offset = sizeof(Share);
  for (unsigned i = 0; i < MIN(which, MOST_ARRAYS); i++)
    offset += (rows * array_row_bytes(fields_of(array), i) + 7) / 8 * 8;
  return offset;
}

static size_t parcel_bytes(const ArrayOutput *array, uint64_t rows) {
  return parcel_offset(array, MIN(rows, wanted_end(array)), fields_of(array)->count);
}

static Rows rows_in(const ArrayOutput *array, const void *parcel) {
  const Share *share = parcel;
  Rows rows = {share->first, share->count, {0}};
  for (unsigned i = 0; i < fields_of(array)->count; i++)
    rows.values[i] = (const char *)parcel + parcel_offset(array, rows.count, i);
  return rows;
}

static uint64_t slice_items(const ArrayOutput *array) {
  uint64_t bytes = config_count(array->plan->config, "input.chunk", DEVICE_SLICE_BYTES);
  uint64_t most_on_host = HOST_SLICE_BYTES / team_ranks(array->team);
  size_t row_bytes = arrays_row_bytes(fields_of(array));
  if ((Wide)wanted_end(array) * row_bytes > most_on_host || !array->plan->device)
    bytes = MIN(bytes, most_on_host);
  uint64_t items = MIN(MAX(bytes / (row_bytes ? row_bytes : 1), 1), BATCH_MAX_COUNT);
  if (most_rows(array, UINT64_MAX) <= items)
    return UINT64_MAX;
  return items > WIDEST_VECTOR ? items - items % WIDEST_VECTOR : items;
}

// Ranks gather equal parcels, so theirs have the greatest size from the start.
static Status allocate_parcels(ArrayOutput *array, uint64_t rows) {
  free(array->parcel);
  if (!(array->parcel = calloc(1, parcel_bytes(array, rows))))
    return OUT_OF_MEMORY();
  return array->team && !array->team->rank
             ? memory_allocate(NULL, array->team->ranks * parcel_bytes(array, rows),
                               &array->gathered)
             : OK;
}

Status array_output_open(ArrayOutput *array, Plan *plan, const gpuprim_run_options *options,
                         const Shape *shape, const Input *input) {
  const ArrayFields *fields = &plan->job.arrays;
  array->most_items = UINT64_MAX;
  if (!fields->count)
    return OK;
  uint64_t is_written = options->output != NULL;
  if (is_written && options->team && options->team->rank)
    return FAIL(INVALID, "only rank 0 writes %s", fields->items->name);
  TRY(team_unite(options->team, &is_written));
  *array = (ArrayOutput){plan, options->team, options->verify, is_written, .shape = *shape};
  if (plan->job.op->reads == READS_INPUT)
    TRY(held_open(&array->held, fields, shape, is_written, options->preview));
  array->most_items = slice_items(array);
  if (array->team)
    TRY(allocate_parcels(array, most_rows(array, array->most_items)));
  array->file = (ArrayFile){options->output, fields, &array->shape, .input = input};
  return options->output ? array_file_open(&array->file) : OK;
}

static Status free_places(const Device *device, Places *places, Status so_far) {
  for (size_t i = 0; i < MOST_ARRAYS; i++)
    so_far = memory_free(device, places->arrays[i], so_far);
  free(places->bounds);
  *places = (Places){0};
  return so_far;
}

static Status make_room(ArrayOutput *array, uint64_t rows) {
  Plan *plan = array->plan;
  TRY(free_places(NULL, &array->expected, free_places(plan->device, &array->made, OK)));
  for (unsigned i = 0; i < fields_of(array)->count; i++) {
    size_t bytes = rows * array_row_bytes(fields_of(array), i);
    TRY(memory_allocate(plan->device, bytes, &array->made.arrays[i]));
    if (array->is_checked && plan->device)
      TRY(workspace_poison(&plan->launcher, array->made.arrays[i], bytes));
    if (array->is_checked)
      TRY(memory_allocate(NULL, bytes, &array->expected.arrays[i]));
  }
  if (array->is_checked && fields_of(array)->has_bounds)
    TRY(memory_allocate(NULL, rows * sizeof(double), (void **)&array->expected.bounds));
  array->capacity = rows;
  return array->team ? OK : allocate_parcels(array, rows);
}

Status array_output_aim(ArrayOutput *array, uint64_t count, Accumulator *reference) {
  if (!array->plan)
    return OK;
  uint64_t rows = MAX(most_rows(array, count), 1);
  if (rows > array->capacity)
    TRY(make_room(array, rows));
  if (array->is_checked)
    TRY(accumulator_place(reference, array->expected, NULL));
  return accumulator_place(&array->plan->accumulator, array->made, array->plan->launcher.stream);
}

// Those that the accumulator has made of these items.
static Status find_rows(const ArrayOutput *array, const Accumulator *accumulator, Share items,
                        Share *rows) {
  RowCounts counts;
  *rows = items;
  if (fields_of(array)->is_sparse) {
    TRY(memory_fetch(accumulator_device(accumulator), &counts, accumulator->state, sizeof counts,
                     array->plan->launcher.stream));
    *rows =
        (Share){counts.before, most_rows(array, counts.count) - most_rows(array, counts.before)};
  }
  return OK;
}

static Status fetch(ArrayOutput *array, Share rows) {
  rows.count = MIN(rows.count, wanted_end(array) - MIN(rows.first, wanted_end(array)));
  *(Share *)array->parcel = rows;
  for (unsigned i = 0; rows.count && i < fields_of(array)->count; i++)
    TRY(memory_fetch(array->plan->device,
                     (char *)array->parcel + parcel_offset(array, rows.count, i),
                     array->made.arrays[i], rows.count * array_row_bytes(fields_of(array), i),
                     array->plan->launcher.stream));
  return OK;
}

static Status store(ArrayOutput *array, const void *parcel) {
  Rows rows = rows_in(array, parcel);
  if (array->file.output)
    TRY(array_file_write(&array->file, rows));
  return held_add(&array->held, rows);
}

// A round in which rank 0 takes a parcel from each. `*bytes` is 0 for a rank that has no more, and
// stays so only if none has.
static Status gather(ArrayOutput *array, uint64_t *bytes) {
  TRY(team_unite(array->team, bytes));
  *bytes = MIN(*bytes, parcel_bytes(array, most_rows(array, array->most_items)));
  if (*bytes)
    TRY(team_gather(array->team, array->parcel, *bytes, array->gathered));
  for (unsigned rank = 0; *bytes && array->gathered && rank < array->team->ranks; rank++)
    TRY(store(array, (const char *)array->gathered + rank * *bytes));
  return OK;
}

static bool is_gathered(const ArrayOutput *array) {
  return array->team && (array->is_written || array->held.most);
}

Status array_output_deliver(ArrayOutput *array, Share items, const Accumulator *reference) {
  if (!array->plan || !wanted_end(array))
    return OK;
  Share rows, expected;
  TRY(find_rows(array, &array->plan->accumulator, items, &rows));
  TRY(fetch(array, rows));
  if (array->is_checked) {
    TRY(find_rows(array, reference, items, &expected));
    findings_add(&array->findings, fields_of(array), rows_in(array, array->parcel), expected,
                 &array->expected);
  }
  if (is_gathered(array))
    return gather(array, &(uint64_t){parcel_bytes(array, ((Share *)array->parcel)->count)});
  return array->team ? OK : store(array, array->parcel);
}

Status array_output_drain(ArrayOutput *array) {
  for (uint64_t bytes = is_gathered(array); bytes;) {
    *(Share *)array->parcel = (Share){0};
    bytes = 0;
    TRY(gather(array, &bytes));
  }
  return OK;
}

Status array_output_describe(ArrayOutput *array, Result *result) {
  if (array->plan && !(array->team && array->team->rank))
    TRY(held_describe(&array->held, result));
  return array->is_checked
             ? findings_describe(&array->findings, fields_of(array), array->team, result)
             : OK;
}

Status array_output_close(ArrayOutput *array, Status so_far) {
  if (!array->plan)
    return so_far;
  so_far =
      free_places(NULL, &array->expected, free_places(array->plan->device, &array->made, so_far));
  free(array->parcel);
  free(array->gathered);
  held_free(&array->held);
  return array_file_close(&array->file, so_far);
}
