#include "host/ops/integrate/student.h"
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <math.h>

static double real_of(const gpuprim_result *result, const char *name, size_t i) {
  return ((const double *)field_of(result, name).values)[i];
}

TEST(closed_forms) {
  const struct {
    const char *settings;
    double value, worst_error;
  } cases[] = {
      {"f=prod(2 * x[i]);integrate.dimensions=3;integrate.scramble=lms", 1, 2e-3},
      {"f=sum(x[i] * x[d - 1 - i] * sum(i));integrate.dimensions=4;integrate.type=f32", 6, 2e-3},
      {"f=pi^(d / 2) * cos(sqrt(sum(x[i]^2) / "
       "2));integrate.dimensions=9;integrate.distribution=normal",
       -71.6332342802251, 0.6},
      {"f=sum(x[i]^2) / "
       "d;integrate.dimensions=70;integrate.distribution=brownian;integrate.type=f32",
       71.0 / 140, 2e-3},
      {"f=x[0]^2;integrate.dimensions=1;integrate.distribution=brownian;integrate.scramble=shift",
       1, 2e-3},
      {"f=sum(x[i]) / d;integrate.dimensions=1024;integrate.points=64", 0.5, 2e-5},
      {"f=x[4095];integrate.dimensions=4096;integrate.points=16;kernel.max_blocks=1", 0.5, 3e-3},
      {"f=sum(x[i] < 0.5);integrate.dimensions=5", 2.5, 1e-15},
  };
  EACH(known, cases) {
    const gpuprim_result *result =
        run_verified(format("integrate.points=1024;integrate.%s", known->settings), 0);
    double error = real_of(result, "std_error", 0);
    if (!(error < known->worst_error &&
          fabs(real_of(result, "estimate", 0) - known->value) <= 5 * error))
      FAIL_TEST("%s gives %s +- %g", known->settings, text_of(result, "estimate"), error);
  }
}

TEST(the_estimate_is_the_same_however_the_points_are_shared) {
  static const char *const tunings[] = {"kernel.block_threads=96",
                                        "kernel.block_threads=32;kernel.max_blocks=1",
                                        "kernel.block_threads=1024;kernel.cooperative=yes"};
  const char *settings =
      "integrate.f=x[0] / (x[1] + "
      "x[2]);integrate.dimensions=3;integrate.points=5001;integrate.replicates=3";
  const char *wanted = text_of(run_unverified(settings), "interval");
  EACH(tuning, tunings) {
    gpuprim_plan *plan = plan_of(format("%s;%s", settings, *tuning));
    assert_ok(gpuprim_plan_update(plan, NULL, 1234, NULL));
    assert_ok(gpuprim_plan_update(plan, NULL, 5001 - 1234, NULL));
    assert_string_equal(text_of(finish(plan), "interval"), wanted);
    assert_refused(gpuprim_plan_update(plan, NULL, (uint64_t)1 << 32, NULL), "end of the sequence");
  }
}

// Of 200 intervals at 95%, fewer than 178 or all 200 cover by chance once in thousands of times.
TEST(the_interval_covers_as_often_as_it_says) {
  const struct {
    const char *settings;
    double value;
  } cases[] = {{"f=exp(x[0] + x[1]);integrate.dimensions=2", (M_E - 1) * (M_E - 1)},
               {"f=cos(sum(x[i]));integrate.dimensions=6;integrate.scramble=shift",
                cos(3) * pow(2 * sin(0.5), 6)}};
  EACH(known, cases) {
    int covered = 0;
    for (int seed = 0; seed < 200; seed++) {
      const gpuprim_result *result = run_unverified(
          format("integrate.%s;integrate.points=32;integrate.seed=%d;kernel.block_threads=32",
                 known->settings, seed));
      covered += real_of(result, "interval", 0) <= known->value &&
                 known->value <= real_of(result, "interval", 1);
    }
    assert_in_range(covered, 178, 199);
  }
}

TEST(student_s_bounds_are_the_tabled_ones) {
  static const double known[][2] = {
      {1, 12.7062047}, {2, 4.30265273}, {15, 2.13144955}, {1000, 1.96233908}};
  EACH(pair, known) {
    assert_true(fabs(student_bound(0.95, (unsigned)(*pair)[0]) - (*pair)[1]) < 1e-7);
  }
}

static const char *run_command(const char *keys) {
  write_text("job.ini", format("[integrate]\ndimensions = 2\npoints = 64\n%s\n", keys));
  return format("gpuprim-run job.ini --backend %s --json", backend_name());
}

TEST(doubling_reuses_points_and_says_if_it_fell_short) {
  const cJSON *met = shell_json(run_command("f = exp(x[0] + x[1])\ntolerance = 1e-4"));
  const char *points = json_at(met, "result/points");
  assert_string_equal(read_text(".err"), "");
  assert_string_not_equal(points, "64");
  assert_true(strtod(json_at(met, "result/interval/1"), NULL) -
                  strtod(json_at(met, "result/estimate"), NULL) <
              1e-4);
  const cJSON *direct = shell_json(format("%s --set integrate.points=%s --repeat 1",
                                          run_command("f = exp(x[0] + x[1])"), points));
  assert_string_equal(json_at(direct, "result"), json_at(met, "result"));

  const cJSON *capped =
      shell_json(run_command("f = exp(x[0] + x[1])\ntolerance = 1e-15\nmax_points = 300"));
  assert_string_equal(json_at(capped, "result/points"), "256");
  assert_contains(read_text(".err"), "tolerance is not met");
}

TEST(replicates_that_all_agree_prove_nothing) {
  const cJSON *report = shell_json(
      run_command("f = x[0] > 5\ndistribution = normal\ntolerance = 1e-9\nmax_points = 256"));
  assert_string_equal(json_at(report, "result/points"), "256");
  assert_contains(json_at(report, "warning"), "all replicates give the same estimate");
  // No point of the first few rounds is beyond 4, where 3.16712e-5 of a normal lies.
  report = shell_json(run_command("f = x[0] > 4\ndistribution = normal\ntolerance = 2e-5"));
  assert_true(strtod(json_at(report, "result/interval/0"), NULL) < 3.16712e-5 &&
              strtod(json_at(report, "result/interval/1"), NULL) > 3.16712e-5);
  assert_string_equal(read_text(".err"), "");
  report = shell_json(run_command("f = 0.1\ntolerance = 1e-9\nreplicates = 3"));
  assert_string_equal(json_at(report, "result/points"), "64");
  assert_string_equal(read_text(".err"), "");
  // An f32 coordinate is 2^-25 too small on average, in every replicate.
  assert_contains(
      info_of(run_unverified("integrate.f=x[0];integrate.dimensions=1;integrate.type=f32")).warning,
      "too narrow");
}

// Its first coordinates, and so their mean, are those of a point that stays in registers.
TEST(a_point_in_the_scratch_is_the_same_point) {
  const char *settings = "integrate.f=x[0] * x[2] + "
                         "x[5];integrate.points=700;integrate.replicates=2;kernel.block_threads=32;"
                         "kernel.max_blocks=3;integrate.dimensions=";
  assert_string_equal(text_of(run_unverified(format("%s201", settings)), "interval"),
                      text_of(run_unverified(format("%s6", settings)), "interval"));
  run_verified("integrate.f=sum(x[i]^2);integrate.points=40;integrate.replicates=2;integrate."
               "distribution=brownian;integrate.dimensions=201",
               0);
  write_text("f.cu", "__device__ double f(const double *x, int d) { return x[0] * x[2] + x[5]; }");
  if (backend())
    assert_string_equal(
        text_of(run_unverified(format("%s201;integrate.source=f.cu", settings)), "interval"),
        text_of(run_unverified(format("%s6", settings)), "interval"));
}

TEST(what_is_not_finite_is_reported) {
  const cJSON *report = shell_json(run_command("f = sqrt(x[0] - 0.01)\ntolerance = 1e-9"));
  assert_string_equal(json_at(report, "result/estimate"), "nan");
  assert_string_equal(json_at(report, "result/points"), "64");
  assert_contains(json_at(report, "warning"), "f is NaN");
  report = shell_json(run_command("f = 1 / x[0]\nscramble = none"));
  assert_string_equal(json_at(report, "result/estimate"), "inf");
  assert_string_equal(json_at(report, "result/std_error"), "null");
}

TEST(a_cuda_function_runs_only_on_the_gpu) {
  write_text("f.cu", "__device__ double f(const double *x, int d) { return d * (x[1] < 0.25); }");
  const char *command = run_command("source = f.cu");
  assert_fails(shell(format("%s --verify", command)), 2, "only on the GPU");
  assert_contains(shell("gpuprim-inspect job.ini --arch sm_90").out, "registers");
  if (backend())
    assert_string_equal(json_at(shell_json(command), "result/estimate"), "0.5");
  write_text("f.cu", "\nnonsense");
  assert_fails(shell("gpuprim-inspect job.ini --arch sm_90"), 2, "f.cu");
}

static void check_within_error(const gpuprim_result *result, const char *name, double value,
                               double worst_error) {
  double error =
      real_of(result, strcmp(name, "estimate") ? format("%s_std_error", name) : "std_error", 0);
  if (!(error < worst_error && fabs(real_of(result, name, 0) - value) <= 5 * error))
    FAIL_TEST("%s is %s +- %g, not %g", name, text_of(result, name), error, value);
}

TEST(a_box_scales_the_points_and_the_estimate) {
  const struct {
    const char *settings;
    double value, worst_error;
  } cases[] = {
      {"f=x[0] * sin(x[1]);integrate.dimensions=2;integrate.lower=1, 0;integrate.upper=3, 1.5",
       4 * (1 - cos(1.5)), 2e-3},
      {"f=x[0] * sin(x[1]);integrate.dimensions=2;integrate.upper=(-2 * A, pi);define.A=2", 16,
       2e-2},
      {"f=sqrt(0.7 - "
       "x[4]);integrate.dimensions=5;integrate.lower=-0.3;integrate.upper=0.7;integrate.type=f32",
       2.0 / 3, 1e-4},
      {"f=1e-200 * x[299];integrate.dimensions=300;integrate.upper=16;integrate.points=64",
       8 * 0x1p600 * 1e-200 * 0x1p600, 1e160},
  };
  EACH(known, cases) {
    check_within_error(
        run_verified(format("integrate.points=256;integrate.%s", known->settings), 0), "estimate",
        known->value, known->worst_error);
  }
  assert_string_equal(
      json_at(shell_json(run_command("f = x[0]\nlower = 1, 0\ntolerance = 1e-9")), "result/points"),
      "64");
  assert_contains(json_at(shell_json(run_command("f = x[0]\nupper = 1e200")), "warning"),
                  "out of the range of f64");
}

TEST(a_live_plan_takes_a_new_box) {
  gpuprim_plan *plan = plan_of("integrate.f=x[0];integrate.dimensions=1;integrate.scramble=none;"
                               "integrate.upper=TOP;define.TOP=4");
  assert_ok(gpuprim_plan_update(plan, NULL, 2, NULL));
  assert_string_equal(text_of(finish(plan), "estimate"), "4.0");
  assert_ok(gpuprim_plan_set(plan, "define.TOP", "8"));
  assert_refused(gpuprim_plan_update(plan, NULL, 2, NULL), "reset the plan");
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_update(plan, NULL, 2, NULL));
  assert_string_equal(text_of(finish(plan), "estimate"), "16.0");
}

TEST(payoffs_have_their_closed_forms) {
  static const struct {
    const char *name, *text;
    double value;
  } cases[] = {{"greatest", "max(-x[i])", -0.2},
               {"least", "min(1 + x[i])", 1.2},
               {"before", "sum(i > 0 ? x[i - 1] : 0)", 1.5},
               {"rises", "sum(i + 1 < d && x[i + 1] > x[i])", 1.5},
               {"unless", "sum(i == 0 or not (x[0] < 2 and i > 0) ? 0 : x[i - 1]^2)", 1},
               {"halves", "sum(i % 2 ? 0 : x[i / 2])", 1},
               {"absent", "d > 9 ? x[9] : x[3]", 0.5},
               {"nested", "max(x[i]) + sum(max(x[i]))", 4},
               {"parts", "sum(TWICE) + MEAN", 4.5}};
  const char *settings = "integrate.dimensions=4;integrate.points=256;define.TWICE=2 * "
                         "x[i];define.MEAN=sum(TWICE) / (2 * d)";
  EACH(known, cases) { settings = format("%s;fields.%s=%s", settings, known->name, known->text); }
  const gpuprim_result *result = run_verified(settings, 0);
  EACH(known, cases) { check_within_error(result, known->name, known->value, 0.01); }
}

// Their sums share the lanes of a warp, evenly or not.
TEST(each_of_several_integrands_is_what_it_is_alone) {
  static const int counts[] = {2, 3, 32};
  const char *common = "integrate.dimensions=2;integrate.points=777;integrate.replicates=2;"
                       "integrate.distribution=normal";
  EACH(count, counts) {
    const char *settings = common;
    for (int i = 1; i < *count; i++)
      settings =
          format("%s;fields.f%d=%d.5e%d * x[%d] + x[0]^2", settings, i, i, 9 * i - 99, i % 2);
    const gpuprim_result *all = run_unverified(format("%s;fields.bad=sqrt(x[0])", settings));
    assert_string_equal(text_of(all, "bad"), "nan");
    assert_contains(info_of(all).warning, "bad is NaN");
    for (int i = *count - 1; i > 0; i -= 7) {
      const gpuprim_result *alone = run_unverified(
          format("%s;integrate.f=%d.5e%d * x[%d] + x[0]^2", common, i, 9 * i - 99, i % 2));
      assert_string_equal(text_of(all, format("f%d_interval", i)), text_of(alone, "interval"));
    }
  }
}

TEST(the_tolerance_holds_for_every_integrand) {
  const cJSON *met =
      shell_json(run_command("tolerance = 1e-4\n[fields]\neasy = 1\nhard = exp(x[0] + x[1])"));
  assert_string_equal(
      json_at(met, "result/points"),
      json_at(shell_json(run_command("f = exp(x[0] + x[1])\ntolerance = 1e-4")), "result/points"));
  assert_string_equal(json_at(shell_json(run_command("scramble = none\n[fields]\na = 1\nb = 2")),
                              "result/b_std_error"),
                      "null");
}

// Black and Scholes give the call and its delta.
TEST(the_shipped_options_have_their_prices) {
  const cJSON *report = shell_json(format(
      "gpuprim-run \"$ROOT/configs/options.ini\" --set integrate.points=256 --backend %s --json",
      backend_name()));
  double call = strtod(json_at(report, "result/call"), NULL);
  assert_true(fabs(call - 10.4506) < 0.03);
  assert_true(fabs(strtod(json_at(report, "result/delta"), NULL) - 0.6368) < 0.003);
  assert_true(strtod(json_at(report, "result/barrier"), NULL) < call);
  assert_true(strtod(json_at(report, "result/lookback"), NULL) > call);
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"f = x[2]", "job.ini:4: integrate.f = x[2]: column 3: the index can be 2"},
      {"f = sum(x[i - 1])", "can be -1"},
      {"f = sum(x[i / 2])", "can be 0.5"},
      {"f = sum(i >= 0 ? x[i - 1] : 0)", "can be -1"},
      {"f = sum(i > 0 || x[i - 1])", "can be -1"},
      {"f = sum(x[0] > 0 ? x[i - 1] : 0)", "can be -1"},
      {"f = sum(i > 0 ? sum(x[i - 1]) : 0)", "can be -1"},
      {"f = PART\n[define]\nPART = 1 + x[i]",
       "job.ini:6: define.PART = 1 + x[i]: column 7: unknown name 'i'"},
      {"f = 1\n[fields]\na = 1", "[fields] takes the place"},
      {"[fields]\na = 1\na_interval = 2",
       "job.ini:6: fields.a_interval = 2: the result would have two"},
      {"[fields]\npoints = 1", "two fields named points"},
      {"[fields]\na = x[0]\nb = a", "unknown name 'a'"},
      {"f = 1\nlower = 0, 0, 0", "job.ini:5: integrate.lower = 0, 0, 0: that is 3 numbers"},
      {"f = 1\nupper = inf", "finite"},
      {"f = 1\nupper = 1e39\ntype = f32", "does not fit in f32"},
      {"f = 1\nupper = 2\ndistribution = normal", "only uniform"},
      {"f = x[x[0] > 0]", "only on i"},
      {"f = x[i]", "unknown name 'i'"},
      {"f = x + 1", "x[0]"},
      {"", "f = "},
      {"source = gone.cu", "gone.cu"},
      {"f = 1\nreplicates = 1\ntolerance = 1", "two replicates"},
      {"f = 1\ntype = u8", "f32 or f64"}};
  EACH(known, cases) { assert_fails(shell(run_command((*known)[0])), 2, (*known)[1]); }
}

TEST(parts_that_double_and_double_are_refused_at_once) {
  const char *text = "f = P60\n[define]\nP0 = d";
  for (int i = 1; i <= 60; i++)
    text = format("%s\nP%d = P%d + P%d", text, i, i - 1, i - 1);
  assert_fails(shell(run_command(text)), 2, "too long with its parts written out");
}
