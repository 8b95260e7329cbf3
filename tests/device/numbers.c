// Numbers are arguments: a new one compiles nothing, in a config or in a live plan.
#include "tests/support/backend.h"

static const float digits[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9};

static const char *of_digits(gpuprim_plan *plan, const char *field) {
  return text_of(compute(plan, F32, digits, 10, 0), field);
}

static const char *source_of(const char *settings) {
  gpuprim_kernel_info info = {.size = sizeof info};
  assert_ok(gpuprim_plan_get_kernel(plan_of(settings), 0, &info));
  return info.macros;
}

TEST(a_warning_outlives_a_change_of_numbers) {
  gpuprim_plan *plan =
      plan_of("input.type=f32;count.where=x > LIMIT;define.LIMIT=1.5;define.SPARE=2");
  const char *warning = gpuprim_plan_warning(plan);
  assert_ok(gpuprim_plan_set(plan, "define.LIMIT", "2.5"));
  assert_contains(warning, "SPARE");
  assert_ptr_equal(gpuprim_plan_warning(plan), warning);
}

TEST(configs_that_differ_in_their_numbers_share_a_kernel) {
  need_kernels();
  static const char *const pairs[][3] = {
      {"input.type=f32;count.where=x > %s", "1", "-2.5e9"},
      {"input.type=i32;count.where=x > L;define.L=%s", "3", "-70000"},
      {"input.type=f32;histogram.bins=9;histogram.range=%s", "0, 1", "1e7, 10000002"},
      {"input.type=i64;histogram.bins=9;histogram.range=%s", "0, 9",
       "1700000000000000001, 1700000000000000100"},
      {"input.type=f32;histogram.edges=%s", "0, 1, 5", "-inf, 2, 3"},
      {"sobol.dimensions=2;sobol.scramble=owen;%s", "sobol.points=4",
       "sobol.points=9;sobol.seed=7;sobol.skip=3"},
      {"integrate.dimensions=2;integrate.f=sum(x[i] * %s * i)", "0.5", "7.25"}};
  EACH(pair, pairs) {
    const char *hole = strstr((*pair)[0], "%s"), *macros[2];
    for (int i = 0; i < 2; i++)
      macros[i] = source_of(
          format("%.*s%s%s", (int)(hole - (*pair)[0]), (*pair)[0], (*pair)[1 + i], hole + 2));
    assert_string_equal(macros[0], macros[1]);
  }
}

TEST(queued_work_keeps_the_numbers_that_it_was_given) {
  static const char *const jobs[][7] = {
      {"count.where=x > L;define.L=0.5", "count", "define.L", "3.5", "7", "6", "2"},
      {"count.where=x > 1", "count", "count.where", "x > 8", "x > -1", "1", "10"},
      {"histogram.bins=1;histogram.range=0, 1", "counts", "histogram.range", "2, 5", "-9, 1e9", "4",
       "10"},
      {"histogram.edges=0, 1", "counts", "histogram.edges", "7, inf", "1, 1", "3", "1"}};
  const char *data = upload(digits, sizeof digits, 0);
  EACH(job, jobs) {
    gpuprim_plan *plan = plan_of(format("input.type=f32;%s", (*job)[0]));
    void *outs[2];
    for (int i = 0; i < 2; i++)
      outs[i] = (void *)upload(allocate(8), 8, 0);
    for (int i = 0; i < 2; i++) {
      assert_ok(gpuprim_plan_set(plan, (*job)[2], (*job)[3 + i]));
      assert_ok(gpuprim_plan_compute(plan, data, 10, &(*job)[1], &outs[i], 1, NULL));
    }
    for (int i = 0; i < 2; i++)
      assert_string_equal(format("%zu", *(size_t *)download(outs[i], 8)), (*job)[5 + i]);
  }
}

TEST(a_threshold_changes_between_updates_and_a_range_only_with_a_reset) {
  const char *data = upload(digits, sizeof digits, 0);
  gpuprim_plan *plan = plan_of(
      "input.type=f32;histogram.bins=2;histogram.range=0, 10;histogram.where=x >= L;define.L=0");
  assert_ok(gpuprim_plan_update(plan, data, 10, NULL));
  assert_ok(gpuprim_plan_set(plan, "define.L", "8"));
  assert_ok(gpuprim_plan_update(plan, data, 10, NULL));
  assert_string_equal(text_of(finish(plan), "counts"), "5 7");
  assert_ok(gpuprim_plan_set(plan, "histogram.range", "8, 10"));
  assert_refused(gpuprim_plan_update(plan, data, 10, NULL), "reset the plan");
  assert_refused(gpuprim_plan_finish(plan, NULL, &(gpuprim_result *){NULL}), "reset the plan");
  assert_string_equal(of_digits(plan, "counts"), "1 1");
}

TEST(a_reduction_takes_new_numbers) {
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.ops=sum var;reduce.map=x * "
                               "K;define.K=1.0;reduce.combine=max(a, b);reduce.identity=-1");
  assert_ok(gpuprim_plan_set_many(plan,
                                  (const char *[]){"define.K", "reduce.ddof", "reduce.identity"},
                                  (const char *[]){"2", "7", "99"}, 3));
  assert_string_equal(of_digits(plan, "sum"), "90.0");
  assert_float_equal(*(const double *)field_of(finish(plan), "var").values, 110, 1e-4);
  assert_string_equal(of_digits(plan, "combine"), "99.0");
}

TEST(a_new_seed_gives_the_points_of_a_new_plan) {
  const char *settings = "sobol.dimensions=3;sobol.scramble=lms;sobol.type=u32";
  gpuprim_plan *plans[] = {
      plan_of(format("%s;sobol.points=1", settings)),
      plan_of(format("%s;sobol.points=8;sobol.seed=5;sobol.skip=2", settings))};
  assert_ok(gpuprim_plan_set_many(plans[0],
                                  (const char *[]){"sobol.seed", "sobol.points", "sobol.skip"},
                                  (const char *[]){"5", "8", "2"}, 3));
  void *points[2];
  for (int i = 0; i < 2; i++) {
    void *out = (void *)upload(allocate(96), 96, 0);
    assert_ok(gpuprim_plan_generate(plans[i], 0, 8, out, NULL));
    points[i] = download(out, 96);
  }
  assert_memory_equal(points[0], points[1], 96);
  assert_memory_not_equal(points[0], allocate(96), 96);
}

TEST(a_refused_change_leaves_the_plan_as_it_was) {
  static const char *const refusals[][3] = {
      {"define.LIMIT", "1", "LIMIT"},
      {"define.IDLE", "1", "IDLE"},
      {"define.L", "many", "not a number"},
      {"define.P", "3", "new plan"},
      {"histogram.bins", "3", "fixed in a live plan"},
      {"kernel.block_threads", "64", "fixed in a live plan"},
      {"input.type", "f64", "fixed in a live plan"},
      {"histogram.range", "5, 1", "the first below the second"},
      {"histogram.range", "auto", "new plan"},
      {"histogram.where", "x < 1", "new plan"},
      {"histogram.where", "x >", "column 4"},
      {"histogram.rnage", "0, 1", "did you mean"},
      {"count.where", "x", "count"},
      {"", "1", "section"}};
  gpuprim_plan *plan = plan_of("input.type=f32;histogram.bins=2;histogram.range=0, "
                               "10;histogram.where=x^P > L;define.P=2;define.L=4;define.IDLE=0");
  EACH(each, refusals) {
    assert_refused(gpuprim_plan_set(plan, (*each)[0], (*each)[1]), (*each)[2]);
  }
  assert_refused(gpuprim_plan_set(plan, "define.L", NULL), "value is NULL");
  assert_refused(gpuprim_plan_set(plan, NULL, "1"), "name is NULL");
  assert_refused(gpuprim_plan_set(NULL, "define.L", "1"), "plan is NULL");
  assert_refused(gpuprim_plan_set_many(plan, (const char *[]){"define.L", "histogram.range"},
                                       (const char *[]){"50", "nan, 1"}, 2),
                 "finite");
  assert_string_equal(of_digits(plan, "counts"), "2 5");
  assert_refused(gpuprim_plan_set(plan_of("input.type=f32;reduce"), "reduce.ddof", "1"),
                 "no effect");
}
