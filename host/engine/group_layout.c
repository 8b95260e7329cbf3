// The arrays of a Grouped, and where their slabs lie.
#include "host/engine/grouped.h"
#include "host/engine/op.h"

void grouped_clear(Grouped *grouped) {
  grouped->arrays.size = grouped->lengths.size = 0;
  grouped->elements = grouped->groups = grouped->largest_slab = grouped->most_records = 0;
  grouped->is_open_ended = grouped->is_shared_by_ranks = grouped->is_callers =
      grouped->takes_quantiles = false;
  grouped_reset(grouped);
}

static Status append(Grouped *grouped, GroupedArray array) {
  array.first = grouped->elements;
  array.first_group = grouped->groups;
  if (array.count > INT64_MAX - grouped->elements || array.groups > INT64_MAX - grouped->groups)
    return FAIL(INVALID, "the arrays have 2^63 elements or groups, or more");
  text_append(&grouped->arrays, &array, sizeof array);
  TRY(text_check(&grouped->arrays));
  grouped->elements += array.count;
  grouped->groups += array.groups;
  return OK;
}

Status grouped_expect(Grouped *grouped, const Shape *shape) {
  Groups groups;
  TRY(groups_of(&groups, &grouped->job->grouping, shape));
  size_t lengths_at = grouped->lengths.size / sizeof(uint64_t);
  text_append(&grouped->lengths, shape->lengths, shape->rank * sizeof(uint64_t));
  TRY(text_check(&grouped->lengths));
  grouped->is_open_ended = shape_is_open(shape);
  Slab slab = groups.elements ? groups_slab(&groups, 0) : (Slab){0};
  grouped->largest_slab = MAX(grouped->largest_slab, slab.count);
  grouped->most_records = MAX(grouped->most_records, slab.groups);
  return append(grouped, (GroupedArray){.count = groups.elements,
                                        .groups = groups.count,
                                        lengths_at,
                                        shape->rank,
                                        shape->is_fortran,
                                        false});
}

Status grouped_expect_skipped(Grouped *grouped, uint64_t count) {
  return append(grouped, (GroupedArray){.count = count, .is_skipped = true});
}

Status grouped_expect_like(Grouped *grouped, const Grouped *other) {
  for (size_t i = 0; i < grouped_array_count(other); i++) {
    const GroupedArray *array = grouped_array(other, i);
    Shape shape;
    grouped_shape(other, array, &shape);
    TRY(array->is_skipped ? grouped_expect_skipped(grouped, array->count)
                          : grouped_expect(grouped, &shape));
  }
  grouped->is_shared_by_ranks = other->is_shared_by_ranks;
  return OK;
}

void grouped_shape(const Grouped *grouped, const GroupedArray *array, Shape *shape) {
  shape_set(shape, array->rank,
            array->rank ? (const uint64_t *)grouped->lengths.data + array->lengths_at : NULL);
  shape->is_fortran = array->is_fortran;
}

void grouped_groups(const Grouped *grouped, const GroupedArray *array, Groups *groups) {
  Shape shape;
  grouped_shape(grouped, array, &shape);
  // The shape has passed this before.
  (void)groups_of(groups, &grouped->job->grouping, &shape);
}

const GroupedArray *grouped_array_with(const Grouped *grouped, uint64_t element) {
  const GroupedArray *array = grouped_array(grouped, 0);
  for (size_t left = grouped_array_count(grouped); left > 1; left -= left / 2)
    array += array[left / 2].first <= element ? left / 2 : 0;
  return array;
}

Slab grouped_slab(const Grouped *grouped, uint64_t element) {
  const GroupedArray *array = grouped_array_with(grouped, element);
  if (element >= grouped->elements || array->is_skipped)
    return (Slab){.first = element, .count = 1};
  Groups groups;
  grouped_groups(grouped, array, &groups);
  Slab slab = groups_slab(&groups, element - array->first);
  slab.first += array->first;
  slab.first_group += array->first_group;
  return slab;
}

uint64_t grouped_boundary(const Grouped *grouped, uint64_t element, uint64_t least) {
  uint64_t start = grouped_array_count(grouped) ? grouped_slab(grouped, element).first : element;
  return start >= least ? start : element;
}

// A chunk as large as the records also brings many elements for each time that a record is touched.
uint64_t grouped_least_chunk(const Grouped *grouped, bool is_chosen_by_user) {
  const Job *job = grouped->job;
  if (!grouped->most_records || job->op->groups->is_additive)
    return 0;
  Wide slab = (Wide)grouped->largest_slab * type_size(job->type),
       records = (Wide)grouped->most_records * job->record_bytes;
  if (grouped->takes_quantiles)
    return (uint64_t)slab;
  return is_chosen_by_user && slab > records ? 0 : (uint64_t)MIN(MIN(slab, records), INT64_MAX);
}
