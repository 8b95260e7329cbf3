#include "tests/support/shell.h"

#include <glob.h>

#define INSPECT "gpuprim-inspect \"$ROOT/config/histo256.ini\" --arch sm_90 "

TEST(every_shipped_config_compiles_without_spills) {
  static const char *const architectures[] = {"sm_75", "sm_80", "sm_90", "sm_120"};
  glob_t configs;
  assert_int_equal(glob(format("%s/configs/*.ini", getenv("ROOT")), 0, NULL, &configs), 0);
  for (size_t i = 0; i < configs.gl_pathc; i++)
    EACH(architecture, architectures) {
      const cJSON *report = shell_json(
          format("gpuprim-inspect '%s' --arch %s --json", configs.gl_pathv[i], *architecture));
      assert_contains(read_text(json_at(report, "kernels/0/ptx")),
                      format(".target %s", *architecture));
      assert_memory_equal(read_text(json_at(report, "kernels/0/cubin")), "\177ELF", 4);
      assert_string_not_equal(json_at(report, "kernels/0/registers"), "0");
      assert_string_equal(json_at(report, "kernels/0/spill_store_bytes"), "0");
    }
  globfree(&configs);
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
