#include "runtime/ptx.h"
#include "tests/support/harness.h"

TEST(parameters_are_counted_as_ptx_declares_them) {
  static const struct {
    const char *ptx;
    size_t count;
  } cases[] = {
      {".visible .entry own(\n\t.param .u64 .ptr .align 1 a,\n\t.param .align 8 .b8 b[24]\n)\n{}",
       2},
      {".entry own()\n{ ld.param.u32 %r, [x]; }", 0},
      {".entry own\n{ .param .b32 x; call (x), f; }", 0},
      {".entry owner(.param .u32 a){}\r\n.visible.entry own(.param.u32 a,.param.u32 b){}", 2},
      {".func own(.param .u32 a, .param .u32 b){} .entry own(.param .u32 a){}", 1},
      {"// .entry own()\n/* .entry own() */ .file 1 \".entry own() /*\"\n"
       ".entry /**/ own ( .param .u32 a /* .param ) */, // .param )\n .param .u32 b )",
       2},
  };
  EACH(known, cases) {
    size_t count = 99;
    assert_true(ptx_count_parameters(known->ptx, "own", &count));
    assert_int_equal(count, known->count);
  }
}

TEST(a_kernel_that_is_not_declared_has_no_count) {
  static const char *const texts[] = {
      "", ".entry", ".entry own$1()", ".entry ow()", "/* .entry own()", "\".entry own()", "/"};
  EACH(text, texts) { assert_false(ptx_count_parameters(*text, "own", &(size_t){0})); }
}
