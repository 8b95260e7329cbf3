#include "host/engine/group_results.h"

#include "host/array/array.h"
#include "host/engine/op.h"

#include <inttypes.h>
#include <stdlib.h>

enum { SHARES_TO_A_SLAB = 4 };

static uint64_t share_start(const Grouped *grouped, const Team *team, unsigned rank,
                            uint64_t count) {
  if (rank == team_ranks(team))
    return count;
  uint64_t even = team_share_of(team, rank, count).first;
  uint64_t least =
      grouped->takes_quantiles ? 0 : even - count / team_ranks(team) / SHARES_TO_A_SLAB;
  return rank ? grouped_boundary(grouped, even, least) : 0;
}

Share grouped_share(const Grouped *grouped, const Team *team, unsigned rank, uint64_t count) {
  uint64_t first = share_start(grouped, team, rank, count);
  return (Share){first, share_start(grouped, team, rank + 1, count) - first};
}

Status grouped_check_filled(const Grouped *grouped, uint64_t count) {
  if (count == grouped->elements)
    return OK;
  Shape shape;
  grouped_shape(grouped, grouped_array(grouped, 0), &shape);
  if (grouped->is_open_ended && count % shape_count(&shape, 1) == 0)
    return OK;
  error_format("%" PRIu64 " elements do not fill the shape %s", count, shape_text(&shape).text);
  const Setting *setting = config_find(grouped->job->config, "input.shape");
  if (setting)
    setting_blame(setting);
  return INVALID;
}

// So many records that ranks merge.
typedef struct {
  const Job *job;
  size_t count;
} Exchange;

static void merge_records(const void *context, void *into, const void *other) {
  const Exchange *exchange = context;
  const Job *job = exchange->job;
  for (size_t i = 0; i < exchange->count; i++)
    job->op->groups->merge(job, (char *)into + i * job->record_bytes,
                           (const char *)other + i * job->record_bytes);
}

static Status combine(const Team *team, const Job *job, char *records, uint64_t count) {
  size_t size = job->record_bytes, most = MAX(MOST_EXCHANGED_BYTES / size, 1);
  for (uint64_t done = 0; team && done < count; done += most) {
    Exchange exchange = {job, MIN(count - done, most)};
    TRY(team_combine(team, records + done * size, exchange.count * size, merge_records, &exchange));
  }
  return OK;
}

static Status finish_together(const Grouped *grouped, const Team *team, Slab slab, char *records,
                              CUstream stream, const Outputs *fields) {
  const Job *job = grouped->job;
  size_t bytes = slab.groups * job->record_bytes;
  if (grouped->head.count && grouped->head.first == slab.first)
    memcpy(records, grouped->head_records, bytes);
  else if (grouped->open.count && grouped->open.first == slab.first)
    TRY(memory_fetch(grouped_device(grouped), records, grouped->records.own, bytes, stream));
  TRY(combine(team, job, records, slab.groups));
  groups_finish_on_host(job, fields, records, slab);
  return OK;
}

// Every rank knows which slabs the shares cut, and brings what it has of each.
static Status finish_cut_slabs(const Grouped *grouped, const Team *team, CUstream stream,
                               const Outputs *fields) {
  uint64_t done = 0;
  for (unsigned rank = 1; rank < team_ranks(team); rank++) {
    uint64_t start = share_start(grouped, team, rank, grouped->elements);
    Slab slab = grouped_slab(grouped, start);
    if (slab.first == start || slab.first < done)
      continue;
    done = slab.first + slab.count;
    char *records = calloc(slab.groups, grouped->job->record_bytes);
    Status status =
        records ? finish_together(grouped, team, slab, records, stream, fields) : OUT_OF_MEMORY();
    free(records);
    TRY(status);
  }
  return OK;
}

// Every rank has written the groups of arrays without elements, so their sums are wrong.
static void finish_empty_arrays(const Grouped *grouped, const Outputs *fields) {
  for (size_t i = 0; i < grouped_array_count(grouped); i++) {
    const GroupedArray *array = grouped_array(grouped, i);
    if (!array->count)
      groups_finish_on_host(grouped->job, fields, NULL,
                            (Slab){.first_group = array->first_group, array->groups});
  }
}

Status outputs_allocate(const Job *job, uint64_t groups, Outputs *fields) {
  *fields = (Outputs){0};
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (groups_have_field(job, NULL, slot) &&
        !(fields->fields[slot] = calloc(MAX(groups * field_group_bytes(&job->fields[slot]), 1), 1)))
      return OUT_OF_MEMORY();
  return OK;
}

Status grouped_fetch(Grouped *grouped, const Team *team, CUstream stream, Outputs *fields) {
  const Job *job = grouped->job;
  TRY(outputs_allocate(job, grouped->groups, fields));
  TRY(grouped_settle(grouped, stream));
  for (size_t slot = 0; slot < job->slot_count; slot++) {
    size_t bytes =
        fields->fields[slot] ? grouped->groups * field_group_bytes(&job->fields[slot]) : 0;
    if (bytes && groups_have_field(job, grouped->launcher, slot))
      TRY(memory_fetch(grouped_device(grouped), fields->fields[slot], grouped->outputs.fields[slot],
                       bytes, stream));
    // A group's field is zero in the ranks that do not have it, so adding words merges any field.
    TRY(team_add(team, fields->fields[slot], bytes / sizeof(uint64_t)));
  }
  if (!team || job->op->groups->is_additive)
    return OK;
  finish_empty_arrays(grouped, fields);
  return finish_cut_slabs(grouped, team, stream, fields);
}

// The groups of an array in Fortran order are in that order too.
static void *copy_groups(const char *values, const Shape *groups, size_t each) {
  uint64_t count = shape_count(groups, 0);
  char *copy = malloc(MAX(count * each, 1));
  if (copy && !groups->is_fortran)
    return memcpy(copy, values, count * each);
  Array stored;
  array_from_fortran(&stored, U8, NULL, groups);
  for (uint64_t i = 0; copy && i < count; i++)
    memcpy(copy + i * each, values + (size_t)layout_offset(&stored.layout, i) * each, each);
  return copy;
}

// `own` gets the range's part of every field. The result takes those that it shows.
static Status take_fields(const Job *job, GroupRange range, Outputs *fields, Outputs *shared,
                          Outputs *own, Result *result) {
  for (size_t slot = 0; slot < job->slot_count; slot++) {
    const Field *declared = &job->fields[slot];
    void **from = declared->is_shared ? &shared->fields[slot] : &fields->fields[slot],
         *values = *from;
    if (!declared->name)
      continue;
    size_t each = field_group_bytes(declared);
    if ((range.are_all && !range.shape->is_fortran) || declared->is_shared)
      *from = NULL;
    else if (!(values = copy_groups((char *)values + range.first * each, range.shape, each)))
      return OUT_OF_MEMORY();
    if (declared->use == SHOWN)
      TRY(result_adopt(result, declared, range.shape, values));
    own->fields[slot] = values;
  }
  return OK;
}

Status groups_fill_result(const Job *job, GroupRange range, Outputs *fields, Outputs *shared,
                          Result *result) {
  const GroupOp *op = job->op->groups;
  uint64_t groups = shape_count(range.shape, 0);
  Outputs own = {.state = shared->state, .count = result->info.elements};
  Status status = take_fields(job, range, fields, shared, &own, result);
  if (status == OK && op->derive)
    status = op->derive(job, NULL, &own, groups, NULL);
  if (status == OK)
    status = op->annotate(job, &own, groups, result);
  for (size_t slot = 0; slot < job->slot_count; slot++)
    if (job->fields[slot].use != SHOWN)
      free(own.fields[slot]);
  return status; // NOLINT(clang-analyzer-unix.Malloc): both loops go over the same slots
}

void outputs_free(Outputs *fields) {
  for (size_t slot = 0; slot < MOST_FIELDS; slot++)
    free(fields->fields[slot]);
}
