// What gpuprim-run does when the machine fails. These need the stand-ins.
#include "tests/support/shell.h"

#define HISTO256 "gpuprim-run \"$ROOT/config/histo256.ini\" --json "

// Fails call 1, then call 2, and so on until a run has fewer calls. Gives how many it had.
static int fail_each_call(const char *variable, const char *command) {
  for (int call = 1;; call++) {
    Outcome outcome =
        shell(format("export STANDIN_DEVICE=turing %s=%d; %s", variable, call, command));
    char function[64];
    if (sscanf(outcome.err, "stand-in: failing %63s", function) != 1) {
      assert_int_equal(outcome.status, 0);
      return call - 1;
    }
    // One line from the program follows: no report from the stand-in or a sanitizer.
    outcome.err = strchr(outcome.err, '\n') + 1;
    if (strstr(outcome.err, "stand-in:") || strstr(outcome.err, "Sanitizer"))
      FAIL_TEST("after %s failed: %.900s", function, outcome.err);
    assert_fails(outcome, 3, format("%s failed", function));
    assert_string_equal(strchr(outcome.err, '\n'), "\n");
  }
}

TEST(any_driver_call_may_fail) {
  write_text("x.bin", "abcdefgh");
  assert_in_range(
      fail_each_call("STANDIN_FAIL_CALL", HISTO256 "x.bin --set input.chunk=5 --repeat 1 -o x.npy"),
      80, 250);
  assert_string_equal(shell("ls x.*").out, "x.bin\nx.npy\n");
  assert_in_range(
      fail_each_call("STANDIN_FAIL_CALL", HISTO256 "--n 9 --verify --set kernel.cooperative=yes"),
      80, 200);
}

TEST(any_driver_call_for_groups_may_fail) {
  assert_in_range(fail_each_call("STANDIN_FAIL_CALL",
                                 "gpuprim-run \"$ROOT/config/block-scales.ini\" --n 60 "
                                 "--set reduce.block=40 --set input.chunk=60"),
                  80, 250);
}

TEST(any_driver_call_for_quantiles_may_fail) {
  // Its length is not known ahead, so it is searched in several passes.
  succeed("printf abcdefghijkl | gzip > x.bin.gz");
  assert_in_range(
      fail_each_call(
          "STANDIN_FAIL_CALL",
          "gpuprim-run \"$ROOT/config/clipping.ini\" x.bin.gz --set reduce.quantiles=0.5 "
          "--set input.type=f32 --set input.chunk=16 --threads 32"),
      80, 350);
}

TEST(any_nvrtc_call_may_fail) {
  assert_in_range(
      fail_each_call("STANDIN_FAIL_NVRTC_CALL", "GPUPRIM_CACHE_DIR=cache " HISTO256 "/dev/null"),
      10, 20);
}

#define SAXPY "gpuprim-run \"$ROOT/config/saxpy.ini\" --set define.N=9 "

TEST(any_call_for_a_custom_kernel_may_fail) {
  assert_in_range(fail_each_call("STANDIN_FAIL_CALL", SAXPY "--repeat 1 --set arg.y.save=y.npy"),
                  80, 250);
  assert_string_equal(shell("ls y.*").out, "y.npy\n");
  assert_in_range(fail_each_call("STANDIN_FAIL_NVRTC_CALL", "GPUPRIM_CACHE_DIR=cache " SAXPY), 12,
                  22);
}

TEST(the_tuner_checks_a_built_in_primitive) {
  write_text("job.ini",
             "[input]\ntype = u8\ngenerate = random\ncount = 99\n[count]\nwhere = x > 9\n"
             "[search]\nblock_threads = 32\n");
  Outcome outcome =
      shell("STANDIN_DEVICE=turing STANDIN_FLIP_BITS=4 gpuprim-tune job.ini --write --budget 300");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, "2 wrong");
  assert_null(strstr(read_text("job.ini"), "[kernel]"));
}

TEST(a_missing_gpu_is_named) {
  assert_fails(shell("STANDIN_DEVICE=none " HISTO256 "--backend cuda"), 3, "no CUDA device");
  assert_fails(shell("STANDIN_DEVICE=stub " HISTO256 "--backend cuda"), 3, "stub library");
  assert_string_equal(json_at(shell_json("STANDIN_DEVICE=stub " HISTO256 "--n 9"), "backend"),
                      "cpu");
  assert_fails(shell("STANDIN_DEVICE=old " HISTO256), 3, "too old");
}

TEST(a_cuda_12_driver_gets_remedies_for_cuda_12) {
  Outcome outcome = shell("STANDIN_CUDA_VERSION=12040 GPUPRIM_CACHE_DIR=cache " HISTO256 "--n 9");
  if (outcome.status == 0)
    skip(); // this machine has an NVRTC 12
  assert_fails(outcome, 3, "libnvrtc.so.12 (the PyPI package nvidia-cuda-nvrtc-cu12");
}

TEST(headers_of_another_cuda_are_passed_over) {
  succeed("mkdir -p old/include && echo '#error old' > old/include/cuda_fp16.h && echo 'int old;' "
          "> old/include/only_old.h");
  write_text("own.cu", "#include <only_old.h>\n__global__ void own() {}");
  write_text("job.ini", "[custom]\nsource = own.cu\nkernel = own\ngrid = 1\n");
  const char *inspect = "GPUPRIM_CACHE_DIR=$(mktemp -d -p .) CUDA_HOME=old gpuprim-inspect job.ini";
  write_text("old/include/cuda_runtime_api.h", "#define CUDART_VERSION 13010\n");
  succeed(inspect);
  write_text("old/include/cuda_runtime_api.h", "#define CUDART_VERSION 12040\n");
  assert_fails(shell(inspect), 2, "only_old.h");
}

TEST(a_gpu_newer_than_nvrtc_takes_ptx) {
  for (int run = 0; run < 2; run++) {
    const cJSON *report = shell_json("STANDIN_DEVICE=future " HISTO256 "--n 9 --verify");
    assert_string_equal(json_at(report, "kernels/0/cache"), run ? "hit" : "miss");
    assert_string_equal(json_at(report, "verified"), "true");
  }
}

TEST(a_wrong_answer_fails_verification) {
  Outcome outcome = shell("STANDIN_FLIP_BITS=4 " HISTO256 "/dev/null --verify");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.out, "\"verified\": false");
  assert_contains(outcome.err, "below is 4, but the reference gives 0");
}

TEST(scratch_needs_no_memory_pool_and_any_call_for_it_may_fail) {
  const char *run = HISTO256 "--n 9 --verify --set input.type=u32 --set histogram.bins=2^17";
  assert_string_equal(
      json_at(shell_json(format("STANDIN_DEVICE=turing STANDIN_NO_POOLS=1 %s", run)), "verified"),
      "true");
  assert_in_range(fail_each_call("STANDIN_FAIL_CALL", run), 80, 250);
}

TEST(any_call_of_a_scan_may_fail) {
  write_text("scan.ini", "[input]\ntype = u8\ngenerate = random\ncount = 700\nchunk = 4K\n[scan]\n"
                         "[kernel]\nblock_threads = 32\nitems_per_thread = 1\n");
  assert_in_range(fail_each_call("STANDIN_FAIL_CALL", "gpuprim-run scan.ini --json -o s.npy"), 80,
                  250);
}
