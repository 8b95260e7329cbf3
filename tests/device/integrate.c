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

TEST(refusals) {
  static const char *const cases[][2] = {
      {"f = x[2]", "job.ini:4: integrate.f = x[2]: column 3: the index can be 2"},
      {"f = sum(x[i - 1])", "can be -1"},
      {"f = sum(x[i / 2])", "can be 0.5"},
      {"f = x[x[0] > 0]", "only on i"},
      {"f = x[i]", "unknown name 'i'"},
      {"f = x + 1", "x[0]"},
      {"", "f = "},
      {"source = gone.cu", "gone.cu"},
      {"f = 1\nreplicates = 1\ntolerance = 1", "two replicates"},
      {"f = 1\ntype = u8", "f32 or f64"}};
  EACH(known, cases) { assert_fails(shell(run_command((*known)[0])), 2, (*known)[1]); }
}
