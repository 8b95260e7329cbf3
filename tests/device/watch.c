// gpuprim-run --watch, driven by a script that edits files and waits for each run to end.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

// `steps` may call `next`. Gives the JSON lines, and what was said.
static Outcome watch_through(const char *steps) {
  Outcome outcome = shell(format(
      "runs=0; next() { runs=$((runs + 1)); for i in $(seq 1200); do "
      "[ $(grep -c waiting said) -ge $runs ] && return; sleep 0.05; done; kill $!; exit 9; }; "
      ": > said; STANDIN_DEVICE=turing gpuprim-run job.ini --watch --json --backend %s 2>> said & "
      "next; %s; kill $!; cat said >&2",
      backend_name(), steps));
  if (outcome.status != 0)
    FAIL_TEST("a run did not follow: %.900s", read_text("said"));
  write_text("lines", outcome.out);
  return outcome;
}

static const char *results(void) {
  return shell("grep -o '\"result\": [^}]*' lines | grep -o '[0-9]*' | xargs").out;
}

TEST(each_save_runs_again_and_a_broken_one_is_outlived) {
  write_text("job.ini",
             "[input]\ntype = u8\ngenerate = sequential\ncount = 50\n[count]\nwhere = x <\n");
  Outcome outcome = watch_through("sed -i 's/<$/< 7/' job.ini; next; "
                                  "sed s/7/8/ job.ini > new; cat new > job.ini; next; "
                                  "mv job.ini away; next; "
                                  "sed /where/s/8/9/ away > new; mv new job.ini; next");
  assert_contains(outcome.err, "job.ini:6: count.where");
  assert_contains(outcome.err, "cannot read the config");
  assert_string_equal(results(), "7 8 9\n");
  assert_string_equal(shell("grep -c previous_kernel_us lines").out, "2\n");
}

static void write_own_kernel(void) {
  need_kernels();
  assert_int_equal(shell("mkdir sub").status, 0);
  write_text("own.cu", "__global__ void own(int *out) {\n#include \"sub/body.h\"\n}\n");
  write_text("job.ini", "[custom]\nsource = own.cu\nkernel = own\ngrid = 1\nblock = 1\n"
                        "[arg.out]\ntype = i32\ncount = 1\nsave = out.npy\n");
}

TEST(sources_and_their_headers_are_watched) {
  write_own_kernel();
  write_text("sub/body.h", "*out = 1;\n");
  watch_through("echo '*out = ;' > sub/body.h; next; echo '*out = 2;' > sub/body.h; next; "
                "sed -i 's/^}/*out += 5; }/' own.cu; next; sleep 0.3");
  assert_string_equal(results(), "1 2 7\n");
}

TEST(a_header_that_is_broken_from_the_start_is_watched) {
  need_real_gpu();
  write_own_kernel();
  write_text("sub/body.h", "*out = ;\n");
  watch_through("echo '*out = 2;' > sub/body.h; next");
  assert_string_equal(results(), "2\n");
}

TEST(a_kernel_that_faults_or_hangs_is_outlived) {
  write_own_kernel();
  write_text("sub/body.h", "__trap();\n");
  Outcome outcome = watch_through("echo '*out = 3;' > sub/body.h; next; "
                                  "echo 'for (long long i = 0; i < 1LL << 36; i++) *(volatile int "
                                  "*)out = 0;' > sub/body.h; sleep 2; "
                                  "echo '*out = 4;' > sub/body.h; next");
  assert_contains(outcome.err, "since the last run failed");
  assert_contains(outcome.err, "since the last run has not ended");
  assert_string_equal(results(), "3 4\n");
}

TEST(refusals) {
  assert_fails(shell("gpuprim-run gone.ini --watch"), 2, "gone.ini");
  assert_fails(shell("gpuprim-run \"$ROOT/config/histo256.ini\" - --watch"), 2, "pipe");
}
