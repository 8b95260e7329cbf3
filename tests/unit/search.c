// A search's candidates, and writing one into the config.
#include "tests/support/harness.h"

#define JOB "[input]\ntype = u8\ngenerate = random\ncount = 9\n[histogram]\nbins = 4\n"

static void release(void *search) { gpuprim_search_destroy(search); }

static gpuprim_status create(const char *text, gpuprim_search **search) {
  gpuprim_config *config;
  gpuprim_device_info device = {sizeof device, "card", 90, 100};
  write_text("job.ini", text);
  gpuprim_status status = gpuprim_config_read(&config, "job.ini");
  if (status == GPUPRIM_OK)
    status = gpuprim_search_create(search, config, NULL, 0, &device);
  gpuprim_config_destroy(config);
  return status;
}

static gpuprim_search *search_of(const char *text) {
  gpuprim_search *search = NULL;
  assert_ok(create(text, &search));
  return keep(search, release);
}

static const char *values_of(const gpuprim_search *search, size_t candidate) {
  gpuprim_candidate_info info = {.size = sizeof info};
  assert_ok(gpuprim_search_get(search, candidate, &info));
  const char *text = "";
  for (size_t i = 0; i < info.key_count; i++)
    text = format("%s%s%s", text, i ? " " : "", info.values[i]);
  return text;
}

TEST(candidates_are_the_start_and_what_meets_the_requirement) {
  static const char *const spellings[] = {
      "kernel.block_threads = 64, 128\ndefine.TILE = 1, 2, 4\nrequire = BLOCK_THREADS * TILE < 512",
      "BLOCK_THREADS: [64 128]\nTILE = 1;2;4\nREQUIRE = BLOCK_THREADS * TILE < 512"};
  EACH(spelling, spellings) {
    const gpuprim_search *search = search_of(
        format(JOB "[kernel]\nblock_threads = 64\n[define]\nTILE = 2\n[search]\n%s", *spelling));
    static const char *const expected[] = {"64 2", "64 1", "64 4", "128 1", "128 2"};
    assert_int_equal(gpuprim_search_count(search), LENGTH(expected));
    for (size_t i = 0; i < LENGTH(expected); i++)
      assert_string_equal(values_of(search, i), expected[i]);
  }
}

TEST(a_primitive_brings_its_own_with_its_defaults) {
  const gpuprim_search *search = search_of(JOB "[kernel]\nalgorithm = sort\n");
  assert_string_equal(values_of(search, 0), "sort auto auto auto auto");
  assert_string_equal(values_of(search, 1), "auto auto auto auto auto");
  assert_string_equal(values_of(search, 3), "atomic 64 1 no 200");
  gpuprim_candidate_info info = {.size = sizeof info};
  assert_ok(gpuprim_search_get(search, 4, &info));
  assert_int_equal(info.same_code_as, 2);
  assert_ok(gpuprim_search_get(search, 5, &info));
  assert_int_equal(info.same_code_as, 5);
}

#define SEARCH "[search]\nblock_threads = 1024\nmax_blocks = auto\nTILE = 8"

TEST(writing_changes_only_the_values) {
  static const char *const cases[][2] = {
      {"[Kernel] ; 64\n  Block_Threads: \"64\"     # 64\n\n; 2\n[define]\nTILE=2\nT = 2\n" SEARCH,
       "[Kernel] ; 64\n  Block_Threads: \"1024\"     # 64\n\n; 2\n[define]\nTILE=8\nT = "
       "2\n" SEARCH},
      {"[kernel]\nblock_threads = 2^6   ; lined up\nmax_blocks = 5\n" SEARCH "\n[define]",
       "[kernel]\nblock_threads = 1024  ; lined up\nmax_blocks = auto\n" SEARCH
       "\n[define]\nTILE = 8"},
      {"[kernel]\r\ncooperative = no\r\n\r\n; next\r\n" SEARCH "\r\n",
       "[kernel]\r\ncooperative = no\r\nblock_threads = 1024\r\n\r\n; next\r\n" SEARCH
       "\r\n\r\n[define]\r\nTILE = 8\r\n"},
      {SEARCH, SEARCH "\n[kernel]\nblock_threads = 1024\n\n[define]\nTILE = 8\n"}};
  EACH(known, cases) {
    assert_ok(gpuprim_search_write(search_of(format("\xef\xbb\xbf" JOB "%s", (*known)[0])), 1));
    assert_string_equal(read_text("job.ini"), format("\xef\xbb\xbf" JOB "%s", (*known)[1]));
  }
}

TEST(an_edit_during_the_search_is_kept) {
  const gpuprim_search *search = search_of(JOB "[search]\nblock_threads = 96\n");
  write_text("job.ini", "; new\n" JOB "[kernel]\nblock_threads = 32\n");
  assert_ok(gpuprim_search_write(search, 1));
  assert_string_equal(read_text("job.ini"), "; new\n" JOB "[kernel]\nblock_threads = 96\n");
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"block_threads = 64, 100",
       "job.ini:8: search.kernel.block_threads = 64, 100: kernel.block_threads = 100"},
      {"kernel.threads = 64", "did you mean 'block_threads'"},
      {"histogram.bins = 2, 3", "only keys of [kernel] and [define]"},
      {"max_blocks = 1,000", "ambiguous"},
      {"A = 1\ndefine.A = 2", "already set on line 8"},
      {"A = 1\nrequire = A > 1", "no combination"},
      {"A = 1\nrequire = B", "unknown name 'B'"},
      {"A = ,", "no value"}};
  gpuprim_search *search;
  EACH(known, cases) {
    assert_refused(create(format(JOB "[search]\n%s", (*known)[0]), &search), (*known)[1]);
  }
  const char *text = JOB "[search]\n";
  for (int i = 0; i < 6; i++)
    text = format("%sK%d = 1 2 3 4 5 6 7\n", text, i);
  assert_refused(create(text, &search), "over 100000 combinations");
}
