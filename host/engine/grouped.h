// The running state of a job's groups, for one array or for several in a row. A group that is whole
// in a chunk goes straight to the fields. Only the groups of a slab that a chunk's end cuts wait in
// records, so memory grows with the fields, and not with the state.
#ifndef GPUPRIM_HOST_ENGINE_GROUPED_H
#define GPUPRIM_HOST_ENGINE_GROUPED_H

#include "host/array/boxes.h"
#include "host/engine/launcher.h"

typedef struct {
  uint64_t first, count; // elements
  uint64_t first_group, groups;
  size_t lengths_at; // in Grouped.lengths
  unsigned rank;
  bool is_fortran;
  bool is_skipped; // it lacks the job's axes, and has no groups
} GroupedArray;

// Start from {job, launcher, outputs.state}, which is the state of the whole array. For a job with
// cells it only keeps the shape.
typedef struct {
  const Job *job;
  Launcher *launcher; // NULL on the CPU

  Text arrays, lengths; // GroupedArrays, and their shapes
  uint64_t elements, groups;
  bool is_open_ended;      // its one array has an open shape
  uint64_t largest_slab;   // elements
  uint64_t most_records;   // that a slab has
  bool is_shared_by_ranks; // so the fields of other ranks' groups must be zero
  bool takes_quantiles;    // its boxes give those too, so every chunk must hold whole slabs

  Outputs outputs;           // where the groups' fields go
  bool is_begun, is_callers; // `outputs` is the caller's memory, and not `store`
  Loan store, records;
  Slab open; // whose groups have the records; its count is 0 if there is none
  bool has_open_start;
  // A slab that began in another rank's share, and ended in this one.
  Slab head;
  void *head_records;       // on the host
  const Operands *operands; // of what is being added
  Text queue;               // boxes to launch
  bool only_builds;         // adding makes the kernels and the memory ready, and does no more
} Grouped;

static inline size_t grouped_array_count(const Grouped *grouped) {
  return grouped->arrays.size / sizeof(GroupedArray);
}
static inline const GroupedArray *grouped_array(const Grouped *grouped, size_t index) {
  return (const GroupedArray *)grouped->arrays.data + index;
}
static inline const Device *grouped_device(const Grouped *grouped) {
  return grouped->launcher ? grouped->launcher->device : NULL;
}

// group_layout.c: which arrays there are.

// Forgets the arrays.
void grouped_clear(Grouped *grouped);
// INVALID, with nothing added, if the shape lacks the job's axes.
Status grouped_expect(Grouped *grouped, const Shape *shape);
// Elements that are read but belong to no group.
Status grouped_expect_skipped(Grouped *grouped, uint64_t count);
Status grouped_expect_like(Grouped *grouped, const Grouped *other);
void grouped_shape(const Grouped *grouped, const GroupedArray *array, Shape *shape);
void grouped_groups(const Grouped *grouped, const GroupedArray *array, Groups *groups);
// The array with that element, and the slab with it, numbered through all arrays.
const GroupedArray *grouped_array_with(const Grouped *grouped, uint64_t element);
Slab grouped_slab(const Grouped *grouped, uint64_t element);
// Where to cut near `element`: at the start of its slab, unless that is before `least`.
uint64_t grouped_boundary(const Grouped *grouped, uint64_t element, uint64_t least);
// The bytes that a chunk should hold at least, because less would cost more memory in records.
uint64_t grouped_least_chunk(const Grouped *grouped, bool is_chosen_by_user);

// group_memory.c

// Whether groups on that backend have values for the field in that slot.
bool groups_have_field(const Job *job, const Launcher *launcher, size_t slot);
// Makes loan->own hold so many bytes, or refuses so many groups by what they need, there or on the
// host.
Status groups_reserve(const Job *job, Launcher *launcher, Loan *loan, Wide bytes, Wide on_host,
                      const char *what, uint64_t groups);
// Gives the fields of so many groups memory in `store`. With `is_callers` only those get any that
// have none, and that others are derived from.
Status groups_place_fields(const Job *job, Launcher *launcher, Loan *store, uint64_t groups,
                           bool is_callers, Outputs *outputs);
// Gives the fields memory of its own, or the caller's. What cannot fit is refused with its size.
Status grouped_place_fields(Grouped *grouped, const Outputs *callers);
Status grouped_reserve_records(Grouped *grouped);
Status groups_zero(const Launcher *launcher, void *memory, size_t bytes, CUstream stream);
Status grouped_destroy(Grouped *grouped, Status so_far);
// The host's part of that, for when the device cannot be reached.
void grouped_abandon(Grouped *grouped);

// grouped.c: adding elements.

void grouped_reset(Grouped *grouped);
// Elements `first` to `first + count` of all arrays. They must follow those that came before.
Status grouped_add_chunk(Grouped *grouped, const void *data, uint64_t first, uint64_t count,
                         CUstream stream);
// The same for elements of one array, which `first` counts in. Some of the work waits for
// grouped_flush.
Status grouped_add_view(Grouped *grouped, const GroupedArray *array, View view, uint64_t first,
                        uint64_t count, CUstream stream);
Status grouped_flush(Grouped *grouped, CUstream stream);
// Brings the fields up to date with the records. More elements may follow.
Status grouped_settle(Grouped *grouped, CUstream stream);
// After that, or after the last flush: works out the fields that follow from others.
Status grouped_derive(Grouped *grouped, CUstream stream);

// Writes the fields of a slab's groups. Without records, they are empty.
void groups_finish_on_host(const Job *job, const Outputs *outputs, const char *records, Slab slab);

#endif
