#include "tests/support/shell.h"

#define INSPECT "gpuprim-inspect \"$ROOT/config/histo256.ini\" --arch sm_90 --json "
#define IN_CACHE "GPUPRIM_CACHE_DIR=cache " INSPECT

static const char *outcome_of(const char *command) {
  return json_at(shell_json(command), "kernels/0/cache");
}

TEST(the_key_is_what_decides_the_binary) {
  assert_string_equal(outcome_of(IN_CACHE), "miss");
  assert_string_equal(outcome_of(IN_CACHE "--set input.count=5 --set kernel.max_blocks=2"), "hit");
  static const char *const changes[] = {"--set histogram.bins=64", "--set kernel.block_threads=160",
                                        "--set kernel.items_per_thread=3", "--set input.type=i8",
                                        "--arch sm_80"};
  EACH(change, changes) {
    assert_string_equal(outcome_of(format(IN_CACHE "%s", *change)), "miss");
    assert_string_equal(outcome_of(format(IN_CACHE "%s", *change)), "hit");
  }
}

TEST(a_hit_reports_the_same_and_does_not_load_nvrtc) {
  const char *registers = json_at(shell_json(IN_CACHE), "kernels/0/registers");
  assert_string_equal(json_at(shell_json(IN_CACHE), "kernels/0/registers"), registers);
  assert_null(strstr(shell("LD_DEBUG=files " IN_CACHE).err, "libnvrtc"));
  assert_contains(shell("LD_DEBUG=files " IN_CACHE "--arch sm_80").err, "libnvrtc");
}

TEST(any_damage_is_rebuilt) {
  static const char *const parts[] = {"cubin", "ptx", "cu", "entry"};
  static const char *const damages[] = {
      "truncate -s -9 $f", ": > $f", "rm $f", "rm $f; mkfifo $f",
      "printf damage | dd of=$f bs=1 seek=$(($(wc -c < $f) * 3 / 4)) conv=notrunc"};
  assert_int_equal(shell(IN_CACHE "&& cp -r cache good").status, 0);
  EACH(part, parts) {
    EACH(damage, damages) {
      assert_int_equal(shell(format("f=$(echo cache/*.%s); %s", *part, *damage)).status, 0);
      assert_string_equal(outcome_of(IN_CACHE), "miss");
      assert_int_equal(shell("diff -r cache good").status, 0);
    }
  }
}

TEST(racing_processes_leave_one_sound_entry) {
  Outcome race = shell("for i in 1 2 3 4 5 6; do (" IN_CACHE "|| echo failed >&2) & done; wait");
  assert_string_equal(race.err, "");
  assert_string_equal(outcome_of(IN_CACHE), "hit");
  assert_string_equal(shell("ls cache | wc -l").out, "4\n");
}

TEST(a_folder_that_cannot_be_written_only_warns) {
  static const char *const settings[] = {"touch file; GPUPRIM_CACHE_DIR=file/cache",
                                         "ulimit -f 4; GPUPRIM_CACHE_DIR=cache",
                                         "env -u GPUPRIM_CACHE_DIR -u XDG_CACHE_HOME -u HOME"};
  EACH(setting, settings) {
    const cJSON *report = shell_json(format("%s " INSPECT, *setting));
    assert_contains(read_text(".err"), "warning: the kernel cache is off");
    assert_string_equal(json_at(report, "kernels/0/cache"), "off");
    assert_string_equal(json_at(report, "kernels/0/ptx"), "null");
  }
  assert_string_equal(shell("ls cache").out, "");
}

TEST(the_folder_follows_the_environment) {
  assert_contains(shell("GPUPRIM_CACHE_DIR= XDG_CACHE_HOME=$PWD/x HOME=$PWD/h " INSPECT).out,
                  "/x/gpuprim/");
  assert_contains(shell("GPUPRIM_CACHE_DIR= XDG_CACHE_HOME= HOME=$PWD/h " INSPECT).out,
                  "/h/.cache/gpuprim/");
  assert_contains(json_at(shell_json("GPUPRIM_CACHE_DIR='a\"b\\c' " INSPECT), "kernels/0/ptx"),
                  "a\"b\\c/");
}
