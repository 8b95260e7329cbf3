// The running state of a job with cells. It grows with the data where its size is not known ahead:
// if the greatest key tells the number of groups, or if all the limbs that an f64 can reach would
// take much memory. Then each batch is surveyed first, which waits for the device.
#ifndef GPUPRIM_HOST_ENGINE_KEYED_H
#define GPUPRIM_HOST_ENGINE_KEYED_H

#include "host/engine/grouped.h"
#include "host/engine/team.h"

// Start from {job, launcher, state, shape}.
typedef struct {
  const Job *job;
  Launcher *launcher;   // NULL on the CPU
  void *state;          // of the whole array, from any earlier pass
  const Grouped *shape; // of the array, if it has axes

  bool is_begun, has_elements;
  bool finds_limbs; // by surveys
  Cells cells;
  Loan memory, store;
  uint64_t uncarried;     // elements
  uint64_t largest_batch; // it picks the kernel, so that the short end of a file compiles no other

  GroupSource source;
  uint64_t offset_count; // 0 until they are given
  Loan offsets;          // its own copy, unless a compute call reads the caller's
} Keyed;

// keyed.c: adding elements.

// They are of the job's type. A copy is kept for later batches, and is checked with the result.
typedef enum { OFFSETS_ON_HOST, OFFSETS_ON_BACKEND, OFFSETS_FOR_ONE_CALL } OffsetsPlace;
Status keyed_set_offsets(Keyed *keyed, const void *offsets, uint64_t count, OffsetsPlace place,
                         CUstream stream);
// As far as they are known.
Status keyed_group_shape(const Keyed *keyed, Shape *shape);
// Empties the cells, unless some elements have come.
Status keyed_begin(Keyed *keyed, CUstream stream);
// Makes the cells hold what a survey has found.
Status keyed_grow(Keyed *keyed, const uint64_t *survey, CUstream stream);
// Builds the kernels and gets the memory that keyed_add would.
Status keyed_prepare(Keyed *keyed, uint64_t count, CUstream stream);
// The batch has its data, its operands and its position; `count` may be more than it can say.
Status keyed_add(Keyed *keyed, Batch batch, uint64_t count, CUstream stream);
Status keyed_destroy(Keyed *keyed, Status so_far);

static inline size_t cells_words(const Cells *cells) {
  const Total *last = &cells->totals[cells->total_count - 1];
  return CELLS_HEADER_WORDS + (size_t)(last->plane + total_planes(*last)) * cells->pitch;
}

// element_groups.c

#define NO_GROUP UINT64_MAX

// For an op's `configure`: the macros of schedule/element_groups.cuh.
void element_groups_define(Job *job);
// Sets the axes of keyed->source, for a job that has any.
Status keyed_find_tiles(Keyed *keyed);
// As loader_read, for elements of a batch, and gives the group of each item. `*passed` starts from
// 0, and is kept for the next block.
void keyed_read(const Keyed *keyed, const Loader *loader, const Batch *batch, uint64_t begin,
                uint64_t end, uint64_t *passed, Items *items, uint64_t *groups);

// keyed_results.c

// The fields of all groups in the host's memory, merged over the team, after so many elements in
// all. Waits for `stream`. Free them even if this fails.
Status keyed_fetch(Keyed *keyed, const Team *team, uint64_t elements, CUstream stream,
                   Outputs *fields, uint64_t *outside);
// Into the backend's memory, where `outputs` has places for them. It gets places for those that
// others are derived from. On a GPU it is queued.
Status keyed_write(Keyed *keyed, Outputs *outputs, CUstream stream);
// Gives every rank the groups and the limbs that any has. `team` may be NULL.
Status keyed_agree(Keyed *keyed, const Team *team, CUstream stream);

// cell_launch.c, and cell_reference.c, which is the CPU backend and the reference.

// A survey goes to the batch's scratch. Without elements, the kernel is only built.
Status cells_launch(Keyed *keyed, int phase, Batch batch, CUstream stream);
Status cells_launch_carry(Keyed *keyed, CUstream stream);
Status cells_survey_on_cpu(const Keyed *keyed, const Batch *batch, uint64_t *survey);
Status cells_add_on_cpu(const Keyed *keyed, const Batch *batch);
// Both have the same layout.
void cells_merge(const Job *job, const Cells *cells, const uint64_t *other_words);

#endif
