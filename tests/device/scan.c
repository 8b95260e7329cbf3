// Scans and selections through the C API, against plain loops.
#include "host/engine/plan.h"
#include "tests/support/backend.h"

#include <math.h>

// 32 threads of one vector, so that a short input has records on three levels.
#define SMALL_TILES ";kernel.block_threads=32;kernel.items_per_thread=1"

static const char *const values_alone[] = {"values"}, *const all_of_select[] = {
                                                          "count", "positions", "values"};

static gpuprim_array array_of(const char *type, const void *data, int rank, const int64_t *shape) {
  return (gpuprim_array){sizeof(gpuprim_array),        data, type,
                         backend() ? 0 : GPUPRIM_HOST, rank, .shape = shape};
}

// The input begins `offset` elements into its memory, and so does the result.
static const float *scanned(gpuprim_plan *plan, const float *values, size_t count, size_t offset) {
  void *out = (float *)reserve((count + offset) * sizeof *values) + offset;
  assert_ok(gpuprim_plan_compute(plan,
                                 upload(values, count * sizeof *values, offset * sizeof *values),
                                 count, values_alone, &out, 1, NULL));
  return download(out, count * sizeof *values);
}

TEST(totals_do_not_stop_at_2_to_the_24) {
  const float values[] = {16777216, 1, 1, 1, 1},
              totals[] = {16777216, 16777216, 16777218, 16777220, 16777220};
  assert_memory_equal(scanned(plan_of("input.type=f32;scan"), values, 5, 0), totals, sizeof totals);
  if (backend() && getenv("STANDIN_DEVICE"))
    return;
  const gpuprim_result *result =
      run_unverified("input.type=f32;input.generate=constant;input.value=1;input.count=32M;scan");
  assert_string_equal(text_of(result, "total"), "33554432.0");
}

TEST(f64_totals_keep_what_rounding_loses) {
  const double values[] = {1e17, 1, 1, -1e17, INFINITY, 1};
  void *out = reserve(sizeof values);
  assert_ok(gpuprim_plan_compute(plan_of("input.type=f64;scan"), upload(values, sizeof values, 0),
                                 6, values_alone, &out, 1, NULL));
  assert_memory_equal(download(out, sizeof values),
                      ((double[]){1e17, 1e17, 1e17, 2, INFINITY, INFINITY}), sizeof values);
}

TEST(an_exclusive_scan_starts_at_the_identity_and_a_nan_stays_in_its_row) {
  const float values[] = {1, NAN, 3, 4, 2, 5};
  const float *found =
      scanned(plan_of("input.type=f32;input.shape=2,3;scan.op=max;scan.exclusive=yes;scan.axis=-1"),
              values, 6, 0);
  assert_true(found[0] == -INFINITY && found[1] == 1 && isnan(found[2]));
  assert_memory_equal(found + 3, ((float[]){-INFINITY, 4, 4}), 3 * sizeof *found);
}

// The stand-in runs so many blocks at once, in a new order each time, and stops them at random.
static void vary_blocks(int run) { setenv("STANDIN_RESIDENT", format("%d", 1 + run * run), 1); }

// Nearly all of each value cancels, so another order of additions would show in the f32 totals.
static float *cancelling(size_t count) {
  float *values = random_elements(F32, count);
  for (size_t i = 0; i + 700 < count; i += 97)
    values[i + 700] = -(values[i] *= 1e15F);
  return values;
}

TEST(blocks_make_progress_in_any_order_and_give_the_same_bits) {
  enum { COUNT = 128 * 1060 };
  need_kernels();
  static const char *const settings[] = {"scan", "input.shape=-1,4;scan.axis=0"};
  const float *values = cancelling(COUNT);
  EACH(each, settings) {
    gpuprim_plan *plan = plan_of(format("input.type=f32;%s" SMALL_TILES, *each));
    size_t count = each == settings ? COUNT : COUNT / 8;
    const float *first = scanned(plan, values, count, 0);
    for (int run = 1; run <= 2; run++) {
      vary_blocks(run + 1);
      assert_memory_equal(scanned(plan, values, count, (size_t)run - 1), first,
                          count * sizeof *first);
    }
    unsetenv("STANDIN_RESIDENT");
  }
}

TEST(an_operator_need_not_commute) {
  static const int64_t shapes[][3] = {{1, 67000, 1}, {7, 1001, 1}, {2, 4500, 3},
                                      {3, 70, 75},   {50, 4, 40},  {99, 16, 1}};
  vary_blocks(2);
  gpuprim_plan *plan =
      plan_of("input.type=i64;scan.combine=b ? b : a;scan.identity=0;scan.axis=1" SMALL_TILES);
  EACH(shape, shapes) {
    int64_t length = (*shape)[1], inner = (*shape)[2], count = **shape * length * inner;
    int64_t *values = allocate((size_t)count * 8), *wanted = allocate((size_t)count * 8);
    for (int64_t i = 0; i < count; i++) {
      values[i] = random_bits() % (uint64_t)(length / 16 + 2) ? 0 : i;
      wanted[i] = values[i] || i / inner % length == 0 ? values[i] : wanted[i - inner];
    }
    gpuprim_array array = array_of("i64", upload(values, (size_t)count * 8, 0), 3, *shape);
    void *out = reserve((size_t)count * 8);
    assert_ok(gpuprim_plan_compute_array(plan, &array, values_alone, &out, 1, NULL));
    assert_memory_equal(download(out, (size_t)count * 8), wanted, (size_t)count * 8);
  }
  unsetenv("STANDIN_RESIDENT");
}

TEST(updates_go_on_from_one_another) {
  const uint8_t bytes[] = {1, 2, 3, 4, 5, 6, 7, 8};
  const char *data = upload(bytes, sizeof bytes, 0);
  gpuprim_plan *plan = plan_of("input.type=u8;scan.axis=0");
  gpuprim_array first = array_of("u8", data, 2, (int64_t[]){1, 2}),
                rest = array_of("u8", data + 2, 2, (int64_t[]){3, 2});
  gpuprim_field field = {.size = sizeof field};
  assert_ok(gpuprim_plan_describe_field_of(plan, "values", &rest, &field));
  assert_true(field.type == GPUPRIM_FIELD_ELEMENTS && field.length == 6 && field.rank == 2);
  assert_string_equal(field.element_type, "u64");
  void *out = reserve(8 * sizeof(uint64_t));
  assert_ok(gpuprim_plan_place_arrays(plan, values_alone, &out, 1, NULL));
  assert_ok(gpuprim_plan_update_array(plan, &first, NULL));
  assert_ok(gpuprim_plan_update_array(plan, &rest, NULL));
  assert_memory_equal(download(out, 64), ((uint64_t[]){1, 2, 4, 6, 9, 12, 16, 20}), 64);
  rest.shape = (int64_t[]){2, 3};
  assert_refused(gpuprim_plan_update_array(plan, &rest, NULL), "cannot follow");

  plan = plan_of("input.type=u8;select.where=x % 2;select.keep=positions");
  assert_refused(gpuprim_plan_write_fields(plan, all_of_select + 1, &out, 1, NULL), "place_arrays");
  assert_refused(gpuprim_plan_place_arrays(plan, all_of_select, &out, 1, NULL), "no array 'count'");
  assert_ok(gpuprim_plan_update(plan, data, 2, NULL));
  assert_ok(gpuprim_plan_place_arrays(plan, all_of_select + 1, &out, 1, NULL));
  assert_ok(gpuprim_plan_update(plan, data + 2, 3, NULL));
  assert_ok(gpuprim_plan_update(plan, data + 5, 3, NULL));
  assert_memory_equal(download(out, 32), ((uint64_t[]){2, 4, 6, 6}), 32);
  assert_string_equal(text_of(finish(plan), "count"), "4");
}

// Each output has a word to spare, which must stay as it is.
static void check_selection(gpuprim_plan *plan, const float *values, size_t count, float above,
                            size_t limit) {
  int64_t *positions = allocate((count + 1) * sizeof *positions);
  float *matches = allocate((count + 1) * sizeof *matches);
  uint64_t found = 0;
  memset(positions, 0x55, (count + 1) * sizeof *positions);
  memset(matches, 0x55, (count + 1) * sizeof *matches);
  size_t room = MIN(limit, count) + 1;
  void *outs[] = {reserve(8), (void *)upload(positions, room * 8, 0),
                  (void *)upload(matches, room * 4, 4)};
  for (size_t i = 0; i < count; i++)
    if (values[i] > above && found++ < limit) {
      positions[found - 1] = (int64_t)i;
      matches[found - 1] = values[i];
    }
  assert_ok(gpuprim_plan_set(plan, "define.T", format("%.9g", above)));
  assert_ok(gpuprim_plan_set(plan, "select.limit", format("%zu", limit)));
  assert_ok(gpuprim_plan_compute(plan, upload(values, count * 4, count % 4 * 4), count,
                                 all_of_select, outs, 3, NULL));
  assert_int_equal(*(uint64_t *)download(outs[0], 8), found);
  assert_memory_equal(download(outs[1], room * 8), positions, room * 8);
  assert_memory_equal(download(outs[2], room * 4), matches, room * 4);
}

TEST(none_some_and_all_match_within_any_capacity) {
  enum { COUNT = 70001 };
  float *values = allocate(COUNT * sizeof *values);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = (float)random_share();
  vary_blocks(2);
  gpuprim_plan *plan = plan_of(
      "input.type=f32;define.T=0.5;select.where=x > T;kernel.block_threads=64;kernel.max_blocks=5");
  static const float thresholds[] = {2, 0.999F, 0.6F, -1};
  EACH(above, thresholds) {
    check_selection(plan, values, COUNT - (size_t)(above - thresholds), *above, COUNT);
    check_selection(plan, values, 0, *above, 3);
  }
  static const size_t limits[] = {0, 1, 30000};
  EACH(limit, limits) { check_selection(plan, values, COUNT, 0.1F, *limit); }
  check_selection(plan_of("input.type=f32;define.T=0.5;select.where=x > T" SMALL_TILES), values,
                  9000, 0.5F, COUNT);
  unsetenv("STANDIN_RESIDENT");
}

TEST(a_hundred_runs_beside_another_kernel_have_the_same_bits) {
  enum { COUNT = 1 << 24 };
  need_real_gpu();
  const char *data = upload(cancelling(COUNT), COUNT * sizeof(float), 0);
  gpuprim_plan *plan = plan_of("input.type=f32;scan"),
               *rival = plan_of("input.type=f32;reduce.map=tanh(x);kernel.max_blocks=90"),
               *differences = plan_of("input.type=u32;input.y.type=u32;count.where=x != y");
  CUstream stream = ((Plan *)rival)->launcher.stream;
  void *outs[] = {reserve(COUNT * sizeof(float)), reserve(COUNT * sizeof(float))};
  gpuprim_array arrays[] = {array_of("u32", outs[0], 1, (int64_t[]){COUNT}),
                            array_of("u32", outs[1], 1, (int64_t[]){COUNT})};
  gpuprim_inputs both = {sizeof both, (const char *[]){"x", "y"}, arrays, 2};
  for (int run = 0; run <= 100; run++) {
    assert_ok(gpuprim_plan_update(rival, data, COUNT >> run % 4, stream));
    assert_ok(gpuprim_plan_compute(plan, data, COUNT, values_alone, outs + (run > 0), 1, NULL));
    if (run)
      assert_ok(gpuprim_plan_update_inputs(differences, &both, NULL));
  }
  assert_int_equal(info_of(finish(differences)).elements, 100ULL * COUNT);
  assert_string_equal(text_of(finish(differences), "count"), "0");
}

TEST(more_than_2_to_the_32_elements) {
  need_big_sizes();
  assert_string_equal(
      text_of(
          run_unverified(
              "input.type=u8;input.generate=constant;input.value=1;input.count=4294967305;scan"),
          "total"),
      "4294967305");
  assert_string_equal(text_of(run_unverified("input.type=i64;input.generate=sequential;input.count="
                                             "4294967305;select.where=x > 4294967302"),
                              "positions"),
                      "4294967303 4294967304");
}
