// The rows with several inputs: two arrays, or one with its offsets, straight into fields on the
// device.
#include "tools/bench/bench.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FIELDS = 4, LONGEST_SEGMENT = 1 << 20, MOST_SEGMENTS = 1 << 25 };

// Only a formula with a norm in it may differ at all.
#define TOLERANCE 1e-11

typedef struct {
  gpuprim_plan *plan;
  gpuprim_array arrays[2];
  int64_t lengths[2];
  gpuprim_inputs inputs;
  const char *input_names[2], *fields[MOST_FIELDS];
  char names[64];
  void *outs[MOST_FIELDS];
  size_t field_count, words[MOST_FIELDS], all_words;
} Call;

// By inverting the distribution of a length plus 1.
static Segments make_segments(const Row *row) {
  int64_t *offsets = allocate(sizeof *offsets * (MOST_SEGMENTS + 1)), count = 0,
          end = (int64_t)row->data.count;
  unsigned short seed[3] = {1, 2, 3};
  for (*offsets = 0; offsets[count] < end; count++) {
    double u = erand48(seed), rest = 1 - row->power, top = LONGEST_SEGMENT + 2;
    int64_t next = offsets[count] +
                   (int64_t)(rest ? pow(1 + u * (pow(top, rest) - 1), 1 / rest) : pow(top, u)) - 1;
    offsets[count + 1] = next < end && count + 1 < MOST_SEGMENTS ? next : end;
  }
  return (Segments){offsets, count};
}

static void describe(Call *call, const Row *row, const char *variant, gpuprim_device *device,
                     Segments segments) {
  const Data *data = &row->data;
  int place = device ? 0 : GPUPRIM_HOST;
  int64_t count = (int64_t)data->count / (data->other_type ? 2 : 1);
  *call = (Call){plan_for(row, variant, device),
                 {{sizeof(gpuprim_array), NULL, data->type, place, 1, .shape = call->lengths},
                  {sizeof(gpuprim_array), NULL, data->other_type ? data->other_type : "i64", place,
                   1, .shape = call->lengths + 1}},
                 {count, data->other_type ? count : segments.count + 1},
                 {sizeof call->inputs, call->input_names, call->arrays, 2},
                 .input_names = {"x", data->other_type ? "y" : "o"}};
  strncpy(call->names, row->fields, sizeof call->names - 1);
  for (char *rest = call->names; rest; call->field_count++) {
    gpuprim_field field = {.size = sizeof field};
    require(gpuprim_plan_describe_field_of_inputs(
        call->plan, call->fields[call->field_count] = strsep(&rest, " "), &call->inputs, &field));
    call->all_words += call->words[call->field_count] = field.length;
  }
}

static void place(Call *call, uint64_t *room, const int64_t *offsets) {
  for (size_t i = 0; i < call->field_count; room += call->words[i++])
    call->outs[i] = room;
  call->arrays[1].data = offsets;
}

static void compute(const Data *data, const void *slice, void *context) {
  Call *call = context;
  call->arrays[0].data = slice;
  if (data->other_type)
    call->arrays[1].data = (const char *)slice + data->count / 2 * element_bytes(data);
  require(gpuprim_plan_compute_inputs(call->plan, &call->inputs, call->fields, call->outs,
                                      call->field_count, NULL));
}

static void check(const Call *call, const Call *reference) {
  for (size_t i = 0; i < call->field_count; i++) {
    double *found = allocate(call->words[i] * sizeof *found), *wanted = reference->outs[i];
    bool rounds = !strcmp(call->fields[i], "cosine");
    results_fetch(found, call->outs[i], call->words[i] * sizeof *found);
    if (rounds ? !(fabs(*found - *wanted) <= TOLERANCE * fabs(*wanted))
               : memcmp(found, (void *)wanted, call->words[i] * sizeof *found) != 0)
      give_up(3, "the fields differ from the CPU's");
    free(found);
  }
}

bool measure_inputs(const Row *row, char *const *variants, gpuprim_device *device) {
  static Call call, reference;
  const void *on_device, *on_host;
  Segments segments = row->power > 0 ? make_segments(row) : (Segments){0};
  size_t offset_words = segments.offsets ? (size_t)segments.count + 1 : 0;
  pool_fill(&row->data, &on_device, &on_host);
  describe(&reference, row, "", NULL, segments);
  place(&reference, allocate(reference.all_words * sizeof(uint64_t)), segments.offsets);
  compute(&row->data, on_host, &reference);
  require(gpuprim_plan_destroy(reference.plan));

  size_t bytes = (reference.all_words + offset_words) * sizeof(uint64_t);
  double ceiling = time_ceiling_with_results(&row->data, bytes);
  uint64_t *room = results_room(bytes);
  Segments placed = {(int64_t *)room + reference.all_words, segments.count};
  results_put((void *)placed.offsets, segments.offsets, offset_words * sizeof(int64_t));
  double peer = time_peer(row, &placed);
  bool met = true;
  for (; *variants; variants++) {
    describe(&call, row, *variants, device, segments);
    place(&call, room, placed.offsets);
    compute(&row->data, on_device, &call);
    check(&call, &reference);
    met &= print_row(row, *variants, time_work(compute, &row->data, &call), ceiling, peer);
    require(gpuprim_plan_destroy(call.plan));
  }
  free(*reference.outs);
  free((void *)segments.offsets);
  return met;
}
