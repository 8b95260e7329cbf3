// Ranges, uneven edges and channels.
#include "host/base/number.h"
#include "tests/support/backend.h"
#include "tests/support/shell.h"

#include <float.h>
#include <math.h>

static const char *summary_of(const gpuprim_result *result) {
  return format("%s | %s | %s | %s", text_of(result, "below"), text_of(result, "counts"),
                text_of(result, "above"), text_of(result, "nan"));
}

TEST(known_results) {
  static const struct {
    Type type;
    const char *settings;
    size_t count;
    double values[6];
    const char *summary, *edges;
  } cases[] = {
      {I8,
       "bins=4;histogram.range=-128,128",
       4,
       {-100, -1, 0, 100},
       "0 | 1 1 1 1 | 0 | 0",
       "-128.0 -64.0 0.0 64.0 128.0"},
      {I16,
       "bins=2;histogram.range=[-5, 0]",
       5,
       {-6, -3, -2, 0, 1},
       "1 | 1 2 | 1 | 0",
       "-5.0 -2.5 0.0"},
      {F64, "bins=2;histogram.range=0 98", 3, {-0.0, 49, 98}, "0 | 1 2 | 0 | 0", "0.0 49.0 98.0"},
      {F16,
       "bins=1;histogram.range=0,1",
       5,
       {NAN, 1, INFINITY, -INFINITY, 0},
       "1 | 2 | 1 | 1",
       "0.0 1.0"},
      {F32,
       "bins=1;histogram.range=0.1,0.7",
       2,
       {0.1, 0.7},
       "0 | 2 | 0 | 0",
       "0.10000000149011612 0.699999988079071"},
      {F32,
       "bins=2;histogram.range=-1e39,1e39",
       3,
       {-INFINITY, 0, INFINITY},
       "0 | 1 2 | 0 | 0",
       "-inf 0.0 inf"},
      {F64, "bins=2", 6, {NAN, 1, 2, 5, 9, INFINITY}, "0 | 2 2 | 1 | 1", "1.0 5.0 9.0"},
      {F64, "bins=2", 2, {3, 3}, "0 | 0 2 | 0 | 0", "2.5 3.0 3.5"},
      {F64, "bins=2", 1, {NAN}, "0 | 0 0 | 0 | 1", "0.0 0.5 1.0"},
      {F64, "bins=2", 0, {0}, "0 | 0 0 | 0 | 0", "0.0 0.5 1.0"},
      {F64,
       "bins=2",
       3,
       {-DBL_MAX, -1, DBL_MAX},
       "0 | 2 1 | 0 | 0",
       "-1.7976931348623157e+308 0.0 1.7976931348623157e+308"},
      {F64,
       "bins=1",
       1,
       {DBL_MAX},
       "0 | 1 | 0 | 0",
       "1.7976931348623153e+308 1.7976931348623157e+308"},
      {I8,
       "bins=2;histogram.range=AUTO;histogram.where=x < 99",
       4,
       {-7, -4, -1, 100},
       "0 | 1 2 | 0 | 0",
       "-7.0 -4.0 -1.0"},
      {F64,
       "edges=1, 10, 10, 100",
       6,
       {0.5, 1, 9, 10, 100, 101},
       "1 | 2 0 2 | 1 | 0",
       "1.0 10.0 10.0 100.0"},
      {BF16,
       "edges=-inf, 0, inf",
       4,
       {-INFINITY, 0, INFINITY, NAN},
       "0 | 1 2 | 0 | 1",
       "-inf 0.0 inf"},
      {F32,
       "bins=3;histogram.range=0,3;histogram.where=x > 0;histogram.map=log10(x)",
       5,
       {-5, 2, 10, 100, 1000},
       "0 | 1 1 2 | 0 | 0",
       "0.0 1.0 2.0 3.0"},
      {U8, "bins=2;histogram.map=x % 3 - 1", 4, {0, 1, 2, 5}, "1 | 1 2 | 0 | 0", "0.0 1.0 2.0"},
      {U16,
       "bins=2;histogram.channels=3",
       6,
       {0, 1, 2, 0, 0, 1},
       "0 0 0 | 2 0 1 1 0 1 | 0 0 1 | 0 0 0",
       "0.0 1.0 2.0"},
  };
  EACH(known, cases) {
    const gpuprim_result *result =
        compute_verified(format("histogram.%s", known->settings), known->type,
                         elements_of(known->type, known->values, 6), known->count, 0);
    assert_string_equal(summary_of(result), known->summary);
    assert_string_equal(text_of(result, "edges"), known->edges);
  }
}

// Samples on every edge and next to it on both sides, counted here by walking along the edges.
static void check_every_edge(Type type, unsigned bins, double low, double high) {
  size_t count = 0;
  double *edges = allocate((bins + 1) * sizeof *edges),
         *values = allocate(3 * (bins + 1) * sizeof *values);
  for (unsigned i = 0; i <= bins; i++) {
    edges[i] = real_from_bits(
        type, real_to_bits(type, i == bins ? high : low + i * ((high - low) / bins)));
    values[count++] = real_next(type, edges[i], false);
    values[count++] = edges[i];
    values[count++] = real_next(type, edges[i], true);
  }
  uint64_t *wanted = allocate(bins * sizeof *wanted);
  for (size_t i = 0, bin = 0; i < count; i++) {
    while (bin > 0 && edges[bin] > values[i])
      bin--;
    while (bin + 1 < bins && edges[bin + 1] <= values[i])
      bin++;
    wanted[bin] += edges[0] <= values[i] && values[i] <= edges[bins];
  }
  const char *settings =
      format("input.type=%s;input.chunk=8M;histogram.bins=%u;histogram.range=%s, %s",
             type_name(type), bins, numeral_of_real(low).text, numeral_of_real(high).text);
  const gpuprim_result *result =
      compute(plan_of(settings), type, elements_of(type, values, count), count, 0);
  if (memcmp(field_of(result, "edges").values, edges, (bins + 1) * sizeof *edges) != 0 ||
      memcmp(field_of(result, "counts").values, wanted, bins * sizeof *wanted) != 0)
    FAIL_TEST("%s", settings);
}

TEST(on_and_beside_every_edge) {
  static const unsigned bin_counts[] = {7, 1000};
  for (Type type = F32; type <= F64; type++) {
    double ulp = type == F32 ? FLT_EPSILON : DBL_EPSILON, top = type == F32 ? 3e38 : 8e307;
    EACH(bins, bin_counts) {
      check_every_edge(type, *bins, -top, top);
      // The spacing of the samples changes at 1.
      check_every_edge(type, *bins, 1 - 99 * ulp, 1 + 99 * ulp);
      check_every_edge(type, *bins, -1 - 99 * ulp, -1 + 99 * ulp);
      check_every_edge(type, *bins, 0, real_from_bits(type, 5000));
      // From edges that coincide, through the narrowest bins that the shortcut takes, to wide ones.
      for (int step = 0; step < 40; step++) {
        double low = ldexp(random_share() - 0.5, (int)(random_bits() % 60) - 30);
        check_every_edge(type, *bins, low,
                         low + fabs(low) * ulp *
                                   (*bins * pow(step < 30 ? 1.25 : 1.6, step - 12) + 2));
      }
    }
    check_every_edge(type, 1 << 20, -0.3, 0.7);
  }
  // The edges are well apart, but a product in f32 no longer finds the nearest.
  if (backend())
    check_every_edge(F32, 7000003, -0.97, 0.99);
}

TEST(zeros_and_infinities_among_edges_that_are_searched) {
  static const double values[] = {-0.0, 0, 0x1p-149, -0x1p-149, INFINITY, -INFINITY, NAN};
  const gpuprim_result *result = compute_verified("histogram.bins=2^21;histogram.range=-1, 1", F32,
                                                  elements_of(F32, values, 7), 7, 0);
  assert_memory_equal((const uint64_t *)field_of(result, "counts").values + (1 << 20) - 1,
                      ((uint64_t[]){1, 3}), 16);
}

TEST(every_type_under_every_rule) {
  static const char *const rules[] = {"histogram.bins=37;histogram.range=-3.5,110",
                                      "histogram.bins=37;histogram.range=auto",
                                      "histogram.edges=-4.5, -1, 0, 3, 77.5, 2^15, 2^31, 2^62"};
  for (Type type = 0; type < TYPE_COUNT; type++) {
    void *data = random_elements(type, 20001);
    for (size_t i = 0; !type_is_real(type) && i < 20001; i += 2)
      set_bits_at(type, data, i, random_bits() % 140 - 10);
    EACH(rule, rules) {
      if (is_sampled(type + (size_t)(rule - rules)))
        compute_verified(format("%s;kernel.items_per_thread=1", *rule), type, data, 20001, 1);
    }
  }
}

TEST(channels_run_on_through_chunks_in_every_strategy) {
  static const char *const strategies[] = {
      "input.type=u8;histogram.bins=200", "input.type=u8;histogram.bins=200;kernel.algorithm=sort",
      "input.type=f32;histogram.bins=100;kernel.algorithm=sort;kernel.block_threads=32",
      "input.type=u16;histogram.bins=19000", "input.type=f32;histogram.bins=150000"};
  EACH(strategy, strategies) {
    for (int channels = 2; channels <= 4; channels++)
      if (is_sampled((size_t)(strategy - strategies + channels)))
        run_verified(format("%s;histogram.channels=%d;histogram.where=x %% 0.7 > "
                            "0.1;input.generate=random;input.count=60000;"
                            "input.chunk=40004",
                            *strategy, channels),
                     0);
  }
  const gpuprim_result *result =
      run_unverified("input.type=u8;input.generate=sequential;input.high=3;input.count=30000;input."
                     "chunk=1000;histogram.bins=3;histogram.channels=3");
  assert_string_equal(text_of(result, "counts"), "10000 0 0 0 10000 0 0 0 10000");
}

TEST(an_automatic_range_sees_every_chunk) {
  const char *settings =
      "input.type=f32;input.generate=sequential;input.count=9001;histogram.bins=3";
  static const char *const chunks[] = {"auto", "4000"};
  EACH(chunk, chunks) {
    const char *whole = format("%s;input.chunk=%s", settings, *chunk);
    const gpuprim_result *results[] = {run_unverified(whole), run_verified(whole, 0),
                                       run_verified(whole, 1)};
    EACH(result, results) {
      assert_string_equal(summary_of(*result), "0 | 3000 3000 3001 | 0 | 0");
    }
  }
  gpuprim_plan *plan = plan_of(settings);
  const char *data = upload(&(float){1}, sizeof(float), 0);
  assert_refused(gpuprim_plan_update(plan, data, 1, NULL), "gpuprim_plan_survey");
  compute(plan, F32, &(float){1}, 1, 0);
  assert_refused(gpuprim_plan_survey(plan, data, 1, NULL), "reset");
}

TEST(refusals) {
  static const char *const cases[][2] = {
      {"range = 5, 1", "below the second"},
      {"range = 0, inf", "finite"},
      {"range = 1", "two numbers"},
      {"range = 0,5, 1,5", "two numbers"},
      {"range = 0,5; 1,5", "ambiguous"},
      {"range = 0 to 9", "'to'"},
      {"edges = 1, 3, 2", "2.0 follows 3.0"},
      {"edges = 1, nan, 2", "increasing"},
      {"edges = 0, 1,500", "ambiguous"},
      {"edges = 1", "from 2"},
      {"edges = 1,,2", "not a number"},
      {"edges = 1, 2", "make 1 bins"},
      {"channels = 5", "from 1 to 4"},
      {"channels = 2", "3 elements do not divide into 2 channels"},
  };
  const char *run = format("gpuprim-run job.ini --backend %s", backend_name());
  write_text("x.bin", "abc");
  EACH(known, cases) {
    write_text("job.ini", format("[input]\ntype = u8\nfile = x.bin\n[histogram]\nbins = 2\n%s\n",
                                 (*known)[0]));
    assert_fails(shell(run), 2, (*known)[1]);
  }
  assert_fails(shell(format("echo abc | %s - --set histogram.range=auto --set input.chunk=3", run)),
               2, "two passes");
  const cJSON *piped = shell_json(format(
      "printf adce | %s - --set histogram.range=auto --set input.chunk=4 --json --verify", run));
  assert_string_equal(json_at(piped, "result/counts"), "[[1,1],[0,2]]");
  write_npy("x.npy", 1, "'descr': '|u1', 'fortran_order': True, 'shape': (2, 2)", "abcd", 4);
  // In C order that is a c b d.
  assert_string_equal(
      json_at(shell_json(format("%s x.npy --json --set 'histogram.edges=97 99 101'", run)),
              "result/counts"),
      "[[2,0],[0,2]]");
  const cJSON *report =
      shell_json(format("echo abb | %s - --json --set 'histogram.edges=0 97 98 99'", run));
  assert_string_equal(json_at(report, "result/counts"), "[[0,1,1],[1,0,1]]");
}
