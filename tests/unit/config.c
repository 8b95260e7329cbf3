#include "host/config/config.h"
#include "runtime/files.h"
#include "tests/support/harness.h"

static void release(void *config) { gpuprim_config_destroy(config); }

static Config *read_as(const char *path, const char *text) {
  Config *config;
  write_text(path, text);
  assert_ok(gpuprim_config_read(&config, path));
  return keep(config, release);
}

static const char *file_of(const Config *config) { return config_find(config, "input.file")->text; }

TEST(spellings_change_nothing) {
  const char *const cases[] = {
      "[input]\ntype = u16\n[histogram]\nbins = 16\n",
      "\xef\xbb\xbf[input]\r\ntype=u16\r\n\r\n[histogram]\r\nbins=16",
      "[input]\rtype = u16\r[histogram]\rbins = 16\r",
      "\u00a0[input]\ntype\u00a0=\u00a0u16\u00a0; x\n[histogram]\nbins = 16\u00a0\n",
      "[input]\ntype = u16\n\f\n[histogram]\n\vbins = 16\f\n",
      "[INPUT]\nTYPE = UInt16\n[Histogram]\nBins = 16\n",
      "  [ input ]\n\ttype: u16\n  [histogram] ; here\n      bins : 16\n",
      "[input]# x\ntype = \"u16\" ; y\n[histogram]\nbins = '16'\t# z\n",
      "My histogram\nAuthor: me\n\n[gpuprim]\nversion = 1\n[input]\ntype = "
      "u16\n[kernel]\n[histogram]\nbins = 2^4\n",
      format("#%0700d\n[input]\ntype = u16 ;%0700d\n[histogram]\nbins =%700d\n", 0, 0, 16),
  };
  EACH(text, cases) {
    const Config *config = read_as("job.ini", *text);
    assert_int_equal(config_count(config, "input.type", 0), U16);
    assert_int_equal(config_count(config, "histogram.bins", 0), 16);
  }
}

TEST(mistakes_name_the_line_and_the_remedy) {
  static const char *const cases[][3] = {
      {"[histogram]\nbinz = 4", "job.ini:2:", "did you mean 'bins'"},
      {"[kernel]\nthreads = 64", "job.ini:2:", "did you mean 'block_threads'"},
      {"[input]\nbins = 4", "job.ini:2:", "a key of [histogram]"},
      {"\n\n[histgram]\n", "job.ini:3:", "did you mean 'histogram'"},
      {"[input]\ntype = u9", "job.ini:2:", "u8, i8"},
      {"[histogram]\nbins = 4\nBINS = 4", "job.ini:3:", "line 2"},
      {"[input]\n[histogram]\n[input]", "job.ini:3:", "line 1"},
      {"[input]\nfile = a\ngenerate = random", "job.ini:3:", "line 2"},
      {"bins = 4\n[histogram]", "job.ini:1:", "put [histogram] above"},
      {"[histogram\nbins = 4", "job.ini:1:", "heading"},
      {"[histogram] bins = 4", "job.ini:1:", "heading"},
      {"[histogram]\n\fbins", "job.ini:2:", "key = value"},
      {"[histogram]\nbins 4", "job.ini:2:", "key = value"},
      {"[histogram]\r\n\r\nbins =\r\n", "job.ini:3:", "no value"},
      {"[histogram]\nbins = 0", "job.ini:2:", "from 1 to"},
      {"[histogram]\nbins = 2.5", "job.ini:2:", "whole"},
      {"[histogram]\nbins = 1,024", "job.ini:2:", "ambiguous"},
      {"[histogram]\nbins = 1.000", "job.ini:2:", "ambiguous"},
      {"[input]\ncount = 2^70", "job.ini:2:", "from 0 to"},
      {"[input]\ncount = -1", "job.ini:2:", "from 0 to"},
      {"[kernel]\nblock_threads = 100", "job.ini:2:", "multiple of 32"},
      {"[gpuprim]\nversion = 2", "job.ini:2:", "from 1 to 1"},
  };
  EACH(known, cases) {
    Config *config;
    write_text("job.ini", (*known)[0]);
    assert_refused(gpuprim_config_read(&config, "job.ini"), (*known)[2]);
    assert_memory_equal(gpuprim_error_message(), (*known)[1], strlen((*known)[1]));
    assert_null(config);
  }
}

TEST(what_is_no_text_is_refused) {
  Config *config;
  write_bytes("job.ini", "\xff\xfe[\0i\0", 6);
  assert_refused(gpuprim_config_read(&config, "job.ini"), "UTF-8");
  assert_refused(gpuprim_config_read(&config, "/dev/zero"), "16 MiB");
  assert_refused(gpuprim_config_read(&config, "gone.ini"), "No such file");
}

TEST(values_are_kept_whole) {
  const char *name = format("%0900d", 7);
  assert_string_equal(file_of(read_as("a.ini", format("[input]\nfile = %s\n", name))), name);
  assert_string_equal(file_of(read_as("a.ini", "[input]\nfile = \"A ;b #c\" ; d\n")), "A ;b #c");
  assert_string_equal(file_of(read_as("a.ini", "[input]\nfile = it's:a=b#1 # d\n")), "it's:a=b#1");
  assert_string_equal(file_of(read_as("a.ini", "[input]\nfile = run[2]#1;x\n")), "run[2]#1;x");
}

TEST(a_list_takes_any_separator_and_one_at_its_end) {
  static const char *const lists[] = {"1, 2, 4", "1  2 \t4", "[1, 2, 4,]", "(1;2;4;)"};
  Number *numbers;
  size_t count;
  EACH(list, lists) {
    assert_ok(option_parse_list(*list, &numbers, &count));
    keep(numbers, free);
    assert_int_equal(count, 3);
    assert_true(numbers[0].real == 1 && numbers[1].real == 2 && numbers[2].real == 4);
  }
}

TEST(the_files_of_a_config_are_its_inputs) {
  const Config *config =
      read_as("a.ini", "[input]\ntype = u8\nfile = x.bin\n[arg.y]\nsave = y.npy");
  assert_string_equal(gpuprim_config_file(config, 0), "x.bin");
  assert_null(gpuprim_config_file(config, 1));
}

TEST(paths_follow_where_they_were_written) {
  assert_int_equal(folder_create("my jobs"), 0);
  assert_string_equal(file_of(read_as("my jobs/a.ini", "[input]\nfile = /x\n")), "/x");
  assert_string_equal(file_of(read_as("my jobs/a.ini", "[input]\nfile = -\n")), "-");
  Config *config = read_as("my jobs/a.ini", "[input]\nfile = x\n");
  assert_string_equal(file_of(config), "my jobs/x");
  assert_ok(gpuprim_config_set(config, "input.file", "y"));
  assert_string_equal(file_of(config), "y");
}

TEST(setting_replaces_and_removes) {
  Config *config = config_of("input.generate=random;input.count=5;kernel.max_blocks=3");
  assert_refused(gpuprim_config_set(config, "input.count", "x"), "input.count = x");
  assert_int_equal(config_count(config, "input.count", 0), 5);
  assert_ok(gpuprim_config_set(config, "Input.File", "a"));
  assert_null(config_find(config, "input.generate"));
  assert_null(config_find(config, "input.count"));
  assert_ok(gpuprim_config_set(config, "kernel.max_blocks", "AUTO"));
  assert_null(config_find(config, "kernel.max_blocks"));
  assert_ok(gpuprim_config_set(config, "input.file", NULL));
  assert_null(config_find(config, "input.file"));
  assert_refused(gpuprim_config_set(config, "bins", "4"), "histogram.bins");
}
