// gpuprim-tune, and what auto makes of its records.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

// The small stand-in has little L2 to empty. A real GPU ignores this.
#define HERE "export GPUPRIM_CACHE_DIR=cache STANDIN_DEVICE=turing; "
#define TUNE HERE "gpuprim-tune job.ini --json --budget 200 "
#define RUN HERE "gpuprim-run job.ini --json "

static const char *status_of(const cJSON *report, const char *key, int value) {
  const cJSON *each;
  cJSON_ArrayForEach(each, cJSON_GetObjectItem(report, "candidates")) {
    if (strcmp(json_at(each, format("settings/%s", key)), format("%d", value)) == 0)
      return json_at(each, "status");
  }
  return "untried";
}

// MODE 1 and 2 add x to y, the first with far more blocks than it needs. The others only seem to.
static void write_modes(int start, const char *modes, const char *check) {
  need_kernels();
  write_text("own.cu",
             "__global__ void own(int *x, int *y) {\n"
             "#if MODE == 4\n#error four\n#endif\n"
             "  if (blockIdx.x || MODE == 3) return;\n"
             "  if (MODE == 5) __trap();\n"
             "  for (long long i = 0; MODE == 6 && i < 1LL << 36; i++) *(volatile int *)y = 0;\n"
             "  if (threadIdx.x < 3) y[threadIdx.x] += x[threadIdx.x], x[threadIdx.x] = 0; }\n");
  write_text("want.txt", "5\n6\n7\n");
  write_text("job.ini",
             format("[custom]\nsource = own.cu\nkernel = own\ngrid = MODE == 1 ? 2000 : 1\n"
                    "block = MODE == 7 ? 2048 : MODE == 1 ? 512 : 32\n"
                    "[define]\nMODE = %d  ; the start\n"
                    "[arg.x]\ntype = i32\ngenerate = sequential\nlow = 5\ncount = 3\n"
                    "[arg.y]\ntype = i32\ncount = 3\nsave = y.npy\n%s\n"
                    "[search]\ndefine.MODE = %s\n",
                    start, check, modes));
}

TEST(only_a_right_candidate_wins) {
  write_modes(1, "2, 3, 4, 5, 6, 7", "expect = want.txt");
  const cJSON *report = shell_json(TUNE "--write");
  static const char *const statuses[] = {"ok",      "ok",   "wrong",  "refused",
                                         "faulted", "hung", "refused"};
  for (int mode = 1; mode <= 7; mode++)
    assert_string_equal(status_of(report, "define.MODE", mode), statuses[mode - 1]);
  assert_string_equal(json_at(report, "best/settings/define.MODE"), "2");
  assert_string_equal(json_at(report, "record"), "null");
  assert_contains(read_text("job.ini"), "MODE = 2  ; the start\n");
  assert_int_not_equal(shell("ls y.npy").status, 0);
}

TEST(a_start_that_faults_is_replaced) {
  write_modes(5, "1", "expect = want.txt");
  Outcome outcome = shell(HERE "gpuprim-tune job.ini --budget 200");
  assert_int_equal(outcome.status, 0);
  assert_contains(outcome.out, "start, faulted: kernel own faulted");
  assert_contains(outcome.out, "--write puts the winner in it");
  assert_contains(read_text("job.ini"), "MODE = 5");
}

TEST(without_expect_the_start_is_the_judge) {
  write_modes(1, "2, 3", "");
  const cJSON *report = shell_json(TUNE);
  assert_string_equal(json_at(report, "checked_against"), "start");
  assert_string_equal(status_of(report, "define.MODE", 3), "wrong");
  assert_string_equal(json_at(report, "best/settings/define.MODE"), "2");
  assert_fails(shell(TUNE "--set define.MODE=4"), 2, "four");
}

TEST(arguments_follow_each_candidate_s_defines) {
  write_modes(1, "2", "expect = want.txt");
  const cJSON *report =
      shell_json(TUNE "--set define.LOW=5 --set arg.x.low=LOW --set search.LOW=4,6");
  assert_string_equal(status_of(report, "define.LOW", 5), "ok");
  assert_string_equal(status_of(report, "define.LOW", 4), "wrong");
}

TEST(a_gain_within_the_noise_is_none) {
  need_kernels();
  write_text("own.cu", "__global__ void own() {}");
  write_text("job.ini", "[custom]\nsource = own.cu\nkernel = own\ngrid = BLOCKS\nblock = 1\n"
                        "[define]\nBLOCKS = 20050\n[search]\nBLOCKS = 20000\n");
  const cJSON *report = shell_json(TUNE "--write");
  assert_string_equal(json_at(report, "best/start"), "true");
  assert_string_equal(json_at(report, "gain"), "0");
  assert_contains(read_text("job.ini"), "BLOCKS = 20050");
}

TEST(the_budget_holds_when_every_candidate_hangs) {
  write_modes(6, "6", "expect = want.txt");
  Outcome outcome = shell(HERE "timeout 30 gpuprim-tune job.ini --budget 3");
  assert_in_range(outcome.status, 2, 3);
  assert_string_equal(outcome.out, "");
}

TEST(auto_uses_what_won_for_such_work) {
  need_kernels();
  write_text("job.ini",
             "[input]\ntype = i32\ngenerate = random\ncount = 99999\n[count]\nwhere = x > 9\n"
             "[search]\nblock_threads = 96\nmax_blocks = 3\n");
  const cJSON *tuned = shell_json(TUNE "--set kernel.algorithm=global_atomic --set "
                                       "kernel.block_threads=96 --set kernel.max_blocks=3");
  assert_contains(read_text(json_at(tuned, "record")), "version = 1");
  const cJSON *report =
      shell_json(RUN "--verify --set kernel.max_blocks=3 --n 88888 --set 'count.where=x > -8'");
  assert_string_equal(json_at(report, "kernels/0/block"), "96");
  assert_string_equal(json_at(report, "settings/algorithm"),
                      "{\"value\":\"global_atomic\",\"from\":\"tuned\"}");
  assert_string_equal(json_at(report, "settings/max_blocks/from"), "set");
  assert_string_equal(json_at(report, "settings/cooperative/from"), "default");
  static const char *const others[] = {"--n 999", "--set input.type=u32",
                                       "--set 'count.where=x < 9'", "--maxblocks 4",
                                       "--set kernel.tuned=no"};
  EACH(other, others) {
    assert_string_equal(
        json_at(shell_json(format(RUN "%s", *other)), "settings/block_threads/from"), "default");
  }
  write_text(json_at(tuned, "record"), "[kernel]\nblock_threads = 97\n");
  assert_string_equal(json_at(shell_json(RUN), "settings/block_threads/from"), "default");
}

TEST(every_built_in_can_be_tuned) {
  need_kernels();
  static const char *const jobs[][2] = {
      {"[input]\ntype = f32\ngenerate = random\ncount = 999\n[histogram]\nbins = 9\n", "cpu"},
      {"[input]\nfile = x.txt\n[reduce]\nops = sum var argmax\n", "cpu"},
      {"[sobol]\npoints = 99\ndimensions = 3\n", "cpu"},
      {"[integrate]\nf = x[0]\ndimensions = 2\npoints = 64\nreplicates = 2\n", "default"}};
  write_text("x.txt", "1\n2.5\n-4\n");
  EACH(job, jobs) {
    write_text("job.ini",
               format("%s[kernel]\nblock_threads = 32\n[search]\nblock_threads = 64\n", (*job)[0]));
    const cJSON *report = shell_json(TUNE);
    assert_string_equal(status_of(report, "kernel.block_threads", 64), "ok");
    assert_string_equal(json_at(report, "checked_against"), (*job)[1]);
  }
}

TEST(groups_are_tuned_by_their_shape) {
  need_kernels();
  write_text("job.ini", "[input]\ntype = u8\ngenerate = random\ncount = 4096\nshape = -1, "
                        "64\n[reduce]\naxis = 1\nops = max\n"
                        "[search]\nblock_threads = 64\n");
  const cJSON *report = shell_json(TUNE "--set kernel.block_threads=64");
  assert_string_equal(status_of(report, "kernel.block_threads", 64), "ok");
  assert_string_equal(json_at(shell_json(RUN), "settings/block_threads"),
                      "{\"value\":64,\"from\":\"tuned\"}");
  assert_string_equal(
      json_at(shell_json(RUN "--set input.shape=-1,4"), "settings/block_threads/from"), "default");
}

TEST(jobs_with_ranks_or_several_inputs_are_tuned) {
  need_kernels();
  static const char *const jobs[] = {
      "[reduce]\nops = median", "[topk]\nk = 3", "[select]\nwhere = x > 0.5",
      "shape = -1, 9\n[scan]\naxis = 0",
      "[input.y]\ngenerate = random\ncount = 999\n[count]\nwhere = x > y"};
  EACH(job, jobs) {
    write_text("job.ini", format("[input]\ngenerate = random\ntype = f32\ncount = 999\n%s\n"
                                 "[search]\nblock_threads = 64\n",
                                 *job));
    assert_string_equal(status_of(shell_json(TUNE), "kernel.block_threads", 64), "ok");
  }
}
