// Running the user's own kernels.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#define RUN "gpuprim-run own.ini --backend cuda --json "

// y += a * x, for three elements.
static void write_axpy(void) {
  need_kernels();
  write_text("own.cu",
             "#include <stdint.h>\n"
             "extern \"C\" __global__ void own(uint16_t n, double a, const float *x, float *y) {\n"
             "  if (threadIdx.x < n) y[threadIdx.x] += a * x[threadIdx.x]; }\n");
  write_text("own.ini", "[custom]\nsource = own.cu\nkernel = own\nargs = n, a, x, y\ngrid = 1\n"
                        "[define]\nA = 4\n"
                        "[arg.n]\ntype = u16\nvalue = y_count\n"
                        "[arg.a]\ntype = f64\nvalue = A / 8\n"
                        "[arg.x]\ntype = f32\nfile = x.csv\n"
                        "[arg.y]\ntype = f32\ncount = x_count\nsave = y.csv\n");
  write_text("x.csv", "Readings\n\nvolts\n2\n-3\n0.2\n");
}

TEST(buffers_are_fresh_at_every_launch) {
  write_axpy();
  assert_string_equal(json_at(shell_json(RUN "--repeat 3"), "result/y/1"), "-1.5");
  assert_string_equal(read_text("y.csv"), "1.0\n-1.5\n0.10000000149011612\n");
  assert_string_equal(json_at(shell_json(RUN "--repeat 3 --set arg.y.value=10"), "result/y/1"),
                      "8.5");
  assert_string_equal(
      json_at(shell_json(RUN "--set arg.y.generate=sequential --set arg.y.low=A"), "result/y/1"),
      "3.5");
}

TEST(the_caller_gives_the_buffers) {
  write_axpy();
  gpuprim_config *config;
  gpuprim_plan *plan;
  assert_ok(gpuprim_config_read(&config, "own.ini"));
  assert_ok(gpuprim_plan_create(&plan, config, backend(), NULL));
  gpuprim_config_destroy(config);
  const float values[] = {2, 4, 6, 8};
  int64_t x_count = 2, y_count = 2;
  gpuprim_array arrays[] = {
      {sizeof *arrays, upload(values, sizeof values, 0), "f32", 0, 1, &x_count, NULL},
      {sizeof *arrays, upload(values, sizeof values, 0), "f32", 0, 1, &y_count, NULL},
      {sizeof *arrays, &(int64_t){-70000}, "i64", GPUPRIM_HOST, .rank = 0}};
  const char *names[] = {"x", "y", "a"};
  gpuprim_inputs inputs = {sizeof inputs, names, arrays, 2};
  assert_ok(gpuprim_plan_launch(plan, &inputs, NULL));
  x_count = 3;
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "that is 3, but the array has 2");
  y_count = inputs.count = 3;
  assert_ok(gpuprim_plan_launch(plan, &inputs, NULL));
  assert_memory_equal(download(arrays[1].data, sizeof values),
                      ((float[]){-139997, -279994, -419994, 8}), sizeof values);
  names[2] = "n";
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "n: -70000 is no u16");
  names[2] = "z";
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "unknown argument 'z'");
  inputs.count = 1;
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "takes the buffer y");
  arrays->strides = &(int64_t){2};
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "without gaps");
  arrays->type = "i32";
  assert_refused(gpuprim_plan_launch(plan, &inputs, NULL), "holds i32, but [arg.x] has f32");
  assert_ok(gpuprim_plan_destroy(plan));
  assert_fails(shell(RUN "--set arg.y.count=auto"), 2, "for a caller's array");
}

TEST(a_saved_buffer_reads_back) {
  write_axpy();
  shell_json(RUN "--set arg.y.save=y.npy");
  assert_contains(shell("head -c 128 y.npy | tail -c 118").out,
                  "'<f4', 'fortran_order': False, 'shape': (3,)");
  const cJSON *report = shell_json(RUN "--set arg.x.file=y.npy --set arg.x.type=f64");
  assert_string_equal(json_at(report, "result/y/1"), "-0.75");
  assert_contains(json_at(report, "warning"), "holds f32, so x is that and not f64");
  assert_fails(shell(RUN "--set arg.y.save=./x.csv"), 2, "also arg.x.file");
  assert_fails(shell(RUN "--set arg.x.type=i32"), 2, "value 3 is 0.2");
}

TEST(expect_is_checked_to_the_tolerance) {
  write_axpy();
  assert_fails(shell(RUN "--verify"), 2, "nothing to verify against");
  const char *verify = RUN "--verify --set arg.y.expect=want.txt ";
  write_text("want.txt", "1\n-1.5\n0.1\n");
  assert_string_equal(json_at(shell_json(verify), "verified"), "true");
  write_text("want.txt", "1\n-1.501\n0.1\n");
  Outcome wrong = shell(format("rm y.csv; %s", verify));
  assert_int_equal(wrong.status, 1);
  assert_contains(wrong.err, "y[1] is -1.5, but want.txt has -1.501; 1 of 3 differ");
  assert_int_not_equal(shell("ls y.csv").status, 0);
  assert_int_equal(shell(format("%s --set arg.y.tolerance=1e-3", verify)).status, 0);
  assert_int_equal(
      shell(format("%s --set arg.y.tolerance=1e9 --set arg.a.value=nan", verify)).status, 1);
  write_text("want.txt", "1\n-1.5\n");
  assert_fails(shell(verify), 2, "it has 2 values, and the buffer 3");
}

TEST(wrong_arguments_never_reach_the_kernel) {
  write_axpy();
  assert_fails(shell(RUN "--set arg.n.type=u32"), 2,
               "own.ini:8: [arg.n] is one u32, of 4 bytes, but parameter 1 of own has 2");
  assert_fails(shell(RUN "--set arg.n.count=1"), 2, "a pointer");
  assert_fails(shell(RUN "--set custom.args=n,a,x,y,z --set arg.z.type=u8 --set arg.z.value=1"), 2,
               "takes 4 arguments, but args has 5");
  assert_fails(shell(RUN "--set arg.n.value=A-5"), 2, "from 0 to 65535");
  assert_fails(shell(RUN "--set arg.y.count=A/8"), 2, "0.5: not a whole number");
  assert_fails(shell("ASAN_OPTIONS=allocator_may_return_null=1 " RUN
                     "--set arg.y.count=2^50 --set arg.y.value=1"),
               3, "out of host memory");
  assert_fails(shell(RUN "--set custom.grid=0"), 2, "from 1 to");
  assert_fails(shell(RUN "--set arg.x.file=gone.npy"), 2, "gone.npy");
}

TEST(compute_sanitizer_finds_no_fault_in_a_sound_kernel) {
  need_real_gpu();
  if (shell("command -v compute-sanitizer").status != 0)
    skip();
  write_axpy();
  assert_contains(shell("compute-sanitizer " RUN).out, "ERROR SUMMARY: 0 errors");
}

TEST(ready_code_runs_as_its_source_does) {
  write_axpy();
  const cJSON *compiled = shell_json(RUN);
  static const char *const kinds[] = {"ptx", "cubin"};
  EACH(kind, kinds) {
    const char *command = format("cp '%s' ready.%s; " RUN "--set custom.source=ready.%s ",
                                 json_at(compiled, format("kernels/0/%s", *kind)), *kind, *kind);
    assert_string_equal(json_at(shell_json(command), "result/y"), json_at(compiled, "result/y"));
    assert_fails(shell(format("%s --set custom.kernel=other", command)), 2, "has no kernel other");
    assert_fails(shell(format("%s --set arg.a.type=f32", command)), 2, "parameter 2");
  }
  assert_fails(shell("head -c 500 ready.ptx > cut.ptx; " RUN "--set custom.source=cut.ptx"), 2,
               "cut.ptx does not load");
}

static void write_counter(const char *body) {
  need_kernels();
  write_text("own.cu",
             format("template <class T> __global__ void __launch_bounds__(128) own(T *out) {\n%s }",
                    body));
  write_text("own.ini", "[custom]\nsource = own.cu\nkernel = own<unsigned>\ngrid = 1\nblock = 32\n"
                        "[arg.counts]\ntype = u32\ncount = 3\n");
}

TEST(grids_and_blocks_have_three_dimensions) {
  write_counter("extern __shared__ unsigned room[];\nroom[15000] = 1; __syncthreads();\n"
                "atomicAdd(out, room[15000]); atomicMax(out + 1, 10 * blockIdx.y + blockIdx.z);"
                "atomicMax(out + 2, 10 * threadIdx.y + threadIdx.z);");
  const cJSON *report = shell_json(RUN "--set 'custom.grid=(2, max(1, 3), 4)' --set "
                                       "custom.block=4,2,5 --set custom.shared_bytes=60*1K");
  assert_string_equal(json_at(report, "result/counts"), "[960,23,14]");
  assert_string_equal(json_at(report, "kernels/0/grid"), "24");
  assert_fails(shell(RUN "--set custom.block=256"), 2, "launch bounds of own allow 128");
}

TEST(a_grid_is_cut_to_its_cap) {
  write_counter("*out = gridDim.x;");
  assert_string_equal(
      json_at(shell_json(RUN "--set custom.grid=99 --maxblocks 7"), "result/counts/0"), "7");
  const cJSON *cut = shell_json(RUN "--set custom.grid=1M --set kernel.cooperative=yes");
  assert_contains(json_at(cut, "warning"), "the grid is cut from 1048576");
  assert_string_equal(
      json_at(shell_json(RUN "--set custom.grid=RESIDENT_BLOCKS"), "result/counts/0"),
      json_at(cut, "result/counts/0"));
  assert_fails(shell(RUN "--set custom.grid=999,999 --set kernel.cooperative=yes"), 2,
               "cooperative launch allows");
}

TEST(a_fault_is_named) {
  write_counter("__trap();");
  assert_fails(shell(RUN), 3, "kernel own faulted");
}

TEST(the_saxpy_example_is_right) {
  need_kernels();
  const cJSON *report =
      shell_json("gpuprim-run \"$ROOT/config/saxpy.ini\" --json --set define.N=3001 "
                 "--set arg.x.generate=sequential --set arg.y.save=y.csv");
  assert_string_equal(json_at(report, "kernels/0/grid"), "3");
  assert_int_equal(shell("seq -f %.1f 1 2 6001 | cmp - y.csv").status, 0);
}

TEST(the_grid_barrier_example_is_right) {
  need_real_gpu();
  const cJSON *report = shell_json(
      "gpuprim-run \"$ROOT/config/normalise.ini\" --json --repeat 2 --set arg.x.generate=constant "
      "--set arg.x.value=3 --set arg.x.save=x.csv");
  assert_string_equal(json_at(report, "kernels/0/launch"), "cooperative");
  assert_string_equal(json_at(report, "result/sum_of_squares/0"), "37748736");
  assert_string_equal(shell("uniq x.csv").out, "0.00048828125\n");
}
