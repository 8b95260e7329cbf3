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
                                        "--set kernel.items_per_thread=3", "--set input.type=i8"};
  EACH(change, changes) {
    assert_string_equal(outcome_of(format(IN_CACHE "%s", *change)), "miss");
    assert_string_equal(outcome_of(format(IN_CACHE "%s", *change)), "hit");
  }
  const cJSON *several = shell_json(IN_CACHE "--arch sm_80,sm_75");
  assert_string_equal(json_at(several, "kernels/0/cache"), "hit");
  assert_string_equal(json_at(several, "kernels/1/cache"), "miss");
  assert_string_equal(json_at(several, "kernels/2/arch"), "sm_75");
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
      assert_int_equal(shell(format("f=$(echo cache/histogram*.%s); %s", *part, *damage)).status,
                       0);
      assert_string_equal(outcome_of(IN_CACHE), "miss");
      assert_int_equal(shell("diff -r cache good").status, 0);
    }
  }
}

TEST(racing_processes_leave_one_sound_entry_for_each_kernel) {
  Outcome race = shell("for i in 1 2 3 4 5 6; do (" IN_CACHE "|| echo failed >&2) & done; wait");
  assert_string_equal(race.err, "");
  assert_string_equal(outcome_of(IN_CACHE), "hit");
  assert_string_equal(shell("ls cache | wc -l").out, "12\n");
}

TEST(a_folder_that_cannot_be_written_only_warns) {
  static const char *const settings[] = {"touch file; GPUPRIM_CACHE_DIR=file/cache",
                                         "ulimit -f 8; GPUPRIM_CACHE_DIR=cache",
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

TEST(a_warm_cache_serves_a_machine_without_nvrtc) {
  assert_fails(shell("GPUPRIM_NVRTC=none " IN_CACHE), 3,
               "kernel histogram is not in the cache for sm_90");
  assert_string_equal(outcome_of(IN_CACHE), "miss");
  assert_string_equal(outcome_of("GPUPRIM_NVRTC=none " IN_CACHE), "hit");
  assert_fails(shell("GPUPRIM_NVRTC=none " IN_CACHE "--set histogram.bins=9"), 3,
               "nothing is compiled");
}

#define TOOL "GPUPRIM_CACHE_DIR=cache gpuprim-cache "
#define WITH_BINS(bins) IN_CACHE "--set histogram.bins=" #bins
#define AGE(days, bins)                                                                            \
  "touch -d '" #days " days ago' $(grep -l 'BINS " #bins "$' cache/*.cu | sed 's/cu$/*/')"

static void fill_with_three_ages(void) {
  assert_int_equal(shell(WITH_BINS(11) "&&" WITH_BINS(12) "&&" WITH_BINS(13) "&&" AGE(
                             9, 11) "&&" AGE(6, 12) "&&" AGE(3, 13))
                       .status,
                   0);
}

static const char *bins_listed(void) {
  return shell(TOOL "list | grep -o 'BINS=[0-9]*' | xargs").out;
}

TEST(entries_are_listed_by_their_last_use) {
  assert_string_equal(json_at(shell_json(TOOL "list --json"), "entries"), "[]");
  fill_with_three_ages();
  assert_string_equal(bins_listed(), "BINS=13 BINS=12 BINS=11\n");
  assert_string_equal(outcome_of(WITH_BINS(11)), "hit");
  assert_string_equal(bins_listed(), "BINS=11 BINS=13 BINS=12\n");

  const cJSON *list = shell_json(TOOL "list --json");
  assert_string_equal(json_at(list, "entries/4/kernel"), "histogram");
  assert_string_equal(json_at(list, "entries/4/arch"), "sm_90");
  assert_string_equal(format("%s\n", json_at(list, "bytes")), shell("cat cache/* | wc -c").out);
  assert_contains(shell(format(TOOL "show %.10s", json_at(list, "entries/4/key"))).out,
                  "#define BINS 12\n");
  assert_contains(
      json_at(shell_json(format(TOOL "show %s --json", json_at(list, "entries/3/ptx"))), "macros"),
      "BINS 13");
  assert_string_equal(shell(TOOL "path").out, "cache\n");
}

TEST(the_least_recently_used_go_when_the_cache_is_full) {
  fill_with_three_ages();
  assert_string_equal(outcome_of(WITH_BINS(11)), "hit");
  assert_string_equal(
      outcome_of("GPUPRIM_CACHE_LIMIT=$(($(cat cache/* | wc -c) + 9000)) " WITH_BINS(14)), "miss");
  assert_string_equal(bins_listed(), "BINS=14 BINS=11 BINS=13\n");
  assert_string_equal(outcome_of("sleep 0.1; GPUPRIM_CACHE_LIMIT=1 " WITH_BINS(15)), "miss");
  assert_string_equal(bins_listed(), "BINS=15\n");
  assert_contains(shell("GPUPRIM_CACHE_LIMIT=lots " WITH_BINS(16)).err,
                  "not trimmed: GPUPRIM_CACHE_LIMIT=lots");
}

TEST(verify_finds_damage_and_prune_removes_it) {
  fill_with_three_ages();
  assert_int_equal(shell(TOOL "verify").status, 0);
  Outcome damaged = shell("echo >> $(grep -l 'BINS 13$' cache/*.cu); " TOOL "verify");
  assert_int_equal(damaged.status, 1);
  assert_contains(damaged.out, "1 of 5 entries are damaged");
  assert_string_equal(json_at(shell_json(TOOL "prune --json"), "removed"), "1");
  assert_string_equal(json_at(shell_json(TOOL "prune --older-than 7 --json"), "removed"), "1");
  assert_string_equal(bins_listed(), "BINS=12\n");
  assert_string_equal(json_at(shell_json(TOOL "prune --max-size 1K --json"), "kept"), "0");
}

TEST(clear_removes_only_what_gpuprim_made) {
  assert_int_equal(
      shell(
          IN_CACHE
          "&& cd cache && key=$(printf %032d 7) && mkdir notes k-sm_90-$key.ptx && "
          "touch mine.ptx notes/k-sm_90-$key.cu k-sm_90-$key.cu.bak my.tuning && ls > ../before && "
          "touch k-sm_90-$key.cu.0123456789abcdef.tmp count-$key.tuning")
          .status,
      0);
  assert_string_equal(json_at(shell_json(TOOL "clear --json"), "tuning_records"), "1");
  assert_string_equal(json_at(shell_json(TOOL "clear --tuning --json"), "removed"), "0");
  assert_string_equal(shell("ls cache").out,
                      shell("grep -v '^\\(histogram\\|generate\\|evict\\)' before").out);
  assert_string_equal(shell("ls cache/notes | wc -l").out, "1\n");
}

TEST(the_tool_refuses_what_it_does_not_understand) {
  assert_fails(shell(TOOL), 2, "one of path");
  assert_fails(shell(TOOL "show"), 2, "one KEY");
  assert_fails(shell(TOOL "show 123"), 2, "no entry has the key");
  assert_fails(shell(TOOL "clear 123"), 2, "no operand");
  assert_fails(shell(TOOL "clear --older-than 3"), 2, "go with prune");
  assert_fails(shell(TOOL "prune --max-size 1,000"), 2, "ambiguous");
}
