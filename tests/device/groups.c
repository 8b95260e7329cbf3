// Right answers by groups, the calls that take groups, and what they refuse.
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <float.h>

#define AXES(...)                                                                                  \
  (const int64_t[]) { __VA_ARGS__ }
#define VALUES(...)                                                                                \
  (const double[]) { __VA_ARGS__ }

static gpuprim_array matrix_of(Type type, const double *values, int64_t rows, int64_t columns) {
  size_t count = (size_t)(rows * columns);
  int64_t *shape = memcpy(allocate(2 * sizeof *shape), AXES(rows, columns), 2 * sizeof *shape);
  return (gpuprim_array){sizeof(gpuprim_array),
                         upload(elements_of(type, values, count), count * type_size(type), 0),
                         type_name(type),
                         backend() ? 0 : GPUPRIM_HOST,
                         .rank = 2,
                         shape};
}

static const gpuprim_result *result_for(gpuprim_plan *plan, gpuprim_array array) {
  assert_ok(gpuprim_plan_reset(plan));
  assert_ok(gpuprim_plan_survey_array(plan, &array, NULL));
  assert_ok(gpuprim_plan_update_array(plan, &array, NULL));
  return finish(plan);
}

static const cJSON *run_json(const char *config, const char *more) {
  write_text("job.ini", config);
  return shell_json(format("gpuprim-run job.ini --backend %s --json %s", backend_name(), more));
}

TEST(constant_columns_have_no_spread) {
  size_t rows = backend() && getenv("STANDIN_DEVICE") ? 20000 : 1000000;
  double *values = allocate(2 * rows * sizeof *values);
  for (size_t i = 0; i < 2 * rows; i++)
    values[i] = i % 2 ? -50 : 50;
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.ops=std;reduce.axis=0");
  assert_string_equal(text_of(result_for(plan, matrix_of(F32, values, (int64_t)rows, 2)), "std"),
                      "0.0 0.0");
}

static double norm_of(Type type, double a, double b) {
  const gpuprim_result *result =
      compute_verified("reduce.ops=norm", type, elements_of(type, VALUES(a, b), 2), 2, 0);
  return *(const double *)field_of(result, "norm").values;
}

TEST(a_norm_overflows_only_if_it_must) {
  assert_true(fabs(norm_of(F32, 3e20, 4e20) / 5e20 - 1) < 1e-7);
  assert_true(norm_of(F16, 300, 400) == 500);
  gpuprim_plan *plan = plan_of("input.type=f64;reduce.ops=norm;reduce.axis=1");
  gpuprim_field norms =
      field_of(result_for(plan, matrix_of(F64,
                                          VALUES(0x3p1000, 0x4p1000, 0x3p-1074, 0x4p-1074, 1e-300,
                                                 7, DBL_MAX, DBL_MAX, 0x3p398, 0x4p398),
                                          5, 2)),
               "norm");
  assert_memory_equal(norms.values, VALUES(0x5p1000, 0x5p-1074, 7, INFINITY, 0x5p398),
                      5 * sizeof(double));
}

TEST(the_ends_of_f8e4m3_and_its_nan) {
  gpuprim_plan *plan = plan_of("input.type=f8e4m3;reduce.ops=min max absmax;reduce.axis=1");
  static const uint8_t bytes[] = {0xfe, 0x7e, 1, 0, 0xfe, 0x7f, 1, 0, 0x80, 0, 0x80, 0};
  gpuprim_array array = {sizeof array, upload(bytes, sizeof bytes, 0),
                         "f8e4m3",     backend() ? 0 : GPUPRIM_HOST,
                         .rank = 2,    AXES(3, 4)};
  const gpuprim_result *result = result_for(plan, array);
  assert_string_equal(text_of(result, "min"), "-448.0 nan -0.0");
  assert_string_equal(text_of(result, "max"), "448.0 nan 0.0");
  assert_string_equal(text_of(result, "absmax"), "448.0 nan 0.0");
}

// Row i is the pattern for i, then zeros.
static void check_hard_sums(gpuprim_plan *plan, int64_t width, bool is_transposed) {
  static const double patterns[][5] = {
      {0x1p500, 1, 0x1p-500, -0x1p500, -1}, {DBL_MAX, DBL_MAX, -DBL_MAX, 0, 0},
      {1, 0x1p-53, 0x1p-300, 0, 0},         {INFINITY, 3, 0, 0, 0},
      {INFINITY, -INFINITY, 0, 0, 0},       {1, 2, 3, 4, 5}};
  enum { ROWS = LENGTH(patterns) };
  double *values = allocate(ROWS * (size_t)width * sizeof *values);
  for (int64_t row = 0; row < ROWS; row++)
    for (int64_t i = 0, at = 0; i < 5; i++, at += width / 5)
      values[is_transposed ? at * ROWS + row : row * width + at] = patterns[row][i];
  gpuprim_array array =
      is_transposed ? matrix_of(F64, values, width, ROWS) : matrix_of(F64, values, ROWS, width);
  assert_string_equal(
      text_of(result_for(plan, array), "sum"),
      "3.054936363499605e-151 1.7976931348623157e+308 1.0000000000000002 inf nan 15.0");
}

TEST(sums_that_cancel_overflow_or_lie_beside_a_tie_are_exact) {
  gpuprim_plan *rows = plan_of("input.type=f64;reduce.axis=1"),
               *columns = plan_of("input.type=f64;reduce.axis=0");
  for (int64_t width = 20; width <= 2000; width *= 100) {
    check_hard_sums(rows, width, false);
    check_hard_sums(columns, width, true);
  }
}

// The columns wait in records. Without a window of all 277 bits, the first would lose its least
// value.
TEST(f32_sums_that_arrive_in_pieces_are_exact) {
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.axis=0");
  result_for(plan, matrix_of(F32, VALUES(-0x1p127, FLT_MAX, 1, FLT_MAX, -0x1p-149, 0), 3, 2));
  gpuprim_array more = matrix_of(F32, VALUES(0x1p127, FLT_MAX, -1, -FLT_MAX), 2, 2);
  assert_ok(gpuprim_plan_update_array(plan, &more, NULL));
  assert_memory_equal(field_of(finish(plan), "sum").values, VALUES(-0x1p-149, 2.0 * FLT_MAX), 16);
}

TEST(empty_groups_are_null) {
  gpuprim_plan *plan =
      plan_of("input.type=i16;reduce.ops=sum max argmax mean;reduce.where=x > 2;reduce.axis=-1");
  const gpuprim_result *result = result_for(plan, matrix_of(I16, VALUES(1, 2, 4, 3), 2, 2));
  assert_string_equal(text_of(result, "sum"), "0 7");
  assert_string_equal(text_of(result, "max"), "null 4");
  assert_string_equal(text_of(result, "mean"), "null 3.5");
  assert_memory_equal(field_of(result, "max").values, AXES(INT64_MIN, 4), 16);
  assert_memory_equal(field_of(result, "argmax").values, AXES(-1, 0), 16);
  assert_int_equal(info_of(result).left_out, 2);

  const char *config = "[input]\ntype = i16\nfile = /dev/null\n[reduce]\nops = sum, max\n";
  static const char *const cases[][3] = {
      {"0, 5", "0", "{\"sum\":[0,0,0,0,0],\"max\":[null,null,null,null,null]}"},
      {"0, 5", "1", "{\"sum\":[],\"max\":[]}"},
      {"5, 0", "0", "{\"sum\":[],\"max\":[]}"},
      {"5, 0", "1", "{\"sum\":[0,0,0,0,0],\"max\":[null,null,null,null,null]}"},
      {"2, 0, 3", "2", "{\"sum\":[[],[]],\"max\":[[],[]]}"}};
  EACH(each, cases) {
    const char *more =
        format("--verify --set 'input.shape=%s' --set reduce.axis=%s", (*each)[0], (*each)[1]);
    assert_string_equal(json_at(run_json(config, more), "result"), (*each)[2]);
  }
}

TEST(updates_join_arrays_along_a_reduced_first_axis) {
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.ops=sum argmax;reduce.axis=0");
  assert_refused(gpuprim_plan_finish(plan, NULL, &(gpuprim_result *){NULL}),
                 "update the plan first");
  assert_string_equal(
      text_of(result_for(plan, matrix_of(F32, VALUES(1e30, 2, 1, 9), 2, 2)), "argmax"), "0 1");
  gpuprim_array more = matrix_of(F32, VALUES(-1e30, 0, 0, 1, 20, 20), 3, 2),
                other = matrix_of(F32, VALUES(1, 2, 3), 1, 3);
  more.strides = AXES(1, 3);
  assert_refused(gpuprim_plan_update_array(plan, &other, NULL),
                 "(1, 3) cannot follow those of the shape (?, 2)");
  assert_ok(gpuprim_plan_update_array(plan, &more, NULL));
  assert_string_equal(text_of(finish(plan), "argmax"), "0 3");
  void *out = (void *)upload(allocate(16), 16, 0);
  assert_ok(gpuprim_plan_write_fields(plan, (const char *[]){"sum"}, &out, 1, NULL));
  assert_memory_equal(download(out, 16), VALUES(1, 52), 16);
}

TEST(flat_updates_fill_the_configured_shape) {
  gpuprim_plan *plan = plan_of("input.type=u8;input.shape=3, 4;count.where=x > 98;count.axis=1");
  const char *data = upload("abcdaaaazzzz!", 13, 0);
  assert_ok(gpuprim_plan_update(plan, data, 3, NULL));
  assert_refused(gpuprim_plan_finish(plan, NULL, &(gpuprim_result *){NULL}),
                 "3 elements do not fill the shape (3, 4)");
  assert_refused(gpuprim_plan_update(plan, data + 3, 10, NULL), "more than the 12 elements");
  assert_ok(gpuprim_plan_update(plan, data + 3, 9, NULL));
  assert_string_equal(text_of(finish(plan), "count"), "2 0 4");
  gpuprim_array array = matrix_of(U8, VALUES(1, 2, 3, 4), 1, 4);
  assert_refused(gpuprim_plan_update_array(plan, &array, NULL), "the first axis is not reduced");
}

TEST(many_arrays_in_one_call) {
  gpuprim_plan *plan = plan_of("input.type=f32;reduce.ops=norm");
  gpuprim_array arrays[] = {matrix_of(F32, VALUES(3, 0, 0, 4), 2, 2), matrix_of(F32, NULL, 0, 7),
                            matrix_of(F32, VALUES(1, 1, 1, -1), 1, 4)};
  const char *names[] = {"norm"};
  void *out = (void *)upload(memset(allocate(24), 1, 24), 24, 0);
  assert_ok(gpuprim_plan_compute_each(plan, arrays, 3, names, &out, 1, NULL));
  assert_memory_equal(download(out, 24), VALUES(5, 0, 2), 24);
  assert_refused(gpuprim_plan_finish(plan, NULL, &(gpuprim_result *){NULL}), "keeps nothing");
  arrays[2].type = "u8";
  assert_refused(gpuprim_plan_compute_each(plan, arrays, 3, names, &out, 1, NULL),
                 "array 2: the array holds u8");
}

TEST(a_found_range_is_one_for_all_groups) {
  gpuprim_plan *plan = plan_of("input.type=f32;histogram.bins=2;histogram.axis=1");
  const gpuprim_result *result = result_for(plan, matrix_of(F32, VALUES(0, 1, NAN, 3, 3, 4), 2, 3));
  assert_string_equal(text_of(result, "counts"), "2 0 0 3");
  assert_string_equal(text_of(result, "edges"), "0.0 2.0 4.0");
  assert_string_equal(text_of(result, "nan"), "1 0");
}

TEST(chunks_may_end_anywhere) {
  const char *config = "[input]\ntype = f32\ngenerate = random\nlow = -1\nhigh = 1\ncount = "
                       "6000\nshape = 3, 50, 40\n"
                       "[reduce]\nops = sum, argmin\n";
  static const char *const groupings[] = {"axis=1", "axis=0,2", "'block=30 x 30'"};
  EACH(grouping, groupings) {
    if (!is_sampled((size_t)(grouping - groupings) + 1))
      continue;
    const char *whole =
        json_at(run_json(config, format("--backend cpu --set reduce.%s", *grouping)), "result");
    const cJSON *cut = run_json(
        config, format("--set reduce.%s --set input.chunk=2900 --verify --repeat 1", *grouping));
    assert_string_equal(json_at(cut, "result"), whole);
  }
}

TEST(refusals_name_the_file_the_line_and_the_shapes) {
  write_npy("a.npy", 1, "'descr': '|u1', 'fortran_order': False, 'shape': (2, 3)", "abcdef", 6);
  write_npy("b.npy", 1, "'descr': '|u1', 'fortran_order': False, 'shape': (3, 2)", "abcdef", 6);
  write_npy("c.npy", 1, "'descr': '|u1', 'fortran_order': False, 'shape': (1, 3)", "abc", 3);
  static const char *const cases[][3] = {
      {"[reduce]\naxis = 2", "",
       "job.ini:2: reduce.axis = 2: the input has the shape (2, 3), and so no axis 2"},
      {"[reduce]\naxis = 1, -1", "",
       "job.ini:2: reduce.axis = 1, -1: that names axis 1 of the shape (2, 3) twice"},
      {"[reduce]\naxis = 0.5", "", "job.ini:2: reduce.axis = 0.5: give whole numbers"},
      {"[reduce]\nblock = 4,096", "",
       "job.ini:2: reduce.block = 4,096: a comma in a number is ambiguous"},
      {"[reduce]\nblock = 0", "",
       "job.ini:2: reduce.block = 0: a block has up to 6 lengths, each 1 or more"},
      {"[reduce]\nblock = 1, 1, 1", "",
       "job.ini:2: reduce.block = 1, 1, 1: the block has 3 axes, but the input has the shape (2, "
       "3)"},
      {"[count]\nwhere = x\naxis = 1\nblock = 2", "",
       "job.ini:4: count.block = 2: it cannot stand beside axis = 1"},
      {"[input]\nshape = -1, 4\n[reduce]", "",
       "job.ini:2: input.shape = -1, 4: the input has the shape (6), and its 6 elements are no "
       "multiple of 4"},
      {"[input]\nshape = 5, 1\n[reduce]\naxis = 0", "",
       "job.ini:2: input.shape = 5, 1: the input has the shape (2, 3), and its 6 elements are not "
       "5"},
      {"[input]\nshape = -1, -1\n[reduce]\naxis = 0", "", "only one may be -1"},
      {"[reduce]\naxis = 0", "b.npy",
       "job.ini:2: reduce.axis = 0: a.npy has the shape (2, 3), and b.npy has (3, 2)"},
      {"[input]\njoin = stack\n[reduce]\naxis = 0", "c.npy",
       "job.ini:2: input.join = stack: a.npy has the shape (2, 3), and c.npy has (1, 3)"},
      {"[histogram]\nbins = 2\nchannels = 3\naxis = 0", "",
       "job.ini:3: histogram.channels = 3: it cannot stand beside axis"},
  };
  EACH(each, cases) {
    write_text("job.ini", format("%s\n", (*each)[0]));
    assert_fails(shell(format("gpuprim-run job.ini a.npy %s --backend cpu", (*each)[1])), 2,
                 (*each)[2]);
  }
}

TEST(groups_that_cannot_fit_are_refused_at_once) {
  write_text("job.ini",
             "[input]\ntype = u8\ngenerate = random\ncount = 2^45\n[reduce]\nblock = 2\n");
  assert_fails(shell(format("timeout 60 gpuprim-run job.ini --backend %s", backend_name())), 2,
               "job.ini:6: reduce.block = 2: the results of 17592186044416 groups need");
}

TEST(countless_empty_rows_are_refused) {
  write_npy("x.npy", 1, "'descr': '|u1', 'fortran_order': False, 'shape': (1099511627776, 0, 5)",
            "", 0);
  write_text("job.ini", "[reduce]\naxis = 2\n");
  assert_fails(shell("timeout 60 gpuprim-run job.ini x.npy --backend cpu --json"), 2,
               "too many groups, or empty rows");
}

TEST(more_than_2_to_the_32_elements) {
  need_big_sizes();
  const char *config = "[input]\ntype = u8\ngenerate = constant\nvalue = 1\ncount = "
                       "8589934602\n[reduce]\nops = sum, argmax\n";
  assert_string_equal(
      json_at(run_json(config, "--set input.shape=2,-1 --set reduce.axis=1 --set input.chunk=9G"),
              "result/sum"),
      "[4294967301,4294967301]");
  assert_string_equal(
      json_at(run_json(config, "--set input.shape=-1,2 --set reduce.axis=0"), "result/sum"),
      "[4294967301,4294967301]");
  assert_string_equal(json_at(run_json(config, "--set reduce.block=2^32"), "result"),
                      "{\"sum\":[4294967296,4294967296,10],\"argmax\":[0,4294967296,8589934592]}");
}

// Every row is the same four bytes, so the array takes no memory.
TEST(more_than_2_to_the_31_groups) {
  need_real_gpu();
  need_big_sizes();
  const int64_t groups = ((int64_t)1 << 31) + 5;
  gpuprim_plan *plan = plan_of("input.type=u8;reduce.axis=1");
  gpuprim_array array = {sizeof array, upload("\1\2\3\4", 4, 0), "u8", 0, 2, AXES(groups, 4),
                         AXES(0, 1)};
  void *out = reserve((size_t)groups * 8);
  assert_ok(gpuprim_plan_compute_array(plan, &array, (const char *[]){"sum"}, &out, 1, NULL));
  gpuprim_array sums = {sizeof sums, out, "i64", .rank = 1, &groups};
  assert_string_equal(
      text_of(result_for(plan_of("input.type=i64;count.where=x == 10"), sums), "count"),
      "2147483653");
}
