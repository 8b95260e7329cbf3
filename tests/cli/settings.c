// No setting is ignored in silence, and every report says what it read.
#include "tests/support/shell.h"

#define ASIAN RUN_ON_CPU("asian") "--set integrate.points=64 --json "
#define STATS RUN_ON_CPU("stats")

static const char *warning_of(const char *command) {
  const cJSON *report = shell_json(command);
  return cJSON_GetObjectItem(report, "warning") ? json_at(report, "warning") : "";
}

TEST(a_near_miss_of_a_name_is_refused) {
  static const char *const slips[] = {"strike", "STRIK", "STRIEK"};
  EACH(slip, slips) {
    assert_fails(shell(format(ASIAN "--set define.%s=120", *slip)), 2, "did you mean 'STRIKE'");
  }
  assert_string_equal(warning_of(ASIAN "--set define.STRIKE=120"), "");
}

TEST(any_other_unused_name_is_warned_of) {
  assert_string_equal(warning_of(ASIAN "--set define.BARRIER=120"),
                      "define.BARRIER has no effect: nothing uses this name");
  assert_contains(warning_of(ASIAN "--set define.d=3"), "define.d has no effect");
  assert_contains(warning_of(ASIAN "--set define.exp=3"), "define.exp has no effect");
  // A config that was stored with such a name still runs.
  write_text("job.ini", "[count]\nwhere = x > LIMIT1\n[define]\nLIMIT1 = 1\nLIMIT2 = 2\n");
  write_text("x.csv", "1\n2\n");
  assert_contains(
      warning_of("gpuprim-run job.ini x.csv --backend cpu --json --set define.LIMIT2=3"),
      "LIMIT2 has no effect");
  Outcome each = shell("gpuprim-run job.ini x.csv x.csv --backend cpu --each");
  assert_string_equal(
      each.err, "gpuprim-run: warning: define.LIMIT2 has no effect: nothing uses this name\n");
}

TEST(a_kernel_s_headers_use_names_too) {
  succeed("mkdir parts");
  write_text("own.cu", "#include \"parts/a.h\"\n__global__ void own() {}");
  write_text("parts/a.h", "#pragma once\n#include \"b.h\"\n");
  write_text("parts/b.h", "#include \"a.h\"\nconstexpr int tile = TILE;\n");
  write_text(
      "job.ini",
      "[custom]\nsource = own.cu\nkernel = own\ngrid = N\n[define]\nTILE = 4\nN = 1\nSPARE = 2\n");
  Outcome outcome = shell("gpuprim-inspect job.ini --arch sm_90");
  assert_string_equal(
      outcome.err,
      "gpuprim-inspect: warning: define.SPARE has no effect: nothing uses this name\n");
  assert_fails(shell("gpuprim-inspect job.ini --arch sm_90 --set define.tiles=8"), 2,
               "did you mean 'TILE'");
}

TEST(a_key_that_nothing_reads_is_warned_of) {
  static const char *const cases[][2] = {
      {STATS "x.npy --set input.column=latency", "input.column has no effect: no input is text"},
      {STATS "x.npy --set input.tensor=w", "no input has tensors"},
      {STATS "x.npy --set input.offset=4", "no input is a raw file"},
      {STATS "x.npy --set input.type=i8", "the file gives the type"},
      {STATS "x.npy --set input.seed=3", "nothing is generated"},
      {STATS "--n 9 --set input.value=3", "input.value has no effect"},
      {STATS "x.npy --set reduce.ops=sum --set reduce.ddof=1", "reduce.ddof has no effect"},
      {STATS "x.npy --set reduce.ops=max --set reduce.precision=fast",
       "reduce.precision has no effect"},
      {ASIAN "--set integrate.max_points=99", "there is no tolerance"},
      {ASIAN "--set integrate.scramble=none --set integrate.seed=4",
       "integrate.seed has no effect"},
      {ASIAN "--set kernel.items_per_thread=2", "kernel.items_per_thread has no effect"}};
  write_npy("x.npy", 1, "'descr': '|u1', 'fortran_order': False, 'shape': (2,)", "ab", 2);
  EACH(known, cases) { assert_contains(warning_of(format("%s --json", (*known)[0])), (*known)[1]); }
  assert_string_equal(warning_of(RUN_ON_CPU("capture") "x.npy --json"), "");
}

TEST(a_file_s_key_without_a_file_is_refused) {
  static const char *const keys[] = {"column=latency", "tensor=w", "offset=4", "format=npy"};
  EACH(key, keys) { assert_fails(shell(format(STATS "--set input.%s", *key)), 2, "name the file"); }
  assert_string_equal(warning_of(RUN_ON_CPU("capture") "--n 9 --json"), "");
}

TEST(a_report_says_what_it_read_and_what_it_left_out) {
  const cJSON *report = shell_json(STATS "--n 9 --json");
  assert_string_equal(format("%s %s", json_at(report, "files"), json_at(report, "generated")),
                      "[] random");
  assert_null(cJSON_GetObjectItem(report, "left_out"));
  assert_contains(succeed(STATS "--n 9"), "generated (random); no file is read");
  write_text("a.csv", "1\n2\nNA\n");
  write_text("b.csv", "7\n");
  const char *run = STATS "a.csv b.csv --set 'reduce.where=!(x < 2)'";
  report = shell_json(format("%s --json", run));
  assert_string_equal(format("%s %s %s", json_at(report, "files"), json_at(report, "generated"),
                             json_at(report, "left_out")),
                      "[\"a.csv\",\"b.csv\"] null 1");
  assert_contains(succeed(run), "input      a.csv, b.csv\nwhere      takes 3 and leaves out 1\n");
  assert_contains(succeed(format("%s --each", run)), "left_out");
}

TEST(every_output_is_written_or_none) {
  write_text("x.bin", "\1\1\3");
  succeed(RUN_ON_CPU("histo256") "x.bin --set histogram.bins=2 -o a.svg -o a.csv -o a.bin");
  assert_contains(read_text("a.svg"), "</svg>");
  assert_string_equal(read_text("a.csv"), "low,high,count\n0.0,1.0,0\n1.0,2.0,2\n");
  assert_memory_equal(read_text("a.bin"), ((uint64_t[]){0, 2}), 16);
  succeed(
      RUN_ON_CPU("sobol") "--vectors 2 --dimensions 1 --set sobol.scramble=none -o p.csv -o p.bin");
  assert_string_equal(read_text("p.csv"), "0.0\n0.5\n");
  assert_memory_equal(read_text("p.bin"), ((float[]){0, 0.5F}), 8);
  assert_fails(shell(RUN_ON_CPU("histo256") "x.bin -o b.csv -o gone/b.npy"), 2, "gone/b.npy");
  assert_string_equal(shell("ls -A | grep b.csv").out, "");
}

static const char *points_of(const char *seed) {
  return json_at(shell_json(format(RUN_ON_CPU("sobol") "--vectors 2 --dimensions 2 --json --set "
                                                       "sobol.scramble=owen --set sobol.seed=%s",
                                   seed)),
                 "result/first");
}

TEST(a_seed_may_have_any_size) {
  static const char *const seeds[] = {"0",
                                      "59",
                                      "18446744073709551615",
                                      "2^64",
                                      "2^100",
                                      "2^200",
                                      "301439351238479871608357552876690613766"};
  EACH(seed, seeds) {
    for (const char *const *other = seeds; other < seed; other++)
      assert_string_not_equal(points_of(*seed), points_of(*other));
  }
  assert_string_equal(points_of("2^100"), points_of("1267650600228229401496703205376"));
  assert_string_equal(points_of("2^100"), points_of("0x10000000000000000000000000"));
  assert_string_equal(points_of("59"), points_of("0x00000000000000000003b"));
  assert_fails(shell(RUN_ON_CPU("sobol") "--set sobol.seed=-1"), 2, "from 0");
}
