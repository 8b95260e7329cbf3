// From cells, or from those of a team, to the job's fields.
#include "host/array/offsets.h"
#include "host/base/pool.h"
#include "host/engine/group_results.h"
#include "host/engine/keyed.h"
#include "host/engine/op.h"

#include <stdlib.h>

typedef struct {
  const Job *job;
  Cells cells; // in the host's memory
  const Outputs *outputs;
} Finishing;

static Status finish_share(void *context, size_t share, uint64_t begin, uint64_t end) {
  (void)share;
  const Finishing *finishing = context;
  for (; begin < end; begin++)
    finishing->job->op->cells->finish(finishing->job, finishing->outputs, &finishing->cells,
                                      (unsigned)begin);
  return OK;
}

static Status finish_on_host(Finishing finishing) {
  unsigned count = finishing.cells.cells;
  return pool_run(pool_shares(count, ELEMENTS_WORTH_A_THREAD / 16), count, finish_share,
                  &finishing);
}

static Status check_offsets(const Keyed *keyed, uint64_t elements, CUstream stream) {
  const Job *job = keyed->job;
  if (job->grouping.kind != BY_OFFSETS)
    return OK;
  size_t bytes = keyed->offset_count * type_size(job->input.offset_type);
  void *copy;
  TRY(memory_allocate(NULL, bytes, &copy));
  Status status =
      memory_fetch(grouped_device(keyed->shape), copy, keyed->source.offsets, bytes, stream);
  if (status == OK)
    status = offsets_check(job->grouping.setting, job->input.offset_type, copy, keyed->offset_count,
                           elements);
  return memory_free(NULL, copy, status);
}

static void merge_surveys(const void *context, void *into, const void *other) {
  (void)context;
  for (size_t i = 0; i < SURVEY_WORDS; i++)
    ((uint64_t *)into)[i] = MAX(((uint64_t *)into)[i], ((const uint64_t *)other)[i]);
}

Status keyed_agree(Keyed *keyed, const Team *team, CUstream stream) {
  TRY(keyed_begin(keyed, stream));
  if (!team || !keyed->finds_limbs)
    return OK;
  const Cells *cells = &keyed->cells;
  uint64_t survey[SURVEY_WORDS] = {cells->groups};
  for (size_t i = 0; i < cells->total_count; i++)
    if (cells->totals[i].limbs) {
      survey[1 + 2 * i] = ~(32U * cells->totals[i].first_limb);
      survey[2 + 2 * i] = 32 * ((uint64_t)cells->totals[i].first_limb + cells->totals[i].limbs - 1);
    }
  TRY(team_combine(team, survey, sizeof survey, merge_surveys, NULL));
  return keyed_grow(keyed, survey, stream);
}

static void merge_cells(const void *context, void *into, const void *other) {
  const Finishing *finishing = context;
  Cells cells = finishing->cells;
  cells.words = into;
  cells_merge(finishing->job, &cells, other);
}

// Ranks may have left different room in their planes, so the copy has none.
static Status copy_to_host(const Keyed *keyed, const Cells *copy, CUstream stream) {
  const Device *device = grouped_device(keyed->shape);
  const Cells *cells = &keyed->cells;
  if (cells->pitch == copy->pitch)
    return memory_fetch(device, copy->words, cells->words, cells_words(copy) * sizeof(uint64_t),
                        stream);
  TRY(memory_fetch(device, copy->words, cells->words, CELLS_HEADER_WORDS * sizeof(uint64_t),
                   stream));
  for (unsigned plane = 0; cell_word(copy, plane, 0) < copy->words + cells_words(copy); plane++)
    TRY(memory_fetch(device, cell_word(copy, plane, 0), cell_word(cells, plane, 0),
                     cells->cells * sizeof(uint64_t), stream));
  return OK;
}

static Status bring_to_host(const Keyed *keyed, const Team *team, CUstream stream, Loan *copy,
                            Finishing *finishing) {
  Cells *cells = &finishing->cells;
  if (!keyed->launcher && !team)
    return OK;
  cells->pitch = cells->cells;
  size_t bytes = cells_words(cells) * sizeof(uint64_t);
  TRY(groups_reserve(keyed->job, NULL, copy, bytes, bytes, "running totals", cells->groups));
  cells->words = copy->own;
  TRY(copy_to_host(keyed, cells, stream));
  for (unsigned cell = 0; team && cell < cells->cells; cell++)
    cell_carry(cells, cell);
  return team_combine(team, cells->words, bytes, merge_cells, finishing);
}

Status keyed_fetch(Keyed *keyed, const Team *team, uint64_t elements, CUstream stream,
                   Outputs *fields, uint64_t *outside) {
  *fields = (Outputs){0};
  TRY(keyed_begin(keyed, stream));
  TRY(check_offsets(keyed, elements, stream));
  TRY(keyed_agree(keyed, team, stream));
  Finishing finishing = {keyed->job, keyed->cells, fields};
  Loan copy = {0};
  Status status = bring_to_host(keyed, team, stream, &copy, &finishing);
  if (status == OK)
    status = outputs_allocate(keyed->job, keyed->cells.groups, fields);
  if (status == OK)
    status = finish_on_host(finishing);
  *outside = status == OK ? *finishing.cells.words : 0;
  free(copy.own);
  return status;
}

Status keyed_write(Keyed *keyed, Outputs *outputs, CUstream stream) {
  const Job *job = keyed->job;
  int slot = job->totals.outside_slot;
  TRY(keyed_begin(keyed, stream));
  if (slot >= 0 && outputs->fields[slot])
    TRY(memory_copy(grouped_device(keyed->shape), outputs->fields[slot], keyed->cells.words,
                    sizeof(uint64_t), stream));
  if (!keyed->cells.cells)
    return OK;
  TRY(groups_place_fields(job, keyed->launcher, &keyed->store, keyed->cells.groups, true, outputs));
  return keyed->launcher
             ? job->op->cells->launch_finish(job, keyed->launcher, outputs, &keyed->cells, stream)
             : finish_on_host((Finishing){job, keyed->cells, outputs});
}
