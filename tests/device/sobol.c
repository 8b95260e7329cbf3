#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include "runtime/device.h"

#include <math.h>

static const void *generated(const char *settings, size_t count, size_t point_bytes) {
  gpuprim_plan *plan = plan_of(format("sobol.points=%zu;%s", count, settings));
  void *values = allocate(count * point_bytes),
       *out = (void *)upload(values, count * point_bytes, 8);
  assert_ok(gpuprim_plan_generate(plan, 0, count, out, NULL));
  if (!backend())
    return out;
  assert_ok(device_enter(backend()));
  assert_ok(device_leave(
      backend(), CUDA(MemcpyDtoHAsync, values, device_address(out), count * point_bytes, NULL)));
  return values;
}

// The expected values are SciPy's.
TEST(points_are_joe_and_kuo_s) {
  static const double first[] = {0,    0,    0,    0.5,  0.5,   0.5,   0.75, 0.25,
                                 0.25, 0.25, 0.75, 0.75, 0.375, 0.375, 0.625};
  assert_memory_equal(generated("sobol.dimensions=3;sobol.type=f64", 5, 24), first, sizeof first);
  const uint64_t *far = generated(
      "sobol.dimensions=21201;sobol.type=u64;sobol.bits=64;sobol.skip=9223373136366415929", 1,
      8 * 21201);
  uint64_t checksum = 0;
  for (size_t i = 0; i < 21201; i++)
    checksum += far[i] * (i + 1);
  assert_int_equal(far[21200], 12490878481291493509U);
  assert_int_equal(checksum, 4225535009672069857);
}

TEST(every_layout_type_scramble_and_skip) {
  static const char *const kinds[] = {
      "sobol.type=f32;sobol.skip=12345",
      "sobol.type=u32;sobol.scramble=owen;sobol.skip=4294964293",
      "sobol.type=f64;sobol.bits=64;sobol.scramble=owen;sobol.skip=18446744073709548613",
      "sobol.type=u32;sobol.bits=64;sobol.scramble=lms;sobol.skip=4294966000",
      "sobol.type=u64;sobol.scramble=shift",
      "sobol.distribution=normal;sobol.scramble=lms;sobol.bits=64",
      "sobol.distribution=brownian;sobol.type=f64",
      "sobol.distribution=brownian;sobol.scramble=owen"};
  static const char *const shapes[] = {
      "sobol.dimensions=1", "sobol.dimensions=37;sobol.layout=dimension_major;input.chunk=100K",
      "sobol.dimensions=8;kernel.block_threads=96;kernel.max_blocks=2;kernel.cooperative=yes"};
  EACH(kind, kinds) {
    EACH(shape, shapes) {
      if (is_sampled((size_t)((kind - kinds) + (shape - shapes))))
        run_verified(format("sobol.points=3003;%s;%s", *kind, *shape), 0);
    }
  }
}

static unsigned blocks_for_right_points(const char *settings) {
  gpuprim_plan *plan = plan_of(settings);
  gpuprim_result *result;
  gpuprim_run_options options = {sizeof options, .verify = true};
  assert_ok(gpuprim_plan_run(plan, NULL, &options, &result));
  gpuprim_result_destroy(result);
  gpuprim_kernel_info kernel = {.size = sizeof kernel};
  assert_ok(gpuprim_plan_get_kernel(plan, 0, &kernel));
  return kernel.grid;
}

TEST(long_columns_in_more_blocks_than_are_resident) {
  need_kernels();
  const char *settings = "sobol.points=524_293;sobol.dimensions=20;sobol.skip=1_000_003;"
                         "kernel.block_threads=32";
  const int most_resident = 32 * backend()->multiprocessors;
  assert_true(blocks_for_right_points(settings) > (unsigned)most_resident);
  assert_int_equal(blocks_for_right_points(
                       format("%s;sobol.layout=dimension_major;kernel.max_blocks=300", settings)),
                   300);
}

// Gray code puts the word 1 << k at point 2^(bits - k) - 1 of the first dimension, and all ones at
// 0xaa...
TEST(the_ends_of_the_range) {
  assert_true(*(const float *)generated("sobol.dimensions=1;sobol.skip=0xaaaaaaaa", 1, 4) ==
              1 - 0x1p-24);
  assert_true(*(const double *)generated(
                  "sobol.dimensions=1;sobol.type=f64;sobol.bits=64;sobol.skip=0xaaaaaaaaaaaaaaaa",
                  1, 8) == 1 - 0x1p-53);
  for (Type type = F32; type <= F64; type++) {
    const char *settings =
        format("sobol.dimensions=1;sobol.distribution=normal;sobol.bits=64;sobol.type=%s",
               type_name(type));
    double top =
        scalar_at(type, generated(format("%s;sobol.skip=0xaaaaaaaaaaaaaaaa", settings), 1, 8), 0)
            .real;
    assert_true(top == -scalar_at(type, generated(settings, 1, 8), 0).real);
    for (int k = 0; k < 64; k++) {
      double z =
          scalar_at(type, generated(format("%s;sobol.skip=%llu", settings, ~0ULL >> k), 1, 8), 0)
              .real;
      double p = ldexp(1, k - 64) + 0x1p-65, density = exp(-z * z / 2) / sqrt(2 * M_PI);
      assert_true(fabs(erfc(-z / M_SQRT2) / 2 - p) / density <=
                  (type == F32 ? 2e-6 : 1e-13) * fmax(1, -z));
    }
  }
}

TEST(scrambles_keep_the_net_and_are_what_they_say) {
  enum { COUNT = 1024, D = 5 };
  static const char *const scrambles[] = {"none", "shift", "lms", "owen"};
  const uint32_t(*plain)[D] = NULL;
  for (int kind = 0; kind < 4; kind++) {
    const char *settings =
        format("sobol.dimensions=5;sobol.type=u32;sobol.scramble=%s", scrambles[kind]);
    const uint32_t(*x)[D] = generated(settings, COUNT, sizeof *x);
    const uint32_t(*reseeded)[D] = generated(format("%s;sobol.seed=1", settings), COUNT, sizeof *x);
    plain = kind ? plain : x;
    bool *squares = allocate(COUNT), *cells = allocate(COUNT), shifted = true, linear = true;
    for (size_t i = 0; i < COUNT; i++) {
      squares[x[i][0] >> 27 << 5 | x[i][1] >> 27] = cells[x[i][4] >> 22] = true;
      shifted &= (x[i][2] ^ x[0][2]) == plain[i][2];
      linear &= i % 4 || (x[i][2] ^ x[i + 1][2] ^ x[i + 2][2] ^ x[i + 3][2]) == 0;
      assert_int_equal(x[i][3] != reseeded[i][3], kind > 0);
    }
    assert_true(!memchr(squares, false, COUNT) && !memchr(cells, false, COUNT));
    assert_int_equal(shifted, kind <= 1);
    assert_int_equal(linear, kind <= 2);
  }
}

TEST(a_brownian_path_has_the_right_covariance) {
  enum { COUNT = 1 << 14, D = 11 };
  const double(*w)[D] = generated(
      "sobol.dimensions=11;sobol.type=f64;sobol.scramble=owen;sobol.distribution=brownian", COUNT,
      sizeof *w);
  for (int s = 0; s < D; s++)
    for (int t = s; t < D; t++) {
      double sum = 0;
      for (size_t i = 0; i < COUNT; i++)
        sum += w[i][s] * w[i][t];
      assert_true(fabs(sum / COUNT - (s + 1.0) / D) < 5e-3);
    }
}

static const char *run_command(const char *more) {
  return format("gpuprim-run \"$ROOT/config/sobol.ini\" --backend %s --vectors 5 --dimensions=2 "
                "--set input.chunk=16 %s",
                backend_name(), more);
}

TEST(files_are_written_a_chunk_at_a_time) {
  assert_contains(shell(run_command("-o a.csv --verify --repeat 2")).out, "l1_error   0.0");
  assert_string_equal(read_text("a.csv"), "0.0,0.0\n0.5,0.5\n0.75,0.25\n0.25,0.75\n0.375,0.375\n");
  assert_int_equal(shell(run_command("--output a.CSV --set sobol.layout=dimension_major")).status,
                   0);
  assert_string_equal(read_text("a.CSV"), "0.0,0.5,0.75,0.25,0.375\n0.0,0.5,0.25,0.75,0.375\n");
  assert_string_equal(json_at(shell_json(run_command("-o a.npy --json")), "result/first/2"),
                      "[0.75,0.25]");
  assert_contains(read_text("a.npy") + 10,
                  "'descr': '<f4', 'fortran_order': False, 'shape': (5, 2)");
  assert_int_equal(
      shell(format("%s && tail -c +129 a.npy | cmp - a.bin", run_command("-o a.bin"))).status, 0);
  assert_string_equal(text_of(run_unverified("input.file=a.npy;reduce"), "sum"), "3.75");
}

TEST(a_failed_write_leaves_the_old_file) {
  write_text("a.npy", "old");
  assert_int_equal(shell(run_command("")).status, 0); // fills the cache, which the limit would stop
  assert_fails(shell(format("ulimit -f 2000; %s",
                            run_command("-o a.npy --vectors 1M --set input.chunk=1M"))),
               3, "too large");
  assert_string_equal(shell("cat a.*").out, "old");
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"--dimensions 21202", "21201"},
      {"--set sobol.skip=4294967292", "bits = 64"},
      {"--vectors 0", "sobol.points"},
      {"--set sobol.type=u8", "f32, f64"},
      {"--set sobol.type=u32 --set sobol.distribution=normal", "uniform"},
      {"--n 5", "reads no input"},
      {"points.npy", "-o"},
      {"-o a.png", ".npy"},
      {"-o gone/a.npy", "No such file"}};
  EACH(known, cases) { assert_fails(shell(run_command((*known)[0])), 2, (*known)[1]); }
  gpuprim_plan *plan = plan_of("sobol.points=2;sobol.dimensions=1");
  float out[1];
  assert_refused(gpuprim_plan_generate(plan, 2, 1, out, NULL), "2 points");
  assert_refused(gpuprim_plan_update(plan, out, 1, NULL), "no state");
}

TEST(a_skip_that_spoils_the_balance_is_warned_of) {
  static const struct {
    int points, skip;
    bool warns;
  } cases[] = {{64, 0, false},   {64, 1, true},  {64, 96, true},
               {64, 128, false}, {60, 1, false}, {1, 3, false}};
  EACH(known, cases) {
    gpuprim_plan *plan = plan_of(
        format("sobol.dimensions=2;sobol.points=%d;sobol.skip=%d", known->points, known->skip));
    assert_int_equal(strstr(gpuprim_plan_warning(plan), "balance") != NULL, known->warns);
  }
}
