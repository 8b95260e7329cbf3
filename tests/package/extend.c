// The prefix sum of docs/extending.md takes a kernel, a host file and a table row, and nothing
// else.
#include "tests/support/tree.h"

#define EXTENDED "export PATH=\"$PWD/source/build/bin:$PATH\"; "

static const char caller[] =
    "#include \"host/gpuprim.h\"\n"
    "int main(void) {\n"
    "  gpuprim_config *config; gpuprim_plan *plan; uint64_t sums[3]; void *out = sums;\n"
    "  return gpuprim_config_read(&config, \"scan.ini\") ||\n"
    "    gpuprim_plan_create(&plan, config, 0, 0) ||\n"
    "    gpuprim_plan_update(plan, \"abc\", 3, 0) != GPUPRIM_INVALID ||\n"
    "    gpuprim_plan_compute(plan, \"\\1\\2\\4\", 3, (const char *[]){\"sums\"}, &out, 1, 0) ||\n"
    "    sums[0] != 1 || sums[1] != 3 || sums[2] != 7;\n"
    "}\n";

static void check_runs(const char *run) {
  enum { COUNT = 70001 };
  uint8_t *bytes = allocate(COUNT);
  uint64_t *sums = allocate(COUNT * sizeof *sums), total = 0;
  for (size_t i = 0; i < COUNT; i++)
    sums[i] = total += bytes[i] = (uint8_t)random_bits();
  write_bytes("x.bin", bytes, COUNT);
  const cJSON *report = shell_json(
      format("%s x.bin --set input.chunk=50000 --verify --repeat 1 -o y.bin --json", run));
  assert_string_equal(json_at(report, "result/total"), format("%zu", (size_t)total));
  assert_string_equal(json_at(report, "verified"), "true");
  assert_memory_equal(read_text("y.bin"), sums, COUNT * sizeof *sums);
  write_text("z.bin", "\1\2\4");
  succeed(format("%s z.bin -o z.csv", run));
  assert_string_equal(read_text("z.csv"), "1\n3\n7\n");
  succeed(format("cat z.bin | (%s - -o piped.csv) && cmp z.csv piped.csv", run));
  assert_fails(shell(format("cat x.bin | (%s - -o z.npy --set input.chunk=999)", run)), 2,
               "needs the input's length");
}

TEST(a_prefix_sum_takes_two_files_and_a_row) {
  unpack_source();
  succeed("cp -Rp \"$ROOT/build/obj\" \"$ROOT/build/dependencies.mk\" source/build");
  succeed("cd source && cp docs/examples/scan.cu kernels && mkdir host/ops/scan && "
          "cp docs/examples/scan.c host/ops/scan && "
          "sed -i 's/ROW(count)/& ROW(scan)/' host/ops/table.h && " MAKE);
  write_text("scan.ini", "[input]\ntype = u8\n[scan]\n[search]\nblock_threads = 64, 96\n");
  check_runs(EXTENDED "gpuprim-run scan.ini --backend cpu");
  check_runs(EXTENDED "gpuprim-run scan.ini --backend cuda");
  assert_contains(succeed(EXTENDED "gpuprim-tune scan.ini x.bin --budget 300"), "3 ok");
  write_text("caller.c", caller);
  succeed("cc -Isource caller.c source/build/lib/libgpuprim.so.0 -Wl,-rpath,source/build/lib && "
          "./a.out");

  // A kernel whose total is right and whose array is not.
  succeed("sed -i 's/\\[at\\] = sum;/[at] = sum + (at == 5);/' source/kernels/scan.cu && " MAKE
          "-C source");
  Outcome outcome = shell(EXTENDED "gpuprim-run scan.ini x.bin --verify -o wrong.npy");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.err, "sums[5] is");
  assert_string_equal(shell("ls wrong*").out, "");
  assert_contains(shell(EXTENDED "gpuprim-tune scan.ini x.bin --budget 300").out, "3 wrong");
}
