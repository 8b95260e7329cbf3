#include "host/engine/keyed.h"

#include "host/engine/op.h"
#include "host/engine/workspace.h"

#include <inttypes.h>

enum { MANY_LIMBS = 24, MOST_UNSURVEYED_BYTES = 256 << 20 };

static const Device *device_of(const Keyed *keyed) {
  return keyed->launcher ? keyed->launcher->device : NULL;
}

static bool is_capturing(const Keyed *keyed) {
  return keyed->launcher && keyed->launcher->captures.is_capturing;
}

Status keyed_set_offsets(Keyed *keyed, const void *offsets, uint64_t count, OffsetsPlace place,
                         CUstream stream) {
  size_t bytes = count * type_size(keyed->job->input.offset_type);
  if (place != OFFSETS_FOR_ONE_CALL) {
    TRY(workspace_reserve(keyed->launcher, &keyed->offsets, bytes));
    TRY((place == OFFSETS_ON_HOST ? memory_put : memory_copy)(device_of(keyed), keyed->offsets.own,
                                                              offsets, bytes, stream));
  }
  keyed->source.offsets = place == OFFSETS_FOR_ONE_CALL ? offsets : keyed->offsets.own;
  keyed->offset_count = count;
  return OK;
}

Status keyed_group_shape(const Keyed *keyed, Shape *shape) {
  const Job *job = keyed->job;
  const Grouping *grouping = &job->grouping;
  if (job_has_axes(job) ? !grouped_array_count(keyed->shape)
                        : grouping->kind == BY_OFFSETS && !keyed->offset_count)
    return FAIL(INVALID, "the shape of the groups is not known: update the plan first");
  if (job_has_axes(job)) {
    Groups groups;
    grouped_groups(keyed->shape, grouped_array(keyed->shape, 0), &groups);
    *shape = groups.shape;
    return OK;
  }
  uint64_t count = grouping->kind == BY_OFFSETS ? keyed->offset_count - 1
                   : grouping->count            ? grouping->count->value.count
                   : keyed->is_begun            ? keyed->cells.groups
                                                : 0;
  shape_set(shape, job_has_groups(job), &count);
  return OK;
}

static Status set_groups(const Job *job, uint64_t groups, Cells *cells) {
  if ((Wide)groups * job->totals.group_cells > MOST_CELLS)
    return REFUSE(job->grouping.setting, "that is %s%" PRIu64 " groups, and there can be %u%s",
                  groups >> 62 ? "over " : "", groups, MOST_CELLS / job->totals.group_cells,
                  job_finds_groups(job)
                      ? ": with a line such as groups = 1000, greater keys are counted as outside; "
                        "a table's column can be read as names, with cells = text in [input.NAME]"
                      : "");
  cells->groups = (unsigned)groups;
  cells->cells = cells->groups * job->totals.group_cells;
  return OK;
}

static void number_planes(Cells *cells) {
  for (unsigned i = 0, plane = 0; i < cells->total_count; plane += total_planes(cells->totals[i++]))
    cells->totals[i].plane = (unsigned short)plane;
}

static Status reserve(const Keyed *keyed, Loan *memory, Cells *cells) {
  number_planes(cells);
  Wide bytes = (Wide)cells_words(cells) * sizeof(uint64_t);
  TRY(groups_reserve(keyed->job, keyed->launcher, memory, bytes, keyed->launcher ? 0 : bytes,
                     "running totals", cells->groups));
  cells->words = memory->own;
  return OK;
}

static Status lay_out(Keyed *keyed) {
  const Job *job = keyed->job;
  Cells *cells = &keyed->cells;
  Shape shape;
  TRY(keyed_group_shape(keyed, &shape));
  TRY(set_groups(job, shape_count(&shape, 0), cells));
  if (job_has_axes(job))
    TRY(keyed_find_tiles(keyed));
  cells->pitch = cells->cells;
  cells->total_count = job->totals.count;
  memcpy(cells->totals, job->totals.items, cells->total_count * sizeof(Total));
  number_planes(cells);
  bool has_many_limbs = false;
  for (unsigned i = 0; i < cells->total_count; i++)
    has_many_limbs |= cells->totals[i].limbs > MANY_LIMBS;
  keyed->finds_limbs =
      job_finds_groups(job) || (has_many_limbs && !is_capturing(keyed) &&
                                cells_words(cells) * sizeof(uint64_t) > MOST_UNSURVEYED_BYTES);
  for (unsigned i = 0; keyed->finds_limbs && i < cells->total_count; i++)
    cells->totals[i].limbs = 0;
  return reserve(keyed, &keyed->memory, cells);
}

Status keyed_begin(Keyed *keyed, CUstream stream) {
  if (keyed->is_begun)
    return OK;
  TRY(lay_out(keyed));
  TRY(groups_zero(keyed->launcher, keyed->cells.words,
                  cells_words(&keyed->cells) * sizeof(uint64_t), stream));
  keyed->is_begun = true;
  keyed->has_elements = false;
  keyed->uncarried = 0;
  return OK;
}

static Status carry(Keyed *keyed, CUstream stream) {
  keyed->uncarried = 0;
  if (keyed->launcher)
    return cells_launch_carry(keyed, stream);
  for (unsigned cell = 0; cell < keyed->cells.cells; cell++)
    cell_carry(&keyed->cells, cell);
  return OK;
}

// `widest` has all the limbs that it can need.
static Total widened(Total total, Total widest, const uint64_t *found) {
  if (!widest.limbs || !found[1])
    return total;
  unsigned first = MAX((unsigned)~found[0] / 32, widest.first_limb),
           end = MIN(limbs_end((unsigned)found[1] - 1), (unsigned)widest.first_limb + widest.limbs);
  if (total.limbs) {
    first = MIN(first, total.first_limb);
    end = MAX(end, (unsigned)total.first_limb + total.limbs);
  }
  total.first_limb = (unsigned char)first;
  total.limbs = (unsigned char)(end - first);
  return total;
}

static Status move_planes(const Keyed *keyed, const Cells *to, CUstream stream) {
  const Cells *from = &keyed->cells;
  TRY(groups_zero(keyed->launcher, to->words, cells_words(to) * sizeof(uint64_t), stream));
  TRY(memory_copy(device_of(keyed), to->words, from->words, sizeof(uint64_t), stream));
  for (unsigned i = 0; from->cells && i < from->total_count; i++) {
    const Total old = from->totals[i], new = to->totals[i];
    for (unsigned plane = 0; plane < total_planes(old); plane++)
      TRY(memory_copy(
          device_of(keyed),
          cell_word(to, new.plane + plane + (plane ? old.first_limb - new.first_limb : 0), 0),
          cell_word(from, old.plane + plane, 0), from->cells * sizeof(uint64_t), stream));
  }
  return OK;
}

Status keyed_grow(Keyed *keyed, const uint64_t *survey, CUstream stream) {
  const Job *job = keyed->job;
  Cells *cells = &keyed->cells, grown = *cells;
  if (job_finds_groups(job))
    TRY(set_groups(job, MAX(*survey, cells->groups), &grown));
  for (unsigned i = 0; i < grown.total_count; i++)
    grown.totals[i] = widened(grown.totals[i], job->totals.items[i], survey + 1 + 2 * (size_t)i);
  if (grown.cells <= cells->pitch &&
      memcmp(grown.totals, cells->totals, sizeof grown.totals) == 0) {
    *cells = grown;
    return OK;
  }
  // Doubling bounds the copies, if the keys keep rising.
  if (grown.cells > cells->pitch)
    grown.pitch = (unsigned)MAX(grown.cells, MIN(2 * (uint64_t)cells->pitch, MOST_CELLS));
  if (!keyed->has_elements) {
    TRY(reserve(keyed, &keyed->memory, &grown));
    *cells = grown;
    return groups_zero(keyed->launcher, cells->words, cells_words(cells) * sizeof(uint64_t),
                       stream);
  }
  Loan memory = {0};
  Status status = reserve(keyed, &memory, &grown);
  if (status == OK)
    status = move_planes(keyed, &grown, stream);
  if (status != OK)
    return memory_free(device_of(keyed), memory.own, status);
  status = workspace_release(keyed->launcher, &keyed->memory);
  keyed->memory = memory;
  *cells = grown;
  return status == OK ? carry(keyed, stream) : status;
}

static Status survey_on_gpu(Keyed *keyed, Batch batch, uint64_t *survey, CUstream stream) {
  enum { BYTES = SURVEY_WORDS * sizeof(uint64_t) };
  Launcher *launcher = keyed->launcher;
  if (is_capturing(keyed))
    return FAIL(INVALID, "a graph cannot wait for the groups to be sized: give `groups`, and reset "
                         "the plan inside the capture");
  TRY(workspace_borrow(launcher, &launcher->scratch, BYTES, stream));
  batch.scratch = launcher->scratch.memory;
  Status status = groups_zero(launcher, batch.scratch, BYTES, stream);
  if (status == OK)
    status = cells_launch(keyed, PHASE_SURVEY, batch, stream);
  if (status == OK)
    status = memory_fetch(launcher->device, survey, batch.scratch, BYTES, stream);
  return workspace_return(&launcher->scratch, stream, status);
}

static bool locates(const Job *job) {
  bool any = false;
  for (unsigned i = 0; i < job->totals.count; i++)
    any |= job->totals.items[i].kind == TOTAL_LEAST || job->totals.items[i].kind == TOTAL_GREATEST;
  return any;
}

static Status add_batch(Keyed *keyed, Batch batch, CUstream stream) {
  if (keyed->finds_limbs) {
    uint64_t survey[SURVEY_WORDS] = {0};
    TRY(keyed->launcher ? survey_on_gpu(keyed, batch, survey, stream)
                        : cells_survey_on_cpu(keyed, &batch, survey));
    TRY(keyed_grow(keyed, survey, stream));
  }
  // A graph may be launched any number of times.
  if (keyed->uncarried + batch.count > MOST_BETWEEN_CARRIES ||
      (is_capturing(keyed) && !batch.fresh))
    TRY(carry(keyed, stream));
  keyed->uncarried += batch.count;
  keyed->has_elements = true;
  if (!keyed->launcher)
    return cells_add_on_cpu(keyed, &batch);
  TRY(cells_launch(keyed, PHASE_ADD, batch, stream));
  return locates(keyed->job) ? cells_launch(keyed, PHASE_LOCATE, batch, stream) : OK;
}

static void expect_batch(Keyed *keyed, uint64_t count) {
  keyed->largest_batch =
      MAX(keyed->is_begun && keyed->has_elements ? keyed->largest_batch : 0, count);
}

Status keyed_prepare(Keyed *keyed, uint64_t count, CUstream stream) {
  const Job *job = keyed->job;
  expect_batch(keyed, count);
  if (!keyed->launcher->device->context) {
    // The kernels depend on the number of cells, as far as the config tells it.
    const Setting *groups = job->grouping.count;
    TRY(set_groups(job, groups ? groups->value.count : 1, &keyed->cells));
    return cells_launch(keyed, PHASE_ADD, (Batch){0}, stream);
  }
  if (!keyed->is_begun)
    TRY(lay_out(keyed));
  if (keyed->finds_limbs)
    TRY(cells_launch(keyed, PHASE_SURVEY, (Batch){0}, stream));
  if (!job_finds_groups(job))
    TRY(cells_launch(keyed, PHASE_ADD, (Batch){0}, stream));
  return locates(job) ? cells_launch(keyed, PHASE_LOCATE, (Batch){0}, stream) : OK;
}

Status keyed_add(Keyed *keyed, Batch batch, uint64_t count, CUstream stream) {
  const Job *job = keyed->job;
  batch.fresh = !keyed->is_begun;
  batch.state = keyed->state;
  expect_batch(keyed, count);
  TRY(keyed_begin(keyed, stream));
  if (job_has_axes(job) && count > keyed->shape->elements - batch.first)
    return FAIL(INVALID, "the input has more than the %" PRIu64 " elements of input.shape",
                keyed->shape->elements);
  for (; count; count -= batch.count, batch.fresh = false) {
    batch.count = (unsigned)MIN(count, MOST_BETWEEN_CARRIES);
    TRY(add_batch(keyed, batch, stream));
    batch.data = (const char *)batch.data + batch.count * type_size(job->type);
    batch.first += batch.count;
  }
  return OK;
}

Status keyed_destroy(Keyed *keyed, Status so_far) {
  void *owned[] = {keyed->memory.own, keyed->store.own, keyed->offsets.own};
  for (size_t i = 0; i < LENGTH(owned); i++)
    so_far = memory_free(device_of(keyed), owned[i], so_far);
  return so_far;
}
