#include "host/base/number.h"
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <math.h>

#define ALL "reduce.ops=sum mean var std min max argmin argmax nan_count;"

static const char *listed(const gpuprim_result *result) {
  const char *text = "";
  for (size_t i = 0; i < info_of(result).field_count; i++) {
    gpuprim_field field = {.size = sizeof field};
    assert_ok(gpuprim_result_get_field(result, i, &field));
    text = format("%s%s%s", text, i ? " " : "", text_of(result, field.name));
  }
  return text;
}

TEST(known_results) {
  static const struct {
    Type type;
    const char *settings;
    size_t count;
    double values[4];
    const char *fields;
  } cases[] = {
      {I32, ALL, 4, {5, 1, 5, 1}, "12 3.0 4.0 2.0 1 5 1 0 0"},
      {F32, ALL, 0, {0}, "0.0 null null null null null null null 0"},
      {F32, ALL, 1, {-2}, "-2.0 -2.0 0.0 0.0 -2.0 -2.0 0 0 0"},
      {F32, ALL, 4, {1, NAN, 3, NAN}, "nan nan nan nan nan nan 1 1 2"},
      {F32, ALL, 2, {INFINITY, INFINITY}, "inf inf nan nan inf inf 0 0 0"},
      {F32, ALL, 3, {0, -0.0, 0}, "0.0 0.0 0.0 0.0 0.0 0.0 0 0 0"},
      {F64, ALL "reduce.nan=omit", 4, {NAN, 1, NAN, 3}, "4.0 2.0 1.0 1.0 1.0 3.0 1 3 2"},
      {F64, ALL "reduce.nan=omit", 1, {NAN}, "0.0 null null null null null null null 1"},
      {F64, "reduce.ops=var", 2, {1e200, -1e200}, "inf"},
      {F64, "reduce.ops=var;reduce.ddof=1", 2, {1, 3}, "2.0"},
      {F64, "reduce.ops=var;reduce.ddof=1", 1, {1}, "nan"},
      {I32,
       "reduce.ops=sum argmax;reduce.where=x > 0;reduce.map=x * x",
       3,
       {3, -700000, 100000},
       "10000000009 2"},
      {I64, "reduce", 4, {-0x1p63, -0x1p63, -0x1p63, 1}, "-27670116110564327423"},
      {U64,
       "reduce.ops=sum max",
       3,
       {0x1p63, 0x1p63, 0x1.8p63},
       "32281802128991715328 13835058055282163712"},
      {U8, "reduce.combine=a | b;reduce.identity=0", 4, {1, 4, 4, 64}, "73 69"},
      {U8, "reduce.combine=a | b;reduce.identity=0", 0, {0}, "0 null"},
      {I8, "reduce.combine=max(a, b);reduce.identity=-inf", 2, {-4, -3}, "-7 -3"},
      {I8, "reduce.combine=sqrt(a^2 + b^2);reduce.identity=0", 2, {-4, 3}, "-1 5.0"},
      {F16, "reduce.combine=a * b;reduce.identity=1", 3, {2, 0.5, -8}, "-5.5 -8.0"},
  };
  EACH(known, cases) {
    const void *data = elements_of(known->type, known->values, 4);
    assert_string_equal(
        listed(compute_verified(known->settings, known->type, data, known->count, 0)),
        known->fields);
  }
}

TEST(every_op_on_every_type) {
  enum { COUNT = 150001 };
  for (Type type = 0; type < TYPE_COUNT; type++) {
    const void *data = random_elements(type, COUNT);
    const gpuprim_result *result = compute_verified(ALL, type, data, COUNT, 1);
    long double values[2] = {INFINITY, -INFINITY}, sum = 0, squares = 0;
    size_t places[2] = {0};
    for (size_t i = 0; i < COUNT; i++) {
      Scalar scalar = scalar_at(type, data, i);
      long double value = type_is_real(type) ? (long double)scalar.real : (long double)scalar.whole;
      sum += value;
      squares += value * value;
      for (int greatest = 0; greatest < 2; greatest++)
        if (greatest ? value > values[1] : value < values[0])
          values[greatest] = value, places[greatest] = i;
    }
    long double mean = sum / COUNT, var = squares / COUNT - mean * mean;
    assert_true(fabsl(*(const double *)field_of(result, "mean").values / mean - 1) < 1e-13);
    assert_true(fabsl(*(const double *)field_of(result, "var").values / var - 1) < 1e-9);
    assert_string_equal(text_of(result, "argmin"), format("%zu", places[0]));
    assert_string_equal(text_of(result, "argmax"), format("%zu", places[1]));
  }
}

TEST(every_algorithm_at_odd_block_sizes) {
  static const char *const algorithms[] = {"kernel.cooperative=no", "kernel.cooperative=yes",
                                           "kernel.algorithm=multi_pass"};
  static const int block_sizes[] = {32, 96, 992};
  float *data = random_elements(F32, 170001);
  data[777] = data[150000] = NAN;
  EACH(algorithm, algorithms) {
    EACH(threads, block_sizes) {
      if (!is_sampled((size_t)((algorithm - algorithms) + (threads - block_sizes)) + 1))
        continue;
      compute_verified(
          format(
              ALL
              "reduce.nan=omit;reduce.where=!(x > 90);reduce.precision=%s;reduce.combine=max(a, b);"
              "reduce.identity=-inf;kernel.items_per_thread=1;kernel.block_threads=%d;%s",
              *threads == 96 ? "fast" : "exact", *threads, *algorithm),
          F32, data, 170001, 3);
    }
  }
}

TEST(any_length_alignment_and_place_of_the_extreme) {
  static const size_t counts[] = {1, 2, 15, 17, 128, 129, 1500, 5000};
  gpuprim_plan *plan =
      plan_of("input.type=i8;reduce.ops=sum argmin "
              "argmax;kernel.block_threads=32;kernel.items_per_thread=2;kernel.max_blocks=2");
  EACH(count, counts) {
    for (size_t offset = 0; offset < 130; offset += 43) {
      int8_t *data = allocate(*count);
      size_t place = random_bits() % *count;
      memset(data + place, 1, *count - place);
      assert_string_equal(listed(compute(plan, I8, data, *count, offset)),
                          format("%zu 0 %zu", *count - place, place));
    }
  }
}

// What stands in for an element that is left out must not take the place of an equal one.
TEST(extremes_among_elements_that_are_left_out) {
  enum { COUNT = 3000 };
  static const Type types[] = {BF16, F32, F64};
  static const char *const ways[] = {"reduce.nan=omit", "reduce.where=x == x"};
  static const double lone_values[] = {INFINITY, -INFINITY, -0.0};
  double *values = allocate(COUNT * sizeof *values);
  EACH(type, types) {
    EACH(way, ways) {
      EACH(lone, lone_values) {
        for (size_t i = 0; i < COUNT; i++)
          values[i] = i == 1301 ? *lone : i == 1302 || i == 2900 ? *lone + 0 : NAN;
        const gpuprim_result *result = compute_verified(
            format("reduce.ops=min argmin argmax;kernel.block_threads=32;kernel.max_blocks=1;%s",
                   *way),
            *type, elements_of(*type, values, COUNT), COUNT, 0);
        assert_string_equal(text_of(result, "argmin"), "1301");
        assert_string_equal(text_of(result, "argmax"), "1301");
      }
    }
  }
}

// A compiler may take the size of a NaN for a number.
TEST(the_size_of_a_nan_is_one) {
  enum { COUNT = 4000 };
  float *values = allocate(COUNT * sizeof *values);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = i % 100 ? -2 : NAN;
  const gpuprim_result *result = compute_verified(
      "reduce.map=abs(x);reduce.ops=sum nan_count;reduce.nan=omit", F32, values, COUNT, 0);
  assert_string_equal(text_of(result, "sum"), "7920.0");
  assert_string_equal(text_of(result, "nan_count"), "40");
  result =
      compute_verified("reduce.map=abs(x);reduce.ops=argmin argmax", F32, values + 1, COUNT - 1, 0);
  assert_string_equal(text_of(result, "argmin"), "99");
  assert_string_equal(text_of(result, "argmax"), "99");
  assert_string_equal(
      text_of(compute_verified("count.where=abs(x) >= 0", F32, values, COUNT, 0), "count"), "3960");
}

// Each thread has as many as a launch allows, and all but one of its values are the same.
TEST(variance_of_narrow_reals_after_an_outlier) {
  enum { THREADS = 32, COUNT = THREADS << 13, STEP = 8 };
  const double usual = 0x1.ffcp9, outlier = 0x1.ffcp-14, share = (double)THREADS / COUNT;
  double *values = allocate(COUNT * sizeof *values);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = i % STEP == 0 && i / STEP < THREADS ? outlier : usual;
  const gpuprim_result *result =
      compute_verified("reduce.ops=var;kernel.block_threads=32;kernel.max_blocks=1", F16,
                       elements_of(F16, values, COUNT), COUNT, 0);
  double var = (usual - outlier) * (usual - outlier) * share * (1 - share);
  assert_true(fabs(*(const double *)field_of(result, "var").values / var - 1) < 1e-9);
}

TEST(variance_beside_a_large_mean_or_after_an_outlier) {
  enum { COUNT = 400000 };
  int64_t *wholes = allocate(COUNT * sizeof *wholes);
  double *reals = allocate(COUNT * sizeof *reals), *lone = allocate(COUNT * sizeof *lone);
  for (size_t i = 0; i < COUNT; i++) {
    wholes[i] = INT64_MAX - (int64_t)(i * 4 / COUNT);
    reals[i] = 1e15 + (double)(i % 4);
    lone[i] = i ? 0.1 : 1e9 + 0.1;
  }
  const struct {
    Type type;
    const void *data;
    double var;
  } cases[] = {
      {I64, wholes, 1.25}, {F64, reals, 1.25}, {F64, lone, 1e18 / COUNT * (1 - 1.0 / COUNT)}};
  static const char *const tunings[] = {"", "kernel.block_threads=32;kernel.max_blocks=1"};
  EACH(known, cases) {
    EACH(tuning, tunings) {
      const gpuprim_result *result = compute_verified(format("reduce.ops=var;%s", *tuning),
                                                      known->type, known->data, COUNT, 0);
      assert_true(fabs(*(const double *)field_of(result, "var").values / known->var - 1) < 1e-9);
    }
  }
}

TEST(a_deviation_is_finite_wherever_it_fits) {
  enum { COUNT = 9000 };
  // The first half alternates between the first two, and the second half between the others.
  static const struct {
    double values[4], std;
  } cases[] = {{{1e200, 3e200, 1e200, 3e200}, 1e200},
               {{1e-200, 3e-200, 1e-200, 3e-200}, 1e-200},
               {{-1.7e308, 1.7e308, 1.7e308, -1.7e308}, 1.7e308},
               {{0, 0x1p-1060, 0, 0x1p-1060}, 0x1p-1061},
               {{1e-300, 0, -2, 2}, M_SQRT2},
               {{1, 2, -2e300, 2e300}, M_SQRT2 * 1e300},
               // Either side of where the unit changes.
               {{-0x1p399, 0x1p399, -0x7p399, 0x7p399}, 0x5p399},
               {{-0x7p-401, 0x7p-401, -0x1p-401, 0x1p-401}, 0x5p-401},
               {{0x1p-401, 0x1p-401, 0x3p-401, 0x3p-401}, 0x1p-401},
               {{0x1p399, 0x1p399, 0x3p399, 0x3p399}, 0x1p399}};
  static const char *const tunings[] = {"", "kernel.block_threads=32;kernel.max_blocks=1"};
  double *data = allocate(COUNT * sizeof *data);
  EACH(known, cases) {
    for (size_t i = 0; i < COUNT; i++)
      data[i] = known->values[i / (COUNT / 2) * 2 + i % 2];
    EACH(tuning, tunings) {
      const gpuprim_result *result =
          compute_verified(format("reduce.ops=std;%s", *tuning), F64, data, COUNT, 0);
      assert_true(fabs(*(const double *)field_of(result, "std").values / known->std - 1) < 1e-12);
    }
  }
}

TEST(any_byte_but_zero_is_true) {
  enum { COUNT = 1000 }; // so that vectors are read too
  uint8_t *flags = allocate(COUNT);
  for (size_t i = 0; i < COUNT; i++)
    flags[i] = (uint8_t[]){0, 2, 1, 255}[i % 4];
  assert_string_equal(listed(compute_verified("reduce.ops=sum max argmax", BOOL, flags, COUNT, 0)),
                      "750 1 1");
  assert_string_equal(listed(compute_verified("count.where=x == 1", BOOL, flags, COUNT, 0)), "750");
  assert_string_equal(
      text_of(compute_verified("histogram.bins=auto", BOOL, flags, COUNT, 0), "counts"), "250 750");
  assert_string_equal(
      listed(run_verified("input.type=bool;input.generate=sequential;input.count=5;reduce", 0)),
      "2");
}

TEST(positions_run_on_through_chunks) {
  const char *settings = ALL
      "input.type=f32;input.generate=sequential;input.low=-5;input.high=20000;input.count=50000;"
      "input.chunk=30001;reduce.where=x > -5";
  const gpuprim_result *result = run_verified(settings, 2);
  assert_string_equal(text_of(result, "argmin"), "1");
  assert_string_equal(text_of(result, "argmax"), "20004");
}

TEST(a_kernel_holds_only_the_ops_asked_for) {
  need_kernels();
  gpuprim_kernel_info few = {.size = sizeof few}, all = few;
  assert_ok(gpuprim_plan_get_kernel(plan_of("input.type=f32;reduce.ops=min"), 0, &few));
  assert_ok(gpuprim_plan_get_kernel(plan_of("input.type=f32;" ALL), 0, &all));
  assert_true(few.cubin_bytes < all.cubin_bytes);
  assert_int_equal(few.dynamic_shared_bytes, 0);
  assert_true(gpuprim_plan_workspace_bytes(plan_of(
                  "input.type=f32;reduce;kernel.algorithm=multi_pass;kernel.max_blocks=1")) <
              gpuprim_plan_workspace_bytes(plan_of(
                  "input.type=f32;reduce;kernel.algorithm=multi_pass;kernel.block_threads=32")));
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"reduce.combine=a + b", "needs its identity"},
      {"reduce.identity=0", "needs its operator"},
      {"reduce.combine=a + x;reduce.identity=0", "unknown name 'x'"},
      {"reduce.combine=a + b;reduce.identity=1", "no identity"},
      {"reduce.combine=a | b;reduce.identity=0.5", "integers"},
      {"reduce;kernel.algorithm=tree", "single_pass"},
      {"count", "where = x == 3"},
  };
  gpuprim_plan *plan;
  EACH(known, cases) {
    assert_refused(gpuprim_plan_create(&plan, config_of(format("input.type=u8;%s", (*known)[0])),
                                       backend(), NULL),
                   (*known)[1]);
  }
  write_npy("x.npy", 1, "'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)", "abcd", 4);
  const char *stats =
      format("gpuprim-run \"$ROOT/config/stats.ini\" x.npy --backend %s --json", backend_name());
  assert_string_equal(
      json_at(shell_json(format("%s --set 'reduce.where=x < 99'", stats)), "result/argmax"), "2");
  assert_string_equal(json_at(shell_json(format("%s --set reduce.ops=max,sum", stats)), "result"),
                      "{\"sum\":394,\"max\":100}");
}

TEST(positions_and_sums_past_32_bits) {
  need_big_sizes();
  const char *settings =
      "input.type=u64;input.generate=sequential;input.count=4294967305;reduce.ops=sum argmax";
  assert_string_equal(
      listed(run_unverified(settings)),
      format("%s 4294967304", numeral_of_whole((Wide)4294967305 * 4294967304 / 2).text));
}
