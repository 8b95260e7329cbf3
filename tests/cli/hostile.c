// When the machine turns on a run, it gives a clear error or the right answer, and the next is
// well.
#include "tests/support/shell.h"

#define INSPECT                                                                                    \
  "gpuprim-inspect \"$ROOT/config/count3.ini\" --arch sm_90 --set input.file=/dev/null "
#define OWN_CACHE "export GPUPRIM_CACHE_DIR=\"$PWD/disk\"; "

// The process dies half way through write number $FATAL to a file, or just before that rename.
static const char killer[] =
    "#include <fcntl.h>\n#include <signal.h>\n#include <stdlib.h>\n#include <sys/syscall.h>\n"
    "long syscall(long, ...);\n"
    "static _Atomic int calls;\n"
    "static int is_fatal(void) { return ++calls == atoi(getenv(\"FATAL\")); }\n"
    "long write(int to, const void *bytes, size_t size) {\n"
    "  if (to > 2 && size > 8 && is_fatal()) syscall(SYS_write, to, bytes, size / 2), "
    "raise(SIGKILL);\n"
    "  return syscall(SYS_write, to, bytes, size); }\n"
    "int rename(const char *from, const char *to) {\n"
    "  if (is_fatal()) raise(SIGKILL);\n"
    "  return (int)syscall(SYS_renameat, AT_FDCWD, from, AT_FDCWD, to); }\n";

TEST(kills_along_the_writing_of_the_cache_leave_it_usable) {
  write_text("killer.c", killer);
  succeed("cc -shared -fPIC -o killer.so killer.c");
  const char *ptx = succeed(INSPECT "--ptx");
  int fatal = 1;
  for (; shell(format(OWN_CACHE "rm -rf disk; FATAL=%d ASAN_OPTIONS=verify_asan_link_order=0 "
                                "LD_PRELOAD=./killer.so " INSPECT "; exit $?",
                      fatal))
             .status == 137;
       fatal += 3) {
    assert_string_equal(succeed(OWN_CACHE INSPECT "--ptx"), ptx);
    assert_contains(succeed(OWN_CACHE INSPECT "&& gpuprim-cache verify"), "cache hit");
    assert_string_equal(succeed(OWN_CACHE "gpuprim-cache clear >/dev/null; ls disk"), "");
  }
  assert_in_range(fatal, 16, 30);
}

TEST(a_kill_while_writing_an_output_leaves_the_old_one) {
  write_text("a.bin", "old");
  Outcome outcome = shell(RUN_ON_CPU(
      "sobol") "--vectors 1G --dimensions 1 -o a.bin & "
               "for i in $(seq 3000); do test -s a.bin.*.tmp && break; sleep 0.02; done; "
               "kill -KILL $!; wait $!; echo $? $(cat a.bin)");
  assert_string_equal(outcome.out, "137 old\n");
  succeed(RUN_ON_CPU("sobol") "--vectors 2 --dimensions 1 -o a.bin");
  assert_memory_equal(read_text("a.bin"), ((float[]){0, 0.5F}), 2 * sizeof(float));
}

// With 32 KiB mounted at `disk`, for this command alone.
static Outcome on_small_disk(const char *command) {
  write_text("command.sh", command);
  if (shell("mkdir -p disk; unshare -rm mount -t tmpfs none disk").status != 0)
    skip();
  return shell("unshare -rm sh -c 'mount -t tmpfs -o size=32k none disk && sh command.sh'");
}

TEST(a_full_disk_fails_an_output_and_loses_nothing) {
  static const char *const names[] = {"a.npy", "a.csv", "a.svg", "a.npz", "a.safetensors"};
  EACH(name, names) {
    Outcome outcome = on_small_disk(
        format("echo old >disk/%1$s; head -c 28000 /dev/zero >disk/fill; run() { " RUN_ON_CPU(
                   "histo256") "--n 9 -o disk/%1$s; }; "
                               "run; echo $? $(ls disk) $(cat disk/%1$s); rm disk/fill; run "
                               ">/dev/null; echo $?",
               *name));
    assert_string_equal(outcome.out, format("3 %s fill old\n0\n", *name));
    assert_contains(outcome.err, "No space left on device");
  }
}

TEST(a_full_disk_only_turns_the_cache_off) {
  const char *ptx = succeed(INSPECT "--ptx");
  Outcome outcome = on_small_disk(OWN_CACHE "head -c 24000 /dev/zero >disk/fill; " INSPECT
                                            "--ptx && ! ls disk/*.tmp");
  assert_int_equal(outcome.status, 0);
  assert_string_equal(outcome.out, ptx);
  assert_contains(outcome.err, "the kernel cache is off");
  assert_contains(outcome.err, "No space left on device");
}

TEST(a_closed_pipe_is_an_error_and_ends_a_watch) {
  static const char *const flags[] = {"", "--watch"};
  EACH(flag, flags) {
    Outcome outcome = shell(format(
        "(timeout 60 " RUN_ON_CPU(
            "histo256") "--n 9 --set histogram.bins=99999 --json %s; echo $? >status) | head -c 1",
        *flag));
    assert_string_equal(read_text("status"), "3\n");
    assert_contains(outcome.err, "cannot write the result: Broken pipe");
  }
}
