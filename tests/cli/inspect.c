#include "tests/support/shell.h"

#include <glob.h>

#define INSPECT "gpuprim-inspect \"$ROOT/config/histo256.ini\" --arch sm_90 "

static void check_kernel(const cJSON *kernel, const char *architecture) {
  const char *ptx = read_text(json_at(kernel, "ptx"));
  assert_contains(ptx, format(".target %s", architecture));
  assert_contains(strstr(ptx, ".entry "), json_at(kernel, "name"));
  assert_memory_equal(read_text(json_at(kernel, "cubin")), "\177ELF", 4);
  assert_string_not_equal(json_at(kernel, "registers"), "0");
  assert_string_equal(
      format("%s spills %s", json_at(kernel, "name"), json_at(kernel, "spill_store_bytes")),
      format("%s spills 0", json_at(kernel, "name")));
  assert_in_range(strtol(json_at(kernel, "stack_bytes"), NULL, 10), 0, 2 << 10);
}

static const cJSON *check_kernels(const char *arguments, const char *architecture) {
  const cJSON *report = shell_json(
                  format("gpuprim-inspect %s --arch %s --json", arguments, architecture)),
              *kernel;
  assert_non_null(cJSON_GetObjectItem(report, "kernels")->child);
  cJSON_ArrayForEach(kernel, cJSON_GetObjectItem(report, "kernels")) {
    check_kernel(kernel, architecture);
  }
  cJSON_ArrayForEach(kernel, cJSON_GetObjectItem(report, "helpers")) {
    check_kernel(kernel, architecture);
  }
  return report;
}

// A sample takes each config for one architecture, in turn.
TEST(every_kernel_of_every_shipped_config_compiles_without_spills) {
  static const char *const architectures[] = {"sm_75", "sm_80", "sm_90", "sm_120"};
  glob_t configs;
  assert_int_equal(glob(format("%s/configs/*.ini", getenv("ROOT")), 0, NULL, &configs), 0);
  for (size_t i = 0; i < configs.gl_pathc; i++)
    for (size_t at = 0; at < LENGTH(architectures); at++)
      if (is_exhaustive() || i % LENGTH(architectures) == at)
        check_kernels(format("'%s'", configs.gl_pathv[i]), architectures[at]);
  globfree(&configs);
}

TEST(the_most_bins_fit_the_least_shared_memory) {
  write_text("job.ini", "[input]\ntype = u32\n[histogram]\nbins = 2^26\n");
  assert_string_equal(json_at(check_kernels("job.ini", "sm_75"), "kernels/0/name"),
                      "histogram_split");
  assert_string_equal(
      json_at(check_kernels("job.ini --set histogram.channels=4", "sm_75"), "kernels/0/name"),
      "histogram_sort");
}

TEST(an_integral_of_the_most_dimensions_takes_bounded_memory) {
  write_text("job.ini", "[integrate]\nf = sum(x[i])\ndimensions = 4096\n");
  assert_in_range(strtol(json_at(check_kernels("job.ini", "sm_90"), "workspace_bytes"), NULL, 10),
                  1, 512 << 20);
}

TEST(settings_reach_the_kernel_as_macros) {
  const char *settings =
      "--set kernel.block_threads=96 --set kernel.items_per_thread=5 --set histogram.bins=77";
  const char *facts = shell(format(INSPECT "%s", settings)).out;
  assert_contains(facts, "#define BLOCK_THREADS 96\n#define ITEMS_PER_THREAD 5\n");
  assert_contains(facts, "#define BINS 77\n");
  assert_contains(facts, "registers");
  assert_contains(shell(format(INSPECT "%s --source", settings)).out, "__global__");
  assert_contains(shell(format(INSPECT "%s --ptx", settings)).out, ".maxntid 96");
}

TEST(the_input_need_not_exist) {
  assert_contains(shell(INSPECT "--set input.file=gone.bin --set input.type=i16").out, "TYPE i16");
  write_npy("x.npy", 1, "'descr': '<u4', 'fortran_order': False, 'shape': (0,)", "", 0);
  assert_contains(shell(INSPECT "x.npy").out, "TYPE u32");
}

TEST(sass_comes_from_the_disassembler) {
  write_text("nvdisasm", "#!/bin/sh\nhead -c 4 \"$2\" | tail -c 3\n");
  assert_string_equal(shell("chmod +x nvdisasm; PATH=.:$PATH " INSPECT "--sass").out, "ELF");
  write_text("nvdisasm", "#!/bin/sh\necho half; exit 1\n");
  assert_fails(shell("chmod +x nvdisasm; PATH=.:$PATH " INSPECT "--sass"), 3, "nvdisasm failed");
  assert_fails(shell("CUDA_HOME=/gone PATH=${PATH%%:*} " INSPECT "--sass"), 3, "needs nvdisasm");
}

TEST(refusals) {
  assert_fails(shell(INSPECT "--arch hopper"), 2, "sm_90");
  assert_fails(shell(INSPECT "--arch sm_31"), 2, "cannot compile for sm_31");
  assert_fails(shell(INSPECT "--ptx --source"), 2, "one of");
  assert_fails(shell("GPUPRIM_CACHE_DIR=empty GPUPRIM_NVRTC=/gone " INSPECT), 3, "GPUPRIM_NVRTC");
  assert_fails(shell("CUDA_VISIBLE_DEVICES= gpuprim-inspect \"$ROOT/config/histo256.ini\""), 3,
               "--arch");
}
