// On the CPU one thread takes the values in turn, so the bits do not depend on threads or chunks.
#include "host/ops/scan/scan.h"

#include <float.h>

static Lane value_of(const Scan *scan, const ScanCarry *carry) {
  return (Lane){.bits = carry->value ^ scan->identity.bits};
}

static bool replaces(const Scan *scan, Lane so_far, Lane later) {
  Lane low = scan->op == SCAN_MAX ? so_far : later, high = scan->op == SCAN_MAX ? later : so_far;
  return type_is_real(scan->type)     ? low.real < high.real || isnan(later.real)
         : type_is_signed(scan->type) ? low.whole < high.whole
                                      : low.bits < high.bits;
}

// Neumaier's sum.
static double add_real(double so_far, double later, double *error) {
  double sum = so_far + later;
  double lost = fabs(so_far) >= fabs(later) ? so_far - sum + later : later - sum + so_far;
  *error += isfinite(sum) ? lost : 0;
  return sum;
}

static inline void add(const Scan *scan, ScanCarry *carry, Lane later) {
  Lane total = value_of(scan, carry);
  if (scan->op == SCAN_COMBINE) {
    Scalar pair[] = {scalar_of_lane(scan->type, total), scalar_of_lane(scan->type, later)};
    total = lane_of_scalar(scan->type, expression_evaluate(&scan->combine.expression, pair));
  } else if (scan->op != SCAN_SUM) {
    total = replaces(scan, total, later) ? later : total;
  } else if (type_is_real(scan->type)) {
    total.real = add_real(total.real, later.real, &carry->error);
  } else {
    total.bits += later.bits;
  }
  carry->value = total.bits ^ scan->identity.bits;
}

Lane scan_total(const Scan *scan, const ScanCarry *carry) {
  Lane total = value_of(scan, carry);
  if (scan->op == SCAN_SUM && type_is_real(scan->type) && isfinite(carry->error))
    total.real += carry->error;
  if (scan->type == F32)
    total.real = (float)total.real;
  return total;
}

double scan_bound(const Scan *scan, const ScanCarry *carry, uint64_t count) {
  double size = fabs(scan_total(scan, carry).real), terms = (double)MAX(count, 1);
  if (!isfinite(size))
    return 0;
  if (scan->op == SCAN_COMBINE)
    return scan->noise * sqrt(terms) * (size + carry->size / terms);
  if (scan->op != SCAN_SUM)
    return scan->noise * size;
  return scan->type == F32 ? (scan->noise + FAST_SUM_TOLERANCE) * carry->size + FLT_EPSILON * size
                           : (scan->noise + FAST_SUM_TOLERANCE * FAST_SUM_TOLERANCE) * carry->size +
                                 DBL_EPSILON * size;
}

void scan_append(const Job *job, void *state, const void *later) {
  ScanCarry *carry = state;
  const ScanCarry *next = later;
  add(job->options, carry, value_of(job->options, next));
  carry->error += next->error;
  carry->size += next->size;
}

// Where an element stands in its axis, and beside it.
typedef struct {
  uint64_t row, column;
} AxisPlace;

// The results take the place of the values. `bounds` may be NULL.
static inline void walk(const Scan *scan, AxisLayout axis, AxisPlace *place, ScanCarry *carries,
                        Items *items, double *bounds) {
  AxisPlace at = *place;
  for (size_t i = 0, count = items->count; i < count; i++) {
    ScanCarry *carry = axis.inner > 1 ? carries + at.column : carries;
    ScanCarry before = at.row ? *carry : (ScanCarry){0}, after = before;
    add(scan, &after, items->values[i]);
    after.size += type_is_real(scan->type) ? fabs(items->values[i].real) : 0;
    *carry = after;
    ScanCarry shown = scan->is_exclusive ? before : after;
    items->values[i] = scan_total(scan, &shown);
    if (bounds)
      bounds[i] = scan_bound(scan, &shown, at.row + 1);
    if (axis.inner == 1 || ++at.column == axis.inner)
      at = (AxisPlace){at.row + 1 < axis.length ? at.row + 1 : 0, 0};
  }
  *place = at;
}

// The same loop, compiled for the sums of one row after another, whose carry stays in registers.
__attribute__((flatten)) static void walk_sums(const Scan *scan, uint64_t length, AxisPlace *place,
                                               ScanCarry *carry, Items *items) {
  ScanCarry own = *carry;
  AxisLayout axis = {length, 1};
  if (type_is_real(scan->type))
    walk(&(Scan){.op = SCAN_SUM, scan->is_exclusive, .type = F64}, axis, place, &own, items, NULL);
  else
    walk(&(Scan){.op = SCAN_SUM, scan->is_exclusive, .type = I64}, axis, place, &own, items, NULL);
  *carry = own;
}

Status scan_reference(const Job *job, const Batch *batch, void *state, uint64_t begin,
                      uint64_t end) {
  const Scan *scan = job->options;
  AxisLayout axis = *batch->axis;
  Type given = *scan->loader.values;
  AxisPlace place = {(batch->first + begin) / axis.inner % axis.length,
                     (batch->first + begin) % axis.inner};
  for (Items items; begin < end; begin += MOST_ITEMS) {
    loader_read(&scan->loader, batch_elements(batch), begin, end, &items);
    for (size_t i = 0; type_is_real(scan->type) && !type_is_real(given) && i < items.count; i++)
      items.values[i] = lane_of_scalar(
          scan->type, scalar_convert(given, scan->type, scalar_of_lane(given, items.values[i])));
    if (scan->op == SCAN_SUM && axis.inner == 1 && !batch->bounds)
      walk_sums(scan, axis.length, &place, state, &items);
    else
      walk(scan, axis, &place, state, &items, batch->bounds ? batch->bounds + begin : NULL);
    if (*batch->outs)
      lanes_write(scan->type, items.values, items.count,
                  (char *)*batch->outs + begin * type_size(scan->type));
  }
  return OK;
}
