// The rows with groups: a matrix, or the tensors of a model, straight into fields on the device.
#include "tools/bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
  MOST_ARRAYS = 444,
  MOST_FIELDS = 4,
  TENSORS_A_LAYER = 12,
  MOST_CHECKED_GROUPS = 1 << 22, // of rows, the last so many
};

// var and norm are the only ones that may differ at all.
#define TOLERANCE 1e-12

typedef struct {
  gpuprim_plan *plan;
  size_t array_count, field_count;
  gpuprim_array arrays[MOST_ARRAYS];
  int64_t shapes[MOST_ARRAYS][2];
  int64_t strides[2];         // of a transposed matrix
  size_t starts[MOST_ARRAYS]; // in bytes
  char names[64];
  const char *fields[MOST_FIELDS];
  void *outs[MOST_FIELDS];
  size_t words[MOST_FIELDS]; // of each field
  void *room;                // on the host, for all of them
} Call;

static void add_array(Call *call, const Data *data, int64_t height, int64_t width) {
  size_t i = call->array_count++;
  call->shapes[i][0] = height;
  call->shapes[i][1] = width;
  call->starts[i] =
      i ? call->starts[i - 1] +
              (size_t)(call->shapes[i - 1][0] * call->shapes[i - 1][1]) * element_bytes(data)
        : 0;
  call->arrays[i] =
      (gpuprim_array){sizeof(gpuprim_array), .type = data->type, .rank = 2, call->shapes[i]};
}

static void describe(Call *call, const Row *row) {
  // Attention and two dense layers, their biases, and two normalisations: rows in widths, or 0 for
  // one.
  static const int64_t layer[TENSORS_A_LAYER][2] = {{1, 3}, {0, 3}, {1, 1}, {0, 1}, {1, 4}, {0, 4},
                                                    {4, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}, {0, 1}};
  int64_t width = row->width ? row->width : row->data.span;
  *call = (Call){0};
  if (row->kind == MATRIX) {
    add_array(call, &row->data, (int64_t)(row->data.count - row->offset) / width, width);
    call->starts[0] = row->offset * element_bytes(&row->data);
    call->strides[0] = 1;
    call->strides[1] = call->shapes[0][0];
    call->arrays[0].strides = row->is_transposed ? call->strides : NULL;
  }
  for (size_t i = 0; row->kind == MODEL && i < MOST_ARRAYS; i++) {
    const int64_t *tensor = layer[i % TENSORS_A_LAYER];
    add_array(call, &row->data, tensor[0] ? tensor[0] * width : 1, tensor[1] * width);
  }
  strncpy(call->names, row->fields, sizeof call->names - 1);
  for (char *rest = call->names; rest;)
    call->fields[call->field_count++] = strsep(&rest, " ");
}

// Gives the bytes of all fields.
static size_t size_fields(Call *call) {
  size_t total = 0;
  for (size_t i = 0; i < call->field_count; total += call->words[i++] * sizeof(uint64_t)) {
    gpuprim_field field = {.size = sizeof field};
    require(gpuprim_plan_describe_field_of(call->plan, call->fields[i], call->arrays, &field));
    call->words[i] = field.length * call->array_count * (field.type == GPUPRIM_FIELD_I128 ? 2 : 1);
  }
  return total;
}

static void place_fields(Call *call, uint64_t *room) {
  for (size_t i = 0; i < call->field_count; room += call->words[i++])
    call->outs[i] = room;
}

static void compute(const Data *data, const void *slice, void *context) {
  (void)data;
  Call *call = context;
  for (size_t i = 0; i < call->array_count; i++)
    call->arrays[i].data = (const char *)slice + call->starts[i];
  require(call->array_count == 1
              ? gpuprim_plan_compute_array(call->plan, call->arrays, call->fields, call->outs,
                                           call->field_count, NULL)
              : gpuprim_plan_compute_each(call->plan, call->arrays, call->array_count, call->fields,
                                          call->outs, call->field_count, NULL));
}

static void refer_to_cpu(Call *reference, const Row *row, const void *on_host) {
  describe(reference, row);
  reference->plan = plan_for(row, "", NULL);
  int64_t *shape = reference->shapes[0];
  if (strstr(row->settings, "axis=1") && shape[0] > MOST_CHECKED_GROUPS) {
    reference->starts[0] +=
        (size_t)((shape[0] - MOST_CHECKED_GROUPS) * shape[1]) * element_bytes(&row->data);
    shape[0] = MOST_CHECKED_GROUPS;
  }
  for (size_t i = 0; i < reference->array_count; i++)
    reference->arrays[i].device = GPUPRIM_HOST;
  reference->room = allocate(size_fields(reference));
  place_fields(reference, reference->room);

  compute(&row->data, on_host, reference);
  require(gpuprim_plan_destroy(reference->plan));
}

static void check(const Call *call, const Call *reference) {
  for (size_t i = 0; i < call->field_count; i++) {
    size_t count = reference->words[i];
    double *found = allocate(count * sizeof *found), *wanted = reference->outs[i];
    bool rounds = !strcmp(call->fields[i], "std") || !strcmp(call->fields[i], "norm");
    results_fetch(found, (uint64_t *)call->outs[i] + call->words[i] - count, count * sizeof *found);
    for (size_t at = 0; at < count; at++)
      if (rounds ? !(fabs(found[at] - wanted[at]) <= TOLERANCE * wanted[at])
                 : memcmp((char *)&found[at], (char *)&wanted[at], sizeof *found) != 0)
        give_up(3, "the groups differ from the CPU's");
    free(found);
  }
}

bool measure_groups(const Row *row, char *const *variants, gpuprim_device *device) {
  static Call call, reference;
  const void *on_device, *on_host;
  pool_fill(&row->data, &on_device, &on_host);
  refer_to_cpu(&reference, row, on_host);
  double peer = time_peer(row, (void *)&row->k), ceiling = 0;
  bool met = true;
  for (; *variants; variants++) {
    describe(&call, row);
    call.plan = plan_for(row, *variants, device);
    size_t bytes = size_fields(&call);
    ceiling = ceiling > 0 ? ceiling : time_ceiling_with_results(&row->data, bytes);
    place_fields(&call, results_room(bytes));
    compute(&row->data, on_device, &call);
    check(&call, &reference);
    met &= print_row(row, *variants, time_work(compute, &row->data, &call), ceiling, peer);
    require(gpuprim_plan_destroy(call.plan));
  }
  free(reference.room);
  return met;
}
