// Several arrays by name through the C API.
#include "tests/support/backend.h"

typedef struct {
  const char *names[2];
  int64_t lengths[2];
  gpuprim_array arrays[2];
  gpuprim_inputs inputs;
} Pair;

// x holds f32s, and y i64s. Both live until the test ends.
static const gpuprim_inputs *pair_of(const float *x, int64_t x_count, const int64_t *y,
                                     int64_t y_count) {
  Pair *pair = allocate(sizeof *pair);
  int device = backend() ? 0 : GPUPRIM_HOST;
  *pair = (Pair){{"y", "x"},
                 {y_count, x_count},
                 {{sizeof(gpuprim_array), upload(y, (size_t)y_count * sizeof *y, 0), "i64", device,
                   1, .shape = pair->lengths},
                  {sizeof(gpuprim_array), upload(x, (size_t)x_count * sizeof *x, sizeof *x), "f32",
                   device, 1, .shape = pair->lengths + 1}},
                 {sizeof pair->inputs, pair->names, pair->arrays, 2}};
  return &pair->inputs;
}

static gpuprim_plan *plan_of_pair(const char *settings) {
  return plan_of(format("input.type=f32;input.y.type=i64;%s", settings));
}

static const float VALUES[] = {1e17F, 1, 1, 2, -1e17F, 4};

TEST(keys_add_up_over_updates_and_their_groups_grow) {
  gpuprim_plan *plan = plan_of_pair("reduce.by=y");
  assert_ok(gpuprim_plan_update_inputs(plan, pair_of(VALUES, 3, (int64_t[]){0, 1, 0}, 3), NULL));
  assert_ok(
      gpuprim_plan_update_inputs(plan, pair_of(VALUES + 3, 3, (int64_t[]){3, 0, -1}, 3), NULL));
  const gpuprim_result *result = finish(plan);
  assert_string_equal(text_of(result, "sum"), "1.0 1.0 0.0 2.0");
  assert_string_equal(text_of(result, "outside"), "1");
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_update_inputs(plan, pair_of(VALUES + 1, 3, (int64_t[]){1}, 1), NULL));
  assert_string_equal(text_of(finish(plan), "sum"), "0.0 4.0");
}

TEST(offsets_count_through_all_updates) {
  static const int64_t offsets[] = {0, 0, 5, 5, 6, 6};
  gpuprim_plan *plan = plan_of_pair("reduce.offsets=y");
  assert_ok(gpuprim_plan_update_inputs(plan, pair_of(VALUES, 2, offsets, 6), NULL));
  gpuprim_result *result;
  assert_refused(gpuprim_plan_finish(plan, NULL, &result), "at position 2");
  assert_ok(gpuprim_plan_update_inputs(plan, pair_of(VALUES + 2, 4, offsets, 6), NULL));
  assert_string_equal(text_of(finish(plan), "sum"), "0.0 4.0 0.0 4.0 0.0");
}

TEST(wrong_offsets_on_a_device_reach_no_other_memory) {
  need_kernels();
  enum { COUNT = 20011, GROUPS = 300 };
  const float *x = random_elements(F32, COUNT);
  gpuprim_plan *plan = plan_of_pair("reduce.offsets=y;reduce.ops=count sum argmax");
  void *outs[] = {reserve(8UL * GROUPS), reserve(8UL * GROUPS), reserve(8UL * GROUPS)};
  for (int kind = 0; kind < 4; kind++) {
    int64_t *offsets = random_elements(I64, GROUPS + 1);
    for (int i = 0; kind && i <= GROUPS; i++)
      offsets[i] = kind == 1 ? offsets[i] % (2L * COUNT) : kind == 2 ? COUNT - 50L * i : 1000L * i;
    assert_ok(gpuprim_plan_compute_inputs(plan, pair_of(x, COUNT, offsets, GROUPS + 1),
                                          (const char *[]){"count", "sum", "argmax"}, outs, 3,
                                          NULL));
    const uint64_t *counts = download(outs[0], 8UL * GROUPS);
    uint64_t total = 0;
    for (int i = 0; i < GROUPS; i++)
      total += counts[i];
    assert_true(total <= COUNT);
  }
}

TEST(a_compute_call_writes_fields_of_the_described_size) {
  const gpuprim_inputs *inputs = pair_of(VALUES, 6, (int64_t[]){0, 1, 0, 1, 0, 7}, 6);
  gpuprim_plan *plan = plan_of_pair("histogram.bins=2;histogram.map=y;histogram.weights=x");
  gpuprim_field field = {.size = sizeof field};
  assert_ok(gpuprim_plan_describe_field_of_inputs(plan, "sums", inputs, &field));
  assert_int_equal(field.length, 2);
  void *out = reserve(2 * sizeof(double));
  for (int call = 0; call < 2; call++) {
    assert_ok(gpuprim_plan_compute_inputs(plan, inputs, (const char *[]){"sums"}, &out, 1, NULL));
    assert_memory_equal(download(out, 2 * sizeof(double)), ((double[]){1, 3}), 2 * sizeof(double));
  }
}

// With a given block size, the first of these fit in shared memory, some take two launches, and
// the last are split into parts. Without one, most are sparse. A third of the elements have one
// key, and some have none.
TEST(any_number_of_keys_with_a_common_one) {
  enum { COUNT = 9000 };
  static const int64_t sizes[] = {900, 5000, 14000, 40000, 60000, 100000};
  static const char *const block_sizes[] = {"768", "auto"};
  float *x = allocate(COUNT * sizeof *x);
  int64_t *keys = allocate(COUNT * sizeof *keys);
  EACH(groups, sizes) {
    double *sums = allocate(*groups * sizeof *sums), *greatest = allocate(*groups * sizeof *sums);
    uint64_t *counts = allocate(*groups * sizeof *counts), outside = 0;
    for (size_t i = 0; i < COUNT; i++) {
      x[i] = (float)(random_bits() % 4096) / 8 - 400;
      int64_t key = keys[i] = i % 3 ? (int64_t)(random_bits() % (*groups * 9 / 8)) : *groups - 2;
      outside += key >= *groups;
      if (key >= *groups)
        continue;
      greatest[key] = counts[key]++ && greatest[key] > x[i] ? greatest[key] : x[i];
      sums[key] += x[i];
    }
    EACH(threads, block_sizes) {
      gpuprim_plan *plan = plan_of_pair(
          format("reduce.by=y;reduce.groups=%d;reduce.ops=sum count max;kernel.block_threads=%s",
                 (int)*groups, *threads));
      assert_ok(gpuprim_plan_update_inputs(plan, pair_of(x, COUNT, keys, COUNT), NULL));
      const gpuprim_result *result = finish(plan);
      assert_memory_equal(field_of(result, "sum").values, sums, *groups * sizeof *sums);
      assert_memory_equal(field_of(result, "count").values, counts, *groups * sizeof *counts);
      assert_string_equal(text_of(result, "outside"), format("%d", (int)outside));
      const double *found = field_of(result, "max").values;
      for (int64_t key = 0; key < *groups; key++)
        assert_true(!counts[key] || found[key] == greatest[key]);
    }
  }
}

// Three f64 values are too much to go with each element, so those cells are cached instead.
TEST(many_cells_with_any_totals) {
  need_kernels();
  static const char *const jobs[] = {
      "reduce.ops=count",
      "reduce.map=x / 3;reduce.where=x > 0.1;reduce.ops=mean std argmax nan_count",
      "fields.a=sum(x);fields.b=max(f64(x) * 3);fields.low=sum(x < mean(x))",
      "fields.a=max(f64(x));fields.b=max(f64(x) * 3);fields.c=sum(f64(x) + 1)"};
  const char *input =
      "input.type=f32;input.generate=random;input.count=20011;kernel.block_threads=256";
  EACH(job, jobs) {
    run_verified(format("%s;reduce.by=floor(x * x * 130000);reduce.groups=120000;%s", input, *job),
                 0);
  }
  run_verified(format("%s;histogram.bins=20000;histogram.range=0,0.9;histogram.channels=3;"
                      "input.count=20010;histogram.weights=x - 0.5;histogram.sums2=yes",
                      input),
               0);
}

// The records of a launch take 256 MiB at most.
TEST(many_cells_in_several_launches) {
  need_real_gpu();
  run_verified("input.type=f32;input.generate=random;input.count=50000001;input.chunk=256M;"
               "histogram.bins=300000;histogram.range=0,1;histogram.weights=x",
               1);
}

// The means of the keys 0 and 1 are 3 and 20.
static const float SPREAD[] = {1, 10, 2, 30, 6};
static const int64_t SPREAD_KEYS[] = {0, 1, 0, 1, 0};
#define BELOW_THE_MEAN "reduce.by=y;reduce.groups=2;fields.low=sum(x * (x < mean(x)))"

TEST(an_aggregate_inside_another_takes_a_further_pass) {
  gpuprim_plan *plan = plan_of_pair(BELOW_THE_MEAN);
  int passes = 0;
  for (int needs_another = 1; needs_another; passes++) {
    assert_ok(gpuprim_plan_update_inputs(plan, pair_of(SPREAD, 2, SPREAD_KEYS, 2), NULL));
    assert_ok(gpuprim_plan_update_inputs(plan, pair_of(SPREAD + 2, 3, SPREAD_KEYS + 2, 3), NULL));
    assert_ok(gpuprim_plan_end_pass(plan, NULL, &needs_another));
  }
  assert_int_equal(passes, 2);
  assert_string_equal(text_of(finish(plan), "low"), "3.0 10.0");
}

TEST(a_compute_call_makes_all_passes) {
  gpuprim_plan *plan = plan_of_pair(BELOW_THE_MEAN);
  void *out = reserve(2 * sizeof(double));
  assert_ok(gpuprim_plan_compute_inputs(plan, pair_of(SPREAD, 5, SPREAD_KEYS, 5),
                                        (const char *[]){"low"}, &out, 1, NULL));
  assert_memory_equal(download(out, 16), ((double[]){3, 10}), 16);
}

TEST(a_check_that_fails_is_in_the_result) {
  gpuprim_plan *plan = plan_of_pair("reduce.by=y;check.some=sum > 0;check.small=sum < 10");
  assert_ok(gpuprim_plan_update_inputs(plan, pair_of(SPREAD, 5, SPREAD_KEYS, 5), NULL));
  const gpuprim_result *result = finish(plan);
  assert_int_equal(info_of(result).check_count, 2);
  gpuprim_check check = {.size = sizeof check};
  assert_ok(gpuprim_result_get_check(result, 0, &check));
  assert_true(check.holds);
  assert_ok(gpuprim_result_get_check(result, 1, &check));
  assert_false(check.holds);
  assert_string_equal(check.name, "small");
  assert_contains(check.failure, "sum = 40");
  assert_int_equal(gpuprim_result_get_check(result, 2, &check), GPUPRIM_INVALID);
}

TEST(wrong_inputs_are_refused_by_name) {
  const int64_t keys[] = {0, 1, 2};
  gpuprim_plan *plan = plan_of_pair("reduce.by=y");
  gpuprim_inputs inputs = *pair_of(VALUES, 3, keys, 3);
  void *out = reserve(64);
  assert_refused(gpuprim_plan_compute_inputs(plan, &inputs, (const char *[]){"sum"}, &out, 1, NULL),
                 "give `groups`");
  assert_refused(gpuprim_plan_update(plan, inputs.arrays[1].data, 3, NULL), "reads several arrays");
  assert_refused(gpuprim_plan_update_inputs(plan, pair_of(VALUES, 2, keys, 3), NULL), "broadcast");
  inputs.names = (const char *[]){"x", "y"};
  assert_refused(gpuprim_plan_update_inputs(plan, &inputs, NULL), "x: the array holds i64");
  inputs.names = (const char *[]){"k", "x"};
  assert_refused(gpuprim_plan_update_inputs(plan, &inputs, NULL), "reads y, but no array");
}
