// The primitive of docs/extending.md takes a kernel, a host file and a table row, and nothing else.
#include "tests/support/tree.h"

#define EXTENDED "export PATH=\"$PWD/source/build/bin:$PATH\"; "

static void check_runs(const char *run) {
  enum { COUNT = 70001 };
  uint8_t *bytes = allocate(COUNT);
  for (size_t i = 0; i < COUNT; i++)
    bytes[i] = (uint8_t)(0x80 | i % 4);
  write_bytes("x.bin", bytes, COUNT);
  const cJSON *report = shell_json(
      format("%s x.bin --set input.chunk=50000 --verify --repeat 1 -o y.csv --json", run));
  assert_string_equal(json_at(report, "result/ones"), "[35000,35000,0,0,0,0,0,70001]");
  assert_string_equal(json_at(report, "verified"), "true");
  assert_contains(read_text("y.csv"), "\n70001,35000,35000,0,0,0,0,0,70001\n");
}

TEST(a_primitive_takes_two_files_and_a_row) {
  unpack_source();
  succeed("cp -Rp \"$ROOT/build/obj\" \"$ROOT/build/dependencies.mk\" source/build");
  succeed("cd source && cp docs/examples/bits.cu kernels && mkdir host/ops/bits && "
          "cp docs/examples/bits.c host/ops/bits && "
          "sed -i 's/ROW(count)/& ROW(bits)/' host/ops/table.h && " MAKE);
  write_text("bits.ini", "[input]\ntype = u8\n[bits]\n[search]\nblock_threads = 64, 96\n");
  check_runs(EXTENDED "gpuprim-run bits.ini --backend cpu");
  check_runs(EXTENDED "gpuprim-run bits.ini --backend cuda");
  assert_contains(succeed(EXTENDED "gpuprim-tune bits.ini x.bin --budget 300"), "3 ok");

  // A scan whose total is right and whose values are not.
  succeed("sed -i 's/out\\[first + i\\] = at<1>(i).at\\[0\\]/& + (i == 5)/' source/kernels/scan.cu "
          "&& " MAKE "-C source");
  write_text("scan.ini", "[input]\ntype = u8\n[scan]\n[search]\nblock_threads = 64\n");
  Outcome outcome = shell(EXTENDED "gpuprim-run scan.ini x.bin --verify -o wrong.npy");
  assert_int_equal(outcome.status, 1);
  assert_contains(outcome.err, "values[69637] is");
  assert_string_equal(shell("ls wrong*").out, "");
  assert_contains(shell(EXTENDED "gpuprim-tune scan.ini x.bin --budget 300").out, "2 wrong");
}
