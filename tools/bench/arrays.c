// The rows whose result is an array of values: scans and selections.
#include "tools/bench/bench.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

// f32 totals are carried in f64, so they are within a rounding of the CPU's. This is for those
// that all but cancel.
#define LEAST_TOLERANCE 1e-9

typedef struct {
  gpuprim_plan *plan;
  int64_t shape[2];
  gpuprim_array array;
  size_t field_count;
  void *outs[2];
} Call;

static void compute(const Data *data, const void *slice, void *context) {
  (void)data;
  Call *call = context;
  call->array.data = slice;
  require(gpuprim_plan_compute_array(call->plan, &call->array, (const char *[]){"values", "count"},
                                     call->outs, call->field_count, NULL));
}

static void describe(Call *call, const Row *row, const char *variant, gpuprim_device *device) {
  int64_t width = row->width ? row->width : 1;
  *call = (Call){plan_for(row, variant, device),
                 {(int64_t)row->data.count / width, width},
                 {sizeof(gpuprim_array), NULL, row->data.type, device ? 0 : GPUPRIM_HOST, 2,
                  .shape = call->shape},
                 .field_count = strstr(row->settings, "select.") ? 2 : 1};
}

// The count comes first, in a line of its own.
enum { COUNT_BYTES = 256 };

static void place(Call *call, char *room) {
  call->outs[0] = room + COUNT_BYTES;
  call->outs[1] = room;
}

static void check(const Call *call, const Call *reference, const char *type, size_t bytes) {
  char *found = allocate(COUNT_BYTES + bytes);
  results_fetch(found, call->outs[1], COUNT_BYTES + bytes);
  bool is_selection = call->field_count > 1, rounds = !is_selection && !strcmp(type, "f32");
  bool agrees = (!is_selection || !memcmp(found, reference->outs[1], sizeof(uint64_t))) &&
                (rounds || !memcmp(found + COUNT_BYTES, reference->outs[0], bytes));
  const float *own = (const float *)(found + COUNT_BYTES), *wanted = reference->outs[0];
  for (size_t i = 0; rounds && i < bytes / sizeof *own; i++)
    agrees &= fabsf(own[i] - wanted[i]) <= FLT_EPSILON * fabsf(wanted[i]) + LEAST_TOLERANCE;
  free(found);
  if (!agrees)
    give_up(3, "the values differ from the CPU's");
}

bool measure_arrays(const Row *row, char *const *variants, gpuprim_device *device) {
  Call call, reference;
  const void *on_device, *on_host;
  pool_fill(&row->data, &on_device, &on_host);
  describe(&reference, row, "", NULL);
  gpuprim_field field = {.size = sizeof field};
  require(gpuprim_plan_describe_field_of(reference.plan, "values", &reference.array, &field));
  size_t size = strtoul(strpbrk(field.element_type, "1368"), NULL, 10) / 8,
         most = COUNT_BYTES + field.length * size;
  place(&reference, allocate(most));
  compute(&row->data, on_host, &reference);
  size_t bytes = size * (reference.field_count > 1 ? *(uint64_t *)reference.outs[1] : field.length);
  double ceiling = time_ceiling_with_results(&row->data, bytes);
  double peer = time_peer(row, (void *)&row->threshold);
  bool met = true;
  for (; *variants; variants++) {
    describe(&call, row, *variants, device);
    place(&call, results_room(most));
    compute(&row->data, on_device, &call);
    check(&call, &reference, field.element_type, bytes);
    met &= print_row(row, *variants, time_work(compute, &row->data, &call), ceiling, peer);
    require(gpuprim_plan_destroy(call.plan));
  }
  free(reference.outs[1]);
  require(gpuprim_plan_destroy(reference.plan));
  return met;
}
