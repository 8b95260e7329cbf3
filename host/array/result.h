// A result's fields: how they are declared, and their values on the host.
#ifndef GPUPRIM_HOST_ARRAY_RESULT_H
#define GPUPRIM_HOST_ARRAY_RESULT_H

#include "host/array/shape.h"
#include "host/base/number.h"
#include "host/base/warnings.h"
#include "host/config/option.h"
#include "kernels/common/outputs.h"

#define NULL_WHOLE (-((Wide)1 << 126) * 2) // the least I128

enum { MOST_OWN_RANK = 4 };

// It is known before the run. Results, files and the caller's device memory are all laid out by it.
typedef struct {
  const char *name;
  int type; // a GPUPRIM_FIELD_ type
  unsigned rank;
  uint64_t shape[MOST_OWN_RANK];
  const char *exact_of; // the field whose member `exact` this is on the host; such a one comes last
  // These matter if there are groups. A field has their shape in front of its own, unless it is
  // shared.
  bool is_shared;
  bool feeds_others; // GroupOp.derive reads it, so it needs memory even if it is not asked for
  bool is_inherited; // an earlier stage has found it
  int meaning;       // a GPUPRIM_MEANS_ value
  enum { SHOWN, HIDDEN, HIDDEN_ON_CPU_ALONE } use; // a hidden field is only for `annotate`
} Field;

// The type of a field that holds values of this one.
static inline int field_type_of(Type type) {
  return type_is_real(type) ? GPUPRIM_FIELD_F64 : GPUPRIM_FIELD_I128;
}
// The same in 8 bytes.
static inline int field_type_of_lanes(Type type) {
  return type_is_real(type)     ? GPUPRIM_FIELD_F64
         : type_is_signed(type) ? GPUPRIM_FIELD_I64
                                : GPUPRIM_FIELD_U64;
}
enum { MOST_FIELD_RANK = MOST_RANK + MOST_OWN_RANK };
// It has no values yet. `groups` may be NULL. The lengths of its axes go to `axes`.
gpuprim_field field_describe(const Field *declared, const Shape *groups, uint64_t *axes);
// Of one group.
size_t field_group_bytes(const Field *declared);
static inline bool field_is_null(const gpuprim_field *field, uint64_t index) {
  return field->type == GPUPRIM_FIELD_NULL || (field->nulls && field->nulls[index]);
}
// The values that one group has.
static inline uint64_t field_group_length(const gpuprim_field *field) {
  uint64_t length = 1;
  for (unsigned axis = field->group_rank; axis < field->rank; axis++)
    length *= field->axes[axis];
  return length;
}
// The nearest f64; NaN for a null.
double field_real(const gpuprim_field *field, uint64_t index);
// The field holds integers.
Wide field_whole(const gpuprim_field *field, uint64_t index);
size_t field_bytes(const gpuprim_field *field);
Numeral field_numeral(const gpuprim_field *field, uint64_t index);

// How far a sum under `precision = fast` may be from the true one, in the sum of its terms' sizes.
#define FAST_SUM_TOLERANCE 0x1p-38

// How far each value of a field may differ. If there is one of these, its tolerance is their
// greatest.
typedef struct {
  double absolute, relative;
  double *each; // if not NULL, in place of those
} Bounds;

typedef struct gpuprim_result {
  gpuprim_result_info info;
  Warnings warnings;
  Strings files;
  Text mismatch;  // how it differs from the reference; empty if it does not
  Strings checks; // the name, the condition and the failure of each
  // These are set only as far as there are fields: clearing all would take longer than a small
  // tensor's work.
  gpuprim_field fields[MOST_FIELDS];
  Key names[MOST_FIELDS];
  Bounds bounds[MOST_FIELDS];
} Result;

// It has no fields yet.
Status result_create(Result **result);
// `*values` is where the caller writes them.
Status result_add(Result *result, Field declared, void **values);
// Takes over `values`, even if it fails.
Status result_adopt(Result *result, const Field *declared, const Shape *groups, void *values);
// NULL if there is none.
const gpuprim_field *result_field(const Result *result, const char *name);
// A field's first value; NaN unless there is such a field of reals.
double result_real(const Result *result, const char *name);
// Sets a field's tolerance, if there is such a field and it holds finite reals.
void result_tolerate(Result *result, const char *name, double tolerance);
// Each value may differ by so much of its own size as well.
void result_tolerate_relative(Result *result, const char *name, double absolute, double relative);
// Each value may differ by its own amount. This takes over `each`.
void result_tolerate_each(Result *result, const char *name, double *each);
// Takes over a byte for each value of the field, which is 1 if it is null.
void result_set_nulls(Result *result, const char *name, uint8_t *nulls);
// Gives every field the groups with these numbers, in this order.
Status result_pick_groups(Result *result, const uint32_t *groups, uint64_t count);
// The field `keys`, if the cells of a column name the groups; else NULL.
const gpuprim_field *result_keys(const Result *result);
// A key as people write it. `room` holds it if it is a time.
const char *key_text(const gpuprim_field *keys, uint64_t group, Numeral *room);
// As gpuprim_result_compare.
Status result_compare(const Result *result, const Result *reference);
// Takes `*result` back after any failure but a mismatch.
Status result_keep_if_sound(Result **result, Status so_far);
// `result` may be NULL.
void result_destroy(Result *result);

#endif
