// Compiling the user's own kernels with the real NVRTC, and what is refused without a GPU.
#include "tests/support/shell.h"
#include <string.h>

#define INSPECT "GPUPRIM_CACHE_DIR=cache gpuprim-inspect job/own.ini --arch sm_90 "
#define KERNEL "__global__ void own(int *out) { *out = VALUE; }\n"

static void write_job(const char *source, const char *more) {
  assert_int_equal(shell("mkdir -p job/sub other").status, 0);
  write_text("job/own.cu", source);
  write_text("job/own.ini", format("[arg.out]\ntype = i32\ncount = 1\n"
                                   "[custom]\nsource = own.cu\nkernel = own\ngrid = 1\n%s",
                                   more));
}

static void assert_compiles_to(const char *flags, const char *outcome, const char *part) {
  const cJSON *report = shell_json(format(INSPECT "--json %s", flags));
  assert_string_equal(json_at(report, "kernels/0/cache"), outcome);
  assert_contains(read_text(json_at(report, "kernels/0/ptx")), part);
}

TEST(a_header_is_in_the_key_however_it_is_reached) {
  const char *here = shell("printf %s \"$PWD\"").out;
  const char *const ways[][3] = {
      {"#include \"a.h\"", "", "job/a.h"},
      {"#include <a.h>", "", "job/a.h"},
      {"#include \"sub/outer.h\"", "", "job/sub/inner.txt"},
      {"#define NAME \"../other/by macro.h\"\n#include NAME", "", "other/by macro.h"},
      {format("#include \"%s/other/whole.h\"", here), "", "other/whole.h"},
      {"#include <far.h>", "include = ../other", "other/far.h"},
      {"#include <far.h>", "options = -Iother", "other/far.h"},
      {"#include \"math.h\"", "", "job/math.h"}};
  EACH(way, ways) {
    write_job(format("%s\n" KERNEL, (*way)[0]), (*way)[1]);
    write_text("job/sub/outer.h", "#include \"inner.txt\"\n");
    write_text((*way)[2], "#define VALUE 4711\n");
    assert_compiles_to("", "miss", "4711");
    assert_compiles_to("", "hit", "4711");
    write_text((*way)[2], "#define VALUE 4712\n");
    assert_compiles_to("", "miss", "4712");
  }
  assert_int_equal(shell("GPUPRIM_CACHE_DIR=cache gpuprim-cache verify").status, 0);
}

TEST(a_new_header_that_hides_another_is_a_miss) {
  write_job("#include \"a.h\"\n" KERNEL, "include = ../other");
  write_text("other/a.h", "#define VALUE 4711\n");
  write_text("a.h", "#error the working folder is not searched\n");
  assert_compiles_to("", "miss", "4711");
  write_text("job/a.h", "#define VALUE 4712\n");
  assert_compiles_to("", "miss", "4712");
}

TEST(the_key_does_not_depend_on_the_working_folder) {
  write_job("#include \"a.h\"\n" KERNEL, "");
  write_text("job/a.h", "#define VALUE 4711\n");
  assert_int_equal(shell("mkdir 'my [1] é' && mv job 'my [1] é'").status, 0);
  assert_string_equal(
      json_at(shell_json("cd my*; TMPDIR=$PWD gpuprim-inspect job/own.ini --arch sm_90 --json"),
              "kernels/0/cache"),
      "miss");
  assert_string_equal(json_at(shell_json("cd my*/job; gpuprim-inspect own.ini --arch sm_90 --json"),
                              "kernels/0/cache"),
                      "hit");
  assert_string_equal(shell("ls my*").out, "job\n");
}

TEST(files_saved_on_windows_compile) {
  write_job("\xef\xbb\xbf#include \"a.h\"\r\n" KERNEL, "");
  write_text("job/a.h", "\xef\xbb\xbf#pragma once\r\n#define VALUE 4711\r\n");
  assert_compiles_to("", "miss", "4711");
  write_text("job/a.h", "\xef\xbb\xbf#define VALUE 4712");
  assert_compiles_to("", "miss", "4712");
}

TEST(the_toolkit_does_not_see_the_macros_and_the_kernel_does) {
  write_job("#include <stdint.h>\n#include <math.h>\n#include <cuda_fp16.h>\n#include \"both.h\"\n"
            "namespace my { template <class E, int K> __global__ void own(E *out) {\n"
            "  __shared__ typename cub::BlockScan<E, BLOCK_THREADS>::TempStorage room;\n"
            "  cub::BlockScan<E, BLOCK_THREADS>(room).InclusiveSum(*out * (K + T), *out);\n"
            "  cooperative_groups::this_thread_block().sync();\n"
            "  out[1] = __half2int_rn(__float2half(M_PI * *out)) + INT32_MAX; } }\n",
            "[define]\nN = 4700\nT = 11\n");
  write_text(
      "job/both.h",
      "#include <cooperative_groups.h>\n#include <cub/cub.cuh>\n#if N != 4700\n#error\n#endif\n");
  assert_compiles_to("--set 'custom.kernel=my::own<int32_t, N>'", "miss", "4711");
  assert_compiles_to("--set 'custom.kernel=my::own<int32_t, N>'", "hit", ".entry _ZN2my3own");
}

TEST(defines_are_c_literals) {
  write_job(KERNEL, "block = 8, 4\n[define]\nVALUE = 2^10\nLOW = -3\nHALF = 0.5\nTWO = 2.0\nTOP = "
                    "2^63\nFAR = inf\n");
  assert_contains(shell(INSPECT).out, "#define BLOCK_THREADS 32\n");
  assert_contains(shell(INSPECT).out,
                  "#define VALUE 1024\n#define LOW (-3)\n#define HALF 0.5\n#define TWO 2.0\n"
                  "#define TOP 9223372036854775808ULL\n");
}

TEST(the_resources_are_those_of_the_named_kernel) {
  write_job("__global__ void own2(int *out) { __shared__ volatile int s[99]; s[*out] = 1; }\n"
            "__global__ void own(int *out) { __shared__ volatile int s[7]; s[*out] = 1; }\n"
            "__global__ void own3(int *out) { *out = 1; }\n",
            "");
  assert_string_equal(json_at(shell_json(INSPECT "--json"), "kernels/0/shared_bytes"), "28");
  assert_string_equal(
      json_at(shell_json(INSPECT "--json --set custom.kernel=own3"), "kernels/0/shared_bytes"),
      "0");
}

TEST(errors_point_at_the_user_s_line) {
  write_job("\n\n" KERNEL, "[define]\nA = 1\n");
  assert_fails(shell(INSPECT), 2, "/job/own.cu(3): error: identifier \"VALUE\"");
  assert_fails(shell(INSPECT "--set define.VALUE=1 --set custom.kernel=mine"), 2,
               "has no kernel mine");
  assert_fails(shell(INSPECT "--set define.VALUE=1 --set custom.kernel=mine"), 2, "it has own");
  assert_fails(shell(INSPECT "--set define.VALUE=1 --set custom.options=--fastest"), 2,
               "--fastest");
  write_job("#include \"sub/a.h\"\n" KERNEL, "");
  write_text("job/sub/a.h", "\nnonsense\n");
  assert_fails(shell(INSPECT), 2, "job/sub/a.h(2): error");
}

TEST(arguments_are_checked_against_the_ptx) {
  write_job("__global__ void own(int *out, long long n, float scale) { out[n] = scale; }",
            "args = out, n, scale\n[arg.n]\ntype = i64\nvalue = 1\n"
            "[arg.scale]\ntype = f32\nvalue = 2\n");
  succeed(INSPECT);
  assert_fails(shell(INSPECT "--set custom.args=n,out,scale"), 2,
               "[arg.n] is one i64, but parameter 1 of own is a pointer");
  write_text("job/null.cu",
             "__global__ void own(int *out, int *extra, float) { *out = extra ? *extra : 0; }");
  succeed(INSPECT "--set custom.source=job/null.cu --set arg.n.value=0");
  assert_fails(shell(INSPECT "--set arg.n.type=i32"), 2, "4 bytes, but parameter 2 of own has 8");
  assert_fails(shell(INSPECT "--set arg.scale.type=i32"), 2, "parameter 3 of own is a real");
  assert_fails(shell(INSPECT "--set arg.n.type=f64"), 2, "parameter 2 of own is an integer");
  write_text("job/own.cu", "__global__ void own(int *out, long long, float, int) { *out = 1; }");
  assert_fails(shell(INSPECT), 2, "own takes 4 arguments, but args has 3");
}

TEST(swapped_buffers_are_warned_of_by_their_names) {
  write_job("__global__ void own(const int *in, int *out) { *out = *in; }",
            "[arg.in]\ntype = i32\ncount = 1\n");
  assert_contains(shell(INSPECT).err, "out is argument 1, but own calls parameter 2 so");
  assert_string_equal(shell(INSPECT "--set custom.args=in,out").err, "");
}

TEST(warnings_are_shown_from_the_cache_too) {
  write_job("\n__global__ void own(int *out) { int spare; *out = 1; }", "");
  for (int run = 0; run < 2; run++) {
    Outcome outcome = shell(INSPECT);
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.err, "own.cu(2): warning");
    assert_contains(outcome.err, "\"spare\" was declared but never referenced");
  }
  write_job(KERNEL, "[define]\nVALUE = 1\n");
  assert_string_equal(shell(INSPECT).err, "");
}

TEST(a_define_that_clashes_with_the_source_is_named) {
  static const char *const sources[] = {
      "__global__ void own(int *out) { int N = 3; *out = N * M; }",
      "__global__ void own(int *out) {\n\tconst int a = M,\tN = 3;\n}",
      "__global__ void own(int *out, int N) {}", "template <int N> __device__ int f();\n" KERNEL,
      "struct S { float *N; };\n" KERNEL};
  EACH(source, sources) {
    write_job(*source, "[define]\nM = 2\nN = 4\nVALUE = 1\n");
    assert_fails(shell(INSPECT), 2, "[define] makes N a macro");
  }
  write_job("__global__ void own(int *out) { *out = N }", "[define]\nN = 4\n");
  assert_null(strstr(shell(INSPECT).err, "[define] makes"));
}

TEST(built_in_kernels_have_line_numbers_on_request) {
  const char *command = "gpuprim-inspect count3 --arch sm_90 --ptx";
  assert_null(strstr(succeed(command), "\t.loc\t"));
  assert_contains(succeed(format("%s --lines", command)), "\t.loc\t");
}

TEST(a_watch_compiles_again_after_a_save) {
  write_job(KERNEL, "");
  Outcome outcome = shell(
      "GPUPRIM_CACHE_DIR=cache timeout 60 gpuprim-inspect job/own.ini --arch sm_90 --ptx --watch"
      " >out 2>err & waits() { until [ $(grep -c waiting err) = $1 ]; do kill -0 $! || exit 1;"
      " sleep 0.05; done; }; : >>err; waits 1; sed -i s/VALUE/4711/ job/own.cu; waits 2; kill $!");
  assert_int_equal(outcome.status, 0);
  assert_contains(read_text("err"), "identifier \"VALUE\" is undefined");
  assert_contains(read_text("out"), "4711");
}

TEST(ready_code_that_is_cut_short_is_refused) {
  write_job("#include <stdio.h>\n__device__ int zeros[99999];\n__global__ void own(int *out) {"
            "__shared__ volatile int s[9999]; s[*out] = zeros[*out]; printf(\"a\"); }",
            "");
  static const char *const architectures[] = {"sm_75", "sm_90", "sm_120"};
  EACH(architecture, architectures) {
    const char *cubin =
        json_at(shell_json(format("gpuprim-inspect job/own.ini --json --arch %s", *architecture)),
                "kernels/0/cubin");
    assert_int_equal(
        shell(format("cp '%s' whole.cubin && " INSPECT "--set custom.source=whole.cubin", cubin))
            .status,
        0);
    static const char *const lengths[] = {"0", "3", "63", "900", "-1", "-64"};
    EACH(length, lengths) {
      assert_fails(shell(format("head -c %s whole.cubin > cut.cubin; " INSPECT
                                "--set custom.source=cut.cubin",
                                *length)),
                   2, "cut short");
    }
  }
  assert_fails(shell("cp cut.cubin a.ptx; " INSPECT "--set custom.source=a.ptx"), 2, "no PTX text");
  assert_fails(shell("cp job/own.cu a.cubin; " INSPECT "--set custom.source=a.cubin"), 2,
               "no cubin");
}

TEST(sections_are_found_however_they_are_written) {
  write_job("__global__ void own(int *out, short n) {}",
            "args = OUT n\n[ ARG n ]\nTYPE = u8\nValue = 2 * VALUE\n[define]\nVALUE = 1\n");
  assert_int_equal(shell(INSPECT "--set Arg.N.type=u16").status, 0);
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"args = out, n", "own.ini:8: custom.args = out, n: there is no [arg.n]"},
      {"args = out, out", "stands twice"},
      {"args = out\n[arg.n]\ntype = u8\nvalue = 1", "[arg.n] is not among them"},
      {"[arg.OUT]", "already began on line 1"},
      {"[arg]", "needs a name"},
      {"[arg.n]\ntype = u8", "own.ini:8: [arg.n] needs a value"},
      {"[arg.n]\nvalue = 1", "needs a type"},
      {"[arg.n]\ntype = u8\nvalue = 1\nsave = n.npy", "a count or a file"},
      {"[arg.n]\ntype = u8\nvalue = M", "own.ini:10: arg.n.value = M: column 1: unknown name"},
      {"[arg.n]\ncuont = 1", "did you mean 'count'"},
      {"[define]\nBLOCK_THREADS = 64", "comes from [kernel]"},
      {"block = 64, 64", "4096 threads"},
      {"block = 1, 1, 1, 1", "three dimensions"},
      {"block = 1,000", "ambiguous"},
      {"block = 5 / 2", "ceil()"},
      {"shared_bytes = 1M", "must be from 0 to 232448"},
      {"include = gone", "cannot look for headers"}};
  EACH(known, cases) {
    write_job(KERNEL, (*known)[0]);
    assert_fails(shell(INSPECT), 2, (*known)[1]);
  }
  write_job(KERNEL, "");
  assert_fails(shell(INSPECT "--set custom.grid=N/2"), 2, "unknown name 'N'");
  assert_fails(shell("gpuprim-run job/own.ini --backend cpu"), 2, "needs a GPU");
  assert_fails(shell("CUDA_VISIBLE_DEVICES= gpuprim-run job/own.ini"), 3, "gpuprim-inspect");
  assert_fails(shell("CUDA_VISIBLE_DEVICES= gpuprim-run job/own.ini"), 3, "needs a GPU");
  assert_fails(shell("gpuprim-run job/own.ini x.npy"), 2, "arg.NAME.file");
  assert_fails(shell("gpuprim-run job/own.ini -o x.npy"), 2, "arg.NAME.save");
  assert_fails(shell("gpuprim-run \"$ROOT/config/count3.ini\" --set arg.x.count=1"), 2,
               "needs [custom]");
}

TEST(a_missing_header_names_where_cuda_s_come_from) {
  write_text("own.cu", "#include <cuda_gone.h>\n__global__ void own() {}");
  write_text("job.ini", "[custom]\nsource = own.cu\nkernel = own\ngrid = 1\n");
  assert_fails(shell("gpuprim-inspect job.ini --arch sm_90"), 2,
               "PyPI packages nvidia-cuda-runtime");
}
