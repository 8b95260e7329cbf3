// Quantiles and top-k through the C API, against a sort.
#include "kernels/common/sample.h"
#include "tests/support/backend.h"

#include <math.h>
#include <stdlib.h>

typedef enum {
  NORMAL,
  SORTED,
  REVERSED,
  CONSTANT,
  TWO_VALUED,
  PERIODIC,
  CROWDED,
  MISLEADING,
  INFINITE,
  KINDS
} Kind;

// Misleading data is huge just where a sample of that stride looks.
static float *awkward(Kind kind, size_t count, unsigned stride) {
  float *values = random_elements(F32, count);
  for (size_t i = 0; i < count; i++) {
    const float crowded = 1 + (float)(random_bits() % 256) * 0x1p-23F;
    const float of_kind[KINDS] = {
        values[i],
        (float)i,
        -(float)i,
        0.1F,
        values[i] < 0 ? -1 : 1,
        values[i % 64],
        crowded,
        i == sample_position((unsigned)(i / stride), stride) ? 1e6F + (float)i : crowded,
        i % 3 ? (i % 3 == 1 ? INFINITY : -INFINITY) : values[i]};
    values[i] = of_kind[kind];
  }
  return values;
}

static int greatest_first(const void *left, const void *right, void *values) {
  int64_t i = *(const int64_t *)left, j = *(const int64_t *)right;
  float a = ((const float *)values)[i], b = ((const float *)values)[j];
  return a != b ? (a < b) - (a > b) : (i > j) - (i < j);
}

static const int64_t *ranking_of(const float *values, size_t count) {
  int64_t *positions = allocate(count * sizeof *positions);
  for (size_t i = 0; i < count; i++)
    positions[i] = (int64_t)i;
  qsort_r(positions, count, sizeof *positions, greatest_first, (void *)values);
  return positions;
}

static const void *computed(gpuprim_plan *plan, const float *values, size_t count, const char *name,
                            size_t length) {
  void *out = reserve(length * sizeof(double));
  assert_ok(gpuprim_plan_compute(plan, upload(values, count * sizeof *values, sizeof *values),
                                 count, &name, &out, 1, NULL));
  return download(out, length * sizeof(double));
}

TEST(quantiles_are_exact_on_awkward_data) {
  enum { COUNT = 60001, STRIDE = 16 };
  static const double fractions[] = {0.9, 0, 0.5, 0.501};
  static const char *const algorithms[] = {"single_pass", "multi_pass"};
  EACH(algorithm, algorithms) {
    gpuprim_plan *plan =
        plan_of(format("input.type=f32;reduce.quantiles=0.9 0 0.5 0.501;reduce.method=lower;"
                       "kernel.algorithm=%s;kernel.block_threads=96",
                       *algorithm));
    for (Kind kind = 0; kind < KINDS; kind++) {
      const float *values = awkward(kind, COUNT, STRIDE);
      const int64_t *ranking = ranking_of(values, COUNT);
      const double *found = computed(plan, values, COUNT, "quantiles", LENGTH(fractions));
      for (size_t i = 0; i < LENGTH(fractions); i++)
        if (found[i] != values[ranking[COUNT - 1 - (size_t)((COUNT - 1) * fractions[i])]])
          FAIL_TEST("%s, kind %d: quantile %g is not %g", *algorithm, kind, fractions[i], found[i]);
    }
  }
}

// So few threads cannot hold a row, and read it once for each digit.
TEST(quantiles_of_long_rows) {
  enum { WIDTH = 1201, COUNT = KINDS * WIDTH };
  const char *job = "input.shape=9,1201;reduce.axis=1;reduce.quantiles=0.9 0 0.5005 0.502;"
                    "kernel.block_threads=32";
  float *values = allocate(COUNT * sizeof *values);
  for (Kind kind = 0; kind < KINDS; kind++)
    memcpy(values + (size_t)kind * WIDTH, awkward(kind, WIDTH, 16), WIDTH * sizeof *values);
  const gpuprim_result *result = compute(
      plan_of(format("input.type=f32;reduce.method=higher;%s", job)), F32, values, COUNT, 1);
  const double *found = field_of(result, "quantiles").values;
  for (const float *row = values; row < values + COUNT; row += WIDTH, found += 4) {
    const int64_t *ranking = ranking_of(row, WIDTH);
    assert_true(found[0] == row[ranking[120]] && found[1] == row[ranking[1200]]);
    assert_true(found[2] == row[ranking[599]] && found[3] == row[ranking[597]]);
  }
  // Against the CPU, these also take the neighbour above.
  static const Type types[] = {U8, F8E4M3, I16, F16, F32, F64};
  EACH(type, types) {
    if (backend())
      compute_verified(format("reduce.where=x != 1;reduce.nan=omit;%s", job), *type,
                       random_elements(*type, COUNT), COUNT, 0);
  }
}

TEST(lists_are_exact_on_awkward_data) {
  enum { COUNT = 70001, STRIDE = 64 };
  static const size_t lengths[] = {10, 5000};
  EACH(k, lengths) {
    gpuprim_plan *plan = plan_of(format("input.type=f32;topk.k=%zu", *k));
    for (Kind kind = 0; kind < KINDS; kind++) {
      const float *values = awkward(kind, COUNT, STRIDE);
      if (memcmp(computed(plan, values, COUNT, "positions", *k), ranking_of(values, COUNT),
                 *k * sizeof(int64_t)) != 0)
        FAIL_TEST("the top %zu of kind %d differ", *k, kind);
    }
  }
}

// Threads take these: whole, or in pieces that a thread or a block merges.
TEST(short_lists_of_columns_and_of_many_rows) {
  static const struct {
    size_t height, width, k;
    int axis;
  } cases[] = {
      {50, 37, 1, 0}, {700, 5, 3, 0}, {9000, 3, 16, 0}, {1030, 19, 5, 1}, {1024, 140, 2, 1}};
  EACH(shape, cases) {
    size_t size = shape->axis ? shape->width : shape->height, count = shape->height * shape->width,
           groups = count / size, k = shape->k;
    gpuprim_plan *plan =
        plan_of(format("input.type=f32;input.shape=%zu,%zu;topk.axis=%d;topk.k=%zu", shape->height,
                       shape->width, shape->axis, k));
    float *own = allocate(size * sizeof *own);
    for (Kind kind = 0; kind < KINDS; kind += is_exhaustive() ? 1 : 2) {
      const float *values = awkward(kind, count, 1);
      const int64_t *found = field_of(compute(plan, F32, values, count, 1), "positions").values;
      for (size_t group = 0; group < groups; group++) {
        for (size_t i = 0; i < size; i++)
          own[i] = values[shape->axis ? group * size + i : i * groups + group];
        if (memcmp(found + group * k, ranking_of(own, size), k * sizeof *found) != 0)
          FAIL_TEST("the top %zu of %zu differ in group %zu, for kind %d", k, size, group, kind);
      }
    }
  }
}

static void update_in_pieces(gpuprim_plan *plan, const void *data, Type type, size_t count,
                             size_t piece) {
  for (size_t done = 0; done < count; done += piece)
    assert_ok(gpuprim_plan_update(plan, (const char *)data + done * type_size(type),
                                  MIN(piece, count - done), NULL));
}

TEST(updates_may_follow_a_result) {
  static const double values[] = {5, 1, 9, 7, 3, 100, 8};
  const char *data = upload(values, sizeof values, 0);
  gpuprim_plan *median = plan_of("input.type=f64;reduce.ops=median sum"),
               *top = plan_of("input.type=f64;topk.k=4");
  assert_string_equal(text_of(finish(median), "median"), "null");
  update_in_pieces(median, data, F64, 3, 2);
  update_in_pieces(top, data, F64, 3, 2);
  assert_string_equal(text_of(finish(median), "median"), "5.0");
  assert_string_equal(text_of(finish(top), "positions"), "2 0 1");
  update_in_pieces(median, data + 3 * sizeof *values, F64, 4, 1);
  update_in_pieces(top, data + 3 * sizeof *values, F64, 4, 1);
  const gpuprim_result *result = finish(median);
  assert_string_equal(text_of(result, "median"), "7.0");
  assert_string_equal(text_of(result, "sum"), "133.0");
  assert_string_equal(text_of(finish(top), "values"), "100.0 9.0 8.0 7.0");
}

TEST(updates_past_the_room_take_further_passes) {
  enum { COUNT = 9001 };
  double *values = allocate(COUNT * sizeof *values);
  for (size_t i = 0; i < COUNT; i++)
    values[i] = (double)(i * 7 % COUNT);
  const char *data = upload(values, COUNT * sizeof *values, 0);
  gpuprim_plan *plan =
      plan_of("input.type=f64;input.chunk=8K;reduce.ops=median count;kernel.block_threads=64");
  update_in_pieces(plan, data, F64, COUNT, 700);
  assert_refused(gpuprim_plan_finish(plan, NULL, &(gpuprim_result *){NULL}),
                 "gpuprim_plan_end_pass");
  int passes = 1;
  for (int needs_another;
       assert_int_equal(gpuprim_plan_end_pass(plan, NULL, &needs_another), GPUPRIM_OK),
       needs_another;
       passes++)
    update_in_pieces(plan, data, F64, COUNT, 4000);
  assert_int_equal(passes, 2);
  assert_string_equal(text_of(finish(plan), "median"), "4500.0");
  assert_string_equal(text_of(finish(plan), "count"), "9001");
  assert_refused(gpuprim_plan_update(plan, data, 1, NULL), "reset the plan");

  assert_ok(gpuprim_plan_reset(plan));
  update_in_pieces(plan, data, F64, COUNT, COUNT);
  assert_ok(gpuprim_plan_end_pass(plan, NULL, &passes));
  update_in_pieces(plan, data, F64, COUNT - 1, COUNT);
  assert_refused(gpuprim_plan_end_pass(plan, NULL, &passes), "the same elements");
}

TEST(new_fractions_need_no_new_plan) {
  const float values[] = {4, 1, 3, 2, 5};
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.quantiles=0 1");
  assert_memory_equal(computed(plan, values, 5, "quantiles", 2), ((double[]){1, 5}),
                      2 * sizeof(double));
  assert_ok(gpuprim_plan_set(plan, "reduce.quantiles", "0.875, 0.25"));
  assert_memory_equal(computed(plan, values, 5, "quantiles", 2), ((double[]){4.5, 2}),
                      2 * sizeof(double));
  assert_refused(gpuprim_plan_set(plan, "reduce.quantiles", "50 1"), "write 0.5");
}

TEST(more_than_2_32_elements) {
  need_big_sizes();
  need_real_gpu();
  const char *input = "input.type=i64;input.generate=sequential;input.count=4294967305";
  assert_string_equal(text_of(run_unverified(format("%s;reduce.ops=median", input)), "median"),
                      "2147483652.0");
  assert_string_equal(text_of(run_unverified(format("%s;topk.k=2", input)), "positions"),
                      "4294967304 4294967303");
}

// In C order, from one column after another.
static const float *matrix_of(const float *by_columns, size_t rows, size_t columns) {
  float *matrix = allocate(rows * columns * sizeof *matrix);
  for (size_t i = 0; i < rows * columns; i++)
    matrix[i % rows * columns + i / rows] = by_columns[i];
  return matrix;
}

static const float *awkward_groups(size_t groups, size_t size) {
  float *values = allocate(groups * size * sizeof *values);
  for (size_t group = 0; group < groups; group++)
    memcpy(values + group * size, awkward(group % KINDS, size, 16), size * sizeof *values);
  return values;
}

// No side is a multiple of 64, so the squares that turn columns into rows overhang.
TEST(long_lists_of_columns) {
  enum { ROWS = 1001, COLUMNS = 67, COUNT = ROWS * COLUMNS, K = 40 };
  const char *job = "input.shape=1001,67;topk.axis=0;topk.k=40";
  const float *columns = awkward_groups(COLUMNS, ROWS);
  const int64_t *found =
      computed(plan_of(format("input.type=f32;%s", job)), matrix_of(columns, ROWS, COLUMNS), COUNT,
               "positions", COLUMNS * K);
  for (size_t column = 0; column < COLUMNS; column++)
    assert_memory_equal(found + column * K, ranking_of(columns + column * ROWS, ROWS),
                        K * sizeof *found);
  if (backend())
    compute_verified(format("topk.map=abs(x);%s", job), BF16, random_elements(BF16, COUNT), COUNT,
                     1);
}

// A strip takes 128 MiB at most.
TEST(long_lists_of_columns_in_several_strips) {
  need_real_gpu();
  run_verified("input.type=f32;input.generate=random;input.count=40004000;input.shape=10001,4000;"
               "input.chunk=256M;topk.axis=0;topk.k=20",
               1);
}

// With few values left in a bin they are compared, unless one of 32 neighbours has too many equal
// ones. The first shape stays in registers, and the second is read again.
TEST(quantiles_of_many_columns) {
  enum { COLUMNS = 1030 };
  static const size_t heights[] = {130, 200};
  EACH(rows, heights) {
    float *columns = random_elements(F32, *rows * COLUMNS);
    memcpy(columns, awkward_groups(KINDS, *rows), KINDS * *rows * sizeof *columns);
    const double *found = computed(
        plan_of(format("input.type=f32;input.shape=%zu,1030;reduce.axis=0;reduce.quantiles=0.5 0.9;"
                       "reduce.method=midpoint;kernel.block_threads=160",
                       *rows)),
        matrix_of(columns, *rows, COLUMNS), *rows * COLUMNS, "quantiles", 2 * COLUMNS);
    for (const float *column = columns; column < columns + *rows * COLUMNS; column += *rows) {
      const int64_t *ranking = ranking_of(column, *rows);
      const size_t places[] = {*rows / 2, *rows / 10};
      EACH(place, places) {
        assert_true(*found++ ==
                    ((double)column[ranking[*place - 1]] + column[ranking[*place]]) / 2);
      }
    }
  }
}

// 0 to 9 come 30 times each, and `where` leaves out the 0s.
TEST(quantiles_of_mapped_bytes) {
  uint8_t bytes[300];
  for (size_t i = 0; i < LENGTH(bytes); i++)
    bytes[i] = i % 10;
  gpuprim_plan *plan = plan_of("input.type=u8;reduce.where=x > 0;reduce.map=1 / x;reduce.ops=count;"
                               "reduce.quantiles=0 0.5 0.8;kernel.algorithm=multi_pass");
  const double *found = field_of(compute(plan, U8, bytes, LENGTH(bytes), 3), "quantiles").values;
  assert_true(found[0] == 1.0 / 9 && found[1] == 0.2 && found[2] == 0.5);
}
