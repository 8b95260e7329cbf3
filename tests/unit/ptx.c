#include "runtime/ptx.h"
#include "tests/support/harness.h"
#include <stdlib.h>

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
    assert_true(ptx_read_parameters(known->ptx, "own", NULL, 0, &count));
    assert_int_equal(count, known->count);
  }
}

TEST(a_kernel_that_is_not_declared_has_no_count) {
  static const char *const texts[] = {
      "", ".entry", ".entry own$1()", ".entry ow()", "/* .entry own()", "\".entry own()", "/"};
  EACH(text, texts) { assert_false(ptx_read_parameters(*text, "own", NULL, 0, &(size_t){0})); }
}

TEST(parameters_have_their_sizes_and_kinds) {
  static const char ptx[] =
      ".entry own(.param .u64 .ptr .align 1 a, .param .u64 b, .param .u64 c, .param .f32 d,\n"
      "  .param .align 8 .b8 e[24], .param .u16 f)\n"
      "{ ld.param.u64 %rd1, [b]; ld.param.u64 %rd2, [c]; cvta.to.global.u64 %rd3, %rd1; }\n"
      ".entry next() { cvta.to.global.u64 %rd3, %rd2; }";
  static const Parameter expected[] = {{8, PARAMETER_POINTER}, {8, PARAMETER_POINTER},
                                       {8, PARAMETER_INTEGER}, {4, PARAMETER_REAL},
                                       {24, PARAMETER_BYTES},  {2, PARAMETER_INTEGER}};
  Parameter found[LENGTH(expected)];
  size_t count;
  assert_true(ptx_read_parameters(ptx, "own", found, LENGTH(found), &count));
  assert_int_equal(count, LENGTH(expected));
  for (size_t i = 0; i < count; i++) {
    assert_int_equal(found[i].bytes, expected[i].bytes);
    assert_int_equal(found[i].kind, expected[i].kind);
  }
}

TEST(kernels_are_listed_by_name) {
  Text list = {0};
  ptx_list_kernels(".entry a() {} .func b() {} // .entry c\n.visible .entry d() {}", &list);
  source_list_kernels("__device__ int e(); /* __global__ void f() */\n"
                      "template <int K> __global__ void __launch_bounds__(64) g(int *out) { e(); }",
                      &list);
  assert_string_equal(keep(list.data, free), "a, d, g");
}

TEST(parameters_are_named_as_in_the_source) {
  Strings names = {0};
  Text list = {0};
  source_list_parameters("__global__ void f(int a);\n__global__ void g(const Pair<int, 2> p,\n"
                         "  float *__restrict__ q /* , x */, int r[N], int (*)(int, int), long) {}",
                         "g", &names);
  for (size_t i = 0; i < names.count; i++)
    text_printf(&list, "%s ", names.items[i]);
  strings_free(&names);
  assert_string_equal(keep(list.data, free), "p q r int long ");
}
