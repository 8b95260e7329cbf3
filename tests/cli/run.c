#include "tests/support/shell.h"

#define HISTO256 "gpuprim-run \"$ROOT/config/histo256.ini\" "
#define ON_CPU HISTO256 "--backend cpu "
#define NO_GPU "CUDA_VISIBLE_DEVICES= "

TEST(json_reports_the_run) {
  write_text("a \"b\".bin", "\1\1\3\x09");
  const cJSON *report =
      shell_json(ON_CPU "'a \"b\".bin' --set ' Histogram.Bins = 4' --verify --json");
  assert_string_equal(json_at(report, "primitive"), "histogram");
  assert_string_equal(json_at(report, "backend"), "cpu");
  assert_string_equal(json_at(report, "n"), "4");
  assert_string_equal(
      json_at(report, "result"),
      "{\"counts\":[0,2,0,1],\"edges\":[0,1,2,3,4],\"below\":0,\"above\":1,\"nan\":0}");
  assert_string_equal(json_at(report, "verified"), "true");
  assert_string_equal(json_at(shell_json(ON_CPU "--n=5 --json"), "verified"), "null");
}

TEST(the_summary_draws_the_histogram) {
  Outcome outcome =
      shell("printf '\\1\\1\\3' | " ON_CPU "- --set histogram.bins=4 --verify --repeat 3");
  assert_int_equal(outcome.status, 0);
  assert_string_equal(outcome.err, "");
  assert_contains(outcome.out, "histogram of 3 u8 on the CPU");
  assert_contains(outcome.out, " 4              1  ████████████████████\n");
  assert_contains(outcome.out, "bit for bit");
  assert_contains(outcome.out, "(median of 3)");
}

TEST(inputs_are_one_data_set) {
  write_text("a", "\1\2");
  assert_string_equal(
      json_at(shell_json("printf '\\2' | " ON_CPU "a - a --json"), "result/counts/2"), "3");
  assert_string_equal(json_at(shell_json(ON_CPU "- --json < a"), "n"), "2");
  assert_string_not_equal(json_at(shell_json(ON_CPU "/proc/version --json"), "n"), "0");
}

TEST(without_a_gpu_auto_says_so_and_cuda_fails) {
  Outcome outcome = shell(NO_GPU HISTO256 "--n 9 --json");
  assert_contains(outcome.out, "\"backend\": \"cpu\"");
  assert_contains(outcome.err, "running on the CPU");
  assert_string_equal(strchr(outcome.err, '\n'), "\n");
  assert_fails(shell(NO_GPU HISTO256 "--backend cuda"), 3, "gpuprim-run: no ");
}

TEST(bad_arguments_get_status_2) {
  static const char *const cases[][2] = {
      {"gpuprim-run", "name a config"},
      {"gpuprim-run gone.ini", "gone.ini"},
      {ON_CPU "--frob", "--frob"},
      {ON_CPU "--repeat 0", "from 1"},
      {ON_CPU "--device x", "--device x"},
      {ON_CPU "--backend gpu", "auto, cuda or cpu"},
      {ON_CPU "--set bins", "section.key=value"},
      {ON_CPU "--threads 100", "multiple of 32"},
      {ON_CPU "--set kernel.algorithm=atomc", "did you mean 'atomic'"},
      {ON_CPU "gone.bin", "gone.bin"},
      {ON_CPU ".", "directory"},
      {ON_CPU "/dev/null --n 4", "read whole"},
  };
  EACH(known, cases) { assert_fails(shell((*known)[0]), 2, (*known)[1]); }
}

TEST(a_missing_config_that_is_shipped_gets_a_hint) {
  Outcome outcome = shell("gpuprim-run config/stats.ini");
  assert_int_equal(outcome.status, 2);
  assert_contains(outcome.err, "comes with gpuprim, write stats\n");
  assert_string_equal(shell("gpuprim-run config/mine.ini").err,
                      "config/mine.ini: cannot read the config: No such file or directory\n");
}

TEST(a_config_error_starts_with_its_place) {
  static const char *const cases[][2] = {
      {"", "job.ini:1: "},
      {"[input]\ntype = u8\ngenerate = random\ncount = 1\n[histogram]\n", "job.ini:5: "},
      {"[input]\ntype = u8\nfile = gone.bin\n[histogram]\nbins = 4\n", "job.ini:3: "},
      {"[histogram]\nbins = 4\n[input]\ngenerate = random\ncount = 1\n", "job.ini:3: "},
  };
  EACH(known, cases) {
    write_text("job.ini", (*known)[0]);
    Outcome outcome = shell(NO_GPU "gpuprim-run job.ini");
    assert_fails(outcome, 2, (*known)[1]);
    assert_ptr_equal(strstr(outcome.err, (*known)[1]), outcome.err);
  }
}

TEST(a_result_that_cannot_be_written_is_a_failure) {
  assert_fails(shell(ON_CPU "--n 9 > /dev/full"), 3, "No space left");
}

TEST(help_and_version) {
  Outcome help = shell("gpuprim-run --help");
  assert_int_equal(help.status, 0);
  assert_contains(help.out, "--verify");
  assert_contains(help.out, "block_threads");
  assert_string_equal(shell("gpuprim-inspect --version").out,
                      "gpuprim-inspect " GPUPRIM_VERSION "\n");
  assert_string_equal(json_at(shell_json("gpuprim-run --version --json"), "version"),
                      GPUPRIM_VERSION);
}
