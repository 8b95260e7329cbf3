#include "host/engine/grouped.h"

#include "host/engine/box_work.h"
#include "host/engine/op.h"
#include "host/engine/quantiles/boxes.h"
#include "host/engine/workspace.h"

#include <inttypes.h>
#include <stdlib.h>

enum { MOST_QUEUED_BOXES = 4096 };

// A Cutting whose boxes go to the records if it has any, and else to the fields.
typedef struct {
  Cutting cutting; // first, so that its address is the adding's
  Grouped *grouped;
  char *records;
  CUstream stream;
  int64_t groups_before; // those of the records
} Adding;

void grouped_reset(Grouped *grouped) {
  grouped->is_begun = false;
  grouped->open.count = grouped->head.count = grouped->queue.size = 0;
}

static Status launch_queue(Grouped *grouped, char *records, CUstream stream) {
  size_t count = grouped->queue.size / sizeof(Box);
  grouped->queue.size = 0;
  if (!count)
    return OK;
  if (grouped->launcher->device->context)
    TRY(workspace_update_table(grouped->launcher, grouped->job, stream));
  BoxLaunch launch = {.targets = {records, .outputs = grouped->outputs},
                      .only_builds = grouped->only_builds};
  return boxes_launch(grouped->job, grouped->launcher, (Box *)grouped->queue.data, count, &launch,
                      stream);
}

static Status launch_added(Cutting *cutting) {
  Adding *adding = (Adding *)cutting;
  return launch_queue(adding->grouped, adding->records, adding->stream);
}

static bool has_only_quantiles(const Grouped *grouped) {
  const JobQuantiles *quantiles = &grouped->job->quantiles;
  return quantiles->are_alone && (grouped->launcher || !quantiles->need_sizes);
}

static Status take_box(Cutting *cutting, const Box *cut) {
  Adding *adding = (Adding *)cutting;
  Box placed = *cut, *box = &placed;
  box->groups_before = adding->groups_before;
  Grouped *grouped = adding->grouped;
  const Job *job = grouped->job;
  const GroupOp *op = job->op->groups;
  if (grouped->takes_quantiles)
    TRY(grouped->launcher
            ? quantiles_launch_box(job, grouped->launcher, box, &grouped->outputs,
                                   grouped->only_builds, adding->stream)
            : quantiles_of_box_on_cpu(job, grouped->operands, box, &grouped->outputs));
  if (has_only_quantiles(grouped))
    return OK;
  if (!grouped->launcher)
    return box_reference(job, op, job->record_bytes, grouped->operands,
                         &(Targets){adding->records, .outputs = grouped->outputs}, box);
  if (op->launch_box)
    return op->launch_box(job, grouped->launcher, box,
                          &(Targets){adding->records, .outputs = grouped->outputs},
                          grouped->only_builds, adding->stream);
  text_append(&grouped->queue, box, sizeof *box);
  TRY(text_check(&grouped->queue));
  return grouped->queue.size < MOST_QUEUED_BOXES * sizeof *box ? OK : launch_added(cutting);
}

static Status cut(Adding *adding, uint64_t first, uint64_t count) {
  uint64_t most = adding->cutting.groups->size > MOST_IN_BOX ? MOST_IN_BOX : count;
  for (uint64_t done = 0; done < count; done += most)
    TRY(boxes_cut(&adding->cutting, first + done, MIN(count - done, most)));
  return OK;
}

void groups_finish_on_host(const Job *job, const Outputs *outputs, const char *records, Slab slab) {
  for (uint64_t i = 0; i < slab.groups; i++)
    job->op->groups->finish(job, outputs, records ? records + i * job->record_bytes : NULL,
                            slab.first_group + i);
}

static Status finish_slab(Grouped *grouped, const char *records, Slab slab, CUstream stream) {
  const Job *job = grouped->job;
  if (grouped->launcher)
    return job->op->groups->launch_finish(job, grouped->launcher, grouped->outputs, records, slab,
                                          stream);
  groups_finish_on_host(job, &grouped->outputs, records, slab);
  return OK;
}

static Status finish_empty(Grouped *grouped, const GroupedArray *array, CUstream stream) {
  return array->groups
             ? finish_slab(grouped, NULL, (Slab){.first_group = array->first_group, array->groups},
                           stream)
             : OK;
}

static Status begin(Grouped *grouped, CUstream stream) {
  const Job *job = grouped->job;
  if (grouped->is_begun || grouped->only_builds)
    return OK;
  bool is_additive = job->op->groups->is_additive;
  for (size_t slot = 0; slot < job->slot_count && (is_additive || grouped->is_shared_by_ranks);
       slot++)
    if (grouped->outputs.fields[slot])
      TRY(groups_zero(grouped->launcher, grouped->outputs.fields[slot],
                      grouped->groups * field_group_bytes(&job->fields[slot]), stream));
  for (size_t i = 0; i < grouped_array_count(grouped) && !is_additive; i++)
    if (!grouped_array(grouped, i)->count)
      TRY(finish_empty(grouped, grouped_array(grouped, i), stream));
  grouped->is_begun = true;
  return OK;
}

static Status close_slab(Grouped *grouped, CUstream stream) {
  Slab slab = grouped->open;
  size_t bytes = slab.groups * grouped->job->record_bytes;
  grouped->open.count = 0;
  if (grouped->has_open_start)
    return finish_slab(grouped, grouped->records.own, slab, stream);
  free(grouped->head_records);
  if (!(grouped->head_records = malloc(bytes)))
    return OUT_OF_MEMORY();
  grouped->head = slab;
  return memory_fetch(grouped_device(grouped), grouped->head_records, grouped->records.own, bytes,
                      stream);
}

// `slab` and `first` count within the array.
static Status add_to_records(Adding adding, const GroupedArray *array, Slab slab, uint64_t first,
                             uint64_t count) {
  Grouped *grouped = adding.grouped;
  TRY(launch_queue(grouped, NULL, adding.stream));
  if (grouped->launcher && !grouped->launcher->device->context)
    return cut(&adding, first, count);
  TRY(grouped_reserve_records(grouped));
  if (!grouped->open.count && !grouped->only_builds) {
    TRY(groups_zero(grouped->launcher, grouped->records.own,
                    slab.groups * grouped->job->record_bytes, adding.stream));
    grouped->open = (Slab){array->first + slab.first, slab.count,
                           array->first_group + slab.first_group, slab.groups};
    grouped->has_open_start = first == slab.first;
  }
  adding.records = grouped->records.own;
  adding.cutting.first_group = -(int64_t)slab.first_group;
  adding.groups_before = (int64_t)(array->first_group + slab.first_group);
  adding.cutting.end_region = launch_added;
  TRY(cut(&adding, first, count));
  if (grouped->only_builds)
    return finish_slab(grouped, NULL, (Slab){0}, adding.stream);
  return first + count == slab.first + slab.count ? close_slab(grouped, adding.stream) : OK;
}

Status grouped_add_view(Grouped *grouped, const GroupedArray *array, View view, uint64_t first,
                        uint64_t count, CUstream stream) {
  const Job *job = grouped->job;
  TRY(begin(grouped, stream));
  if (!count || array->is_skipped || (has_only_quantiles(grouped) && !grouped->takes_quantiles))
    return OK;
  Groups groups;
  grouped_groups(grouped, array, &groups);
  Adding adding = {{&groups, view, type_size(job->type), (int64_t)array->first_group,
                    job->needs_order, .take = take_box},
                   grouped,
                   .stream = stream};
  if (job->op->groups->is_additive || (count == groups.elements && groups.size <= MOST_IN_BOX))
    return cut(&adding, first, count);
  for (uint64_t end = first + count, stop; first < end; first = stop) {
    Slab slab = groups_slab(&groups, first);
    stop = MIN(end, slab.first + slab.count);
    if (stop - first < slab.count || groups.size > MOST_IN_BOX) {
      TRY(add_to_records(adding, array, slab, first, stop - first));
      continue;
    }
    stop = end == groups.elements ? end : groups_slab(&groups, end).first;
    TRY(cut(&adding, first, stop - first));
  }
  return OK;
}

Status grouped_flush(Grouped *grouped, CUstream stream) {
  TRY(begin(grouped, stream));
  return launch_queue(grouped, NULL, stream);
}

Status grouped_add_chunk(Grouped *grouped, const void *data, uint64_t first, uint64_t count,
                         CUstream stream) {
  if (count > grouped->elements - first)
    return FAIL(INVALID, "the input has more than the %" PRIu64 " elements of input.shape",
                grouped->elements);
  for (uint64_t at = first, end = first + count, stop; at < end; at = stop) {
    const GroupedArray *array = grouped_array_with(grouped, at);
    stop = MIN(end, array->first + array->count);
    View view = {data, NULL, first - array->first, data,
                 (const char *)data + count * type_size(grouped->job->type)};
    TRY(grouped_add_view(grouped, array, view, at - array->first, stop - at, stream));
  }
  return grouped_flush(grouped, stream);
}

Status grouped_settle(Grouped *grouped, CUstream stream) {
  TRY(grouped_flush(grouped, stream));
  if (!grouped->is_open_ended || grouped->job->op->groups->is_additive)
    return OK;
  return grouped->open.count ? finish_slab(grouped, grouped->records.own, grouped->open, stream)
                             : finish_empty(grouped, grouped_array(grouped, 0), stream);
}

Status grouped_derive(Grouped *grouped, CUstream stream) {
  const GroupOp *op = grouped->job->op->groups;
  return op->derive ? op->derive(grouped->job, grouped->launcher, &grouped->outputs,
                                 grouped->groups, stream)
                    : OK;
}
